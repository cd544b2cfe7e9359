"""Move overlapping slices to lanes beside their own, and give arrows ids that Perfetto can use."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec.structs import replace

from ..language import tr
from ..model.repair import Change
from ..model.trace import ViewerLoss
from ..trace.events import RawEvent, Scalar, decode_events
from ..trace.layout import FLOWS, MOST_LEVELS, Layout
from ..trace.pairing import Arrow
from ..trace.perfetto import Lane, lane_in_viewer
from ..trace.viewing import loss_of
from .lanes import FreeIds
from .recording import (
    Events,
    Fields,
    Recording,
    Workshop,
    decode_fields,
    encode,
    lines_of,
    metadata,
)
from .survey import Survey

FIRST_NEW_ID = 2**48  # above counters and addresses, and below the times that serve as ids


def arranged(
    recording: Recording, workshop: Workshop, first_id: int | None = None
) -> tuple[Recording, ViewerLoss | None]:
    """With `first_id`, all arrows get ids from there on. Also return what cannot be repaired."""
    layout, survey = Layout(workshop.shelf), Survey()
    for batch in recording.events.batches(tr("arranging {name}", name=recording.name)):
        layout.add(batch.events)
        survey.add_lanes(batch.events)
    workshop.progress(tr("sorting the slices of {name}", name=recording.name), None)
    layout.finish()
    layout.arrange()
    ids = _FlowIds(recording.events.count, first_id)
    loss = loss_of(layout, ids.noting(layout.pairing.arrows()))
    if loss and (loss.slices_beyond_repair or loss.arrows_beyond_repair):
        loss = replace(loss, slices=0, arrows=0)
    else:
        loss = None
    if not (layout.moved or ids.has_changes):
        return recording, loss
    lanes = _AddedLanes(layout.further_levels, survey)
    changes: Counter[Change] = Counter({"moved-slices": layout.moved})
    batches = _rewritten(recording, layout.levels, lanes, ids, changes)
    events = Events(workshop, chain(batches, [lanes.names]))
    history = replace(recording.history, added_lanes=recording.history.added_lanes + lanes.added)
    return recording.changed(changes, events=events, history=history), loss


class _FlowIds:
    """An arrow's new id is made from the number of its start, which no other arrow has."""

    def __init__(self, events: int, first_id: int | None) -> None:
        self.has_changes = self.are_all_new = first_id is not None
        self._first_id = FIRST_NEW_ID if first_id is None else first_id
        self._events = events
        self.starts = array("I")  # for each event that needs a new id: its start's number, plus 1

    def noting(self, arrows: Iterable[Arrow]) -> Iterator[Arrow]:
        for arrow in arrows:
            start, end, trouble = arrow
            if trouble == "id" or self.are_all_new:
                self.starts = self.starts or array("I", [0]) * self._events
                self.starts[end], self.has_changes = start + 1, True
            yield arrow

    def of(self, number: int, event: RawEvent) -> int | None:
        if self.starts and self.starts[number]:
            return self._first_id + self.starts[number]
        is_new = self.are_all_new and event.ph in FLOWS and event.id is not None
        return self._first_id + number + 1 if is_new else None


class _AddedLanes:
    def __init__(self, further_levels: dict[Lane, int], survey: Survey) -> None:
        self.names: list[bytes] = []
        self.added: list[tuple[Scalar, Scalar, Scalar]] = []
        self._tids: dict[tuple[Lane, int], Scalar] = {}
        self._survey, self._free = survey, FreeIds(survey.lanes)
        for lane in filter(survey.lanes_with_slices.__contains__, survey.lanes):
            for level in range(1, further_levels.get(lane_in_viewer(lane), 0) + 1):
                self._add(lane, level)

    def _add(self, lane: Lane, level: int) -> None:
        pid, own = lane
        known = self._survey.metadata
        own_name = known.get(("thread_name", pid, own))
        title = str(own_name or (own if isinstance(own, str) else f"thread {own}")).strip()
        name = f"{title} (overlap {level})"
        tid = name if isinstance(own, str) else self._free.above(lane_in_viewer(lane)[1])
        self._tids[lane_in_viewer(lane), level] = tid
        self.added.append((pid, tid, own))
        self.names.append(metadata("thread_name", pid, tid, name=name))
        if (index := known.get(("thread_sort_index", pid, own))) is not None:
            self.names.append(metadata("thread_sort_index", pid, tid, sort_index=index))

    def tid_for(self, event: RawEvent, level: int) -> Scalar:
        return self._tids[lane_in_viewer((event.pid, event.tid)), level]


def _rewritten(
    recording: Recording,
    levels: "array[int]",
    lanes: _AddedLanes,
    ids: _FlowIds,
    changes: Counter[Change],
) -> Iterator[list[bytes]]:
    first = 0
    for text in recording.events.texts(tr("moving the slices of {name}", name=recording.name)):
        lines = lines_of(text)
        end = first + len(lines)
        if ids.are_all_new or any(levels[first:end]) or any(ids.starts[first:end]):
            for place, event in enumerate(decode_events(text)):
                new: Fields = {}
                if 0 < (level := levels[first + place]) <= MOST_LEVELS:
                    new["tid"] = lanes.tid_for(event, level)
                if event.ph != "X" and (id := ids.of(first + place, event)):
                    new["id"] = id
                    changes["changed-flow-ids"] += 1
                if new:
                    lines[place] = encode(decode_fields(lines[place]) | new)
        first = end
        yield lines
