"""Files that are incomplete, are not valid, or cannot be opened."""

from collections.abc import Iterator

from msgspec.structs import replace

from profdoctor.extend import (
    Finding,
    Quote,
    Remedy,
    Trace,
    TraceCase,
    count_of,
    error,
    rule,
    table_of,
    tr,
    warning,
    words_of,
)

from .common import quotes, repair

say = words_of(__name__)


def _evidence(trace: Trace) -> list[Quote]:
    if trace.kind == "execution" or (trace.operators and not trace.backend):
        events = count_of(trace.operators, "operator")
    else:
        events = count_of(trace.kernels, "kernel")
    damage, facts = trace.damage, [tr(trace.problem) or say("incomplete")]
    if damage and damage.places > 1:
        facts.append(say("places", count=damage.places))
    if damage and (damage.is_before_events or damage.is_repaired):
        if damage.lost_events:
            facts.append(say("lost", events=count_of(damage.lost_events, "event")))
        facts.append(say("readable", events=events))
    else:
        facts.append(say("before", events=events))
    text = tr("; ").join(facts)
    if damage and damage.line:
        text = say("at-line", line=damage.line, byte=damage.byte, fact=text)
    return quotes([trace], text)


def _remedy_for(damage: str) -> str:
    return table_of(__name__, "remedies").get(damage) or say("copy-again")


def _repair(seen: TraceCase, trace: Trace, text: str) -> Remedy | None:
    return repair(seen, trace, text) if trace.is_repairable else None


def _of_a_repaired_file(trace: Trace, title: str, explanation: str, remedy: str) -> Finding:
    found = error(_evidence(trace), [remedy], title=title, subject="repaired")
    return replace(found, explanation=explanation)


def _is_unreadable(trace: Trace) -> bool:
    return trace.damage is not None and trace.damage.kind == "unreadable"


@rule("trace.truncated")
def truncated(seen: TraceCase) -> Iterator[Finding]:
    for trace in seen.traces:
        if trace.status == "truncated":
            remedy = _remedy_for(trace.damage.kind if trace.damage else "")
            if trace.kind == "execution":
                yield error(_evidence(trace), [say("unregister")])
            elif trace.damage and trace.damage.is_repaired:
                yield _of_a_repaired_file(
                    trace, say("repaired-title"), say("repaired"), say("for-the-rest")
                )
            else:
                yield error(_evidence(trace), [_repair(seen, trace, say("save-the-rest")), remedy])


@rule("trace.invalid")
def invalid(seen: TraceCase) -> Iterator[Finding]:
    for trace in seen.traces:
        if trace.damage and trace.damage.kind == "joined":
            yield _of_a_repaired_file(trace, say("joined-title"), say("joined"), say("own-files"))
        elif trace.status == "invalid" and not _is_unreadable(trace):
            remedy = _remedy_for(trace.damage.kind if trace.damage else "text")
            yield error(
                _evidence(trace),
                [_repair(seen, trace, say("make-valid")), remedy],
                symptom="bad-file",
            )


@rule("trace.unreadable")
def unreadable(seen: TraceCase) -> Iterator[Finding]:
    for trace in filter(_is_unreadable, seen.traces):
        evidence, remedies = quotes([trace], trace.problem), [say("get-permission")]
        if trace.damage and trace.damage.may_be_unrelated:
            yield warning(evidence, remedies, title=say("doubtful-title"), subject="doubtful")
        else:
            yield error(evidence, remedies)
