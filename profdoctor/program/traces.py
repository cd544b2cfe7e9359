"""Read the traces that a program exported, with the reader that `explain` uses."""

import contextlib
import io
import os
import shutil
import sys
import threading
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from ..files.scratch import new_scratch_folder
from ..files.source import Source
from ..knowledge.catalogue import Catalogue
from ..language import tr
from ..model.trace import Trace
from ..probe.watcher.records import COPIES_SUFFIX, SIZE_BYTES, ZIPPED, CycleRecord
from ..trace.files import read_trace
from ..trace.folders import read_recordings
from .parsers import run_parser
from .recording import Recording

NOT_JSON = ".pftrace"  # torch writes Perfetto's own format to a file with this ending
MOST_BYTES = 8 << 30
LARGEST_READ_AHEAD = 1 << 20  # a larger trace would take time from the running program

# It gets the bytes that were read so far, and returns whether to go on.
OnProgress = Callable[[int], bool]


class TraceReader:
    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        self._records, self._catalogue = folder / "records", catalogue
        self._copies: dict[tuple[Path, int], Trace] = {}  # by their file and their place in it
        self._files: dict[object, Trace] = {}  # by their path and their stamp
        self._folders: dict[str, Trace] = {}  # as they were while the program ran
        self._next_copy: dict[Path, int] = {}
        self._bytes_before = self._bytes = 0
        self._on_progress: OnProgress = lambda size: True

    def read_ahead(self, has_ended: threading.Event) -> None:
        """Read small copies while the program runs, so that many cycles do not delay the report."""
        for path in self._records.glob(f"*{COPIES_SUFFIX}"):
            with contextlib.suppress(OSError, InputError), path.open("rb") as file:
                place = file.seek(self._next_copy.get(path, 0))
                while not has_ended.is_set() and (data := _next_copy(file, LARGEST_READ_AHEAD)):
                    self._copies[path, place] = read_trace(
                        Source(io.BytesIO(data)), "", self._catalogue
                    )
                    place = self._next_copy[path] = file.tell()

    def read_all(self, recording: Recording, on_progress: OnProgress) -> dict[int, Trace]:
        """Return the traces by the `id()` of their cycle, without those that cannot be read.

        The first cycle of every profile is read before any second cycle.
        """
        self._on_progress, self._bytes = on_progress, 0
        exported = [
            [(cycle, watched.copies) for cycle in watched.profile.cycles if cycle.path]
            for watched in recording.profiles
        ]
        traces = {}
        for nth_cycles in zip_longest(*exported):
            for cycle, copies in filter(None, nth_cycles):
                with contextlib.suppress(OSError, InputError):
                    if trace := self._read(cycle, copies):
                        traces[id(cycle)] = trace
        return traces

    def read_so_far(self, recording: Recording, on_progress: OnProgress) -> dict[int, Trace]:
        """While the program runs. A folder that is not whole may still grow."""
        traces = {}
        self._on_progress, self._bytes = on_progress, 0
        for watched in recording.profiles:
            for cycle in filter(_can_be_read_meanwhile, watched.profile.cycles):
                with contextlib.suppress(OSError, InputError):
                    trace = self._folders.get(cycle.path) or self._read(cycle, watched.copies)
                    if trace and cycle.stamp:
                        traces[id(cycle)] = trace
                    elif trace and trace.status == "whole":
                        traces[id(cycle)] = self._folders[cycle.path] = trace
        return traces

    def _read(self, cycle: CycleRecord, copies: Path) -> Trace | None:
        if cycle.is_unwritten or cycle.path.removesuffix(ZIPPED).endswith(NOT_JSON):
            return None
        if cycle.copy_at is not None and (copies, cycle.copy_at) in self._copies:
            return self._copies[copies, cycle.copy_at]
        self._bytes_before = self._bytes
        self._count(0)
        if cycle.copy_at is not None:
            with copies.open("rb") as file:
                file.seek(cycle.copy_at)
                data = _next_copy(file, MOST_BYTES)
            if data is not None:
                self._copies[copies, cycle.copy_at] = self._read_file(io.BytesIO(data))
            return self._copies.get((copies, cycle.copy_at))
        if not cycle.stamp:
            trace = self._read_folder(Path(cycle.path))
            if trace and cycle.is_raw and trace.status == "missing":
                return self._read_parsed_copy(cycle) if cycle.parser else None
            return trace
        key = cycle.path, *cycle.stamp
        if key not in self._files:
            status = os.stat(cycle.path)
            if [status.st_size, status.st_mtime_ns] != cycle.stamp:
                return None  # the program has changed it
            with open(cycle.path, "rb") as file:
                self._files[key] = self._read_file(file)
        return self._files[key]

    def _read_file(self, file: BinaryIO) -> Trace:
        return read_trace(Source(file, self._count), "", self._catalogue)

    def _read_folder(self, folder: Path) -> Trace | None:
        if not folder.is_dir():
            return None
        traces = read_recordings(folder, self._catalogue, on_read=self._count)
        self._count(self._bytes - self._bytes_before)  # a folder's reader reports a stop as damage
        return traces[0] if traces else None

    def _read_parsed_copy(self, cycle: CycleRecord) -> Trace | None:
        """A parser changes its folder, from which the program may still want to export."""
        copy = new_scratch_folder(self._records.parent) / os.path.basename(cycle.path)
        shutil.copytree(cycle.path, copy, symlinks=True)
        run_parser([*cycle.parser, str(copy)], os.environ, lambda: self._count(0))
        return self._read_folder(copy)

    def _count(self, size: int) -> None:
        self._bytes = self._bytes_before + size
        if self._bytes > MOST_BYTES or not self._on_progress(self._bytes):
            raise InputError(tr("the reading was stopped"))


def _can_be_read_meanwhile(cycle: CycleRecord) -> bool:
    """On Windows, the program could not move or remove a file that is open here."""
    return cycle.copy_at is not None if sys.platform == "win32" else bool(cycle.path)


def _next_copy(file: BinaryIO, largest: int) -> bytes | None:
    """Return None if the copy is larger than that, or is not yet written completely."""
    header = file.read(SIZE_BYTES)
    size = int.from_bytes(header, "big")
    if len(header) < SIZE_BYTES or size > largest:
        return None
    data = file.read(size)
    return data if len(data) == size else None
