"""Say what one trace file contains."""

import msgspec
from msgspec.structs import replace

from ..files.kinds import is_execution_trace
from ..files.source import Source
from ..knowledge.catalogue import Catalogue
from ..language import later
from ..model.trace import Damage, Trace, ViewerLoss
from .document import Document
from .execution import read_execution_trace
from .history import PYTHON, History, Part, history_of, with_own_ids, with_reduction
from .perfetto import LARGE_FOR_A_BROWSER, TESTED_VERSION
from .stream import EventStream
from .summary import analysed, counted, counts_as_kernel, owner_of, space_of, with_header
from .timeline import Timeline
from .viewing import Viewing

BAD_GZIP = later("its compressed stream is damaged or cut short")
BEFORE_THE_REPAIR = {
    "cut": later("it was cut short before it was repaired"),
    "joined": later("it has events that stood behind the end of its JSON"),
    "no-events": later("it could not be read when the others were merged"),
    "gzip": later(
        "its compressed stream was damaged before it was repaired, so values may be false"
    ),
}
LOST_BEFORE_THE_REPAIR = later("a part of it could not be read when it was repaired")
AS_RECORDED = History([Part("")])


def read_trace(source: Source, name: str, catalogue: Catalogue, backend: str = "") -> Trace:
    """For a file that a profiler has just written. `backend` is its backend, if that is known."""
    return read_traces(source, name, catalogue, backend, checks_viewer=False)[0]


def read_traces(
    source: Source, name: str, catalogue: Catalogue, backend: str = "", checks_viewer: bool = True
) -> list[Trace]:
    """A file that `repair` has merged gives one for each rank."""
    if is_execution_trace(source.head):
        return [read_execution_trace(source, name)]
    if not source.head.strip():
        is_empty = not source.cut_short
        return [
            Trace(name, "empty") if is_empty else _damaged(Trace(name), Damage("gzip"), BAD_GZIP)
        ]
    stream, viewing = EventStream(source), Viewing() if checks_viewer else None
    history, timelines = _timelines_of(stream, viewing, catalogue)
    viewer, document = viewing.loss() if viewing else None, stream.document
    if viewing and not source.is_plain_utf_8:
        viewer = replace(viewer or ViewerLoss(TESTED_VERSION), is_refused=True)
    damage = damage_of(source, document)
    space = space_of(timelines, document.size) if document.size >= LARGE_FOR_A_BROWSER else {}
    first, *others = [
        _trace_of(name, part, timeline, document, damage, catalogue, backend)
        for part, timeline in zip(history.parts, timelines, strict=False)
    ]
    size = document.size if space else 0
    return [replace(first, viewer=viewer, size_bytes=size, space=space), *others]


def _timelines_of(
    stream: EventStream, viewing: Viewing | None, catalogue: Catalogue
) -> tuple[History, list[Timeline]]:
    history, timelines = None, [Timeline(catalogue.backends.values())]
    for number, batch in enumerate(stream):
        if number == 0 and (history := history_of(stream.document)):
            timelines = [Timeline(catalogue.backends.values()) for _ in history.parts]
        if viewing:
            viewing.add(batch)
        parts = with_own_ids(batch.events, history) if history else {0: batch.events}
        for part, events in parts.items():
            timelines[part].add(events)
    return history or history_of(stream.document) or AS_RECORDED, timelines


def damage_of(source: Source, document: Document) -> tuple[Damage, str] | None:
    """The worst, and its description."""
    is_cut = document.damage and document.damage.kind == "cut"
    if not is_cut and source.is_damaged():  # damage in the text is then only a consequence
        return Damage("gzip", has_events=document.events > 0), BAD_GZIP
    if document.damage is None:
        return None
    damage = replace(
        document.damage,
        places=document.flaws.total(),
        lost_events=document.lost_events,
        is_before_events=document.events > document.events_before_damage,
        has_events=document.events > 0,
    )
    return damage, document.problem


def _trace_of(
    name: str,
    part: Part,
    timeline: Timeline,
    document: Document,
    damage: tuple[Damage, str] | None,
    catalogue: Catalogue,
    backend: str,
) -> Trace:
    if part.label:
        document = Document({key: msgspec.json.encode(v) for key, v in part.header.items()})
    if part.damage and not damage:
        words = BEFORE_THE_REPAIR.get(part.damage, LOST_BEFORE_THE_REPAIR)
        damage = Damage(part.damage, lost_events=part.lost_events, is_repaired=True), words
    timeline.name_lanes()
    owner = catalogue.backend(backend) if backend else owner_of(timeline, document, catalogue)
    is_kernel = [counts_as_kernel(group.event, owner) for group in timeline.groups]
    trace = with_header(counted(name, timeline, is_kernel, owner), document)
    if part.label:
        trace = replace(trace, name=f"{name} ({part.label})", part=part.label)
    # What the damage has destroyed was not lost by the profiler.
    trace = _damaged(trace, *damage) if damage else analysed(trace, timeline, is_kernel, owner)
    slices = sum(group.count for group in timeline.groups if group.event.category != PYTHON)
    return with_reduction(trace, part, slices)


def _damaged(trace: Trace, damage: Damage, problem: str) -> Trace:
    return replace(trace, status=damage.status, damage=damage, problem=problem)
