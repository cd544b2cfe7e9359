"""Tell the kind of an input from its content, and read it."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from ..model.catalogue import Catalogue
from ..model.report import Report
from ..model.snapshot import Snapshot
from ..model.trace import Trace
from ..version import __version__
from .logs import read_log
from .reports import LARGEST_REPORT, holds_report, read_report
from .source import DEEPEST, Joined, Source, is_binary, refuse_deep_json, too_deep
from .traces import OnRead, is_execution_trace, is_trace, read_recordings, read_trace

JSON_START = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[{"\]])')
NOTEBOOK_TEXT = re.compile(
    r"cells\.item\.(source|outputs\.item\.(text|traceback|evalue|data\.text/plain))(\.item)?"
)


def read_path(path: Path, catalogue: Catalogue, on_read: OnRead) -> Snapshot | Report:
    try:
        if not path.is_dir():
            with path.open("rb") as file:
                return read_stream(file, path.name, catalogue, on_read)
        if traces := read_recordings(path, catalogue, on_read=on_read):
            return _of_traces(traces, catalogue)
    except OSError as error:
        raise InputError(error.strerror or str(error)) from error
    raise InputError("it is a folder that holds no trace")


def read_stream(
    file: BinaryIO, name: str, catalogue: Catalogue, on_read: OnRead
) -> Snapshot | Report:
    source = Source(file, on_read)
    is_whole = source.look_ahead(1 << 20)
    if is_whole and not source.head.strip():
        if source.cut_short:
            raise InputError("its gzip stream is damaged")
        hint = "; a trace of 0 bytes often means a full disk" if ".json" in name else ""
        raise InputError(f"it is empty{hint}")
    if is_binary(source.head):
        raise InputError("it is a binary file, not a log, a trace or a report")
    is_json = bool(JSON_START.match(source.head))
    if is_json and re.search(rb'"cells"\s*:\s*\[', source.head[:4096]):
        return read_log(_notebook_text(source), catalogue)
    if is_json and holds_report(source.head):
        return read_report(source)
    if is_trace(source.head) or is_execution_trace(source.head):
        return _of_traces([read_trace(source, name, catalogue)], catalogue)
    is_whole = source.look_ahead(LARGEST_REPORT)
    if is_json:
        _refuse_other_json(source, is_whole)
    if is_whole and holds_report(source.head.replace(b"\r", b"").replace(b"\n", b"")):
        return read_report(source)
    if b"\n" not in source.head:  # lines may end in a bare carriage return
        return read_log((block.replace(b"\r", b"\n") for block in source), catalogue)
    return read_log(source, catalogue)


def _refuse_other_json(source: Source, is_whole: bool) -> None:
    """Several documents, one on each line, are a log."""
    refuse_deep_json(source.head[: 1 << 20])
    if b'"schema_version"' in source.head[:200]:
        read_report(source)
    try:
        json.loads(source.head if is_whole else b"")
    except RecursionError as error:
        raise too_deep() from error
    except ValueError:
        return
    raise InputError("it is JSON, but neither a trace, a notebook nor a profdoctor report")


def _of_traces(traces: list[Trace], catalogue: Catalogue) -> Snapshot:
    return Snapshot(
        "trace",
        profdoctor=__version__,
        plugins=list(catalogue.plugins),
        traces=traces,
        faults=list(catalogue.faults),
    )


def _notebook_text(source: Source) -> Iterator[bytes]:
    """Its cells and their outputs, as a log."""
    import ijson

    lines: list[bytes] = []
    try:
        for path, kind, value in ijson.parse(io.BufferedReader(Joined(source))):
            if path.count(".") > DEEPEST:
                raise too_deep()
            if kind == "string" and NOTEBOOK_TEXT.fullmatch(path):
                lines.append(value.removesuffix("\n").encode(errors="replace") + b"\n")
            if len(lines) >= 4096:
                yield b"".join(lines)
                lines.clear()
    except (ijson.JSONError, UnicodeDecodeError) as error:
        raise InputError("it is a notebook whose JSON is damaged or cut short") from error
    yield b"".join(lines)
