"""Diagnose a saved report again. A stranger may have written any part of it."""

from msgspec.structs import replace

from ..model.catalogue import Catalogue
from ..model.report import Report
from ..model.snapshot import Snapshot
from ..model.trial import Change, Trial
from . import diagnose
from .findings import run_checks

MOST_ATTEMPTS_FOLLOWED = 32


def diagnose_again(report: Report, catalogue: Catalogue) -> Report:
    """An attempt becomes a recipe only if the loaded checks propose each of its steps."""
    seen = report.snapshot
    attempts = [trial for trial in seen.trials if trial.purpose == "attempt"]
    failed = [attempt for attempt in attempts if attempt.failed][:MOST_ATTEMPTS_FOLLOWED]
    states = [seen, *(_state_after(attempt, seen) for attempt in failed)] if attempts else []
    ours = {change for state in states for change in _proposed(state, catalogue)}
    trials = [replace(t, is_foreign=not ours.issuperset(t.changes)) for t in seen.trials]
    return diagnose(replace(seen, trials=trials), catalogue, report.findings)


def _state_after(attempt: Trial, seen: Snapshot) -> Snapshot:
    """Of stacked faults, the later ones show only in an attempt."""
    answers = seen.trials_of(attempt.backend, "question")
    request = replace(seen.request, named=[attempt.backend])
    return replace(seen, request=request, trials=[attempt.as_verdict(), *answers])


def _proposed(seen: Snapshot, catalogue: Catalogue) -> list[Change]:
    remedies = [remedy for found in run_checks(seen, catalogue) for remedy in found.remedies]
    return [change for remedy in remedies for change in remedy.changes]
