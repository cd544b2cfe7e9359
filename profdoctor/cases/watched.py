"""Make the cases of a program that ran under `run`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from ..model.incident import Raised
from ..model.program import Profile, Program
from ..model.setup import Setup
from ..model.snapshot import Excerpt
from ..model.system import Fault
from ..model.trace import Accounting, Steps, Trace
from ..text.incidents import find_incidents
from .kinds import CycleCase, ProfileCase, ProgramCase
from .quotes import INPUT, Texts

Watched = TypeVar("Watched", ProgramCase, ProfileCase)


def program_case(program: Program, setup: Setup, faults: Sequence[Fault]) -> ProgramCase:
    of_profiles = {str(error) for profile in program.profiles for error in profile.errors}
    errors = [error for error in program.uncaught if str(error) not in of_profiles]
    case = ProgramCase(setup=setup, faults=faults, program=program, errors=errors)
    return with_exceptions(case, errors)


def profile_cases(program: Program, setup: Setup) -> Iterator[ProfileCase]:
    has_ranks = len({profile.rank for profile in program.profiles}) > 1
    for profile in _with_siblings(program.profiles):
        if profile.take:  # the checks of schedules are for those that users write
            profile = replace(profile, schedule=None)
        name = f"rank {profile.rank}" if has_ranks and profile.rank else ""
        case = ProfileCase(setup=setup, name=name, program=program, profile=profile)
        yield with_exceptions(case, profile.errors)


def with_exceptions(case: Watched, errors: Sequence[Raised]) -> Watched:
    incidents = [each for error in errors for each in find_incidents(error.text, first_line=0)]
    return replace(
        case,
        texts=Texts([Excerpt(0, error.text or str(error)) for error in errors]),
        incidents=[replace(incident, source=INPUT) for incident in incidents],
    )


def cycle_cases(case: ProfileCase) -> Iterator[CycleCase]:
    for trace, count in _traces(case.profile):
        yield CycleCase(
            setup=case.setup,
            program=case.program,
            profile=case.profile,
            traces=[trace],
            count=count,
        )


def _traces(profile: Profile) -> Iterator[tuple[Trace, int]]:
    """The traces to check, each with the number of cycles that it stands for.

    Those whose only fault can be a missing device are left out. The checks of traces can only guess
    why a device is missing. The checks of profiles know why.
    """
    for cycle in profile.cycles:
        if not (trace := cycle.trace):
            continue
        if (cycle.was_paused and not cycle.is_pause_of_cpu) or "launches" in profile.filtered_out:
            trace = _without_gaps(trace)
        is_damaged = trace.status != "whole"
        is_one_of_many = profile.kernels or profile.repeats_with_events
        is_silent = trace.launches and (not is_one_of_many or trace.accounting.pattern == "graphs")
        if profile.wants_kernels and (is_damaged or trace.kernels or is_silent):
            yield trace, cycle.count
        elif is_damaged or trace.size_bytes or _has_doubtful_times(trace):
            yield replace(trace, is_cpu_only=True, backend="", device=""), cycle.count


def _has_doubtful_times(trace: Trace) -> bool:
    return bool(trace.compiling_us or trace.overhead or trace.slow_start)


def _without_gaps(trace: Trace) -> Trace:
    """Only a launch without its kernel is a loss, if the program asked for gaps."""
    counted = trace.accounting
    if counted.is_estimate or not counted.lost:
        counted = Accounting(counted.launches, counted.captured)
    return replace(trace, accounting=counted, steps=Steps(trace.steps.count))


def _with_siblings(profiles: Sequence[Profile]) -> list[Profile]:
    """Tell each profile what the other profiles of its line recorded."""
    repeats: Counter[tuple[str, str]] = Counter()
    with_events: Counter[tuple[str, str]] = Counter()
    for profile in profiles:
        repeats[profile.place, profile.rank] += profile.count
        if profile.events:
            with_events[profile.place, profile.rank] += profile.count
    working_places = {place for place, _ in with_events}
    has_working_test = any(profile.test and profile.events for profile in profiles)
    return [
        replace(
            profile,
            repeats=repeats[profile.place, profile.rank],
            repeats_with_events=with_events[profile.place, profile.rank],
            has_working_sibling=profile.place in working_places,
            is_beside_a_working_test=bool(profile.test and has_working_test),
        )
        for profile in profiles
    ]
