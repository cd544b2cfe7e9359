"""The times for which a program turned its device's tracer off. Only `with_stack` shows them."""

from itertools import pairwise
from math import inf

from .rows import Instants, Spans
from .timeline import Timeline


def pauses_of(timeline: Timeline) -> Spans:
    """The trace has each call of toggle_collection_dynamic(), but not its arguments.

    A call began a pause if no launch follows it before the next call. That next call ends the
    pause, so launches that are missing after it may be lost.
    """
    launches = Instants(timeline.launches.starts)
    calls = sorted(timeline.spans["toggle"])
    pauses, is_paused = [], False
    for (_, start), (end, _) in pairwise([*calls, (inf, inf)]):
        is_paused = not is_paused and not launches.has_any(start, end)
        if is_paused:
            pauses.append((start, end))
    return Spans(pauses)
