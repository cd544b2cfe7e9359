"""Import torch quickly, and notice files of the user's that a script would import by mistake."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from importlib.machinery import FrozenImporter
from typing import Iterable


def imports_from_script_folder() -> bool:
    return not (sys.flags.isolated or getattr(sys.flags, "safe_path", False))


def import_and_keep(name: str) -> None:
    """What an import makes stays, so collecting it would only cost time, here and in each fork."""
    gc.disable()
    try:
        importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def import_for_torch_profiler() -> None:
    """Import what the first profile of a process would."""
    profile = getattr(sys.modules["torch"].profiler, "profile", None)
    prepare = getattr(profile, "prepare_trace", None)
    if "_inductor" in getattr(getattr(prepare, "__code__", None), "co_names", ()):
        import_and_keep("torch._inductor.config")


class ImportLog:
    """The top-level modules that were asked for, including optional ones that are not installed.

    We never run the user's files, so this is how we learn which of them a script would run.
    """

    def __init__(self, loaded_at_start: Iterable[str]) -> None:
        self._folder = _working_folder()
        self._loaded_at_start = set(loaded_at_start)
        self._asked_for = set(sys.modules)
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        self._asked_for.add(name)

    def local_modules(self) -> list[str]:
        """What a script in the user's folder would have imported from there instead."""
        try:
            entries = sorted(os.listdir(self._folder)) if imports_from_script_folder() else []
        except OSError:
            return []
        names = {entry[:-3] if entry.endswith(".py") else entry for entry in entries}
        paths = [self._source_of(name) for name in sorted(names) if self._can_be_hidden(name)]
        return [path for path in paths if path]

    def _can_be_hidden(self, name: str) -> bool:
        return (
            name in self._asked_for
            and name not in self._loaded_at_start
            and name not in ("profdoctor", *sys.builtin_module_names)
            and FrozenImporter.find_spec(name) is None
        )

    def _source_of(self, name: str) -> str | None:
        """None if it is no module, or is the very one that we imported."""
        ours = os.path.realpath(getattr(sys.modules.get(name), "__file__", None) or "")
        for file in (os.path.join(name, "__init__.py"), name + ".py"):
            path = os.path.join(self._folder, file)
            if os.path.isfile(path):
                return None if os.path.realpath(path) == ours else path
        return None


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # it was deleted
        return ""
