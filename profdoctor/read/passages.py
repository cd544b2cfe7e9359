"""Choose the passages of a long log that must be read closely.

A close reading is slow, and a long log mostly repeats itself. So only the first line of each shape
is searched for clues. The passage around a clue is read, unless one with the same shapes and the
same codes was read before.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress

from ..evidence.incidents import LINES_BEFORE, SIGNS
from ..knowledge.catalogue import Catalogue
from ..model.incident import IncidentKind
from .clues import Clue, ClueFinder
from .letters import letters_of
from .own_output import LONGEST_OUTPUT
from .text import to_plain_text
from .window import Window

MARGIN = 12  # lines on each side of a clue, for the other parts of a message
NEIGHBOURS = 2  # lines on each side of a new shape, for a message that is wrapped
# Beyond these limits, what was seen is forgotten. It is then only searched or read once more.
MOST_BYTES_OF_SHAPES = 1 << 21
MOST_SHAPES = 1 << 14
MOST_GISTS = 1 << 16


@dataclass
class Passage:
    text: str
    first_line: int
    failures: set[int]  # the numbers of the lines of whole failures. Others may be cut off.


@dataclass
class Repeat:
    """A line with a known message, and the number of lines like it that are in no passage."""

    line: str
    count: int


class Skimmer:
    def __init__(self, catalogue: Catalogue, found_kinds: Collection[IncidentKind]) -> None:
        """`found_kinds` grows while the passages are read."""
        self._finder, self._window = ClueFinder(catalogue), Window()
        self._found_kinds = found_kinds
        self._searched: set[bytes] = set()
        self._bytes_of_shapes = 0
        self._clues: dict[bytes, Clue] = defaultdict(Clue)  # by shape
        self._gists: set[int] = set()  # the hashes of what was read
        self._done = 0  # the index in the window before which all passages were chosen
        self._after_failure = self._after_passage = 0  # line numbers

    def add(self, block: bytes) -> Iterator[Passage | Repeat]:
        """The passages of the previous block, now that the lines on both of its sides are known."""
        start = len(self._window.lines)
        self._window.extend(block)
        self._search(start)
        yield from self._choose(range(self._done, start))
        self._window.drop(self._done)
        self._done = start - self._done
        self._forget()
        if not block.endswith(b"\n"):  # the log ends, or its last line goes on in the next block
            yield from self.finish()

    def finish(self) -> Iterator[Passage | Repeat]:
        yield from self._choose(range(self._done, len(self._window.lines)))
        self._window.start_again_at_the_last_line()
        self._done = self._after_failure = 0

    def _search(self, start: int) -> None:
        """Find the clues of the shapes that are new from this index on."""
        shapes = self._window.shapes
        places = dict(zip(shapes[start:], range(start, len(shapes)), strict=True))
        new = places.keys() - self._searched
        if not new:
            return
        self._searched |= new
        self._bytes_of_shapes += sum(map(len, new))
        indexes = {places[shape] for shape in new}
        for _ in range(NEIGHBOURS):
            indexes |= {index + 1 for index in indexes} | {index - 1 for index in indexes}
        chosen = sorted(index for index in indexes if 0 <= index < len(shapes))
        kinds = [kind for kind in SIGNS if kind != "exception" or kind not in self._found_kinds]
        self._finder.mark(
            self._window.text(chosen), kinds, lambda index: self._clues[shapes[chosen[index]]]
        )

    def _forget(self) -> None:
        if self._bytes_of_shapes > MOST_BYTES_OF_SHAPES or len(self._searched) > MOST_SHAPES:
            needed = self._clues.keys() & self._window.shapes
            self._clues = defaultdict(Clue, {shape: self._clues[shape] for shape in needed})
            self._searched, self._bytes_of_shapes = set(), 0
            self._window.roles.clear()
        if len(self._gists) > MOST_GISTS:
            self._gists.clear()

    def _choose(self, block: range) -> Iterator[Passage | Repeat]:
        window = self._window
        spans: list[range] = []
        failures: list[range] = []
        repeats: dict[Hashable, list[int]] = defaultdict(list)
        has_a_clue = map(self._clues.__contains__, window.shapes[block.start : block.stop])
        for index in compress(block, has_a_clue):
            clue = self._clues[window.shapes[index]]
            if clue.is_own_output:
                spans.append(window.around(index, index, LONGEST_OUTPUT))
            if clue.is_quoted:
                gist = self._gist_of_quote(index, clue)
                if clue.is_wrapped or self._is_new(gist):
                    spans.append(window.around(index, index, MARGIN))
                else:
                    repeats[gist].append(index)
            if window.first_line + index >= self._after_failure and self._may_matter(index, clue):
                lines = window.failure_at(index)
                self._after_failure = window.first_line + lines[-1] + 1
                if self._is_new(self._gist_of_failure(lines)):
                    failures.append(range(lines[0], lines[-1] + 1))
                    spans.append(window.around(lines[0], lines[-1], MARGIN))
        yield from self._parts(spans, failures, repeats.values())

    def _parts(
        self, spans: list[range], failures: list[range], repeats: Iterable[list[int]]
    ) -> Iterator[Passage | Repeat]:
        window = self._window
        in_failures = {window.first_line + index for span in failures for index in span}
        covered = set(range(self._after_passage - window.first_line))
        for span in _merged(spans):
            covered.update(span)
            numbers = range(window.first_line + span.start, window.first_line + span.stop)
            self._after_passage = numbers.stop
            text = window.text(span, in_full=self._clues)
            yield Passage(text, numbers.start, in_failures.intersection(numbers))
        for indexes in repeats:
            yield Repeat(to_plain_text(window.lines[indexes[0]]), len(set(indexes) - covered))

    def _may_matter(self, index: int, clue: Clue) -> bool:
        """Whether a failure in this line can change the answer."""
        window = self._window
        if clue.has_a_code and self._finder.code.search(window.lines[index]):
            return True
        if not (clue.is_suspect or clue.kinds) or window.is_inside_a_run(index):
            return False
        if clue.is_suspect:
            return bool(window.role(index)) or window.may_be_wrapped(index)
        # Of the failures that have no owner, the first of a kind is enough. But a crash or a
        # timeout can be explained by what came before it.
        is_wanted = any(kind == "crash" or kind not in self._found_kinds for kind in clue.kinds)
        if is_wanted or ("timeout" in clue.kinds and self._clues_before(index)):
            return window.role(index) not in ("", "logged")
        return False

    def _is_new(self, gist: Hashable) -> bool:
        known = len(self._gists)
        self._gists.add(hash(gist))
        return len(self._gists) > known

    def _gist_of_quote(self, index: int, clue: Clue) -> Hashable:
        window = self._window
        gist: list[Hashable] = [window.shapes[index]]
        if clue.before_numbers:
            gist += clue.numbers_in(to_plain_text(window.with_wrapped_number(index)))
        if clue.other_parts:
            near = letters_of(window.text(window.around(index, index, MARGIN)))
            gist += sorted(part for part in clue.other_parts if part in near)
        return tuple(gist)

    def _gist_of_failure(self, indexes: list[int]) -> Hashable:
        window, clues = self._window, self._clues
        shapes = [window.shapes[index] for index in indexes]
        with_codes = compress(indexes, (s in clues and clues[s].has_a_code for s in shapes))
        codes = [code for n in with_codes for code in self._finder.code.findall(window.lines[n])]
        return *shapes, *codes, frozenset(self._clues_before(indexes[0]))

    def _clues_before(self, index: int) -> list[bytes]:
        """The shapes that may explain a failure. It looks twice as far, for empty lines."""
        shapes, clues = self._window.shapes[max(index - 2 * LINES_BEFORE, 0) : index], self._clues
        return [s for s in shapes if s in clues and (clues[s].is_quoted or clues[s].is_suspect)]


def _merged(spans: list[range]) -> list[range]:
    merged: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged
