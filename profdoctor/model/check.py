"""A check: an id, its documentation, and a pure function from a snapshot to findings."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from .report import Finding
from .snapshot import Snapshot

Judge = Callable[[Snapshot], Finding | Iterable[Finding] | None]
Role = Literal["cause", "symptom", "outcome"]
Leaves = Literal["degraded", "unknown"] | None


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    explanation: str
    judge: Judge
    references: Sequence[str] = ()
    messages: Sequence[str] = ()  # what it looks for; a log's other lines are not kept
    role: Role = "cause"  # an outcome folds under a symptom, and both under a cause
    leaves: Leaves = None  # the verdict of a device that it explains with a mere warning

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9_-]+)+", self.id):
            raise ValueError(f"a check's id looks like 'area.what-is-wrong', not {self.id!r}")
        for message in self.messages:
            if not re.search(r"[A-Za-z]", message):
                raise ValueError(f"{self.id}: the message {message!r} has no Latin letter")

    @property
    def area(self) -> str:
        return self.id.partition(".")[0]
