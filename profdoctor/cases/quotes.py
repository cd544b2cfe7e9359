"""Find messages in what a case has printed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..language import later, tr
from ..model.program import CELL
from ..model.snapshot import CellPart, Excerpt
from ..text import messages

INPUT = "input"  # what a finding explains when it comes from a log or a trace, not a trial
LINE = later("line {number}: ")
_DATE_OR_TIME = re.compile(r"\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d")


@dataclass(frozen=True)
class Quote:
    """A message that was found. As evidence, it also says which failure a finding explains."""

    text: str
    source: str  # the backend whose trial printed it, or INPUT
    tail: str = ""
    line: int | None = None
    count: int = 1
    spans_lines: bool = False  # a long log counts such a message only where it is read closely

    def code(self, known: Iterable[int]) -> int | None:
        """The number that follows the message, if it is one of `known`.

        White space was removed, so digits of the next line may directly follow the number.
        """
        digits = re.split(r"\D", _DATE_OR_TIME.sub(" ", self.tail))[0]
        numbers = {word for word in re.findall(r"\d+", self.text) if digits.startswith(word)}
        shortest = max(map(len, numbers), default=0)  # so that 250 is not taken for 2
        fitting = [n for n in known if digits.startswith(str(n)) and len(str(n)) >= shortest]
        return max(fitting, default=None)

    def __str__(self) -> str:
        place = "" if self.line is None else tr(LINE, number=self.line)
        if self.count <= 1:
            repeats = ""
        elif self.spans_lines:
            repeats = tr(" (and at least {number} more like it)", number=self.count - 1)
        else:
            repeats = tr(" (and {number} more like it)", number=self.count - 1)
        return f"{place}{self.text}{repeats}"


def in_its_cell(evidence: str, cells: Sequence[CellPart]) -> str:
    """A quote from a notebook begins with a line that only the reader has counted."""
    start, end = map(re.escape, tr(LINE).split("{number}"))
    found = re.match(rf"{start}(\d{{1,12}}){end}", evidence)
    before = [part for part in cells if found and part.first_line <= int(found[1])]
    if not (found and before):
        return evidence
    part = before[-1]
    cell = f"{CELL}{part.number}]" if part.number else tr("cell {position}", position=part.position)
    line = int(found[1]) - part.first_line + 1
    place = tr("the output of {cell}", cell=cell) if part.is_output else f"{cell}:{line}"
    return f"{place}: {evidence[found.end() :]}"


@dataclass(frozen=True)
class Texts:
    """What a case has printed or raised."""

    excerpts: Sequence[Excerpt] = ()  # from the user's own job
    outputs: Sequence[tuple[str, str]] = ()  # of failed trials, each after the name of its backend

    def find(self, wanted: Sequence[str]) -> list[Quote]:
        if not self.outputs and not self.excerpts:
            return []
        found: dict[tuple[str, int | str], Quote] = {}
        for message in wanted:
            for quote in self._quotes(message):
                found.setdefault((quote.source, quote.line or quote.text), quote)
        # An excerpt can end with the same message from the next rank. Its count includes that.
        counted = {quote.text: quote for quote in found.values() if quote.count > 1}
        return [quote for quote in found.values() if counted.get(quote.text, quote) is quote]

    def lines(self) -> Iterator[Quote]:
        for backend, text in self.outputs:
            yield from (Quote(line.strip(), backend) for line in text.split("\n"))
        for kept in self.excerpts:
            for offset, line in enumerate(kept.text.split("\n")):
                number = kept.line + offset if kept.line else None
                yield Quote(messages.PREFIXES.sub("", line).strip(), INPUT, line=number)

    def _quotes(self, message: str) -> Iterator[Quote]:
        for backend, text in self.outputs:
            for hit in messages.search(text, message)[:2]:
                yield Quote(hit.shown, backend, hit.tail)
        # The count is right only for an excerpt that starts with the message, so those come first.
        hits = [
            (hit, kept) for kept in self.excerpts for hit in messages.search(kept.text, message)
        ]
        for hit, kept in sorted(hits, key=lambda pair: (pair[0].first_line, -len(pair[0].tail))):
            count = 1 if hit.first_line else kept.count
            line = kept.line + hit.first_line if kept.line else None
            spans_lines = count > 1 and not messages.search(kept.text.partition("\n")[0], message)
            yield Quote(hit.shown, INPUT, hit.tail, line, count, spans_lines)
