"""Find the lines of a log that may change its answer. The search is quick, and finds too many."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from ..evidence.incidents import EXIT_BY_A_SIGNAL, SIGNS, shows_an_exception
from ..evidence.messages import GAP
from ..evidence.owners import BEFORE_A_CODE, LOADER_WORDS, signs_of
from ..knowledge.catalogue import Catalogue
from ..model.incident import IncidentKind
from .incidents import OPENMP_ERROR
from .letters import filter_for, letters_by_line
from .own_output import QUICK_SIGNS
from .setups import BETWEEN, VERSION, names_with_versions

_WORD_BEFORE_A_NUMBER = re.compile(rf"([^\W\d_]+|^)[\W_]*(?:\d|{re.escape(GAP)}$)")


@dataclass(slots=True)
class Clue:
    """What the lines of one shape may contain."""

    is_quoted: bool = False  # a known message or a version
    is_wrapped: bool = False  # a message that goes on in the next line
    other_parts: frozenset[bytes] = frozenset()  # of its messages, which are not in it
    before_numbers: frozenset[str] = frozenset()  # the words before its codes and versions
    is_own_output: bool = False
    is_suspect: bool = False  # a word, a frame or a library that gives a failure an owner
    has_a_code: bool = False  # a number that may do the same
    kinds: frozenset[IncidentKind] = frozenset()  # a failure of one of these kinds

    def numbers_in(self, line: str) -> list[str]:
        return _numbers_after(self.before_numbers).findall(line.lower())


ClueAt = Callable[[int], Clue]  # takes the index of a line


class ClueFinder:
    def __init__(self, catalogue: Catalogue) -> None:
        known = catalogue.components()
        codes = {code for each in known for code in each.component.codes}
        numbered = {code for code in codes if re.search(r"\d", code)}
        self.code = re.compile("|".join([*map(re.escape, numbered), EXIT_BY_A_SIGNAL]).encode())
        self._forms_of_codes = {
            *(rf"{word}(?: is)?\W{{0,4}}\d" for word in BEFORE_A_CODE),
            *(re.sub(r"\d", r"\\d", re.escape(c.lower())) for c in numbered if not c.isdigit()),
        }
        self._filter = filter_for(tuple(catalogue.messages()))
        suspects = signs_of(known).union(codes - numbered, LOADER_WORDS, [OPENMP_ERROR])
        self._suspects = _without_longer_forms(suspects)
        self._names = {
            spelling.lower()
            for names in names_with_versions(catalogue).values()
            for name in names
            for spelling in (name, name.replace("-", "_"))
        }

    def mark(self, text: str, kinds: Collection[IncidentKind], clue_at: ClueAt) -> None:
        """Fill in the clue of each line that has one. `kinds` are the failures to look for."""
        for lines in letters_by_line(text):
            self._mark_messages(lines, clue_at)
        text = text.replace("\\", "/")
        words = " ".join(set(text.split()))  # each is searched once, however many lines have it
        self._mark_numbers(text.lower(), words.lower(), clue_at)
        for index in _lines_with(QUICK_SIGNS, text, words):
            clue_at(index).is_own_output = True
        for index in _lines_with(self._suspects, text, words):
            clue_at(index).is_suspect = True
        texts = text.split("\n")
        for kind in kinds:
            for index in set(_lines_with(SIGNS[kind], text, words)):
                if kind != "exception" or shows_an_exception(texts[index]):
                    clue_at(index).kinds |= {kind}

    def _mark_messages(self, lines: list[bytes], clue_at: ClueAt) -> None:
        letters, ends = b"".join(lines), list(accumulate(map(len, lines)))
        for key in self._filter.keys_in(letters):
            messages = self._filter.messages[key]
            parts = {part for message in messages for part in self._filter.parts[message]}
            words = {word for m in messages for word in _WORD_BEFORE_A_NUMBER.findall(m.lower())}
            starts = (found.start() for found in re.finditer(re.escape(key), letters))
            last_starts = {bisect_right(ends, start): start for start in starts}
            for index, start in last_starts.items():
                clue = clue_at(index)
                clue.is_quoted = True
                clue.is_wrapped |= start + len(key) > ends[index]
                clue.other_parts |= {part for part in parts if part not in lines[index]}
                clue.before_numbers |= words

    def _mark_numbers(self, text: str, words: str, clue_at: ClueAt) -> None:
        for name in filter(words.__contains__, self._names):
            for index in _lines_that_match(rf"{re.escape(name)}{BETWEEN}{VERSION}", text):
                clue_at(index).is_quoted = True
                clue_at(index).before_numbers |= {name}
        for form in self._forms_of_codes:
            for index in _lines_that_match(form, text):
                clue_at(index).has_a_code = True


@cache
def _numbers_after(words: frozenset[str]) -> re.Pattern[str]:
    """A version, a code, or two numbers as in `HTTP/1.1" 500`."""
    word = "|".join(map(re.escape, words))
    return re.compile(rf"(?:{word})(?: +version)?[\W_]{{0,64}}v?(\d[\w.+]*(?:\W{{1,3}}\d+)?)")


def _without_longer_forms(signs: set[str]) -> list[str]:
    """The search for `profile` also finds `start_profile`."""
    return [sign for sign in signs if sum(map(sign.__contains__, signs)) == 1]


def _lines_with(signs: Iterable[str], text: str, words: str) -> Iterator[int]:
    for sign in (sign.replace("\\", "/") for sign in signs):
        parts = sign.split()
        # One character is searched many times faster than a word.
        if all(map(words.__contains__, [*"".join(parts), *parts])):
            yield from _lines_that_match(re.escape(sign), text)


def _lines_that_match(pattern: str, text: str) -> Iterator[int]:
    index = counted = 0
    for found in re.finditer(pattern, text):
        index += text.count("\n", counted, found.start())
        counted = found.start()
        yield index
