"""Find the kernels whose times cannot be right.

The margins are far above what healthy public traces show: kernels up to 79 us before their launch,
and an end up to 8 us after the host's wait for it, or up to 5 ms after the window's.

Of the six rules of torch's `_trace_validator`, only that about kernels before their launch is used.
Four concern what only analysis tools read, and one rejects a wait that begins while a kernel runs.
"""

import re
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from math import inf

from ..knowledge.backend import Backend
from ..model.trace import Oddity, Steps, Times
from .callers import stray_launches
from .events import Scalar
from .lanes import Pair, SharedLanes
from .overlaps import Overlaps
from .pauses import pauses_of
from .rows import in_order
from .timeline import LAST_TRACK, Timeline, Track
from .waits import Waits

COPY = re.compile(r"(?i)memco?py|memset")
EARLY_US = LATE_US = 1_000
LONGEST_KERNEL_US = 3600e6
OUTSIDE_US = 100_000, 1_000_000  # the margin is the window's length, within these limits
OUTSIDE_HOST_EVENTS_US = 60_000_000  # without a window: a device can be far behind the host

Span = tuple[float, float]


class _Tally:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._count, self._worst_us, self._worst_row = 0, -inf, 0

    def add(self, row: int, by_us: float) -> None:
        self._count += 1
        if by_us > self._worst_us:
            self._worst_us, self._worst_row = by_us, row

    def oddity(self) -> Oddity:
        group = self._timeline.groups[self._timeline.tasks.groups[self._worst_row]]
        # The start of a name is enough to find it, and templates make names very long.
        return Oddity(self._count, round(self._worst_us, 1), group.event.name.partition("<")[0])


class KernelTimes:
    """Call `compare_with_launches()` before `judge()`."""

    def __init__(
        self, timeline: Timeline, is_kernel: Sequence[bool], owner: Backend | None
    ) -> None:
        self._timeline, self._is_kernel = timeline, is_kernel
        self._is_serial = owner is not None and owner.has_serial_streams
        self._lanes = SharedLanes(timeline, is_kernel) if owner and owner.has_shared_lanes else None
        self._tallies = defaultdict[str, _Tally](lambda: _Tally(timeline))  # by field of Times
        self._queues = timeline.tasks.tracks  # for each task
        self._ends_late: dict[int, float] = {}
        self.extent: Span = inf, -inf  # from the first kernel's start to the last one's end

    def compare_with_launches(self, pairs: Iterable[Pair]) -> None:
        tasks, launches = self._timeline.tasks, self._timeline.launches
        groups = self._timeline.groups
        waits = Waits(self._timeline, {str(g.pid) for g in groups if self._is_kernel[g.index]})
        has_waits, previous = bool(waits), -1
        if self._lanes:
            pairs = self._lanes.noting(pairs)
        for task, launch in self._noting_queues(pairs):
            start, launched = tasks.starts[task], launches.starts[launch]
            if launched - start > EARLY_US and self._is_kernel[tasks.groups[task]]:
                self._note("early", task, launched - start)
            if has_waits and launch != previous:  # a further kernel may only have a wrong id
                previous = launch
                deadline = waits.deadline(launched + launches.durations[launch])
                if (delay := start + tasks.durations[task] - deadline) > LATE_US:
                    self._note("late", task, delay)

    def _noting_queues(self, pairs: Iterable[Pair]) -> Iterable[Pair]:
        """A lane can be a hardware queue that streams share. Only their launches then name them."""
        tasks, launches = self._timeline.tasks, self._timeline.launches
        streams = [Track(*place).stream for place in self._timeline.tracks]
        named = {track: streams[track] for track in set(launches.tracks) - {LAST_TRACK}}
        if len(set(named.values()) - {None}) < 2:
            return pairs
        self._queues = array("I", tasks.tracks)
        numbers: dict[tuple[int, Scalar], int] = {}

        def noted(pair: Pair) -> Pair:
            task, launch = pair
            lane, stream = tasks.tracks[task], named.get(launches.tracks[launch])
            if stream is not None and lane != LAST_TRACK:
                self._queues[task] = numbers.setdefault(
                    (lane, stream), LAST_TRACK + 1 + len(numbers)
                )
            return pair

        return map(noted, pairs)

    def judge(self, window: Span, is_in_graph: Sequence[int]) -> Times:
        tasks, is_kernel, groups = self._timeline.tasks, self._is_kernel, self._timeline.groups
        is_copy = [COPY.search(group.event.category + group.event.name) for group in groups]
        overlaps = Overlaps(self._timeline, is_in_graph, self._is_serial, self._lanes, self._note)
        earliest, latest = _possible_times(self._timeline, window)
        first, last = self.extent
        starts, durations, queues = tasks.starts, tasks.durations, self._queues
        for row in in_order(starts):
            start, duration, queue = starts[row], durations[row], queues[row]
            end = start + duration
            if not is_kernel[tasks.groups[row]]:
                if is_copy[tasks.groups[row]] and duration > 0 and queue != LAST_TRACK:
                    overlaps.add_copy(row, queue, start, end)
                continue
            if not earliest <= start <= latest or duration > LONGEST_KERNEL_US:
                self._note("outside", row, max(window[0] - start, end - window[1]))
                continue
            if end > latest:
                self._ends_late[row] = end - window[1]
            elif end > last:
                last = end
            if start < first:
                first = start
            if duration <= 0:
                self._note("negative" if duration else "zero", row, -duration)
            elif queue != LAST_TRACK:
                overlaps.add_kernel(row, queue, start, end)
        self.extent = first, last
        for row, by_us in self._ends_late.items():
            self._note("outside", row, by_us)
        strays, compared = stray_launches(self._timeline)
        oddities = {kind: tally.oddity() for kind, tally in self._tallies.items()}
        repeated = self._lanes.repeated_ids if self._lanes else 0
        return Times(**oddities, repeated_ids=repeated, strays=strays, compared_launches=compared)

    def _note(self, kind: str, row: int, by_us: float) -> None:
        self._tallies[kind].add(row, by_us)
        if kind == "overruns":  # an overrun is more specific than a late end
            self._ends_late.pop(row, None)


