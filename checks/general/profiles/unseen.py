"""The parts of a program that the watcher did not see."""

from msgspec.structs import replace

from profdoctor.extend import (
    Cycle,
    Finding,
    Profile,
    ProgramCase,
    Remedy,
    next_step,
    note,
    record_again,
    rule,
    tr,
    warning,
    words_of,
)

from .common import change_code, in_some_cycles, with_handler

say = words_of(__name__)

PROFILES_SHOWN = 4


def _was_started(profile: Profile) -> bool:
    return profile.state != "made" or bool(profile.errors or profile.call)


def _nothing_was_started(seen: ProgramCase) -> bool:
    return not any(map(_was_started, seen.program.profiles))


def how_it_ended(seen: ProgramCase) -> list[str]:
    code, signal = seen.program.exit_code, seen.program.signal
    if not code:
        return []
    if seen.program.scope != "program":
        return list(map(str, seen.program.uncaught[:1]))
    ending = say("signal", signal=signal) if signal else say("exit-code", code=code)
    return [ending, *map(str, seen.program.uncaught[:1])]


def let_it_finish(seen: ProgramCase) -> str | None:
    return say("let-it-finish", scope=tr(seen.program.scope)) if seen.program.exit_code else None


@rule("program.not-watched")
def not_watched(seen: ProgramCase) -> Finding | None:
    if seen.program.obstacle:
        return note([seen.program.obstacle], [say("set-tmpdir")])
    evidence, remedies = [], []
    for escape in seen.program.escapes:
        if escape.reason == "flag":
            evidence.append(say("flag", program=escape.program, flag=escape.flag))
            remedies.append(say("drop-flags"))
        elif escape.reason == "path":
            evidence.append(say("path-reset", program=escape.program))
            remedies.append(say("extend-path"))
        else:
            evidence.append(say("not-loaded", program=escape.program))
            remedies.append(say("run-inside"))
    return note(evidence, list(dict.fromkeys(remedies))) if evidence else None


@rule("program.ran-elsewhere")
def ran_elsewhere(seen: ProgramCase) -> Finding | None:
    carriers = seen.program.carriers
    if not (carriers and _nothing_was_started(seen)):
        return None
    if "ray" in carriers:
        remedy = Remedy(say("watch-ray"), ["profdoctor run -- ray start --head --block"])
    elif {"srun", "mpirun", "mpiexec"} & set(carriers):
        command = "srun profdoctor run --report-dir reports -- python train.py"
        remedy = Remedy(say("launcher-first"), [command])
    else:
        remedy = Remedy(say("run-inside"))
    return note([say("uses", tools=", ".join(carriers))], [remedy])


@rule("program.still-running")
def still_running(seen: ProgramCase) -> Finding | None:
    count = seen.program.still_running
    if not count:
        return None
    text = say("left-one") if count == 1 else say("left-several", count=count)
    return note([text, *how_it_ended(seen)], [say("add-wait")])


@rule("program.no-python")
def no_python(seen: ProgramCase) -> Finding | None:
    if seen.program.reached != "nothing":
        return None
    return note(how_it_ended(seen), [let_it_finish(seen), say("run-inside")])


@rule("program.no-torch")
def no_torch(seen: ProgramCase) -> Finding | None:
    if seen.program.reached != "python" or seen.program.scope != "program":
        return None
    return note(how_it_ended(seen), [let_it_finish(seen), say("watch-the-model")])


@rule("program.no-profile")
def no_profile(seen: ProgramCase) -> Finding | None:
    program, scope = seen.program, seen.program.scope
    has_torch = program.reached == "torch"
    if program.profiles or program.obstacle or not (has_torch or scope != "program"):
        return None
    if has_torch and program.recorded and not program.recorded.has_stepped_aside:
        return None
    if program.uses_markers:
        return note([say("markers")], [say("external-profiler")], title=say("markers-title"))
    if ending := how_it_ended(seen):  # even the import of torch may have failed
        return note(ending, [let_it_finish(seen)], title=say("failed-title", scope=tr(scope)))
    if scope != "program":
        found = note([], [say("start-inside")], title=say("part-title", scope=tr(scope)))
        return replace(found, explanation=say("part") if has_torch else say("part-without-torch"))
    return note([], [record_again(seen, say("let-us-record")), say("turn-on")])


