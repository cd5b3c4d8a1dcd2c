"""Finds a scenario by `FILE::NAME` outside pytest."""

import importlib.util
import re
import sys
from pathlib import Path
from types import ModuleType

from pytest_aitrader.errors import AitraderError, suggestion, users_traceback
from pytest_aitrader.scenario.declaration import Scenario
from pytest_aitrader.scenario.specification import root_of, scenarios_in


def find_scenario(address: str) -> tuple[Scenario, Path]:
    """The scenario, and the root dir that its cassettes and logs go under. A file's only scenario needs no name."""
    place, _, name = address.partition("::")
    if Path(place).is_file():
        path = Path(place).resolve()
        root = root_of(path)
    else:
        path, root = _module_file(place), Path.cwd()
    found = _scenarios_of(path, root)
    if not found:
        raise AitraderError(f"{place} declares no scenario. `aitrader new` writes a file that does.")
    if not name and len(found) == 1:
        (name,) = found
    if name not in found:
        problem = f"has no scenario {name!r}" if name else "has several scenarios, so write FILE::NAME"
        raise AitraderError(f"{place} {problem}. {suggestion(name, found)}")
    return found[name], root


def _module_file(name: str) -> Path:
    """The file of an installed module, such as one of the standard suite's."""
    try:
        spec = None if name.endswith(".py") else importlib.util.find_spec(name)
    except (ImportError, ValueError):
        spec = None
    if spec is None or spec.origin is None or not spec.has_location:
        raise AitraderError(
            f"There is no scenario file {name!r} in {Path.cwd()}. Write FILE::NAME, as in test_covid.py::crash."
        )
    return Path(spec.origin)


def _imported(path: Path, root: Path) -> ModuleType:
    # As pytest imports it by default: under its package's name, from the first folder above that is no package.
    top = next(folder for folder in path.parents if not (folder / "__init__.py").is_file())
    sys.path[:0] = dict.fromkeys([str(top), str(root)])
    try:
        module = importlib.import_module(".".join(path.relative_to(top).with_suffix("").parts))
    except AitraderError as error:
        raise AitraderError(f"{path}: {error}") from None
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        # pytest.skip() raises one of these.
        raise AitraderError(f"Cannot import {path}:\n{users_traceback(error)}") from None
    if not (module.__file__ and path.samefile(module.__file__)):
        raise AitraderError(f"Cannot import {path}: Python knows another module by that name. Rename the file.")
    return module


def _scenarios_of(path: Path, root: Path) -> dict[str, Scenario]:
    # A gate may name a metric that one of these registers. The others may need pytest, and are left alone.
    for conftest in (folder / "conftest.py" for folder in reversed(path.parents) if folder.is_relative_to(root)):
        code = conftest.read_bytes() if conftest.is_file() else b""
        if b"pytest_aitrader" in code and re.search(rb"@(\w+\.)?metric\(", code):
            sys.modules.pop("conftest", None)
            _imported(conftest, root)
    found: dict[str, Scenario] = {}
    for variable, value in vars(_imported(path, root)).items():
        for name, scenario in scenarios_in(variable, value).items():
            scenario.bind(name)
            found[name] = scenario
    return found
