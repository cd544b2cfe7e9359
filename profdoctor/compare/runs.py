"""Tell this run's reports from those that earlier runs left in the same folder."""

from collections.abc import Collection

from .summary import Summary


def current_reports(reports: list[Summary], job: str, keep: Collection[Summary]) -> list[Summary]:
    """Only reports from --report-dir are ever left out, and never those in `keep`."""
    tasks = sorted(
        (r for r in reports if r.is_task and r not in keep), key=lambda r: r.started_at_s
    )
    if not tasks:
        return reports
    if job and any(report.job for report in tasks):
        tasks = [report for report in tasks if report.job == job]
    else:
        tasks = [report for report in tasks if _same_job(report, tasks[-1])]
    newest_of_node = {report.node: report for report in tasks}
    newest_of_rank = {(report.node, report.rank): report for report in tasks}
    return [
        *(report for report in reports if not report.is_task or report in keep),
        *(
            report
            for report in tasks
            if not _ended_before(report, newest_of_rank[report.node, report.rank])
            and (
                report.step == newest_of_node[report.node].step
                or not _ended_before(report, newest_of_node[report.node])
            )
        ),
    ]


def _same_job(report: Summary, newest: Summary) -> bool:
    if report.job or newest.job or not newest.launcher:
        return report.job == newest.job
    # This launcher gives its runs no name, but its tasks start within one timeout.
    return newest.started_at_s - report.started_at_s <= newest.timeout_s


def _ended_before(report: Summary, other: Summary) -> bool:
    return report is not other and report.ended_at_s < other.started_at_s
