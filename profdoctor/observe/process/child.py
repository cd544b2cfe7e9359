"""A process of ours, and how to end it with all that it started."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from .output import Output

MARKER = "PROFDOCTOR_WORKSPACE"  # inherited by all that a child starts, however it detaches
WAIT_AFTER_KILL_S = 0.5  # a process that is stuck in a driver may never die


class Child:
    def __init__(
        self, argv: Sequence[str], environment: Mapping[str, str], folder: Path, stdin: int
    ) -> None:
        self.output = Output()
        try:
            self.process = subprocess.Popen(
                argv,
                env=environment,
                cwd=folder,
                stdin=stdin,
                stdout=self.output.pipe,
                stderr=self.output.pipe,
                bufsize=0,
                start_new_session=True,
            )
        except BaseException:
            self.output.pipe.close()
            raise

    def tell(self, line: bytes) -> None:
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(line + b"\n")

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def end(self) -> tuple[int | None, bytes]:
        """Kill it with its group. Gives its exit status, None if it still ran, and its output."""
        status = self.process.poll()
        if self.output.pipe.closed:
            return status, b""
        end_group(self.process.pid)
        self.process.kill()
        if self.process.stdin:
            self.process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(WAIT_AFTER_KILL_S)
        with self.output.pipe:
            return status, self.output.take()


def end_group(leader: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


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
