"""Read a file in blocks, within size limits. Decompress gzip, xz, bzip2 and Zstandard."""

import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import chain
from typing import Any, BinaryIO

from ..errors import InputError
from ..language import tr

LARGEST_INPUT = 8 << 30
BLOCK = 1 << 18
# gzip cannot exceed this ratio. In the other formats, a few kilobytes can take minutes to unpack.
HIGHEST_RATIO, RATIO_APPLIES_FROM = 2000, 1 << 26
ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# For the first bytes of a file: the name of the format, and the module that opens it.
FORMATS = {
    rb"\x1f\x8b": ("gzip", "gzip"),
    rb"\xfd7zXZ\0": ("xz", "lzma"),
    rb"BZh\d(1AY&SY|\x17rE8P)": ("bzip2", "bz2"),
    rb"\x28\xb5\x2f\xfd": ("Zstandard", ZSTD),
}


class TooLargeError(InputError):
    def __init__(self, why: str = "") -> None:
        super().__init__(why or tr("it is larger than 8 GiB, which is the limit"))


class Decompressed:
    def __init__(self, file: BinaryIO, on_read: Callable[[int], None]) -> None:
        self.cut_short = False  # its compressed stream ends early or is damaged
        self._on_read = on_read
        start = file.read(10)
        self.format, module = _format_of(start)
        self._is_too_large = not self.format and _size_of(file) > LARGEST_INPUT
        self._raw = BlockReader([start], file)
        self._stream: Any = io.BufferedReader(self._raw)
        self._damage_errors: tuple[type[Exception], ...] = ()
        if self.format:
            library = library_for(module, self.format)
            own = [getattr(library, name, EOFError) for name in ("LZMAError", "ZstdError")]
            self._damage_errors = (EOFError, OSError, zlib.error, *own)
            self._refuse_if_too_large(file, library)
            self._stream = library.open(self._stream)

    def __iter__(self) -> Iterator[bytes]:
        total = 0
        while block := self._read():
            total += len(block)
            _refuse_too_much(total, self._raw.size_read)
            self._on_read(total)
            yield block
            if self._is_too_large:  # the first block may show that the rest is not needed
                raise TooLargeError

    def _read(self) -> bytes:
        parts, size = [], 0
        try:
            while size < BLOCK and not self.cut_short and (part := self._stream.read1(BLOCK)):
                parts.append(part)
                size += len(part)
        except self._damage_errors:
            self.cut_short = True
        return b"".join(parts)

    def _refuse_if_too_large(self, file: BinaryIO, library: Any) -> None:
        """If the start of a file suggests that it exceeds the limit, measure it before parsing."""
        size = _size_of(file)
        if size * HIGHEST_RATIO < LARGEST_INPUT or not file.seekable():
            return
        place, total = file.tell(), 0
        file.seek(0)
        try:
            with library.open(file) as unzipped:
                while total / max(file.tell(), 1) * size > LARGEST_INPUT or total < 1 << 25:
                    if not (length := len(unzipped.read(1 << 22))):
                        break
                    total += length
                    _refuse_too_much(total, file.tell())
        except self._damage_errors:
            pass  # the normal reading finds the same damage
        file.seek(place)


def _format_of(start: bytes) -> tuple[str, str]:
    for magic, (name, module) in FORMATS.items():
        if re.match(magic, start):
            return name, module
    return "", ""


def library_for(module: str, format: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            tr("this Python was built without {format}: unpack it first", format=format)
        ) from error


def _refuse_too_much(unzipped: int, zipped: int) -> None:
    if unzipped > LARGEST_INPUT:
        raise TooLargeError
    if unzipped > max(RATIO_APPLIES_FROM, zipped * HIGHEST_RATIO):
        raise TooLargeError(
            tr(
                "it unzips to more than {limit} times its size: unpack it first",
                limit=HIGHEST_RATIO,
            )
        )


def _size_of(file: BinaryIO) -> int:
    try:
        return os.fstat(file.fileno()).st_size
    except (OSError, AttributeError):  # a file inside an archive has no file descriptor
        return 0


class BlockReader(io.RawIOBase):
    """A readable file that consists of `blocks`, followed by the rest of `file`."""

    def __init__(self, blocks: Iterable[bytes], file: BinaryIO | None = None) -> None:
        rest = iter(lambda: file.read(BLOCK), b"") if file else ()
        self._blocks = (memoryview(block) for block in chain(blocks, rest) if block)
        self._unread = memoryview(b"")
        self.size_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: bytearray | memoryview) -> int:  # type: ignore[override]
        self._unread = self._unread or next(self._blocks, self._unread)
        taken, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        buffer[: len(taken)] = taken
        self.size_read += len(taken)
        return len(taken)
