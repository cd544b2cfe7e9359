"""Find the versions that an entry names, and decide whether they have its fault."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..cases.case import Case
from ..language import tr
from ..model.releases import Affected, releases_in
from ..model.system import canonical
from ..text.phrases import labelled
from .backend import Backend
from .catalogue import Catalogue
from .entries import Entry, translated
from .remedies.releases import Status, in_order, is_before, status_of

WORST_FIRST: tuple[Status, ...] = ("affected", "unknown", "clear")
LAST_PATCH = 999_999
PYTHON = "python"


class Installed(NamedTuple):
    """What is known about one of the names in an entry's `affected`."""

    name: str  # as it is installed
    version: str
    status: Status
    releases: Affected  # the row that decided
    is_package: bool

    def __str__(self) -> str:
        if self.releases.detail:
            return labelled(f"{self.name} {self.version}", translated(self.releases.detail))
        return tr("{name} {version} has this fault", name=self.name, version=self.version)


def installed_for(
    entry: Entry, seen: Case, backends: Mapping[str, Backend]
) -> dict[str, Installed]:
    """By each name in its `affected`."""
    components = seen.setup.components or component_versions(seen, backends)
    installed = {}
    for name, rows in rows_by_name(entry).items():
        is_package = name not in components
        other = next((b.other_names[name] for b in backends.values() if name in b.other_names), "")
        package = (
            other if other and seen.version(other) and not seen.version(name) else rows[0].name
        )
        version = (seen.version(canonical(package)) or "") if is_package else components[name]
        status, row = decide(version, rows, seen.host.system)
        if not is_package and _varies_in_its_series(version, row):
            status = "unknown"
        installed[name] = Installed(package, version, status, row, is_package)
    return installed


def _varies_in_its_series(version: str, row: Affected) -> bool:
    """A component such as Python 3.12, read from a path, can be any release of that series."""
    is_a_series = version.count(".") == 1 and any(r.startswith(f"{version}.") for r in row.releases)
    return is_a_series and status_of(version, row) != status_of(f"{version}.{LAST_PATCH}", row)


def rows_by_name(entry: Entry) -> dict[str, list[Affected]]:
    rows: dict[str, list[Affected]] = {}
    for row in entry.affected:
        rows.setdefault(canonical(row.name), []).append(row)
    return rows


def decide(version: str, rows: Sequence[Affected], system: str) -> tuple[Status, Affected]:
    """Rows with one name are alternatives. If none has this version, the nearest one decides."""
    here = [row for row in rows if not system or row.system in (None, system)]
    if not here:
        return "clear", rows[0]
    for row in sorted(here, key=lambda row: row.system is not None):
        if status_of(version, row) == "affected":
            return "affected" if system or not row.system else "unknown", row
    by_start = {_start_of(row): row for row in here}
    starts = in_order(by_start)
    earlier = [start for start in starts if not is_before(version, start)]
    nearest = by_start[earlier[-1] if earlier else starts[0]]
    return status_of(version, nearest), nearest


def _start_of(row: Affected) -> str:
    return in_order([row.introduced, *releases_in(row.seen_bad), row.fixed_in])[0]


def status_together(installed: Iterable[Installed]) -> Status:
    """Different names are a combination, so one that is clear rules the fault out."""
    return max((each.status for each in installed), key=WORST_FIRST.index, default="unknown")


def component_versions(seen: Case, backends: Mapping[str, Backend]) -> dict[str, str]:
    versions = {PYTHON: seen.python.version}
    for backend in backends.values():
        versions |= backend.component_versions(seen)
    return versions


def bad_releases(catalogue: Catalogue, system: str, python: str = "") -> dict[str, list[Affected]]:
    """For `Setup.bad_releases`. An unknown system or Python may be any.

    A combination of packages forbids none of them alone.
    """
    bad: dict[str, list[Affected]] = {name: [] for name in ["", *catalogue.backends]}
    for entry in catalogue.entries_with_releases():
        if not entry.is_grave:
            continue
        by_name = rows_by_name(entry)
        of_python = by_name.pop(PYTHON, None)
        if len(by_name) != 1 or (of_python and decide(python, of_python, system)[0] == "clear"):
            continue
        [rows] = by_name.values()
        rows = [row for row in rows if not system or row.system in (None, system)]
        if entry.when.options:  # without a fix, the user can only turn the option off
            rows = [row for row in rows if row.fixed_in]
        for backend in entry.devices(catalogue.backends) or [""]:
            bad.setdefault(backend, []).extend(rows)
    return bad


def known_releases(catalogue: Catalogue) -> dict[str, list[str]]:
    """All that entries name, in order. A name is left out if it only ever stands beside another."""
    by_names = [rows_by_name(entry) for entry in catalogue.entries_with_releases()]
    named: dict[str, list[str]] = {name: [] for rows in by_names if len(rows) == 1 for name in rows}
    for by_name in by_names:
        for name in by_name.keys() & named.keys():
            named[name] += [release for row in by_name[name] for release in row.releases]
    return {name: in_order(releases) for name, releases in named.items()}
