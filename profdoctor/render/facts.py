"""The words that text and Markdown share."""

import re
from collections.abc import Container, Sequence

from msgspec.structs import replace

from ..language import tr
from ..model.report import Candidate, Finding, Remedy
from ..model.snapshot import Snapshot
from ..text.phrases import default_text
from .safe import one_line

CHECK_COMMAND = "profdoctor check"
RUN_COMMAND = "profdoctor run -- python train.py"
CASES_SHOWN = 8


def versions(seen: Snapshot) -> dict[str, str]:
    """The few versions that are shown above the verdict."""
    found = {"torch": seen.setup.version("torch") or "", "Python": seen.python.version}
    if seen.source == "log":
        found |= {name: package.version for name, package in seen.packages.items()}
    for name, inventory in seen.backends.items():
        if inventory.built or seen.expects(name):
            found |= inventory.versions
            for trial in [*seen.trials_of(name), *seen.trials_of(name, "question")]:
                found |= {k: str(v) for k, v in trial.notes.get("versions", {}).items()}
    return {name: version for name, version in found.items() if version}


def installed_versions(seen: Snapshot) -> str:
    """Those that `ask` took from the machine. Empty if it took none."""
    pairs = (f"{name} {version}" for name, version in seen.statement.installed.items())
    versions = ", ".join(
        pair for pair in pairs if re.fullmatch(r"[\w-]{1,40} \d[\w.+-]{0,40}", pair)
    )
    return versions and tr("Not in the question, but installed: {versions}", versions=versions)


def labelled_remedies(finding: Finding) -> list[tuple[Remedy, str]]:
    remedies = finding.remedies
    labels = [remedy_label(remedy, remedies[:number]) for number, remedy in enumerate(remedies)]
    if isinstance(finding, Candidate):
        labels[0] = tr("Test")
    return list(zip(remedies, labels, strict=True))


def remedy_label(remedy: Remedy, earlier: Sequence[Remedy]) -> str:
    """Empty for one of several numbered candidates."""
    if remedy.kind == "candidate":
        return ""
    if remedy.kind == "next":
        return tr("Next")
    if remedy.proof == "verified":
        return tr("Fix (tried here: {result})", result=remedy.result)
    if remedy.proof == "helped":
        return tr("Part of a fix (tried here; the new result: {result})", result=remedy.result)
    if remedy.proof == "no-effect":
        return tr("Tried here, with no effect")
    label = tr("Or") if any(each.kind == "fix" for each in earlier) else tr("Fix")
    return tr("{label} (needs an administrator)", label=label) if remedy.needs_admin else label


def remedy_text(remedy: Remedy) -> str:
    """Empty if it would only say what the commands below it say."""
    is_repeated = remedy.commands and remedy.text == default_text(remedy.changes)
    return "" if is_repeated else remedy.text


def where_seen(finding: Finding) -> str:
    """For a report with several devices or traces. Empty otherwise."""
    hidden = len(finding.cases) - CASES_SHOWN
    more = tr(" and {hidden} more", hidden=hidden) if hidden > 0 else ""
    return (
        tr("Seen in: {cases}{more}", cases=", ".join(finding.cases[:CASES_SHOWN]), more=more)
        if finding.cases
        else ""
    )


def more_with_verbose(hidden: int) -> str:
    return tr("and {hidden} more: add -v", hidden=hidden)


def see(link: str) -> str:
    return tr("See {link}", link=one_line(link))


def as_quotation(finding: Finding) -> Finding:
    """For a saved finding whose check is not loaded. Anyone may have written it."""
    words = [finding.explanation, *finding.evidence, *(remedy.text for remedy in finding.remedies)]
    return replace(
        finding,
        title=tr('The report says: "{title}"', title=finding.title),
        explanation=(
            tr(
                "This text is quoted from the report. It comes from a check that is not loaded "
                "here, so its commands are not shown. If you trust that plugin, load it with "
                "--plugin."
            )
        ),
        evidence=[line for line in words if line],
        remedies=[],
        references=[],
    )


def shown_findings(findings: list[Finding], known: Container[str]) -> list[Finding]:
    """`known` are the ids of the checks that are loaded."""
    return [finding if finding.id in known else as_quotation(finding) for finding in findings]
