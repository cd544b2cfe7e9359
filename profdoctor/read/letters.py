"""Find quickly where a text may contain a known message.

Exact matching is slow. This filter reduces a text to its letters, cuts them into words of eight
letters, and looks these up in a set of the words of all messages.
"""

import re
import string
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from ..evidence.messages import LABELS, parts_of
from ..evidence.readings import BREAK

WORD = 8

_WIDE_SPACE = re.compile(r"[^\S\x00-\x7f]")
# All that is not ASCII counts as a letter.
_NOT_LETTERS = bytes(set(range(128)) - set(string.ascii_letters.encode()))
_ENDS_OF_FIELDS = b"])|>:0123456789"  # a prefix ends with one of these
_INSIDE_FIELDS = _NOT_LETTERS.translate(None, _ENDS_OF_FIELDS + b"\n")
_ENDS_TO_SPACES = bytes.maketrans(_ENDS_OF_FIELDS, b" " * len(_ENDS_OF_FIELDS))


def letters_of(text: str) -> bytes:
    return _lowered(text).translate(None, _NOT_LETTERS)


def letters_by_line(text: str) -> Iterator[list[bytes]]:
    """The readings of a text. A prefix can stand in the middle of a wrapped message.

    The first has the whole lines, and the next lacks the known prefixes. The last also lacks the
    fields that start the line above too, which may be a prefix of another form.
    """
    for reading in dict.fromkeys([text, _without_known_prefixes(text)]):
        fields = _lowered(reading).translate(_ENDS_TO_SPACES, _INSIDE_FIELDS)
        yield fields.translate(None, b" ").split(b"\n")
    lines = [line.split() for line in fields.split(b"\n")]
    yield [_rest(above, line) for above, line in pairwise([[], *lines])]


def _without_known_prefixes(text: str) -> str:
    """Like PREFIXES, but quicker: it tries only the forms that the text can contain."""
    forms = "|".join(form for form, character in LABELS.items() if character in text)
    return re.sub(rf"\n(?:{forms}){{1,8}}", "\n", "\n" + text)[1:] if forms else text


def _rest(above: list[bytes], fields: list[bytes]) -> bytes:
    shared = 0
    for first, second in zip(above, fields, strict=False):
        if first != second:
            break
        shared += 1
    return b"".join(fields[shared:])


def _lowered(text: str) -> bytes:
    plain = text if text.isascii() else _WIDE_SPACE.sub(" ", text)
    return plain.lower().encode(errors="replace")


class LetterFilter:
    """A message's key is the letters of its longest part."""

    def __init__(self, messages: Sequence[str]) -> None:
        self.parts = {m: [letters_of(part) for part in parts_of(m)] for m in messages}
        self.messages: dict[bytes, list[str]] = {}
        for message, parts in self.parts.items():
            self.messages.setdefault(max(parts, key=len), []).append(message)
        self._short = [key for key in self.messages if len(key) < 2 * WORD - 1]
        # A key can start at eight offsets within a word. For each offset, the words of the key are
        # stored under the first of them.
        self._alignments: dict[int, list[tuple[bytes, set[int]]]] = {}
        self._all: set[int] = set()
        for key in self.messages.keys() - self._short:
            for shift in range(WORD):
                words = _words(key[shift:])
                self._alignments.setdefault(words[0], []).append((key, set(words)))
                self._all.update(words)

    def keys_in(self, letters: bytes) -> list[bytes]:
        present = self._all.intersection(_words(letters))
        likely = {
            key
            for word in present
            for key, alignment in self._alignments.get(word, ())
            if alignment <= present
        }
        return [key for key in [*sorted(likely), *self._short] if key in letters]

    def messages_in(self, text: str) -> list[str]:
        readings = [b"".join(lines) for lines in letters_by_line(text.replace(BREAK, "\n"))]
        letters = b"".join(dict.fromkeys(readings))
        likely = (message for key in self.keys_in(letters) for message in self.messages[key])
        return [m for m in likely if all(part in letters for part in self.parts[m])]


def _words(letters: bytes) -> Sequence[int]:
    return memoryview(letters)[: len(letters) // WORD * WORD].cast("Q")


filter_for = lru_cache(maxsize=4)(LetterFilter)
