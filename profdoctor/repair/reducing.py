"""Leave out what the user has asked to leave out."""

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..errors import InputError
from ..files.compression import BlockReader
from ..files.source import Source
from ..language import tr
from ..model.repair import Change
from ..model.trace import Droppable, Trace
from ..trace.events import RawEvent
from ..trace.files import read_trace
from ..trace.history import PYTHON, Part
from ..trace.layout import FLOWS
from .recording import Events, Fields, Recording, Workshop, decode_fields, encode, lines_of
from .steps import Membership, Range, Span, steps_of
from .writing import blocks_of

# These link a launch to its operator and its kernel. HTA and TensorBoard's plugin need them.
KEPT_ARGS = ("External id", "external id", "device", "stream", "graph id")
DROPPED: dict[Droppable, Change] = {"python": "dropped-python", "arrows": "dropped-arrows"}


class Cut(NamedTuple):
    dropped: frozenset[Droppable] = frozenset()
    steps: Range | None = None


class NoSuchStepsError(InputError):
    pass


def kind_of(event: RawEvent) -> Droppable | None:
    if event.ph in FLOWS:
        return "arrows"
    return "python" if event.cat == PYTHON else None


def is_inside(own: Range | None, kept: Range | None) -> bool:
    return own is None or kept is None or (own[0] <= kept[1] and own[1] >= kept[0])


@dataclass
class Reducer:
    """It keeps what it has learned of one recording, as several cuts may be tried."""

    recording: Recording
    workshop: Workshop

    @cached_property
    def steps(self) -> dict[int, Span]:
        """The ranks of a merged trace have the same ids, so its launches cannot be followed."""
        return {} if self.recording.is_merged else steps_of(self.recording)

    @cached_property
    def membership(self) -> Membership:
        return Membership(self.recording, self.steps, self.workshop)

    def has_steps(self, wanted: Range | None) -> bool:
        return wanted is not None and any(wanted[0] <= step <= wanted[1] for step in self.steps)

    def reduced(self, cut: Cut) -> Recording:
        if cut.steps:
            cut = cut._replace(steps=self._existing(cut.steps))
        if cut == Cut():
            return self.recording
        whole = self._whole if cut.steps else None
        changes: Counter[Change] = Counter()
        slices = Counter[bool]()
        events = Events(self.workshop, self._kept(cut, changes, slices))
        dropped = {name for name in cut.dropped if changes[f"dropped-{name}"]}  # type: ignore[index]

        def with_cut(part: Part) -> Part:
            part = replace(part, dropped=sorted({*part.dropped, *dropped}))
            if not changes["dropped-outside-steps"]:
                return part
            return replace(part, steps=cut.steps, whole=whole, slices_left=slices[True])

        history = self.recording.history_with(with_cut)
        return self.recording.changed(changes, events=events, history=history)

    def with_fewer_args(self, event: RawEvent, line: bytes) -> bytes:
        """The arguments of a name or a counter are all that it has."""
        if event.ph in ("M", "C") or not line.count(b'"args":{"'):
            return line
        try:
            args = decode_fields(event.args)
        except msgspec.ValidationError:
            return line
        if self._kept_args.issuperset(args):
            return line
        fields: Fields = decode_fields(line)
        fields["args"] = {key: value for key, value in args.items() if key in self._kept_args}
        return encode(fields)

    @cached_property
    def _kept_args(self) -> set[str]:
        backends = self.workshop.catalogue.backends.values()
        keys = [(each.link, each.queue, each.task_number, *each.telling_args) for each in backends]
        return set(KEPT_ARGS).union(*keys)

    def _existing(self, wanted: Range) -> Range:
        numbers = [number for number in self.steps if wanted[0] <= number <= wanted[1]]
        if numbers:
            return min(numbers), max(numbers)
        if self.recording.is_merged:
            raise NoSuchStepsError(tr("it is merged. Choose the steps when you merge its ranks"))
        if not self.steps:
            raise NoSuchStepsError(
                tr("it has no ProfilerStep ranges, which only a schedule records")
            )
        first, last = min(self.steps), max(self.steps)
        has = (
            tr("only step {first}", first=first)
            if first == last
            else tr("the steps {first} to {last}", first=first, last=last)
        )
        raise NoSuchStepsError(tr("it has none of these steps: it has {has}", has=has))

    @cached_property
    def _whole(self) -> Trace | None:
        """What `explain` says of the whole recording."""
        blocks = blocks_of(
            [self.recording], tr("counting the kernels of {name}", name=self.recording.name)
        )
        source = Source(io.BufferedReader(BlockReader(blocks)))
        trace = read_trace(source, "", self.workshop.catalogue)
        if trace.damage:
            return None
        # As a second repair will read it, so that both write the same bytes.
        text = encode(replace(trace, reduction=None, space={}, size_bytes=0))
        return msgspec.json.decode(text, type=Trace)

    def _kept(
        self, cut: Cut, changes: Counter[Change], slices: Counter[bool]
    ) -> Iterator[list[bytes]]:
        membership, number = self.membership if cut.steps else None, -1
        for batch in self.recording.events.batches(tr("reducing {name}", name=self.recording.name)):
            lines = []
            for event, line in zip(batch.events, lines_of(batch.text), strict=True):
                number += 1
                kind = kind_of(event)
                if membership and not is_inside(membership.range_of(number, event), cut.steps):
                    changes["dropped-outside-steps"] += 1
                elif kind and kind in cut.dropped:
                    changes[DROPPED[kind]] += 1
                else:
                    short = self.with_fewer_args(event, line) if "args" in cut.dropped else line
                    changes["dropped-args"] += short is not line
                    slices[event.ph == "X" and kind is None] += 1
                    lines.append(short)
            yield lines
