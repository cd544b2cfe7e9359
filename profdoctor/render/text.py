"""A report for a terminal: the verdict, the cause and the command."""

from collections.abc import Container

from msgspec.structs import replace

from ..language import Phrases, tr
from ..model.report import Candidate, Finding, Remedy, Report
from ..model.snapshot import Snapshot
from ..model.trial import Trial
from ..text.arguments import arguments_of
from ..text.phrases import clauses_of, count_of, ending_of, ending_of_program, labelled
from .closing import closing_sentence
from .environment import package_rows, system_rows
from .facts import (
    CHECK_COMMAND,
    RUN_COMMAND,
    installed_versions,
    labelled_remedies,
    more_with_verbose,
    remedy_text,
    see,
    shown_findings,
    versions,
    where_seen,
)
from .page import SEVERITIES, STYLES, VERDICTS_IN_A_SENTENCE, Page, verdict_label
from .profiles import rows_of
from .safe import one_line
from .takes import write_takes
from .wrapping import cells, padded

EVIDENCE_SHOWN = 6
CHECK_FOR_A_REPORT = f"{CHECK_COMMAND} --format markdown"
KNOWN_COMMAND = "profdoctor known"
STATUSES = Phrases(
    {
        "whole": "whole",
        "missing": "missing",
        "empty": "empty",
        "truncated": "truncated",
        "invalid": "invalid",
    }
)
PURPOSES = Phrases(
    {
        "verdict": "verdict",
        "cold": "cold",
        "feature": "feature",
        "question": "question",
        "control": "control",
        "attempt": "attempt",
        "options": "options",
    }
)


def write_report(page: Page, report: Report, known: Container[str], verbose: bool) -> None:
    report = replace(report, findings=shown_findings(report.findings, known))
    seen = report.snapshot
    has_faults = any(finding.severity != "note" for finding in report.findings)
    if has_faults or report.candidates or seen.source != "log" or report.verdict != "unknown":
        _write_verdict(page, report)  # otherwise the closing sentence says it better
    _write_versions(page, seen)
    if installed := installed_versions(seen):
        page.paragraph(installed, style="dim")
    if seen.python.executable and (verbose or report.verdict == "broken"):
        page.hint(one_line(seen.python.executable))
    page.gap()
    if seen.program:
        _write_profiles(page, report)
    else:
        _write_devices(page, report)
    notes = [f for f in report.findings if f.severity == "note" and not verbose]
    notes = notes if has_faults or (seen.source == "check" and not seen.program) else []
    for finding in report.findings:
        if finding not in notes:
            page.gap()
            write_finding(page, finding, verbose)
    for number, candidate in enumerate(report.candidates, 1):
        page.gap()
        _write_candidate(page, candidate, number, verbose)
    page.gap()
    for finding in notes:
        page.paragraph(f"{finding.title} ({finding.id})", (f"{tr('note')}  ", "dim"))
    if verbose:
        _write_details(page, seen)
    if closing := closing_sentence(report):
        page.gap()
        page.paragraph(page.invocation.adapt(closing))
    _write_hints(page, report, has_faults, has_short_notes=bool(notes))
    if seen.program:
        write_takes(page, seen.program)


def _write_hints(page: Page, report: Report, has_faults: bool, has_short_notes: bool) -> None:
    seen = report.snapshot
    if seen.source == "check" and has_faults and _is_a_command(seen) and _may_be_a_bug(report):
        page.gap()
        page.hint(tr("For a bug report: {command}", command=_command_for_a_report(page, seen)))
        if "REDACTED" in page.invocation.watched_command:
            page.hint(tr("Put your own values in place of REDACTED."))
    elif has_short_notes and _is_a_command(seen):
        page.hint(tr("For the notes in full, add -v"))
    if command := page.invocation.adapt(_check_after_a_log(report)):
        page.gap()
        page.hint(tr("To test the profiler on that machine: {command}", command=command))
    if seen.source == "check" and report.verdict == "works" and not seen.program:
        command = page.invocation.adapt(RUN_COMMAND)
        page.hint(tr("If your own profile is still empty: {command}", command=command))
        command = page.invocation.adapt(KNOWN_COMMAND)
        page.hint(tr("For the known bugs of these versions: {command}", command=command))


def _is_a_command(seen: Snapshot) -> bool:
    return not seen.program or seen.program.scope == "program"


