"""Say what one trace contains."""

import re

from ...model.backend import Backend, is_kineto_kernel
from ...model.catalogue import Catalogue
from ...model.trace import Trace, TraceStatus
from ..source import DamagedJsonError, Source, json_events
from .stream import Contents, read_events

OPERATORS = ("cpu_op", "operator")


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
