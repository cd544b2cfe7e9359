"""The checks themselves: for `list`, for `explain ID`, and for the docs."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

import msgspec
from msgspec.structs import replace

from ..knowledge.check import Check
from ..knowledge.entries import Entry
from ..knowledge.fixes import general_remedies
from ..knowledge.remedies.shell import with_commands
from ..knowledge.sentences import BASES, conditions_in_words, releases_in_words, symptoms_in_words
from ..language import tr
from ..model.report import Remedy
from ..model.system import Host
from ..text.phrases import labelled
from .facts import remedy_label, see
from .page import Page
from .safe import code, one_line, prose
from .text import write_remedy

EXAMPLE_REMEDIES = files("profdoctor.render") / "example_remedies.json"


def remedies_of(check: Check) -> list[Remedy]:
    """Most remedies depend on the machine. For those, scripts/generate.py saves an example."""
    general = with_commands(general_remedies(check), Host())
    return general or list(map(_translated, saved_examples().get(check.id, [])))


def _translated(example: Remedy) -> Remedy:
    text = without_its_number(example.text)
    return replace(example, text=example.text.removesuffix(text) + tr(text))


def without_its_number(text: str) -> str:
    return re.sub(r"^\d+\. ", "", text)


@cache
def saved_examples() -> dict[str, list[Remedy]]:
    return msgspec.json.decode(EXAMPLE_REMEDIES.read_bytes(), type=dict[str, list[Remedy]])


def describe(check: Check) -> dict[str, Any]:
    return {
        "id": check.id,
        "title": tr(check.title),
        "explanation": tr(check.explanation),
        "messages": list(check.messages),
        "variables": list(check.variables),
        "packages": list(check.packages),
        "references": list(check.references),
        "remedies": remedies_of(check),
    } | (_from_entry(check.entry) if check.entry else {})


def _from_entry(entry: Entry) -> dict[str, Any]:
    keys = {
        "basis": entry.basis,
        "affected": entry.affected,
        "when": msgspec.to_builtins(entry.when),
        "symptoms": entry.symptoms,
    }
    return {key: value for key, value in keys.items() if value}


def facts_of(entry: Entry | None) -> list[str]:
    if entry is None:
        return []
    lines = [labelled(tr("Affected"), releases_in_words(releases)) for releases in entry.affected]
    facts = {
        tr("Only if"): conditions_in_words(entry.when),
        tr("You see"): symptoms_in_words(entry.symptoms, entry.stage),
        tr("Known from"): BASES[entry.basis] if entry.basis else "",
    }
    return lines + [labelled(label, text) for label, text in facts.items() if text]


def write_list(page: Page, checks: Sequence[Check], verbose: bool) -> None:
    width = max(len(check.id) for check in checks) + 2
    for check in checks:
        if verbose:
            write_check(page, check)
            page.gap()
        else:
            page.line((check.id.ljust(width), "bold"), one_line(tr(check.title)))


def write_check(page: Page, check: Check) -> None:
    page.paragraph(f"{tr(check.title)} ({check.id})", style="bold")
    page.paragraph(tr(check.explanation), "  ")
    for line in facts_of(check.entry):
        page.paragraph(line, "  ")
    if remedies := remedies_of(check):
        page.gap()
        if not general_remedies(check):
            page.line("  ", (tr("The fix depends on the machine. Here is an example:"), "dim"))
    for number, remedy in enumerate(remedies):
        write_remedy(page, remedy, remedy_label(remedy, remedies[:number]))
    if check.messages:
        page.gap()
        page.line("  ", tr("It looks for these messages:"))
    for message in check.messages:
        page.paragraph(message, ("  | ", "dim"), hang="      ")
    if check.references:
        page.gap()
    for reference in check.references:
        page.line("  ", see(reference))


def checks_markdown(checks: Sequence[Check]) -> str:
    return "\n\n".join(_blocks(checks)) + "\n"


def _blocks(checks: Sequence[Check]) -> Iterator[str]:
    for area, of_area in groupby(checks, key=lambda check: check.area):
        yield f"## {prose(area)}"
        for check in of_area:
            yield f"### {code(check.id)}"
            yield f"**{prose(tr(check.title))}.** {prose(tr(check.explanation))}".rstrip()
            lines = [
                tr("- What to do: {text}", text=prose(remedy.text)) for remedy in remedies_of(check)
            ]
            lines += [
                tr("- Message: {message}", message=code(message)) for message in check.messages
            ]
            lines += [f"- {prose(line)}" for line in facts_of(check.entry)]
            lines += [f"- {see(reference)}" for reference in check.references]
            if lines:
                yield "\n".join(lines)
