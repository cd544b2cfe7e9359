"""An answer as a list of named results, which the formats for CI and monitoring share."""

from collections.abc import Callable, Container, Iterator, Sequence
from typing import Literal, NamedTuple

from ..language import Phrases, later, tr
from ..model.comparison import Comparison
from ..model.program import RECORD
from ..model.report import Finding, Report, Verdict
from .comparison import format_node_list, with_shown_findings, write_comparison
from .facts import shown_findings
from .page import Page
from .profiles import rows_of
from .safe import one_line
from .text import write_finding, write_report

Kind = Literal["verdict", "device", "profile", "node", "finding", "candidate"]
Status = Verdict | Literal["missing", "error", "warning", "possible"]

OTHER = "other"  # in place of a name that a stranger may have written into a saved report
VERDICTS: Phrases[Verdict] = Phrases(
    {
        "works": "Profiling works",
        "degraded": "Profiling works only in part",
        "broken": "Profiling is broken",
        "unknown": "Could not tell whether profiling works",
    }
)
NO_ANSWER = later("profdoctor ended without an answer. The reason is on stderr.")


class Result(NamedTuple):
    kind: Kind
    name: str
    status: Status
    message: str
    details: str = ""
    file: str = ""
    line: int = 0


class Results(NamedTuple):
    command: str
    verdict: Verdict
    text: str  # the whole answer, as a terminal shows it
    parts: Sequence[Result] = ()
    is_answered: bool = True
    is_strict: bool = False
    needs_a_verdict: bool = True  # `unknown` makes the command fail
    observed_at_s: float | None = None  # None if the evidence does not say when it was made
    duration_s: float = 0.0

    def with_the_verdict(self) -> list[Result]:
        message = VERDICTS[self.verdict] if self.is_answered else tr(NO_ANSWER)
        causes = (p.message for p in self.parts if p.kind == "finding" and p.status != "warning")
        if cause := next(causes, ""):
            message = f"{message}: {cause}"
        return [Result("verdict", "profiling", self.verdict, message, self.text), *self.parts]


def without_an_answer(command: str) -> Results:
    return Results(command, "unknown", f"{tr(NO_ANSWER)}\n", is_answered=False)


def of_report(
    report: Report, known: Container[str], command: str, strict: bool, verbose: bool
) -> Results:
    seen = report.snapshot
    parts = [
        *(
            Result("device", name, device.verdict, device.summary)
            for name, device in report.devices.items()
        ),
        *_findings(shown_findings(report.findings, known), known, verbose),
        *_profiles(report),
        *(
            Result(
                "candidate",
                each.id,
                "possible",
                tr("Possible cause {number}: {title}", number=number, title=each.title),
            )
            for number, each in enumerate(report.candidates, 1)
        ),
    ]
    snapshots = [seen, *seen.others]
    has_times = all(each.started_at_s > 0 for each in snapshots)
    ends_s = [each.started_at_s + each.duration_s for each in snapshots]
    return Results(
        command,
        report.verdict,
        _text(lambda page: write_report(page, report, known, verbose)),
        parts,
        is_strict=strict,
        needs_a_verdict=report.exit_code() == 3 or (strict and command in ("run", "record")),
        observed_at_s=min(ends_s) if has_times else None,
        duration_s=seen.duration_s,
    )


def of_comparison(
    comparison: Comparison, known: Container[str], strict: bool, verbose: bool
) -> Results:
    shown = with_shown_findings(comparison, known)
    parts = [Result("node", node, "missing", tr("It saved no report")) for node in shown.missing]
    for group in shown.groups:
        findings = list(_findings(group.findings, known, verbose))
        message = findings[0].message if findings else VERDICTS[group.verdict]
        nodes = format_node_list(group.nodes)
        parts += [Result("node", node, group.verdict, message) for node in group.nodes]
        parts += [each._replace(message=f"{nodes}: {each.message}") for each in findings]
    text = _text(lambda page: write_comparison(page, shown, verbose))
    return Results("compare", shown.verdict, text, parts, is_strict=strict)


def _findings(findings: list[Finding], known: Container[str], verbose: bool) -> Iterator[Result]:
    """Notes are only in the text. A failure of profdoctor itself is not one of the profiler."""
    for finding in findings:
        if finding.severity == "note":
            continue
        is_ours = finding.severity == "error" and finding.area == "doctor"
        write_finding(page := Page(), finding, verbose)
        name = finding.id if finding.id in known else OTHER
        status: Status = "unknown" if is_ours else finding.severity
        yield Result("finding", name, status, one_line(finding.title), page.plain())


def _profiles(report: Report) -> Iterator[Result]:
    for row in rows_of(report.profiles)[0]:
        result = Result("profile", row.place, row.verdict, row.summary)
        file, _, line = row.place.rpartition(":")
        has_a_line = row.place != RECORD and line.isdecimal()
        yield result._replace(file=file, line=int(line)) if has_a_line else result


def _text(write: Callable[[Page], None]) -> str:
    """The page does not know how profdoctor was started, since that is not redacted."""
    write(page := Page())
    return page.plain()
