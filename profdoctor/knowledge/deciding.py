"""The one step that decides whether a candidate is the cause."""

from collections.abc import Mapping

from msgspec.structs import replace

from ..cases.case import Case
from ..cases.kinds import CycleCase, MachineCase, ProfileCase, ProgramCase, TraceCase
from ..language import later, tr
from ..model.report import Remedy
from ..text.phrases import list_of
from .backend import Backend
from .check import Check
from .entries import Entry, Fix
from .fixes import remedy_of
from .remedies.changes import next_step
from .remedies.shell import command

IF_IT_HELPS = later("If the fault goes away, this was the cause.")


def deciding_step(
    check: Check, seen: Case, is_affected: bool, backends: Mapping[str, Backend]
) -> Remedy:
    """`is_affected` if the versions are known to have the fault."""
    entry = check.entry
    assert entry
    own = entry.test and remedy_of(
        Fix(entry.test) if isinstance(entry.test, str) else entry.test, seen
    )
    step = own or _by_its_rule(check, entry, backends) or _by_its_message(entry, seen)
    step = step or _without_its_trigger(entry) or _by_its_releases(entry, is_affected)
    return replace(
        step or Remedy(tr("Try the first fix below. {result}", result=tr(IF_IT_HELPS))),
        kind="next",
    )


def _by_its_rule(check: Check, entry: Entry, backends: Mapping[str, Backend]) -> Remedy | None:
    if not check.kinds or (check.kinds == {Case} and check.messages and entry.area != "script"):
        return None
    kinds = set(check.kinds)
    result = tr("It reports {id} if this is the cause.", id=entry.id)
    if TraceCase in kinds or entry.area == "trace":
        return next_step(
            tr("Run this on your trace. {result}", result=result), "profdoctor explain trace.json"
        )
    if kinds & {ProfileCase, ProgramCase, CycleCase} or entry.area in ("profile", "script"):
        text = tr("Put `profdoctor run --` before your program's command. {result}", result=result)
        return next_step(text, "profdoctor run -- python train.py")
    if not kinds & {Case, MachineCase}:
        return None
    devices = [backends[name].device for name in entry.devices(backends) if name in backends]
    options = ["--device", devices[0]] if len(devices) == 1 else []
    options += ["--features"] if entry.area == "feature" else []
    text = tr("Run this on the machine and in the environment that failed. {result}", result=result)
    return next_step(text, command(["profdoctor", "check", *options], "posix"))


def _by_its_message(entry: Entry, seen: Case) -> Remedy | None:
    messages = [*entry.messages, *entry.harmless]
    if not messages:
        return None
    text = tr(
        'If this is the cause, the output has a line such as "{message}". Save all of it, '
        "with stderr, and run:",
        message=messages[0],
    )
    return next_step(text, "profdoctor explain job.log")


def _without_its_trigger(entry: Entry) -> Remedy | None:
    """Only where a fix says so: without with_stack, stacks are missing too."""
    for fix in entry.fix_tables:
        if fix.option:
            return Remedy(
                tr(
                    "Profile once with {options} off. {result}",
                    options=list_of(fix.options),
                    result=tr(IF_IT_HELPS),
                )
            )
        if fix.unset:
            return Remedy(
                tr(
                    "Profile once without {unset}. {result}",
                    unset=fix.unset,
                    result=tr(IF_IT_HELPS),
                )
            )
        if fix.set:
            return Remedy(
                tr(
                    "Profile once with {set}={value}. {result}",
                    set=fix.set,
                    value=fix.value,
                    result=tr(IF_IT_HELPS),
                )
            )
    return None


def _by_its_releases(entry: Entry, is_affected: bool) -> Remedy | None:
    if not entry.affected or is_affected:
        return None
    text = tr(
        "Run this in the environment that failed. If it does not list {id}, your versions "
        "are not known to have this fault.",
        id=entry.id,
    )
    return next_step(text, "profdoctor known")
