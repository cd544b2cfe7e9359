"""Find the slices that Perfetto leaves out, and a lane for each in which it would show them.

A lane has levels. Level 0 is the lane itself, in which slices must nest. A slice that does not fit
there goes to the first level in which it does. A flow event goes with its slice.
"""

from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from copy import copy
from itertools import count, groupby
from operator import itemgetter

from ..errors import InputError
from ..language import tr
from .events import RawEvent
from .flows import FORWARD_TO_BACKWARD
from .pairing import Pairing
from .perfetto import EARLIEST_US, LARGEST_NUMBER, Lane, as_number, lane_in_viewer, nanoseconds
from .shelf import Row, Shelf, SortedRows

FLOWS = ("s", "t", "f")
MOST_LANES, MOST_LEVELS = 100_000, 60_000
LEVELS_SEARCHED = 16
# These stand in place of a level.
OUT_OF_RANGE = MOST_LEVELS + 1  # its time needs another origin
FAR_AWAY = MOST_LEVELS + 2  # its time is out of range, and no origin would suit the others too
NO_SLICE = MOST_LEVELS + 3  # for a flow event
MIXED_TYPES = MOST_LEVELS + 4  # the same, but its lane also exists with an id of another type
FLOW = 1  # in place of a slice's negative duration, so that it is sorted behind the slices
NOTHING = RawEvent()

Open = tuple[
    int, int, int, bool
]  # a slice's start, end and number, and whether a flow event follows it
OnSlice = Callable[[int, int], None]  # takes the numbers of a slice, and of a flow at its start


class TooManyLanesError(InputError):
    def __init__(self) -> None:
        super().__init__(
            tr(
                "it needs more than {limit:,} lanes, which is the limit",
                limit=MOST_LEVELS,
            )
        )


class Layout:
    """Events are numbered in the order in which they are added."""

    def __init__(self, shelf: Shelf) -> None:
        self.pairing = Pairing(shelf)
        self.levels = array("H")  # of each event, after `arrange()`
        self.further_levels: dict[Lane, int] = {}  # for each lane of the viewer that needs any
        self.overlapping = self.moved = self.slices = 0  # counts of slices
        self.out_of_range = self.beyond_repair = 0
        self._rows = SortedRows(shelf)
        self._lanes: dict[Lane, int] = {}  # those of the file
        self._viewer_lanes: dict[Lane, int] = {}
        self._last: list[RawEvent] = []
        self._count, self._flow_of_slice = 0, -1
        # By whether they are only a little too early, and whether they are slices.
        self._out_of_range: dict[tuple[bool, bool], array[int]] = defaultdict(lambda: array("I"))

    def add(self, events: list[RawEvent]) -> None:
        """An event is judged with the one behind it, so the last one waits for the next call."""
        events = self._last + events
        self._last = list(map(copy, events[-1:]))
        lanes, add_row, add_flow = self._lanes, self._rows.rows.append, self.pairing.add
        starts = nanoseconds([0 if event.ph == "M" else event.ts for event in events])
        durations = nanoseconds([event.dur if event.ph == "X" else 0 for event in events])
        for number, event, behind, start, duration in zip(
            count(self._count), events, events[1:], starts, durations
        ):
            phase = event.ph
            if start is None or (phase != "X" and phase not in FLOWS):
                continue
            if duration is None:
                self.beyond_repair += 1
                continue
            lane = lanes.get((event.pid, event.tid)) or self._new_lane(event)
            if not 0 <= start <= LARGEST_NUMBER:
                self._add_out_of_range(number, start, event)
            elif phase == "X":
                has_flow = behind.ts == event.ts and _is_flow_of(behind, event)
                if has_flow:
                    self._flow_of_slice = number + 1
                order = -duration if 0 <= duration <= LARGEST_NUMBER else 0
                add_row((lane, start, order, number, has_flow))
            else:
                add_flow(number, start, event)
                if number != self._flow_of_slice and (phase != "f" or event.bp == "e"):
                    add_row((lane, start, FLOW, number, False))
        self._count += len(events) - len(self._last)
        self._rows.store()
        self.pairing.store()

    def _new_lane(self, event: RawEvent) -> int:
        if len(self._lanes) >= MOST_LANES:
            raise TooManyLanesError
        lane = event.pid, event.tid
        number = self._viewer_lanes.setdefault(lane_in_viewer(lane), len(self._viewer_lanes) + 1)
        self._lanes[lane] = number
        return number

    def _add_out_of_range(self, number: int, start: int, event: RawEvent) -> None:
        is_near = 1000 * EARLIEST_US <= start < 0
        self._out_of_range[is_near, event.ph == "X"].append(number)
        if event.ph != "X":
            self.pairing.add(number, 0, event)

    def finish(self) -> None:
        """Call this before `arrange()` and `pairing.arrows()`."""
        self.add([NOTHING])

    def arrange(self, on_slice: OnSlice | None = None) -> None:
        self.levels = array("H", [0]) * self._count
        names = list(self._viewer_lanes)
        twins = self._lanes_with_a_twin()
        for lane, rows in groupby(self._rows, itemgetter(0)):
            levels = _Levels(self, MIXED_TYPES if lane in twins else NO_SLICE, on_slice)
            levels.fill(rows)
            self.slices += levels.slices
            self.overlapping += levels.overlapping
            self.moved += levels.moved
            if levels.further:
                self.further_levels[names[lane - 1]] = levels.further
        self._mark_out_of_range()

    def _mark_out_of_range(self) -> None:
        has_others = self.slices > 0
        for (is_near, are_slices), numbers in self._out_of_range.items():
            mark = FAR_AWAY if has_others and not is_near else OUT_OF_RANGE
            for number in numbers:
                self.levels[number] = mark
            if are_slices and mark == FAR_AWAY:
                self.beyond_repair += len(numbers)
            elif are_slices:
                self.out_of_range += len(numbers)

    def _lanes_with_a_twin(self) -> set[int]:
        twins: dict[Lane, set[int]] = {}
        for (pid, tid), number in self._lanes.items():
            twins.setdefault((as_number(pid), as_number(tid)), set()).add(number)
        return {number for numbers in twins.values() if len(numbers) > 1 for number in numbers}


