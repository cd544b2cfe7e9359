"""Put several recordings on one time axis, each with processes of its own."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import count

from msgspec.structs import replace

from ..errors import UsageError
from ..language import tr
from ..trace.document import Document
from ..trace.events import Scalar
from ..trace.header import BASE_TIME
from ..trace.history import Part, Process
from ..trace.perfetto import PRECISE_BELOW_US
from .adjusting import EXACT, adjusted, base_time_of, floor_of
from .lanes import NewLanes, own_pids
from .recording import Recording, Workshop, encode, metadata
from .survey import Survey

Surveyed = tuple[Recording, Survey]


def aligned(traces: Sequence[Surveyed], workshop: Workshop) -> list[Recording]:
    """In the order of their ranks. All get the same base time."""
    if merged := next((each for each, _ in traces if each.is_merged), None):
        raise UsageError(
            tr("{name} is merged already. Merge the files of its ranks instead.", name=merged.name)
        )
    traces = sorted(traces, key=lambda trace: _order_of(trace[0]))
    bases, labels, pids = _base_times(traces), labels_of([each for each, _ in traces]), count(1)
    starts = [
        base // 1000 + floor_of(survey.earliest_us)
        for base, (_, survey) in zip(bases, traces, strict=True)
        if math.isfinite(survey.earliest_us)
    ]
    common = 1000 * min(starts, default=0)
    return [
        _aligned(recording, survey, label, base, common, pids, workshop)
        for (recording, survey), label, base in zip(traces, labels, bases, strict=True)
    ]


def with_absent(recordings: list[Recording], sources: Sequence[str]) -> list[Recording]:
    """The file must not look complete without the sources that could not be read."""
    names = map(os.path.basename, sources)
    absent = tuple(Part(name, damage="no-events", label=name) for name in names)
    return [recordings[0].changed({}, absent=absent), *recordings[1:]]


def without_base_time(traces: Sequence[Surveyed]) -> list[str]:
    """Older releases of Kineto write it last, so a cut file lacks it."""
    pairs = zip(_base_times(traces), traces, strict=True)
    return [each.name for base, (each, _) in pairs if base and base_time_of(each) is None]


def _base_times(traces: Sequence[Surveyed]) -> list[int]:
    """Kineto's base changes only every three months, so one that is missing is that of the rest."""
    stated = [base_time_of(recording) for recording, _ in traces]
    commonest = Counter(filter(None, stated)).most_common(1)
    usual = commonest[0][0] if commonest else 0
    return [
        base if base is not None else usual if survey.earliest_us < PRECISE_BELOW_US else 0
        for base, (_, survey) in zip(stated, traces, strict=True)
    ]


def _order_of(recording: Recording) -> tuple[float, str]:
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), recording.name)
    return math.inf if recording.rank is None else recording.rank, padded


def labels_of(recordings: Sequence[Recording]) -> list[str]:
    """A file's name stands in for a rank that is unknown, and tells two files of one rank apart."""
    ranks = Counter(each.rank for each in recordings)
    files = Counter(os.path.basename(each.name) for each in recordings)

    def label_of(recording: Recording) -> str:
        file = os.path.basename(recording.name)
        file = file if files[file] == 1 else recording.name
        if recording.rank is None:
            return file
        return f"rank {recording.rank}" + (f", {file}" if ranks[recording.rank] > 1 else "")

    return list(map(label_of, recordings))


def _aligned(
    recording: Recording,
    survey: Survey,
    label: str,
    base_ns: int,
    common_ns: int,
    numbers: Iterator[int],
    workshop: Workshop,
) -> Recording:
    own = sorted(dict.fromkeys(own_pids(survey).values()), key=lambda pid: _place_of(pid, survey))
    pids = dict(zip(own, numbers, strict=False))
    lanes, new_args = NewLanes(survey, pids), {}
    for pid, new in pids.items():
        wanted: dict[str, dict[str, object]] = {
            "process_name": {"name": f"{label}: {_title_of(pid, survey)}"},
            "process_sort_index": {"sort_index": new},
        }
        for name, args in wanted.items():
            new_args[name, new] = args
            if (name, pid, None) not in survey.metadata:
                lanes.names.append(metadata(name, new, 0, **args))
    processes = [Process(new, pid, _name_of(pid, survey)) for pid, new in pids.items()]
    document = Document(recording.header)
    header = {key: document.value(key) for key in document.header}
    history = recording.history_with(
        lambda part: replace(part, label=label, header=header, processes=processes)
    )
    common = recording.header | {BASE_TIME: encode(common_ns)}
    recording = recording.changed({}, history=history, header=common)
    origin_us = EXACT.divide(Decimal(common_ns - base_ns), 1000)
    return adjusted(recording, survey, origin_us, lanes, new_args, workshop)


def _place_of(pid: Scalar, survey: Survey) -> float:
    index = survey.metadata.get(("process_sort_index", pid, None))
    return index if isinstance(index, int | float) else math.inf


def _name_of(pid: Scalar, survey: Survey) -> str:
    return str(survey.metadata.get(("process_name", pid, None)) or "")


def _title_of(pid: Scalar, survey: Survey) -> str:
    """Kineto gives the host and each device the same name, and Perfetto shows no labels."""
    name = _name_of(pid, survey) or (pid if isinstance(pid, str) else f"process {pid}")
    labels = survey.metadata.get(("process_labels", pid, None))
    return f"{name} ({labels})" if labels and labels != name else name
