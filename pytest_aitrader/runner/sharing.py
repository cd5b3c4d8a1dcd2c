"""Noticing an agent whose runs are not independent."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter

from toolz import groupby

from pytest_aitrader.agents.state import state_of
from pytest_aitrader.runner.job import Job
from pytest_aitrader.text import abridged


@contextmanager
def warn_of_shared_state(jobs: Sequence[Job]) -> Iterator[None]:
    """Warn in each run of an agent that, in this block, changes a value which several runs share."""
    by_agent = groupby(attrgetter("agent"), jobs)
    before = {agent: state_of(agent.target) for agent, own in by_agent.items() if agent.target is not None and own[1:]}
    yield
    for agent, state in before.items():
        changed = sorted({name for name, _ in state.items() ^ state_of(agent.target).items()})
        for job in by_agent[agent] if changed else ():
            job.run.warnings.append(
                f"{agent.label} changed {abridged(changed)}, which all its runs share. If it trades on that, one run "
                "has learned from another, perhaps of later prices. Keep it in desk.memory, or give a class or a "
                "partial of one, which each run makes anew."
            )
