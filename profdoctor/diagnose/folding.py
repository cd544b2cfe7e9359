"""Within a case, fold symptoms under their cause. Across cases, merge equal findings."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ..cases.quotes import INPUT
from ..knowledge.catalogue import Catalogue
from ..knowledge.check import Draft
from ..model.report import Finding
from ..model.system import is_listed
from ..text.messages import gist, squeeze
from .ranking import rank, role_rank, severity_rank

MOST_EVIDENCE = 16


def fold(found: list[Draft], catalogue: Catalogue) -> list[Draft]:
    found = rank(_merge_equal(found), catalogue)
    found = _fold_superseded(found, catalogue)
    return _fold_under_causes(_fold_general(found, catalogue), catalogue)


def _fold_general(ranked: list[Draft], catalogue: Catalogue) -> list[Draft]:
    """Drop or fold a general finding if a more specific check knows the same failure."""
    general = {id for id, check in catalogue.checks.items() if check.is_general}
    kept = [finding for finding in ranked if finding.id not in general]
    unfolded: list[Draft] = []
    for finding in (finding for finding in ranked if finding.id in general):
        if any(_quotes_the_same_line(other, finding, catalogue) for other in kept):
            continue
        deeper = (n for n, other in enumerate(kept) if _can_replace(other, finding, catalogue))
        if (place := next(deeper, None)) is None:
            unfolded.append(finding)
        else:
            kept[place] = absorb(kept[place], finding)
    has_faults = any(finding.severity != "note" for finding in [*kept, *unfolded])
    unfolded = [finding for finding in unfolded if finding.severity != "note" or not has_faults]
    return rank([*kept, *unfolded], catalogue)


def _quotes_the_same_line(other: Draft, general: Draft, catalogue: Catalogue) -> bool:
    """Whether `other` quotes the same line as the general finding.

    A note about a harmless line must not replace an error, such as the profiler running out of
    memory.
    """
    check = catalogue.checks.get(other.id)
    is_only_noise = check and check.entry and check.entry.is_noise and general.severity == "error"
    if not general.quoted or other.role == "outcome" or is_only_noise:
        return False
    decisive, line = squeeze(general.quoted[0]), general.lines[0]
    is_quoted = any(decisive in (its := squeeze(text)) or its in decisive for text in other.quoted)
    return is_quoted or (line is not None and line in other.lines)


def _can_replace(other: Draft, general: Draft, catalogue: Catalogue) -> bool:
    is_as_serious = role_rank(other) <= role_rank(general) and severity_rank(
        other
    ) <= severity_rank(general)
    return is_as_serious and _explain_the_same_failure(other, general, catalogue)


def without_known(found: Iterable[Draft], known: Sequence[Draft]) -> list[Draft]:
    """Leave out what better evidence about the same setup has already given."""
    return [finding for finding in found if not any(covers(other, finding) for other in known)]


def covers(known: Finding, other: Finding) -> bool:
    """Any device can have the same outcome, so its id alone does not show that it is one fault."""
    is_same_failure = other.role != "outcome" or not set(known.explains).isdisjoint(other.explains)
    would_hide_a_fault = known.severity == "note" and other.severity != "note"
    return other.id in (known.id, *known.folded) and is_same_failure and not would_hide_a_fault


def is_a_mistake(finding: Draft, catalogue: Catalogue) -> bool:
    checks = [catalogue.checks[id] for id in (finding.id, *finding.folded)]
    return INPUT in finding.explains and any(check.finds_a_mistake for check in checks)


def fold_under_machine(
    of_machine: list[Draft], of_profile: list[Draft], backend: str, catalogue: Catalogue
) -> tuple[list[Draft], list[Draft]]:
    """Move what follows from a broken backend under its cause. Return both new lists."""
    errors = (finding for finding in of_machine if finding.severity == "error")
    cause = next((error for error in errors if {backend, "cpu"} & set(error.explains)), None)
    if cause is None:
        return of_machine, of_profile
    joined, unfolded = cause, []
    for finding in of_profile:
        is_the_same = finding.id in (joined.id, *joined.folded)
        is_a_result = finding.role != "cause" and INPUT in finding.explains
        if is_the_same or (is_a_result and not is_a_mistake(finding, catalogue)):
            place_first = _unique(finding.evidence[:1], joined.evidence)
            joined = absorb(replace(joined, evidence=place_first), finding)
        else:
            unfolded.append(finding)
    joined = replace(joined, folded=[id for id in joined.folded if id != cause.id])
    return [joined if finding is cause else finding for finding in of_machine], unfolded


def merge_cases(of_each_case: list[list[Draft]]) -> list[Draft]:
    """A finding that is an error in one case is not repeated as the warning of another."""
    if len(of_each_case) == 1:
        return of_each_case[0]
    merged = _merge_equal(finding for found in of_each_case for finding in found)
    most_severe: dict[tuple[str, str], Draft] = {}
    for finding in sorted(merged, key=severity_rank):
        most_severe.setdefault((finding.id, finding.subject), finding)
    return list(most_severe.values())


def _merge_equal(found: Iterable[Draft]) -> list[Draft]:
    equal: dict[tuple[str, str, str], list[Draft]] = {}
    for finding in found:
        equal.setdefault((finding.id, finding.subject, finding.severity), []).append(finding)
    return [_merged(findings) for findings in equal.values()]


def _merged(findings: list[Draft]) -> Draft:
    """If one case proves the fault, its words count, and not those of a case that is in doubt."""
    findings = sorted(findings, key=lambda finding: finding.leaves == "unknown")
    first = findings[0]
    evidence, remedies = first.evidence, first.remedies
    for finding in findings[1:]:
        evidence = _with_new_lines(evidence, finding.evidence)
        remedies = remedies + [remedy for remedy in finding.remedies if remedy not in remedies]
    return replace(
        first,
        evidence=evidence,
        remedies=remedies,
        explains=_unique(*(finding.explains for finding in findings)),
        folded=_unique(*(finding.folded for finding in findings)),
        cases=_unique(*(finding.cases for finding in findings)),
    )


def _fold_superseded(ranked: list[Draft], catalogue: Catalogue) -> list[Draft]:
    """What a finding may hide does not depend on what has been folded under it."""
    kept = dict(enumerate(ranked))
    for place in reversed(range(len(ranked))):
        others = (
            n
            for n, other in kept.items()
            if _supersedes(other, kept[place], catalogue)
            and (_may_hide(ranked[n], kept[place]) or _has_all_its_quotes(ranked[n], kept[place]))
        )
        if (better := next(others, None)) is not None:
            kept[better] = absorb(kept[better], kept.pop(place))
    return list(kept.values())


def _has_all_its_quotes(better: Draft, other: Draft) -> bool:
    """Then `other` has only matched a part of a longer message, which may be less serious."""
    return bool(other.quoted) and set(better.quoted).issuperset(other.quoted)


def _supersedes(better: Draft, other: Draft, catalogue: Catalogue) -> bool:
    """A finding also supersedes everything that the findings folded under it supersede."""
    checks = [catalogue.checks[id] for id in [better.id, *better.folded] if id in catalogue.checks]
    is_named = other.id in better.folded or any(
        is_listed(other.id, check.supersedes) for check in checks
    )
    return is_named and better.id != other.id


def _fold_under_causes(ranked: list[Draft], catalogue: Catalogue) -> list[Draft]:
    kept: list[Draft] = []
    for finding in sorted(ranked, key=role_rank):
        causes = (n for n, other in enumerate(kept) if _is_cause_of(other, finding, catalogue))
        if (cause := next(causes, None)) is None:
            kept.append(finding)
        else:
            kept[cause] = absorb(kept[cause], finding)
    return kept


def _is_cause_of(cause: Draft, symptom: Draft, catalogue: Catalogue) -> bool:
    return (
        role_rank(cause) < role_rank(symptom)
        and _explain_the_same_failure(cause, symptom, catalogue)
        and _may_hide(cause, symptom)
        and not _is_another_vendors(symptom, cause, catalogue)
    )


def _explain_the_same_failure(cause: Draft, symptom: Draft, catalogue: Catalogue) -> bool:
    """A log can have the output of several jobs. So the failures of two vendors are never one."""
    are_faults = "note" not in (cause.severity, symptom.severity)
    ours, theirs = _vendors_of(cause, catalogue), _vendors_of(symptom, catalogue)
    are_of_two_vendors = bool(ours and theirs) and ours.isdisjoint(theirs)
    is_shared = not set(cause.explains).isdisjoint(symptom.explains)
    return are_faults and is_shared and not are_of_two_vendors


def _vendors_of(finding: Draft, catalogue: Catalogue) -> set[str]:
    return {finding.area, *finding.explains}.intersection(catalogue.backends) - {"cpu"}


def _may_hide(cause: Draft, symptom: Draft) -> bool:
    """A warning cannot hide an error, unless it excuses a failed trial, as a busy device does."""
    excuses_a_trial = cause.leaves is not None and INPUT not in cause.explains
    return severity_rank(cause) <= severity_rank(symptom) or excuses_a_trial


def _is_another_vendors(symptom: Draft, cause: Draft, catalogue: Catalogue) -> bool:
    return symptom.area in catalogue.backends and symptom.area not in (cause.area, *cause.explains)


def absorb(cause: Draft, symptom: Draft) -> Draft:
    """To know the cause of a loss must not improve the verdict."""
    are_warnings = cause.severity == symptom.severity == "warning"
    return replace(
        cause,
        leaves=cause.leaves or (symptom.leaves if are_warnings else None),
        evidence=_with_new_lines(cause.evidence, symptom.evidence),
        explains=_unique(cause.explains, symptom.explains),
        folded=_unique(cause.folded, [symptom.id], symptom.folded),
    )


def _with_new_lines(evidence: list[str], more: list[str]) -> list[str]:
    if len(evidence) >= MOST_EVIDENCE:
        return evidence
    known = [gist(line) for line in evidence]
    new_lines = [line for line in more if not any(gist(line) in each for each in known)]
    return [*evidence, *new_lines][:MOST_EVIDENCE]


def _unique(*lists: list[str]) -> list[str]:
    return list(dict.fromkeys(item for each in lists for item in each))
