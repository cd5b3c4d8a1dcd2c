"""Making many objects at once."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

MANY_OBJECTS = 100_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading and importing make millions of objects that stay. The collector would search them again and again."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            # This moves them to the oldest generation. Among the young, they would be searched twice at once. It also
            # puts off the next full collection, so a loop of small blocks must not do it.
            if gc.get_count()[0] > MANY_OBJECTS and not gc.get_freeze_count():
                gc.freeze()
                gc.unfreeze()
            gc.enable()
