"""Turn the timeline of a trace into the few numbers of its record."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, TypeGuard

from msgspec.structs import replace

from ..knowledge.backend import Backend, is_kineto_kernel
from ..knowledge.catalogue import Catalogue
from ..model.trace import Accounting, Event, Trace
from ..probe.watcher.events import PRODUCT
from .arrows import missing_arrows
from .dispatches import estimate
from .document import Document
from .edges import edges_of, kernel_time, slow_start_of
from .graphs import GraphLaunches
from .history import PYTHON
from .launches import Matching
from .operators import SilentOperators, processor_of
from .overhead import overhead_of
from .rows import Spans
from .timeline import CALLS, LAUNCHES, Timeline, is_operator
from .times import KernelTimes, steps_of, window_of

LEGACY_PROCESS = "CPU functions"
DEVICE_LISTS = ("deviceProperties", "computeProperties")
CATEGORIES_KEPT = 4


def owner_of(timeline: Timeline, document: Document, catalogue: Catalogue) -> Backend | None:
    events = [group.event for group in timeline.groups]
    backends = catalogue.backends.values()
    # Events count more than the header's keys, which a build writes for any profile.
    for keys in ((), document.header):
        if owner := next((b for b in backends if b.owns_trace(keys, events)), None):
            return owner
    return None


def counts_as_kernel(event: Event, owner: Backend | None) -> bool:
    if owner is None or owner.is_kernel is None:
        return is_kineto_kernel(event)
    return bool(owner.is_kernel(event)) and not owner.is_copy(event)


def counted(
    name: str, timeline: Timeline, is_kernel: Sequence[bool], owner: Backend | None
) -> Trace:
    def count(is_wanted: Callable[[Event], object]) -> int:
        return sum(group.count for group in timeline.groups if is_wanted(group.event))

    kernels = sum(group.count for group in timeline.groups if is_kernel[group.index])
    unnamed = "device" if kernels else ""
    return Trace(
        name,
        backend=owner.name if owner else unnamed,
        device=owner.device if owner else unnamed,
        operators=count(is_operator),
        products=count(lambda event: is_operator(event) and PRODUCT.search(event.name)),
        python_calls=count(lambda event: event.category == PYTHON),
        toggles=timeline.count("toggle"),
        kernels=kernels,
        launches=len(timeline.launches) or (count(owner.is_launch) if owner else 0),
        tasks=len(timeline.tasks),
        runtime_calls=timeline.count(*CALLS, *LAUNCHES),
        counter_ranges=timeline.count("counters"),
        processor=None if kernels else processor_of(timeline),
        is_legacy=any(group.pid == LEGACY_PROCESS for group in timeline.groups),
    )


def with_header(trace: Trace, document: Document) -> Trace:
    job = document.value("distributedInfo")
    job = job if isinstance(job, dict) else {}
    stated = {
        key: document.value(key)
        for key in document.header
        if re.fullmatch(r"[a-z_-]{1,40}_version", key)
    }
    rank, world_size = (job.get(key) for key in ("rank", "world_size"))
    return replace(
        trace,
        rank=int(rank) if _is_small_number(rank) else None,
        world_size=int(world_size) if _is_small_number(world_size) else None,
        lists_devices=any(document.value(key) for key in DEVICE_LISTS),
        versions={key: float(value) for key, value in stated.items() if _is_small_number(value)},
        releases={key: value for key, value in stated.items() if _is_release(value)},
    )


def _is_small_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and 0 <= value < 1e12


def _is_release(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\d{1,6}(\.\d{1,6}){1,2}", value))


def space_of(timelines: Sequence[Timeline], size: int) -> dict[str, int]:
    """Estimate the bytes of each category, as if each event were as large as its group's first."""
    space: Counter[str] = Counter()
    groups = [group for timeline in timelines for group in timeline.groups]
    for timeline in timelines:
        for category, length in timeline.others.items():
            space[str(category).lower()] += length
    for group in groups:
        space[group.event.category] += group.count * group.size
    events = sum(each.other_count for each in timelines) + sum(group.count for group in groups)
    frame = max(size - space.total(), 0) // max(events, 1)  # the keys that every event has
    for group in groups:
        space[group.event.category] += group.count * frame
    largest = space.most_common(CATEGORIES_KEPT)
    return {category[:40] or "other": min(length, size) for category, length in largest}


def analysed(
    trace: Trace, timeline: Timeline, is_kernel: Sequence[bool], owner: Backend | None
) -> Trace:
    matching, times = Matching(timeline, is_kernel), KernelTimes(timeline, is_kernel, owner)
    times.compare_with_launches(matching.pairs())
    accounting = matching.accounting(trace.kernels, has_other_ranks=(trace.world_size or 1) > 1)
    if trace.counter_ranges:
        accounting = Accounting()  # counters are measured in place of kernels
    tracks = set(compress(timeline.tasks.tracks, map(is_kernel.__getitem__, timeline.tasks.groups)))
    trace = replace(
        trace,
        accounting=accounting,
        arrows=missing_arrows(timeline, matching),
        devices=len({group.pid for group in timeline.groups if is_kernel[group.index]}),
        streams=len(tracks),
    )
    if timeline.untimed_rows > len(timeline.tasks) / 2:  # this profiler writes no times
        return trace
    window = window_of(timeline)
    oddities = times.judge(window, matching.is_in_graph)
    if not timeline.launches:
        accounting = estimate(timeline, trace.kernels, times.extent)
    elif trace.kernels and not accounting.lost:
        accounting = SilentOperators(timeline).add_to(accounting, matching.unlinked_kernels())
    graphs = GraphLaunches(timeline, matching.is_in_graph)
    accounting = replace(
        accounting,
        missing_in_graphs=graphs.missing_kernels(),
        unchecked_graphs=max(0, matching.graph_launches() - graphs.compared()),
    )
    start, end = min(window[0], times.extent[0]), max(window[1], times.extent[1])
    duration_us, kernel_us = round(max(end - start, 0), 1), kernel_time(timeline, is_kernel)
    return replace(
        trace,
        accounting=accounting,
        times=oddities,
        steps=steps_of(timeline, times.extent),
        overhead=overhead_of(timeline, trace.python_calls, duration_us, kernel_us),
        slow_start=slow_start_of(timeline, duration_us),
        edges=edges_of(timeline, is_kernel, times.extent[1], kernel_us),
        duration_us=duration_us,
        compiling_us=round(Spans(timeline.spans["compiling"]).length(), 1),
    )
