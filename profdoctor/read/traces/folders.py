"""Find the traces in a folder. One that cannot be read spoils no other, and is not left out."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ...errors import InputError
from ...model.catalogue import Catalogue
from ...model.trace import Damage, Trace
from ..source import Source
from .files import is_execution_trace, is_trace, read_trace

SUFFIXES = (".json", ".json.gz", ".json.tmp")  # Kineto renames the last when it has finished
OTHER_SUFFIXES = (".db",)  # read only if a backend knows the file
NAMED_LIKE_A_TRACE = re.compile(r"trace|rank[-_]?\d+\.json|^rank[-_]?\d+$", re.IGNORECASE)
DEEPEST_FOLDER = 4
OnRead = Callable[[int], None]


class Found(NamedTuple):
    path: Path
    owner: str = ""  # the backend whose output folder it is in
    facts: dict[str, Any] = {}


def read_recordings(
    folder: Path, catalogue: Catalogue, backend: str = "", on_read: OnRead = lambda size: None
) -> list[Trace]:
    """With a `backend`, the folder is a trial's, and every file in it is meant as a trace."""
    once: dict[str, Found] = {}
    for found in _find(folder, catalogue, DEEPEST_FOLDER):
        once.setdefault(os.path.realpath(found.path), found)  # a `latest` link repeats a run
    traces = [
        _read_found(found, os.path.relpath(found.path, folder), catalogue, backend, on_read)
        for found in once.values()
    ]
    owned = {os.path.relpath(found.path, folder) for found in once.values() if found.owner}
    read = [trace for trace in traces if trace]
    shapes = {_shape(trace.name) for trace in read if _shows_content(trace)}

    def is_meant_as_a_trace(name: str) -> bool:
        is_like_another = any(
            shape == _shape(name) or shape.startswith(f"{_shape(name)}{os.sep}") for shape in shapes
        )
        is_named_so = NAMED_LIKE_A_TRACE.search(os.path.basename(name))
        return bool(backend or name in owned or is_named_so or is_like_another)

    return [trace for trace in read if _shows_content(trace) or is_meant_as_a_trace(trace.name)]


def _shows_content(trace: Trace) -> bool:
    """Whether it is a trace by what is in it, whatever its name."""
    return bool(trace.operators or trace.kernels or trace.launches or trace.duration_us)


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _find(folder: Path, catalogue: Catalogue, depth: int) -> Iterator[Found]:
    for backend in catalogue.backends.values():
        if output := backend.read_folder(folder):
            yield Found(output[0], backend.name, output[1])
            return
    for path in sorted(folder.iterdir()):
        if not os.path.isdir(path):
            if path.name.endswith((*SUFFIXES, *OTHER_SUFFIXES)) and (
                os.path.isfile(path) or not os.path.exists(path)
            ):
                yield Found(path)
        elif not os.access(path, os.R_OK | os.X_OK):
            yield Found(path)
        elif depth and not path.name.startswith("."):
            yield from _find(path, catalogue, depth - 1)


def _read_found(
    found: Found, name: str, catalogue: Catalogue, backend: str, on_read: OnRead
) -> Trace | None:
    """None for a file that is clearly something else."""
    try:
        trace = _read_file(found.path, name, catalogue, found.owner or backend, on_read)
    except (OSError, InputError) as error:
        problem = getattr(error, "strerror", None) or str(error)
        is_missing = isinstance(error, FileNotFoundError) and found.owner
        unreadable = Trace(name, "invalid", problem=problem, damage=Damage("unreadable"))
        trace = Trace(name, "missing") if is_missing else unreadable
    if trace is None:
        return None
    if found.owner:
        trace = replace(trace, backend=found.owner, device=catalogue.backend(found.owner).device)
    numbered = re.search(r"rank[-_]?(\d{1,7})", name, re.IGNORECASE)
    if numbered and trace.rank is None:
        trace = replace(trace, rank=int(numbered[1]))
    return with_facts(trace, found.facts)


def with_facts(trace: Trace, told: dict[str, Any]) -> Trace:
    """The engine knows two keys of what a backend's folder reader tells."""
    facts = dict(told)
    if isinstance(rank := facts.pop("rank", None), int):
        trace = replace(trace, rank=rank)
    if facts.pop("is_cpu_only", False) and not trace.kernels:
        trace = replace(trace, is_cpu_only=True, backend="", device="")
    return replace(trace, facts=facts)


def read_own_format(path: Path, name: str, catalogue: Catalogue) -> Trace | None:
    for backend in catalogue.backends.values():
        if trace := backend.read_file(path):
            return replace(trace, name=name, backend=backend.name, device=backend.device)
    return None


def _read_file(
    path: Path, name: str, catalogue: Catalogue, backend: str, on_read: OnRead
) -> Trace | None:
    if os.path.isdir(path):
        raise InputError("this folder may not be opened")
    if trace := read_own_format(path, name, catalogue):
        return trace
    if path.name.endswith(OTHER_SUFFIXES):
        return None
    with path.open("rb") as file:
        source = Source(file, on_read)
        head = source.head
        is_other_json = re.match(rb'\s*(\{\s*"[^"]*"\s*:|\[\s*[^\s\]])', head) and not (
            is_trace(head) or is_execution_trace(head)
        )
        return (
            None if is_other_json and not backend else read_trace(source, name, catalogue, backend)
        )


def is_of_a_cpu_only_profile(path: Path, catalogue: Catalogue) -> bool:
    """For a file that was named by itself, and lies in a backend's output folder."""
    path = path.absolute()
    for folder in path.parents[:2]:
        for backend in catalogue.backends.values():
            if (output := backend.read_folder(folder)) and output[0] == path:
                return bool(output[1].get("is_cpu_only"))
    return False
