"""Keep the lines of a log that hold a known message, in one pass and constant memory.

Matching with care is slow, so a sieve comes first. It reduces a block to its letters, cuts them
into words of eight, and asks a set which of those belong to a message. Only the messages that
pass are searched for.
"""

import re
import string
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ..evidence.messages import COLOUR_CODE, LABELS, Hit, parts_of, search_all
from ..model.snapshot import Excerpt
from .source import BLOCK, to_text

WORD = 8
OVERLAP = 2048  # a wrapped message may straddle two blocks
CAREFUL_BLOCKS = 8  # for each message; after them, its repeats are only counted
MOST_VARIANTS = 6
LONGEST_EXCERPT = 700

_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_NOT_LETTERS = bytes(set(range(256)) - set(string.ascii_letters.encode()))
_COLOUR = re.compile(COLOUR_CODE.pattern.encode())


def _letters(data: bytes) -> bytes:
    return data.translate(_LOWER, _NOT_LETTERS)


def _letters_of_lines(block: bytes) -> bytes:
    """Less colour codes and prefixes. Most of the time goes here, so only likely ones are tried."""
    plain = _COLOUR.sub(b"", block) if b"\x1b" in block else block
    likely = "|".join(label for label, sign in LABELS.items() if sign.encode() in plain)
    return _letters(re.sub(rf"\n(?:{likely}){{1,8}}".encode(), b"\n", plain) if likely else plain)


class _Sieve:
    def __init__(self, messages: Sequence[str]) -> None:
        self.parts = {m: [_letters(part.encode()) for part in parts_of(m)] for m in messages}
        self.keys = {message: max(parts, key=len) for message, parts in self.parts.items()}
        self._short = [message for message, key in self.keys.items() if len(key) < 2 * WORD - 1]
        # For each of the eight ways in which a key can lie, its words, filed under the first.
        self._ways: dict[int, list[tuple[str, set[int]]]] = {}
        for message, key in self.keys.items():
            for shift in range(WORD) if message not in self._short else ():
                words = _words(key[shift:])
                self._ways.setdefault(words[0], []).append((message, set(words)))
        self._all = {word for ways in self._ways.values() for _, way in ways for word in way}

    def passed(self, letters: bytes) -> set[str]:
        met = self._all.intersection(_words(letters))
        likely = {m for word in met for m, way in self._ways.get(word, ()) if way <= met}
        return likely.union(self._short)


def _words(letters: bytes) -> Sequence[int]:
    return memoryview(letters)[: len(letters) // WORD * WORD].cast("Q")


_sieve_for = lru_cache(maxsize=4)(_Sieve)


def find_excerpts(blocks: Iterable[bytes], messages: Sequence[str]) -> list[Excerpt]:
    sieve, found = _sieve_for(tuple(messages)), _Found()
    careful: Counter[str] = Counter()
    for first_line, block, repeated in _overlapping(blocks):
        letters = _letters_of_lines(block)
        wanted = []
        for message in sieve.passed(letters):
            if careful[message] >= CAREFUL_BLOCKS and message in found.last_line:
                start = len(_letters_of_lines(block[:repeated]))
                found.add_repeats(message, letters.count(sieve.keys[message], start))
            elif all(part in letters for part in sieve.parts[message]):
                careful[message] += 1
                wanted.append(message)
        if wanted:
            text = to_text(block)
            lines = text.split("\n")
            for message, hit in search_all(text, wanted):
                found.add(message, hit, lines, first_line)
    return found.excerpts()


def _overlapping(blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes, int]]:
    """Each block with the number of its first line, and how many bytes repeat the one before."""
    line, carried = 1, b""
    for large in blocks:
        for start in range(0, len(large), 2 * BLOCK):
            block = carried + large[start : start + 2 * BLOCK]
            yield line, block, len(carried)
            cut = max(0, len(block) - OVERLAP)
            cut = block.rfind(b"\n", max(0, cut - OVERLAP), cut) + 1 or cut
            line += block.count(b"\n", 0, cut)
            carried = block[cut:]


class _Found:
    """The first line of each message, and of each code that follows it, with a count."""

    def __init__(self) -> None:
        self.last_line: dict[str, int] = {}
        self._variants: dict[str, dict[str, tuple[int, str]]] = {}
        self._counts: Counter[tuple[str, str]] = Counter()

    def add(self, message: str, hit: Hit, lines: list[str], first_line: int) -> None:
        line = first_line + hit.first_line
        text = "\n".join(each.rstrip() for each in lines[hit.first_line : hit.last_line + 1])
        text = text if len(text) <= LONGEST_EXCERPT else hit.shown
        variants = self._variants.setdefault(message, {})
        code = re.split(r"\D", hit.tail)[0][:6]
        if line <= self.last_line.get(message, 0):
            # Met again in the overlap, where a line that the last block cut short is whole.
            for earlier in [known for known, (at, _) in variants.items() if at == line]:
                variants[earlier] = line, text
            return
        self.last_line[message] = line
        if code in variants or len(variants) < MOST_VARIANTS:
            variants.setdefault(code, (line, text))
            self._counts[message, code] += 1

    def add_repeats(self, message: str, count: int) -> None:
        self._counts[message, next(iter(self._variants[message]))] += count

    def excerpts(self) -> list[Excerpt]:
        by_place: dict[tuple[int, str], int] = {}
        for message, variants in self._variants.items():
            for code, place in variants.items():
                by_place[place] = min(by_place.get(place, sys.maxsize), self._counts[message, code])
        return [Excerpt(line, text, count) for (line, text), count in sorted(by_place.items())]
