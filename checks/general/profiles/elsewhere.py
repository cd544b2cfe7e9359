"""The work ran in a thread or a process that the profile did not record."""

from profdoctor.extend import (
    Finding,
    Profile,
    Remedy,
    Snapshot,
    count_of,
    error,
    note,
    warning,
)

from .common import (
    change_code,
    evidence_at,
    has_no_operator,
    module_of,
    profile_rule,
    under_accelerate,
    with_config,
)

LARGE_SHARE = 0.25
OPERATOR_US = 10  # about what a small operator takes
LEAST_UNSEEN_US = 1000
OPT_IN = "enable_profiler_in_child_thread"


def _record_all_threads(profile: Profile) -> list[Remedy]:
    remedies = []
    if "profile_all_threads" in profile.offers and not under_accelerate(profile):
        text = "Record every thread, with profile_all_threads=True."
        remedies.append(change_code(text, with_config(profile, "profile_all_threads=True")))
    remedies.append(change_code("Start and stop the profile on the thread that does the work."))
    if OPT_IN in profile.offers:
        text = f"In that thread, call {module_of(profile)}.profile.{OPT_IN}() before its work."
        remedies.append(Remedy(text))
    return remedies


@profile_rule("profile.work-in-another-thread")
def work_in_another_thread(seen: Snapshot, profile: Profile) -> Finding | None:
    # With kernels, those are most likely the threads on which torch runs a device's backward pass.
    if _has_a_model(profile) and _has_waited_for_unseen_threads(profile) and not profile.kernels:
        title = "Other threads worked too, and profdoctor could not see whether they ran operators"
        return note([_how_it_waited(profile)], title=title, subject=f"{profile.place} unseen")
    if not profile.busy_threads:
        return None
    if has_no_operator(profile):
        return _all_is_missing(profile)
    is_disturbed = profile.inner_profile or profile.outer_profile
    if not (profile.operators and profile.other_threads_us) or is_disturbed:
        return None
    time_ms = round(profile.other_threads_us / 1000, 1)
    how_long = f" in {time_ms:,} ms" if time_ms else ""
    text = (
        f"recorded {count_of(profile.operators, 'operator')} of its own thread, and none of those "
        f"that these threads ran{how_long}: {', '.join(profile.busy_threads)}"
    )
    if not _other_threads_matter(profile):
        title = "Another thread ran a few operators, which are not in the profile"
        return note([f"{profile.place} {text}"], title=title, subject=f"{profile.place} few")
    return warning([f"{profile.place} {text}"], _record_all_threads(profile), subject=profile.place)


def _has_a_model(profile: Profile) -> bool:
    return any(cycle.products for cycle in profile.cycles)


def _other_threads_matter(profile: Profile) -> bool:
    """Their time includes Python and NumPy, so it counts only where their operators cannot."""
    if profile.other_operators >= LARGE_SHARE * profile.operators:
        return True
    if _has_a_model(profile) and not profile.other_threads_train:
        return False
    enough_us = min(LARGE_SHARE * profile.own_thread_us, OPERATOR_US * profile.operators)
    return profile.other_threads_us >= enough_us


def _all_is_missing(profile: Profile) -> Finding | None:
    is_certain = bool(profile.other_threads_us)
    if profile.child_processes and not (profile.kernels or is_certain):
        return None
    threads = ", ".join(profile.busy_threads)
    evidence = evidence_at(profile, f"recorded no operator, while these threads ran: {threads}")
    title = "" if is_certain else "The work probably ran in another thread"
    if not profile.kernels:
        return error([evidence], _record_all_threads(profile), title=title, subject=profile.place)
    if not (profile.busy_devices or is_certain):
        return None  # a replayed graph has kernels and no operator, and allocates nothing
    return warning([evidence], _record_all_threads(profile), title=title, subject=profile.place)


@profile_rule("profile.threads-not-seen")
def threads_not_seen(seen: Snapshot, profile: Profile) -> Finding | None:
    if _has_a_model(profile) or not _has_waited_for_unseen_threads(profile):
        return None
    return note([_how_it_waited(profile)], _record_all_threads(profile), subject=profile.place)


def _has_waited_for_unseen_threads(profile: Profile) -> bool:
    enough_us = max(LARGE_SHARE * profile.own_thread_us, LEAST_UNSEEN_US)
    is_explained = profile.other_threads_us and _other_threads_matter(profile)
    return bool(profile.operators and profile.unseen_threads_us >= enough_us and not is_explained)


def _how_it_waited(profile: Profile) -> str:
    return (
        f"{profile.place} recorded {count_of(profile.operators, 'operator')} of its own thread, "
        f"and waited for {profile.unseen_threads_us / 1000:,.1f} ms while other threads ran"
    )


@profile_rule("profile.work-in-another-process")
def work_in_another_process(seen: Snapshot, profile: Profile) -> Finding | None:
    remedy = change_code(
        "Move the profile into the function that the worker runs. For a server such as vLLM or "
        "SGLang, use the server's profiling option, which profiles the workers."
    )
    if profile.operators:
        return _beside_busy_processes(profile, remedy)
    if not profile.child_processes or profile.is_around_no_work or profile.other_threads_us:
        return None
    if profile.kernels or not has_no_operator(profile):
        return None
    children = f"{profile.child_processes} of its child processes had loaded torch"
    evidence = evidence_at(profile, f"recorded no operator, and {children}")
    others = _record_all_threads(profile)[:1] if profile.busy_threads else []
    return error([evidence], [remedy, *others], subject=profile.place)


def _beside_busy_processes(profile: Profile, remedy: Remedy) -> Finding | None:
    if profile.other_threads_us and _other_threads_matter(profile):
        return None
    recorded = f"{profile.place} recorded {count_of(profile.operators, 'operator')}"
    if profile.has_busy_workers and not _has_a_model(profile):
        text = f"{recorded}, with no matrix product or convolution, while a worker process ran"
        return warning([text], [remedy], subject=profile.place)
    # Ranks and parallel tests run beside each other, and do their own work.
    may_be_a_client = not (_has_a_model(profile) or profile.rank or profile.test)
    if not (profile.has_busy_workers or (profile.has_busy_neighbours and may_be_a_client)):
        return None
    title = "Another process with torch ran too, and its work is not in the profile"
    text = f"{recorded} of its own process"
    return note([text], title=title, subject=f"{profile.place} beside")
