"""What `run` saw of the user's program."""

from typing import Literal

from .incident import Raised
from .record import Record
from .take import Recorded, Take
from .trace import Trace

# Why a table or an export lacks what was recorded.
Misreading = Literal["", "while-recording", "after-warm-up", "last-cycle-only"]
RECORD = "profdoctor record"  # the place of the profiles that it makes
EscapeReason = Literal["flag", "path", "other"]
# What was watched: whole processes, a part of this one, or nothing but a stopped profile.
Scope = Literal["program", "block", "cell", "test", "object"]
CELL = "Cell In["  # how the file of a notebook's cell begins


class Cycle(Record, frozen=True):
    """One recording. A profile without a schedule has one for each start."""

    first_step: int = 0
    last_step: int = 0
    operators: int | None = None  # None if it was not counted
    kernels: int | None = None
    launches: int = 0
    products: int = 0  # operators of a model: matrix products, convolutions and compiled code
    lost: int = 0  # launches without a kernel; counted only where the events were read in memory
    runtime_calls: int = 0
    ranges: int = 0  # of record_function; counted only where the events were read in memory
    was_paused: bool = False  # toggle_collection_dynamic turned something off
    is_pause_of_cpu: bool = False  # that was the CPU alone, so the device was recorded throughout
    was_used: bool = False  # read, exported or given to a handler
    path: str = ""  # where its trace went
    is_unwritten: bool = False  # the export returned, and there was no such file
    lacks_its_folder: bool = False  # the trace's folder is missing or cannot be written
    step_us: float = 0.0  # the time of a recorded step, and of one that was not, if both are known
    bare_step_us: float = 0.0
    trace: Trace | None = None
    count: int = 1  # how many cycles it stands for; the events above are their sums

    @property
    def has_steps(self) -> bool:
        return self.last_step > self.first_step

    @property
    def is_unread(self) -> bool:
        """Whether it has a trace that profdoctor could not read, and no other count."""
        return bool(self.path) and not (self.is_unwritten or self.trace) and self.operators is None

    @property
    def is_empty(self) -> bool:
        return self.operators == 0 and not (self.kernels or self.launches)


