"""One thing that can fail, and the signs that every kind of it gives."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, Literal, TypeVar

import msgspec

from ..language import tr
from ..model.incident import Incident
from ..model.program import Profile, Program
from ..model.releases import release_of
from ..model.setup import Setup
from ..model.snapshot import Skipped
from ..model.statement import Statement
from ..model.system import Fault, Host, Package, Python, Torch
from ..model.trace import Trace
from ..model.tried import Tried
from ..text.phrases import count_of
from . import tables
from .quotes import INPUT, Quote, Texts

Facts = TypeVar("Facts", bound=msgspec.Struct)


class Case(msgspec.Struct, Tried, frozen=True, kw_only=True):
    """What a check gets. Plugins know it as `Snapshot`.

    A sign that a kind of case cannot have is empty, so a check can ask any case for any sign.
    """

    source: ClassVar[Literal["check", "log", "trace"]] = "log"
    is_trial: ClassVar[bool] = False  # the work was profdoctor's own, on a machine that it examined

    setup: Setup = Setup()
    texts: Texts = Texts()
    incidents: Sequence[Incident] = ()
    faults: Sequence[Fault] = ()  # profdoctor's own
    skipped: Sequence[Skipped] = ()  # the files beside the input that were not used
    name: str = ""  # of the device, the trace or the rank, if there are several

    # What happened.

    @property
    def traces(self) -> Sequence[Trace]:
        return ()

    @property
    def program(self) -> Program | None:
        return None

    @property
    def profile(self) -> Profile | None:
        return None

    @property
    def statement(self) -> Statement:
        """What the user says. It is too unsure for a finding."""
        return Statement()

    @property
    def options(self) -> Collection[str] | None:
        """The options of the profiler that were on. None if that is not known."""
        return self.profile.options if self.profile else None

    def is_on(self, option: str) -> bool | None:
        """None if that is not known."""
        return None if self.options is None else option in self.options

    def find(self, *wanted: str) -> list[Quote]:
        """Where these messages appear: in a log, an exception, or the output of a failed trial."""
        return self.texts.find(wanted)

    def faults_of(self, *kinds: str) -> list[str]:
        """Evidence of profdoctor's own failures of these kinds."""
        return [f"{fault.subject}: {fault.message}" for fault in self.faults if fault.kind in kinds]

    def quote(self, text: str, backend: str) -> Quote:
        """Evidence that explains why this backend failed in this case."""
        return Quote(text, backend if self.is_trial else INPUT)

    def recordings(self, backend: str) -> list[Trace]:
        """The traces of a backend's failed trial, or those of it that were read."""
        failed = self.failure(backend)
        return failed.traces if failed else [t for t in self.traces if t.backend == backend]

    def silence(self, backend: str) -> list[Quote]:
        """Evidence that a device was asked to record, wrote complete traces, and has no kernel."""
        traces = self.recordings(backend)
        if any(t.kernels or t.counter_ranges or t.status != "whole" for t in traces):
            return []
        if not any(self.is_trial or trace.expects_kernels for trace in traces):
            return []
        operators = count_of(sum(trace.operators for trace in traces), "operator")
        launches = count_of(sum(trace.launches for trace in traces), "launch call")
        return [
            self.quote(
                tr(
                    "the trace contains {operators}, {launches} and no kernel",
                    operators=operators,
                    launches=launches,
                ),
                backend,
            )
        ]

    def losses(self, backend: str) -> list[Quote]:
        """Evidence that a device recorded kernels, but fewer than the workload launched."""
        return [
            Quote(
                tr(
                    "{label}: {events} captured of at least {launched} launched",
                    label=t.label,
                    events=t.events,
                    launched=launched,
                ),
                backend,
            )
            for t in self.trials_of(backend)
            if t.passed and t.events < (launched := t.notes.get("launched", 0))
        ]

    def bare_table(self, *signs: str) -> list[Quote]:
        """Evidence of a table without device times, in a text with one of these signs of a device.

        A check that calls this lists TABLE_HEADS among its messages.
        """
        return tables.bare_table(self.find, *signs)

    def uses(self, backend: str) -> bool:
        """Whether anything shows that this setup is meant for that backend's device."""
        is_profiled = self.profile is not None and self.profile.device == backend
        is_traced = any(trace.backend == backend for trace in self.traces)
        is_its_build = self.inventory(backend).built or self.variant.startswith(backend)
        return is_profiled or is_traced or is_its_build

    # The setup.

    @property
    def host(self) -> Host:
        return self.setup.host

    @property
    def python(self) -> Python:
        return self.setup.python

    @property
    def torch(self) -> Torch | None:
        return self.setup.torch

    @property
    def packages(self) -> Mapping[str, Package]:
        return self.setup.packages

    @property
    def environment(self) -> Mapping[str, str]:
        return self.setup.environment

    def version(self, package: str) -> str | None:
        return self.setup.version(package)

    def release(self, package: str) -> tuple[int, ...]:
        """The numbers that a version starts with, such as (2, 13, 0); empty if unknown."""
        return release_of(self.version(package) or "")

    @property
    def variant(self) -> str:
        """What follows the plus in torch's version, if it names a kind of build.

        It need not name one of PyTorch's indexes, as vendors mark their own builds alike.
        """
        variant = (self.version("torch") or "").partition("+")[2]
        return variant if re.fullmatch(r"(?!git|[\da-f]{7})[a-z]{2,4}[\d.]*", variant) else ""

    def facts(self, backend: str, record: type[Facts]) -> Facts:
        """A backend's own facts as its record; all defaults where there are none."""
        return msgspec.convert(self.inventory(backend).facts or {}, record)
