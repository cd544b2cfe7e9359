"""Group similar reports, and show how each group differs from the baseline group."""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from ..diagnose.ignoring import ignoring
from ..diagnose.saved import diagnose_again
from ..errors import InputError
from ..files.source import Source
from ..files.walk import walk
from ..knowledge.catalogue import Catalogue
from ..language import tr
from ..model.comparison import Comparison, Difference, Group, Run, Unreadable
from ..model.report import WORST_FIRST, Finding, Verdict
from ..model.system import Host
from ..read.reports import contains_report
from .answers import is_comparison, is_stdout
from .names import match_expected_names
from .runs import reports_of_job, without_replaced
from .summary import Summary, natural_key, summarise

SUFFIXES = (".json", ".json.gz", ".md")
MAX_HOSTS = 64


def compare(
    paths: Sequence[Path],
    catalogue: Catalogue,
    expected: Sequence[str] = (),
    job: str = "",
    restarts: int = 0,
    ignore: Sequence[str] = (),
) -> tuple[Comparison, list[Host]]:
    """Compare the reports in these files and folders.

    From a folder, only the reports of `job` are used, or else those of the latest job. If only one
    or two files are named, they are always used. The second result lists the hosts whose names may
    appear in the comparison, for redaction.
    """
    unreadable: list[Unreadable] = []
    named = _read_summaries([path for path in paths if not path.is_dir()], unreadable)
    listed = _read_summaries(
        [file for path in paths if path.is_dir() for file in _report_files(path, unreadable)],
        unreadable,
    )
    if len(named) <= 2:
        always_used, others = named, listed
    else:
        always_used, others = [], named + listed
    standalone = always_used + [report for report in others if not report.is_task]
    tasks = reports_of_job([report for report in others if report.is_task], job, restarts)
    matched_names = match_expected_names(
        (report.task.node for report in standalone + tasks), expected
    )
    standalone = _renamed(standalone, matched_names)
    tasks = without_replaced(_renamed(tasks, matched_names))
    standalone, tasks = (_ignoring(each, ignore, catalogue) for each in (standalone, tasks))
    nodes = _by_name(standalone + _worst_of_each_node(tasks))
    missing = sorted(
        set(expected) - {report.task.node for report in nodes.values()}, key=natural_key
    )
    if not nodes and not missing:
        why = (
            f"{unreadable[0].path}: {unreadable[0].problem}" if unreadable else tr("none was found")
        )
        if listed:
            since = tr(" since it was requeued") if restarts else ""
            why = tr(
                "none belongs to job {job}{since}; name another with --job", job=job, since=since
            )
        raise InputError(tr("there is no report to compare: {why}", why=why))
    groups = _group(nodes, ignore, catalogue)
    verdicts: list[Verdict] = [group.verdict for group in groups]
    if missing:
        verdicts.append("broken")
    if unreadable:
        verdicts.append("unknown")
    hosts = [nodes[group.nodes[0]].host for group in groups if group.findings]
    comparison = Comparison(
        verdict=min(verdicts, key=WORST_FIRST.index),
        groups=groups,
        missing=missing,
        unreadable=unreadable,
        earlier=len(named) + len(listed) - len(standalone) - len(tasks),
        runs=_runs(nodes, set(expected)),
    )
    distinct_hosts = {(host.user, host.home, host.name): host for host in hosts if host}
    return comparison, list(distinct_hosts.values())[:MAX_HOSTS]


def _report_files(folder: Path, unreadable: list[Unreadable]) -> list[Path]:
    try:
        paths = [entry.path for entry in walk(folder) if not entry.is_tool_folder]
    except OSError as error:
        unreadable.append(Unreadable(str(folder), error.strerror or str(error)))
        return []
    # A name that starts with a dot is a report that is still being written.
    paths = [path for path in paths if not path.name.startswith(".")]
    closed = [path for path in paths if os.path.isdir(path)]
    unreadable += [Unreadable(str(path), tr("this folder cannot be listed")) for path in closed]
    return [
        path
        for path in paths
        if (path.parent == folder and path.name.endswith(SUFFIXES)) or _holds_a_report(path)
    ]


def _holds_a_report(file: Path) -> bool:
    if not os.path.isfile(file):
        return False
    try:
        with file.open("rb") as opened:
            source = Source(opened)
    except (OSError, InputError):
        return False
    return contains_report(source.head) and not source.archive


