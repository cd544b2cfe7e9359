"""Make a check from an entry: decide whether the evidence shows the entry's fault."""

from functools import partial

from ..evidence.searching import SearchableSnapshot
from ..model.report import Finding
from .authoring import declared_messages, finding, quotes_of
from .check import Check
from .entries import Entry, one_paragraph
from .fixes import remedies_for


def check_of(entry: Entry) -> Check:
    return Check(
        entry.id,
        entry.title,
        one_paragraph(entry.explanation),
        partial(_judge, entry),
        references=entry.references,
        messages=declared_messages(entry.messages, entry.vague_messages),
        role=entry.role,
        leaves=entry.leaves,
        supersedes=entry.supersedes,
        rules_out_variables=entry.rules_out_variables,
        entry=entry,
    )


def _judge(entry: Entry, seen: SearchableSnapshot) -> Finding | None:
    quotes = quotes_of(seen, entry.messages, entry.vague_messages, entry.severity)
    return finding(entry.severity, quotes, remedies_for(entry, seen)) if quotes else None
