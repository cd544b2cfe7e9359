"""The records that the watcher writes, and that profdoctor reads afterwards.

In the watch folder, `hosts/HOST` has a line for each process that starts or imports torch:
what happened, the process id, and the ids of its ancestors. workers.py adds further lines.
In `records/`, a process that made a profile has these files:

- `.process`: its ProcessRecord.
- `.N.profile`, for each of its latest profiles: the running call, and then the ProfileRecord.
- `.journal`: a line with the ProfileRecord for each earlier cycle and each earlier profile.
- `.copies`: its small traces, each after its size.
- `.status` and `.answer`, under `record`: see record/protocol.py.

model/program.py describes the fields that appear in a report.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Dict, List, Optional

PROCESS_SUFFIX, PROFILE_SUFFIX = ".process", ".profile"
JOURNAL_SUFFIX, COPIES_SUFFIX = ".journal", ".copies"
STATUS_SUFFIX = ".status"
PLAN = "plan.json"  # the watch folder has it under `record`
ZIPPED = ".gz"  # some profilers add this to the name that they are given
# The options of a profiler, and of its experimental config, that are recorded if they are on.
OPTIONS = (
    *("acc_events", "on_trace_ready", "record_shapes", "profile_memory"),
    *("with_stack", "with_modules", "with_flops", "use_device"),
)
EXPERIMENTAL = ("profile_all_threads", "verbose")
CALL_BYTES = 48  # the name of the running call and its start time, with spaces after them
SIZE_BYTES = 8  # the size of a copy, as a big-endian number


@dataclass
class RaisedRecord:
    type: str
    message: str
    where: str
    text: str
    call: str = ""
    place: str = ""


@dataclass
class CycleRecord:
    first_step: int
    last_step: int
    operators: Optional[int] = None
    kernels: Optional[int] = None
    launches: int = 0
    products: int = 0
    lost: int = 0
    runtime_calls: int = 0
    ranges: int = 0
    was_paused: bool = False
    is_pause_of_cpu: bool = False
    was_used: bool = False
    path: str = ""
    is_unwritten: bool = False
    lacks_its_folder: bool = False
    step_us: float = 0.0
    bare_step_us: float = 0.0

    stamp: List[int] = field(default_factory=list)  # the written file's size and time
    copy_at: Optional[int] = None  # where the file's copy begins in `.copies`
    is_raw: bool = False  # its folder was not parsed when the profile ended
    parser: List[str] = field(default_factory=list)  # a command for a copy of that folder
    replaced: List[int] = field(default_factory=list)  # the stamp of the file that was there
    export_s: List[float] = field(default_factory=list)  # when the export began and ended


@dataclass
class TakeRecord:
    """A profile that `record` has made."""

    kind: str
    name: str = ""
    device: str = ""
    first_step: int = 0
    wanted_steps: int = 0
    steps: int = 0
    seconds: float = 0.0
    call_us: float = 0.0
    is_device_a_guess: bool = False
    was_interrupted: bool = False  # by an exception of one of the program's signal handlers
    is_kept: bool = True  # false if it ended before it had anything


@dataclass
class WorkerRecord:
    """A descendant that ran operators while the profile recorded."""

    pid: int
    operators: int = 0
    trains: bool = False
    run_time_us: int = 0


@dataclass
class ProfileRecord:
    file: str
    line: int
    library: str = ""
    package: str = "torch"
    test: str = ""
    rank: str = ""
    number: int = 0  # among the profiles of its process
    revision: int = 0  # of two records with one number, the higher revision is the later
    activities: List[str] = field(default_factory=list)
    has_default_activities: bool = False
    device: str = ""
    device_index: int = 0
    filtered_out: List[str] = field(default_factory=list)
    options: List[str] = field(default_factory=list)
    offers: List[str] = field(default_factory=list)
    schedule: Optional[Dict[str, int]] = None
    foreign_action: str = ""
    has_trainer: bool = False
    has_capture: bool = False
    take: Optional[TakeRecord] = None

    state: str = "made"
    steps: int = 0
    call: str = ""
    call_started_s: float = 0.0
    errors: List[RaisedRecord] = field(default_factory=list)
    left_by: str = ""
    followed_by: Optional[RaisedRecord] = None

    cycle_count: int = 0
    cycles: List[CycleRecord] = field(default_factory=list)  # the watcher keeps only the latest
    discarded_cycles: int = 0
    overwritten_cycles: int = 0
    misread: str = ""
    was_misread_by_export: bool = False
    empty_stacks: str = ""

    inner_profile: str = ""
    outer_profile: str = ""
    cpu_only_first: str = ""
    stopped_twice: bool = False
    stopped_on_another_thread: bool = False
    busy_threads: List[str] = field(default_factory=list)
    busy_processes: List[int] = field(default_factory=list)  # with torch; their work is not known
    workers: List[WorkerRecord] = field(default_factory=list)
    other_operators: int = 0
    other_threads_train: bool = False
    other_threads_us: int = 0
    own_thread_us: int = 0
    unseen_threads_us: int = 0
    busy_devices: List[str] = field(default_factory=list)
    used_devices: List[str] = field(default_factory=list)
    stop_growth_mb: int = 0


@dataclass
class ProcessRecord:
    host: str
    pid: int
    executable: str
    python_version: str
    prefix: str
    import_path: List[str]
    torch_version: str
    torch_folder: str
    environment: Dict[str, str]  # for a trial; a report gets only the listed variables
    first_environment: Dict[str, str]  # when the process started
    started_s: float
    uncaught: Optional[RaisedRecord] = None
    saw_exit: bool = False
    uses_markers: bool = False
    unfollowed: int = 0  # records for which the journal had no room
    faults: List[str] = field(default_factory=list)
