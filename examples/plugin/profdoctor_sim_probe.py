"""Runs in the target, where only the standard library and profdoctor.probe can be counted on."""

import os

from profdoctor.probe import Probe


class SimProbe(Probe):
    def start_device(self) -> None:
        """The simulator needs no start."""

    def workload(self) -> None:
        name = "untraced" if "SIM_QUIET" in os.environ else "sim::matmul"
        with self.torch.profiler.record_function(name):
            self.torch.ones(16, 16) @ self.torch.ones(16, 16)
