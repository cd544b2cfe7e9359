"""Try the remedies that are a change of environment, in children only."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ...diagnose import diagnose
from ...diagnose.proofs import bears_on
from ...model.snapshot import Snapshot
from ...model.trial import Change, Trial
from ..examination import Examination
from ..process.environment import changed, for_trials, may_try
from ..trials.plan import ask_questions

MOST_ATTEMPTS = 8
MOST_STACKED = 4

Step = tuple[str, list[Change]]  # a finding's id, and one of its remedies


def try_fixes(exam: Examination, seen: Snapshot) -> Snapshot:
    trials = list(seen.trials)
    for failed in _failures(exam, seen):
        trials += _Search(exam, failed).run(seen)
    return replace(seen, trials=trials)


def _failures(exam: Examination, seen: Snapshot) -> Iterator[Trial]:
    for name in dict.fromkeys([*(trial.backend for trial in seen.trials), *seen.backends]):
        cold = next((trial for trial in seen.trials_of(name, "cold") if trial.failed), None)
        if seen.failure(name):
            yield from _one_for_each_cause(exam, seen, name)
        elif cold:
            yield cold
        elif (failed := seen.import_failure()) and exam.catalogue.backend(name).activity:
            # A vendor's remedy for the import proves nothing until its device records.
            yield replace(failed, backend=name, device=exam.catalogue.backend(name).device)


def _one_for_each_cause(exam: Examination, seen: Snapshot, backend: str) -> Iterable[Trial]:
    """Of devices that have the same findings, the first is enough."""
    found = diagnose(seen, exam.catalogue).findings
    first: dict[tuple[str, ...], Trial] = {}
    for trial in seen.trials_of(backend):
        if trial.failed:
            ids = tuple(f.id for f in found if bears_on(f, trial, exam.catalogue))
            first.setdefault(ids, trial)
    return first.values()


class _Search:
    """Looks for the fewest changes after which one device records."""

    def __init__(self, exam: Examination, failed: Trial) -> None:
        self._exam = exam
        self._plan = Trial(failed.backend, failed.device, index=failed.index, cold=failed.cold)
        self._seconds = 60 + 3 * failed.duration_s  # one that hangs must not use up the timeout
        self._attempts: list[Trial] = []

    def run(self, seen: Snapshot) -> list[Trial]:
        if not self._steps(seen, []):
            return []
        control = last = self._exam.runner.run_afresh(replace(self._plan, purpose="control"))
        if control.outcome == "timed-out" and self._exam.clock.seconds_left <= 0:
            return []
        for _ in range(MOST_STACKED if control.failed else 0):
            further = self._advance(self._steps(seen, last.changes), last)
            if further is None:
                break
            if further.passed:
                self._minimise(further)
                break
            last, seen = further, self._state_after(further, seen)
        return [control, *self._attempts]

    def _steps(self, seen: Snapshot, applied: list[Change]) -> list[Step]:
        catalogue, backend = self._exam.catalogue, self._plan.backend
        scripts = seen.inventory(backend).scripts
        return [
            (finding.id, remedy.changes)
            for finding in diagnose(seen, catalogue).findings
            if finding.severity != "note" and bears_on(finding, self._plan, catalogue)
            for remedy in finding.remedies
            if set(remedy.changes) - set(applied) and may_try(remedy.changes, scripts, catalogue)
        ]

    def _advance(self, steps: list[Step], last: Trial) -> Trial | None:
        """The first attempt that gets anywhere: each remedy alone, then one of each finding."""
        firsts: dict[str, list[Change]] = {}
        for name, changes in steps:
            firsts.setdefault(name, changes)
        together = [change for changes in firsts.values() for change in changes]
        for name, changes in [*steps, *([(steps[-1][0], together)] if len(firsts) > 1 else [])]:
            attempt = self._attempt(name, list(dict.fromkeys([*last.changes, *changes])))
            if attempt and _has_moved(attempt, last):
                return attempt
        return None

    def _minimise(self, recipe: Trial) -> None:
        for change in recipe.changes:
            fewer = [other for other in recipe.changes if other != change]
            attempt = self._attempt(recipe.name, fewer) if fewer else None
            recipe = attempt if attempt and attempt.passed else recipe

    def _attempt(self, name: str, changes: list[Change]) -> Trial | None:
        """None if it was tried before, or there is no room for it."""
        tried = any(attempt.changes == changes for attempt in self._attempts)
        if tried or len(self._attempts) >= MOST_ATTEMPTS:
            return None
        plan = replace(self._plan, purpose="attempt", name=name, changes=changes)
        attempt = self._exam.runner.run_afresh(
            plan, self._seconds, for_trials(self._environment(changes))
        )
        if attempt.outcome in ("skipped", "timed-out") and not self._exam.runner.has_time:
            return None  # the timeout cut it short, which says nothing about the remedy
        self._attempts.append(attempt)
        return attempt

    def _environment(self, changes: list[Change]) -> dict[str, str]:
        exam = self._exam
        return changed(exam.environment, changes, exam.workspace, exam.catalogue)

    def _state_after(self, attempt: Trial, seen: Snapshot) -> Snapshot:
        """What a new check would see once these changes were made."""
        environment = self._environment(attempt.changes)
        trial = attempt.as_verdict()
        state = self._exam.take_stock(replace(seen, trials=[trial]), environment)
        state = replace(state, request=replace(state.request, named=[attempt.backend]))
        answers = ask_questions(self._exam, state, for_trials(environment))
        return replace(state, trials=[trial, *answers])


def _has_moved(attempt: Trial, last: Trial) -> bool:
    """Whether it came further, or met another fault at the same stage."""

    def fault(trial: Trial) -> tuple[object, ...]:
        statuses = [trace.status for trace in trial.traces]
        errors = [(error.type, error.message) for error in trial.errors]
        return trial.outcome, trial.signal, trial.exit_code, statuses, errors

    if attempt.progress != last.progress:
        return attempt.progress > last.progress
    return fault(attempt) != fault(last)
