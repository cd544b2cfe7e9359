"""Combine all inputs into one snapshot."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ..language import tr
from ..model.report import WORST_FIRST, Finding, Report
from ..model.snapshot import Snapshot
from .bundles import IF_NO_TRACE, NoTraceError
from .contents import Named, is_list_of_skipped
from .members import shows_something


def combine_inputs(read: Sequence[Named]) -> tuple[Snapshot, list[Finding]]:
    """Return one snapshot, and the saved findings of the reports.

    The snapshot is that of the worst report, or else of the traces or the first log. The remaining
    inputs are in its `others`.
    """
    reports = [(name, each) for name, each in read if isinstance(each, Report)]
    reports.sort(key=lambda pair: WORST_FIRST.index(pair[1].verdict))
    snapshots = [(name, each) for name, each in read if isinstance(each, Snapshot)]
    parts = [
        replace(part, names=part.names or [name], others=[])
        for name, report in reports
        for part in [report.snapshot, *report.snapshot.others]
    ]
    complete = [part for part in parts if not part.is_shortened] + [each for _, each in snapshots]
    skipped = [kind for each in complete for kind in each.skipped]
    parts += _all_traces([each for _, each in snapshots if each.traces])
    parts += _distinct_logs(
        [(name, each) for name, each in snapshots if not (each.traces or is_list_of_skipped(each))]
    )
    if not parts:
        raise NoTraceError(tr("there is no trace and no log. {advice}", advice=tr(IF_NO_TRACE)))
    first, *others = [replace(part, skipped=[]) for part in parts]
    if not first.is_shortened:
        first = replace(first, skipped=skipped)
    elif skipped:
        others.append(Snapshot("log", skipped=skipped))
    return replace(first, others=others), [f for _, report in reports for f in report.findings]


def _all_traces(snapshots: list[Snapshot]) -> list[Snapshot]:
    """Put all traces in one snapshot. They may be the ranks of one job, so they are compared."""
    if not snapshots:
        return []
    traces = list({trace.name: trace for each in snapshots for trace in each.traces}.values())
    is_folder = len(snapshots) == 1 and snapshots[0].is_folder
    return [replace(snapshots[0], traces=traces, is_folder=is_folder)]


def _distinct_logs(logs: list[tuple[str, Snapshot]]) -> list[Snapshot]:
    """Equal logs become one. Those that only give the same answer are grouped by the diagnosis."""
    equal: dict[bytes, Snapshot] = {}
    for name, log in logs:
        equal.setdefault(msgspec.json.encode(log), replace(log, names=[])).names.append(name)
    return sorted(equal.values(), key=lambda log: not shows_something(log))
