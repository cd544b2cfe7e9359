"""Find the traces in what the user has named: files, folders, archives and pipes."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..errors import InputError
from ..files import names
from ..files.archives import members_of
from ..files.kinds import is_execution_trace, is_trace
from ..files.names import as_text, is_named
from ..files.source import Source
from ..files.walk import TOOL_FOLDERS, Entry, walk
from ..knowledge.catalogue import Catalogue
from ..language import later, tr
from ..model.repair import NotWritten
from ..read.bundles import DEEPEST_ARCHIVE
from ..read.inputs import pasted_trace
from ..read.reports import LARGEST_REPORT
from ..trace.folders import facts_beside
from ..trace.mending import PHASE

PIPED = "the input"  # never translated, since a repaired trace contains it
A_DATABASE = later("it is a database, and only a trace in JSON can be repaired. Export it as text")
A_GRAPH = later("it is an execution trace, which has no timeline")


class Found(NamedTuple):
    """Read it before you ask for the next."""

    name: str
    source: Source
    file: BinaryIO  # the outermost, whose position shows the progress
    rank: int | None = None  # if the profiler's folder states it


Findings = Iterator[Found | NotWritten]


def traces_in(input: str | BinaryIO, catalogue: Catalogue) -> Findings:
    name = as_text(input) if isinstance(input, str) else PIPED
    try:
        if not isinstance(input, str):
            yield from _in_file(input, input, name, is_chosen=True)
        elif os.path.isdir(input):
            for entry in walk(Path(input), catalogue):
                yield from _in_entry(entry)
        else:
            rank = facts_beside(Path(input), catalogue).get("rank")
            with open(input, "rb") as file:
                yield from _in_file(file, file, name, is_chosen=True, rank=rank)
    except (OSError, InputError) as error:
        yield failure(name, error)


def failure(name: str, error: OSError | InputError) -> NotWritten:
    return NotWritten(name, getattr(error, "strerror", None) or str(error))


def _in_entry(entry: Entry) -> Findings:
    """A file that cannot be read does not stop the others."""
    name = as_text(str(entry.path))
    if not entry.owner and (entry.is_in_output or not os.path.isfile(entry.path)):
        return
    try:
        with entry.path.open("rb") as file:
            yield from _in_file(file, file, name, bool(entry.owner), entry.facts.get("rank"))
    except (OSError, InputError) as error:
        if entry.owner or is_named(names.JSON, name):
            yield failure(name, error)


def _in_file(
    file: BinaryIO,
    outermost: BinaryIO,
    name: str,
    is_chosen: bool,
    rank: int | None = None,
    depth: int = 0,
) -> Findings:
    """A file that nobody chose counts only if its content or its name is that of a trace."""
    source = Source(file)
    is_meant = is_chosen or is_named(names.KINETO_TRACE, name)
    if source.archive and not source.is_data and depth < DEEPEST_ARCHIVE:
        for path, member in members_of(source, file):
            if member and not TOOL_FOLDERS.intersection(path.split("/")):
                inner = os.path.join(name, as_text(path).lstrip("/"))
                yield from _in_file(member, outermost, inner, False, depth=depth + 1)
    elif is_execution_trace(source.head):
        yield from [NotWritten(name, tr(A_GRAPH))] if is_chosen else []
    elif trace := _as_a_trace(source, name, is_meant):
        yield Found(name, trace, outermost, rank if isinstance(rank, int) else None)
    elif is_meant or (is_named(names.JSON, name) and is_named(names.RANK, name)):
        yield NotWritten(name, _problem_of(source))


def _as_a_trace(source: Source, name: str, is_meant: bool) -> Source | None:
    if is_trace(source.head):
        return source
    if source.is_data or not (is_meant or is_named(names.JSON, name)):
        return None
    is_complete = source.look_ahead(LARGEST_REPORT)
    if is_complete and (pasted := pasted_trace(source.head)):
        return pasted
    has_a_hole = source.head.startswith(b"\0") and not is_complete
    return source if has_a_hole or PHASE.search(source.head) or is_trace(source.head) else None


def _problem_of(source: Source) -> str:
    if source.start.startswith(b"SQLite"):
        return tr(A_DATABASE)
    if source.head.strip():
        return tr("it is not a trace: it has no events in Chrome's JSON format")
    return (
        tr("its {format} stream is damaged", format=source.compression)
        if source.cut_short
        else tr("it is empty")
    )