class Profile(Record, frozen=True):
    # How it was made.
    file: str
    line: int
    rank: str = ""
    count: int = 1  # how many profiles of that line and rank had the same result
    library: str = ""  # the package that made it for the user, such as `lightning`
    package: str = "torch"  # the package that its class is from
    test: str = ""  # the FILE:LINE in the test that led to it, under pytest or unittest
    activities: list[str] = []
    has_default_activities: bool = False
    device: str = ""  # the type that it was to record, beside the CPU
    device_index: int = 0
    filtered_out: list[Literal["operators", "launches", "kernels"]] = []  # by its activities
    options: list[str] = []  # those that were turned on
    offers: list[str] = []  # options that this release has
    schedule: dict[str, int] | None = None  # empty for a function of the user's
    foreign_action: str = ""  # the type that its schedule returns, if the profiler wants another
    has_trainer: bool = False  # the program has imported the Trainer of transformers
    has_capture: bool = False  # of a graph; noted only for a device whose tracer does not show it
    take: Take | None = None  # if `record` has made it

    # How far it came.
    state: Literal["made", "started", "recording", "stopped"] = "made"
    steps: int = 0
    call: str = ""  # the profiler's call that never returned
    call_s: float | None = None  # how long that call had run, if that is known
    errors: list[Raised] = []
    left_by: str = ""  # the exception that ended its block
    followed_by: Raised | None = None  # what ended the program, after it had used this profile last
    process: Literal["exited", "vanished", "running"] = "exited"  # vanished: with no shutdown
    signal: str = ""  # what ended its process, if that is known

    # What happened to its results.
    cycle_count: int = 0
    cycles: list[Cycle] = []  # the first and the last few, and one for each kind between them
    discarded_cycles: int = 0  # replaced by a later one before anything used them
    overwritten_cycles: int = 0  # their file was replaced by that of the next
    misread: Misreading = ""
    was_misread_by_export: bool = False
    empty_stacks: str = ""  # the file that export_stacks left empty
    shared_path: str = ""  # a trace that other processes wrote too
    writers: int = 0  # how many watched processes wrote it; 1 if the others were not watched

    # What happened around it. Other profiles are named as FILE:LINE.
    inner_profile: str = ""
    outer_profile: str = ""
    cpu_only_first: str = ""  # the first profile of its process, if that was of the CPU alone
    stopped_twice: bool = False
    stopped_on_another_thread: bool = False
    # The other threads that ran operators while it recorded. Where the system does not show that,
    # these are all that ran, and their time is 0.
    busy_threads: list[str] = []
    other_operators: int = 0  # at least so many
    other_threads_train: bool = False  # they run backward passes, which hide that number
    other_threads_us: int = 0  # their processor time
    own_thread_us: int = 0  # that of its own thread
    unseen_threads_us: int = 0  # how long its thread waited while threads ran that were not read
    child_processes: int = 0  # those that imported torch
    # Those of them that ran operators while it recorded, and made no profile; as for threads.
    worker_operators: int = 0
    workers_train: bool = False
    workers_us: int = 0
    has_busy_workers: bool = False  # one ran, and it is not known whether it ran operators
    has_busy_neighbours: bool = False  # so did another process of the program, with torch
    busy_devices: list[str] = []  # the types on which memory was allocated while it recorded
    used_devices: list[str] = []  # those on which any had been allocated by its end
    stop_growth_mb: int = 0
    rank_variable: str = ""  # the variable of its environment that has its rank
    is_doubtful: bool = False  # the watcher failed in its process, so nothing is judged

    # Filled in for the checks.
    repeats: int = 1  # all profiles of its line and rank
    repeats_with_events: int = 0
    has_working_sibling: bool = False  # of its line, on any rank
    is_beside_a_working_test: bool = False

    @property
    def place(self) -> str:
        return RECORD if self.take else f"{self.file}:{self.line}"

    @property
    def counted(self) -> list[Cycle]:
        return [cycle for cycle in self.cycles if cycle.operators is not None]

    @property
    def counted_with_steps(self) -> list[Cycle]:
        """Without the empty cycle that the last step() of a loop can begin."""
        return [cycle for cycle in self.counted if cycle.has_steps or self.schedule is None]

    @property
    def operators(self) -> int:
        return sum(cycle.operators or 0 for cycle in self.cycles)

    @property
    def kernels(self) -> int:
        return sum(cycle.kernels or 0 for cycle in self.cycles)

    @property
    def launches(self) -> int:
        return sum(cycle.launches for cycle in self.cycles)

    @property
    def wants_kernels(self) -> bool:
        """Without a list of activities torch adds a device, which the user may not care about."""
        is_meant = not self.has_default_activities or self.device in self.used_devices
        is_meant = is_meant and "kernels" not in self.filtered_out
        return bool(self.device and (is_meant or self.kernels))

    @property
    def wants_operators(self) -> bool:
        return "CPU" in self.activities and "operators" not in self.filtered_out

    @property
    def counted_device(self) -> str:
        return self.device if self.wants_kernels else "cpu"

    @property
    def events(self) -> int | None:
        """Kernels for a device, operators for the CPU. None if nothing was counted."""
        if not self.counted:
            return None
        return self.kernels if self.wants_kernels else self.operators

    @property
    def launched_nothing(self) -> bool:
        """Whether the device's tracer was seen to be on, and saw no work sent to the device."""
        has_work = self.kernels or self.launches
        return not has_work and any(cycle.runtime_calls for cycle in self.cycles)

    @property
    def is_around_no_work(self) -> bool:
        """Whether no torch work ran in it, while profiles like it show that recording works."""
        is_empty = self.counted and all(cycle.is_empty for cycle in self.counted)
        has_other_work = not self.wants_operators or self.busy_devices or self.busy_threads
        is_proven = self.repeats_with_events or self.is_beside_a_working_test
        return bool(is_empty and is_proven and not has_other_work)

    @property
    def has_a_result(self) -> bool:
        return any(cycle.path or cycle.operators is not None for cycle in self.cycles)

    @property
    def is_idle(self) -> bool:
        """Whether the program never asked it for a result."""
        return not any(cycle.was_used for cycle in self.cycles)


class Escape(Record, frozen=True):
    """A Python that ran without the watcher."""

    reason: EscapeReason
    program: str  # its script or module
    flag: str = ""


class Program(Record, frozen=True):
    command: str
    exit_code: int = 0  # 128 + N for signal N
    signal: str = ""
    was_interrupted: bool = False  # profdoctor got a signal while the program ran
    # The furthest that any watched process came.
    reached: Literal["nothing", "python", "torch"] = "nothing"
    profiles: list[Profile] = []
    uncaught: list[Raised] = []
    escapes: list[Escape] = []
    carriers: list[str] = []  # programs that start work where we cannot watch it, such as `ssh`
    still_running: int = 0  # processes that outlived the command, if no profile was started
    uses_markers: bool = False  # for a profiler outside the process
    unfollowed: int = 0  # profiles and cycles that were not watched, as there were too many
    has_unlisted_processes: bool = False  # there were too many, so later ones were not noticed
    obstacle: str = ""  # why nothing could be watched
    watcher_faults: list[str] = []
    recorded: Recorded | None = None  # under `record`
    scope: Scope = "program"

    @property
    def is_in_a_notebook(self) -> bool:
        return self.scope == "cell" or any(each.file.startswith(CELL) for each in self.profiles)
