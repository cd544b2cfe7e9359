"""The tracer recorded none of the kernels, or only some, and no cause is known."""

import re
from collections.abc import Iterator, Mapping

from profdoctor.extend import (
    TABLE_HEADS,
    Backend,
    Finding,
    LogCase,
    MachineCase,
    Profile,
    ProfileCase,
    Remedy,
    TraceCase,
    count_of,
    error,
    next_step,
    ranked,
    rule,
    run_check,
    run_program,
    warning,
    words_of,
)

from ..endings import report_it
from ..traces.common import complete_traces
from ..traces.losses import in_doubt
from .common import failure, has_no_operator
from .work import worked_on_the_cpu

say = words_of(__name__)

ACTIVITY = "ProfilerActivity..."


@rule("profile.no-kernels")
def no_kernels_in_a_trial(seen: MachineCase) -> Iterator[Finding]:
    for trial in seen.failures():
        if evidence := seen.silence(trial.backend):
            title = say("no-operator-title") if trial.device == "cpu" else ""
            yield error(
                evidence, [report_it()], title=title, subject=trial.backend, symptom="no-kernels"
            )


@rule("profile.no-kernels", with_backends=True)
def no_kernels_in_a_profile(seen: ProfileCase, backends: Mapping[str, Backend]) -> Finding | None:
    profile = seen.profile
    if not (profile.wants_kernels and profile.events == 0):
        return None
    if worked_on_the_cpu(profile) or (has_no_operator(profile) and not profile.launches):
        return None
    if profile.repeats_with_events:
        return None  # profile.repeat-without-kernels says more
    causes = [say("use-extension", package=name) for name in _extensions_to_use(profile, backends)]
    if profile.device not in profile.busy_devices:
        causes.append(say("ran-on-cpu"))
    causes += [say("ran-in-graph"), say("another-tool"), say("tracer-failed")]
    text = say("no-kernel", place=profile.place, operators=count_of(profile.operators, "operator"))
    remedies = [run_check(seen, profile.device), *ranked(*causes)]
    return error([failure(text)], remedies, subject=profile.place, symptom="no-kernels")


def _extensions_to_use(profile: Profile, backends: Mapping[str, Backend]) -> list[str]:
    """The extensions that have their own profiler for this device, if the profile uses another."""
    extensions = [
        backend.build.extension
        for backend in backends.values()
        if backend.build
        and backend.device == profile.device
        and "torch_profiler" in backend.features
    ]
    return [extension for extension in extensions if extension != profile.package]


@rule("profile.no-kernels")
def no_kernels_in_a_trace(seen: TraceCase) -> Finding | None:
    traces = complete_traces(seen)
    if not (evidence := seen.silence(traces[0].backend) if traces else []):
        return None
    return error(
        evidence,
        [next_step(say("check-there"), "profdoctor check"), run_program(seen)],
        explains=[traces[0].backend] if traces[0].backend and not seen.profile else [],
        subject=seen.profile.place if seen.profile else "",
        symptom="no-kernels",
    )


@rule("profile.no-kernels", messages=[*TABLE_HEADS, ACTIVITY])
def no_kernels_in_a_table(seen: LogCase) -> Finding | None:
    lines = ["".join(quote.text.split()) for quote in seen.find(ACTIVITY)]
    devices = re.findall(r"ProfilerActivity\.(?!CPU)[A-Z][A-Za-z]{2}", " ".join(lines))
    evidence = seen.bare_table(*devices)
    remedies = [next_step(say("check-there"), "profdoctor check"), run_program(seen)]
    return error(evidence, remedies, symptom="no-kernels") if evidence else None


@rule("profile.kernels-lost")
def kernels_lost_in_a_trial(seen: MachineCase) -> Iterator[Finding]:
    for backend in dict.fromkeys(trial.backend for trial in seen.trials):
        if evidence := seen.losses(backend):
            yield warning(evidence, [say("warm-up"), report_it()], symptom="lost-kernels")


@rule("profile.kernels-lost")
def kernels_lost_in_a_profile(seen: ProfileCase) -> Finding | None:
    profile = seen.profile
    in_memory = [cycle for cycle in profile.cycles if cycle.kernels and not cycle.trace]
    lost = sum(cycle.lost for cycle in in_memory)
    if not lost:
        return None
    text = say("lost", place=profile.place, count=lost, total=profile.launches)
    step = Remedy(say("export-too"), kind="next", code=['prof.export_chrome_trace("trace.json")'])
    found = warning([failure(text)], [step], subject=profile.place)
    return in_doubt(found, "capture") if profile.has_capture else found
