"""See whether the clocks of two ranks disagree. No time is corrected, as that would be a guess."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Literal

from ..language import tr
from ..model.repair import ClockOffset
from ..trace.timeline import Timeline
from .recording import Recording, Workshop
from .steps import Span, span_of, steps_of

# No rank can finish one of these before every rank has begun it.
COLLECTIVE = re.compile(r"(?i)all_?(reduce|gather|to_?all)|reduce_?scatter")
BLOCKING_ON_THE_HOST = "gloo:"
MOST_COLLECTIVES = 10_000
TOLERANCE_US = 100  # a device's times are converted to those of its host, and not exactly


@dataclass
class _Marks:
    steps: dict[int, Span]
    collectives: list[Span] = field(default_factory=list)
    extent: Span | None = None


def clock_offsets(recordings: Sequence[Recording], workshop: Workshop) -> Iterator[ClockOffset]:
    """The recordings are on one time axis. A second file of a rank is another cycle."""
    first, *others = recordings
    its_marks = _marks_of(first, workshop)
    seen = {first.rank}
    for other in others:
        if other.rank is None or other.rank not in seen:
            seen.add(other.rank)
            kind, pairs = _matching(its_marks, _marks_of(other, workshop))
            if offset := _offset_of(pairs):
                labels = other.history.parts[0].label, first.history.parts[0].label
                yield ClockOffset(*labels, round(offset, 1), kind)


def _marks_of(recording: Recording, workshop: Workshop) -> _Marks:
    marks = _Marks(steps_of(recording))
    timeline, is_collective = Timeline(workshop.catalogue.backends.values()), {}
    for batch in recording.events.batches(tr("comparing the clock of {name}", name=recording.name)):
        slices = [event for event in batch.events if event.ph == "X" and event.ts is not None]
        for event in slices:
            group = timeline.group_of(event)
            if group not in is_collective:
                name = group.event.name
                is_blocking = group.role == "task" or name.startswith(BLOCKING_ON_THE_HOST)
                is_collective[group] = is_blocking and COLLECTIVE.search(name)
            if is_collective[group] and len(marks.collectives) < MOST_COLLECTIVES:
                marks.collectives.append(span_of(event))
        spans = [*map(span_of, slices[:1] + slices[-1:]), *filter(None, [marks.extent])]
        marks.extent = (min(s[0] for s in spans), max(s[1] for s in spans)) if spans else None
    marks.collectives.sort()
    return marks


def _matching(
    first: _Marks, other: _Marks
) -> tuple[Literal["collectives", "steps", "recordings"], list[tuple[Span, Span]]]:
    if first.collectives and len(first.collectives) == len(other.collectives):
        return "collectives", list(zip(first.collectives, other.collectives, strict=True))
    if common := first.steps.keys() & other.steps.keys():
        return "steps", [(first.steps[step], other.steps[step]) for step in common]
    return "recordings", [(first.extent, other.extent)] if first.extent and other.extent else []


def _offset_of(pairs: list[tuple[Span, Span]]) -> float:
    """It is 0 unless most pairs lie apart, and on the same side."""
    later = sum(other[0] > first[1] + TOLERANCE_US for first, other in pairs)
    earlier = sum(first[0] > other[1] + TOLERANCE_US for first, other in pairs)
    if abs(later - earlier) <= len(pairs) / 2:
        return 0
    return median(other[1] - first[1] for first, other in pairs)
