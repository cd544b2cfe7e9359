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
    if job and any(report.task.job for report in tasks):
        tasks = [report for report in tasks if report.task.job == job]
    else:
        tasks = [report for report in tasks if _same_job(report, tasks[-1])]
    newest_of_node = {report.task.node: report for report in tasks}
    newest_of_rank = {(report.task.node, report.task.rank): report for report in tasks}
    return [
        *(report for report in reports if not report.is_task or report in keep),
        *(
            report
            for report in tasks
            if not _ended_before(report, newest_of_rank[report.task.node, report.task.rank])
            and (
                report.task.step == newest_of_node[report.task.node].task.step
                or not _ended_before(report, newest_of_node[report.task.node])
            )
        ),
    ]


def _same_job(report: Summary, newest: Summary) -> bool:
    if report.task.job or newest.task.job or not newest.task.launcher:
        return report.task.job == newest.task.job
    # This launcher gives its runs no name, but its tasks start within one timeout.
    return newest.started_at_s - report.started_at_s <= newest.timeout_s


def _ended_before(report: Summary, other: Summary) -> bool:
    return report is not other and report.ended_at_s < other.started_at_s
