"""`profdoctor record` did not get all that it was asked for."""

from msgspec.structs import replace

from profdoctor.extend import (
    Finding,
    ProfileCase,
    ProgramCase,
    Remedy,
    count_of,
    error,
    list_of,
    note,
    record_again,
    rule,
    tr,
    turn_off,
    warning,
    words_of,
)

from .common import failure
from .endings import find_out_more, is_a_crash
from .unseen import how_it_ended, let_it_finish

say = words_of(__name__)

ALL_THREADS = "profile_all_threads"
RANKS_SHOWN = 16


def _has_no_take(seen: ProgramCase) -> bool:
    program, recorded = seen.program, seen.program.recorded
    if not recorded or recorded.has_stepped_aside or program.reached != "torch":
        return False
    return not any(profile.take for profile in program.profiles)


def _whole(seen: ProgramCase) -> Remedy:
    changes = {"skip": None, "seconds": 0, "on_signal": False, "exits": False}
    return record_again(seen, say("record-whole"), is_whole=True, **changes)


def _that_fits(seen: ProgramCase | ProfileCase, steps: int, wanted: int) -> Remedy:
    """The last steps are the most usual ones. The first is recorded only if it is the only one."""
    count = max(1, min(wanted, steps - 1))
    text = say("record-last", steps=count_of(count, "step"))
    return record_again(seen, text, skip=steps - count, steps=count, on_signal=False)


@rule("record.nothing-recorded")
def nothing_recorded(seen: ProgramCase) -> Finding | None:
    recorded = seen.program.recorded
    if not (recorded and _has_no_take(seen)):
        return None
    counted, ending = recorded.counted, how_it_ended(seen)
    if recorded.ranks_left_out and not recorded.ranks_without_trace:
        return _beside_the_chosen_ranks(seen)
    if recorded.on_signal and not recorded.signals:
        return note([say("no-signal")], [say("send-the-signal")])
    if recorded.on_signal:
        return warning([say("no-work-after-signal"), *ending], [say("send-work")])
    if seen.program.scope == "cell":
        found = note(ending, [let_it_finish(seen) or say("watch-the-model")])
        return replace(found, explanation=say("no-operator"))
    if recorded.is_whole:
        return warning([say("no-tensor"), *ending], [let_it_finish(seen), say("record-the-model")])
    if recorded.seconds:
        return warning([say("ended-in-start"), *ending], [let_it_finish(seen), _whole(seen)])
    if counted.steps and (counted.kind == "optimizer" or not counted.has_optimizer):
        text = say("too-few", steps=count_of(counted.steps, "step"), name=counted.name)
        fits = _that_fits(seen, counted.steps, recorded.steps)
        return warning([text, *ending], [let_it_finish(seen), fits])
    text = say("idle-optimizer") if counted.has_optimizer else say("no-step")
    seconds = record_again(seen, say("record-seconds"), seconds=5, skip=None)
    return warning([text, *ending], [let_it_finish(seen), _whole(seen), seconds])


def _beside_the_chosen_ranks(seen: ProgramCase) -> Finding:
    assert seen.program.recorded
    ranks = seen.program.recorded.ranks_left_out
    text = say("other-ranks", ranks=list_of([str(rank) for rank in ranks[:RANKS_SHOWN]]))
    return note([text], [record_again(seen, say("record-all-ranks"), ranks=None)])


@rule("record.rank-without-trace")
def rank_without_trace(seen: ProgramCase) -> Finding | None:
    recorded = seen.program.recorded
    if not recorded or recorded.has_stepped_aside or _has_no_take(seen):
        return None
    judged = {profile.rank for profile in seen.program.profiles if profile.take}
    ranks = [str(rank) for rank in recorded.ranks_without_trace if str(rank) not in judged]
    if not ranks:
        return None
    text = say("no-trace", ranks=list_of(ranks[:RANKS_SHOWN]))
    return warning([text], [record_again(seen, say("record-earlier"), skip=1)])


@rule("record.cut-short")
def cut_short(seen: ProfileCase) -> Finding | None:
    take, recorded = seen.profile.take, seen.program.recorded
    if not (take and take.path and recorded):
        return None
    if take.steps < take.wanted_steps:
        text = say("fewer-steps", count=take.steps, wanted=take.wanted_steps)
        steps = take.first_step + take.steps
        is_its_end = not (recorded.on_signal or recorded.has_stepped_aside)
        return note([text], [_that_fits(seen, steps, take.wanted_steps) if is_its_end else None])
    if take.seconds < recorded.seconds:
        return note([say("fewer-seconds", seconds=take.seconds, wanted=recorded.seconds)])
    return None


@rule("record.option-left-off")
def option_left_off(seen: ProfileCase) -> Finding | None:
    """Other threads are missed only if they ran operators."""
    profile = seen.profile
    avoided = profile.take.avoided if profile.take else []
    avoided = [each for each in avoided if each.option != ALL_THREADS or profile.busy_threads]
    if not avoided:
        return None
    evidence = [say("left-off", option=e.option, title=tr(e.title), id=e.entry) for e in avoided]
    remedy = Remedy(say("see-known"), ["profdoctor known"], kind="next")
    is_the_users = any(each.option != ALL_THREADS for each in avoided)
    return (warning if is_the_users else note)(evidence, [remedy])


@rule("record.died-under-profile")
def died_under_profile(seen: ProfileCase) -> Finding | None:
    profile = seen.profile
    is_unfinished = profile.call or profile.state in ("started", "recording")
    if profile.take and profile.take.was_interrupted:
        return warning([say("handler-raised")], [record_again(seen, say("record-again"))])
    if not (profile.take and is_unfinished) or profile.process == "running":
        return None
    if is_a_crash(profile.signal):
        evidence = failure(say("ended-by", signal=profile.signal))
        remedies = [say("run-without"), turn_off(seen), find_out_more(seen)]
        return error([evidence], remedies, title=say("crashed-title"), symptom="crash")
    text = say("ended-by", signal=profile.signal) if profile.signal else say("ended")
    return warning([text], [record_again(seen, say("record-and-exit"), exits=True)])


@rule("record.not-repaired")
def not_repaired(seen: ProfileCase) -> Finding | None:
    take = seen.profile.take
    if not (take and take.problem and seen.profile.events):
        return None
    remedy = Remedy(say("repair-it"), ["profdoctor repair trace.json"])
    return warning([f"{take.path or take.folder}: {take.problem}"], [remedy])


@rule("record.stepped-aside")
def stepped_aside(seen: ProgramCase) -> Finding | None:
    recorded = seen.program.recorded
    return note([say("own-profile")]) if recorded and recorded.has_stepped_aside else None
