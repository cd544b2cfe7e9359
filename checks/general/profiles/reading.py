"""Results that were recorded, but read or exported at the wrong time."""

from profdoctor.extend import (
    Finding,
    Profile,
    Remedy,
    Severity,
    Snapshot,
    count_of,
    error,
    finding,
    note,
    warning,
)

from .common import (
    change_code,
    evidence_at,
    has_handler,
    profile_rule,
    under_accelerate,
    under_lightning,
    with_handler,
    with_option,
    with_schedule,
    without_accelerates_export,
)


def _what_was_read(profile: Profile) -> str:
    return "trace" if profile.was_misread_by_export else "table"


def _keep_the_cycles(profile: Profile) -> list[Remedy | None]:
    if under_accelerate(profile) and profile.was_misread_by_export and has_handler(profile):
        return [without_accelerates_export(profile)]
    can_accumulate = "acc_events" in profile.offers and not under_accelerate(profile)
    accumulate = change_code(
        "Keep the events of all cycles, with acc_events=True.",
        with_option(profile, "acc_events=True"),
    )
    schedule = profile.schedule or {}
    numbers = {name: schedule.get(name, 0) for name in ("wait", "warmup", "active")}
    if schedule.get("skip_first"):
        numbers["skip_first"] = schedule["skip_first"]
    one_cycle = change_code(
        "Record one cycle only, with repeat=1.", with_schedule(profile, {**numbers, "repeat": 1})
    )
    save_each = change_code("Save each cycle as it ends, with a handler.", with_handler(profile))
    return [
        accumulate if can_accumulate and not profile.was_misread_by_export else None,
        one_cycle
        if schedule.get("repeat") != 1 and schedule and not under_lightning(profile)
        else None,
        None if has_handler(profile) else save_each,
    ]


@profile_rule("profile.cycles-discarded")
def cycles_discarded(seen: Snapshot, profile: Profile) -> Finding | None:
    if profile.misread != "last-cycle-only":
        return None
    cycles = count_of(profile.cycle_count, "cycle")
    text = f"recorded {cycles}, and {profile.discarded_cycles} of them did not reach the "
    evidence = f"{profile.place} {text}{_what_was_read(profile)}"
    return warning([evidence], _keep_the_cycles(profile), subject=profile.place)


@profile_rule("profile.read-after-warm-up")
def read_after_warm_up(seen: Snapshot, profile: Profile) -> Finding | None:
    if profile.misread != "after-warm-up":
        return None
    cycles, what = count_of(profile.cycle_count, "cycle"), _what_was_read(profile)
    text = f"recorded {cycles}, and was in a warm-up at step {profile.steps}; its {what} is empty"
    if not has_handler(profile) and not under_lightning(profile):
        return error([evidence_at(profile, text)], _keep_the_cycles(profile), subject=profile.place)
    # A handler has saved the cycles. A library may read the table although nobody wants it.
    severity: Severity = (
        "note" if profile.library and not profile.was_misread_by_export else "warning"
    )
    evidence = f"{profile.place} {text}"
    return finding(severity, [evidence], _keep_the_cycles(profile), subject=profile.place)


@profile_rule("profile.read-too-early")
def read_too_early(seen: Snapshot, profile: Profile) -> Finding | None:
    if profile.misread != "while-recording":
        return None
    use = "export_chrome_trace(path)" if profile.was_misread_by_export else "key_averages()"
    remedy = change_code(
        "Move that line below the `with` block, or after stop(). With a schedule, put it into "
        "on_trace_ready.",
        f"prof.{use}  # after the block",
    )
    evidence = evidence_at(
        profile, f"was still recording when its {_what_was_read(profile)} was asked for"
    )
    severity: Severity = "warning" if profile.events and not profile.errors else "error"
    return finding(severity, [evidence], [remedy], subject=profile.place)


@profile_rule("profile.handler-saved-nothing")
def handler_saved_nothing(seen: Snapshot, profile: Profile) -> Finding | None:
    is_unused = has_handler(profile) and "memory_timeline" not in profile.options
    # A device's own profiler can keep raw data, to be parsed later.
    is_plain_torch = profile.package == "torch" and not profile.library
    if not (is_unused and is_plain_torch):
        return None
    if profile.has_a_result or profile.is_idle or profile.errors or profile.call:
        return None
    if profile.has_working_sibling:
        return None  # many handlers save on one rank only
    remedy = change_code("Use the built-in handler, which saves each cycle.", with_handler(profile))
    if profile.rank not in ("", "0"):
        evidence = f"{profile.place} saved nothing on rank {profile.rank}; rank 0 may save for all"
        return note([evidence], [remedy], subject=profile.place)
    return warning(
        [evidence_at(profile, "called its handler, but nothing was saved")],
        [remedy],
        subject=profile.place,
    )
