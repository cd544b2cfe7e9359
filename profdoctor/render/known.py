"""The answer of `known`, for a terminal and as Markdown."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from ..knowledge.bugs import Bug, Kind, KnownBugs
from ..knowledge.entries import When
from ..knowledge.sentences import (
    BASES,
    conditions_in_words,
    partner_in_words,
    releases_in_words,
    symptoms_in_words,
)
from ..language import Phrases, joined, later, tr
from ..model.report import Remedy
from ..text.phrases import count_of, labelled, list_of
from .facts import more_with_verbose, remedy_label, see
from .page import Page
from .safe import code, prose
from .text import write_remedy

HEADINGS: Phrases[Kind] = Phrases(
    {
        "silent": "Wrong or missing data",
        "loud": "Failures",
        "minor": "Surprises and false warnings",
    }
)
POSSIBLE = later("Seen in other releases, and not ruled out for yours")
MOST_POSSIBLE = 8
NO_PROMISE = later(
    "These are only the bugs that profdoctor knows, so a short or empty list is no promise. "
    "To test a machine, run `profdoctor check`."
)


def write_known(page: Page, bugs: KnownBugs, verbose: bool) -> None:
    page.paragraph(_headline(bugs), style="bold")
    for limit in _limits(bugs):
        page.paragraph(limit, style="yellow")
    for kind, of_kind in groupby(bugs.known, key=lambda bug: bug.kind):
        page.gap()
        page.line((labelled(HEADINGS[kind]), "bold"))
        for bug in of_kind:
            if kind == "minor" and not verbose:
                page.paragraph(f"{bug.title} ({bug.id})", "  - ")
            else:
                page.gap()
                _write_bug(page, bug, verbose)
    if bugs.possible:
        _write_possible(page, bugs.possible, verbose)
    page.gap()
    if bugs.known and not verbose:
        page.hint(tr("For the explanations, commands and links, add -v"))
    for sentence in _closing(bugs):
        page.paragraph(page.invocation.adapt(sentence), style="dim")


def _write_bug(page: Page, bug: Bug, verbose: bool) -> None:
    page.paragraph(f"{bug.title} ({bug.id})", "  ", style="bold")
    if verbose:
        page.paragraph(bug.explanation, "    ")
    for label, text in _facts(bug, verbose):
        page.paragraph(text, "    ", (labelled(label), "dim"), hang="      ")
    remedies = bug.remedies if verbose else bug.workarounds
    for number, remedy in enumerate(remedies):
        write_remedy(page, remedy, remedy_label(remedy, remedies[:number]), indent="    ")
    for reference in bug.references if verbose else ():
        page.line("    ", (see(reference), "dim"))


def _write_possible(page: Page, possible: Sequence[Bug], verbose: bool) -> None:
    page.gap()
    page.line((labelled(tr(POSSIBLE)), "bold"))
    shown = possible if verbose else possible[:MOST_POSSIBLE]
    for bug in shown:
        page.paragraph(f"{bug.title} ({bug.id})", "  - ")
    if hidden := len(possible) - len(shown):
        page.line("  ", (more_with_verbose(hidden), "dim"))


def known_markdown(bugs: KnownBugs) -> str:
    return "\n\n".join(_blocks(bugs)) + "\n"


def _blocks(bugs: KnownBugs) -> Iterator[str]:
    yield f"### {prose(_headline(bugs))}"
    yield from map(prose, _limits(bugs))
    for kind, of_kind in groupby(bugs.known, key=lambda bug: bug.kind):
        yield f"#### {HEADINGS[kind]}"
        for bug in of_kind:
            yield f"**{prose(bug.title)}** ({code(bug.id)}). {prose(bug.explanation)}"
            lines = [
                f"- {labelled(label, prose(text))}" for label, text in _facts(bug, verbose=True)
            ]
            lines += [_as_an_item(remedy) for remedy in bug.remedies]
            yield "\n".join([*lines, *(f"- {see(link)}" for link in bug.references)])
    if bugs.possible:
        yield f"#### {tr(POSSIBLE)}"
        yield "\n".join(f"- {prose(bug.title)} ({code(bug.id)})" for bug in bugs.possible)
    yield from map(prose, _closing(bugs))


def _as_an_item(remedy: Remedy) -> str:
    lines = map(code, [*remedy.commands, *remedy.code])
    return " ".join([tr("- What to do: {text}", text=prose(remedy.text)), *lines])


def _headline(bugs: KnownBugs) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in bugs.versions.items())
    count = count_of(len(bugs.known), "known bug") if bugs.known else tr("No known bug")
    return tr("{count} in {versions}", count=count, versions=versions) if versions else count


def _limits(bugs: KnownBugs) -> Iterator[str]:
    if bugs.lacks_torch:
        yield tr(
            "This Python has no torch. Name another with --python, or a version: torch==2.9.1."
        )
    for name, similar in bugs.unknown_names.items():
        hint = tr(" Did you mean {similar}?", similar=similar) if similar else ""
        yield tr(
            "The name {name} is unknown: no entry of the catalogue names it.{hint}",
            name=name,
            hint=hint,
        )
    for name in bugs.unreadable_versions:
        yield (
            tr(
                "{name} {version} cannot be compared with other releases, so no bug is listed "
                "for it.",
                name=name,
                version=bugs.versions[name],
            )
        )
    for name, newest in bugs.newer_than.items():
        yield (
            tr(
                "{name} {version} is newer than profdoctor's knowledge, which ends at {newest}. "
                "It may have older bugs still, and new ones.",
                name=name,
                version=bugs.versions[name],
                newest=newest,
            )
        )
    for name, oldest in bugs.older_than.items():
        yield (
            tr(
                "{name} {version} is older than profdoctor's knowledge, which begins at "
                "{oldest}. It may have the bugs of later releases, and others.",
                name=name,
                version=bugs.versions[name],
                oldest=oldest,
            )
        )
    if assumed := [f"{name} {bugs.versions[name]}" for name in bugs.assumed]:
        yield tr(
            "This assumes {assumed}, as is usual with the versions that you gave.",
            assumed=list_of(assumed),
        )


def _closing(bugs: KnownBugs) -> Iterator[str]:
    if bugs.on_other_devices:
        count = count_of(bugs.on_other_devices, "bug")
        yield tr(
            "This leaves out {count} of other devices. Choose a device with --device.", count=count
        )
    yield tr(NO_PROMISE)


def _facts(bug: Bug, verbose: bool) -> list[tuple[str, str]]:
    conditions = [
        tr("the system is {system}", system=bug.system) if bug.system else "",
        conditions_in_words(_without_the_obvious(bug)),
        *map(partner_in_words, bug.also_needs),
    ]
    facts = [
        (tr("When"), joined(tr(", and "), filter(None, conditions)) or tr("always")),
        (tr("You see"), symptoms_in_words(bug.symptoms, bug.stage)),
        (tr("Message"), bug.messages[0] if bug.messages else ""),
        (tr("Fixed in"), f"{bug.name} {bug.fixed_in}" if bug.fixed_in else tr("no known release")),
    ]
    if verbose:
        facts += [(tr("Affected"), releases_in_words(row)) for row in bug.affected]
        facts += [(tr("Known from"), BASES[bug.basis] if bug.basis else "")]
    return [(label, text) for label, text in facts if text]


def _without_the_obvious(bug: Bug) -> When:
    """A bug of torch or of a framework must name its device. One of a vendor's package need not."""
    is_obvious = bug.id.partition(".")[0] in bug.when.devices and bug.name != "torch"
    return replace(bug.when, devices=[]) if is_obvious else bug.when
