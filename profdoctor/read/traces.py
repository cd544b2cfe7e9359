"""Say what a trace, or a folder of them, holds."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..errors import InputError
from ..model.backend import Backend, is_kineto_kernel
from ..model.catalogue import Catalogue
from ..model.trace import Trace, TraceStatus
from .events import Contents, read_events
from .source import DamagedJsonError, Source, json_events

OPERATORS = ("cpu_op", "operator")
SUFFIXES = (".json", ".json.gz")
DEEPEST_FOLDER = 4
OnRead = Callable[[int], None]


def is_trace(head: bytes) -> bool:
    if re.match(rb'\s*\[\s*(\Z|\]\s*\Z|\{\s*"\w+"\s*:)', head):
        return b'"ph"' in head or b'"' not in head
    return bool(
        re.match(rb"\s*\{", head) and re.search(rb'"(traceEvents|schemaVersion)"\s*:', head)
    )


def is_execution_trace(head: bytes) -> bool:
    start = head[:2048]
    return bool(re.match(rb"\s*\{", start)) and b'"schema"' in start and b'"nodes"' in start


def read_trace(source: Source, name: str, catalogue: Catalogue, backend: str = "") -> Trace:
    """`backend` is whose device it was recorded for, where the caller knows."""
    if is_execution_trace(source.head):
        return _read_execution_trace(source, name)
    if not source.head.strip():
        return Trace(name, "truncated" if source.cut_short else "empty")
    contents = read_events(source)
    owner = catalogue.backend(backend) if backend else _owner(contents, catalogue)
    is_kernel = (owner and owner.is_kernel) or is_kineto_kernel
    kernels = sum(count for event, count in contents.groups if is_kernel(event))
    if kernels and owner:
        kernels += sum(count for event, count in contents.groups if owner.is_copy(event))
    rank = contents.header.get("distributedInfo")
    rank = rank.get("rank") if isinstance(rank, dict) else None
    return Trace(
        name,
        contents.status,
        backend=owner.name if owner else "device" if kernels else "",
        device=owner.device if owner else "device" if kernels else "",
        operators=sum(
            count
            for event, count in contents.groups
            if event.category in OPERATORS
            or (not event.category and event.name.startswith("aten::"))
        ),
        kernels=kernels,
        launches=sum(count for event, count in contents.groups if owner and owner.is_launch(event)),
        rank=rank if isinstance(rank, int) else None,
        problem=contents.problem,
    )


def _owner(contents: Contents, catalogue: Catalogue) -> Backend | None:
    events = [event for event, _ in contents.groups]
    backends = catalogue.backends.values()
    # Events speak before the header's keys, which a build writes whatever was profiled.
    for keys in ((), contents.header):
        if owner := next((b for b in backends if b.owns_trace(keys, events)), None):
            return owner
    return None


def _read_execution_trace(source: Source, name: str) -> Trace:
    operators = 0
    try:
        for path, value in json_events(source):
            operators += path == "nodes.item.name" and "::" in str(value)
    except DamagedJsonError as error:
        ended_early = "premature EOF" in str(error) or "Incomplete JSON" in str(error)
        status: TraceStatus = "truncated" if ended_early else "invalid"
        return Trace(name, status, "execution", operators=operators, problem=str(error))
    return Trace(name, kind="execution", operators=operators)


def read_recordings(
    folder: Path, catalogue: Catalogue, backend: str = "", on_read: OnRead = lambda size: None
) -> list[Trace]:
    """Every trace under a folder. One that cannot be read spoils no other."""
    traces = []
    found = reversed(list(_find(folder, catalogue, DEEPEST_FOLDER)))
    once = {os.path.realpath(each[0]): each for each in found}  # a `latest` link repeats a run
    for path, owner, facts in reversed(once.values()):
        name = os.path.relpath(path, folder)
        trace = _read_file(path, name, catalogue, owner or backend, on_read)
        if trace and (owner or backend or trace.status != "missing"):
            numbered = re.search(r"rank[-_]?(\d{1,7})", name, re.IGNORECASE)
            ranks = [facts.pop("rank", None), trace.rank, numbered and int(numbered[1])]
            rank = next((rank for rank in ranks if isinstance(rank, int)), None)
            whose = catalogue.backend(owner) if owner else None
            trace = replace(trace, backend=whose.name, device=whose.device) if whose else trace
            traces.append(replace(trace, rank=rank, facts=facts))
    return traces


def _find(
    folder: Path, catalogue: Catalogue, depth: int
) -> Iterator[tuple[Path, str, dict[str, Any]]]:
    for backend in catalogue.backends.values():
        if found := backend.read_folder(folder):
            yield found[0], backend.name, found[1]
            return
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            if depth and not path.name.startswith(".") and os.access(path, os.R_OK | os.X_OK):
                yield from _find(path, catalogue, depth - 1)
        elif path.name.endswith(SUFFIXES) and path.is_file():
            yield path, "", {}


def _read_file(
    path: Path, name: str, catalogue: Catalogue, backend: str, on_read: OnRead
) -> Trace | None:
    try:
        with path.open("rb") as file:
            source = Source(file, on_read)
            head = source.head
            has_events = is_trace(head) and b'"' in head  # a bare [] may be anyone's
            if backend or not head.strip() or has_events or is_execution_trace(head):
                return read_trace(source, name, catalogue, backend)
            return None
    except FileNotFoundError:
        return Trace(name, "missing")
    except (OSError, InputError) as error:
        return Trace(name, "invalid", problem=getattr(error, "strerror", None) or str(error))
