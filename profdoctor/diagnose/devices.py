"""What the report says of a device type, beside its verdict."""

from ..cases.kinds import MachineCase
from ..language import tr
from ..model.report import Device
from ..model.trace import Trace
from ..model.trial import Trial
from ..text.phrases import clauses_of, count_of, duration_of, ending_of


def device_of_trials(seen: MachineCase, backend: str) -> Device:
    trials, cells = seen.trials_of(backend), seen.trials_of(backend, "feature")
    numbered = [] if backend == "cpu" else trials
    names = [name for trial in trials if (name := trial.notes.get("device_name"))]
    names += seen.inventory(backend).hardware
    return Device(
        "unknown",
        events=min((trial.events for trial in trials), default=0),
        features={cell.name: cell.feature_state for cell in cells if cell.feature_state},
        backend=backend,
        name=names[0] if names else "",
        summary=_summary(trials),
        indices=[trial.index for trial in numbered if trial.outcome != "skipped"],
        failed_indices=[t.index for t in numbered if t.failed and not t.timed_out_importing],
    )


def _summary(trials: list[Trial]) -> str:
    if not trials:
        return tr("not tried")
    if len(trials) == 1:
        only, devices = trials[0], trials[0].notes.get("device_count")
        if only.passed and isinstance(devices, int) and devices > 1:
            return tr(
                "{ending} on {label}; only 1 of {devices} devices was tried",
                ending=ending_of(only),
                label=only.label,
                devices=devices,
            )
        return f"{only.label}: {ending_of(only)}" if only.index else ending_of(only)
    labels: dict[str, list[str]] = {}
    for trial in trials:
        if not trial.passed:
            labels.setdefault(ending_of(trial), []).append(trial.label)
    if not labels:
        return tr(
            "{ending} on each of {number} devices",
            ending=ending_of(min(trials, key=lambda t: t.events)),
            number=len(trials),
        )
    endings = clauses_of(f"{', '.join(each)}: {ending}" for ending, each in labels.items())
    passed = sum(trial.passed for trial in trials)
    return tr(
        "{endings} ({passed} of {number} work)", endings=endings, passed=passed, number=len(trials)
    )


def summary_of_traces(traces: list[Trace]) -> str:
    """For several traces, the steps and the duration are those of the longest."""
    summary = tr(
        "{events} recorded", events=count_of(sum(each.kernels for each in traces), "kernel")
    )
    counted = [trace.accounting for trace in traces if not trace.accounting.is_estimate]
    if launches := sum(each.launches for each in counted):
        kept = launches - sum(each.lost for each in counted)
        summary += tr(
            ", for {kept} of {launches}", kept=kept, launches=count_of(launches, "launch")
        )
    elif any(trace.kernels and not trace.damage for trace in traces):
        summary += tr(", with no launches to compare them with")
    if captured := sum(each.captured for each in counted):
        summary += tr("; {captured} more in a graph capture ran nothing", captured=captured)
    details = [count_of(len(traces), "trace")] if len(traces) > 1 else []
    if devices := max(trace.devices for trace in traces):
        details.append(count_of(devices, "device"))
    if steps := max(trace.steps.count for trace in traces):
        details.append(count_of(steps, "step"))
    if duration := max(trace.duration_us for trace in traces):
        details.append(duration_of(duration))
    if details:
        summary += f" ({', '.join(details)})"
    return clauses_of([summary, *not_checked([(trace, 1) for trace in traces])])


def not_checked(traces: list[tuple[Trace, int]]) -> list[str]:
    """What `works` does not cover. Each trace comes with the number that it stands for."""
    graphs = sum(trace.accounting.unchecked_graphs * count for trace, count in traces)
    operators = sum(trace.accounting.unchecked_operators * count for trace, count in traces)
    tasks = sum(trace.accounting.unchecked_tasks * count for trace, count in traces)
    clauses = []
    if graphs:
        launches = count_of(graphs, "graph launch")
        clauses.append(tr("not checked whether {launches} lost kernels", launches=launches))
    if operators:
        clauses.append(
            tr(
                "not checked whether {operators} without a kernel needed one",
                operators=count_of(operators, "operator"),
            )
        )
    if tasks:
        clauses.append(
            tr("not checked whether {tasks} had a kernel", tasks=count_of(tasks, "skipped task"))
        )
    if any(trace.kernels and not (trace.damage or trace.duration_us) for trace, _ in traces):
        clauses.append(tr("times were not checked"))
    return clauses
