"""Detect the kind of an input from its content, and read it."""

import io
import json
import re
import shlex
from pathlib import Path

from msgspec.structs import replace

from ..errors import InputError
from ..files.kinds import is_execution_trace, is_trace
from ..files.names import as_text
from ..files.source import Source, is_binary, refuse_deep_json, too_deep
from ..knowledge.catalogue import Catalogue
from ..language import tr
from ..model.report import Report
from ..model.snapshot import Snapshot
from ..model.system import Fault
from ..model.trace import Trace
from ..text.decoding import to_text
from ..text.messages import QUOTES
from ..text.patterns import regex
from ..trace.folders import (
    OnRead,
    facts_beside,
    read_own_format,
    with_facts,
)
from ..version import __version__
from .logs import read_log
from .notebooks import is_notebook, read_notebook
from .reports import (
    LARGEST_REPORT,
    NewerReportError,
    contains_report,
    decode_report,
    is_report,
    read_report,
    text_outside_report,
)

JSON_START = regex(rb'\s*(\{\s*["}]|\[\s*[\[{"\]])')
FENCE_OR_COMMENT = regex(r"^(?:```|~~~|//).*", re.MULTILINE)


class NotAnInputError(InputError):
    """The file is of another kind. In a folder or an archive, it is skipped."""


def read_file(path: Path, catalogue: Catalogue, on_read: OnRead) -> Snapshot | None:
    """Read a file whose kind follows from its name or folder. None if its content must decide."""
    if path.suffix == ".py" and path.is_file():
        raise InputError(
            tr(
                "it is a program, and profdoctor must run it to find its mistakes. Use: "
                "profdoctor run -- python {path}",
                path=shlex.quote(str(path)),
            )
        )
    name = as_text(path.name)
    if path.is_file() and (trace := read_own_format(path, name, catalogue)):
        return snapshot_of_traces([trace], catalogue)
    if not facts_beside(path, catalogue).get("is_cpu_only"):
        return None
    with path.open("rb") as file:
        traces = read_traces(Source(file, on_read), name, catalogue)
    return snapshot_of_traces([with_facts(t, {"is_cpu_only": True}) for t in traces], catalogue)


def read_source(source: Source, name: str, catalogue: Catalogue) -> Snapshot | Report:
    _refuse_empty_or_binary(source, name)
    if is_notebook(source.head):
        return read_notebook(source, catalogue)
    if JSON_START.match(source.head) and not is_trace(source.head):
        source.look_ahead(LARGEST_REPORT)  # the keys that show its kind may be at its end
    if not has_text_after_json(source.head):
        if JSON_START.match(source.head) and is_report(source.head):
            return read_report(source)
        if is_trace(source.head) or is_execution_trace(source.head):
            return snapshot_of_traces(read_traces(source, name, catalogue), catalogue)
        if JSON_START.match(source.head):
            _refuse_other_json(source, catalogue)
    if source.look_ahead(LARGEST_REPORT) and (pasted := _read_pasted(source.head, name, catalogue)):
        return pasted
    has_lines = b"\n" in source.head  # otherwise lines may end in only a carriage return
    seen = read_log(source if has_lines else (b.replace(b"\r", b"\n") for b in source), catalogue)
    damage = Fault(
        "input",
        name,
        tr("its {format} stream is damaged or cut short", format=source.compression),
    )
    return replace(seen, faults=[*seen.faults, damage]) if source.cut_short else seen


def read_traces(source: Source, name: str, catalogue: Catalogue) -> list[Trace]:
    from ..trace import files  # a log needs none of it

    return files.read_traces(source, name, catalogue)


def _refuse_empty_or_binary(source: Source, name: str) -> None:
    if source.look_ahead(1 << 20) and not source.head.strip():
        if source.cut_short:
            raise InputError(tr("its {format} stream is damaged", format=source.compression))
        hint = tr("; a trace of 0 bytes often means a full disk") if ".json" in name else ""
        raise NotAnInputError(tr("it is empty{hint}", hint=hint))
    if not source.head.strip(b"\0"):
        raise InputError(
            tr("it is a binary file of only NUL bytes, which a crash or a full disk can cause")
        )
    if source.is_data or is_binary(source.head):
        raise NotAnInputError(tr("it is a binary file, not a log, a trace or a report"))


def has_text_after_json(head: bytes) -> bool:
    """Whether more text follows a complete JSON document, such as a log after a configuration."""
    text = head[:LARGEST_REPORT].decode(errors="replace").lstrip()
    if not text.startswith(("{", "[")) or '"traceEvents"' in text[:200]:
        return False
    try:
        document, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return False
    is_events = isinstance(document, list) and is_trace(head)
    is_a_trace = is_events or (isinstance(document, dict) and "traceEvents" in document)
    return bool(text[end:].strip("\0 \t\r\n")) and not is_a_trace


def _refuse_other_json(source: Source, catalogue: Catalogue) -> None:
    refuse_deep_json(source.head)
    if b'"schema_version"' in source.head[:200]:
        read_report(source)
    try:
        json.loads(source.head if source.look_ahead(LARGEST_REPORT) else b"")
    except RecursionError as error:
        raise too_deep() from error
    except ValueError:
        return
    log = read_log([source.head], catalogue)  # as one record of a JSON-lines log
    if not (log.excerpts or log.incidents):
        raise NotAnInputError(
            tr("it is JSON, but neither a trace, a notebook nor a profdoctor report")
        )


def pasted_trace(data: bytes) -> Source | None:
    """One that is quoted, or in a block of code."""
    if not re.match(rb"\s*(>|```|~~~|//)", data):
        return None
    bare = FENCE_OR_COMMENT.sub("", QUOTES.sub("", to_text(data))).encode()
    return Source(io.BytesIO(bare)) if is_trace(bare) and not has_text_after_json(bare) else None


def _read_pasted(data: bytes, name: str, catalogue: Catalogue) -> Snapshot | Report | None:
    """Read a report or a trace inside a text. None if the text should be read as a log."""
    if trace := pasted_trace(data):
        return snapshot_of_traces(read_traces(trace, name, catalogue), catalogue)
    if not contains_report(data.replace(b"\r", b"").replace(b"\n", b"")):
        return None
    try:
        report = decode_report(data)
    except InputError as error:
        if isinstance(error, NewerReportError) or not read_log([data], catalogue).excerpts:
            raise
        return None
    # The fault may be in a script whose log was pasted together with the report.
    log = read_log([text_outside_report(data)], catalogue)
    has_a_symptom = log.statement.is_about_the_profiler and log.statement.symptoms
    if not (log.excerpts or log.incidents or has_a_symptom):
        return report
    seen = report.snapshot
    if seen.source == "check" and not (seen.program or seen.others):
        seen = replace(
            seen, excerpts=log.excerpts, incidents=log.incidents, statement=log.statement
        )
    else:
        seen = replace(seen, others=[*seen.others, log])
    return replace(report, snapshot=seen)


def snapshot_of_traces(traces: list[Trace], catalogue: Catalogue) -> Snapshot:
    return Snapshot(
        "trace",
        profdoctor=__version__,
        plugins=list(catalogue.plugins),
        traces=traces,
        faults=list(catalogue.faults),
    )
