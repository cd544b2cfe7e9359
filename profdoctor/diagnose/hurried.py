"""A trial that had too little time counts as skipped, not as stuck."""

from msgspec.structs import replace

from ..model.snapshot import Snapshot
from ..model.trial import Trial

# A trial is stuck only if it ran this many times as long as a passed trial of its backend.
MARGIN = 2
MARGIN_OF_A_CELL = 3  # some cells record two profiles


def skip_hurried_trials(seen: Snapshot) -> Snapshot:
    trials = [
        replace(t, outcome="skipped") if _had_too_little_time(t, seen) else t for t in seen.trials
    ]
    return replace(seen, trials=trials)


def _had_too_little_time(trial: Trial, seen: Snapshot) -> bool:
    if trial.outcome != "timed-out" or trial.purpose in ("question", "control", "attempt"):
        return False
    if trial.timed_out_importing and trial.purpose != "verdict":
        return True  # `trial.stuck` reports this for the trial that gives the verdict
    margin = MARGIN_OF_A_CELL if trial.purpose == "feature" else MARGIN
    needed = [margin * t.duration_s for t in seen.trials_of(trial.backend) if t.passed]
    needed += [t.duration_s for t in seen.trials_of(trial.backend, trial.purpose) if t.passed]
    return trial.duration_s < max(needed, default=0)
