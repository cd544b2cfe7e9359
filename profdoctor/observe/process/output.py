"""What a child prints, in bounded memory and no disk."""

import os
import time
from queue import SimpleQueue
from threading import Thread

KEPT = 128 * 1024


class Output:
    """A pipe, of whose content the start and the end are kept.

    A grandchild may hold it open for ever, so we never wait for its end, only for a mark of ours.
    """

    def __init__(self) -> None:
        readable, writable = os.pipe()
        self.pipe = os.fdopen(writable, "wb", buffering=0)
        self._mark = os.urandom(16)
        self._parts: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=self._read, args=[readable], daemon=True).start()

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
