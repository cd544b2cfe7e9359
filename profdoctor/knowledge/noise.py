"""Log lines that look alarming but are usually harmless."""

from collections.abc import Iterable, Mapping

from ..cases.case import Case
from ..cases.kinds import LogCase
from ..cases.quotes import INPUT, Quote
from ..language import tr
from ..model.incident import Incident
from ..model.report import Finding
from ..text.messages import search
from .authoring import note, warning
from .check import Check
from .entries import Entry, translated
from .remedies.changes import next_step, run_program


def harmless_lines(entry: Entry, seen: Case) -> Finding | None:
    """Say that they are harmless, unless the job has died, or has stopped at one of them."""
    quotes = [] if seen.is_trial else seen.find(*entry.harmless)
    has_died = any(incident.ends_the_process for incident in seen.incidents)
    if not quotes or has_died or _last_message(seen, entry.harmless, entry.unfinished):
        return None
    return note(quotes)


def last_line_check(checks: Mapping[str, Check]) -> Check:
    """It knows the harmless lines of all entries, also of those added to `checks` later."""

    def judge(seen: Case) -> Finding | None:
        if seen.is_trial:
            return None
        entries = [check.entry for check in checks.values() if check.entry]
        meanings = {line: means for entry in entries for line, means in entry.harmless.items()}
        last = _last_message(seen, meanings, [line for e in entries for line in e.unfinished])
        if last is None:
            return None
        line, message, ending = last
        evidence = [
            Quote(line, INPUT),
            tr("that means: {meaning}", meaning=translated(meanings[message])),
        ]
        check_it = next_step(
            tr("If the job hung or crashed at that line, run this on that machine:"),
            "profdoctor check --features",
        )
        remedies = [check_it, run_program(seen)]
        if ending is None:
            return note(evidence, remedies)
        evidence.append(Quote(ending.text, INPUT, line=ending.line or None))
        if ending.kind in ("timeout", "exception"):
            title = tr("A timeout directly follows a profiler message")
        else:
            title = tr("A crash directly follows a profiler message")
        return warning(evidence, remedies, title=title)

    return Check(
        "log.ends-at-profiler-message",
        "The log ends with a profiler message",
        "Healthy runs print that line too. But if the job hung or crashed there, the line shows "
        "what the profiler was doing.",
        judge,
        role="outcome",
        is_general=True,
    )


def _last_message(
    seen: Case, messages: Iterable[str], unfinished: Iterable[str]
) -> tuple[str, str, Incident | None] | None:
    """The line just before a crash or a timeout, or else the last line, and its message."""
    endings = [(each.before, messages, each) for each in seen.incidents if each.ends_the_process]
    if any(each.owner for _, _, each in endings):
        return None  # the backtrace gives a better answer
    last_line = seen.last_line if isinstance(seen, LogCase) else ""
    for text, wanted, ending in [*endings, (last_line, unfinished, None)]:
        hits = [(hit, message) for message in wanted for hit in search(text, message)]
        if hits:
            hit, message = max(hits, key=lambda pair: pair[0].first_line)
            return hit.shown, message, ending
    return None
