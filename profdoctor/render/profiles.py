"""The profiles of a watched program, with one row for all ranks that had the same result."""

from itertools import groupby
from typing import NamedTuple

from ..language import tr
from ..model.program import RECORD
from ..model.report import WORST_FIRST, LiveAnswer, ProfileResult, Verdict
from ..text.phrases import clauses_of, count_of, events_of
from .page import verdict_label

MOST_ROWS = 12
SCHEDULE_ORDER = ("skip_first", "skip_first_wait", "wait", "warmup", "active", "repeat")


class Row(NamedTuple):
    verdict: Verdict
    place: str
    summary: str
    traces: str


def rows_of(profiles: list[ProfileResult]) -> tuple[list[Row], int]:
    """The worst come first. Also how many rows were left out."""
    alike: dict[object, list[ProfileResult]] = {}
    for each in sorted(profiles, key=lambda profile: WORST_FIRST.index(profile.verdict)):
        key = (
            each.file,
            each.line,
            each.verdict,
            *each.activities,
            _schedule(each),
            bool(each.events),
        )
        alike.setdefault(key, []).append(each)
    rows = [_row(ranks) for ranks in alike.values()]
    return rows[:MOST_ROWS], len(rows[MOST_ROWS:])


def _row(alike: list[ProfileResult]) -> Row:
    first = alike[0]
    ranks = list(dict.fromkeys(profile.rank for profile in alike if profile.rank))
    times = sum(profile.count for profile in alike if profile.rank == first.rank)
    events = [profile.events for profile in alike if profile.events is not None]
    steps, cycles = [p.steps for p in alike], [p.cycles for p in alike]
    facts = [
        _range_of(events, events_of(max(events, default=None), first.device)),
        _ranks_in_words(ranks),
        tr("made {times} times", times=times) if times > 1 else "",
        "+".join(first.activities),
        _schedule(first),
        _range_of(steps, count_of(max(steps), "step"))
        if any(steps) or first.schedule is not None
        else "",
        _range_of(cycles, count_of(max(cycles), "cycle")) if max(cycles) > 1 else "",
        *next((profile.not_checked for profile in alike if profile.not_checked), []),
    ]
    paths = list(dict.fromkeys(path for profile in alike for path in profile.traces))
    traces = paths[0] + (tr(" and others") if paths[1:] else "") if paths else ""
    if first.file == RECORD:
        return Row(first.verdict, RECORD, clauses_of(facts), "")
    return Row(first.verdict, f"{first.file}:{first.line}", clauses_of(facts), traces)


def live_line(answer: LiveAnswer) -> str:
    result, finding = answer.result, answer.finding
    place = tr("the recording") if result.file == RECORD else f"{result.file}:{result.line}"
    facts = [
        events_of(result.events, result.device),
        f"rank {result.rank}" if result.rank else "",
        tr("cycle {cycles}", cycles=result.cycles) if result.cycles > 1 else "",
        tr("{times} times so far", times=answer.times) if answer.times > 1 else "",
        f"{finding.title} ({finding.id})" if finding else "",
    ]
    return f"{place}: {verdict_label(result.verdict)}, {clauses_of(facts)}"


def _schedule(profile: ProfileResult) -> str:
    if not profile.schedule:
        return "" if profile.schedule is None else tr("a custom schedule")
    shown = [n for n in SCHEDULE_ORDER if profile.schedule.get(n) or n in ("wait", "warmup")]
    return " ".join(f"{name}={profile.schedule.get(name, 0)}" for name in shown)


def _range_of(numbers: list[int], most: str) -> str:
    """`most` is the largest of them, with its noun."""
    return (
        tr("{numbers} to {most}", numbers=min(numbers), most=most)
        if len(set(numbers)) > 1
        else most
    )


def _ranks_in_words(ranks: list[str]) -> str:
    if len(ranks) > 1:
        return tr("ranks {spans}", spans=_spans(ranks))
    return f"rank {ranks[0]}" if ranks else ""


def _spans(ranks: list[str]) -> str:
    """Such as 0-3, 6."""
    numbers = sorted({int(rank) for rank in ranks if rank.isdecimal() and len(rank) < 10})
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    spans = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    spans += [rank for rank in ranks if not rank.isdecimal()]
    return ", ".join(spans[:8]) + (tr(" and more") if spans[8:] else "")
