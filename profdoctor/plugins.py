"""Load the built-in checks, installed plugins and plugin files into one catalogue."""

import importlib
import importlib.metadata
import importlib.util
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType

from .diagnose import own_checks
from .errors import UsageError
from .model.backend import Backend
from .model.catalogue import Catalogue
from .model.check import Check
from .model.system import Fault

GROUP = "profdoctor.checks"
PathLike = str | os.PathLike[str]


def load_catalogue(files: Iterable[PathLike] = ()) -> Catalogue:
    catalogue = Catalogue()
    _add(catalogue, [own_checks, *_built_in()])
    for entry in importlib.metadata.entry_points(group=GROUP):
        _add_plugin(catalogue, entry.name, entry.load)
    for path in dict.fromkeys(Path(file).absolute() for file in files):
        if not path.is_file():
            raise UsageError(f"the plugin {path} is not a file")
        name = f"profdoctor_plugin_{len(catalogue.plugins)}"
        _add_plugin(catalogue, str(path), partial(_execute, name, path))
    return catalogue


def _built_in() -> Iterator[ModuleType]:
    if GROUP not in sys.modules and importlib.util.find_spec(GROUP) is None:
        _execute(GROUP, Path(__file__).parent.parent / "checks" / "__init__.py")  # a clone
    areas = [area.name for area in pkgutil.iter_modules(importlib.import_module(GROUP).__path__)]
    for area in sorted(areas, key=lambda name: name != "general"):
        package = importlib.import_module(f"{GROUP}.{area}")
        for module in pkgutil.iter_modules(package.__path__):
            if module.name != "probe":  # that one runs in the target
                yield importlib.import_module(f"{package.__name__}.{module.name}")


def _execute(name: str, path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _add_plugin(catalogue: Catalogue, name: str, load: Callable[[], object]) -> None:
    catalogue.plugins.append(name)
    try:
        _add(catalogue, load())
    except (Exception, SystemExit) as error:
        catalogue.faults.append(Fault("plugin", name, f"{type(error).__name__}: {error}"))


def _add(catalogue: Catalogue, loaded: object) -> None:
    """Add all that it holds, or nothing."""
    checks, backends = dict(catalogue.checks), dict(catalogue.backends)
    records = list(_records(loaded))
    if not records:
        raise ValueError("it holds no Check and no Backend")
    for record in records:
        if isinstance(record, Check):
            if checks.setdefault(record.id, record) is not record:
                raise ValueError(f"the id {record.id} is taken")
        elif backends.setdefault(record.name, record) is not record:
            raise ValueError(f"the backend name {record.name} is taken")
    catalogue.checks.update(checks)
    catalogue.backends.update(backends)


def _records(loaded: object) -> Iterator[Check | Backend]:
    if isinstance(loaded, Check | Backend):
        yield loaded
    elif isinstance(loaded, list | tuple):
        for item in loaded:
            yield from _records(item)
    elif isinstance(loaded, ModuleType):
        yield from _records([v for v in vars(loaded).values() if not isinstance(v, ModuleType)])
