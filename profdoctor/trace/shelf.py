"""Keep more data than fits in memory, and sort it."""

import contextlib
import tempfile
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from ..errors import InputError
from ..language import tr

IN_MEMORY = 1 << 21
RUN, PIECE = 1 << 15, 1 << 9  # how many rows are sorted, and stored, at a time

Row = tuple[Any, ...]

_encode = msgspec.msgpack.Encoder().encode
_decode_rows = msgspec.msgpack.Decoder(list[tuple]).decode  # type: ignore[type-arg]


class NoRoomError(InputError):
    pass


class Place(NamedTuple):
    offset: int
    size: int


class Shelf:
    """Its file has no name, so nothing is left behind, however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        self._size = 0

    def put(self, data: bytes) -> Place:
        try:
            self._file.seek(self._size)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            problem = tr("cannot write a temporary file: {why}", why=error.strerror or error)
            raise NoRoomError(
                tr("{problem}. Set TMPDIR to a folder with more room", problem=problem)
            ) from error
        self._size += len(data)
        return Place(self._size - len(data), len(data))

    def get(self, place: Place) -> bytes:
        self._file.seek(place.offset)
        return self._file.read(place.size)

    def close(self) -> None:
        with contextlib.suppress(OSError):  # it tries again what a full disk has refused
            self._file.close()


class SortedRows:
    """Append rows of numbers to `rows`, and call `store()` now and then."""

    def __init__(self, shelf: Shelf) -> None:
        self.rows: list[Row] = []
        self._shelf = shelf
        self._pieces: list[tuple[Row, Place]] = []  # each with its first row

    def store(self) -> None:
        if len(self.rows) >= RUN:
            self.rows.sort()
            for start in range(0, len(self.rows), PIECE):
                piece = self.rows[start : start + PIECE]
                self._pieces.append((piece[0], self._shelf.put(_encode(piece))))
            self.rows.clear()

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(self._sorted_parts())

    def _sorted_parts(self) -> Iterator[list[Row]]:
        """No later piece has a row before its first one, so all rows before that are final."""
        waiting, enough = self.rows.copy(), 0
        for first, place in sorted(self._pieces):
            if len(waiting) >= enough:
                waiting.sort()
                final = bisect_left(waiting, first)
                yield waiting[:final]
                del waiting[:final]
                enough = 2 * len(waiting) + PIECE
            waiting += _decode_rows(self._shelf.get(place))
        waiting.sort()
        yield waiting
