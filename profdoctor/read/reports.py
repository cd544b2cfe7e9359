"""A saved report: JSON, or our Markdown inside a longer text."""

import json
import re
from typing import Any

import msgspec

from ..errors import InputError
from ..model.messages import PREFIXES, QUOTES
from ..model.report import SCHEMA_VERSION, Report
from .source import Source, refuse_deep_json, to_text, too_deep

LARGEST_REPORT = 8 << 20
KEY = b'"schema_version"'
FIRST_KEYS = re.compile(r'\{\s*"(?:schema_version|verdict|devices|findings|snapshot)"\s*:')
MOST_STARTS = 8


def holds_report(data: bytes) -> bool:
    return KEY in data and b'"verdict"' in data


def read_report(source: Source) -> Report:
    if not source.look_ahead(LARGEST_REPORT):
        raise InputError("it is larger than 8 MiB, the most that a report can be")
    return decode_report(source.head)


def decode_report(data: bytes) -> Report:
    document = _find_document(to_text(data))
    version = document.get("schema_version")
    if isinstance(version, int) and version > SCHEMA_VERSION:
        raise InputError(
            f"it is a report of schema version {version}, and this profdoctor reads up to "
            f"{SCHEMA_VERSION}: upgrade profdoctor"
        )
    if version != SCHEMA_VERSION or isinstance(version, bool):
        raise InputError(f"it is not a profdoctor report: its schema_version is {version!r:.40}")
    try:
        return msgspec.convert(document, Report)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"it is not a whole profdoctor report: {error}") from error


def _find_document(text: str) -> dict[str, Any]:
    problem = "it has no schema_version"
    for reading in dict.fromkeys([text, QUOTES.sub("", text), PREFIXES.sub("", text)]):
        # JSON has no line break inside a string, so this only undoes a terminal's wrapping.
        joined = reading.replace("\r", "").replace("\n", "").lstrip()
        starts = [found.start() for found in FIRST_KEYS.finditer(joined)][:MOST_STARTS]
        for start in dict.fromkeys([0, *starts] if joined.startswith("{") else starts):
            try:
                document, end = json.JSONDecoder().raw_decode(joined, start)
            except RecursionError as error:
                raise too_deep() from error
            except ValueError as error:
                problem = f"its JSON is damaged or cut short: {getattr(error, 'msg', error)}"
                continue
            refuse_deep_json(joined[start:end].encode())
            if "schema_version" in document:
                return dict(document)
    raise InputError(f"it is not a whole profdoctor report: {problem}")
