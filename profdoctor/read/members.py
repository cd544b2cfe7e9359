"""Read one file of a folder or an archive. Nobody chose it, so it may be of any kind."""

import io
import json
import re
from typing import NamedTuple

from ..errors import InputError
from ..files import names
from ..files.kinds import is_execution_trace, is_trace
from ..files.names import is_named
from ..files.source import Source, is_binary
from ..knowledge.catalogue import Catalogue
from ..language import later, tr
from ..model.report import Report
from ..model.snapshot import Snapshot
from ..model.trace import Trace
from ..text.patterns import regex
from ..trace.folders import unreadable_trace
from .inputs import (
    JSON_START,
    NotAnInputError,
    has_text_after_json,
    read_source,
    read_traces,
    snapshot_of_traces,
)
from .logs import read_log
from .notebooks import is_notebook
from .reports import LARGEST_REPORT, is_report

BINARY, CODE, EMPTY = later("binary data"), later("source code or settings"), later("empty")
OTHER_JSON = later("JSON that is no trace, report or log")

KINETO_KEY = regex(rb'"(traceEvents|deviceProperties|distributedInfo)"')
JSON_WITH_CONTENT = regex(rb'\s*(\{\s*"[^"]*"\s*:|\[\s*[^\s\]])')
KEY_OF_A_LOG = regex(
    rb'(?i)"(log|line|message|msg|textPayload|body|error|exc|exception|traceback|stderr|stdout)'
    rb'"\s*:'
)
START_OF_CODE = regex(rb"#!|#include |import \w|from [\w.]+ import ")
LINE_OF_A_LOG = regex(
    rb"^(Traceback \(|[\w.]*Error: |\[rank\d|[^#/\n]{0,40}\d\d:\d\d:\d\d)", re.MULTILINE
)


class Unused(NamedTuple):
    """A file that gave no log, no report and no certain trace."""

    kind: str = ""  # what it is instead
    problem: str = ""  # or else, why it could not be read
    trace: Trace | None = None  # what to report, if its name shows that it was meant as a trace


Member = Snapshot | Report | Trace | Unused


def read_member(source: Source, name: str, catalogue: Catalogue) -> Member:
    if is_data(source, name):
        return Unused(BINARY)
    if is_named(names.KINETO_TRACE, name):
        first, *others = traces = read_traces(source, name, catalogue)
        return snapshot_of_traces(traces, catalogue) if others else first
    if not source.head.strip() and source.look_ahead(1 << 20) and not source.head.strip():
        problem = (
            tr("its {format} stream is damaged", format=source.compression)
            if source.cut_short
            else ""
        )
        return Unused(EMPTY, problem, read_traces(source, name, catalogue)[0])
    if is_binary(source.head) and not is_trace(source.head):
        return _read_binary(source, name, catalogue)
    if _is_code(source.head, name):
        return Unused(CODE)
    return _read_text(source, name, catalogue)


def _read_text(source: Source, name: str, catalogue: Catalogue) -> Member:
    try:
        found = None if _is_json_data(source, name) else read_source(source, name, catalogue)
    except NotAnInputError:
        found = None
    if isinstance(found, Snapshot) and found.traces:
        return found if found.traces[1:] else _if_certain(found.traces[0], source.head)
    if found is not None and (shows_something(found) or not is_named(names.JSON, name)):
        return found
    if JSON_WITH_CONTENT.match(source.head):
        return found or Unused(OTHER_JSON)
    # It is named like JSON and is none, so it may be what is left of a trace.
    remains = read_traces(Source(io.BytesIO(source.head)), name, catalogue)
    return Unused(OTHER_JSON, trace=remains[0])


def unreadable(name: str, error: OSError | InputError) -> Unused:
    """Only the name can say whether the file could matter."""
    if is_named(names.DATA, name):
        return Unused(BINARY)
    if is_named(names.SOURCE, name):
        return Unused(CODE)
    trace = unreadable_trace(name, error)
    return Unused(problem=tr(trace.problem), trace=trace)


def shows_something(found: Snapshot | Report) -> bool:
    if isinstance(found, Report):
        return True
    return bool(found.excerpts or found.incidents or found.named_findings or found.faults)


def is_data(source: Source, name: str) -> bool:
    """The start of an array of numbers can pass for text, but it has NUL bytes."""
    has_numbers = is_named(names.DATA, name) and b"\0" in source.start
    return source.is_data or (has_numbers and not is_trace(source.head))


def _read_binary(source: Source, name: str, catalogue: Catalogue) -> Member:
    """A crash or a full disk can leave a log or a trace with bytes that are not text."""
    is_all_nul = not source.head.strip(b"\0")
    if is_named(names.JSON, name):
        trace = read_traces(source, name, catalogue)[0]
        return Unused(problem=tr(trace.problem), trace=trace)
    if is_named(names.LOG, name) and not is_named(names.DATA, name):
        return read_source(source, name, catalogue) if is_all_nul else read_log(source, catalogue)
    return Unused(BINARY, trace=unreadable_trace(name, InputError(tr("it is a binary file"))))


def _is_code(head: bytes, name: str) -> bool:
    """Code often quotes an error. A job's log may begin with a copy of its script."""
    if is_named(names.SOURCE, name):
        return not (JSON_START.match(head) or LINE_OF_A_LOG.match(head.lstrip()))
    if not START_OF_CODE.match(head):
        return False
    return not (is_named(names.LOG, name) or LINE_OF_A_LOG.search(head))


def _is_json_data(source: Source, name: str) -> bool:
    """Whether it is one JSON document of settings or results, which may quote an error too."""
    if not JSON_START.match(source.head) or _is_known_json(source.head):
        return False
    is_complete = source.look_ahead(LARGEST_REPORT)
    head = source.head
    may_be_a_log = is_named(names.LOG, name) or KEY_OF_A_LOG.search(head)
    if _is_known_json(head) or has_text_after_json(head):
        return False
    if may_be_a_log and b'"schema_version"' not in head[:200]:
        return False
    try:
        json.loads(head)
    except (ValueError, RecursionError):
        return not is_complete and is_named(names.JSON, name)
    return True


def _is_known_json(head: bytes) -> bool:
    return is_trace(head) or is_execution_trace(head) or is_report(head) or is_notebook(head)


def _if_certain(trace: Trace, head: bytes) -> Trace | Unused:
    """Other programs write JSON that begins like a trace."""
    has_work = trace.operators or trace.kernels or trace.launches or trace.duration_us
    if has_work or (trace.damage and KINETO_KEY.search(head)):
        return trace
    return Unused(OTHER_JSON, trace=trace)
