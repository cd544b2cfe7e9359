"""A schedule that does not fit the loop."""

from profdoctor.extend import Finding, Profile, Remedy, Snapshot, count_of, error, note, warning

from .common import (
    change_code,
    evidence_at,
    failed_to_start,
    has_ended,
    module_of,
    profile_rule,
    under_accelerate,
    under_lightning,
    with_schedule,
)

FEWEST_SCHEDULED_STEPS = 3  # to wait, to warm up and to record
MOST_EPOCHS = 20


def steps_before_recording(schedule: dict[str, int]) -> int:
    wait = 0 if schedule.get("skip_first_wait") else schedule.get("wait", 0)
    return schedule.get("skip_first", 0) + wait + schedule.get("warmup", 0)


def _opened_at_the_last_step(profile: Profile) -> bool:
    """The only cycle began with the last step(), and no work came after it."""
    if profile.cycle_count != 1 or not profile.cycles or not profile.steps:
        return False
    cycle = profile.cycles[0]
    has_no_step = cycle.first_step >= profile.steps
    # Kernels of the warm-up can finish inside the cycle, so operators are the better sign.
    has_work = cycle.operators if profile.wants_operators else cycle.kernels
    # Lightning steps before the backward pass, so the rest of that batch is recorded.
    return has_no_step and (not has_work or under_lightning(profile))


def _never_recorded(profile: Profile) -> bool:
    if profile.schedule is None or profile.foreign_action or failed_to_start(profile):
        return False
    return has_ended(profile) and (not profile.cycle_count or _opened_at_the_last_step(profile))


def _exception_that_ended_the_loop(seen: Snapshot, profile: Profile) -> str:
    """The name of the exception, or an empty string if there was none."""
    if profile.left_by:
        return profile.left_by
    uncaught = seen.program.uncaught if seen.program and profile.state != "stopped" else []
    return uncaught[0].type if uncaught else ""


def _ways_to_record(profile: Profile, longer: str) -> list[Remedy | str | None]:
    steps, active = profile.steps, (profile.schedule or {}).get("active", 3)
    if steps < FEWEST_SCHEDULED_STEPS:
        text = f"If the work really has only {count_of(steps, 'step')}, record without a schedule."
        move = None if under_lightning(profile) else _move_step(profile)
        return [move, longer, _without_a_schedule(profile, text)]
    numbers = {"wait": 1, "warmup": 1, "active": min(active, steps - 2), "repeat": 1}
    text = f"Use a schedule that fits {steps} steps: wait=1, warmup=1, active={numbers['active']}."
    may_be_epochs = steps <= MOST_EPOCHS and not under_lightning(profile)
    fitting = change_code(text, with_schedule(profile, numbers))
    return [fitting, longer, _move_step(profile) if may_be_epochs else None]


def _without_a_schedule(profile: Profile, text: str) -> Remedy | None:
    """Around a Trainer, that would record the complete training."""
    return None if profile.has_trainer else change_code(text, with_schedule(profile, None))


def _move_step(profile: Profile) -> Remedy:
    times = "once" if profile.steps == 1 else f"{profile.steps} times"
    place = "into a callback's on_step_end" if profile.has_trainer else "into the loop over batches"
    return Remedy(
        f"step() ran {times}. If it is called after each epoch, or after the loop, move it {place}."
    )


@profile_rule("profile.too-few-steps")
def too_few_steps(seen: Snapshot, profile: Profile) -> Finding | None:
    exception = _exception_that_ended_the_loop(seen, profile)
    if not _never_recorded(profile) or not (profile.steps or exception or under_lightning(profile)):
        return None
    made = f"the loop made {profile.steps}"
    if not profile.schedule:
        evidence = evidence_at(profile, f"has a custom schedule that never recorded, and {made}")
        longer = "Run more steps, or change your schedule so that it records sooner."
    else:
        needed = steps_before_recording(profile.schedule)
        evidence = evidence_at(
            profile, f"needs {count_of(needed, 'step')} before it records, and {made}"
        )
        full_cycle = needed + profile.schedule.get("active", 1)
        longer = f"Run at least {full_cycle} steps, for one complete cycle."
        if under_lightning(profile):
            longer = (
                f"Run at least {full_cycle} batches: increase max_steps or limit_train_batches."
            )
        elif profile.has_trainer:
            longer += (
                " Under the Trainer, a step is an optimizer step: gradient_accumulation_steps "
                "batches make one step."
            )
    if exception:
        remedy = f"The program was ended by {exception}. Let it run further, or fix that first."
        title = "The program ended before the schedule began to record"
        return error([evidence], [remedy, longer], title=title, subject=f"{profile.place} early")
    return error([evidence], _ways_to_record(profile, longer), subject=profile.place)


@profile_rule("profile.step-never-called")
def step_never_called(seen: Snapshot, profile: Profile) -> Finding | None:
    if profile.steps or _exception_that_ended_the_loop(seen, profile) or under_lightning(profile):
        return None
    remedies = [
        change_code("Call step() at the end of each iteration.", "prof.step()"),
        _without_a_schedule(profile, "If the loop is short, record without a schedule."),
    ]
    if under_accelerate(profile):
        text = "accelerate does not advance the schedule for you. Call step() on its profile."
        remedies = [
            change_code("Remove schedule_option.", with_schedule(profile, None)),
            change_code(text, "with accelerator.profile() as prof:", "    ...", "    prof.step()"),
        ]
    if _never_recorded(profile):
        evidence = evidence_at(profile, "made 0 steps, so it never began to record")
        return error([evidence], remedies, subject=profile.place)
    active = (profile.schedule or {}).get("active", 0)
    if not (has_ended(profile) and profile.cycle_count and active > 1):
        return None
    evidence_text = (
        f"{profile.place} should record {active} steps, but recorded everything as one step"
    )
    return warning([evidence_text], remedies, subject=profile.place)


@profile_rule("profile.foreign-schedule")
def foreign_schedule(seen: Snapshot, profile: Profile) -> Finding | None:
    if not profile.foreign_action or profile.state == "made" or profile.cycle_count:
        return None
    module = module_of(profile)
    evidence = evidence_at(
        profile, f"is a {module} profile, but its schedule returns {profile.foreign_action}"
    )
    if not profile.schedule:
        remedy = change_code(f"Return members of {module}.ProfilerAction from your schedule.")
    else:
        names = ("skip_first", "wait", "warmup", "active", "repeat")
        numbers = {name: profile.schedule[name] for name in names if name in profile.schedule}
        remedy = change_code(
            f"Use the schedule function of {module}.", with_schedule(profile, numbers)
        )
    return error([evidence], [remedy], subject=profile.place)


@profile_rule("profile.cycle-cut-short")
def cycle_cut_short(seen: Snapshot, profile: Profile) -> Finding | None:
    active = (profile.schedule or {}).get("active", 0)
    if profile.cycle_count != 1 or not profile.events or not profile.steps:
        return None
    recorded = profile.cycles[0].last_step - profile.cycles[0].first_step
    if recorded >= active or under_lightning(profile) or _never_recorded(profile):
        return None
    return note([f"{profile.place} recorded {recorded} of {active} steps"], subject=profile.place)
