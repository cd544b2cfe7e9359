"""Launches and operators without a kernel. Their position in the trace suggests the cause."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from profdoctor.extend import (
    Backend,
    Finding,
    LossPattern,
    Remedy,
    Snapshot,
    Trace,
    count_of,
    finding,
    ranked,
    rule,
    run_check,
    table_of,
    words_of,
)

from .common import recordings

say = words_of(__name__)

Backends = Mapping[str, Backend]


@rule("trace.kernels-lost-at-start", with_backends=True)
def at_start(seen: Snapshot, backends: Backends) -> Iterator[Finding]:
    return _losses(seen, backends, "start", say("slow-start"))


@rule("trace.kernels-lost-at-end", with_backends=True)
def at_end(seen: Snapshot, backends: Backends) -> Iterator[Finding]:
    return _losses(seen, backends, "end", say("wait-for-each"), say("dropped"))


@rule("trace.kernels-lost", with_backends=True)
def throughout(seen: Snapshot, backends: Backends) -> Iterator[Finding]:
    return _losses(seen, backends, "throughout", say("dropped"))


@rule("trace.device-or-stream-lost", with_backends=True)
def in_one_place(seen: Snapshot, backends: Backends) -> Iterator[Finding]:
    not_current = say("not-current", fix=say("wait-for-each"))
    return _losses(seen, backends, "place", not_current, say("dropped"))


@rule("trace.graph-kernels-lost", with_backends=True)
def of_graphs(seen: Snapshot, backends: Backends) -> Iterator[Finding]:
    return _losses(seen, backends, "graphs", say("blind-to-graphs"))


@rule("trace.collective-kernels-lost", with_backends=True)
def of_collectives(seen: Snapshot, backends: Backends) -> Iterator[Finding]:
    return _losses(seen, backends, "collectives", say("still-waiting"), say("dropped"))


def _losses(
    seen: Snapshot, backends: Backends, pattern: LossPattern, *usual_causes: str
) -> Iterator[Finding]:
    for recording in recordings(seen):
        trace, lost = recording.trace, _what_is_lost(recording.trace, pattern)
        # If there is no kernel at all, only a loss in graphs adds to the "no kernel" finding.
        if not lost or not (trace.kernels or (pattern == "graphs" and trace.expects_kernels)):
            continue
        causes, check_step = [*usual_causes], None
        if _has_unrecorded_work(trace) and pattern != "collectives":
            causes.insert(0, say("tracer-was-off"))
        if backend := backends.get(trace.backend):
            causes = [*backend.loss_causes(trace, pattern), *causes]
            # A trial is short and simple, so it can pass where a real job loses kernels.
            check_step = run_check(seen, trace.device, say("try-small-profile"))
        found = finding(
            "warning" if trace.kernels else "error",
            [recording.quote(lost)],
            [*ranked(*causes), check_step],
            explains=[trace.backend],
            subject=trace.backend,
            symptom="no-collectives" if pattern == "collectives" else "lost-kernels",
        )
        doubt = _harmless_cause(seen, trace, backend) if pattern != "collectives" else ""
        yield in_doubt(found, doubt) if doubt else found


def in_doubt(found: Finding, cause: str) -> Finding:
    """A loss that can also have a harmless cause. The first remedy tells the two apart."""
    words = table_of(__name__, cause)
    return replace(
        found,
        title=words["title"],
        explanation=words["explanation"],
        remedies=[Remedy(words["test"], kind="next"), *found.remedies],
        leaves="unknown",
    )


def _harmless_cause(seen: Snapshot, trace: Trace, backend: Backend | None) -> str:
    """What a healthy program can do that gives the same trace. Empty if the loss is certain."""
    counted = trace.accounting
    if counted.skipped_tasks or seen.is_trial:
        return ""
    if counted.lost:
        return "capture" if _may_be_a_capture(seen, trace, backend) else ""
    if not _has_unrecorded_work(trace):
        return "condition"
    shows_no_toggle = _was_watched(seen) or (trace.python_calls and not trace.toggles)
    return "pause" if backend and backend.can_be_paused and not shows_no_toggle else ""


def _may_be_a_capture(seen: Snapshot, trace: Trace, backend: Backend | None) -> bool:
    """If Python's calls were recorded, the launches of a capture were not counted as lost."""
    counted = trace.accounting
    if counted.is_unlike_a_capture or counted.pattern == "graphs" or trace.python_calls:
        return False
    if seen.profile and _was_watched(seen):
        return seen.profile.has_capture
    return backend is not None and backend.may_hide_captures(trace)


def _was_watched(seen: Snapshot) -> bool:
    """Whether the watcher saw the program's calls while the profile ran."""
    return seen.program is not None and seen.program.scope != "object"


def _has_unrecorded_work(trace: Trace) -> bool:
    """Whether the only sign of a loss is steps or operators that have no launch either."""
    counted = trace.accounting
    return not counted.lost and bool(_has_lost_steps(trace) or counted.silent_operators)


def _has_lost_steps(trace: Trace) -> bool:
    steps = trace.steps
    return bool(steps.before_kernels or steps.after_kernels or steps.between_kernels)


def _what_is_lost(trace: Trace, pattern: LossPattern) -> str:
    """Describe the loss. The result is empty if the trace has no loss with this pattern."""
    counted, steps = trace.accounting, trace.steps
    if counted.skipped_tasks:
        text = say("skipped-tasks", count=counted.skipped_tasks, kernels=trace.kernels)
        return text if pattern == "throughout" else ""
    if counted.lost:
        reported_as = "throughout" if counted.pattern == "unknown" else counted.pattern
        return _launches_without_kernels(trace) if reported_as == pattern else ""
    # A tracer that is off records no launch either, so such a loss needs other signs.
    if pattern == "start" and steps.before_kernels:
        return say("first-steps", count=steps.before_kernels, total=steps.count)
    if pattern == "end" and steps.after_kernels:
        return say("last-steps", count=steps.after_kernels, total=steps.count)
    if pattern == "throughout" and steps.between_kernels:
        return say("some-steps", count=steps.between_kernels, total=steps.count)
    if pattern == counted.pattern and counted.silent_operators and not _has_lost_steps(trace):
        return say("operators", count=counted.silent_operators, total=counted.device_operators)
    if pattern == "throughout" and counted.missing_in_graphs and not _has_unrecorded_work(trace):
        return say("uneven-replays", kernels=count_of(counted.missing_in_graphs, "kernel"))
    if pattern == "collectives" and counted.silent_collectives:
        return say("collectives", collectives=count_of(counted.silent_collectives, "collective"))
    return ""


def _launches_without_kernels(trace: Trace) -> str:
    counted = trace.accounting
    if counted.is_estimate:
        text = say("lost-about", count=counted.lost, total=counted.launches)
    elif counted.pattern == "unknown":
        text = say("lost-at-least", count=counted.lost, total=counted.launches)
    else:
        text = say("lost", count=counted.lost, total=counted.launches)
    return say("silent-place", fact=text, place=counted.place) if counted.place else text
