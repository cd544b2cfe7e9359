"""Take what identifies a person or a machine out of a report.

The snapshot is redacted and then diagnosed again, so commands are quoted for the paths that
they finally hold, and no check has to think about privacy.
"""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from ..diagnose import diagnose
from ..model.catalogue import Catalogue
from ..model.comparison import Comparison
from ..model.report import Finding, Report
from ..model.snapshot import Snapshot
from ..model.system import Host
from .redactor import HOST, USER, Redactor, owners_of_homes


def redact(
    report: Report,
    catalogue: Catalogue,
    keep_node: bool = False,
    users: Iterable[str] = (),
    hosts: Iterable[str] = (),
) -> Report:
    """`users` and `hosts` are further names. With `keep_node`, the task still names its node."""
    seen = report.snapshot
    plain = msgspec.to_builtins(seen)
    redactor = Redactor(seen, catalogue, [*users, *owners_of_homes(plain)], list(hosts))
    clean = redactor.clean(plain)
    for key, stand_in in {"name": HOST, "user": USER, "home": "~"}.items():
        if clean.get("host", {}).get(key):
            clean["host"][key] = stand_in
    if seen.task:
        clean["task"] = msgspec.to_builtins(seen.task) | ({} if keep_node else {"node": HOST})
    foreign = [f for f in report.findings if f.id not in catalogue.checks]
    saved = msgspec.convert(redactor.clean(msgspec.to_builtins(foreign)), list[Finding])
    return diagnose(msgspec.convert(clean, Snapshot), catalogue, saved)


def redact_comparison(comparison: Comparison, hosts: list[Host]) -> Comparison:
    """Its reports may not have been redacted. The nodes keep their names: they are the answer."""
    groups = [replace(group, nodes=[]) for group in comparison.groups]
    plain = msgspec.to_builtins(replace(comparison, groups=groups, missing=[]))
    for host in hosts or [Host()]:
        redactor = Redactor(Snapshot("check", host=host), Catalogue(), owners_of_homes(plain), [])
        plain = redactor.clean(plain)
    clean = msgspec.convert(plain, Comparison)
    groups = [
        replace(new, nodes=old.nodes)
        for new, old in zip(clean.groups, comparison.groups, strict=True)
    ]
    return replace(clean, groups=groups, missing=comparison.missing)
