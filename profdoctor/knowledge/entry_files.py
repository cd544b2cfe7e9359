"""Read a TOML file of entries."""

import zlib
from functools import cache
from importlib.resources import files

import msgspec

from .entries import Entry, EntryFile

# Parsing TOML is slow. So setup.py saves each built-in file as JSON, under its checksum.
PARSED = files("profdoctor.knowledge") / "parsed_entries.json"


def read_entries(data: bytes) -> list[Entry]:
    if parsed := _parsed_files().get(zlib.crc32(data)):
        return msgspec.json.decode(parsed, type=EntryFile).entry
    from .lint import refuse_mistakes  # the tests have checked the files that were saved

    entries = msgspec.toml.decode(data.decode("utf-8-sig"), type=EntryFile).entry
    refuse_mistakes(entries)
    return entries


@cache
def _parsed_files() -> dict[int, msgspec.Raw]:
    saved = PARSED.read_bytes() if PARSED.is_file() else b"{}"
    return msgspec.json.decode(saved, type=dict[int, msgspec.Raw])
