"""Where the operators ran, and which operators of a device have neither a launch nor a kernel.

A tracer that is off loses the launches together with their kernels, but the operators remain. An
operator does not state its device, so only those are judged that show it in another way.
"""

import re
from array import array
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import compress, groupby
from math import inf
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from ..model.trace import Accounting, LossPattern, Processor
from .gaps import Gap, gaps_with
from .pauses import pauses_of
from .rows import Instants, Spans
from .timeline import COLLECTIVE, Timeline
from .unlinked import Claims, UnlinkedKernel

NEEDS_A_DEVICE = ("aten::record_stream", "aten::_pin_memory")
CPU_OPERATOR = re.compile(r"aten::(mkldnn_|_nnpack_|_slow_conv|slow_conv|\w+_for_cpu$)")
# In public traces, a product that launches a kernel takes 14 us or more, and twice as long as the
# usual launch. One of empty tensors is quicker, and a slow one may have computed on the CPU.
SHORTEST_US, LONGEST_US = 10, 1000
# In healthy public traces, under 1% of these operators have no launch, and never two in a row.
USUAL_SHARE, SMALLEST_SHARE, LONG_ROW = 0.01, 0.05, 10
SHORTEST_ROW_OF_UNSURE = 3

Operator = tuple[float, float, bool]  # its start, its end, and whether its device is sure


class Suspects(NamedTuple):
    starts: list[float]  # of the silent operators that count
    is_a_loss: bool  # they are too many to be a coincidence


def processor_of(timeline: Timeline) -> Processor | None:
    """Where the operators show that they ran. `device` means that at least one did."""
    names = (group.event.name for group in timeline.groups)
    if timeline.count("device-operator") or any(
        name in NEEDS_A_DEVICE or COLLECTIVE.match(name) for name in names
    ):
        return "device"
    is_plain = _has_cpu_work(timeline) and not any(_device_products(timeline))
    return "cpu" if is_plain else None


def _has_cpu_work(timeline: Timeline) -> bool:
    signs = Instants(timeline.operators["cpu-sign"].starts)
    return any(CPU_OPERATOR.match(group.event.name) for group in timeline.groups) or any(
        signs.has_any(start, end) for start, end in timeline.operators["product"]
    )


def _device_products(timeline: Timeline) -> Iterator[Operator]:
    signs = Instants(timeline.operators["cpu-sign"].starts)
    for start, end, _ in _as_long_as_a_launch(timeline, "product"):
        if not signs.has_any(start, end):
            yield start, end, True