def _may_be_a_bug(report: Report) -> bool:
    """False if only the program has mistakes, and each has its fix. Then no trial was needed."""
    if not report.snapshot.program or report.snapshot.trials:
        return True
    return not all(
        finding.area in ("profile", "script")
        and finding.role == "cause"
        and any(remedy.kind == "fix" for remedy in finding.remedies)
        for finding in report.findings
        if finding.severity != "note"
    )


def _command_for_a_report(page: Page, seen: Snapshot) -> str:
    """Anyone may have written a saved report, so its command is never offered."""
    if not seen.program:
        return page.invocation.adapt(CHECK_FOR_A_REPORT)
    watched = page.invocation.watched_command or "python train.py"
    recorded = seen.program.recorded
    words = ["profdoctor record", *arguments_of(recorded)] if recorded else ["profdoctor run"]
    return f"{page.invocation.adapt(' '.join(words))} -o report.md -- {watched}"


def _check_after_a_log(report: Report) -> str:
    """A log cannot show that a fix worked. Empty if a finding already has a next step."""
    remedies = [remedy for finding in report.findings for remedy in finding.remedies]
    if report.snapshot.source != "log" or any(remedy.kind == "next" for remedy in remedies):
        return ""
    broken = [name for name, device in report.devices.items() if device.verdict == "broken"]
    # Anyone may have written a saved report, so only a plain word may enter a command.
    options = [f"--device {name}" for name in broken if name.isalnum()]
    return " ".join([CHECK_COMMAND, *options]) if options else ""


def _write_profiles(page: Page, report: Report) -> None:
    rows, hidden = rows_of(report.profiles)
    width = max((cells(verdict_label(row.verdict)) for row in rows), default=0)
    for row in rows:
        verdict = padded(verdict_label(row.verdict), width), STYLES[row.verdict]
        page.paragraph(f"{row.place}: {row.summary}", "  ", verdict, "  ")
        if row.traces:
            page.line(" " * (width + 4), (f"trace: {one_line(row.traces)}", "dim"))
    if hidden:
        page.line("  ", (tr("and {hidden} more, which --json lists", hidden=hidden), "dim"))
    if not rows:
        page.line(
            "  ",
            (verdict_label(report.verdict), STYLES[report.verdict]),
            "  ",
            tr("no profile was seen"),
        )


def _write_devices(page: Page, report: Report) -> None:
    devices = report.devices
    verdict_width = max(
        (cells(verdict_label(each.verdict)) for each in devices.values()), default=0
    )
    name_width = max(map(len, devices), default=0)
    for name, device in devices.items():
        verdict = padded(verdict_label(device.verdict), verdict_width), STYLES[device.verdict]
        summary = f"{device.name}: {device.summary}" if device.name else device.summary
        page.paragraph(summary, "  ", verdict, f"  {one_line(name, 20):<{name_width}}  ")
    columns = {name: device.features for name, device in devices.items() if device.features}
    rows = dict.fromkeys(feature for features in columns.values() for feature in features)
    if rows:
        width = max(map(len, rows)) + 2
        page.gap()
        page.line(" " * (width + 2), *((f"{name:<13}", "bold") for name in columns))
        for feature in rows:
            states = [features.get(feature, "-") for features in columns.values()]
            page.line(
                f"  {feature:<{width}}",
                *((padded(verdict_label(s), 13), STYLES.get(s, "")) for s in states),
            )


def write_finding(page: Page, finding: Finding, verbose: bool) -> None:
    title = one_line(
        finding.title
        if finding.severity == "error"
        else labelled(SEVERITIES[finding.severity], finding.title)
    )
    _write_head(page, finding, title, STYLES[finding.severity])
    _write_body(page, finding, verbose)


def _write_candidate(page: Page, candidate: Candidate, number: int, verbose: bool) -> None:
    _write_head(
        page,
        candidate,
        one_line(tr("Possible cause {number}: {title}", number=number, title=candidate.title)),
        "bold",
    )
    page.paragraph(
        one_line(clauses_of(candidate.fits), 1000), "  ", (labelled(tr("It fits")), "bold")
    )
    _write_body(page, candidate, verbose)


def _write_head(page: Page, finding: Finding, title: str, style: str) -> None:
    page.heading(title, style, finding.id)
    page.paragraph(finding.explanation, "  ")
    if where := where_seen(finding):
        page.paragraph(where, "  ")


