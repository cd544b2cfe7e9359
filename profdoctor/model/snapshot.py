"""All that was observed. Diagnosis is a pure function of it."""

import re
from typing import Any, Literal, TypeVar

import msgspec

from .incident import Incident
from .program import Profile, Program
from .record import Record
from .releases import Affected
from .system import Fault, Host, Inventory, Package, Python, Shadow, Task, Torch, canonical
from .trace import Trace
from .trial import Search, Trial

Facts = TypeVar("Facts", bound=msgspec.Struct)


class Request(Record, frozen=True):
    """The options that affect a diagnosis."""

    named: list[str] = []  # the backends that --device asked for
    quick: bool = False
    features: bool = False
    timeout_s: float = 300.0
    ignore: list[str] = []


class Excerpt(Record, frozen=True):
    """Lines of a log that contain a known message."""

    line: int  # 0 for a text that is in no file
    text: str
    count: int = 1  # how often the message on its first line came, as from many ranks


class NamedFinding(Record, frozen=True):
    """A finding that is named in profdoctor's output, pasted without its JSON."""

    id: str
    severity: Literal["error", "warning"]


class Skipped(Record, frozen=True):
    """Files of one kind in a folder or an archive, which are no logs, traces or reports."""

    kind: str
    count: int
    names: list[str]  # the first few


class Snapshot(Record, frozen=True):
    source: Literal["check", "log", "trace"]
    profdoctor: str = ""
    started_at_s: float = 0.0  # Unix time
    duration_s: float = 0.0
    request: Request = Request()
    task: Task | None = None
    plugins: list[str] = []

    host: Host = Host()
    python: Python = Python()
    torch: Torch | None = None
    shadow: Shadow | None = None
    packages: dict[str, Package] = {}
    environment: dict[str, str] = {}
    backends: dict[str, Inventory] = {}

    trials: list[Trial] = []
    searches: list[Search] = []
    excerpts: list[Excerpt] = []
    traces: list[Trace] = []
    faults: list[Fault] = []
    is_folder: bool = False  # the traces are all that a folder has
    skipped: list[Skipped] = []
    program: Program | None = None  # of `run`

    incidents: list[Incident] = []  # of a log; checks also get those of failed trials
    last_line: str = ""  # of a log
    named_findings: list[NamedFinding] = []
    names: list[str] = []  # if several inputs gave this same snapshot: their names
    others: "list[Snapshot]" = []  # the other inputs of the same report
    is_shortened: bool = False  # parts were left out to fit a limit, so it cannot be diagnosed
    saved_answer: dict[str, Any] = {}  # in the part after shortened ones: the report that they gave
    proven: list[str] = []  # filled in for the checks: the backends that work in a report beside it
    bad_releases: list[Affected] = []  # also filled in: those that advice must avoid

    @property
    def profile(self) -> Profile | None:
        """The profile of a watched program that this case is about."""
        is_its_case = self.program and self.source != "check" and len(self.program.profiles) == 1
        return self.program.profiles[0] if self.program and is_its_case else None

    def inventory(self, backend: str) -> Inventory:
        return self.backends.get(backend, Inventory())

    def facts(self, backend: str, record: type[Facts]) -> Facts:
        """A backend's own facts as its record; all defaults where there are none."""
        return msgspec.convert(self.inventory(backend).facts or {}, record)

    def version(self, package: str) -> str | None:
        if package == "torch" and self.torch and self.torch.version:
            return self.torch.version
        found = self.packages.get(package) or self.packages.get(canonical(package))
        return found.version if found else None

    def release(self, package: str) -> tuple[int, ...]:
        """The numbers that a version starts with, such as (2, 13, 0); empty if unknown."""
        return release_of(self.version(package) or "")

    def expects(self, backend: str) -> bool:
        """Whether it is a fault if this backend's device cannot be profiled."""
        found = self.inventory(backend)
        return (
            backend in self.request.named
            or (found.built and bool(found.hardware) and not found.withheld)
            or any(trial.outcome != "absent" for trial in self.trials_of(backend))
        )

    def trials_of(self, backend: str, purpose: str = "verdict") -> list[Trial]:
        return [t for t in self.trials if t.backend == backend and t.purpose == purpose]

    def works(self, backend: str) -> bool:
        trials = self.trials_of(backend)
        return bool(trials) and all(trial.passed for trial in trials)

    def failure(self, backend: str) -> Trial | None:
        """The failed trial of an expected backend. Of several, a busy or absent one comes last."""
        failed = [
            trial for trial in self.trials_of(backend) if trial.failed and self.expects(backend)
        ]
        return max(
            failed, key=lambda t: (t.outcome not in ("raised", "absent"), t.progress), default=None
        )

    def failures(self) -> list[Trial]:
        """The failed trial of each expected backend."""
        if not self.trials:  # hundreds of checks ask this, also about logs and traces
            return []
        backends = dict.fromkeys(trial.backend for trial in self.trials)
        return [trial for backend in backends if (trial := self.failure(backend))]

    def import_failure(self) -> Trial | None:
        """The trial that could not import torch. No other trial runs after it."""
        trial = self.failure("cpu")
        return trial if trial and trial.stage in ("launch", "import") else None

    def in_trouble(self, backend: str) -> bool:
        """Whether an expected backend failed its trial, or torch could not be imported."""
        return bool(self.failure(backend) or (self.expects(backend) and self.import_failure()))

    def sees_none(self, backend: str) -> bool:
        """Whether torch is built for an expected device, and counts none of it."""
        failed = self.failure(backend)
        is_absent = failed and failed.outcome == "absent" and not failed.notes.get("device_count")
        return bool(is_absent) and self.inventory(backend).built

    def recordings(self, backend: str) -> list[Trace]:
        """The traces of a backend's failed trial, or those of it that were read."""
        failed = self.failure(backend)
        return failed.traces if failed else [t for t in self.traces if t.backend == backend]

    @property
    def variant(self) -> str:
        """What follows the plus in torch's version, if it names a kind of build.

        It need not name one of PyTorch's indexes, as vendors mark their own builds alike.
        """
        variant = (self.version("torch") or "").partition("+")[2]
        return variant if re.fullmatch(r"(?!git|[\da-f]{7})[a-z]{2,4}[\d.]*", variant) else ""

    def answer(self, backend: str, question: str) -> Trial | None:
        return next((t for t in self.trials_of(backend, "question") if t.name == question), None)


def release_of(version: str) -> tuple[int, ...]:
    numbers = re.match(r"\d{1,9}(?:\.\d{1,9})*", version)
    return tuple(map(int, numbers[0].split("."))) if numbers else ()