def _is_flow_of(flow: RawEvent, slice: RawEvent) -> bool:
    """Kineto writes a flow event directly behind its slice, which tells it from others there."""
    is_beside = flow.tid == slice.tid and flow.pid == slice.pid
    return flow.ph in FLOWS and is_beside and flow.cat != FORWARD_TO_BACKWARD


class _Levels:
    """Those of one lane. Each is a stack of the slices that are open."""

    def __init__(self, layout: Layout, no_slice: int, on_slice: OnSlice | None) -> None:
        self.slices = self.overlapping = self.moved = self.further = 0
        self._levels, self._pairing = layout.levels, layout.pairing
        self._no_slice, self._on_slice = no_slice, on_slice
        self._first: list[Open] = []
        self._near: list[tuple[int, list[Open]]] = []
        self._far: deque[tuple[int, list[Open]]] = deque()  # the one that was used last is last

    def fill(self, rows: Iterable[Row]) -> None:
        stack, on_slice, slices = self._first, self._on_slice, 0
        for _, start, negative_duration, number, has_flow in rows:
            if negative_duration == FLOW:
                self._place_flow(start, number, has_slices=slices > 0)
                continue
            slices += 1
            new = start, start - negative_duration, number, has_flow
            if not self._push(stack, new):
                self._move(new)
            if on_slice and has_flow:
                on_slice(number, number + 1)
        self.slices = slices

    def _move(self, new: Open) -> None:
        _, end, number, has_flow = new
        self.moved += 1
        self.overlapping += end > self._first[-1][1]
        level = self._level_for(new)
        self._levels[number] = level
        if has_flow:
            self._levels[number + 1] = level

    def _level_for(self, new: Open) -> int:
        """Thousands can overlap, so of the far levels only the one that was used first is tried."""
        for level, stack in self._near:
            if self._push(stack, new):
                return level
        if self._far and self._push(self._far[0][1], new):
            self._far.rotate(-1)
            return self._far[-1][0]
        self.further += 1
        if self.further > MOST_LEVELS:
            raise TooManyLanesError
        (self._near if self.further <= LEVELS_SEARCHED else self._far).append((self.further, [new]))
        return self.further

    def _place_flow(self, time: int, number: int, has_slices: bool) -> None:
        """Its slice is the innermost of those that it lies in."""
        last_far = [self._far[-1]] if self._far else []
        around = []
        for level, stack in [(0, self._first), *self._near, *last_far]:
            while stack and stack[-1][1] <= time and stack[-1][0] < time:
                stack.pop()
            around += [(start, -end, level, slice) for start, end, slice, _ in stack[-1:]]
        if around:
            start, _, self._levels[number], slice = max(around)
            if self._on_slice and start == time:
                self._on_slice(slice, number)
        elif not has_slices:
            self._levels[number] = self._no_slice

    def _push(self, stack: list[Open], new: Open) -> bool:
        """It must not outlast the slice around it."""
        start, end, _, _ = new
        if stack and stack[-1][0] == start and self._takes_the_arrow_of(stack[-1], new):
            return False
        while stack and stack[-1][1] <= start:
            stack.pop()
        if stack and end > stack[-1][1]:
            return False
        stack.append(new)
        return True

    def _takes_the_arrow_of(self, outer: Open, inner: Open) -> bool:
        """Of slices that start together, Perfetto gives all arrows to the innermost."""
        return outer[3] and inner[3] and self._pairing.is_in_an_arrow(outer[2] + 1)