def _as_long_as_a_launch(timeline: Timeline, role: str) -> Iterator[Operator]:
    sample = sorted(timeline.launches.durations[:1000]) or [0]
    launch = sample[len(sample) // 2]
    shortest = launch if role == "arithmetic" else max(SHORTEST_US, 2 * launch)
    for start, end in timeline.operators[role]:
        if shortest <= end - start <= LONGEST_US:
            yield start, end, False


def _gaps_with(timeline: Timeline, launches: Instants, role: str, fewest: int) -> list[Gap]:
    operators = _as_long_as_a_launch(timeline, role)
    silent = array("d", (start for start, end, _ in operators if not launches.has_any(start, end)))
    return gaps_with(timeline, silent, fewest)


def _device_layers(timeline: Timeline, launches: Instants) -> Iterable[Operator]:
    """None of them is judged if a part of the model ran on the CPU."""
    if _has_cpu_work(timeline):
        return ()
    gaps = _gaps_with(timeline, launches, "layer", SHORTEST_ROW_OF_UNSURE)
    if any(gap.has_skipped_ids is False for gap in gaps):
        return ()
    return _as_long_as_a_launch(timeline, "layer")


def _device_arithmetic(
    timeline: Timeline, launches: Instants, gaps: list[Gap]
) -> Iterator[Operator]:
    """It is judged only if the ids show that some of it made calls that were not recorded."""
    if lost := Spans((gap.starts[0], gap.starts[-1]) for gap in gaps if gap.has_skipped_ids):
        for start, end, is_sure in _as_long_as_a_launch(timeline, "arithmetic"):
            if start in lost or launches.has_any(start, end):
                yield start, end, is_sure


def _device_operators(
    timeline: Timeline, launches: Instants, gaps: list[Gap]
) -> Iterator[Operator]:
    """The operators that launch a kernel, in the order of their starts."""
    if timeline.count("dispatch"):  # the operator itself returns before its launch
        return ((start, end, False) for start, end in timeline.operators["dispatch"])
    return merge(
        ((start, end, True) for start, end in timeline.operators["device-operator"]),
        _device_products(timeline),
        _device_layers(timeline, launches),
        _device_arithmetic(timeline, launches, gaps),
    )


def _expecting_a_launch(timeline: Timeline, operators: Iterable[Operator]) -> Iterator[Operator]:
    """Leave out collectives, which need no kernel for one rank, and operators that only plan work.

    The compiler runs operators on tensors without data. A graph that is replayed may have been
    captured earlier in the trace, without a launch. In a pause, no launch is recorded.
    """
    collectives = Instants([start for start, _ in timeline.spans["collective"]])
    compiling = Spans(timeline.spans["compiling"])
    replays = map(timeline.launches.starts.__getitem__, timeline.launches_of("replay"))
    last_replay = max(replays, default=-inf)
    pauses = pauses_of(timeline)
    for start, end, is_sure in operators:
        if start in pauses:
            continue
        if start > last_replay and start not in compiling and not collectives.has_any(start, end):
            yield start, end, is_sure


class SilentOperators:
    """The operators of a device during which no thread launched anything."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._launches = Instants(timeline.launches.starts)
        self._starts, self._is_sure, self._is_silent = array("d"), bytearray(), bytearray()
        has_dispatches = timeline.count("dispatch")  # they show where each operator ran
        gaps = (
            [] if has_dispatches else _gaps_with(timeline, self._launches, "arithmetic", LONG_ROW)
        )
        unjudged = (start for gap in gaps if gap.has_skipped_ids is None for start in gap.starts)
        self._unchecked = sum(
            1 for _ in _expecting_a_launch(timeline, ((s, s, False) for s in unjudged))
        )
        operators = _device_operators(timeline, self._launches, gaps)
        for start, end, is_sure in _expecting_a_launch(timeline, operators):
            self._starts.append(start)
            self._is_sure.append(is_sure)
            self._is_silent.append(not self._launches.has_any(start, end))

    def add_to(self, accounting: Accounting, unlinked: Iterable[UnlinkedKernel]) -> Accounting:
        """`unlinked` is read only if there may be a loss."""
        lost, is_a_loss = self._suspects()
        if lost:
            self._give_kernels(unlinked)
            lost, is_a_loss = self._suspects()
        if not is_a_loss:
            unusual = len(lost) if len(lost) > USUAL_SHARE * len(self._starts) else 0
            return replace(accounting, unchecked_operators=self._unchecked + unusual)
        return replace(
            accounting,
            silent_operators=len(lost),
            device_operators=len(self._starts),
            pattern=self._pattern(lost[0], lost[-1]),
        )

    def _suspects(self) -> Suspects:
        if all(self._is_silent) and len(self._starts) <= len(self._launches):
            return Suspects([], False)  # this backend may launch after the operator has returned
        lost: list[float] = []
        longest = 0
        operators = zip(self._is_silent, self._is_sure, self._starts, strict=True)
        for is_silent, alike in groupby(operators, itemgetter(0)):
            row = list(alike) if is_silent else []
            if len(row) >= SHORTEST_ROW_OF_UNSURE or any(is_sure for _, is_sure, _ in row):
                lost += [start for _, _, start in row]
                longest = max(longest, len(row))
        is_large = len(lost) >= SMALLEST_SHARE * len(self._starts) or longest >= LONG_ROW
        return Suspects(lost, bool(lost) and is_large)

    def _give_kernels(self, unlinked: Iterable[UnlinkedKernel]) -> None:
        """An operator whose kernel is in the trace has lost only its launch."""
        first_operator, was_busy = min(self._timeline.operator_starts, default=inf), False
        silent = list(compress(range(len(self._starts)), self._is_silent))
        claims = Claims(self._starts[number] for number in silent)
        for kernel in unlinked:
            # Without this sign of earlier work, an old id can belong to an operator of the trace.
            was_busy = was_busy or self._timeline.tasks.starts[kernel.row] < first_operator
            if not (kernel.has_launch or (kernel.is_from_before and was_busy)):
                claims.claim(kernel)
        for number in compress(silent, claims.is_claimed):
            self._is_silent[number] = False

    def _pattern(self, first: float, last: float) -> LossPattern:
        if not self._launches.has_any(-inf, last):
            return "start"
        return "throughout" if self._launches.has_any(first, inf) else "end"
