"""Read a file as blocks of bytes. It is decompressed, and converted from UTF-16 or UTF-32."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain
from typing import BinaryIO

from ..errors import InputError
from ..language import tr
from ..text.decoding import WIDE, encoding_of
from ..text.patterns import regex
from .compression import BlockReader, Decompressed

DEEPEST = 100

_CONTROLS = bytes(set(range(32)) - set(b"\0\a\b\t\n\v\f\r\x1b"))
# A byte order mark, or letters with NUL bytes between them, which other text never has.
_WIDE_TEXT = regex(rb"\A\xff\xfe|\A\xfe\xff|(?:[ -~]\0{1,3}){8}")
# Formats of checkpoints, arrays and images. Some begin with so much text that they pass for a log.
_DATA = regex(
    rb"\x93NUMPY|\x80[\x02-\x05]|GGUF|\x89(PNG|HDF)|\xff\xd8\xff|%PDF-|\x7fELF|PAR1|ARROW1"
    rb"|SQLite format 3\0|(?!\0{4}).{4}\0{4}\{\""  # the last is safetensors
    rb"|PK\x03\x04.{26}[^\0]{0,255}?(/data\.pkl|/data/0FB|\.npy)",
    re.DOTALL,
)
_BRACKETS = bytes.maketrans(b"{[]}", b"(())")
_NO_BRACKETS = bytes(set(range(256)) - set(b"{[]}"))
_ENDLESS_NUMBER = regex(rb"(?<!\d)\d{400,}")
_STRING = regex(rb'"(?:[^"\\]|\\.)*"?', re.DOTALL)


class Source:
    def __init__(self, file: BinaryIO, on_read: Callable[[int], None] = lambda size: None) -> None:
        self._decompressed = Decompressed(file, on_read)
        self.compression = self._decompressed.format
        rest = iter(self._decompressed)
        first = next(rest, b"")
        self.start = first[:4096]  # before any conversion
        self.archive = _archive_format(first)
        self.is_data = bool(_DATA.match(first))
        blocks: Iterator[bytes] = chain([first], rest)
        is_wide = _WIDE_TEXT.search(self.start) and not (self.archive or self.is_data)
        self.is_plain_utf_8 = not (is_wide or first.startswith(codecs.BOM_UTF8))
        if is_wide:
            texts = codecs.iterdecode(blocks, encoding_of(self.start, WIDE), "replace")
            blocks = (text.encode() for text in texts)
        self.head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        self._rest = blocks

    @property
    def cut_short(self) -> bool:
        """Whether its compressed stream ends early or is damaged."""
        return self._decompressed.cut_short

    def __iter__(self) -> Iterator[bytes]:
        return chain([self.head], self._rest)

    def look_ahead(self, size: int) -> bool:
        """Read until `head` is longer than `size`. True if it now contains the complete input."""
        parts, length = [self.head], len(self.head)
        while length <= size and (block := next(self._rest, None)) is not None:
            parts.append(block)
            length += len(block)
        self.head = b"".join(parts)
        return length <= size

    def is_damaged(self) -> bool:
        """This consumes the rest of a compressed stream, because the checksum is at its end."""
        if self.compression:
            for _ in self._rest:
                pass
        return self.cut_short


def _archive_format(start: bytes) -> str:
    if start.startswith(b"PK\3\4"):
        return "zip"
    return "tar" if start[257:262] == b"ustar" else ""


def is_binary(head: bytes) -> bool:
    # A crash on a network file system leaves runs of NUL in a good log.
    sample = re.sub(rb"\0+", b"\1", head[: 1 << 20])[:8192]
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return controls > 1 + 0.04 * len(sample) or sample == b"\1"


def refuse_deep_json(data: bytes, depth: int = 0) -> None:
    """`data` starts outside a string, `depth` levels down."""
    # Brackets in strings can make the quick count too high, so the exact count confirms it.
    if depth + _depth(data) > DEEPEST and depth + _depth(_STRING.sub(b"", data)) > DEEPEST:
        raise too_deep()


class DamagedJsonError(Exception):
    """Its message is that of the parser."""


def json_events(blocks: Iterable[bytes]) -> Iterator[tuple[str, object]]:
    """Yield each scalar of a JSON document of any size, with its path in ijson's notation."""
    import ijson

    # ijson's C parser crashes on an integer of thousands of digits.
    safe = (_ENDLESS_NUMBER.sub(b"1", block) for block in blocks)
    steps, depth = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}, 0
    try:
        for path, kind, value in ijson.parse(io.BufferedReader(BlockReader(safe))):
            depth += steps.get(kind, 0)
            if depth > DEEPEST:
                raise too_deep()
            if kind != "map_key":
                yield path, value
    except (ijson.JSONError, UnicodeDecodeError, ArithmeticError) as error:
        first_argument = error.args[0] if error.args else ""
        message = (
            first_argument.decode("ascii", "replace")
            if isinstance(first_argument, bytes)
            else str(error)
        )
        raise DamagedJsonError(message.partition("\n")[0]) from error


def too_deep() -> InputError:
    return InputError(
        tr(
            "its JSON is nested more than {limit} levels deep, which is the limit",
            limit=DEEPEST,
        )
    )


def _depth(data: bytes) -> int:
    # Removing ")(" joins neighbours at one level, and does not change the greatest depth.
    brackets = data.translate(_BRACKETS, _NO_BRACKETS)
    for _ in range(6):  # the depth of usual events
        brackets = brackets.replace(b")(", b"")
    return max(accumulate(1 if bracket == 40 else -1 for bracket in brackets), default=0)