def _write_body(page: Page, finding: Finding, verbose: bool) -> None:
    evidence = finding.evidence if verbose else finding.evidence[:EVIDENCE_SHOWN]
    for item in evidence:
        page.paragraph(one_line(item, 2000 if verbose else 320), ("  | ", "dim"), hang="      ")
    if hidden := len(finding.evidence) - len(evidence):
        page.line(("  | ", "dim"), (more_with_verbose(hidden), "dim"))
    page.gap()
    is_fixed = any(remedy.proof == "verified" for remedy in finding.remedies)
    for number, (remedy, label) in enumerate(labelled_remedies(finding)):
        if is_fixed and number > 1 and not verbose:
            break
        earlier = finding.remedies[:number]
        if remedy.kind == "candidate" and all(each.kind != "candidate" for each in earlier):
            page.line("  ", (tr("Possible causes:"), "bold"))
        write_remedy(page, remedy, label)
    for reference in finding.references if verbose else ():
        page.line("  ", (see(reference), "dim"))


def write_remedy(page: Page, remedy: Remedy, label: str, indent: str = "  ") -> None:
    style = "bold green" if remedy.proof == "verified" else "bold"
    text = page.invocation.adapt(remedy_text(remedy))
    has_long_label = remedy.kind == "fix" and (remedy.proof != "untried" or remedy.needs_admin)
    if has_long_label:
        page.paragraph(labelled(label), indent, style=style)
        if text:
            page.paragraph(text, indent)
    elif label:
        page.paragraph(text, indent, (labelled(label), style))
    else:
        page.paragraph(text, indent, hang=f"{indent}   ")
    for command in remedy.commands:
        page.line(f"{indent}  ", (page.invocation.adapt(command), "bold cyan"))
    for line in remedy.code:
        page.line(f"{indent}  ", (line, "cyan"))


def _write_verdict(page: Page, report: Report) -> None:
    """The verdict, and all else that decides the exit code."""
    warnings = sum(finding.severity == "warning" for finding in report.findings)
    program = report.snapshot.program
    remarks = ""
    if warnings and report.verdict != "broken":
        remarks += tr(", with {warnings}", warnings=count_of(warnings, "warning"))
    if program and program.exit_code:
        remarks += tr("; ") + ending_of_program(program)
    page.line("profdoctor: ", (verdict_label(report.verdict), STYLES[report.verdict]), remarks)


def _write_versions(page: Page, seen: Snapshot) -> None:
    """Wrapped only between two of them."""
    lines: list[str] = []
    for item in (one_line(f"{tr(name)} {version}") for name, version in versions(seen).items()):
        if lines and cells(lines[-1] + item) + len(" · ") <= page.width:
            lines[-1] += f" · {item}"
        else:
            lines.append(item)
    for line in lines:
        page.line((line, "bold"))


def _write_details(page: Page, seen: Snapshot) -> None:
    sections = {
        tr("System"): [f"{name}: {value}" for name, value in system_rows(seen).items()],
        tr("Packages"): [f"{name} {version}" for name, version in package_rows(seen).items()],
        tr("Variables"): [f"{name}={value}" for name, value in seen.environment.items()],
        tr("Libraries"): sorted({path for trial in seen.trials for path in trial.libraries}),
        tr("Trials"): list(map(_trial_line, seen.trials)),
        tr("Traces"): [
            tr(
                "{name}: {status}, {kernels} kernels, {operators} operators",
                name=t.name,
                status=STATUSES[t.status],
                kernels=t.kernels,
                operators=t.operators,
            )
            for t in seen.traces
        ],
    }
    for heading, lines in sections.items():
        if lines:
            page.gap()
            page.line((heading, "bold"))
            for line in lines:
                page.line("  ", one_line(line, 2000))


def _trial_line(trial: Trial) -> str:
    name = (
        f"{trial.label} {PURPOSES[trial.purpose]} {trial.name or ' '.join(trial.options)}".rstrip()
    )
    is_answered = trial.purpose == "question" and trial.outcome == "finished"
    ending = tr("answered") if is_answered else ending_of(trial)
    return f"{name}: {ending} ({trial.duration_s} s{tr(', forked') if trial.forked else ''})"


def one_line_summary(report: Report) -> str:
    """What each task of a job prints."""
    task = report.snapshot.task
    who = f"{task.node}{f' rank {task.rank}' if task.rank else ''}: " if task else ""
    devices = ", ".join(
        f"{name} {VERDICTS_IN_A_SENTENCE[device.verdict]}"
        for name, device in report.devices.items()
    )
    faults = [f"; {tr(f.title)} ({f.id})" for f in report.findings if f.severity != "note"]
    devices = devices or tr("no data of a profile was seen")
    return one_line(f"{who}{verdict_label(report.verdict)} ({devices}){''.join(faults[:1])}")
