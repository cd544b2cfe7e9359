"""A profile without operators, or without the kernels of the device that did the work."""

from collections.abc import Mapping

from msgspec.structs import replace

from profdoctor.extend import (
    Backend,
    Finding,
    Profile,
    Remedy,
    Severity,
    Snapshot,
    check,
    count_of,
    error,
    finding,
    next_step,
    note,
    ranked,
    run_check,
    warning,
)

from .common import (
    change_code,
    count_cycles,
    evidence_at,
    has_no_operator,
    profile_check,
    under_accelerate,
    under_lightning,
    with_activities,
)

TRY_A_SECOND_PROFILE = next_step(
    "To see whether a second profile works here, run:", "profdoctor check --features"
)


@profile_check("profile.no-work", role="outcome")
def no_work(seen: Snapshot, profile: Profile) -> Finding | None:
    """The profile recorded no operator and no kernel.

    No torch work ran on the profile's thread while it recorded.
    """
    if not has_no_operator(profile) or profile.kernels or profile.launches:
        return None
    if profile.is_around_no_work:
        title = "No torch work ran inside this profile, while others like it recorded some"
        return note(
            [f"{profile.place} recorded nothing"], title=title, subject=f"{profile.place} once"
        )
    has_other_events = "with_stack" in profile.options or any(c.ranges for c in profile.cycles)
    if has_other_events and not profile.wants_kernels:
        title = "The profile has only Python calls or named ranges, and no torch operator"
        return note([f"{profile.place} recorded no operator"], title=title, subject=profile.place)
    causes = ranked(
        "The work is outside the profile's block or its active steps: move it inside.",
        "The work does not use torch, as with NumPy or ONNX Runtime: use their profilers.",
        "The work runs in another process, such as a server: profile there.",
    )
    return error([evidence_at(profile, "recorded nothing")], causes, subject=profile.place)


@check("profile.device-left-out", leaves="degraded", with_backends=True)
def device_left_out(seen: Snapshot, backends: Mapping[str, Backend]) -> Finding | None:
    """The work ran on a device that the profile was not asked to record.

    The profile therefore has no kernel of that device. Its times show only how long the CPU took to
    send the work.
    """
    profile = seen.profile
    if not profile or profile.kernels or not profile.busy_devices:
        return None
    is_timed_the_old_way = "use_device" in profile.options and profile.activities == ["CPU"]
    if profile.device in profile.busy_devices or is_timed_the_old_way:
        return None
    backend = _backend_of(profile.busy_devices, backends)
    if backend is None:
        return None
    asked = " and ".join(profile.activities)
    evidence = evidence_at(
        profile, f"asked for {asked}, while the program worked on {backend.device}"
    )
    remedy = _record_the_device(profile, backend)
    severity: Severity = "error" if profile.wants_kernels else "warning"
    return finding(severity, [evidence], [remedy], subject=profile.place)


@check("profile.device-not-recorded", with_backends=True)
def device_not_recorded(seen: Snapshot, backends: Mapping[str, Backend]) -> Finding | None:
    """The profile is of the CPU alone, and the program also uses a device.

    Nothing was allocated on that device while the profile recorded. Work in place and replayed
    graphs allocate nothing, so profdoctor cannot tell whether the device worked.
    """
    profile = seen.profile
    if not (profile and seen.source == "log" and profile.counted and profile.activities == ["CPU"]):
        return None
    if profile.kernels or profile.busy_devices or "use_device" in profile.options:
        return None
    backend = _backend_of(profile.used_devices, backends)
    if backend is None:
        return None
    remedy = _record_the_device(profile, backend)
    remedy = replace(remedy, text=f"{remedy.text} Do this only if that code uses the device.")
    evidence = f"{profile.place} did not record {backend.device}, which the program has used"
    return note([evidence], [remedy], subject=profile.place)


def _backend_of(devices: list[str], backends: Mapping[str, Backend]) -> Backend | None:
    return next((b for b in backends.values() if b.device in devices and b.activity), None)


def _record_the_device(profile: Profile, backend: Backend) -> Remedy:
    if "torch_profiler" in backend.features and backend.build:
        own = replace(profile, package=backend.build.extension, library="")
        name = backend.device.upper()
        text = f"Use {own.package}.profiler, with its {name} activity."
        return change_code(text, with_activities(own, ["CPU", name]))
    text = f"Add the {backend.activity} activity."
    return change_code(text, with_activities(profile, ["CPU", str(backend.activity)]))


def _move_to_the_device(profile: Profile) -> Remedy:
    device = profile.device if profile.device.isidentifier() else "DEVICE"
    if under_lightning(profile):
        return change_code("Let Lightning use the device.", f'Trainer(..., accelerator="{device}")')
    if under_accelerate(profile):
        text = "Pass the model and the data through prepare(), and do not set cpu=True."
        return change_code(text, "model, loader = accelerator.prepare(model, loader)")
    text = "Move the model and its inputs to the device."
    return change_code(text, f'model = model.to("{device}")', f'inputs = inputs.to("{device}")')


def _worked_on_the_cpu(profile: Profile) -> bool:
    has_sent_work = profile.kernels or profile.busy_devices or profile.launches
    is_unused = profile.device not in profile.used_devices or profile.launched_nothing
    is_unused = is_unused and not profile.filtered_out
    return bool(profile.device and profile.operators and is_unused and not has_sent_work)