def _read_summaries(files: Iterable[Path], unreadable: list[Unreadable]) -> list[Summary]:
    summaries = []
    for file in files:
        try:
            summaries.append(summarise(file))
        except (OSError, InputError) as error:
            if not (is_comparison(file) or is_stdout(file)):
                problem = getattr(error, "strerror", "") or str(error)
                unreadable.append(Unreadable(str(file), problem))
    return summaries


def _renamed(reports: list[Summary], matched_names: dict[str, str]) -> list[Summary]:
    return [
        report.with_task(node=matched_names[report.task.node])
        if report.task.node in matched_names
        else report
        for report in reports
    ]


def _worst_of_each_node(tasks: list[Summary]) -> list[Summary]:
    def worst_then_lowest_rank(report: Summary) -> tuple[int, int, str]:
        faults = len(report.finding_ids)
        return WORST_FIRST.index(report.verdict), -faults, natural_key(report.task.rank)

    nodes: dict[str, Summary] = {}
    for report in sorted(tasks, key=worst_then_lowest_rank):
        nodes.setdefault(report.task.node, report)
    return list(nodes.values())


def _by_name(reports: list[Summary]) -> dict[str, Summary]:
    """Name each report after its node, or after its path if that node has several reports."""
    counts = Counter(report.task.node for report in reports)
    named: dict[str, Summary] = {}
    for report in reports:
        name = report.task.node if counts[report.task.node] == 1 else report.path
        while name in named:
            name += " (again)"
        named[name] = report
    return named


def _runs(named: dict[str, Summary], expected: set[str]) -> dict[str, Run]:
    runs = {}
    for name, report in named.items():
        if report.is_anonymous and report.task.node not in expected:
            runs[name] = Run(None, report.started_at_s)
        elif name != report.task.node:
            runs[name] = Run(report.task.node, report.started_at_s)
    return runs


def _group(nodes: dict[str, Summary], ignore: Sequence[str], catalogue: Catalogue) -> list[Group]:
    alike: dict[object, list[str]] = {}
    for name, summary in nodes.items():
        alike.setdefault(summary.likeness, []).append(name)
    ordered = sorted(
        (sorted(names, key=natural_key) for names in alike.values()),
        key=lambda names: (
            -len(names),
            -WORST_FIRST.index(nodes[names[0]].verdict),
            natural_key(names[0]),
        ),
    )
    if not ordered:
        return []
    healthy = [names for names in ordered if nodes[names[0]].verdict in ("works", "degraded")]
    baseline = healthy[0] if healthy else ordered[0]
    baseline_traits = nodes[baseline[0]].traits
    return [
        Group(
            nodes=names,
            verdict=nodes[names[0]].verdict,
            findings=_diagnosed_again(nodes[names[0]], ignore, catalogue)[1],
            differs=_differences(nodes[names[0]].traits, baseline_traits),
            is_baseline=names is baseline,
        )
        for names in ordered
    ]


def _ignoring(reports: list[Summary], ignore: Sequence[str], catalogue: Catalogue) -> list[Summary]:
    """Give each report the verdict that it has without these findings."""
    affected = {each.likeness: each for each in reports if not each.finding_ids.isdisjoint(ignore)}
    verdicts = {key: _diagnosed_again(each, ignore, catalogue)[0] for key, each in affected.items()}
    return [
        dataclasses.replace(
            report,
            verdict=verdicts[report.likeness],
            finding_ids=report.finding_ids.difference(ignore),
        )
        if report.likeness in verdicts
        else report
        for report in reports
    ]


def _diagnosed_again(
    summary: Summary, ignore: Sequence[str], catalogue: Catalogue
) -> tuple[Verdict, list[Finding]]:
    """Saved findings are not trusted, because anyone can put a command into one."""
    if not summary.findings:
        return summary.verdict, []
    try:
        saved = summary.full_report()
        seen = ignoring(saved.snapshot, ignore)
        report = diagnose_again(replace(saved, snapshot=seen), catalogue)
    except (OSError, InputError):
        kept = [finding for finding in summary.findings if finding.id not in ignore]
        return summary.verdict, [replace(finding, remedies=[]) for finding in kept]
    return report.verdict, report.findings


def _differences(
    traits: frozenset[tuple[str, str]], baseline_traits: frozenset[tuple[str, str]]
) -> dict[str, Difference]:
    here, baseline = dict(traits - baseline_traits), dict(baseline_traits - traits)
    return {key: Difference(here.get(key), baseline.get(key)) for key in sorted({*here, *baseline})}
