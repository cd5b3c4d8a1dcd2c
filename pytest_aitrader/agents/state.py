"""The values that an agent carries outside `desk.memory`. Every run of it sees the same ones."""

import dis
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType
from typing import Any

from pytest_aitrader.storage import digest

DEEPEST = 6


def unwrapped(agent: Any) -> Any:
    """The function, class or object behind a `partial`."""
    return agent.func if isinstance(agent, partial) else agent


def state_of(agent: Any) -> dict[str, str]:
    """A hash of each attribute and bound argument, and of what its code names in its own module, by name."""
    home, found = _module(unwrapped(agent)), defaultdict(list)
    waiting, seen = [agent], {id(agent)}
    while waiting:
        for name, value in _parts(waiting.pop()):
            found[name].append(_plain(value, DEEPEST, {}))
            if id(value) not in seen and (type(value) is partial or _module(value) == home):
                seen.add(id(value))
                waiting.append(value)
    return {name: digest(values) for name, values in found.items()}


def _module(value: Any) -> str:
    return (value if issubclass(type(value), FunctionType | MethodType | type) else type(value)).__module__


def _parts(holder: Any) -> Iterator[tuple[str, Any]]:
    kind = type(holder)
    if issubclass(kind, partial):
        yield from [("code", holder.func), *(("arguments", each) for each in holder.args), *holder.keywords.items()]
    elif issubclass(kind, MethodType):
        yield from [("code", holder.__func__), ("code", holder.__self__)]
    elif issubclass(kind, FunctionType):
        code, variables = holder.__code__, holder.__globals__
        yield from [("code", code), ("arguments", (holder.__defaults__, holder.__kwdefaults__))]
        yield from ((name, variables[name]) for name in _names(code) if name in variables)
        for name, cell in zip(code.co_freevars, holder.__closure__ or (), strict=True):
            with suppress(ValueError):  # It has no value yet.
                yield name, cell.cell_contents
    else:
        yield from (("code", each) for each in (holder.__bases__ if issubclass(kind, type) else [kind]))
        own = dict(getattr(holder, "__dict__", {}))
        yield from ((name, value) for name, value in own.items() if callable(value) or not name.startswith("__"))


def _names(code: CodeType) -> list[str]:
    """The global variables that it uses, in its inner functions too."""
    own = [each.argval for each in dis.get_instructions(code) if each.opname.endswith("_GLOBAL")]
    return own + [name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)]


def _plain(value: Any, depth: int, met: dict[int, Any]) -> Any:
    """Other objects, such as a client or a network's weights, count only by their type. So does a list met before."""
    # Not `isinstance`, which would wake a lazy proxy.
    kind = type(value)
    if issubclass(kind, int):
        return hex(value)
    if issubclass(kind, Number | str | bytes | date | PurePath | Enum):
        return repr(value)
    if kind is CodeType:
        return _plain([value.co_code, value.co_names, value.co_consts], DEEPEST, met)
    if not (depth and issubclass(kind, dict | list | tuple | deque | set | frozenset)) or id(value) in met:
        return kind.__name__
    if issubclass(kind, dict | list | deque):
        met[id(value)] = value
    items = [_plain(each, depth - 1, met) for each in list(value.items() if issubclass(kind, dict) else value)]
    return sorted(items, key=str) if issubclass(kind, set | frozenset) else items
