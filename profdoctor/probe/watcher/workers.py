"""Count the worker processes that run while a profile records only its own process."""

from __future__ import annotations

import weakref
from typing import Any

from . import system
from .threads import work_of

HELPERS = ("torch.utils.data.", "torch._inductor.")  # they load data, or compile
BUSY_NS = 1_000_000

_workers: weakref.WeakSet[Any] = weakref.WeakSet()


def note_worker(process: Any) -> bool:
    """Call this when a process of `multiprocessing` starts. Return whether it may run the model."""
    if work_of(process).startswith(HELPERS):
        return False
    _workers.add(process)
    return True


def run_times() -> dict[int, int]:
    """The processor time of each worker, by its process id."""
    ids = [getattr(getattr(worker, "_popen", None), "pid", 0) for worker in list(_workers)]
    return {id: system.run_time_ns(id, is_a_thread=False) for id in ids if id}


def has_any_run_since(before: dict[int, int]) -> bool:
    """One that has ended counts too."""
    now = run_times()
    return any(abs(now.get(id, 0) - time_ns) >= BUSY_NS for id, time_ns in before.items())
