"""`known`: the bugs of the given versions, or of the installed ones."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ..cases.building import machine_case
from ..cases.kinds import InstallCase
from ..diagnose.known import known_bugs
from ..diagnose.running import setup_of
from ..errors import InputError, UsageError
from ..knowledge.bugs import KnownBugs
from ..knowledge.catalogue import Catalogue
from ..knowledge.conditions import backends_in_use
from ..knowledge.versions import component_versions, rows_by_name
from ..language import tr
from ..model.report import Report
from ..model.snapshot import Snapshot
from ..model.system import Package, canonical

NAME_AND_VERSION = re.compile(r"([A-Za-z\d][\w.-]{0,99}?) *={1,3} *v?(\d[\w.+!*-]{0,99})", re.ASCII)


def versions_in(arguments: Sequence[str], catalogue: Catalogue) -> dict[str, str]:
    """By the names that entries use."""
    usual = {
        canonical(spelling): canonical(name)
        for name, spellings in catalogue.log_names().items()
        for spelling in spellings
    }
    versions: dict[str, str] = {}
    for argument in arguments:
        if not (parts := NAME_AND_VERSION.fullmatch(argument.strip())):
            raise UsageError(
                tr(
                    "give a name and one version, as in torch==2.9.1, not {argument!r}",
                    argument=argument,
                )
            )
        name = usual.get(canonical(parts[1]), canonical(parts[1]))
        if versions.setdefault(name, parts[2]) != parts[2]:
            raise UsageError(tr("{name} has two versions; ask for one at a time", name=name))
    return versions


def examine_install(python: str | None, catalogue: Catalogue) -> Report:
    """Read the files of a Python, as `check --quick` does."""
    from ..machine.options import Options
    from .check import check_machine

    report = check_machine(Options(python, quick=True), catalogue)
    if not report.snapshot.python.version:
        raise InputError(tr("that Python did not tell its packages; `profdoctor check` shows why"))
    return report


def bugs_of(
    given: Mapping[str, str],
    installed: Snapshot | None,
    device: str | None,
    catalogue: Catalogue,
    ignore: Sequence[str] = (),
) -> KnownBugs:
    """The given versions replace the installed ones, as an upgrade would."""
    catalogue.refuse_unknown_ids(ignore)
    snapshot = installed or Snapshot("check")
    # The device decides which further versions come with the given ones.
    devices = _devices(_install_with(given, snapshot, catalogue), device, catalogue)
    following: dict[str, str] = {}
    for backend in sorted(devices or ()):
        following |= catalogue.backends[backend].comes_with(given)
    seen = _install_with({**following, **given}, snapshot, catalogue)
    assumed = [name for name, version in following.items() if version and name not in given]
    return known_bugs(replace(seen, devices=devices, assumed=assumed), catalogue, ignore)


def _install_with(given: Mapping[str, str], seen: Snapshot, catalogue: Catalogue) -> InstallCase:
    """An empty version makes the installed one unknown."""
    packages = {name: Package(version) for name, version in given.items()}
    seen = replace(seen, packages=seen.packages | packages)
    seen = replace(seen, torch=None) if "torch" in given else seen
    components = component_versions(machine_case(seen), catalogue.backends)
    # A distribution adds its build number, as in 7.2.1-81, which pip reads as a later release.
    components |= {n: version.partition("-")[0] for n, version in given.items() if n in components}
    setup = replace(setup_of(seen, catalogue), components=components)
    names = [*catalogue.names_with_releases(), *catalogue.other_names().values(), *given]
    versions = {n: components[n] if n in components else setup.version(n) for n in names}
    return InstallCase(
        setup=setup,
        backends=seen.backends,
        versions={name: version for name, version in versions.items() if version},
        is_complete=bool(seen.python.executable),
    )


def _devices(seen: InstallCase, device: str | None, catalogue: Catalogue) -> set[str] | None:
    in_use = backends_in_use(seen, catalogue.backends)
    if device is None:
        if in_use is not None:
            return in_use
        return set() if seen.is_complete else _devices_shown_by(seen.versions, catalogue) or None
    name = device.strip().lower().partition(":")[0]
    if name not in catalogue.backends:
        known = ", ".join(sorted(catalogue.backends))
        raise UsageError(
            tr("the device {device!r} is not one of {known}", device=device, known=known)
        )
    # Two backends can share a type of device, and then the build decides.
    owners = {each for each in in_use or () if catalogue.backends[each].device == name}
    return owners or {name}


def _devices_shown_by(versions: Mapping[str, str], catalogue: Catalogue) -> set[str]:
    """By the suffix of a build, or by a name that has bugs on only one device."""
    entries, backends = catalogue.entries_with_releases(), catalogue.backends
    shown = set()
    for name, version in versions.items():
        shown |= {each for each in backends if version.partition("+")[2].startswith(each)}
        own = [entry.devices(backends) for entry in entries if name in rows_by_name(entry)]
        if own and len(own[0]) == 1 and own.count(own[0]) == len(own):
            shown.update(own[0])
    return shown
