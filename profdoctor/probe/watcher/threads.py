"""Find the threads that run operators while a profile records only its own."""

from __future__ import annotations

import weakref
from threading import Thread, get_ident
from threading import enumerate as all_threads
from types import FunctionType, MethodType
from typing import NamedTuple

from . import system
from .boot import Original
from .records import ProfileRecord
from .torch_state import has_run_operators, operators_in, state_of

MOST_NAMES = 4
# Their threads only move data between processes, which nobody expects in a profile.
MOVERS_OF_DATA = (
    "torch.utils.data.",
    "multiprocessing.queues",
    "multiprocessing.resource_sharer",
    "multiprocessing.pool.Pool._handle",
    "concurrent.futures.process._ExecutorManagerThread",
)

# The threads that a device's own profiler was told to record too.
followed: weakref.WeakSet[Thread] = weakref.WeakSet()


class _Reading(NamedTuple):
    torch_state: bytes | None
    run_time_ns: int


class OtherThreads:
    """It lasts for one cycle. Make it on the thread that starts the recording."""

    def __init__(self, record: ProfileRecord) -> None:
        self._record = record
        self._own_id, self._own_time_ns = get_ident(), Original.thread_time_ns()
        self._before = {thread: _read(thread) for thread in self._others()}

    def compare(self, thread: Thread) -> None:
        """Call this before the thread is gone."""
        if thread.ident == self._own_id or thread in followed:
            return
        before, now = self._before.get(thread, _Reading(b"", 0)), _read(thread)
        run_time_ns = now.run_time_ns - before.run_time_ns
        if now.torch_state is None:  # all that is known is whether the thread ran
            if run_time_ns or thread not in self._before:
                self._name(thread)
        elif now.torch_state and now.torch_state != before.torch_state:
            self._name(thread)
            self._record.other_threads_us += run_time_ns // 1000
            earlier, total = operators_in(before.torch_state or b""), operators_in(now.torch_state)
            self._record.other_operators += total - earlier if total >= earlier else total
            # The state has changed and the count has not grown: a backward pass has reset it.
            self._record.other_threads_train |= total <= earlier and has_run_operators(
                now.torch_state
            )

    def compare_all(self) -> None:
        for thread in self._others():
            self.compare(thread)
        if get_ident() == self._own_id:
            self._record.own_thread_us += (Original.thread_time_ns() - self._own_time_ns) // 1000

    def _others(self) -> list[Thread]:
        return [each for each in all_threads() if each.ident != self._own_id and may_work(each)]

    def _name(self, thread: Thread) -> None:
        names = self._record.busy_threads
        if thread.name not in names and len(names) < MOST_NAMES:
            names.append(thread.name)


def may_work(thread: Thread) -> bool:
    """A dummy stands for a thread that Python did not start. torch's own follow the profile."""
    return not work_of(thread).startswith(("threading._DummyThread", *MOVERS_OF_DATA))


def work_of(worker: object) -> str:
    """The full name of the function that a thread or a process runs, or else of its class."""
    work = getattr(worker, "_target", None)
    if not isinstance(work, (FunctionType, MethodType)):
        work = type(worker)
    return f"{work.__module__}.{getattr(work, '__qualname__', '')}"


def _read(thread: Thread) -> _Reading:
    return _Reading(
        state_of(thread.ident or 0), system.run_time_ns(thread.native_id, is_a_thread=True)
    )
