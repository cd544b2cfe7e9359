"""Read the watcher's records."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from ..language import tr
from ..model.take import Take
from ..probe.watcher.records import (
    CALL_BYTES,
    COPIES_SUFFIX,
    JOURNAL_SUFFIX,
    PROCESS_SUFFIX,
    PROFILE_SUFFIX,
    ZIPPED,
    CycleRecord,
    ProcessRecord,
    ProfileRecord,
)
from ..system.cluster.launcher import LAUNCHERS
from .processes import Processes

FILE_CLOCK_LAG_S = 0.02
LONGEST_RANK = 12

Record = TypeVar("Record")


class Watched(NamedTuple):
    profile: ProfileRecord  # with all its cycles
    process: ProcessRecord
    copies: Path

    @property
    def rank(self) -> str:
        rank = self.profile.rank or self.process.environment.get(self.rank_variable, "")
        return rank[:LONGEST_RANK]

    @property
    def rank_variable(self) -> str:
        environment = self.process.environment
        of_launchers = [each.rank for each in LAUNCHERS.values() if each.marker in environment]
        return next((name for name in ["RANK", *of_launchers] if environment.get(name)), "")


@dataclass
class Recording:
    folder: Path
    hosts: dict[str, Processes]
    processes: list[ProcessRecord] = field(default_factory=list)
    profiles: list[Watched] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    takes: dict[int, Take] = field(default_factory=dict)  # by the id() of their ProfileRecord

    def any_noted(self, what: str) -> bool:
        return any(processes.that_noted(what) for processes in self.hosts.values())


def read_recording(folder: Path) -> Recording:
    recording, records = Recording(folder, {}), folder / "records"
    try:
        recording.hosts = {name: Processes(folder, name) for name in os.listdir(folder / "hosts")}
        names = os.listdir(records)
    except OSError as error:
        recording.faults.append(
            tr(
                "the watcher's folder was removed or cannot be read: {why}",
                why=error.strerror,
            )
        )
        return recording
    for prefix, its_names in groupby(sorted(names), key=lambda name: name.partition(".")[0]):
        with _noting_damage(recording):
            process = decode_record(
                (records / (prefix + PROCESS_SUFFIX)).read_bytes(), ProcessRecord
            )
            recording.processes.append(process)
            revisions = _revisions([records / name for name in its_names], recording)
            copies = records / (prefix + COPIES_SUFFIX)
            recording.profiles += [Watched(each, process, copies) for each in _joined(revisions)]
    recording.processes.sort(key=lambda process: process.started_s)
    find_late_files([cycle for each in recording.profiles for cycle in each.profile.cycles])
    return recording


def find_late_files(cycles: list[CycleRecord]) -> None:
    """An export can return at once, and leave the writing to another thread or process."""
    written = {cycle.path for cycle in cycles if cycle.stamp}
    for cycle in (each for each in cycles if each.is_unwritten and each.export_s):
        for path in (cycle.path, cycle.path + ZIPPED):
            with contextlib.suppress(OSError, ValueError):
                status = os.stat(path)
                is_new = status.st_mtime > cycle.export_s[0] - FILE_CLOCK_LAG_S
                if is_new and os.path.isfile(path) and path not in written:
                    cycle.path, cycle.stamp = path, [status.st_size, status.st_mtime_ns]
                    cycle.is_unwritten = cycle.lacks_its_folder = False


def decode_record(data: bytes, record: type[Record]) -> Record:
    """Unlike msgspec, json accepts the lone surrogates that represent a path's invalid bytes."""
    return msgspec.convert(json.loads(data), record)


def _revisions(paths: list[Path], recording: Recording) -> Iterator[ProfileRecord]:
    """Each saved state of one process's profiles. The running call is in the last to come."""
    for path in (path for path in paths if path.suffix == JOURNAL_SUFFIX):
        with _noting_damage(recording), path.open("rb") as journal:
            for line in journal:
                record = decode_record(line, ProfileRecord)
                record.call = ""
                yield record
    for path in (path for path in paths if path.suffix == PROFILE_SUFFIX):
        with _noting_damage(recording):
            yield decode_profile_file(path.read_bytes())


def decode_profile_file(data: bytes) -> ProfileRecord:
    record = decode_record(data[CALL_BYTES:], ProfileRecord)
    call, started_s = data[:CALL_BYTES].decode().rstrip().split(" ")
    return replace(record, call=call, call_started_s=float(started_s))


def _joined(revisions: Iterable[ProfileRecord]) -> Iterator[ProfileRecord]:
    """The latest state of each profile, with the latest state of each of its cycles."""
    profiles: dict[int, ProfileRecord] = {}
    cycles: dict[int, dict[int, CycleRecord]] = {}
    for record in revisions:
        known = profiles.setdefault(record.number, record)
        if record.revision >= known.revision:
            profiles[record.number] = record
            for cycle in record.cycles:
                cycles.setdefault(record.number, {})[record.cycle_count] = cycle
        else:  # in quick cycles, only the call in a profile's own file is kept up to date
            known.call, known.call_started_s = record.call, record.call_started_s
    for number in sorted(profiles):
        yield replace(profiles[number], cycles=list(cycles.get(number, {}).values()))


@contextlib.contextmanager
def _noting_damage(recording: Recording) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, msgspec.ValidationError) as error:
        fault = tr(
            "a record is damaged, possibly by a full disk: {name}", name=type(error).__name__
        )
        if fault not in recording.faults:
            recording.faults.append(fault)
