"""Run the checks, fold symptoms under their causes, and rank what is left."""

import msgspec
from msgspec.structs import replace

from ..evidence.messages import gist
from ..evidence.quotes import INPUT
from ..model.catalogue import Catalogue
from ..model.check import Check
from ..model.report import Finding
from ..model.snapshot import Snapshot
from ..model.system import Fault
from .own_checks import check_failed

SEVERITIES = ("error", "warning", "note")
ROLES = ("cause", "symptom", "outcome")
MOST_EVIDENCE = 16


def run_checks(seen: Snapshot, catalogue: Catalogue) -> list[Finding]:
    found: list[Finding] = []
    faults = list(seen.faults)
    for check in catalogue.checks.values():
        try:
            found += [] if check is check_failed else _run(check, seen, catalogue)
        except (Exception, SystemExit) as error:
            faults.append(Fault("check", check.id, f"{type(error).__name__}: {error}"))
    return found + _run(check_failed, replace(seen, faults=faults), catalogue)


def _run(check: Check, seen: Snapshot, catalogue: Catalogue) -> list[Finding]:
    result = check.judge(seen)
    results = [result] if isinstance(result, Finding) else list(result or ())
    return [_complete(finding, check, seen, catalogue) for finding in results]


def _complete(finding: Finding, check: Check, seen: Snapshot, catalogue: Catalogue) -> Finding:
    finding = msgspec.convert(msgspec.to_builtins(finding), Finding)  # a plugin's may be ill-typed
    severity, explains = finding.severity, finding.explains
    if severity == "error" and check.area in catalogue.backends:
        if seen.works(check.area):
            severity = "warning"  # trials decide
        elif seen.source != "check" or seen.expects(check.area):
            explains = _unique([check.area], explains)
    return replace(
        finding,
        id=check.id,
        severity=severity,
        title=finding.title or check.title,
        explanation=finding.explanation or check.explanation,
        references=list(check.references),
        explains=explains,
    )


def area_of(finding: Finding) -> str:
    return finding.id.partition(".")[0]


def _depth(finding: Finding, catalogue: Catalogue) -> int:
    check = catalogue.checks.get(finding.id)
    return ROLES.index(check.role) if check else 0


def rank(found: list[Finding], catalogue: Catalogue) -> list[Finding]:
    """The likeliest root cause first. Ties keep their order."""

    def by_proof(finding: Finding) -> int:
        proofs = {remedy.proof for remedy in finding.remedies}
        order = ["verified" in proofs, "helped" in proofs, "no-effect" not in proofs, True]
        return order.index(True)

    return sorted(
        found,
        key=lambda f: (
            SEVERITIES.index(f.severity),
            area_of(f) == "doctor",
            by_proof(f),
            _depth(f, catalogue),
        ),
    )


def fold(found: list[Finding], catalogue: Catalogue) -> list[Finding]:
    kept: list[Finding] = []
    for finding in sorted(rank(found, catalogue), key=lambda f: _depth(f, catalogue)):
        for place, other in enumerate(kept):
            if _stands_for(other, finding, catalogue):
                kept[place] = _absorb(other, finding)
                break
        else:
            kept.append(finding)
    return kept


def _stands_for(cause: Finding, symptom: Finding, catalogue: Catalogue) -> bool:
    if cause.id == symptom.id:
        return (cause.title, cause.severity) == (symptom.title, symptom.severity)
    check = catalogue.checks.get(cause.id)
    as_grave = SEVERITIES.index(cause.severity) <= SEVERITIES.index(symptom.severity)
    excuses = bool(check and check.leaves) and INPUT not in cause.explains
    vendor = area_of(symptom) if area_of(symptom) in catalogue.backends else None
    return (
        _depth(cause, catalogue) < _depth(symptom, catalogue)
        and bool(set(cause.explains) & set(symptom.explains))
        and "note" not in (cause.severity, symptom.severity)
        and (as_grave or excuses)  # a mere suspicion hides no error
        and vendor in (None, area_of(cause), *cause.explains)
    )


def _absorb(cause: Finding, symptom: Finding) -> Finding:
    same = cause.id == symptom.id
    news = [line for line in symptom.evidence if not _is_said(line, cause.evidence)]
    return replace(
        cause,
        evidence=[*cause.evidence, *news][: max(MOST_EVIDENCE, len(cause.evidence))],
        explains=_unique(cause.explains, symptom.explains),
        folded=_unique(cause.folded, [] if same else [symptom.id], symptom.folded),
        remedies=cause.remedies + [r for r in symptom.remedies if same and r not in cause.remedies],
    )


def _is_said(line: str, evidence: list[str]) -> bool:
    return any(gist(line) in gist(said) for said in evidence)


def _unique(*lists: list[str]) -> list[str]:
    return list(dict.fromkeys(item for each in lists for item in each))
