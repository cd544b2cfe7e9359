"""Find the file that an export has written."""

from __future__ import annotations

from stat import S_ISDIR, S_ISREG
from typing import Any, NamedTuple

from . import system
from .boot import Original
from .records import ZIPPED

COARSEST_FILE_TIME_S = 2


class TraceFile(NamedTuple):
    path: str
    stamp: list[int]  # its size and modification time; empty if there is no such file


class Export:
    """Make it just before the export."""

    def __init__(self, path: Any) -> None:
        self.path = system.absolute(path)
        self.started_s = Original.now()
        self.target = _look_at(self.path)
        self.before = [self.target, _look_at(self.path + ZIPPED)]

    def lacks_its_folder(self) -> bool:
        return bool(self.path) and not (
            self.target.stamp or system.can_write_in(system.folder_of(self.path))
        )

    def went_to_a_file(self) -> bool:
        """profdoctor must not read a pipe or a device."""
        status = system.status_of(self.path)
        is_special = status and not (S_ISREG(status.st_mode) or S_ISDIR(status.st_mode))
        return bool(self.path) and not is_special

    def written(self) -> TraceFile:
        """A file that an earlier run has left does not count."""
        after = [_look_at(file.path) for file in self.before]
        if new := [file for file in after if file.stamp and file not in self.before]:
            return new[0]
        stamp = after[0].stamp
        is_recent = stamp and stamp[1] / 1e9 > self.started_s - COARSEST_FILE_TIME_S
        return TraceFile(self.path, stamp if is_recent else [])


def _look_at(path: str) -> TraceFile:
    status = system.status_of(path)
    if status and S_ISREG(status.st_mode):
        return TraceFile(path, [status.st_size, status.st_mtime_ns])
    return TraceFile(path, [])
