"""A guard for the files that a sub-command writes."""

from collections.abc import Iterable
from pathlib import Path

from pytest_aitrader.errors import AitraderError
from pytest_aitrader.storage import is_same_file


def refuse_overwrite(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Raise if one of `outputs` is a folder, an input, or another output."""
    taken = list(inputs)
    for output in filter(None, outputs):
        if output.is_dir():
            raise AitraderError(f"Cannot write {output}: it is a folder. Name a file.")
        for path in taken:
            if is_same_file(output, path):
                raise AitraderError(f"Writing {output} would overwrite {path}. Choose another path.")
        taken.append(output)
