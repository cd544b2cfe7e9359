"""The verdicts for a program under `run`. A profile works only if its events were counted."""

from collections.abc import Sequence

from ..model.program import Profile
from ..model.report import WORST_FIRST, Device, Finding, ProfileResult, Report, Verdict
from ..model.trial import count_of
from .verdicts import worst


def result_of(profile: Profile, found: Sequence[Finding]) -> ProfileResult:
    return ProfileResult(
        file=profile.file,
        line=profile.line,
        rank=profile.rank,
        activities=profile.activities,
        verdict=_verdict_of(profile, found),
        events=profile.events,
        device=profile.counted_device,
        schedule=profile.schedule,
        steps=profile.steps,
        cycles=profile.cycle_count,
        traces=list(dict.fromkeys(c.path for c in profile.cycles if c.path and not c.is_unwritten)),
        count=profile.count,
    )


def _verdict_of(profile: Profile, found: Sequence[Finding]) -> Verdict:
    if any(finding.severity == "error" for finding in found):
        return "broken"
    if profile.is_doubtful or profile.events is None or profile.is_around_no_work:
        return "unknown"
    from_warnings: list[Verdict] = [f.leaves for f in found if f.leaves and f.severity == "warning"]
    if profile.events == 0 and not from_warnings:
        return "broken" if profile.wants_kernels else "unknown"
    is_unread = any(cycle.is_unread for cycle in profile.cycles)
    if (is_unread or any(f.leaves == "unknown" for f in found)) and not from_warnings:
        return "unknown"
    return worst(["works", *from_warnings])


def verdict_of_program(
    profiles: Sequence[Profile], results: Sequence[ProfileResult], found: Sequence[Finding]
) -> Verdict:
    verdicts: list[Verdict] = [
        result.verdict for _, result in _relevant_profiles(profiles, results)
    ]
    for finding in found:
        if finding.severity == "error":
            verdicts.append("unknown" if finding.area == "doctor" else "broken")
        elif finding.leaves == "unknown":  # a part of the program was not seen
            verdicts.append("unknown")
    return worst(verdicts)


def _relevant_profiles(
    profiles: Sequence[Profile], results: Sequence[ProfileResult]
) -> list[tuple[Profile, ProfileResult]]:
    """Leave out a profile with an unknown verdict if the program wanted no events from it."""
    return [
        (profile, result)
        for profile, result in zip(profiles, results, strict=True)
        if result.verdict != "unknown" or profile.is_doubtful or _was_wanted(profile)
    ]


def _was_wanted(profile: Profile) -> bool:
    leaves_saving_to_another = profile.has_working_sibling and not profile.has_a_result
    return not (profile.is_idle or profile.is_around_no_work or leaves_saving_to_another)


def devices_of_profiles(
    profiles: Sequence[Profile],
    results: Sequence[ProfileResult],
    machine: Report | None,
) -> dict[str, Device]:
    """Each device type gets the verdict of its worst profile, unless its trial was broken."""
    devices: dict[str, Device] = {}
    relevant = _relevant_profiles(profiles, results)
    for profile, result in sorted(relevant, key=lambda pair: WORST_FIRST.index(pair[1].verdict)):
        owners = [cycle.trace.backend for cycle in profile.cycles if cycle.trace and cycle.kernels]
        backend = owners[0] if owners else result.device
        unit = "operator" if result.device == "cpu" else "kernel"
        counted = "no result to count" if result.events is None else count_of(result.events, unit)
        summary = f"{profile.place}: {counted}"
        device = Device(result.verdict, result.events or 0, backend=backend, summary=summary)
        devices.setdefault(result.device, device)
    tried = machine.devices if machine else {}
    return devices | {name: device for name, device in tried.items() if device.verdict == "broken"}
