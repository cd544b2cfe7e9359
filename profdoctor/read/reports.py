"""Read a saved report: JSON, or profdoctor's Markdown inside a longer text."""

import json
import re
from typing import Any

import msgspec
from msgspec.structs import replace

from ..errors import InputError
from ..files.source import Source, refuse_deep_json, too_deep
from ..language import tr
from ..model.report import SCHEMA_VERSION, WORST_FIRST, Report
from ..model.snapshot import Snapshot
from ..text.decoding import to_text
from ..text.messages import PREFIXES, QUOTES
from ..text.patterns import regex
from .migration import with_current_ids, with_leaves

LARGEST_REPORT = 8 << 20
KEY = b'"schema_version"'
FIRST_KEY = regex(r'\A\{|\{\s*"(?:schema_version|verdict|devices|findings|snapshot)"\s*:')
SIGNS_OF_A_REPORT = [
    re.compile(rb'"devices"\s*:'),
    re.compile(rb'"verdict"\s*:'),
    re.compile(rb'"schema_version"\s*:\s*\d|"findings"\s*:\s*\['),
]
MOST_STARTS = 8


class NewerReportError(InputError):
    """A later release wrote it."""


def contains_report(data: bytes) -> bool:
    return KEY in data and b'"verdict"' in data


def is_report(head: bytes) -> bool:
    """For a JSON document, even if it is cut short or its keys are in another order."""
    return all(sign.search(head) for sign in SIGNS_OF_A_REPORT)


def read_report(source: Source) -> Report:
    if not source.look_ahead(LARGEST_REPORT):
        raise InputError(tr("it is larger than 8 MiB, which is the limit for a report"))
    return decode_report(source.head)


def decode_report(data: bytes) -> Report:
    """If there are several reports, as in "it works here and fails there", return the worst."""
    reports = [_convert(document) for document in _find_documents(to_text(data))]
    return min(reports, key=lambda report: WORST_FIRST.index(report.verdict))


def text_outside_report(data: bytes) -> bytes:
    """Empty the lines of profdoctor's Markdown and JSON, which only repeat the report."""
    lines, closing = [], b""
    for line in data.splitlines():
        if not closing and b"### profdoctor: " in line:
            closing = rb"</details>"
        elif not closing and KEY in line:
            is_indented = b'"verdict"' not in line
            closing = rb"^(> ?)*\}" if is_indented else rb"[}\]]\}\s*$"
        lines.append(b"" if closing else line)
        if closing and re.search(closing, line):
            closing = b""
    return b"\n".join(lines)


def _convert(document: dict[str, Any]) -> Report:
    version = document["schema_version"]
    if isinstance(version, int) and version > SCHEMA_VERSION:
        error_type = NewerReportError if "findings" in document else InputError
        raise error_type(
            tr(
                "it is a report of schema version {version}, and this profdoctor reads up to "
                "{newest}: upgrade profdoctor",
                version=version,
                newest=SCHEMA_VERSION,
            )
        )
    if version != SCHEMA_VERSION or isinstance(version, bool):
        raise InputError(
            tr(
                "it is not a profdoctor report: its schema_version is {version!r:.40}",
                version=version,
            )
        )
    # JSON can escape half of a character, which no later step could encode.
    data = json.dumps(document, ensure_ascii=False).encode(errors="replace")
    try:
        report = msgspec.json.decode(with_current_ids(data), type=Report)
        return _with_its_answer(with_leaves(report, document["findings"]))
    except msgspec.DecodeError as error:
        raise InputError(
            tr("it is not a complete profdoctor report: {error}", error=error)
        ) from error


def _with_its_answer(report: Report) -> Report:
    """Put the answer of a shortened report into its snapshot, which is all that is diagnosed."""
    seen = report.snapshot
    answers = [
        msgspec.convert(part.saved_answer, Report)
        for part in [seen, *seen.others]
        if part.saved_answer
    ]
    if answers or not seen.is_shortened:
        return report
    findings = [replace(f, explanation="", remedies=[], references=[]) for f in report.findings]
    answer = replace(report, findings=findings, snapshot=Snapshot(seen.source))
    last = Snapshot(seen.source, saved_answer=msgspec.to_builtins(answer))
    return replace(report, snapshot=replace(seen, others=[*seen.others, last]))


def _find_documents(text: str) -> list[dict[str, Any]]:
    problem = tr("it has no schema_version")
    for reading in dict.fromkeys([text, QUOTES.sub("", text), PREFIXES.sub("", text)]):
        # JSON has no line break inside a string, so this only undoes a terminal's wrapping.
        joined = reading.replace("\r", "").replace("\n", "").lstrip()
        documents, start = [], FIRST_KEY.search(joined)
        for _ in range(MOST_STARTS):
            if start is None:
                break
            try:
                document, end = json.JSONDecoder().raw_decode(joined, start.start())
                refuse_deep_json(joined[start.start() : end].encode())
                if "schema_version" in document:
                    documents.append(document)
            except RecursionError as error:
                raise too_deep() from error
            except ValueError as error:
                problem = tr(
                    "its JSON is damaged or cut short: {error}", error=getattr(error, "msg", error)
                )
                end = start.end()
            start = FIRST_KEY.search(joined, end)
        if documents:
            return documents
    raise InputError(tr("it is not a complete profdoctor report: {problem}", problem=problem))
