"""Diagnose a saved report again. A stranger may have written any part of it."""

from msgspec import ValidationError
from msgspec.structs import replace

from ..cases.building import machine_case
from ..errors import InputError
from ..knowledge.catalogue import Catalogue
from ..language import tr
from ..model.report import Report
from ..model.snapshot import Snapshot
from ..model.trial import Change, Trial
from . import diagnose
from .machine import cases_of_machine
from .running import run_checks, setup_of, try_checks

MAX_ATTEMPTS_FOLLOWED = 32


def diagnose_again(report: Report, catalogue: Catalogue) -> Report:
    seen = with_foreign_attempts_marked(report.snapshot, catalogue)
    return diagnose(seen, catalogue, report.findings)


def with_foreign_attempts_marked(seen: Snapshot, catalogue: Catalogue) -> Snapshot:
    """Mark each saved attempt that has a change which no loaded check proposes.

    Such an attempt is never shown as a fix, because its commands could be a stranger's.
    """
    _refuse_wrong_facts(seen, catalogue)
    attempts = [trial for trial in seen.trials if trial.purpose == "attempt"]
    failed = [attempt for attempt in attempts if attempt.failed][:MAX_ATTEMPTS_FOLLOWED]
    states = [seen, *(_state_after(attempt, seen) for attempt in failed)] if attempts else []
    proposed = {change for state in states for change in _proposed(state, catalogue)}
    trials = [replace(t, is_foreign=_is_foreign(t, proposed)) for t in seen.trials]
    others = [
        with_foreign_attempts_marked(replace(other, others=[]), catalogue) for other in seen.others
    ]
    return replace(seen, trials=trials, others=others)


def _is_foreign(trial: Trial, proposed: set[Change]) -> bool:
    if trial.purpose == "attempt" and not trial.changes:
        return True
    return not proposed.issuperset(trial.changes)


def _refuse_wrong_facts(seen: Snapshot, catalogue: Catalogue) -> None:
    """Only the checks know the types of a backend's facts. A plugin may have changed its own."""
    if seen.plugins or seen.is_shortened or not seen.backends:
        return
    _, faults = try_checks(machine_case(seen), catalogue.checks.values(), catalogue)
    for fault in faults:
        if problem := fault.message.partition(f"{ValidationError.__name__}: ")[2]:
            name = seen.names[0] if seen.names else tr("the input")
            raise InputError(
                tr(
                    "{name} is not a complete profdoctor report: in its facts: {problem}",
                    name=name,
                    problem=problem,
                )
            )


def _state_after(attempt: Trial, seen: Snapshot) -> Snapshot:
    """A fault that is hidden behind another appears only in an attempt that fixed the first."""
    answers = seen.trials_of(attempt.backend, "question")
    request = replace(seen.request, named=[attempt.backend])
    return replace(seen, request=request, trials=[attempt.as_verdict(), *answers])


def _proposed(seen: Snapshot, catalogue: Catalogue) -> list[Change]:
    checks = catalogue.checks.values()
    cases = cases_of_machine(seen, setup_of(seen, catalogue))
    found = [finding for case in cases for finding in run_checks(case, checks, catalogue)]
    remedies = [remedy for finding in found for remedy in finding.remedies]
    return [change for remedy in remedies for change in remedy.changes]
