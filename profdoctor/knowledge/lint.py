"""Find the mistakes in an entry that its types do not show."""

import re
from collections.abc import Iterable, Iterator

from .entries import Entry, Fix


def refuse_mistakes(entries: Iterable[Entry]) -> None:
    found = [f"{entry.id}: {mistake}" for entry in entries for mistake in mistakes_in(entry)]
    if found:
        raise ValueError("; ".join(found))


def mistakes_in(entry: Entry) -> Iterator[str]:
    if not entry.title.strip() or entry.title.endswith("."):
        yield "`title` needs a text without a full stop at its end"
    if not (entry.messages or entry.vague_messages):
        yield "it can never be found: give it `messages`"
    if entry.severity != "note" and not entry.fixes:
        yield "an error or a warning needs `fixes`"
    if entry.basis in ("maintainer", "report") and not entry.references:
        yield f"the basis {entry.basis!r} needs `references`"
    for reference in entry.references:
        if not re.fullmatch(r"https?://\S+", reference):
            yield f"the reference {reference!r} is not a link"
    for fix in entry.fixes:
        yield from _mistakes_in_fix(Fix(fix) if isinstance(fix, str) else fix)


def _mistakes_in_fix(fix: Fix) -> Iterator[str]:
    actions = [action for action in (fix.set, fix.unset, fix.option, fix.next) if action]
    if len(actions) > 1:
        yield "a fix has more than one of `set`, `unset`, `option` and `next`"
    if not actions and not fix.text.strip():
        yield "a fix has no text"
    if fix.set and not isinstance(fix.value, str):
        yield f"the fix that sets {fix.set} needs a `value` in quotes"
    if not fix.set and fix.value is not False:
        yield "only `set` takes a `value`; an `option` can only be turned off"
    for variable in (fix.set, fix.unset):
        if variable and not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
            yield f"{variable!r} is not the name of a variable"
