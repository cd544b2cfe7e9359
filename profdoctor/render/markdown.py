"""A report for a GitHub issue: the answer in plain view, and the JSON folded away."""

import json
from collections.abc import Container, Iterator
from typing import Any

from msgspec.structs import replace

from ..language import tr
from ..model.program import Program
from ..model.report import Candidate, Finding, Report
from ..model.snapshot import Snapshot
from ..text.phrases import SCOPES, clauses_of, labelled
from .closing import closing_sentence
from .data import to_plain
from .environment import package_rows, system_rows
from .facts import (
    installed_versions,
    labelled_remedies,
    remedy_text,
    shown_findings,
    versions,
    where_seen,
)
from .page import SEVERITIES, verdict_label
from .profiles import rows_of
from .safe import code, fenced, one_line, prose, strong
from .shortening import shorter_forms
from .takes import take_lines

LONGEST = 60_000  # GitHub refuses a body of more than 65,536 characters
LONGEST_VIEW = 14_000
MOST_ENVIRONMENT_ROWS = 120


def to_markdown(report: Report, known: Container[str]) -> str:
    shown = replace(report, findings=shown_findings(report.findings, known))
    view = _cut_to_size(list(_blocks(shown)))
    if report.snapshot.source == "check":
        view += f"\n\n{_environment(report.snapshot)}"
    whole = to_plain(report)
    text = _with_json(view, whole, is_trimmed=report.snapshot.is_shortened)
    for shorter in shorter_forms(whole) if len(text) > LONGEST else ():
        text = _with_json(view, shorter, is_trimmed=True)
        if len(text) <= LONGEST:
            break
    return text


def _environment(seen: Snapshot) -> str:
    """A folded table with what `collect_env` would show."""
    variables = {name: value for name, value in seen.environment.items() if name != "PATH"}
    rows = [*system_rows(seen).items(), *package_rows(seen).items(), *variables.items()]
    lines = [[code(one_line(name, 60)), code(one_line(value, 120))] for name, value in rows]
    content = table([tr("Name"), tr("Value")], lines[:MOST_ENVIRONMENT_ROWS])
    return f"<details>\n<summary>{tr('Environment')}</summary>\n\n{content}\n\n</details>"


def _cut_to_size(blocks: list[str]) -> str:
    kept: list[str] = []
    room = LONGEST_VIEW
    for block in blocks:
        if (room := room - len(block) - 2) < 0:
            return "\n\n".join([*kept, tr("The rest is in the JSON below.")])
        kept.append(block)
    return "\n\n".join(kept)


def _with_json(view: str, document: Any, is_trimmed: bool) -> str:
    line = json.dumps(document, separators=(",", ":"))
    line = line.replace("`", "\\u0060").replace("<", "\\u003c").replace("@", "\\u0040")
    if is_trimmed:
        summary = tr("The trimmed report, for <code>profdoctor explain</code>")
    else:
        summary = tr("The complete report, for <code>profdoctor explain</code>")
    return (
        f"{view}\n\n<details>\n<summary>{summary}</summary>\n\n```json\n{line}\n```\n\n</details>\n"
    )


def _blocks(report: Report) -> Iterator[str]:
    seen, host = report.snapshot, report.snapshot.host
    yield f"### profdoctor: {verdict_label(report.verdict)}"
    system = " ".join(filter(None, [host.distribution or host.system, host.machine]))
    places = [
        system,
        host.container and tr("in {container}", container=host.container),
        "WSL" if host.wsl else "",
    ]
    stack = [f"{tr(name)} {version}" for name, version in versions(seen).items()]
    if facts := [code(fact) for fact in [*stack[:20], *places] if fact]:
        yield " · ".join(facts)
    if installed := installed_versions(seen):
        yield prose(installed)
    if seen.program:
        yield from _program_blocks(seen.program, report)
    elif report.devices:
        rows = [
            [
                prose(name),
                verdict_label(device.verdict),
                prose(": ".join(filter(None, [device.name, device.summary]))),
            ]
            for name, device in list(report.devices.items())[:12]
        ]
        yield table([tr("Device"), tr("Verdict"), tr("Result")], rows)
    for finding in report.findings:
        yield from finding_blocks(finding)
    for number, candidate in enumerate(report.candidates, 1):
        yield from _candidate_blocks(candidate, number)
    columns = {name: device.features for name, device in report.devices.items() if device.features}
    if features := dict.fromkeys(feature for cells in columns.values() for feature in cells):
        rows = [
            [code(f), *(verdict_label(c.get(f, "")) for c in columns.values())] for f in features
        ]
        yield table([tr("Feature"), *map(prose, columns)], rows)
    if closing := closing_sentence(report):
        yield closing


def _program_blocks(program: Program, report: Report) -> Iterator[str]:
    if program.scope == "program":
        yield tr(
            "{command} ended with exit code {exit_code}.",
            command=code(program.command),
            exit_code=program.exit_code,
        )
    elif program.scope == "object":
        yield tr("A stopped profile was read in Python.")
    else:
        yield tr("A {scope} was watched in Python.", scope=SCOPES[program.scope])
    rows, _ = rows_of(report.profiles)
    if rows:
        cells = [
            [code(r.place), verdict_label(r.verdict), prose(r.summary), code(r.traces)]
            for r in rows
        ]
        yield table([tr("Profile"), tr("Verdict"), tr("Result"), tr("Trace")], cells)
    if lines := take_lines(program):
        yield fenced("\n".join(lines))


def table(heads: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows])


def finding_blocks(finding: Finding) -> Iterator[str]:
    title = labelled(SEVERITIES[finding.severity], f"{prose(finding.title)} ({code(finding.id)})")
    if finding.severity == "note":
        yield title
        return
    yield f"#### {title}"
    yield prose(finding.explanation)
    yield from _details(finding)


def _candidate_blocks(candidate: Candidate, number: int) -> Iterator[str]:
    title = tr("Possible cause {number}: {title}", number=number, title=prose(candidate.title))
    yield f"#### {title} ({code(candidate.id)})"
    yield prose(candidate.explanation)
    yield strong(tr("It fits"), prose(clauses_of(candidate.fits)))
    yield from _details(candidate)


def _details(finding: Finding) -> Iterator[str]:
    if where := where_seen(finding):
        yield prose(where)
    if finding.evidence:
        yield fenced("\n".join(one_line(line, 500) for line in finding.evidence[:10]))
    for remedy, label in labelled_remedies(finding):
        text = prose(remedy_text(remedy))
        yield strong(prose(label), text) if label else text
        if remedy.commands:
            yield fenced("\n".join(remedy.commands), "shell")
        if remedy.code:
            yield fenced("\n".join(remedy.code), "python")
