"""One run of the probe in a child process."""

import contextlib
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from ..probe.protocol import Notes
from .record import Record
from .trace import Trace

# In the order that a trial goes through them, each with the words for "it failed while ...".
STAGES = {
    "launch": "starting Python",
    "import": "importing torch",
    "device": "starting the device",
    "workload": "running a small workload without the profiler",
    "start": "starting the profiler",
    "record": "running the workload under the profiler",
    "stop": "stopping the profiler",
    "export": "exporting the trace",
    "exit": "shutting Python down",
}

# A backend whose verdict comes from a profiler of its own tries torch.profiler as this feature.
TORCH_PROFILER = "torch_profiler"

FeatureState = Literal["works", "broken", "unsupported"]
Purpose = Literal["verdict", "cold", "feature", "question", "control", "attempt"]
Outcome = Literal["finished", "absent", "raised", "exited", "crashed", "timed-out", "skipped"]


class Change(Record, frozen=True):
    """One step of a remedy that the doctor can try in a child."""

    action: Literal["set", "unset", "prepend", "source", "start-device-first"]
    variable: str = ""
    value: str = ""


class Error(Record, frozen=True):
    type: str
    message: str
    where: str = ""

    def __str__(self) -> str:
        return f"{self.type}: {self.message}"


class Trial(Record, frozen=True):
    backend: str
    device: str
    purpose: Purpose = "verdict"
    name: str = ""  # the feature or question; for an attempt, the finding behind its last step
    index: int = 0
    cold: bool = False  # the profiler starts before anything has used the device
    changes: list[Change] = []
    forked: bool = False

    outcome: Outcome = "skipped"
    stage: str = "launch"  # the last one that began
    signal: str = ""
    exit_code: int | None = None
    errors: list[Error] = []  # the exception chain, root cause first
    output: str = ""  # stdout and stderr, trimmed
    facts: dict[str, Any] = {}
    libraries: list[str] = []  # really mapped, of those that some backend lists
    traces: list[Trace] = []
    events: int = 0  # kernels for a device, operators for the CPU
    duration_s: float = 0.0
    obstacle: str = ""  # for one that was skipped: why our own probe could not start
    is_foreign: bool = False  # a saved attempt with a step that no loaded check proposes

    @property
    def notes(self) -> Notes:
        """Those of its facts that the engine knows."""
        notes: Notes = {}
        for key, value in self.facts.items():
            with contextlib.suppress(msgspec.ValidationError):  # a plugin can put anything there
                notes.update(msgspec.convert({key: value}, Notes))
        return notes

    @property
    def passed(self) -> bool:
        return self.outcome == "finished" and self.events > 0

    @property
    def failed(self) -> bool:
        return self.outcome != "skipped" and not self.passed

    @property
    def feature_state(self) -> FeatureState | None:
        """For a cell of the feature matrix; None if its turn never came."""
        if self.outcome == "skipped":
            return None
        if "unsupported" in self.notes:
            return "unsupported"
        return "works" if self.passed and self.notes.get("marks") else "broken"

    @property
    def label(self) -> str:
        return "cpu" if self.device == "cpu" else f"{self.device}:{self.index}"

    @property
    def text(self) -> str:
        """All that it said, for matching messages."""
        return "\n".join([*map(str, self.errors), self.output])

    @property
    def progress(self) -> int:
        """How far it came; a larger number is further."""
        order = list(STAGES)
        if self.outcome == "finished":
            return len(order) + self.passed
        return order.index(self.stage) if self.stage in order else 0

    @property
    def activity(self) -> str:
        if self.stage == "question":
            return "answering a question of its backend"
        return STAGES.get(self.stage, self.stage)

    @property
    def ending(self) -> str:
        """How it ended, in a few words."""
        unit = "operator" if self.device == "cpu" else "kernel"
        if self.outcome == "finished":
            if "unsupported" in self.notes:
                return "unsupported"
            if self.events or (self.traces and all(t.status == "whole" for t in self.traces)):
                return f"{count_of(self.events, unit)} recorded"
            return "no whole trace was written"
        return {
            "absent": "torch sees no such device",
            "skipped": "not tried",
            "raised": f"failed while {self.activity}",
            "exited": f"exited with code {self.exit_code} while {self.activity}",
            "crashed": f"crashed ({self.signal}) while {self.activity}",
            "timed-out": f"stuck while {self.activity}",
        }[self.outcome]

    def as_verdict(self) -> "Trial":
        """For an attempt: the trial that a new check would have, once its changes were made."""
        trial = replace(self, purpose="verdict", changes=[])
        is_at_import = self.stage in ("launch", "import")
        return replace(trial, backend="cpu", device="cpu") if is_at_import else trial

    def library(self, name: str) -> str | None:
        """The path of the mapped library whose file name starts with `name`."""
        return next(
            (path for path in self.libraries if path.rpartition("/")[2].startswith(name)), None
        )


def count_of(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"
