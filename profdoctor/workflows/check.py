"""Observe the target for `profdoctor check`: first the inventory, and then the trials."""

from ..model.snapshot import Snapshot
from ..observe.examination import Examination


def observe(exam: Examination) -> Snapshot:
    with exam.opened() as has_workspace:
        if not has_workspace:
            return exam.finished()
        seen = exam.collect_inventories(exam.survey(), exam.environment)
        return exam.finished(seen if exam.options.quick else all_trials(exam, seen))


def all_trials(exam: Examination, seen: Snapshot) -> Snapshot:
    # Loaded here, while the target imports torch. --quick does not need them at all.
    from ..observe.trials.plan import run_plain_trials, try_features
    from .fixes import try_fixes

    seen = try_features(exam, run_plain_trials(exam, seen))
    exam.runner.stop_serving()
    return try_fixes(exam, seen) if exam.options.try_fixes else seen
