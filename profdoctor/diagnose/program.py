"""Diagnose a program under `run`. Each of its profiles is a case, and so is the program itself."""

from collections import Counter
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from ..cases.kinds import ProfileCase
from ..cases.options import OptionTrials, devices_to_try, options_to_try
from ..cases.quotes import INPUT
from ..cases.watched import cycle_cases, profile_cases, program_case, with_exceptions
from ..knowledge.catalogue import Catalogue
from ..knowledge.check import Draft
from ..language import later, tr
from ..model.incident import Raised
from ..model.program import Profile, Program
from ..model.report import Finding, ProfileResult, Remedy, Verdict
from ..model.setup import Setup
from ..model.snapshot import Snapshot
from .folding import fold, fold_under_machine, is_a_mistake, merge_cases, without_known
from .hurried import skip_hurried_trials
from .machine import answer_for_machine
from .options import (
    causes_in_the_trial,
    is_like_a_trial,
    may_be_from_an_option,
    with_option_trials,
    without_refuted,
)
from .profiles import devices_of_profiles, result_of, that_count
from .ranking import rank
from .running import as_finding, run_checks, setup_of
from .verdicts import Answer

RESTART = later(
    "Restart {what}, and make this profile the first. An earlier one that failed, or that "
    "was of the CPU alone, can spoil all later ones, and then only a restart helps."
)


def answer_for_program(
    seen: Snapshot, program: Program, setup: Setup, kept: list[Draft], catalogue: Catalogue
) -> Answer:
    ignored = seen.request.ignore
    machine = (
        answer_for_machine(seen, setup, kept, catalogue) if seen.trials else Answer(kept, {}, [])
    )
    of_machine = [
        finding for finding in rank(machine.findings, catalogue) if finding.id not in ignored
    ]
    working = {key: d.backend for key, d in machine.devices.items() if d.verdict == "works"}
    setup = replace(setup, proven=[*working, *working.values()])
    of_profiles, results, cases = [], [], []
    for case in _cases_with_trials(seen, program, setup, catalogue):
        found = [with_option_trials(f, case, catalogue) for f in _findings_of(case, catalogue)]
        results.append((case.profile, result_of(case, found, ignored)))
        device = next(filter(None, map(machine.devices.get, devices_to_try(case.profile))), None)
        if device and device.verdict == "broken":
            of_machine, found = fold_under_machine(of_machine, found, device.backend, catalogue)
        elif device and device.verdict == "works" and not case.tried.fixes:
            found = [_with_machine_is_fine(finding, case, catalogue) for finding in found]
        cases.append((case, found))
        of_profiles.append([replace(f, cases=[case.name] if case.name else []) for f in found])
    folded = {id for found in of_profiles for finding in found for id in finding.folded}
    of_machine = [f for f in of_machine if f.severity != "note" or f.id not in folded]
    known = [finding for found in [of_machine, *of_profiles] for finding in found]
    of_program = without_known(_findings_of_program(seen, program, setup, catalogue), known)
    findings = merge_cases([of_machine, *of_profiles, of_program])

    verdicts: list[Verdict] = [result.verdict for _, result in that_count(results)]
    if any(finding.leaves == "unknown" and finding.id not in ignored for finding in findings):
        verdicts.append("unknown")  # a part of the program was not seen
    broken = {key: device for key, device in machine.devices.items() if device.verdict == "broken"}
    devices = devices_of_profiles(that_count(results)) | broken
    return Answer(
        findings, devices, verdicts, [result for _, result in results], [*cases, *machine.cases]
    )


def _cases_with_trials(
    seen: Snapshot, program: Program, setup: Setup, catalogue: Catalogue
) -> Iterator[ProfileCase]:
    trials = skip_hurried_trials(seen).trials
    for case in profile_cases(program, setup):
        tried = OptionTrials.of(case.profile, trials)
        # A healthy profile, or one with a mistake, can have the options of another that failed.
        is_its_own = tried.with_all and _has_options_to_try(
            case.profile, _findings_of(case, catalogue), catalogue
        )
        yield replace(case, tried=tried) if is_its_own else case


def _has_options_to_try(profile: Profile, found: list[Draft], catalogue: Catalogue) -> bool:
    if not (options_to_try(profile) and is_like_a_trial(profile, catalogue)):
        return False
    errors = [finding for finding in found if finding.severity == "error" and finding.explains]
    return bool(errors) and all(may_be_from_an_option(error, catalogue) for error in errors)


def unexplained_profiles(seen: Snapshot, catalogue: Catalogue) -> Iterator[tuple[int, bool]]:
    """The profiles with a failure that no mistake in the program explains.

    Each is given by its index, and with whether its options are to be tried.
    """
    assert seen.program
    for index, case in enumerate(profile_cases(seen.program, setup_of(seen, catalogue))):
        profile, found = case.profile, _findings_of(case, catalogue)
        has_no_kernel = profile.wants_kernels and profile.events == 0
        has_no_kernel = has_no_kernel and not profile.repeats_with_events
        has_failed = has_no_kernel or any(f.severity == "error" and f.explains for f in found)
        is_explained = profile.launched_nothing or any(is_a_mistake(f, catalogue) for f in found)
        tries_options = _has_options_to_try(profile, found, catalogue)
        if tries_options or (has_failed and not is_explained):
            yield index, tries_options