def window_of(timeline: Timeline) -> Span:
    """The profile's time range: as the trace states it, or else the range of its host events."""
    if stated := timeline.spans["window"]:
        return min(start for start, _ in stated), max(end for _, end in stated)
    ranges = [
        time for span in [*timeline.spans["step"], *timeline.spans["compiling"]] for time in span
    ]
    times = ranges, timeline.operator_starts, timeline.launches.starts
    return min(chain(*times), default=inf), max(chain(*times), default=-inf)


def _possible_times(timeline: Timeline, window: Span) -> Span:
    start, end = window
    if start > end:
        return -inf, inf
    least, most = OUTSIDE_US
    margin = min(max(end - start, least), most)
    margin = margin if timeline.spans["window"] else OUTSIDE_HOST_EVENTS_US
    return start - margin, end + margin


def steps_of(timeline: Timeline, kernels: Span) -> Steps:
    """Count the steps without kernels. A tracer that is off also loses launches, not operators."""
    steps = sorted(timeline.spans["step"])
    if len(steps) < 2 or kernels[0] > kernels[1]:
        return Steps(len(steps))
    launches = timeline.launches.starts
    first = min(kernels[0], min(launches, default=kernels[0] - EARLY_US))
    last = max(kernels[1], max(launches, default=kernels[1] + EARLY_US))
    before = {number for number, (_, end) in enumerate(steps) if end < first}
    if min((end for _, end in timeline.operators["dispatch"]), default=-inf) >= first:
        before = set()  # their work still waited in the host's queue, so it could not be lost
    after = {number for number, (start, _) in enumerate(steps) if start > last}
    launched = _count_in(steps, launches)
    idle = {n for n, count in enumerate(launched) if launches and not count} - before - after
    if idle:  # not every kind of launch is recorded
        ran = _count_in(steps, timeline.tasks.starts)
        idle = {number for number in idle if not ran[number]}
    others = set(range(len(steps))) - before - after - idle
    if len(others) in (0, len(steps)):
        return Steps(len(steps))
    from statistics import median  # slow to import, and only a trace with idle steps needs it

    operators = _count_in(steps, timeline.operator_starts)
    usual = median(operators[number] for number in others)
    if pauses := pauses_of(timeline):
        operators = _count_in(steps, (t for t in timeline.operator_starts if t not in pauses))

    def count_usual(numbers: set[int]) -> int:
        return sum(0 < usual / 2 <= operators[number] <= 2 * usual for number in numbers)

    return Steps(len(steps), count_usual(before), count_usual(after), count_usual(idle))


def _count_in(steps: list[Span], times: Iterable[float]) -> list[int]:
    counts, starts = [0] * len(steps), [start for start, _ in steps]
    for time in times:
        number = bisect_right(starts, time) - 1
        if number >= 0 and time <= steps[number][1]:
            counts[number] += 1
    return counts
