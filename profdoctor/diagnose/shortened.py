"""A shortened report keeps the answer that its complete snapshot gave."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ..knowledge.catalogue import Catalogue
from ..knowledge.fixes import general_remedies
from ..knowledge.remedies.changes import next_step
from ..language import later, tr
from ..model.report import Finding, Report
from .candidates import MOST_CANDIDATES
from .candidates.wording import saved_candidate

ASK_FOR_THE_JSON = later(
    "This report was shortened. For all of the advice, ask for the complete one, made with --json."
)


def with_saved_answers(parts: Sequence[Report], catalogue: Catalogue) -> list[Report]:
    """Replace the shortened parts of each report by the answer that follows them."""
    kept: list[Report] = []
    again: list[Finding] = []
    for part in parts:
        if part.snapshot.saved_answer:
            kept.append(_restored(part, again, catalogue))
            again = []
        elif part.snapshot.is_shortened:
            again += part.findings
        else:
            kept.append(part)
    return kept


def _restored(part: Report, again: list[Finding], catalogue: Catalogue) -> Report:
    """`again` are the findings that the shortened snapshot still gives."""
    saved = msgspec.convert(part.snapshot.saved_answer, Report)
    ignored = part.snapshot.request.ignore
    findings = [_with_advice(f, again, catalogue) for f in saved.findings if f.id not in ignored]
    known = {*catalogue.checks, *(finding.id for finding in saved.findings)}
    findings += [finding for finding in again if finding.id not in known]  # of absent plugins
    candidates = [
        saved_candidate(check, catalogue)
        for each in saved.candidates[:MOST_CANDIDATES]
        if (check := catalogue.checks.get(each.id)) and check.entry and each.id not in ignored
    ]
    return replace(saved, findings=findings, candidates=candidates, snapshot=part.snapshot)


def _with_advice(saved: Finding, again: list[Finding], catalogue: Catalogue) -> Finding:
    """Anyone may have written the report, so the wording comes from the loaded checks."""
    alike = [finding for finding in again if finding.id == saved.id]
    check = catalogue.checks.get(saved.id)
    if alike:
        ours = next((finding for finding in alike if finding.title == tr(saved.title)), alike[0])
    elif check:
        ours = Finding(
            id=check.id,
            severity=saved.severity,
            title=tr(check.title),
            explanation=tr(check.explanation),
            references=list(check.references),
            remedies=[*general_remedies(check), next_step(tr(ASK_FOR_THE_JSON))],
            role=check.role,
            leaves=check.leaves,
        )
    else:
        return replace(saved, remedies=[])
    return replace(
        ours,
        severity=saved.severity,
        evidence=saved.evidence,
        explains=saved.explains,
        folded=saved.folded,
        cases=saved.cases,
    )
