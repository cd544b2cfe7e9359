"""A file as people really have it, as blocks of UTF-8: unzipped, and out of UTF-16."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain
from typing import BinaryIO

from ..errors import InputError
from ..evidence.messages import COLOUR_CODE

LARGEST_INPUT = 8 << 30
DEEPEST = 100
BLOCK = 1 << 18

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROLS = bytes(set(range(32)) - set(b"\0\a\b\t\n\v\f\r\x1b"))
_NOT_UTF8 = re.compile("[\udc80-\udcff]+")
_BRACKETS = bytes.maketrans(b"{[]}", b"(())")
_NO_BRACKETS = bytes(set(range(256)) - set(b"{[]}"))
_ENDLESS_NUMBER = re.compile(rb"(?<!\d)\d{400,}")
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*"?', re.DOTALL)


class Source:
    def __init__(self, file: BinaryIO, on_read: Callable[[int], None] = lambda size: None) -> None:
        self.cut_short = False  # a gzip stream that ends early or is damaged
        self._is_zipped = False
        self._on_read = on_read
        blocks = self._unzipped(file)
        first = next(blocks, b"")
        blocks = _as_utf8(first, chain([first], blocks))
        self.head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        self._rest = blocks

    def __iter__(self) -> Iterator[bytes]:
        return chain([self.head], self._rest)

    def look_ahead(self, size: int) -> bool:
        """Grow `head` past `size`. True if it now holds the whole input."""
        parts, length = [self.head], len(self.head)
        while length <= size and (block := next(self._rest, None)) is not None:
            parts.append(block)
            length += len(block)
        self.head = b"".join(parts)
        return length <= size

    def is_damaged(self) -> bool:
        """This uses up the rest of a gzip stream, whose checksum is at its end."""
        for _ in self._rest if self._is_zipped else ():
            pass
        return self.cut_short

    def _unzipped(self, file: BinaryIO) -> Iterator[bytes]:
        magic = file.read(2)
        stream: io.BufferedIOBase = io.BufferedReader(Joined([magic], file))
        if magic == b"\x1f\x8b":
            self._is_zipped = True
            _refuse_a_bomb(file)
            stream = gzip.GzipFile(fileobj=stream)
        elif _size_of(file) > LARGEST_INPUT:
            raise _too_large()
        total = 0
        while block := self._read(stream):
            total += len(block)
            if total > LARGEST_INPUT:
                raise _too_large()
            self._on_read(total)
            yield block

    def _read(self, stream: io.BufferedIOBase) -> bytes:
        parts, size = [], 0
        try:
            while size < BLOCK and not self.cut_short and (part := stream.read1(BLOCK)):
                parts.append(part)
                size += len(part)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self.cut_short = True
        return b"".join(parts)


class Joined(io.RawIOBase):
    """Blocks, and then perhaps a file, to be read as one file."""

    def __init__(self, blocks: Iterable[bytes], file: BinaryIO | None = None) -> None:
        rest = iter(lambda: file.read(BLOCK), b"") if file else ()
        self._blocks = (memoryview(block) for block in chain(blocks, rest) if block)
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: bytearray | memoryview) -> int:  # type: ignore[override]
        self._left = self._left or next(self._blocks, self._left)
        taken, self._left = self._left[: len(buffer)], self._left[len(buffer) :]
        buffer[: len(taken)] = taken
        return len(taken)


def _too_large() -> InputError:
    return InputError("it is larger than 8 GiB, the most that is read")


def _size_of(file: BinaryIO) -> int:
    try:
        return os.fstat(file.fileno()).st_size
    except OSError:
        return 0


def _refuse_a_bomb(file: BinaryIO) -> None:
    """Where a file's start unzips at a rate that would pass the limit, measure it unread."""
    size = _size_of(file)
    if size * 1100 < LARGEST_INPUT or not file.seekable():  # deflate reaches about 1032 to 1
        return
    place, total = file.tell(), 0
    file.seek(0)
    try:
        with gzip.GzipFile(fileobj=file) as unzipped:
            while total / max(file.tell(), 1) * size > LARGEST_INPUT or total < 1 << 25:
                if not (length := len(unzipped.read(1 << 22))):
                    break
                if (total := total + length) > LARGEST_INPUT:
                    raise _too_large()
    except (EOFError, zlib.error, gzip.BadGzipFile):
        pass  # the real reading meets the same damage
    file.seek(place)


def _as_utf8(first: bytes, blocks: Iterator[bytes]) -> Iterator[bytes]:
    encoding = next((name for mark, name in _MARKS.items() if first.startswith(mark)), None)
    even, odd = first[0:4096:2], first[1:4096:2]
    if encoding is None and odd.count(0) > 0.6 * len(odd) > 6 * even.count(0):
        encoding = "utf-16-le"
    elif encoding is None and even.count(0) > 0.6 * len(even) > 6 * odd.count(0):
        encoding = "utf-16-be"
    if encoding is None:
        return blocks
    return (text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))


def is_binary(head: bytes) -> bool:
    # A crash on a network file system leaves runs of NUL in a good log.
    sample = re.sub(rb"\0+", b"\1", head[: 1 << 20])[:8192]
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return controls > 1 + 0.04 * len(sample) or sample == b"\1"


def to_text(data: bytes) -> str:
    """Without colour codes. Bytes that are not UTF-8 are read as GBK, or else as Latin-1."""
    text = _NOT_UTF8.sub(_guess, data.decode("utf-8", "surrogateescape"))
    return COLOUR_CODE.sub("", text).replace("\0", "").replace("\b", "")


def _guess(run: re.Match[str]) -> str:
    data = run[0].encode("utf-8", "surrogateescape")
    try:
        return data.decode("gbk")
    except UnicodeDecodeError:
        return data.decode("latin-1")


def refuse_deep_json(data: bytes, depth: int = 0) -> None:
    """`data` starts outside a string, `depth` levels down."""
    # Brackets in strings can mislead the quick count, so the exact one has the last word.
    if depth + _depth(data) > DEEPEST and depth + _depth(_STRING.sub(b"", data)) > DEEPEST:
        raise too_deep()


class DamagedJsonError(Exception):
    """With the parser's words."""


def json_events(blocks: Iterable[bytes]) -> Iterator[tuple[str, object]]:
    """Each scalar of a JSON document of any size, with its path as ijson spells it."""
    import ijson

    # ijson's C parser crashes on an integer of thousands of digits.
    safe = (_ENDLESS_NUMBER.sub(b"1", block) for block in blocks)
    steps, depth = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}, 0
    try:
        for path, kind, value in ijson.parse(io.BufferedReader(Joined(safe))):
            if (depth := depth + steps.get(kind, 0)) > DEEPEST:
                raise too_deep()
            if kind != "map_key":
                yield path, value
    except (ijson.JSONError, UnicodeDecodeError, ArithmeticError) as error:
        said = error.args[0] if error.args else ""
        words = said.decode("ascii", "replace") if isinstance(said, bytes) else str(error)
        raise DamagedJsonError(words.partition("\n")[0]) from error


def too_deep() -> InputError:
    return InputError(f"its JSON is nested more than {DEEPEST} deep, the most that is read")


def _depth(data: bytes) -> int:
    # Dropping ")(" joins neighbours at one level, and leaves the greatest depth as it was.
    brackets = data.translate(_BRACKETS, _NO_BRACKETS)
    for _ in range(6):  # as deep as usual events are
        brackets = brackets.replace(b")(", b"")
    return max(accumulate(1 if bracket == 40 else -1 for bracket in brackets), default=0)
