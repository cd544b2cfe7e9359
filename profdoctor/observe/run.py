"""The two ways to run a check: alone, or as one task among many."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from ..model.snapshot import Snapshot
from ..model.trial import Trial
from .examination import Examination
from .fixes import try_fixes
from .launcher import describe_task
from .plan import hold_trials, try_features
from .preflight import shared_trials, task_of, turn_on


def observe(exam: Examination) -> Snapshot:
    with exam.opened() as has_workspace:
        if not has_workspace:
            return exam.finished()
        seen = exam.take_stock(exam.survey(), exam.environment)
        return exam.finished(seen if exam.options.quick else _all_trials(exam, seen))


@contextmanager
def observe_as_task(exam: Examination, folder: Path) -> Iterator[Snapshot]:
    """Save the report inside the block: the next task waits until then, and may share it."""
    with exam.opened() as has_workspace:
        if not has_workspace:
            seen = exam.finished()
            yield replace(seen, task=describe_task(exam.environment, seen.host.name))
            return
        seen = exam.take_stock(exam.survey(), exam.environment)
        task = task_of(exam, seen)
        seen = replace(seen, task=task)
        if exam.options.quick:
            yield exam.finished(seen)
            return
        with turn_on(task.node, exam.workspace.seconds_left) as has_turn:
            # With little time left a slow import would look like a hang, and cost a good node.
            has_time = exam.workspace.seconds_left > exam.options.timeout_s / 3
            if trials := shared_trials(folder, task, seen.started_at_s):
                seen = replace(seen, trials=trials)
            elif has_turn and has_time:
                seen = _all_trials(exam, seen)
            else:
                seen = replace(seen, trials=seen.trials or [Trial("cpu", "cpu")])
            yield exam.finished(seen)


def _all_trials(exam: Examination, seen: Snapshot) -> Snapshot:
    seen = try_features(exam, hold_trials(exam, seen))
    exam.runner.stop_serving()
    return try_fixes(exam, seen) if exam.options.try_fixes else seen
