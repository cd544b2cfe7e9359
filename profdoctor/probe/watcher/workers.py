"""Find the other processes with torch that run while a profile records only its own process."""

from __future__ import annotations

import re
import sys
from typing import Any

from . import system
from .boot import HAS_TORCH, IS_A_HELPER, Original, Watch
from .threads import work_of

# They load data, compile, or share objects.
HELPERS = ("torch.utils.data.", "torch._inductor.", "multiprocessing.managers.")
BUSY_NS = 1_000_000
WITH_TORCH = re.compile(rf"(?m)^{HAS_TORCH} (\d+) ".encode())
OF_HELPERS = re.compile(rf"(?m)^{IS_A_HELPER} (\d+) ".encode())


class Workers:
    """It follows this host's list of processes, to which each process adds itself."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._bytes_read = 0
        self._with_torch: set[int] = set()
        self._helpers: set[int] = set()

    def note_helper(self, process: Any) -> None:
        """Call this when a helper of `multiprocessing` has started."""
        server = getattr(sys.modules.get("multiprocessing.forkserver"), "_forkserver", None)
        for id in (process.pid, getattr(server, "_forkserver_pid", None)):
            if id and id not in self._helpers:
                self._helpers.add(id)
                self._watch.note(IS_A_HELPER, [id, Original.getpid()])

    def run_times(self) -> dict[int, int]:
        """The processor time of each, by its process id. One that has ended is forgotten."""
        times = {id: system.run_time_ns(id, is_a_thread=False) for id in self._ids()}
        self._with_torch -= {id for id, time_ns in times.items() if not time_ns}
        return {id: time_ns for id, time_ns in times.items() if time_ns}

    def that_ran_since(self, before: dict[int, int]) -> list[int]:
        """One that has begun or ended counts too."""
        return [
            id
            for id in self._ids()
            if id not in before
            or abs(system.run_time_ns(id, is_a_thread=False) - before[id]) >= BUSY_NS
        ]

    def _ids(self) -> set[int]:
        status = system.status_of(self._watch.list)
        if status and status.st_size > self._bytes_read:
            new = system.read(self._watch.list, status.st_size - self._bytes_read, self._bytes_read)
            complete = new[: new.rfind(b"\n") + 1]
            self._bytes_read += len(complete)
            self._with_torch.update(map(int, WITH_TORCH.findall(complete)))
            self._helpers.update(map(int, OF_HELPERS.findall(complete)))
        self._with_torch -= self._helpers
        return self._with_torch - {Original.getpid()}


def is_a_helper(process: Any) -> bool:
    """Call this before a process of `multiprocessing` starts, as it then forgets its function."""
    return work_of(process).startswith(HELPERS)
