"""The files of a zip or tar archive, read one after another. Nothing is written to disk."""

import io
from collections.abc import Iterator
from typing import IO, BinaryIO

from ..errors import InputError
from ..language import tr
from .compression import LARGEST_INPUT, BlockReader, TooLargeError
from .source import Source

MOST_MEMBERS = 100_000
LARGEST_PIPED_ZIP = 1 << 28


class DamagedArchiveError(InputError):
    """The files before the damage have been read."""


def members_of(source: Source, file: BinaryIO) -> Iterator[tuple[str, BinaryIO | None]]:
    """Read each file before you ask for the next. A link or a device comes as None."""
    members = _of_zip(source, file) if source.archive == "zip" else _of_tar(source)
    for number, (name, member) in enumerate(members):
        if number >= MOST_MEMBERS:
            raise TooLargeError(
                tr(
                    "it has more than {limit:,} files, which is the limit",
                    limit=MOST_MEMBERS,
                )
            )
        if not name.endswith("/"):
            yield name.removeprefix("./"), member


def _of_tar(source: Source) -> Iterator[tuple[str, BinaryIO | None]]:
    import tarfile

    total = 0
    try:
        with tarfile.open(fileobj=io.BufferedReader(BlockReader(source)), mode="r|") as archive:
            for entry in archive:
                total += entry.size
                if total > LARGEST_INPUT:
                    raise TooLargeError
                member = archive.extractfile(entry) if entry.isfile() else None
                name = f"{entry.name}/" if entry.isdir() else entry.name
                yield name, _Member(member).file() if member else None
    except tarfile.TarError as error:
        raise DamagedArchiveError(
            tr("the archive is damaged or cut short: {error}", error=error)
        ) from error
    if source.is_damaged():
        raise DamagedArchiveError(
            tr("its {format} stream is damaged or cut short", format=source.compression)
        )


def _of_zip(source: Source, file: BinaryIO) -> Iterator[tuple[str, BinaryIO | None]]:
    import zipfile

    if source.compression or not file.seekable():  # the list of its files is at its end
        if not source.look_ahead(LARGEST_PIPED_ZIP):
            raise TooLargeError(
                tr("a zip archive from a pipe may be at most 256 MiB: pass its path instead")
            )
        file = io.BytesIO(source.head)
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_INPUT:
                raise TooLargeError
            for entry in archive.infolist():
                if entry.flag_bits & 1:
                    raise InputError(tr("it is an archive with a password: unpack it first"))
                with archive.open(entry) as member:
                    yield entry.filename, _Member(member).file()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise DamagedArchiveError(
            tr("the archive is damaged or cut short: {error}", error=error)
        ) from error


class _Member(io.RawIOBase):
    """Converts the errors of the archive library into DamagedArchiveError."""

    def __init__(self, member: IO[bytes]) -> None:
        self._member = member

    def file(self) -> BinaryIO:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: bytearray | memoryview) -> int:  # type: ignore[override]
        try:
            data = self._member.read(len(buffer))
        except InputError:
            raise
        except Exception as error:  # each method of compression has errors of its own
            raise DamagedArchiveError(
                tr("the archive is damaged or cut short: {error}", error=error)
            ) from error
        buffer[: len(data)] = data
        return len(data)
