"""Run the checks on a case, and fill in the remaining fields of their findings."""

import contextlib
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from ..cases.building import machine_case
from ..cases.case import Case
from ..cases.kinds import MachineCase
from ..knowledge.catalogue import Catalogue
from ..knowledge.check import Check, Draft
from ..knowledge.own_checks import check_failed
from ..knowledge.versions import bad_releases, component_versions
from ..language import tr
from ..model.report import Finding, Remedy
from ..model.setup import Setup
from ..model.snapshot import Snapshot
from ..model.system import Fault
from ..text.owners import owner_of
from .folding import fold
from .ranking import rank


def setup_of(seen: Snapshot, catalogue: Catalogue) -> Setup:
    """What an inventory has found is true for every case of the snapshot, such as a profile."""
    found = _components(machine_case(seen), catalogue) if seen.backends else {}
    to_avoid = bad_releases(catalogue, seen.host.system, seen.python.version)
    return replace(seen.setup, components=found, bad_releases=to_avoid)


def _components(seen: Case, catalogue: Catalogue) -> dict[str, str]:
    with contextlib.suppress(Exception):  # each entry then asks again, and reports the exception
        return component_versions(seen, catalogue.backends)
    return {}


def findings_of_each(
    cases: Sequence[Case], whole: Case, shared: list[Draft], catalogue: Catalogue
) -> list[list[Draft]]:
    """Those of `whole`, and those in `shared`, go to the cases that they name, or else to all."""
    shared = run_checks(whole, catalogue.across_cases(), catalogue) + shared
    names = {case.name for case in cases}
    folded = []
    for case in cases:
        own = run_checks(case, catalogue.for_each_case(), catalogue)
        found = [replace(f, cases=[case.name]) if _explains(f, case) else f for f in own]
        found += [f for f in shared if case.name in f.cases or names.isdisjoint(f.cases)]
        folded.append(rank(fold(found, catalogue), catalogue))
    return folded


def _explains(finding: Finding, case: Case) -> bool:
    is_about_it = not isinstance(case, MachineCase) or case.backend in finding.explains
    return bool(case.name and finding.explains and is_about_it)


def run_checks(seen: Case, checks: Iterable[Check], catalogue: Catalogue) -> list[Draft]:
    """An exception in a check becomes a finding, and the other checks still run."""
    found, faults = try_checks(seen, checks, catalogue)
    return found + _run(check_failed, replace(seen, faults=[*seen.faults, *faults]), catalogue, [])


def try_checks(
    seen: Case, checks: Iterable[Check], catalogue: Catalogue
) -> tuple[list[Draft], list[Fault]]:
    seen = completed(seen, catalogue)
    found: list[Draft] = []
    faults = []
    for check in sorted(checks, key=_turn_of):
        if check.id == check_failed.id:
            continue  # it runs last, to report the exceptions of the others
        try:
            found += _run(check, seen, catalogue, found)
        except (Exception, SystemExit) as error:
            faults.append(Fault("check", check.id, f"{type(error).__name__}: {error}"))
    return found, faults


def completed(seen: Case, catalogue: Catalogue) -> Case:
    """With the owners of its incidents, and the versions of its components."""
    known = catalogue.components() if seen.incidents else []
    seen = replace(seen, incidents=[replace(i, owner=owner_of(i, known)) for i in seen.incidents])
    components = seen.setup.components or _components(seen, catalogue)
    return replace(seen, setup=replace(seen.setup, components=components))


def _turn_of(check: Check) -> int:
    """An entry that needs a symptom runs after all that can show one, or prove its cause."""
    if not check.with_symptoms:
        return 0
    return 1 if check.messages else 2


def _run(check: Check, seen: Case, catalogue: Catalogue, earlier: list[Draft]) -> list[Draft]:
    if check.with_symptoms:
        result = check.judge(seen, catalogue.backends, earlier)
    elif check.with_backends:
        result = check.judge(seen, catalogue.backends)
    else:
        result = check.judge(seen)
    if result is None:
        return []
    results = [result] if isinstance(result, Finding) else list(result or ())
    drafts = [_filled_in(as_draft(finding), check) for finding in results]
    return [_adjusted_to_trials(draft, seen, catalogue) for draft in drafts]


def as_draft(finding: Finding) -> Draft:
    """Raises an exception if a plugin's finding has fields of the wrong types."""
    return msgspec.convert(msgspec.to_builtins(finding), Draft)


def as_finding(draft: Draft) -> Finding:
    return Finding(**{field: getattr(draft, field) for field in Finding.__struct_fields__})


def _filled_in(draft: Draft, check: Check) -> Draft:
    return replace(
        draft,
        id=check.id,
        title=draft.title or tr(check.title),
        explanation=draft.explanation or tr(check.explanation),
        references=list(check.references),
        remedies=_without_repeats(draft.remedies),
        role=check.role,
        leaves=draft.leaves or check.leaves,
    )


def _without_repeats(remedies: list[Remedy]) -> list[Remedy]:
    """Two remedies can lead to the same commands on one machine."""
    kept: list[Remedy] = []
    for remedy in remedies:
        if not remedy.commands or all(remedy.commands != other.commands for other in kept):
            kept.append(remedy)
    return kept


def _adjusted_to_trials(draft: Draft, seen: Case, catalogue: Catalogue) -> Draft:
    """A vendor's error explains its device, if that device is expected and did not pass."""
    backend = draft.area
    if draft.severity != "error" or backend not in catalogue.backends:
        return draft
    if seen.works(backend):
        return replace(draft, severity="warning")  # the trial passed, so nothing is broken
    if seen.is_trial and not seen.expects(backend):
        return draft
    return replace(draft, explains=list(dict.fromkeys([backend, *draft.explains])))
