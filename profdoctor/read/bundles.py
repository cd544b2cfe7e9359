"""Read several inputs together: the paths that the user named, a folder, or an archive."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from ..errors import InputError
from ..files import names
from ..files.archives import DamagedArchiveError, members_of
from ..files.compression import LARGEST_INPUT, TooLargeError
from ..files.names import as_text, is_named
from ..files.source import Source
from ..files.walk import TOOL_FOLDERS, Entry, walk
from ..knowledge.catalogue import Catalogue
from ..language import later, tr
from ..model.report import Report
from ..model.snapshot import Snapshot
from ..model.trace import Trace
from ..trace.folders import OnRead, read_own_format, read_recording
from .contents import Named as Named
from .contents import as_inputs
from .inputs import read_file, read_source
from .members import Member, Unused, is_data, read_member, unreadable

DEEPEST_ARCHIVE = 3  # archives inside one another
OF_A_TOOL, NO_FILE = later("a tool's own folder"), later("a link, a pipe or a device")
IF_NO_TRACE = later(
    "If you expected a trace there, your program must call step() at least "
    "skip_first + wait + warmup + 1 times, let the profiler stop before the job "
    "ends, and pass on_trace_ready or call export_chrome_trace(). A relative "
    "path starts at the job's working folder, on the job's node. To find the "
    "cause, run: profdoctor run -- python train.py. To see whether the profiler "
    "works at all, run: profdoctor check"
)

Members = Iterator[tuple[str, Member]]


class NoTraceError(InputError):
    """A folder could be read, and has nothing to diagnose."""


def read_path(path: Path, catalogue: Catalogue, on_read: OnRead) -> list[Named]:
    try:
        if path.is_dir():
            read = as_inputs(list(_of_folder(path, catalogue, on_read)), catalogue)
        elif single := read_file(path, catalogue, on_read):
            read = [("", single)]
        else:
            with path.open("rb") as file:
                read = read_stream(file, as_text(path.name), catalogue, on_read)
    except OSError as error:
        raise InputError(error.strerror or str(error)) from error
    if not read:
        raise NoTraceError(
            tr(
                "{path} contains no trace and no log. {advice}",
                path=path,
                advice=tr(IF_NO_TRACE),
            )
        )
    return read


def read_stream(file: BinaryIO, name: str, catalogue: Catalogue, on_read: OnRead) -> list[Named]:
    source = Source(file, on_read)
    if not source.archive:
        return [("", read_source(source, name, catalogue))]
    members: list[tuple[str, Member]] = []
    try:
        for member in _Unpacker(catalogue).read(source, file, ""):
            members.append(member)  # those before the damage are kept
    except DamagedArchiveError as error:
        if not as_inputs(members, catalogue):
            raise
        members.append((name, Unused(problem=str(error))))
    if read := as_inputs(members, catalogue):
        return read
    raise InputError(tr("it is an archive with no log, trace or report in it"))


def _of_folder(folder: Path, catalogue: Catalogue, on_read: OnRead) -> Members:
    for entry in walk(folder, catalogue):
        name = as_text(os.path.relpath(entry.path, folder))
        for path, member in _of_entry(entry, name, catalogue, on_read):
            is_the_profilers = entry.is_in_output and isinstance(member, Unused) and member.kind
            if not is_the_profilers:
                yield path, member


def _of_entry(entry: Entry, name: str, catalogue: Catalogue, on_read: OnRead) -> Members:
    """A file that cannot be read does not stop the others."""
    try:
        if entry.owner:
            traces = read_recording(
                entry, name, catalogue, entry.owner, on_read, checks_viewer=True
            )
            yield from ((name, trace) for trace in traces)
        elif entry.is_tool_folder:
            yield name, Unused(OF_A_TOOL)
        elif os.path.isdir(entry.path):
            raise InputError(tr("you have no permission to open this folder"))
        elif _is_no_file(entry.path):
            yield name, Unused(NO_FILE)
        elif trace := read_own_format(entry.path, name, catalogue):
            yield name, trace
        else:
            with entry.path.open("rb") as file:
                yield from _Unpacker(catalogue).read_file(Source(file, on_read), file, name)
    except (OSError, InputError) as error:
        yield name, unreadable(name, error)


def _is_no_file(path: Path) -> bool:
    """A pipe would block. A link to nothing matters only if it is named like an input."""
    if os.path.exists(path):
        return not os.path.isfile(path)
    is_an_input = is_named(names.JSON, path.name) or is_named(names.LOG, path.name)
    return os.path.islink(path) and not is_an_input


class _Unpacker:
    """Reads one file with the archives inside it, which share the limit of size."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._earlier_size = self._current_size = 0

    def read_file(self, source: Source, file: BinaryIO, name: str, depth: int = 0) -> Members:
        if not source.archive or is_data(source, name):
            yield name, read_member(source, name, self._catalogue)
        elif depth >= DEEPEST_ARCHIVE:
            raise InputError(
                tr(
                    "it is inside {limit} archives, which is the limit",
                    limit=DEEPEST_ARCHIVE,
                )
            )
        else:
            yield from self.read(source, file, name, depth)

    def read(self, source: Source, file: BinaryIO, archive: str, depth: int = 0) -> Members:
        databases, folders_with_a_trace = [], set()
        for path, opened in members_of(source, file):
            name = os.path.join(archive, as_text(path).lstrip("/"))
            if is_named(names.DATABASE, name):
                databases.append(name)
                continue
            for each, member in self._read_member(opened, name, depth):
                if isinstance(member, Trace):
                    folders_with_a_trace.add(os.path.dirname(each))
                yield each, member
        for name in databases:
            if os.path.dirname(name) in folders_with_a_trace:
                yield name, Unused(later("a database beside its trace"))
            else:
                yield (
                    name,
                    Unused(problem=tr("a database in an archive is not read: unpack it first")),
                )

    def _read_member(self, file: BinaryIO | None, name: str, depth: int) -> Members:
        self._earlier_size, self._current_size = self._earlier_size + self._current_size, 0
        try:
            if file is None:
                yield name, Unused(NO_FILE)
            elif TOOL_FOLDERS.intersection(name.split("/")):
                yield name, Unused(OF_A_TOOL)
            else:
                yield from self.read_file(Source(file, self._count), file, name, depth + 1)
        except TooLargeError:
            raise
        except InputError as error:
            yield name, unreadable(name, error)

    def _count(self, size: int) -> None:
        self._current_size = size
        if self._earlier_size + size > LARGEST_INPUT:  # its files can be compressed too
            raise TooLargeError


def with_path_prefix(path: str, read: Sequence[Named]) -> list[Named]:
    """Put `path` before each name, so that the inputs from different paths have different names."""
    path = as_text(path)

    def joined(name: str, each: Snapshot | Report) -> Named:
        if isinstance(each, Snapshot):
            traces = [
                replace(t, name=os.path.join(path, t.name) if each.is_folder else t.renamed(path))
                for t in each.traces
            ]
            skipped = [
                replace(kind, names=[os.path.join(path, name) for name in kind.names])
                for kind in each.skipped
            ]
            each = replace(each, traces=traces, skipped=skipped)
        return os.path.join(path, name) if name else path, each

    return [joined(name, each) for name, each in read]
