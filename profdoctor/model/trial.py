"""One run of the probe in a child process."""

import contextlib
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from ..probe.protocol import Notes
from .incident import Raised
from .record import Record
from .trace import Trace

# In the order that a trial goes through them.
STAGES = (
    *("launch", "import", "device", "workload"),
    *("start", "record", "stop", "export", "read", "exit"),
)
IMPORT_FRAME = 'File "<frozen importlib._bootstrap'

# A backend whose verdict comes from a profiler of its own tries torch.profiler as this feature.
TORCH_PROFILER = "torch_profiler"

FeatureState = Literal["works", "broken", "unsupported"]
Purpose = Literal["verdict", "cold", "feature", "question", "control", "attempt", "options"]
Outcome = Literal["finished", "absent", "raised", "exited", "crashed", "timed-out", "skipped"]


class Change(Record, frozen=True):
    """One step of a remedy that profdoctor can try in a child process."""

    action: Literal["set", "unset", "prepend", "source", "start-device-first", "turn-off"]
    variable: str = ""  # for `turn-off`, an option of the profiler
    value: str = ""


USER_SITE = "user-site"  # in place of a variable's name: the user's own site-packages


class Removal(Record, frozen=True):
    """One thing that can be taken out of an environment."""

    variable: str
    entry: str | None = None  # of a search path; None for the whole variable


class Search(Record, frozen=True):
    """The result of a search of the environment for one device. Its fix is an attempt."""

    backend: str
    index: int = 0
    suspects: int = 0
    trials: int = 0
    culprits: list[Removal] = []
    has_passed: bool = False  # without the culprits; else the trial only came further
    is_complete: bool = True


class Trial(Record, frozen=True):
    backend: str
    device: str
    purpose: Purpose = "verdict"
    name: str = ""  # the feature or question; for an attempt, the finding whose fix it tries
    index: int = 0
    cold: bool = False  # the profiler starts before anything has used the device
    changes: list[Change] = []
    options: list[str] = []  # those of a watched profile that it turns on
    forked: bool = False

    outcome: Outcome = "skipped"
    stage: str = "launch"  # the last one that began
    signal: str = ""
    exit_code: int | None = None
    errors: list[Raised] = []  # the exception chain, root cause first
    output: str = ""  # stdout and stderr, trimmed
    facts: dict[str, Any] = {}
    libraries: list[str] = []  # really mapped, of those that some backend lists
    traces: list[Trace] = []
    events: int = 0  # kernels for a device, operators for the CPU
    duration_s: float = 0.0
    obstacle: str = ""  # for a skipped trial: why the probe could not start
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
    def timed_out_importing(self) -> bool:
        """Whether time ran out before Python, torch or an extension was loaded.

        torch imports much of itself only when the first profile starts. The stack then shows the
        import. In that dump, the main thread is the last.
        """
        if self.outcome != "timed-out":
            return False
        main_thread = self.output.partition("Timeout (")[2].rpartition("Thread 0x")[2]
        has_import = self.stage in ("device", "workload", "start") and IMPORT_FRAME in main_thread
        return self.stage in ("launch", "import") or has_import

    @property
    def feature_state(self) -> FeatureState | None:
        """For a cell of the feature matrix; None if it was not run."""
        if self.outcome == "skipped":
            return None
        notes = self.notes
        if "unsupported" in notes or (notes.get("is_rehearsed") and self.stage == "workload"):
            return "unsupported"  # its work does not run here, even without the profiler
        is_complete = not (self.lacks_events or self.lost_launches)
        return "works" if self.passed and notes.get("marks") and is_complete else "broken"

    @property
    def lacks_events(self) -> bool:
        """For a cell that knows how much work it did."""
        return self.events < self.notes.get("least_events", 0)

    @property
    def lost_launches(self) -> int:
        """For such a cell: how many of its launches have no kernel."""
        knows_its_work = self.notes.get("least_events")
        return sum(trace.accounting.lost for trace in self.traces) if knows_its_work else 0

    @property
    def label(self) -> str:
        return "cpu" if self.device == "cpu" else f"{self.device}:{self.index}"

    @property
    def text(self) -> str:
        """Its errors and its output, for matching messages."""
        return "\n".join([*map(str, self.errors), self.output])

    @property
    def progress(self) -> int:
        """How far it came; a larger number is further."""
        if self.outcome == "finished":
            return len(STAGES) + self.passed
        return STAGES.index(self.stage) if self.stage in STAGES else 0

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
