"""Find a cause that no check knows: the fewest removals after which the device records."""

from collections import deque
from collections.abc import Sequence

from ...knowledge.remedies.removals import changes_for
from ...language import tr
from ...model.snapshot import Snapshot
from ...model.trial import Change, Removal, Search, Trial
from ..examination import Examination
from .attempts import Attempts, is_same_failure
from .suspects import suspects_of

NAME = "environment.breaks-the-trial"
MOST_TRIALS = 40
MOST_STACKED = 4

Removals = list[Removal]


class _LimitReachedError(Exception):
    """The timeout or the limit on trials is reached."""


class RemovalSearch:
    def __init__(self, exam: Examination, attempts: Attempts, seen: Snapshot) -> None:
        self._exam, self._attempts, self._seen = exam, attempts, seen
        self._results: dict[frozenset[Removal], Trial] = {}
        self._trials = 0
        self._known_steps: list[Change] = []  # the steps of known remedies that helped
        self._furthest: Removals = []
        self._passing: Removals = []

    def run(self, likeliest: Sequence[Removal]) -> Search | None:
        """Search, or return None if there is nothing to remove or the control does not fail.

        `likeliest` are the removals that fixed another device. They are tried first.
        """
        plan, exam = self._attempts.plan, self._exam
        failed = self._attempts.failed
        suspects = sum(map(len, suspects_of(failed, self._seen, exam.environment, exam.catalogue)))
        if not suspects:
            return None
        control = self._attempts.control()
        if control is None or not control.failed:
            return None
        start = max(self._attempts.kept, key=lambda trial: trial.progress)
        self._known_steps = start.changes
        self._results[frozenset()] = start
        is_complete = True
        try:
            if passing := self._find_passing([], likeliest):
                self._narrow(passing)
        except _LimitReachedError:
            is_complete = False
        # A set that was not narrowed down is still a fix, but a large set does not show the cause.
        is_usable = self._passing and (is_complete or len(self._passing) <= MOST_STACKED)
        culprits = self._passing if is_usable else self._furthest
        if culprits:
            self._attempts.kept.append(self._results[frozenset(culprits)])
        return Search(
            plan.backend,
            plan.index,
            suspects,
            self._trials,
            sorted(culprits, key=str),
            bool(is_usable),
            is_complete,
        )

    def _find_passing(self, culprits: Removals, likeliest: Sequence[Removal] = ()) -> Removals:
        """Remove one group after another, and return the removals with which the trial passes.

        If removing a group changes the failure, the group is split. Such a group contains the
        cause, or something that the device needs, or both.
        """
        baseline, exam = self._result(culprits), self._exam
        suspects = suspects_of(baseline, self._seen, exam.environment, exam.catalogue)
        groups = deque([r for r in group if r not in culprits] for group in [likeliest, *suspects])
        harmless: Removals = []
        doubtful: Removals = []
        while groups:
            group = [removal for removal in groups.popleft() if removal not in harmless]
            result = self._result([*culprits, *harmless, *group])
            if result.passed:
                return [*culprits, *group, *harmless]
            if not group or is_same_failure(result, baseline):
                harmless += group
            elif len(group) > 1:
                middle = len(group) // 2
                groups.appendleft(group[middle:])
                groups.appendleft(group[:middle])
            elif result.progress >= baseline.progress:
                is_sure = result.progress > baseline.progress or group[0] in suspects.named
                if not is_sure:
                    doubtful += group
                elif passing := self._find_next_culprit(culprits, group[0]):
                    return passing
        for removal in doubtful:
            if self._may_hide_a_culprit([*culprits, removal], harmless):
                passing = self._find_next_culprit(culprits, removal)
                if passing:
                    return passing
        return []

    def _may_hide_a_culprit(self, removed: Removals, rest: Removals) -> bool:
        """If also removing `rest` makes no difference, the device simply needs what was removed."""
        alone = self._result(removed)
        return alone.passed or not is_same_failure(alone, self._result([*removed, *rest]))

    def _find_next_culprit(self, culprits: Removals, removal: Removal) -> Removals:
        """This removal changes the failure, so look for a second cause that the first one hid."""
        more = [*culprits, removal]
        result = self._result(more)
        if result.passed:
            return more
        if is_same_failure(result, self._result(culprits)) or len(more) >= MOST_STACKED:
            return []
        has_lost_the_device = result.outcome == "absent"
        if result.progress > self._result(self._furthest).progress and not has_lost_the_device:
            self._furthest = more
        return self._find_passing(more)

    def _narrow(self, passing: Removals) -> None:
        """Find which of the passing removals are needed. `_result` stores the smallest set.

        A binary search finds the shortest prefix of the list that passes. The last removal of that
        prefix is needed. The search then repeats on the removals before it.
        """
        needed: Removals = []
        rest = passing
        while rest and not self._result(needed).passed:
            too_few, enough = 0, len(rest)
            while enough - too_few > 1:
                middle = (too_few + enough) // 2
                if self._result([*needed, *rest[:middle]]).passed:
                    enough = middle
                else:
                    too_few = middle
            needed, rest = [*needed, rest[enough - 1]], rest[: enough - 1]

    def _result(self, removals: Removals) -> Trial:
        key = frozenset(removals)
        if key not in self._results:
            if self._trials >= MOST_TRIALS:
                raise _LimitReachedError
            self._trials += 1
            changes = [
                *changes_for(removals, self._exam.environment, self._seen.host),
                *self._known_steps,
            ]
            subject = tr(
                "{label}, searching the environment (trial {trials})",
                label=self._attempts.plan.label,
                trials=self._trials,
            )
            result = self._attempts.run(NAME, changes, subject)
            if result is None or result.outcome == "skipped":
                self._trials -= 1
                raise _LimitReachedError
            self._results[key] = result
            if result.passed and (not self._passing or len(removals) < len(self._passing)):
                self._passing = removals
        return self._results[key]
