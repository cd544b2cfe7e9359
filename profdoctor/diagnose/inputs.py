"""Diagnose a log, or the traces of a folder. Each trace is a case."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..cases.building import log_case, trace_case
from ..cases.case import Case
from ..cases.quotes import INPUT, LINE, in_its_cell
from ..knowledge.catalogue import Catalogue
from ..knowledge.check import Draft
from ..knowledge.fixes import general_remedies
from ..knowledge.remedies.changes import next_step
from ..language import tr
from ..model.report import Device, Remedy, Verdict
from ..model.setup import Setup
from ..model.snapshot import Snapshot
from ..model.trace import Trace
from ..text.phrases import count_of
from .devices import summary_of_traces
from .folding import merge_cases
from .ranking import rank
from .running import findings_of_each
from .verdicts import Answer, Recording, verdict_of


def answer_for_input(
    seen: Snapshot, setup: Setup, kept: list[Draft], catalogue: Catalogue
) -> Answer:
    cases, whole = _cases_of(seen, setup)
    shared = [*kept, *_named_in_pasted_output(seen, catalogue)]
    per_case = findings_of_each(cases, whole, shared, catalogue)
    found = [
        replace(each, evidence=[in_its_cell(line, seen.cells) for line in each.evidence])
        for each in rank(merge_cases(per_case), catalogue)
    ]
    devices = _devices_of_traces(seen, found)
    for error in (f for f in found if f.severity == "error" and f.id not in seen.request.ignore):
        for backend in (name for name in error.explains if name in catalogue.backends):
            key = catalogue.backend(backend).device
            devices.setdefault(key, Device("broken", backend=backend, summary=error.title))
    verdicts: list[Verdict] = [device.verdict for device in devices.values()]
    if set(devices) <= {"cpu"}:
        verdicts.append("unknown")  # a trace of only the CPU says nothing about a device
    return Answer(found, devices, verdicts, cases=list(zip(cases, per_case, strict=True)))


def _cases_of(seen: Snapshot, setup: Setup) -> tuple[list[Case], Case]:
    """Each case, and then all of them together."""
    if seen.source == "log":
        log = log_case(seen, setup)
        return [log], log
    whole = trace_case(seen, setup)
    if len(seen.traces) <= 1:
        return [whole], whole
    return [replace(whole, traces=[trace], name=trace.name) for trace in seen.traces], whole


def _devices_of_traces(seen: Snapshot, found: Sequence[Draft]) -> dict[str, Device]:
    devices, ignored = {}, seen.request.ignore
    if operators := sum(trace.operators for trace in seen.traces):
        verdict = verdict_of(_recording(seen.traces, operators), [], ignored)
        summary = tr("{events} recorded", events=count_of(operators, "operator"))
        devices["cpu"] = Device(verdict, operators, backend="cpu", summary=summary)
    for backend, key in {t.backend: t.device for t in seen.traces if t.backend}.items():
        traces = [trace for trace in seen.traces if trace.backend == backend]
        kernels = sum(trace.kernels for trace in traces)
        about_it = [finding for finding in found if backend in finding.explains]
        # An ignored error still counts for a trace without kernels, as for a failed trial.
        excused = ignored if all(trace.kernels for trace in traces) else ()
        verdict = verdict_of(_recording(traces, kernels), about_it, excused)
        devices[key] = Device(verdict, kernels, backend=backend, summary=summary_of_traces(traces))
    return devices


def _recording(traces: Sequence[Trace], events: int) -> Recording:
    """What comes after the damage in a file was not read. No trace shows that it had to record."""
    return "counted" if events and not any(trace.damage for trace in traces) else "unproven"


def _named_in_pasted_output(seen: Snapshot, catalogue: Catalogue) -> list[Draft]:
    """The findings named in profdoctor's text output, if that was pasted without its JSON."""
    return [
        Draft(
            id=check.id,
            severity=named.severity,
            title=tr(check.title),
            explanation=tr(check.explanation),
            evidence=[_where_it_is_named(seen, named.line)],
            remedies=[*general_remedies(check), _to_the_whole_answer(seen)],
            explains=[INPUT],
            references=list(check.references),
            role=check.role,
        )
        for named in seen.named_findings
        if (check := catalogue.checks.get(named.id))
    ]


def _where_it_is_named(seen: Snapshot, line: int) -> str:
    if seen.cells:
        return tr(LINE, number=line) + tr("profdoctor's answer names this finding")
    return tr("the pasted output of profdoctor names this finding")


def _to_the_whole_answer(seen: Snapshot) -> Remedy:
    if seen.cells:
        return next_step(
            tr("That answer has the line, and a fix that fits. To renew it, run the cell.")
        )
    text = tr(
        "This text does not contain the report's JSON. "
        "Ask for the full report, including its <details> part:"
    )
    return next_step(text, "profdoctor check --format markdown")
