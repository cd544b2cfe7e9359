"""Turn the signals that stop us into an exception, so that clean-up runs."""

import contextlib
import math
import signal
import time
from collections.abc import Iterator
from types import FrameType

STOPPING = [
    getattr(signal, n)
    for n in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1")
    if hasattr(signal, n)
]
IGNORED_AT_START = {n for n in signal.valid_signals() if signal.getsignal(n) == signal.SIG_IGN}
GRACE_S = 3.0


class Stopped(BaseException):
    """Unwinds the stack, so that children and temporary files are removed."""


def stop_on_signals() -> None:
    for number in STOPPING:
        if number != getattr(signal, "SIGHUP", None) or number not in IGNORED_AT_START:
            signal.signal(number, _stop)


def _stop(number: int, frame: FrameType | None) -> None:
    for each in STOPPING:
        signal.signal(each, signal.SIG_IGN)  # a second Ctrl-C must not interrupt the clean-up
    raise Stopped(number)


class LateSignals:
    """A signal after the watched program has ended. Its report is still worth a short wait."""

    def __init__(self) -> None:
        self._first_at_s = math.inf

    @property
    def has_come(self) -> bool:
        return self._first_at_s < math.inf

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self._first_at_s + GRACE_S

    def note(self, number: int, frame: FrameType | None) -> None:
        if self.is_overdue:  # someone has waited, and asks again
            _stop(number, frame)
        self._first_at_s = min(self._first_at_s, time.monotonic())

    @contextlib.contextmanager
    def stopping(self) -> Iterator[None]:
        """Inside this block, a signal raises Stopped at once."""
        before = {number: signal.getsignal(number) for number in STOPPING}
        stop_on_signals()
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
