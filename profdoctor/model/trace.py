"""What a trace contains, once it has been read."""

from dataclasses import dataclass
from typing import Any, Literal

from .record import Record

TraceStatus = Literal["whole", "missing", "empty", "truncated", "invalid"]

# What a backend can say about an event, so that launches are matched to kernels.
EventRole = Literal[
    "launch",
    "graph-launch",
    "replay",  # launches a graph whose kernels need not have its id
    "dispatch",  # hands an operator to the device, and has no id that leads to its kernels
    "device-operator",  # an operator that exists only for the device, and launches a kernel
    "capture-start",
    "capture-end",
    "collective",  # a host call inside which kernels of communication are launched
    "call",  # any other call of the device's runtime
    "task",  # any work on the device
    "counters",  # measured in place of a kernel
]
# Where the launches without a kernel are. It is `unknown` if only their number is known.
LossPattern = Literal["start", "end", "throughout", "place", "graphs", "collectives", "unknown"]
Processor = Literal["cpu", "device"]
CostlyOption = Literal["with_stack", "record_shapes", "profile_memory"]
Droppable = Literal["python", "args", "arrows"]
DamageKind = Literal[
    "cut",
    "nul",
    "number",
    "text",
    "encoding",
    "syntax",
    "no-events",
    "gzip",
    "unreadable",
    "joined",
]


@dataclass(frozen=True)
class Event:
    """Represents all the complete (`ph: X`) events of one name in one lane."""

    category: str  # in lower case
    name: str
    lane: str  # the name of the process row that contains it
    has_duration: bool
    args: dict[str, Any]


class Accounting(Record, frozen=True):
    """How many of a trace's launches have a kernel."""

    launches: int = 0  # a graph's launch is one; those inside a capture are not among them
    captured: int = 0  # inside a graph capture, where nothing runs
    lost: int = 0  # launches without a kernel
    pattern: LossPattern | None = None
    place: str = ""  # for that pattern: the device, stream or thread
    is_estimate: bool = False  # no launch was recorded, so the two numbers are estimates
    skipped_tasks: int = 0  # if that estimate is from the numbers that streams skip: their count
    silent_collectives: int = 0  # of a job with several ranks, if none has a launch or a kernel
    silent_operators: int = 0  # they ran on the device, and have neither; `pattern` says where
    device_operators: int = 0  # if some are silent: all that are known to have run there
    missing_in_graphs: int = 0  # kernels that other launches of the same graph have
    # Where kernels may be lost, and the trace cannot show it.
    unchecked_graphs: int = 0  # launches of a graph, with no other to compare them with
    unchecked_operators: int = 0  # without a kernel; they may have run on the CPU, or need none
    unchecked_tasks: int = 0  # numbers that streams skip, too few at a time to prove a loss
    is_unlike_a_capture: bool = False  # the lost launches are scattered, or one is of a graph


class Steps(Record, frozen=True):
    """The ProfilerStep ranges."""

    count: int = 0
    # Steps with the usual operators, which end before the first kernel or start after the last.
    before_kernels: int = 0
    after_kernels: int = 0
    between_kernels: int = 0  # such steps elsewhere, with no launch and no kernel


class Oddity(Record, frozen=True):
    """The kernels, copies or launches whose times are wrong in one way, and the worst of them."""

    count: int
    worst_us: float
    worst_kernel: str


class Times(Record, frozen=True):
    negative: Oddity | None = None
    zero: Oddity | None = None
    outside: Oddity | None = None  # far outside the profile's window
    early: Oddity | None = None  # well before their launch
    overruns: Oddity | None = None  # still running long after a later one of their stream has ended
    overlaps: Oddity | None = None  # still running when the next of their stream starts
    late: Oddity | None = None  # still running well after the host has waited for their device
    clashes: Oddity | None = None  # copies and kernels that overlap where their stream forbids it
    misplaced: Oddity | None = None  # overlaps in a lane that several streams may share
    repeated_ids: int = 0  # kernels in such lanes that have the id of another kernel's launch
    strays: Oddity | None = None  # launches outside the operator that made them
    compared_launches: int = 0  # with their operator; in a long trace they are a sample


class Overhead(Record, frozen=True):
    """An estimate of how much the profiler has slowed the host."""

    factor: float
    share: float  # of the trace's duration, to which that applies
    options: list[CostlyOption]  # the costliest first


class SlowStart(Record, frozen=True):
    """A first step, or the first call of an operator, that takes far longer than the others."""

    first_us: float
    others_us: float  # none takes longer
    others: int
    operator: str = ""


class Edges(Record, frozen=True):
    """The time of the kernels that do not belong to the profile's own time."""

    before_us: float  # of those that were launched before it
    after_us: float
    kernel_us: float  # of all


class Arrows(Record, frozen=True):
    """The launches with a kernel whose arrow has an end and no start."""

    missing: int = 0
    of_graphs: int = 0  # those of them that launch a graph
    call: str = ""  # the name that most of them have


