"""Say to which step of the profile each event belongs.

That is the step in which it begins, except for work that something else has started. A kernel
belongs to the step of its launch, however late it runs.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from itertools import groupby
from operator import itemgetter

from ..language import tr
from ..trace.events import RawEvent, is_a_time
from ..trace.flows import FORWARD_TO_BACKWARD
from ..trace.layout import Layout
from ..trace.rows import NO_ID
from ..trace.shelf import SortedRows
from ..trace.timeline import CALLS, HOST_RANGES, LAUNCHES, STEP, Timeline, link_of
from .recording import Recording, Workshop

STEP_NAME = re.compile(STEP + r"(\d{1,9})")
HAS_A_STEP = re.compile(STEP.encode())
ANNOTATION, ITS_COPY_ON_THE_DEVICE = "user_annotation", "gpu_user_annotation"
UNKNOWN = 2**31 - 1
MOST_ROUNDS = 8  # a chain from an operator through a queue and a launch to a kernel needs fewer

Span = tuple[float, float]  # a start and an end, in microseconds
Range = tuple[int, int]  # the numbers of a first and a last step


def span_of(event: RawEvent) -> Span:
    start = float(event.ts or 0)
    return start, start + max(float(event.dur or 0), 0)


def steps_of(recording: Recording) -> dict[int, Span]:
    """By their numbers, in the order of their starts."""
    steps: dict[int, Span] = {}
    for batch in recording.events.batches(
        tr("finding the steps of {name}", name=recording.name), HAS_A_STEP
    ):
        for event in batch.events:
            number = _number_of(event)
            if number is not None and str(event.cat).lower() in HOST_RANGES:
                start, end = span_of(event)
                known = steps.get(number, (start, end))
                steps[number] = min(start, known[0]), max(end, known[1])
    return dict(sorted(steps.items(), key=itemgetter(1)))


def _number_of(event: RawEvent) -> int | None:
    named = isinstance(event.name, str) and STEP_NAME.fullmatch(event.name)
    return int(named[1]) if named and event.ph == "X" and is_a_time(event.ts) else None


class Membership:
    def __init__(self, recording: Recording, steps: dict[int, Span], workshop: Workshop) -> None:
        """A step lasts until the next begins. Numbers beyond the steps stand for other times."""
        self._edges = [*(start for start, _ in steps.values()), max(s[1] for s in steps.values())]
        self._numbers = [min(steps) - 1, *steps, max(steps) + 1]
        self._steps = array("i")  # of each event
        self._is_tied = bytearray(recording.events.count)  # its own times do not count
        self._causes, self._effects = array("I"), array("I")
        self._tie(recording, workshop)

    def range_of(self, number: int, event: RawEvent) -> Range | None:
        """None for an event that belongs to all, such as the name of a lane."""
        if event.ph == "M" or event.ts is None:
            return None
        step = self._steps[number]
        if self._is_tied[number] or not event.dur:
            return step, step
        return step, max(step, self._numbers[bisect_left(self._edges, span_of(event)[1])])

    def _tie(self, recording: Recording, workshop: Workshop) -> None:
        timeline = Timeline(workshop.catalogue.backends.values())
        layout, links = Layout(workshop.shelf), SortedRows(workshop.shelf)
        named: dict[int, int] = {}
        for batch in recording.events.batches(
            tr("following the launches of {name}", name=recording.name)
        ):
            for number, event in enumerate(batch.events, len(self._steps)):
                self._steps.append(self._numbers[bisect_right(self._edges, event.ts or 0)])
                if event.cat == FORWARD_TO_BACKWARD:
                    event.id = None  # a backward operator stays with the step that it runs in
                elif (step := _number_of(event)) is not None:
                    named[number] = step
                elif event.ph == "X" and (link := _link_of(event, timeline)):
                    is_annotation, id, is_effect = link
                    links.rows.append((is_annotation, id, event.ts or 0, is_effect, number))
            layout.add(batch.events)
            links.store()
        self._tie_flows(layout)
        self._tie_links(links)
        self._spread()
        for number, step in named.items():
            self._steps[number], self._is_tied[number] = step, True

    def _tie_flows(self, layout: Layout) -> None:
        is_an_end = bytearray(len(self._steps))
        layout.finish()
        for start, end, _ in layout.pairing.arrows():
            if start != end:
                self._add(start, end)
                is_an_end[end] = True
        layout.arrange(
            lambda slice, flow: (
                self._add(flow, slice) if is_an_end[flow] else self._add(slice, flow)
            )
        )

    def _tie_links(self, links: SortedRows) -> None:
        """If an id is used again, a task is that of the last launch before it."""
        for (is_annotation, _), rows in groupby(links, itemgetter(0, 1)):
            cause, waiting = None, array("I")
            for *_, is_effect, number in rows:
                if is_effect:
                    waiting.append(number)
                else:
                    cause = number
                while waiting and cause is not None:
                    effect = waiting.pop()
                    if is_annotation:  # the host's may span several steps, so it is not tied
                        self._steps[effect], self._is_tied[effect] = self._steps[cause], True
                    else:
                        self._add(cause, effect)

    def _add(self, cause: int, effect: int) -> None:
        self._causes.append(cause)
        self._effects.append(effect)
        self._is_tied[cause] = self._is_tied[effect] = True

    def _spread(self) -> None:
        """All that are tied together get the earliest step of those that have no cause."""
        steps, own = self._steps, array("i", map(self._steps.__getitem__, self._effects))
        for effect in self._effects:
            steps[effect] = UNKNOWN
        for _ in range(MOST_ROUNDS):
            has_changed = False
            for cause, effect in zip(self._causes, self._effects, strict=True):
                if steps[cause] != steps[effect]:
                    steps[cause] = steps[effect] = min(steps[cause], steps[effect])
                    has_changed = True
            if not has_changed:
                break
        for effect, step in zip(self._effects, own, strict=True):
            if steps[effect] == UNKNOWN:
                steps[effect] = step


def _link_of(event: RawEvent, timeline: Timeline) -> tuple[bool, int, bool] | None:
    """Whether it is an annotation, its id, and whether it is the device's side of the link."""
    group = timeline.group_of(event)
    is_annotation = event.cat in (ANNOTATION, ITS_COPY_ON_THE_DEVICE)
    if not (is_annotation or group.role in ("task", *LAUNCHES, *CALLS)):
        return None
    link = link_of(group, event)
    id = link.operator if is_annotation else link.id
    if not isinstance(id, int) or (id & NO_ID) in (0, NO_ID):
        return None
    return is_annotation, id & NO_ID, group.role == "task" or event.cat == ITS_COPY_ON_THE_DEVICE
