"""Turn the fixes of an entry into remedies."""

from msgspec.structs import replace

from ..model.report import Remedy
from ..model.snapshot import Snapshot
from ..remedies.changes import run_program, set_variable, unset
from ..remedies.options import turn_off
from .check import Check
from .entries import Entry, Fix, one_paragraph


def remedies_for(entry: Entry, seen: Snapshot) -> list[Remedy]:
    """Without the fixes that cannot help there, such as turning off an option that is off."""
    remedies = (_remedy(fix, seen) for fix in entry.fixes)
    return [remedy for remedy in remedies if remedy]


def general_remedies(check: Check) -> list[Remedy]:
    """The fixes for a machine of which nothing is known. A rule may have none."""
    if check.entry is None:
        return list(check.remedies)
    return [each for each in remedies_for(check.entry, Snapshot("log")) if each.kind != "next"]


def _remedy(fix: str | Fix, seen: Snapshot) -> Remedy | None:
    fix = Fix(fix) if isinstance(fix, str) else fix
    action = _action(fix, seen)
    if action is None:
        return None
    text = one_paragraph(fix.text) or action.text
    return replace(action, text=text, needs_admin=fix.needs_admin, code=fix.code)


def _action(fix: Fix, seen: Snapshot) -> Remedy | None:
    if fix.set:
        return set_variable(fix.set, str(fix.value))
    if fix.unset:
        return unset(fix.unset)
    if fix.option:
        return turn_off(seen, *([fix.option] if isinstance(fix.option, str) else fix.option))
    if fix.next:
        return run_program(seen)
    return Remedy("")
