"""Remedies that remove variables, or entries of search paths, from an environment."""

from collections.abc import Mapping, Sequence

from ...cases.case import Case
from ...language import tr
from ...model.report import Remedy
from ...model.system import Host
from ...model.trial import USER_SITE, Change, Removal
from ...text.phrases import default_text, name_of
from .shell import path_separator

# Every report contains their values, so a fix may show the entries that remain.
ENTRY_BY_ENTRY = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD")


def entries_of(variable: str, value: str, host: Host) -> list[str]:
    """An empty entry of a search path means the working folder."""
    if variable == "LD_PRELOAD":
        return value.replace(":", " ").split()
    return value.split(path_separator(host)) if value else []


def changes_for(
    removals: Sequence[Removal], environment: Mapping[str, str], host: Host
) -> list[Change]:
    changes = []
    for name in sorted({removal.variable for removal in removals}):
        entries = (
            entries_of(name, environment.get(name, ""), host) if name in ENTRY_BY_ENTRY else []
        )
        remaining = path_separator(host).join(
            e for e in entries if Removal(name, e) not in removals
        )
        if name == USER_SITE:
            changes.append(Change("set", "PYTHONNOUSERSITE", "1"))
        else:
            changes.append(Change("set", name, remaining) if remaining else Change("unset", name))
    return changes


def remove(seen: Case, removals: Sequence[Removal]) -> Remedy:
    """The remedy for what a search of the environment has found."""
    changes = changes_for(removals, seen.environment, seen.host)
    if all(removal.entry is None and removal.variable != USER_SITE for removal in removals):
        return Remedy(default_text(changes), changes=changes)
    names = tr(" and without ").join(map(name_of, removals))
    return Remedy(tr("Run without {names}.", names=names), changes=changes)
