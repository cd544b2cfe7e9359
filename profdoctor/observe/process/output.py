"""What a child prints, in bounded memory and no disk."""

import errno
import os
import sys
import time
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

KEPT = 128 * 1024


class Output:
    """A pipe, of whose content the start and the end are kept.

    A grandchild may hold it open for ever, so we never wait for its end, only for a mark of ours.
    """

    def __init__(self, named_pipe: Path | None = None) -> None:
        readable, writable = _open_named_pipe(named_pipe) if named_pipe else os.pipe()
        self.pipe = os.fdopen(writable, "wb", buffering=0)
        self._mark = os.urandom(16)
        self._parts: SimpleQueue[bytes] = SimpleQueue()
        try:
            Thread(target=self._read, args=[readable], daemon=True).start()
        except RuntimeError as error:
            self.pipe.close()
            os.close(readable)
            raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN)) from error

    def take(self) -> bytes:
        """What was written since the last call."""
        while not self.pipe.write(self._mark):  # full, and a child has made it non-blocking
            time.sleep(0.001)
        return self._parts.get()

    def _read(self, readable: int) -> None:
        head = tail = b""
        with os.fdopen(readable, "rb", buffering=0) as pipe:
            while chunk := pipe.read(KEPT):
                tail, mark, rest = (tail + chunk).partition(self._mark)
                if mark:
                    self._parts.put(head + tail)
                    head, tail = b"", rest
                elif len(tail) > 2 * KEPT:
                    head, tail = head or tail[:KEPT], tail[-KEPT:]


def _open_named_pipe(path: Path) -> tuple[int, int]:
    if sys.platform == "win32":
        raise OSError("Windows has no such pipes")
    os.mkfifo(path)
    readable = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # else it would wait for a writer
    writable = os.open(path, os.O_WRONLY)
    os.set_blocking(readable, True)
    return readable, writable
