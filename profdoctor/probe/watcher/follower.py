"""Follow one profile from its constructor to its last export."""

from __future__ import annotations

import sys
from stat import S_ISREG
from threading import get_ident
from typing import Any
from weakref import ref

from . import devices, measures, system
from .boot import Original
from .errors import describe_error
from .events import count_into
from .exports import Export, TraceFile
from .files import Files
from .pace import Pace
from .records import CycleRecord, ProfileRecord
from .threads import AnyThread, OtherThreads
from .workers import Reading, Workers

MOST_ERRORS = 3
# If there are many quick cycles, memory is measured in only some, and the record is saved less
# often. Otherwise the cycles would take twice as long.
ALWAYS_MEASURED_CYCLES = 16
MEASURE_EVERY = 64
QUICK_CYCLE_S = 0.05
RECORDING = ("RECORD", "RECORD_AND_SAVE")


class Follower:
    def __init__(
        self,
        profiler: object,
        record: ProfileRecord,
        files: Files | None,
        last_exports: dict[str, TraceFile],
        workers: Workers,
    ) -> None:
        """If `files` is None, nothing is written. `last_exports` has the trace of each line."""
        self.record = record
        self.files = files
        self.owner = ref(profiler)  # some profilers stop when they are deleted
        self.owner_id = id(profiler)
        self.uses_the_profiler = False  # from warm-up to the end of a cycle
        self._saved_call: str | None = None
        self.skips_measuring = False
        self._cycle_began_s = 0.0
        self._action = "RECORD"
        self._cycle: CycleRecord | None = None  # the cycle whose results a read would return
        self._paused: set[str] = set()  # the activities that are toggled off
        self._unused_cycles = 0
        self._last_error = 0
        self._last_exports = last_exports
        self._export: Export | None = None
        self._thread = 0
        self._other_threads: OtherThreads | None = None
        self._workers = workers
        self._processes: dict[int, Reading] = {}
        self._devices: dict[str, devices.DeviceUse] = {}
        self._resident_mb = 0
        self._pace = Pace()

    @property
    def place(self) -> str:
        return f"{self.record.file}:{self.record.line}"

    @property
    def is_running(self) -> bool:
        is_started = self.record.state in ("started", "recording")
        return bool(self.record.call or (is_started and self.owner() is not None))

    @property
    def readable_cycle(self) -> CycleRecord | None:
        return self._cycle

    def read_step_from(self, profiler: object) -> None:
        """Read the step count and the current action. `step()` is not hooked, so others do this."""
        owner = self.owner() or profiler
        self.record.steps = max(self.record.steps, getattr(owner, "step_num", 0))
        self._action = getattr(getattr(owner, "current_action", None), "name", "RECORD")

    def save(self) -> None:
        if self.files and not (self.skips_measuring and self._saved_call is not None):
            self.files.save(self.record)
        elif self.files and self.record.call != self._saved_call:
            self.files.save_call(self.record)
        self._saved_call = self.record.call

    def move_to_journal(self) -> None:
        if self.files:
            self.files.move_to_journal(self.record)
        self._saved_call = None

    def started(self) -> None:
        if self.record.state == "recording":  # it is started a second time
            self.record.inner_profile = self.place
        self.record.state = "started"
        self._cycle_began_s = 0.0  # a cycle that begins inside start() is always measured
        self.record.has_trainer = "transformers.trainer" in sys.modules
        if not self.record.rank:
            self.record.rank = measures.distributed_rank()

    def stopped(self) -> None:
        self.record.state = "stopped"
        self.skips_measuring = False

    def left_by(self, exception: type[BaseException] | None) -> None:
        if exception and not issubclass(exception, (SystemExit, GeneratorExit)):
            self.record.left_by = exception.__name__

    def failed(self, error: BaseException) -> None:
        """Record an exception once, in the innermost hook, which knows the call that raised it."""
        self.skips_measuring = False
        errors, described = self.record.errors, describe_error(error, self.record.call)
        is_the_last_error = id(error) == self._last_error and errors[-1].type == described.type
        is_known = is_the_last_error or any(e.message == described.message for e in errors)
        if not is_known and len(errors) < MOST_ERRORS and not isinstance(error, SystemExit):
            errors.append(described)
            self._last_error = id(error)

    def steps_go_on(self) -> None:
        self._pace.begin(self.record.steps)

    def has_waited(self) -> None:
        self._pace.end_unrecorded(self.record.steps)

    def preparing(self) -> None:
        self.has_waited()
        cycles, now_s = self.record.cycle_count, Original.monotonic()
        is_quick = now_s - self._cycle_began_s < QUICK_CYCLE_S and self.record.schedule is not None
        self.skips_measuring = (
            is_quick and cycles > ALWAYS_MEASURED_CYCLES and cycles % MEASURE_EVERY > 0
        )
        self._cycle_began_s = now_s
        if self._cycle and not self._cycle.was_used:
            self._unused_cycles += 1
        self._cycle = None
        self.uses_the_profiler = True
        if self.record.state == "made":
            self.started()

    def opening(self) -> None:
        self.has_waited()
        self._thread = get_ident()
        if not self.skips_measuring:
            self._devices, self._processes = devices.in_use(), self._workers.readings()
        if "profile_all_threads" not in self.record.options:
            self._other_threads = OtherThreads(self.record, self.skips_measuring)

    def opened(self) -> None:
        if self._action not in RECORDING:
            return  # a stop during warm-up opens and closes an empty window
        record = self.record
        if self.files and record.cycles:
            self.files.add_to_journal(record)
        record.state = "recording"
        record.cycle_count += 1
        self._cycle = CycleRecord(record.steps, record.steps)
        self._note_the_pause(self._cycle)
        record.cycles = [self._cycle]
        self.steps_go_on()

    def toggled(self, is_on: bool, activities: Any) -> None:
        # To look into an iterator would use it up.
        is_readable = isinstance(activities, (list, tuple, set, frozenset))
        names = {each.name for each in activities} if is_readable else {*self.record.activities}
        self._paused = self._paused - names if is_on else self._paused | names
        if self._cycle and self.record.state == "recording":
            self._note_the_pause(self._cycle)

    def _note_the_pause(self, cycle: CycleRecord) -> None:
        if self._paused:
            was_device_on = cycle.is_pause_of_cpu or not cycle.was_paused
            cycle.was_paused = True
            cycle.is_pause_of_cpu = was_device_on and self._paused == {"CPU"}

    def thread_ends(self, thread: AnyThread) -> None:
        if self._other_threads:
            self._other_threads.compare(thread)

    def closing(self) -> None:
        self._compare_the_pace()
        self.uses_the_profiler = False
        if self.record.state != "recording":
            self._other_threads = None
        if self._other_threads:
            self._other_threads.closing()
        if self.record.state == "stopped":
            self.record.stopped_twice = True
        self._resident_mb = 0 if self.skips_measuring else measures.resident_mb()
        if self._cycle and self.record.state == "recording":
            self._cycle.last_step = self.record.steps
            if get_ident() != self._thread:
                self.record.stopped_on_another_thread = True
            self.record.state = "started"

    def _compare_the_pace(self) -> None:
        """Only a complete cycle counts, because a stop can come long after the last step."""
        record, cycle = self.record, self._cycle
        step_us, bare_step_us = self._pace.end_recorded(record.steps)
        active = (record.schedule or {}).get("active") if record.state == "recording" else None
        if cycle and bare_step_us and record.steps - cycle.first_step == active:
            cycle.step_us, cycle.bare_step_us = step_us, bare_step_us

    def closed(self) -> None:
        if self._other_threads:
            self._other_threads.closed()
        self._other_threads = None
        if self.skips_measuring:
            return
        record, before = self.record, self._devices
        growth_mb = measures.resident_mb() - self._resident_mb
        record.stop_growth_mb = max(record.stop_growth_mb, growth_mb)
        self._workers.compare(self._processes, record)
        for name, use in devices.in_use().items():
            allocations_before = before[name].allocations if name in before else 0
            if use.allocations > allocations_before and name not in record.busy_devices:
                record.busy_devices.append(name)
            if use.was_used and name not in record.used_devices:
                record.used_devices.append(name)
            if name == record.device:
                record.device_index = use.current_index

    def parsed(self, events: list[Any]) -> None:
        if self._cycle and self.record.state != "recording":
            count_into(self._cycle, events)

    def calling_handler(self) -> None:
        if self._cycle:
            self._cycle.was_used = True

    def reading(self, is_export: bool = False) -> None:
        record = self.record
        if "acc_events" in record.options and record.cycle_count > 1 and not is_export:
            misread = ""
        elif record.state == "recording":
            misread = "while-recording"
        elif self._cycle is None and record.cycle_count:
            misread = "after-warm-up" if is_export or "acc_events" not in record.options else ""
        else:
            misread = "last-cycle-only" if self._unused_cycles else ""
        if misread:
            record.misread, record.was_misread_by_export = misread, is_export
            record.discarded_cycles = self._unused_cycles
        elif not is_export:
            self._unused_cycles = 0
        if self._cycle and record.state != "recording":
            self._cycle.was_used = True

    def exporting(self, path: Any) -> None:
        self.reading(is_export=True)
        export, cycle = Export(path), self._cycle
        self._export = export
        if cycle and export.lacks_its_folder():
            cycle.path = export.path  # recorded now, as some exports raise an exception here
            cycle.is_unwritten = cycle.lacks_its_folder = True
        is_the_last_trace = export.target.stamp and export.target == self._last_exports.get(
            self.place
        )
        if cycle and not cycle.path and is_the_last_trace:
            self.record.overwritten_cycles += 1

    def exported(self) -> None:
        export, cycle = self._export, self._cycle
        if not (export and cycle and export.went_to_a_file()) or self.record.state == "recording":
            return
        path, stamp = self._last_exports[self.place] = export.written()
        cycle.path, cycle.stamp, cycle.is_raw = path, stamp, False
        cycle.is_unwritten = not stamp
        if stamp:
            cycle.lacks_its_folder = False
        cycle.replaced = next(old.stamp for old in export.before if old.path == path)
        cycle.export_s = [export.started_s, Original.now()]
        if self.files and stamp and cycle.copy_at is None and not self.record.take:
            cycle.copy_at = self.files.copy(path, stamp[0])

    def exporting_memory(self) -> None:
        self.reading()
        if "memory_timeline" not in self.record.options:
            self.record.options.append("memory_timeline")

    def wrote_folder(self, folder: str, is_raw: bool = False) -> None:
        """`is_raw` says that the program has not asked for the data to be parsed."""
        if self._cycle and not (is_raw and self._cycle.path):
            self._cycle.is_raw = is_raw
            self._cycle.path, self._cycle.was_used = system.absolute(folder), True

    def exported_stacks(self, path: Any) -> None:
        path = system.absolute(path)
        status = system.status_of(path)
        if status and S_ISREG(status.st_mode) and not status.st_size:
            self.record.empty_stacks = path
