"""The trial of torch_npu's profiler. This file runs in the target."""

from __future__ import annotations

import glob
import importlib
import importlib.util
import inspect
import os
from typing import Any

from profdoctor.probe import Probe

ROUNDS = 4  # each round launches two kernels


class NpuProbe(Probe):
    trace_files = "traces/**/trace_view.json"
    uses_torch_profiler = False

    def load(self) -> None:
        super().load()
        if importlib.util.find_spec("torch_npu"):  # without it, the device is simply absent
            self.torch_npu: Any = importlib.import_module("torch_npu")

    def start_device(self) -> None:
        npu = getattr(self.torch, "npu", None)
        # The driver can report a card that ACL cannot start. Only init() raises the error code.
        if npu and npu.device_count() and not npu.is_available():
            npu.init()
        super().start_device()

    def workload(self) -> None:
        """This uses float16, because a 310B refuses to multiply float32 matrices."""
        x = self.torch.ones(16, 16, device=self.device, dtype=self.torch.float16)
        for _ in range(ROUNDS):
            self.torch.add(self.torch.mm(x, x), x)
        self.synchronize()

    def run(self) -> None:
        self.journal.tell({"launched": 2 * ROUNDS})
        super().run()

    def profiler(self) -> Any:
        return super().profiler() if self.uses_torch_profiler else self.torch_npu.profiler

    def activities(self) -> list[Any]:
        members = self.profiler().ProfilerActivity
        return super().activities() if self.uses_torch_profiler else [members.CPU, members.NPU]

    def open_profile(self, path: str, **options: Any) -> Any:
        """With a trace handler, torch_npu keeps the raw data, which shows which stage failed."""
        if not self.uses_torch_profiler:
            options["on_trace_ready"] = self.profiler().tensorboard_trace_handler(path + ".d")
        return super().open_profile(path, **options)

    def export(self, profile: Any, path: str) -> None:
        if self.uses_torch_profiler:
            super().export(profile, path)

    def feature_torch_profiler(self) -> int:
        if self.torch.profiler.profile.__module__.startswith("torch_npu"):
            raise self.Unsupported(
                "transfer_to_npu has replaced torch.profiler with torch_npu's profiler"
            )
        self.uses_torch_profiler, self.trace_files = True, Probe.trace_files
        self.record()
        kernels = sum(event.get("cat") == "kernel" for event in self.events())
        headers = os.path.join(
            os.path.dirname(self.torch_npu.__file__), "include/torch_npu/csrc/profiler"
        )
        if not kernels and not os.path.exists(os.path.join(headers, "mspti_activity_profiler.h")):
            raise self.Unsupported("torch_npu 2.12.0.post3, 2.13.0 and 2.14.0 support it")
        return kernels

    def feature_profile_memory(self) -> int:
        self.record(profile_memory=True)
        rows = 0
        for path in glob.glob("traces/**/memory_record.csv", recursive=True):
            with open(path, "rb") as table:
                rows += len(table.readlines()) - 1
        return rows

    def feature_with_flops(self) -> int:
        raise self.Unsupported("torch_npu's profiler has no events() from which to read FLOPs")

    def feature_gzip_export(self) -> int:
        raise self.Unsupported("torch_npu exports only to a name that ends in .json")

    def cycle_handler(self) -> Any:
        return self.profiler().tensorboard_trace_handler(os.path.abspath("traces"))

    def observer(self) -> Any:
        if "execution_trace_observer" not in inspect.signature(self.profiler().profile).parameters:
            raise self.Unsupported(
                "torch_npu 2.12.0.post3, 2.13.0 and 2.14.0 support it; "
                "with other releases, call the observer's start() and "
                "stop() inside the profiler's `with` block"
            )
        return super().observer()
