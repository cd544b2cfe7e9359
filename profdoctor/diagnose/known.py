"""List the bugs that the catalogue knows in the versions of an install."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

from msgspec.structs import replace

from ..cases.kinds import InstallCase
from ..knowledge.bugs import KINDS, Bug, Kind, KnownBugs
from ..knowledge.catalogue import Catalogue
from ..knowledge.entries import Entry, translated
from ..knowledge.fixes import remedies_for
from ..knowledge.remedies.releases import in_order, is_before, is_beside_a_bad_release, status_of
from ..knowledge.remedies.shell import with_commands
from ..knowledge.versions import Installed, installed_for, known_releases
from ..language import tr
from ..model.releases import releases_in
from ..model.report import Remedy
from ..model.symptoms import SILENT_SYMPTOMS
from ..model.system import canonical


def known_bugs(seen: InstallCase, catalogue: Catalogue, ignore: Collection[str]) -> KnownBugs:
    known: list[Bug] = []
    possible: list[Bug] = []
    on_other_devices = 0
    for entry in catalogue.entries_with_releases():
        installed = installed_for(entry, seen, catalogue.backends)
        given = [each for each in installed.values() if each.version]
        missing = [each for each in installed.values() if not each.version]
        lacks_a_package = seen.is_complete and any(each.is_package for each in missing)
        if not given or lacks_a_package or entry.id in ignore:
            continue
        if not all(_has_it(each) or _may_have_it(each) for each in given):
            continue
        is_certain = all(map(_has_it, given))
        if not _is_for(seen.devices, entry.devices(catalogue.backends)):
            on_other_devices += is_certain
        else:
            (known if is_certain else possible).append(_bug(entry, seen, installed, catalogue))
    bugs = KnownBugs(
        versions=dict(seen.versions),
        assumed=list(seen.assumed),
        devices=None if seen.devices is None else sorted(seen.devices),
        known=sorted(known, key=_order_of),
        possible=sorted(possible, key=lambda bug: (_begins_later(bug, seen), *_order_of(bug))),
        on_other_devices=on_other_devices,
        lacks_torch=seen.is_complete and "torch" not in seen.versions,
    )
    return _with_limits_of_knowledge(bugs, catalogue)


def _with_limits_of_knowledge(bugs: KnownBugs, catalogue: Catalogue) -> KnownBugs:
    releases, other_names = known_releases(catalogue), catalogue.other_names()
    releases |= {other: releases[name] for name, other in other_names.items() if name in releases}
    named = [*catalogue.names_with_releases(), *other_names.values()]
    newer, older, unknown = {}, {}, {}
    for name, version in bugs.versions.items():
        if name in releases and _is_after(version, releases[name][-1]):
            newer[name] = releases[name][-1]
        elif name in releases and _is_after(releases[name][0], version):
            older[name] = releases[name][0]
        elif name not in [*named, *bugs.assumed]:
            unknown[name] = _similar(name, named)
    return replace(
        bugs,
        newer_than=newer,
        older_than=older,
        unknown_names=unknown,
        unreadable_versions=[name for name, each in bugs.versions.items() if not in_order([each])],
    )


def _is_after(version: str, other: str) -> bool:
    """13.2 is not after 13, which stands for its whole series."""
    is_in_its_series = other.count(".") < 2 and version.startswith(f"{other}.")
    return is_before(other, version) and not is_in_its_series


def _has_it(installed: Installed) -> bool:
    """A bug of one system counts if the system is not known, and is listed with its name."""
    if installed.status == "unknown" and installed.releases.system:
        return status_of(installed.version, installed.releases) == "affected"
    return installed.status == "affected"


def _may_have_it(installed: Installed) -> bool:
    version, row = installed.version, installed.releases
    is_near = is_beside_a_bad_release(version, row) or status_of(version, row) == "affected"
    return is_near and installed.status == "unknown"


def _is_for(wanted: Collection[str] | None, devices: list[str]) -> bool:
    return wanted is None or not devices or not set(devices).isdisjoint(wanted)


def _bug(
    entry: Entry, seen: InstallCase, installed: Mapping[str, Installed], catalogue: Catalogue
) -> Bug:
    given = [each for each in installed.values() if each.version]
    rows = [each.releases for each in given]
    decisive = next((each for each in given if each.releases.fixed_in), given[0])
    others = [fix for fix in entry.fix_tables if fix.text or not fix.upgrade]
    return Bug(
        id=entry.id,
        title=tr(entry.title),
        explanation=translated(entry.explanation),
        kind=_kind_of(entry),
        severity=entry.severity,
        name=decisive.name,
        affected=entry.affected,
        fixed_in=decisive.releases.fixed_in or None,
        when=replace(
            entry.when,
            devices=entry.devices(catalogue.backends),
            text=translated(entry.when.text),
            machine=translated(entry.when.machine),
        ),
        system=next((each.system for each in rows if each.system), None),
        also_needs=[each for each in entry.affected if each.name not in {r.name for r in rows}],
        symptoms=entry.symptoms,
        stage=entry.stage,
        messages=[*entry.messages, *entry.vague_messages],
        basis=entry.basis,
        remedies=_remedies(entry, seen, installed, catalogue),
        workarounds=_remedies(replace(entry, fixes=[*others]), seen, installed, catalogue),
        references=entry.references,
    )


def _remedies(
    entry: Entry, seen: InstallCase, installed: Mapping[str, Installed], catalogue: Catalogue
) -> list[Remedy]:
    remedies = remedies_for(entry, seen, installed, catalogue.backends)
    return with_commands(remedies, seen.host)


def _similar(name: str, known_names: Collection[str]) -> str:
    longer = [each for each in known_names if each.startswith(f"{name}-")]
    return "".join(get_close_matches(name, known_names, 1, cutoff=0.8) or longer[:1])


def _kind_of(entry: Entry) -> Kind:
    if entry.severity == "note":
        return "minor"
    return "loud" if SILENT_SYMPTOMS.isdisjoint(entry.symptoms) else "silent"


def _order_of(bug: Bug) -> tuple[int, bool, bool, bool, str]:
    has_a_warning = bug.kind == "silent" and bool(bug.messages)
    is_of_a_device, is_milder = bool(bug.when.devices), bug.severity != "error"
    return KINDS.index(bug.kind), has_a_warning, is_of_a_device, is_milder, bug.id


def _begins_later(bug: Bug, seen: InstallCase) -> bool:
    """A bug that an earlier release has is more likely than one that only a later one shows."""
    version = seen.versions[canonical(bug.name)]
    rows = [row for row in bug.affected if row not in bug.also_needs]
    return not any(is_before(bad, version) for row in rows for bad in releases_in(row.seen_bad))
