"""Turn the fixes of an entry into remedies."""

from collections.abc import Mapping

from msgspec.structs import replace

from ..cases.case import Case
from ..language import tr
from ..model.releases import release_of
from ..model.report import Remedy
from ..model.system import canonical
from .backend import Backend
from .check import Check
from .conditions import backends_in_use
from .entries import Entry, Fix, translated
from .remedies.changes import run_check, run_program, set_variable, unset
from .remedies.installs import install, upgrade
from .remedies.options import turn_off
from .remedies.releases import final_release, good_releases, in_order, is_a_nightly
from .remedies.torch_installs import install_torch
from .versions import Installed, installed_for, rows_by_name


def remedies_for(
    entry: Entry,
    seen: Case,
    installed: Mapping[str, Installed],
    backends: Mapping[str, Backend],
    may_install: bool = True,
) -> list[Remedy]:
    """Without the fixes that cannot help there, such as turning off an option that is off."""
    remedies = []
    for fix in entry.fix_tables:
        old = installed.get(canonical(fix.upgrade))
        if old:
            remedies.append(
                _with_its_lines(_upgrade(entry, old, fix, seen, backends, may_install), fix)
            )
        elif remedy := remedy_of(fix, seen):
            remedies.append(remedy)
    return remedies


def general_remedies(check: Check) -> list[Remedy]:
    """The fixes for a machine of which nothing is known. A rule may have none."""
    if check.entry is None:
        return list(check.remedies)
    seen = Case()
    remedies = remedies_for(check.entry, seen, installed_for(check.entry, seen, {}), {})
    return [remedy for remedy in remedies if remedy.kind != "next"]


def remedy_of(fix: Fix, seen: Case) -> Remedy | None:
    """For a fix that is no upgrade."""
    remedy: Remedy | None = Remedy("")
    if fix.set:
        remedy = set_variable(fix.set, str(fix.value))
    elif fix.unset:
        remedy = unset(fix.unset)
    elif fix.option:
        remedy = turn_off(seen, *fix.options)
    elif fix.check:
        remedy = run_check(seen, fix.check)
    elif fix.next:
        remedy = run_program(seen)
    if remedy is None:
        return None
    return _with_its_lines(replace(remedy, text=translated(fix.text) or remedy.text), fix)


def _with_its_lines(remedy: Remedy, fix: Fix) -> Remedy:
    commands = [*remedy.commands, *fix.commands]
    return replace(remedy, needs_admin=fix.needs_admin, code=fix.code, commands=commands)


def _upgrade(
    entry: Entry,
    installed: Installed,
    fix: Fix,
    seen: Case,
    backends: Mapping[str, Backend],
    may_install: bool,
) -> Remedy:
    """There is no command for an unknown version, because it might install an older one."""
    name, version = installed.name, installed.version
    extensions = [each.build.extension for each in backends.values() if each.build]
    is_an_extension = canonical(name) in map(canonical, extensions)
    series, fixed = release_of(version)[:3], installed.releases.fixed_in
    if is_an_extension and version and release_of(fixed)[:3] == series:
        in_series = _upgrade_in_series(name, fixed, fix, seen)
        return in_series if may_install else Remedy(in_series.text)
    first = first_without(entry, installed)
    text = translated(fix.text) or tr("Upgrade {name} to {first} or later.", name=name, first=first)
    if is_an_extension:
        return Remedy(tr("{text} It needs a torch of the same version.", text=text))
    tied = [
        e for e in extensions if e and (seen.version(e) or canonical(e) in seen.statement.software)
    ]
    if name == "torch" and tied:
        return Remedy(
            tr(
                "{text} Upgrade {tied} too, as it needs a torch of its own version.",
                text=text,
                tied=tied[0],
            )
        )
    if not (version and installed.is_package and may_install):
        return Remedy(text)
    if name == "torch":
        return install_torch(seen, text, f">={first}")  # it knows which releases were built
    devices = {*entry.devices(backends), *(backends_in_use(seen, backends) or ())}
    if _may_be_a_special_build(name, version, seen, devices, backends):
        return Remedy(
            tr(
                "{text} Take a build for your device, with the packages that belong to it.",
                text=text,
            )
        )
    wanted = good_releases(seen, installed.releases.name, first)
    return upgrade(seen, text, name, wanted)


def _may_be_a_special_build(
    name: str, version: str, seen: Case, devices: set[str], backends: Mapping[str, Backend]
) -> bool:
    """pip would replace it with PyPI's build, which brings the default build of torch."""
    if any(name in backend.log_names for backend in backends.values() if backend.build):
        return False  # a vendor's own package
    builds = [backends[each].build for each in devices if each in backends]
    has_another_device = any(build and not build.is_default for build in builds)
    has_a_plugin = any(other.startswith(f"{canonical(name)}-") for other in seen.packages)
    return "+" in version or has_another_device or has_a_plugin


def _upgrade_in_series(name: str, fixed: str, fix: Fix, seen: Case) -> Remedy:
    """An extension has the version of its torch, and pip must not replace that torch."""
    series = ".".join(map(str, release_of(fixed)[:3]))
    text = translated(fix.text) or tr(
        "Upgrade {name} to {fixed}, or a later release of {series}.",
        name=name,
        fixed=fixed,
        series=series,
    )
    wanted = f"=={series}.*,{good_releases(seen, name, fixed, in_series=True)}"
    return install(seen, text, "--no-deps", canonical(name) + wanted)


def first_without(entry: Entry, installed: Installed) -> str:
    """The release from which on none has the fault. It can return after its first fix."""
    decided = installed.releases
    rows = rows_by_name(entry)[canonical(decided.name)]
    others = [row.fixed_in for row in rows if not is_a_nightly(row.fixed_in)]
    own = final_release(decided.fixed_in) if is_a_nightly(decided.fixed_in) else decided.fixed_in
    return in_order([*others, own])[-1]
