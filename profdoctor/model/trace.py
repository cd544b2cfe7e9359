"""What a trace holds, once it has been read."""

from dataclasses import dataclass
from typing import Any, Literal

from .record import Record

TraceStatus = Literal["whole", "missing", "empty", "truncated", "invalid"]


@dataclass(frozen=True)
class Event:
    """Stands for all the complete (`ph: X`) events of one name in one lane."""

    category: str  # in lower case
    name: str
    lane: str  # the name of the process row that holds it
    has_duration: bool
    args: dict[str, Any]


class Trace(Record, frozen=True):
    name: str
    status: TraceStatus = "whole"
    kind: Literal["chrome", "execution"] = "chrome"
    backend: str = ""  # whose device it was recorded for, if that shows
    device: str = ""
    operators: int = 0
    kernels: int = 0
    launches: int = 0
    rank: int | None = None
    problem: str = ""  # the parser's words, for one that is not whole
    facts: dict[str, Any] = {}  # what a backend's folder reader saw beside it