@rule("program.profile-never-started")
def never_started(seen: ProgramCase) -> Finding | None:
    profiles = seen.program.profiles
    if seen.program.recorded or not (profiles and _nothing_was_started(seen)):
        return None
    evidence = [say("never-started", place=each.place) for each in profiles[:PROFILES_SHOWN]]
    remedy = change_code(say("start"), "prof.start()")
    return note([*evidence, *how_it_ended(seen)], [let_it_finish(seen), remedy])


def _used_but_not_counted(profile: Profile) -> list[Cycle]:
    """Their trace is gone, or their results went to code that the watcher does not follow."""
    is_watched = profile.package == "torch" and "memory_timeline" not in profile.options
    if is_watched or profile.counted:
        return [cycle for cycle in profile.cycles if cycle.is_unread]
    used = [cycle for cycle in profile.cycles if cycle.path or cycle.was_used]
    return [cycle for cycle in used if not (cycle.is_unwritten or cycle.trace)]


def _has_failed(profile: Profile) -> bool:
    return bool(
        profile.errors or profile.is_doubtful or (profile.take and profile.take.was_interrupted)
    )


def _what_was_not_read(profile: Profile) -> str:
    cycles = _used_but_not_counted(profile)
    text = in_some_cycles(say("no-readable-trace", place=profile.place), cycles, profile)
    return f"{text}: {cycles[0].path}" if cycles[0].path else text


@rule("program.nothing-counted")
def nothing_counted(seen: ProgramCase) -> Finding | None:
    profiles = [p for p in seen.program.profiles if p.cycle_count and not _has_failed(p)]
    scope, running = seen.program.scope, [each for each in profiles if each.process == "running"]
    if scope == "object" and profiles and not (profiles[0].counted or profiles[0].misread):
        step = next_step(say("explain-its-trace"), "profdoctor explain PATH")
        return note([say("object-is-empty")], [step])
    if running and scope in ("cell", "test"):
        evidence = [say("goes-on", place=each.place) for each in running[:PROFILES_SHOWN]]
        return note(evidence, [change_code(say("explain-later"), "profdoctor.explain(prof)")])
    if running:
        evidence = [say("outlived", place=each.place) for each in running[:PROFILES_SHOWN]]
        return note(evidence, [say("wait")])
    well_read = [profile for profile in profiles if not profile.misread]
    if lost := [profile for profile in well_read if _used_but_not_counted(profile)]:
        step = next_step(say("explain-it"), "profdoctor explain PATH")
        return note(map(_what_was_not_read, lost[:PROFILES_SHOWN]), [step])
    unused = [p for p in well_read if p.is_idle and p.state == "stopped" and not p.call]
    if not unused or any(profile.events is not None for profile in profiles):
        return None
    remedies = [
        let_it_finish(seen),
        change_code(say("export"), 'prof.export_chrome_trace("trace.json")'),
        change_code(say("add-handler"), with_handler(unused[0])),
    ]
    evidence = [say("unused", place=each.place) for each in unused[:PROFILES_SHOWN]]
    return note([*evidence, *how_it_ended(seen)], remedies, title=say("unused-title"))


@rule("program.too-many-profiles")
def too_many_profiles(seen: ProgramCase) -> Finding | None:
    evidence = []
    if seen.program.unfollowed:
        evidence.append(say("left-out", count=seen.program.unfollowed))
    if seen.program.has_unlisted_processes:
        evidence.append(say("list-full"))
    return note(evidence, [say("shorter-run")]) if evidence else None


@rule("doctor.watcher-failed")
def watcher_failed(seen: ProgramCase) -> Finding | None:
    faults = seen.program.watcher_faults
    return warning(faults, [say("check-tmpdir")]) if faults else None