def judge_profiles(
    seen: Snapshot, indices: Collection[int], catalogue: Catalogue
) -> Iterator[tuple[ProfileResult, Finding | None]]:
    """The result and the first finding of these profiles, without a look at the machine."""
    assert seen.program
    ignored = seen.request.ignore
    for index, case in enumerate(profile_cases(seen.program, setup_of(seen, catalogue))):
        if index in indices:
            found = _findings_of(case, catalogue)
            shown = (as_finding(each) for each in rank(found, catalogue) if each.id not in ignored)
            yield result_of(case, found, ignored), next(shown, None)


def _findings_of(case: ProfileCase, catalogue: Catalogue) -> list[Draft]:
    """Those of the profile, and those of the traces of its cycles."""
    if case.profile.is_doubtful:
        return []
    # An entry's rule says itself which cases it judges. Other checks across cases get the program.
    checks = [check for check in catalogue.checks.values() if check.entry or not check.across_cases]
    found = run_checks(case, checks, catalogue) + _mistakes_after(case, catalogue)
    found = without_refuted(found, case, catalogue) + causes_in_the_trial(case, catalogue)
    cycles_with: Counter[str] = Counter()
    for cycle in cycle_cases(case):
        in_trace = run_checks(cycle, catalogue.for_each_case(), catalogue)
        cycles_with.update({finding.id: cycle.count for finding in in_trace})
        found += in_trace
    if case.profile.take:
        found = [_without_code_for_the_profile(finding) for finding in found]
    return [_with_its_place(f, case.profile, cycles_with[f.id]) for f in fold(found, catalogue)]


def _without_code_for_the_profile(finding: Draft) -> Draft:
    """Under `record`, the program has no profile whose code could be changed."""
    remedies = [each for each in finding.remedies if not each.code]
    return replace(finding, remedies=remedies or finding.remedies)


def _mistakes_after(case: ProfileCase, catalogue: Catalogue) -> list[Draft]:
    """A mistake in the use of the results raises its exception outside the profiler's calls."""
    error = case.profile.followed_by
    if not error or str(error) in map(str, case.profile.errors):
        return []
    of_scripts = [check for check in catalogue.for_each_case() if check.area == "script"]
    found = run_checks(with_exceptions(case, [error]), of_scripts, catalogue)
    return [_with_line_of(error, finding) for finding in found]


def _with_line_of(error: Raised, finding: Draft) -> Draft:
    if not (error.place and INPUT in finding.explains):
        return finding
    return replace(
        finding,
        evidence=[
            tr("{place} raised {type}", place=error.place, type=error.type),
            *finding.evidence,
        ],
    )


def _findings_of_program(
    seen: Snapshot, program: Program, setup: Setup, catalogue: Catalogue
) -> list[Draft]:
    case = program_case(program, setup, seen.faults)
    found = run_checks(case, catalogue.checks.values(), catalogue)
    if len(case.errors) == 1:
        found = [_with_line_of(case.errors[0], finding) for finding in found]
    return fold(found, catalogue)


def _with_its_place(finding: Draft, profile: Profile, cycles: int) -> Draft:
    """`cycles` is the number of cycles whose trace has this finding."""
    evidence = list(finding.evidence)
    if not any(profile.place in line for line in evidence):
        evidence.insert(0, tr("in the profile of {place}", place=profile.place))
    if cycles and profile.cycle_count > 1:
        evidence.insert(
            1,
            tr(
                "in {cycles} of its {total} cycles",
                cycles=cycles,
                total=profile.cycle_count,
            ),
        )
    if profile.count < profile.repeats:
        evidence.insert(
            1,
            tr(
                "in {count} of the {repeats} profiles that this line made",
                count=profile.count,
                repeats=profile.repeats,
            ),
        )
    if profile.test not in ("", profile.place):
        evidence.insert(1, tr("in the test at {test}", test=profile.test))
    return replace(finding, evidence=evidence)


def _with_machine_is_fine(finding: Draft, case: ProfileCase, catalogue: Catalogue) -> Draft:
    if INPUT not in finding.explains or is_a_mistake(finding, catalogue):
        return finding
    passed = tr("a plain trial with the same Python and variables passed")
    if not any(trial.failed for trial in case.tried.with_all):
        passed = tr("the machine is fine: {passed}", passed=passed)
    evidence = [finding.evidence[0], passed, *finding.evidence[1:]]
    return replace(finding, evidence=evidence, remedies=[*_restart(case), *finding.remedies])


def _restart(case: ProfileCase) -> list[Remedy]:
    """A new process works. What this one did before it was watched is not known."""
    profile = case.profile
    lacks_kernels = profile.wants_kernels and profile.operators and not profile.kernels
    if case.program.scope == "program" or not (lacks_kernels or profile.errors):
        return []
    what = tr("the notebook's kernel") if case.program.is_in_a_notebook else tr("the process")
    return [Remedy(tr(RESTART, what=what), kind="next")]
