"""Write this process's files in the watch folder."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from json import JSONEncoder
from os.path import dirname, join
from traceback import extract_tb, format_exception

from . import system
from .boot import Original, Watch
from .records import COPY_SUFFIX, PROCESS_SUFFIX, ProcessRecord, RaisedRecord

LONGEST_MESSAGE = 1000
LONGEST_TRACEBACK = 4000
MOST_FAULTS = 4
ROOM_FOR_COPIES = 64 << 20
ROOM_LEFT_FREE = 1 << 30
to_json = JSONEncoder(default=vars).encode


class Files:
    def __init__(self, watch: Watch) -> None:
        self.process = _describe_process(watch)
        self._watch = watch
        # A process id can be reused, in a long job or in a container.
        self._prefix = f"{Original.getpid()}-{Original.urandom(4).hex()}"
        self._names_made = 0
        self._sizes: dict[str, int] = {}
        self._room_for_copies = ROOM_FOR_COPIES

    def new_name(self, suffix: str) -> str:
        self._names_made += 1
        return f"{self._prefix}.{self._names_made}{suffix}"

    def save_process(self) -> None:
        self.save(self._prefix + PROCESS_SUFFIX, self.process)

    def save(self, name: str, record: object) -> None:
        """Overwrite the old record with one write, so that a kill never leaves an empty file."""
        data = to_json(record).encode().ljust(self._sizes.get(name, 0))
        self._sizes[name] = len(data)
        system.write(self._path(name), data)

    def remove(self, name: str) -> None:
        self._sizes.pop(name, None)
        Original.remove(self._path(name))

    def copy(self, path: str, size: int) -> str:
        """Copy a small trace, as the program may move it. Return the copy's name, or ""."""
        if size > self._room_for_copies:
            return ""
        if not system.has_room(self._watch.folder, ROOM_LEFT_FREE):
            return ""
        self._room_for_copies -= size
        name = self.new_name(COPY_SUFFIX)
        try:
            system.write(self._path(name), system.read(path, size))
        except OSError:  # another rank was replacing the file
            return ""
        return name

    def add_fault(self, error: Exception) -> None:
        if len(self.process.faults) < MOST_FAULTS:
            self.process.faults.append(f"{type(error).__name__}: {error}"[:LONGEST_MESSAGE])
            self._watch.note("fault")
            with suppress(OSError):
                self.save_process()

    def _path(self, name: str) -> str:
        return join(self._watch.folder, "records", name)


def _describe_process(watch: Watch) -> ProcessRecord:
    torch_file = getattr(sys.modules.get("torch"), "__file__", None) or ""
    return ProcessRecord(
        host=watch.host,
        pid=Original.getpid(),
        executable=sys.executable or "",
        python_version=".".join(map(str, sys.version_info[:3])),
        torch_version=str(getattr(sys.modules.get("torch.version"), "__version__", "")),
        torch_folder=dirname(torch_file),
        environment=dict(os.environ),
        first_environment=watch.first_environment,
        started_s=Original.time(),
    )


def describe_error(error: BaseException, call: str = "") -> RaisedRecord:
    watcher_file = describe_error.__code__.co_filename
    frames = [f for f in extract_tb(error.__traceback__) if f.filename != watcher_file]
    parts = format_exception(type(error), error, error.__traceback__)
    text = "".join(part[:LONGEST_MESSAGE] for part in parts if watcher_file not in part)
    try:
        message = str(error).strip()
    except Exception:
        message = ""
    return RaisedRecord(
        type=type(error).__name__,
        message=message[:LONGEST_MESSAGE],
        where=f"{frames[-1].filename}:{frames[-1].lineno}" if frames else "",
        text=text[-LONGEST_TRACEBACK:],
        call=call,
    )
