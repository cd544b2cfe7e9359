"""Decide what an affected release means for a case, where no message proves the fault."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ..cases.case import Case
from ..language import tr
from ..model.report import Finding, Remedy, Severity
from .authoring import finding
from .backend import Backend
from .check import Draft
from .conditions import Fit, fits_of, may_be_at_its_stage
from .entries import Entry
from .fixes import remedies_for
from .sentences import conditions_in_words, partner_in_words
from .versions import PYTHON, Installed, installed_for

# `run` counts the kernels and looks for the files, so it knows when these did not happen.
ALWAYS_NOTICED = frozenset({"no-kernels", "no-file"})


def by_release(
    entry: Entry, seen: Case, backends: Mapping[str, Backend], found: Sequence[Draft]
) -> Finding | None:
    """`found` are the findings of the other checks, which may show its symptom."""
    symptoms = [each for each in found if each.symptom in entry.symptoms]
    symptoms = [each for each in symptoms if _may_be_its(each, entry, seen, backends, found)]
    if not (symptoms or _is_worth_a_warning(entry) or (seen.profile and _can_strike_unseen(entry))):
        return None
    installed = installed_for(entry, seen, backends)
    if not is_affected(installed):
        return None
    failed_devices = _devices_named_by(symptoms[0], backends) if symptoms else set()
    fits = fits_of(entry, seen, backends, installed, failed_devices)
    evidence = evidence_of(entry, installed, fits)
    remedies = remedies_for(entry, seen, installed, backends)
    if symptoms and "not-met" not in fits.values():
        return _as_the_cause(entry, fits, symptoms, evidence, remedies)
    has_data = seen.profile is not None and seen.profile.events
    if has_data and _can_strike_unseen(entry) and all(fit == "met" for fit in fits.values()):
        return finding("warning", evidence, remedies)
    severity = _severity_of_risk(entry, seen, fits)
    if severity is None:
        return None
    return replace(finding(severity, evidence, remedies), is_only_a_risk=severity == "note")


def is_affected(installed: Mapping[str, Installed]) -> bool:
    """Of a combination, one part may be unknown. But the Python alone says too little."""
    affected = {name for name, each in installed.items() if each.status == "affected"}
    is_ruled_out = any(each.status == "clear" for each in installed.values())
    return not is_ruled_out and bool(affected - {PYTHON} or affected == installed.keys())


def evidence_of(
    entry: Entry, installed: Mapping[str, Installed], fits: Mapping[str, Fit]
) -> list[str]:
    versions = [
        str(each)
        if each.status == "affected"
        else tr("only if {partner}", partner=partner_in_words(each.releases))
        for each in installed.values()
    ]
    met = conditions_in_words(entry.when, [k for k in fits if fits[k] == "met" and k != "devices"])
    unseen = conditions_in_words(entry.when, [key for key in fits if fits[key] != "met"])
    return [
        *versions,
        met and tr("in this case, {met}", met=met),
        unseen and tr("only if {unseen}", unseen=unseen),
    ]


def _may_be_its(
    symptom: Draft,
    entry: Entry,
    seen: Case,
    backends: Mapping[str, Backend],
    found: Sequence[Draft],
) -> bool:
    """It must be on the entry's device and at its stage, and no other check knows its cause."""
    if entry.has_messages:  # and they were not seen
        return False
    devices, named = entry.devices(backends), _devices_named_by(symptom, backends)
    if devices and (named or seen.is_trial) and named.isdisjoint(devices):
        return False
    causes = filter(_is_a_proven_cause, found)
    has_a_cause = any(not set(cause.explains).isdisjoint(symptom.explains) for cause in causes)
    return not has_a_cause and may_be_at_its_stage(entry, seen)


def _is_a_proven_cause(found: Draft) -> bool:
    is_a_cause = found.role == "cause" and found.explains and not found.symptom
    return bool(is_a_cause) and found.severity == "error" and not found.is_by_release


def _devices_named_by(symptom: Draft, backends: Mapping[str, Backend]) -> set[str]:
    return {symptom.area, *symptom.explains}.intersection(backends) - {"cpu"}


def _as_the_cause(
    entry: Entry,
    fits: Mapping[str, Fit],
    symptoms: Sequence[Draft],
    evidence: list[str],
    remedies: list[Remedy],
) -> Finding | None:
    """With any doubt, it can only be a candidate."""
    first = symptoms[0]
    doubts = [
        *(fit == "unknown" for fit in fits.values()),
        entry.basis == "report",
        first.leaves == "unknown",  # the symptom itself may be no fault
        first.symptom == "exception",  # nothing shows that its words are those of this bug
    ]
    if any(doubts):
        return None
    severity = first.severity if entry.severity == "error" else entry.severity
    explains = [failure for symptom in symptoms for failure in symptom.explains]
    cause = finding(severity, [*evidence, *first.evidence], remedies, explains=explains)
    return replace(cause, is_by_release=True)


def _can_strike_unseen(entry: Entry) -> bool:
    when = entry.when
    if when.text or when.settings or when.machine:  # no profile is known to meet these
        return False
    is_serious = entry.severity != "note" and entry.basis != "report"
    return is_serious and entry.is_silent and not ALWAYS_NOTICED.issuperset(entry.symptoms)


def _is_worth_a_warning(entry: Entry) -> bool:
    """Before it strikes. A message will explain itself, and `known` lists the rest."""
    return entry.severity == "error" and not entry.has_messages and entry.is_grave


def _severity_of_risk(entry: Entry, seen: Case, fits: Mapping[str, Fit]) -> Severity | None:
    if seen.program and not seen.profile:
        return None  # each of its profiles is a case
    # A trial without the option does not show what the user's programs turn on.
    relevant = [fit for key, fit in fits.items() if key != "options" or not seen.is_trial]
    if not _is_worth_a_warning(entry) or any(fit != "met" for fit in relevant):
        return None
    return "warning" if seen.expects(entry.area) and not seen.works(entry.area) else "note"