@profile_check("profile.work-on-cpu", role="outcome", leaves="degraded")
def work_on_cpu(seen: Snapshot, profile: Profile) -> Finding | None:
    """The work ran on the CPU, so there was no kernel to record.

    The profile was asked to record a device too, but the model or its inputs are not on that
    device.
    """
    if not _worked_on_the_cpu(profile):
        return None
    operators = count_of(profile.operators, "operator")
    is_unused = profile.device not in profile.used_devices
    why = "the program put nothing on" if is_unused else "none of them sent work to"
    text = f"recorded {operators}, and {why} {profile.device}"
    check_step = run_check(
        seen, profile.device, "If the program falls back to the CPU, run this to see why:"
    )
    remedies = [_move_to_the_device(profile), None if profile.launched_nothing else check_step]
    if not profile.wants_kernels:
        return note([f"{profile.place} {text}"], remedies, subject=profile.place)
    severity: Severity = "error" if is_unused else "warning"
    return finding(severity, [evidence_at(profile, text)], remedies, subject=profile.place)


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


@check("profile.no-kernels", role="outcome", with_backends=True, supersedes=["trace.no-kernels"])
def no_kernels(seen: Snapshot, backends: Mapping[str, Backend]) -> Finding | None:
    """The profile was asked to record a device, but has no kernel.

    profdoctor saw no mistake in the program that explains this. The possible causes are ranked
    below.
    """
    profile = seen.profile
    if not (profile and profile.wants_kernels and profile.events == 0):
        return None
    if _worked_on_the_cpu(profile) or (has_no_operator(profile) and not profile.launches):
        return None
    if profile.repeats_with_events:
        return None  # profile.repeat-without-kernels says more
    first_causes = [
        f"torch.profiler records this device only in some releases: use {extension}.profiler."
        for extension in _extensions_to_use(profile, backends)
    ]
    if profile.device not in profile.busy_devices:
        first_causes.append("The profiled code ran on the CPU: move it to the device.")
    causes = ranked(
        *first_causes,
        "The work ran in a replayed graph that the tracer cannot see into: turn graphs off.",
        "Another tracing tool or library in the program is using the device's tracer: run without "
        "that tool.",
        "The tracer failed without a message: run with KINETO_LOG_LEVEL=1, and give the log to "
        "`profdoctor explain`.",
    )
    evidence = evidence_at(
        profile, f"recorded {count_of(profile.operators, 'operator')}, and no kernel"
    )
    return error(
        [evidence],
        [run_check(seen, profile.device), *causes],
        subject=profile.place,
        symptom="no-kernels",
    )


@profile_check(
    "profile.collection-off",
    leaves="unknown",
    supersedes=["profile.no-kernels", "profile.no-work", "profile.work-on-cpu"],
)
def collection_off(seen: Snapshot, profile: Profile) -> Finding | None:
    """The profile has no events, and the program turned their collection off.

    The work may have run while collection was off. This does not show whether the profiler works.
    """
    if profile.events != 0 or profile.launches or not all(c.was_paused for c in profile.counted):
        return None
    remedy = change_code(
        "Turn collection on before the work that you want to see.",
        "prof.toggle_collection_dynamic(True, activities)",
    )
    evidence = f"{profile.place} called toggle_collection_dynamic(False, ...)"
    return warning([evidence], [remedy], subject=profile.place)


@profile_check("profile.cycle-without-kernels", role="outcome", leaves="degraded")
def cycle_without_kernels(seen: Snapshot, profile: Profile) -> Finding | None:
    """Some cycles of the profile have kernels, and others have only operators.

    Some tracers record only the first cycle of a process, or stop when their buffers are full.
    """
    silent = [
        cycle
        for cycle in profile.counted
        if not cycle.kernels and (cycle.operators or cycle.launches or not profile.wants_operators)
        if cycle.launches or not cycle.was_paused
        if cycle.has_steps or profile.schedule is None
    ]
    if not (silent and profile.kernels):
        return None
    remedies = [
        Remedy(
            "If those steps use the device too, record one cycle in each process, with repeat=1."
        ),
        TRY_A_SECOND_PROFILE,
    ]
    text = f"has no kernel in {count_cycles(silent)} of its {count_cycles(profile.counted)} cycles"
    if all(cycle.runtime_calls and not cycle.launches for cycle in silent):
        # The tracer was on, so those steps may really have sent no work to the device.
        remedies[0] = Remedy("If those steps should use the device, move their work to it.")
    return warning([evidence_at(profile, text)], remedies, subject=profile.place)


@profile_check("profile.kernels-lost", role="symptom", leaves="degraded")
def kernels_lost(seen: Snapshot, profile: Profile) -> Finding | None:
    """Some kernels are missing from the events that the program read.

    They were launched, but the device's tracer did not record them. Totals are too low.
    """
    in_memory = [cycle for cycle in profile.cycles if cycle.kernels and not cycle.trace]
    lost = sum(cycle.lost for cycle in in_memory)
    if not lost:
        return None
    step = Remedy(
        "Export the trace too, and run again. A trace shows where they are lost, and why.",
        kind="next",
        code=['prof.export_chrome_trace("trace.json")'],
    )
    evidence = evidence_at(profile, f"has no kernel for {lost} of {profile.launches} launches")
    return warning([evidence], [step], subject=profile.place)


@profile_check("profile.repeat-without-kernels", role="outcome", leaves="degraded")
def repeat_without_kernels(seen: Snapshot, profile: Profile) -> Finding | None:
    """Some profiles of one line have kernels, and others have none.

    Some tracers record only the first profiles of a process, or stop after an error.
    """
    if not (profile.wants_kernels and profile.events == 0 and profile.repeats_with_events):
        return None
    if profile.is_around_no_work or _worked_on_the_cpu(profile):
        return None
    remedies = [
        Remedy("If that work uses the device too, record only one profile in each process."),
        TRY_A_SECOND_PROFILE,
    ]
    return warning([evidence_at(profile, "recorded no kernel")], remedies, subject=profile.place)
