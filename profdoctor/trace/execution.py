"""Read an execution trace, which is a graph of operators and has no timeline."""

import codecs
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..files.source import DamagedJsonError, Source, json_events
from ..language import later, tr
from ..model.trace import Damage, DamageKind, Trace, TraceStatus


class Reason(NamedTuple):
    kind: DamageKind
    words: str


CUT = Reason("cut", later("it ends before its JSON is complete"))
NUL = Reason("nul", later("it has NUL bytes where the rest of its JSON should be"))


class ValidText:
    """The blocks of a file, up to the first byte that JSON never has: NUL, or invalid UTF-8."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = blocks
        self.stopped_by: Reason | None = None

    def __iter__(self) -> Iterator[bytes]:
        unfinished = b""  # a block can end inside a character
        for block in self._blocks:
            text, nul, _ = (unfinished + block).partition(b"\0")
            self.stopped_by = NUL if nul else None
            try:
                length = len(text) if text.isascii() else codecs.utf_8_decode(text)[1]
            except UnicodeDecodeError as error:
                length = error.start
                self.stopped_by = Reason(
                    "encoding", tr("{byte:#04x} is not valid UTF-8", byte=text[length])
                )
            yield text[:length]
            if self.stopped_by:
                return
            unfinished = text[length:]
        if unfinished:
            self.stopped_by = CUT


def read_execution_trace(source: Source, name: str) -> Trace:
    text = ValidText(source)
    operators = size = newlines = 0

    def measured_blocks() -> Iterator[bytes]:
        nonlocal size, newlines
        for block in text:
            size, newlines = size + len(block), newlines + block.count(b"\n")
            yield block

    status: TraceStatus = "whole"
    problem = ""
    try:
        for path, value in json_events(measured_blocks()):
            if path == "nodes.item.name" and "::" in str(value):
                operators += 1
    except DamagedJsonError as error:
        problem = str(error)
        ended_early = "premature EOF" in problem or "Incomplete JSON" in problem
        status = "truncated" if ended_early else "invalid"
    damage = None
    if reason := text.stopped_by:
        damage, problem = Damage(reason.kind, size, newlines + 1), reason.words
        status = damage.status
    return Trace(name, status, "execution", operators=operators, problem=problem, damage=damage)
