"""The results of the profiles of a watched program."""

from collections.abc import Sequence

from ..cases.kinds import ProfileCase
from ..language import tr
from ..model.program import Profile, Scope
from ..model.report import WORST_FIRST, Device, Finding, ProfileResult
from ..text.phrases import events_of
from .devices import not_checked
from .verdicts import Recording, verdict_of

Judged = tuple[Profile, ProfileResult]


def result_of(case: ProfileCase, found: Sequence[Finding], ignored: Sequence[str]) -> ProfileResult:
    profile = case.profile
    found = [finding for finding in found if finding.id not in ignored]
    return ProfileResult(
        file=profile.place if profile.take else profile.file,
        line=0 if profile.take else profile.line,
        rank=profile.rank,
        activities=profile.activities,
        verdict=verdict_of(_recording(profile, found), found, ignored),
        events=profile.events,
        device=profile.counted_device,
        schedule=None if profile.take else profile.schedule,
        steps=profile.take.steps if profile.take else profile.steps,
        cycles=profile.cycle_count,
        traces=_traces_of(profile),
        count=profile.count,
        not_checked=_not_checked(profile, case.program.scope),
    )


def _traces_of(profile: Profile) -> list[str]:
    if profile.take and profile.take.path:
        return [profile.take.path]
    return list(dict.fromkeys(c.path for c in profile.cycles if c.path and not c.is_unwritten))


def _not_checked(profile: Profile, scope: Scope) -> list[str]:
    with_kernels = [cycle for cycle in profile.cycles if cycle.kernels]
    clauses = not_checked([(cycle.trace, cycle.count) for cycle in with_kernels if cycle.trace])
    if not all(cycle.trace for cycle in with_kernels):
        clauses.append(tr("without a trace, only launches were checked"))
    if scope == "object" and profile.events:
        if profile.cycle_count > 1 and "acc_events" not in profile.options:
            clauses.append(tr("only the last cycle was checked"))
        if "on_trace_ready" in profile.options and not profile.cycles[-1].trace:
            clauses.append(tr("the files of its handler were not checked"))
        clauses.append(tr("other threads were not watched"))
    return clauses


def _recording(profile: Profile, found: Sequence[Finding]) -> Recording:
    if profile.is_doubtful or profile.events is None or profile.is_around_no_work:
        return "unproven"
    if profile.events == 0:
        return "failed" if profile.wants_kernels else "unproven"
    is_unread = any(cycle.is_unread for cycle in profile.cycles)
    return "unproven" if is_unread or any(f.leaves == "unknown" for f in found) else "counted"


def that_count(results: Sequence[Judged]) -> list[Judged]:
    """Leave out a profile with an unknown verdict if the program wanted no events from it."""
    return [
        (profile, result)
        for profile, result in results
        if result.verdict != "unknown" or profile.is_doubtful or _was_wanted(profile)
    ]


def _was_wanted(profile: Profile) -> bool:
    leaves_saving_to_another = profile.has_working_sibling and not profile.has_a_result
    return not (profile.is_idle or profile.is_around_no_work or leaves_saving_to_another)


def devices_of_profiles(results: Sequence[Judged]) -> dict[str, Device]:
    """Each device type gets the verdict of its worst profile."""
    devices: dict[str, Device] = {}
    for profile, result in sorted(results, key=lambda pair: WORST_FIRST.index(pair[1].verdict)):
        owners = [cycle.trace.backend for cycle in profile.cycles if cycle.trace and cycle.kernels]
        backend = owners[0] if owners else result.device
        summary = f"{profile.place}: {events_of(result.events, result.device)}"
        device = Device(result.verdict, result.events or 0, backend=backend, summary=summary)
        devices.setdefault(result.device, device)
    return devices