class ViewerLoss(Record, frozen=True):
    """What Perfetto would not show."""

    version: str  # of the Perfetto whose rules were applied
    slices: int = 0
    of_slices: int = 0  # all that the trace has
    arrows: int = 0  # it leaves them out, or draws them to another slice
    is_refused: bool = False  # it does not open the file, because of its encoding
    slices_beyond_repair: int = 0  # without a duration, or years away from the others
    arrows_beyond_repair: int = 0  # they end before they start, or one end has no slice

    @property
    def is_repairable(self) -> bool:
        return bool(self.slices or self.arrows or self.is_refused)


class Reduction(Record, frozen=True):
    """What `repair` was asked to leave out."""

    dropped: list[Droppable] = []
    steps: tuple[int, int] | None = None  # the first and the last that were kept
    has_whole_counts: bool = (
        False  # all numbers are those of the whole recording, which has a fault
    )
    has_no_work: bool = False  # in the steps that were kept, although the recording has some


class Damage(Record, frozen=True):
    kind: DamageKind
    byte: int | None = None  # counted from 0, in the unzipped text as UTF-8
    line: int | None = None
    may_be_unrelated: bool = False  # neither its name nor its content shows that it is a trace
    places: int = 1  # this one, and all others in the file
    lost_events: int = 0  # at least so many cannot be read
    is_before_events: bool = False  # the reading went on behind it
    has_events: bool = False  # some can be read
    is_repaired: bool = False  # the file is valid now, and lacks what the damage has destroyed

    @property
    def status(self) -> TraceStatus:
        is_truncated = self.kind in ("cut", "nul", "gzip") or (
            self.is_repaired and self.kind != "joined"
        )
        return "truncated" if is_truncated else "invalid"


class Trace(Record, frozen=True):
    name: str
    status: TraceStatus = "whole"
    kind: Literal["chrome", "execution"] = "chrome"
    backend: str = ""  # whose device it was recorded for, if that shows
    device: str = ""
    operators: int = 0
    kernels: int = 0
    launches: int = 0
    rank: int | None = None
    problem: str = ""  # the reason, if the trace is not complete
    facts: dict[str, Any] = {}  # what a backend's folder reader saw beside it

    damage: Damage | None = None
    accounting: Accounting = Accounting()  # these seven are filled in only for a complete trace
    steps: Steps = Steps()
    times: Times = Times()
    arrows: Arrows = Arrows()
    overhead: Overhead | None = None
    slow_start: SlowStart | None = None
    edges: Edges | None = None
    viewer: ViewerLoss | None = None  # only for an input of `explain`
    reduction: Reduction | None = None
    part: str = ""  # of a merged trace, such as "rank 3"; the name ends with it
    path: str = ""  # what to give to `repair`, if that can help and it is not the name

    products: int = 0  # operators of a model: matrix products, convolutions and compiled code
    python_calls: int = 0
    toggles: int = 0  # those of them that call toggle_collection_dynamic()
    tasks: int = 0  # all work on the device: kernels, copies and the rest
    runtime_calls: int = 0  # of any kind
    counter_ranges: int = 0
    devices: int = 0  # with kernels
    streams: int = 0
    duration_us: float = 0.0
    compiling_us: float = 0.0  # the part of it that torch.compile spent compiling
    size_bytes: int = 0  # unzipped; only of a trace that is large for a browser
    space: dict[str, int] = {}  # for such a trace: about how many bytes the largest categories take
    world_size: int | None = None
    versions: dict[str, float] = {}  # the numbers that its header gives under `*_version`
    releases: dict[str, str] = {}  # those that it gives as text, such as "1.0.1"
    is_legacy: bool = False  # written without Kineto
    lists_devices: bool = False  # in its header, which a CPU-only profile does too
    processor: Processor | None = None  # if it has no kernel: where its operators show they ran
    is_cpu_only: bool = False  # its folder says that no device was asked for

    @property
    def can_be_judged(self) -> bool:
        """Whether what it lacks is a sign of a fault."""
        return self.status == "whole" and not (self.reduction and self.reduction.has_no_work)

    @property
    def file_name(self) -> str:
        return self.name.removesuffix(f" ({self.part})")

    def renamed(self, file_name: str) -> str:
        """Its name, if its file had this one."""
        return f"{file_name} ({self.part})" if self.part else file_name

    @property
    def is_repairable(self) -> bool:
        """Whether `repair` would give a file that opens, or of which a viewer shows more."""
        if self.kind != "chrome":
            return False
        if self.damage and not self.damage.is_repaired:
            return self.damage.has_events
        return bool(self.viewer and self.viewer.is_repairable)

    @property
    def has_only_operators(self) -> bool:
        """Whether it is complete, and has nothing of a device, not even a call to its runtime."""
        has_device = self.runtime_calls or self.launches or self.kernels or self.tasks
        return self.can_be_judged and self.operators > 0 and not has_device

    @property
    def suggests_a_device(self) -> bool:
        """Whether a device was used, or was present and nothing shows that the CPU did the work."""
        if self.tasks or self.runtime_calls or self.processor == "device":
            return True
        return bool(self.backend or self.lists_devices) and self.processor != "cpu"

    @property
    def expects_kernels(self) -> bool:
        """Whether work was sent to a device whose kernels were to be recorded."""
        is_excused = self.is_cpu_only or self.counter_ranges
        return self.launches > self.accounting.captured and not is_excused
