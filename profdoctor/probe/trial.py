"""Profile a small workload the way a user would."""

from __future__ import annotations

import contextlib
import importlib
import os
from typing import Any, Callable

from .journal import Journal
from .protocol import Job

ROUNDS = 4  # of two kernels each: some tracers lose the first kernels of a session


class DeviceAbsentError(Exception):
    """torch does not see the device."""


class Trial:
    """The steps of a trial. A backend overrides those that its profiler does otherwise."""

    def __init__(self, job: Job, journal: Journal) -> None:
        self.job = job
        self.journal = journal
        self.device_type: str = job["device"]
        self.device = "cpu" if self.device_type == "cpu" else f"{self.device_type}:{job['index']}"
        self._torch: Any = None

    @property
    def torch(self) -> Any:
        """A question imports it only if it uses it."""
        if self._torch is None:
            self._torch = importlib.import_module("torch")  # first, as load() may read it
            self.load()
        return self._torch

    @torch.setter
    def torch(self, module: Any) -> None:
        self._torch = module

    def load(self) -> None:
        """Import torch, and whatever else a user of this device imports."""
        self.torch = importlib.import_module("torch")

    def profiler(self) -> Any:
        """The module with `profile`, `schedule` and `tensorboard_trace_handler`."""
        return importlib.import_module("torch.profiler")

    def activities(self) -> list[Any]:
        members = self.profiler().ProfilerActivity
        names = dict.fromkeys(["CPU", self.job["activity"] or "CPU"])
        return [getattr(members, name) for name in names]

    def start_device(self) -> None:
        module = getattr(self.torch, self.device_type, None)
        count = module.device_count() if module and module.is_available() else 0
        self.journal.tell({"device_count": count})
        if self.job["index"] >= count:
            raise DeviceAbsentError
        if self.job["index"]:
            getattr(self.torch, self.device_type).set_device(self.job["index"])

    def workload(self) -> None:
        x = self.torch.ones(16, 16, device=self.device)
        for _ in range(ROUNDS):
            self.torch.add(self.torch.mm(x, x), x)
        self.synchronize()

    def synchronize(self) -> None:
        if self.device != "cpu":
            getattr(self.torch, self.device_type).synchronize()

    def open_profile(self, path: str, **options: Any) -> Any:
        """A profile that is not yet started, whose trace will go to `path`."""
        return self.profiler().profile(**{"activities": self.activities(), **options})

    def export(self, profile: Any, path: str) -> None:
        profile.export_chrome_trace(path)

    def prepare(self) -> None:
        """Everything before the profiler, so that a sick device is not blamed on it."""
        self.journal.stage("import")
        self.load()
        self.journal.tell({"kineto": self.torch.autograd.kineto_available()})
        if self.job["cold"]:
            return
        if self.device != "cpu":
            self.journal.stage("device")
            self.start_device()
        self.journal.stage("workload")
        self.workload()
        with contextlib.suppress(Exception):  # the name only decorates the report
            name = getattr(self.torch, self.device_type).get_device_name(self.job["index"])
            self.journal.tell({"device_name": str(name)})

    def record(
        self,
        name: str = "trace.json",
        work: Callable[[], object] | None = None,
        **options: Any,
    ) -> Any:
        """One profile from start to export. The doctor counts what lands in `traces/`."""
        path = trace_path(name)
        self.journal.stage("start")
        with self.open_profile(path, **options) as profile:
            self.journal.stage("record")
            (work or self.workload)()
            self.journal.stage("stop")
        self.journal.stage("export")
        self.export(profile, path)
        return profile

    def run(self) -> None:
        self.prepare()
        if type(self).workload is Trial.workload:
            self.journal.tell({"launched": 2 * ROUNDS})
        self.record()
        if self.device == "cpu":
            return
        with contextlib.suppress(Exception):  # asked last, as it may touch the device
            supported = self.profiler().supported_activities()
            self.journal.tell({"is_supported": self.activities()[-1] in supported})


def trace_path(name: str) -> str:
    os.makedirs("traces", exist_ok=True)
    return os.path.abspath(os.path.join("traces", name))
