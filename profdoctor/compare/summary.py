"""Quickly read the few parts of a report that a comparison needs."""

import dataclasses
import io
import os
import re
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..errors import InputError
from ..files.source import Source
from ..language import tr
from ..model.report import SCHEMA_VERSION, Finding, Report, Verdict
from ..model.system import Host, Inventory, Package, Python, Task, Torch
from ..read.migration import with_current_ids
from ..read.reports import LARGEST_REPORT, read_report

Traits = frozenset[tuple[str, str]]
TEMP_FOLDER_VARIABLES = ("TMPDIR", "TEMP", "TMP")
EMPTY_OBJECT = msgspec.Raw(b"{}")


class _Host(msgspec.Struct):
    name: str = ""
    user: str = ""
    home: str = ""
    release: str = ""
    distribution: str = ""


class _Trial(msgspec.Struct):
    libraries: msgspec.Raw = msgspec.Raw(b"[]")


class _Request(msgspec.Struct):
    timeout_s: float = 300.0


class _Snapshot(msgspec.Struct):
    """The raw parts are often identical on thousands of nodes, so each is decoded only once."""

    source: str
    started_at_s: float = 0.0
    duration_s: float = 0.0
    request: _Request = msgspec.field(default_factory=_Request)
    task: Task | None = None
    host: _Host = msgspec.field(default_factory=_Host)
    python: msgspec.Raw = EMPTY_OBJECT
    torch: msgspec.Raw = EMPTY_OBJECT
    packages: msgspec.Raw = EMPTY_OBJECT
    backends: msgspec.Raw = EMPTY_OBJECT
    environment: dict[str, str] = {}
    trials: list[_Trial] = []


class _Report(msgspec.Struct):
    schema_version: int
    verdict: Verdict
    findings: msgspec.Raw
    snapshot: _Snapshot


_decode = msgspec.json.Decoder(_Report).decode


@dataclasses.dataclass(frozen=True, slots=True, eq=False)
class Summary:
    path: str
    task: Task  # if the report has no task, this contains only the node's name
    is_task: bool
    is_anonymous: bool  # the node's name was redacted, so the file's name is used instead
    started_at_s: float
    ended_at_s: float
    timeout_s: float
    verdict: Verdict
    findings: list[Finding]
    finding_ids: frozenset[str]
    traits: Traits
    host: Host | None  # None if the report was redacted
    piped: bytes  # the report itself, if it came from a pipe, which cannot be read again

    @property
    def likeness(self) -> tuple[Verdict, frozenset[str], Traits]:
        """It is the same for all reports of one group."""
        return self.verdict, self.finding_ids, self.traits

    def with_task(self, **changes: object) -> "Summary":
        return dataclasses.replace(self, task=replace(self.task, **changes))

    def full_report(self) -> Report:
        data = self.piped
        if not data:
            data, _ = _read(self.path)
        return read_report(Source(io.BytesIO(data)))


def summarise(path: Path) -> Summary:
    data, is_piped = _read(str(path))
    report = _load(data)
    seen, host = report.snapshot, report.snapshot.host
    has_name = host.name and not host.name.startswith("REDACTED")
    task = seen.task or Task(host.name)
    is_anonymous = not task.node or task.node.startswith("REDACTED")
    if is_anonymous:
        task = replace(task, node=Path(path.name.removesuffix(".gz")).stem)
    parts = (seen.python, seen.torch, seen.packages, seen.backends)
    try:
        findings, ids = _findings(bytes(report.findings))
        traits = _traits(
            *map(bytes, parts),
            tuple(bytes(trial.libraries) for trial in seen.trials),
            tuple(_variables(seen)),
            (host.distribution, host.release, host.home, host.user),
        )
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise InputError(
            tr("it is not a complete profdoctor report: {error}", error=error)
        ) from error
    return Summary(
        path=str(path),
        task=task,
        is_task=seen.task is not None,
        is_anonymous=is_anonymous,
        started_at_s=seen.started_at_s,
        ended_at_s=seen.started_at_s + seen.duration_s,
        timeout_s=seen.request.timeout_s,
        verdict=report.verdict,
        findings=findings,
        finding_ids=ids,
        traits=traits,
        host=Host(name=host.name, user=host.user, home=host.home) if has_name else None,
        piped=data if is_piped else b"",
    )


