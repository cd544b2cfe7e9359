"""A process of ours, and its output in bounded memory and disk."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

MARKER = "PROFDOCTOR_WORKSPACE"  # inherited by all that a child starts, however it detaches
KEPT = 128 * 1024
WAIT_AFTER_KILL_S = 0.5  # a process that is stuck in a driver may never die


class Output:
    """Both descriptors go to one file: a pipe would stay open as long as any grandchild."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("a+b", buffering=0)
        self._path = path
        self._head = self._tail = b""

    def trim(self) -> None:
        """Move the start and the end of a large file into memory, and empty it."""
        if os.fstat(self.file.fileno()).st_size > 8 * KEPT:
            self._take()
            self.file.truncate(0)
            self.file.seek(0)

    def _take(self) -> None:
        size = os.fstat(self.file.fileno()).st_size
        with self._path.open("rb") as file:
            if not self._head:
                self._head = file.read(KEPT)
            file.seek(max(file.tell(), size - KEPT))
            self._tail = (self._tail + file.read(KEPT))[-KEPT:]

    def close(self) -> bytes:
        with self.file:
            self._take()
            self.file.truncate(0)
        return self._head + self._tail


def start(
    argv: Sequence[str],
    environment: Mapping[str, str],
    folder: Path,
    output: Output,
    stdin: int = subprocess.DEVNULL,
) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        argv,
        env=environment,
        cwd=folder,
        stdin=stdin,
        stdout=output.file,
        stderr=output.file,
        bufsize=0,
        start_new_session=True,
    )


def end_group(leader: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def end(process: "subprocess.Popen[bytes]") -> None:
    end_group(process.pid)
    process.kill()
    if process.stdin:
        process.stdin.close()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(WAIT_AFTER_KILL_S)


def end_strays(marker: str) -> None:
    """End the descendants of our children that left their process group."""
    import psutil

    started = psutil.Process().create_time()
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.create_time() >= started and process.environ().get(MARKER) == marker:
                process.kill()


def ending_signal(status: int) -> str:
    """The name of what killed a process; empty if it exited by itself."""
    if status >= 0xC0000000:
        return f"Windows status {status:#010X}".replace("0X", "0x")
    if status >= 0:
        return ""
    try:
        return signal.Signals(-status).name
    except ValueError:
        return f"signal {-status}"
