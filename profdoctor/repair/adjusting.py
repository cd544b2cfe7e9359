"""Give the events one origin of time, and ids of lanes that a viewer can use."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Context, Decimal
from itertools import chain

import msgspec
from msgspec.structs import replace

from ..language import tr
from ..model.repair import Change
from ..trace.document import Document
from ..trace.events import RawEvent, is_a_time
from ..trace.header import BASE_TIME
from ..trace.perfetto import LARGEST_NUMBER, PRECISE_BELOW_US
from .lanes import NewLanes
from .reading import with_loss
from .recording import Events, Fields, Recording, Workshop, decode_fields, encode, lines_of
from .survey import Survey

EXACT = Context(prec=1000)

# For the metadata of processes, by its name and its new pid: the arguments that it shall have.
NewArgs = Mapping[tuple[str, int], dict[str, object]]


def base_time_of(recording: Recording) -> int | None:
    base = Document(recording.header).value(BASE_TIME)
    return base if isinstance(base, int) else None


def origin_for(survey: Survey) -> int:
    """In microseconds. It is 0 unless Perfetto would lose events or round their times."""
    earliest = survey.earliest_us
    is_rounded = earliest >= PRECISE_BELOW_US and survey.has_fractions
    is_out_of_range = earliest < 0 or 1000 * earliest > LARGEST_NUMBER
    return floor_of(earliest) if math.isfinite(earliest) and (is_rounded or is_out_of_range) else 0


def floor_of(time: float) -> int:
    """A large time was rounded when it was read as a float, perhaps upwards."""
    return math.floor(time - math.ulp(time)) if isinstance(time, float) else time


def adjusted_alone(recording: Recording, survey: Survey, workshop: Workshop) -> Recording:
    origin = origin_for(survey)
    if origin:
        base = (base_time_of(recording) or 0) + 1000 * origin
        recording = recording.changed({}, header=recording.header | {BASE_TIME: encode(base)})
    return adjusted(recording, survey, Decimal(origin), NewLanes(survey, {}), {}, workshop)


def adjusted(
    recording: Recording,
    survey: Survey,
    origin_us: Decimal,
    lanes: NewLanes,
    new_args: NewArgs,
    workshop: Workshop,
) -> Recording:
    if not (origin_us or lanes.has_changes or new_args or survey.has_odd_events):
        return recording
    adjuster = _Adjuster(origin_us, lanes, new_args)
    events = Events(workshop, chain(adjuster.batches(recording), [lanes.names]))
    added = [
        (*lanes.of.get((pid, tid), (pid, tid)), lanes.of.get((pid, own), (pid, own))[1])
        for pid, tid, own in recording.history.added_lanes
    ]
    history = replace(recording.history, added_lanes=added)
    recording = recording.changed(adjuster.changes, events=events, history=history)
    return with_loss(recording, "syntax", adjuster.lost) if adjuster.lost else recording


class _Adjuster:
    def __init__(self, origin_us: Decimal, lanes: NewLanes, new_args: NewArgs) -> None:
        self.changes: Counter[Change] = Counter()
        self.lost = 0
        self._origin_us, self._new_args = origin_us, new_args
        self._lanes = {old: new for old, new in lanes.of.items() if old != new}

    def batches(self, recording: Recording) -> Iterator[list[bytes]]:
        for batch in recording.events.batches(tr("adjusting {name}", name=recording.name)):
            lines = []
            for event, line in zip(batch.events, lines_of(batch.text), strict=True):
                fields: Fields = decode_fields(line)
                if self._can_be_placed(event, fields):
                    self._adjust_times(event, fields)
                    self._adjust_lane(event, fields)
                    lines.append(encode(fields))
            yield lines

    def _can_be_placed(self, event: RawEvent, fields: Fields) -> bool:
        """Viewers refuse a whole file for one event without a phase, or with a word as its time."""
        if not fields.keys() - {"name", "args"}:
            self.changes["removed-empty-entries"] += 1
            return False
        if event.ph == "M" and "ts" in fields and not is_a_time(event.ts):  # a name needs no time
            event.ts = None
            del fields["ts"]
            self.changes["corrected-numbers"] += 1
        has_start = isinstance(event.ts, float) or "ts" not in fields or is_a_time(event.ts)
        has_length = isinstance(event.dur, float) or "dur" not in fields or is_a_time(event.dur)
        is_placed = isinstance(event.ph, str) and has_start and has_length
        self.lost += not is_placed
        return is_placed

    def _adjust_times(self, event: RawEvent, fields: Fields) -> None:
        """HTA and TensorBoard's plugin need numbers."""
        if isinstance(event.ts, str) or isinstance(event.dur, str):
            self.changes["converted-times"] += 1
            for key, time in {"ts": event.ts, "dur": event.dur}.items():
                if isinstance(time, str):
                    fields[key] = _as_json(Decimal(time.strip()))
        is_timeless = event.ts is None or (event.ph == "M" and not event.ts)
        if self._origin_us and not is_timeless:
            start = Decimal(bytes(fields["ts"]).decode())
            fields["ts"] = _as_json(EXACT.subtract(start, self._origin_us))
            self.changes["shifted-times"] += 1

    def _adjust_lane(self, event: RawEvent, fields: Fields) -> None:
        if new := self._lanes.get((event.pid, event.tid)):
            pid, tid = new
            is_of_a_process = event.ph == "M" and str(event.name).startswith("process")
            fields.update({"pid": pid} if pid != event.pid else {})
            fields.update({"tid": tid} if tid != event.tid and not is_of_a_process else {})
            self.changes["changed-lane-ids"] += pid != event.pid or not is_of_a_process
        if event.ph == "M" and self._new_args:
            pid = new[0] if new else event.pid
            if args := self._new_args.get((event.name, pid)):  # type: ignore[arg-type]
                fields["args"] = args


def _as_json(number: Decimal) -> msgspec.Raw:
    return msgspec.Raw(str(number).encode())
