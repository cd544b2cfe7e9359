"""What the author of a check calls: to make the check, and to make its findings."""

from collections.abc import Callable, Iterable, Sequence

from ..docstrings import docstring_of
from ..evidence.messages import gist
from ..evidence.quotes import Quote
from ..model.check import Check, Judge, Leaves, Role
from ..model.report import Finding, Remedy, Severity
from ..model.snapshot import Snapshot

Evidence = Iterable[object]  # quotes, and whatever else reads well as a line
Remedies = Sequence[Remedy | None]
TRACEBACK, IN_A_PROFILER = "Traceback (most recent call last)", "profiler.py"


def check(
    id: str,
    *,
    references: Sequence[str] = (),
    messages: Sequence[str] = (),
    role: Role = "cause",
    leaves: Leaves = None,
) -> Callable[[Judge], Check]:
    """Make a check of a function. Its docstring gives the title, then the explanation."""

    def make(judge: Judge) -> Check:
        title, _, rest = (docstring_of(judge) or id).partition("\n\n")
        title, explanation = " ".join(title.split()).rstrip("."), " ".join(rest.split())
        return Check(id, title, explanation, judge, references, messages, role, leaves)

    return make


def message_check(
    id: str,
    title: str,
    explanation: str,
    *,
    messages: Sequence[str] = (),
    vague: Sequence[str] = (),
    remedies: Sequence[str | Remedy | Callable[[Snapshot], Remedy | None]] = (),
    severity: Severity = "error",
    references: Sequence[str] = (),
    role: Role = "cause",
    leaves: Leaves = None,
) -> Check:
    """A check for a cause that one of its messages proves. A note is only given for a log.

    Other programs print the `vague` ones too, so they do not count in another's traceback.
    """

    def judge(seen: Snapshot) -> Finding | None:
        is_anothers = vague and seen.find(TRACEBACK) and not seen.find(IN_A_PROFILER)
        quotes = seen.find(*messages, *([] if is_anothers else vague))
        if not quotes or (severity == "note" and seen.source != "log"):
            return None
        made = [
            r(seen) if callable(r) else Remedy(r) if isinstance(r, str) else r for r in remedies
        ]
        return finding(severity, quotes, made)

    wanted = [*messages, *vague, *([TRACEBACK, IN_A_PROFILER] if vague else [])]
    return Check(id, title, explanation, judge, references, wanted, role, leaves)


def finding(
    severity: Severity,
    evidence: Evidence = (),
    remedies: Remedies = (),
    *,
    title: str = "",
    explains: Iterable[str] = (),
) -> Finding:
    """What a check returns. The id, explanation and references come from the check.

    A finding explains the failures that its quotes came from, those in `explains`, and, if it is
    an error, that of the backend that its id starts with.
    """
    evidence = list(evidence)
    quoted = [item.source for item in evidence if isinstance(item, Quote)]
    lines: dict[str, str] = {}
    for line in map(str, filter(None, evidence)):
        lines.setdefault(gist(line), line)
    return Finding(
        severity=severity,
        title=title,
        evidence=list(lines.values()),
        remedies=[remedy for remedy in remedies if remedy],
        explains=list(dict.fromkeys([*explains, *quoted])),
    )


def error(
    evidence: Evidence = (),
    remedies: Remedies = (),
    *,
    title: str = "",
    explains: Iterable[str] = (),
) -> Finding:
    """Something is certainly wrong: the verdict becomes `broken`."""
    return finding("error", evidence, remedies, title=title, explains=explains)


def warning(
    evidence: Evidence = (),
    remedies: Remedies = (),
    *,
    title: str = "",
    explains: Iterable[str] = (),
) -> Finding:
    """Something may bite, or is only suspected."""
    return finding("warning", evidence, remedies, title=title, explains=explains)


def note(evidence: Evidence = (), remedies: Remedies = (), *, title: str = "") -> Finding:
    """Something worth knowing that is no fault."""
    return finding("note", evidence, remedies, title=title)
