"""Write recordings as one JSON file, which appears whole or not at all."""

import contextlib
import gzip
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import IO, BinaryIO

import msgspec

from ..errors import UsageError
from ..files.compression import ZSTD
from ..language import tr
from ..model.repair import Change
from ..trace.header import BASE_TIME, EVENTS, Header
from ..trace.history import KEY, History, Part
from .recording import SEPARATOR, Recording, encode

CLOSING = b"\n]}\n"
SHARED_KEYS = ("schemaVersion", "displayTimeUnit", BASE_TIME)  # a merged trace has only these
GZIP_LEVEL = 4  # a higher one takes twice the time, and saves a tenth
OTHER_COMPRESSIONS = {".xz": "lzma", ".bz2": "bz2", ".zst": ZSTD}


def changes_of(recordings: Sequence[Recording]) -> Counter[Change]:
    merged: Counter[Change] = Counter({"merged-traces": len(recordings)} if recordings[1:] else {})
    return sum((recording.changes for recording in recordings), merged)


def parts_of(recordings: Sequence[Recording]) -> list[Part]:
    present = [part for recording in recordings for part in recording.history.parts]
    return present + [part for recording in recordings for part in recording.absent]


def size_of(recordings: Sequence[Recording]) -> int:
    events = sum(recording.events.size for recording in recordings) - len(SEPARATOR)
    return len(_opening_of(recordings)) + events + len(CLOSING)


def blocks_of(recordings: Sequence[Recording], activity: str) -> Iterator[bytes]:
    yield _opening_of(recordings)
    separator = b""
    for recording in recordings:
        for text in recording.events.texts(activity):
            yield separator + text
            separator = SEPARATOR
    yield CLOSING


def _opening_of(recordings: Sequence[Recording]) -> bytes:
    """All keys come first, so a reader knows the history before it meets an event."""
    header = recordings[0].header
    if recordings[1:]:
        header = {key: header[key] for key in SHARED_KEYS if key in header}
    # HTA finds the rank only if a space follows its colon.
    lines = [
        b"%s: %s" % (encode(key), msgspec.json.format(value, indent=0))
        for key, value in (header | _history_of(recordings)).items()
    ]
    return b"{\n%s\n" % b",\n".join([*lines, b'"%s": [' % EVENTS.encode()])


def _history_of(recordings: Sequence[Recording]) -> Header:
    """A trace that needed no change gets none."""
    histories = [recording.history for recording in recordings]
    changes = Counter[str](changes_of(recordings))
    for history in histories:
        changes.update(history.changes)
    parts = parts_of(recordings)
    if not changes and not any(part.damage for part in parts):
        return {}
    lanes = [lane for history in histories for lane in history.added_lanes]
    return {KEY: encode(History(parts, dict(sorted(changes.items())), lanes))}


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise UsageError(
            tr("{path} exists, and no file is replaced. Name another one with --to.", path=path)
        )


def write(recordings: Sequence[Recording], path: Path) -> None:
    """The partial file is hidden, and has a name that no viewer takes for a trace."""
    partial = path.with_name(f".{path.name[:60]}.{os.getpid()}.part")
    try:
        with partial.open("xb") as file:
            with _compressing(file, path.suffix.lower()) as stream:
                stream.writelines(blocks_of(recordings, tr("writing {path}", path=path)))
            file.flush()
            os.fsync(file.fileno())  # a network file system may report a full disk only now
        refuse_existing(path)
        partial.rename(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _compressing(file: BinaryIO, suffix: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    """Without a name and a time in it, the same trace gives the same bytes."""
    if suffix == ".gz":
        return gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0)  # type: ignore[return-value]
    if suffix in OTHER_COMPRESSIONS:
        return import_module(OTHER_COMPRESSIONS[suffix]).open(file, "wb")  # type: ignore[no-any-return]
    return contextlib.nullcontext(file)