def _read(path: str) -> tuple[bytes, bool]:
    """The file's bytes, and whether the file is a pipe."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        is_pipe = size == 0
        limit = LARGEST_REPORT if is_pipe else min(size, LARGEST_REPORT)
        return file.read(limit + 1), is_pipe  # one more byte shows that a file is too large


def _load(data: bytes) -> _Report:
    try:
        report = _decode(data)
        if report.schema_version == SCHEMA_VERSION and len(data) <= LARGEST_REPORT:
            return report
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        pass  # read_report also accepts Markdown and other encodings, or explains what is wrong
    return _decode(msgspec.json.encode(read_report(Source(io.BytesIO(data)))))


def _variables(seen: _Snapshot) -> list[tuple[str, str]]:
    """The variables, with placeholders for the temporary folder and the name of the node."""
    values = dict(seen.environment)
    temp_folders = {values.pop(name): "$TMPDIR" for name in TEMP_FOLDER_VARIABLES if name in values}
    temp_folders.pop("", None)
    for name, value in values.items():
        for text, placeholder in temp_folders.items():
            value = value.replace(text, placeholder)
        if "/tmp/" in value and name.endswith("_DIR"):
            value = "$TMPDIR"
        if seen.host.name and seen.host.name in value:
            value = re.sub(
                rf"(?<![^\W_]){re.escape(seen.host.name)}(?![^\W_])", "REDACTED_HOST", value
            )
        values[name] = value
    return list(values.items())


@lru_cache(maxsize=256)
def _findings(listed: bytes) -> tuple[list[Finding], frozenset[str]]:
    findings = msgspec.json.decode(with_current_ids(listed), type=list[Finding])
    return findings, frozenset(finding.id for finding in findings if finding.severity != "note")


@lru_cache(maxsize=256)
def _traits(
    python_json: bytes,
    torch_json: bytes,
    packages_json: bytes,
    backends_json: bytes,
    libraries_json: tuple[bytes, ...],
    variables: tuple[tuple[str, str], ...],
    host: tuple[str, str, str, str],
) -> Traits:
    distribution, kernel, home, user = host
    python = msgspec.json.decode(python_json, type=Python)
    torch = msgspec.json.decode(torch_json, type=Torch | None) or Torch()
    packages = msgspec.json.decode(packages_json, type=dict[str, Package])
    traits = {
        "version.os": distribution,
        "version.kernel": kernel,
        "version.python": python.version,
    }
    traits |= {f"version.{name}": package.version for name, package in packages.items()}
    if torch.version:
        traits["version.torch"] = torch.version
    for name, found in msgspec.json.decode(backends_json, type=dict[str, Inventory]).items():
        traits |= {f"version.{product}": version for product, version in found.versions.items()}
        traits[f"hardware.{name}"] = ", ".join(found.hardware)
    for listed in libraries_json:
        for path in msgspec.json.decode(listed, type=list[str]):
            traits.setdefault(f"library.{os.path.basename(path).partition('.so')[0]}", path)
    traits = {key: value for key, value in traits.items() if value}
    traits |= {f"environment.{name}": value for name, value in variables}
    return frozenset((key, _as_redacted(value, home, user)) for key, value in traits.items())


def _as_redacted(value: str, home: str, user: str) -> str:
    """Redact the value, so that redaction alone does not make two reports differ."""
    if len(home) > 3 and home in value:
        value = re.sub(rf"(?<![\w.~-]){re.escape(home)}(?![\w-]|\.\w)", "~", value)
    if user not in ("", "root") and user in value:
        value = re.sub(rf"(?<![^\W_]){re.escape(user)}(?![^\W_])", "REDACTED_USER", value)
    return value


def natural_key(name: str) -> str:
    """A sort key that puts n2 before n10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)
