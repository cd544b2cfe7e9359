"""From a snapshot to a report. Nothing here does I/O."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..model.catalogue import Catalogue
from ..model.report import SCHEMA_VERSION, Finding, Report
from ..model.snapshot import Snapshot
from .findings import fold, rank, run_checks
from .hurried import skip_hurried_trials
from .proofs import add_proofs, spell_commands
from .verdicts import judge_devices, overall_verdict


def diagnose(seen: Snapshot, catalogue: Catalogue, saved: Sequence[Finding] = ()) -> Report:
    """`saved` are a saved report's findings: those of a plugin that is absent here are kept."""
    observed, seen = seen, skip_hurried_trials(seen)
    found = run_checks(replace(seen, excerpts=[]) if seen.source == "check" else seen, catalogue)
    found += [finding for finding in saved if finding.id not in catalogue.checks]
    found = rank(fold(found, catalogue), catalogue)
    found = rank(add_proofs(seen, found, catalogue), catalogue)
    devices = judge_devices(seen, found, catalogue)
    if seen.source == "check" and seen.excerpts:
        found = rank([*found, *_of_the_log(seen, found, catalogue)], catalogue)
    shown = [spell_commands(f, seen.host) for f in found if f.id not in seen.request.ignore]
    return Report(SCHEMA_VERSION, overall_verdict(seen, devices, shown), devices, shown, observed)


def _of_the_log(seen: Snapshot, known: list[Finding], catalogue: Catalogue) -> list[Finding]:
    """What a log that was pasted beside the report adds to it."""
    log = Snapshot(
        "log", host=seen.host, python=seen.python, packages=seen.packages, excerpts=seen.excerpts
    )
    ids = {finding.id for finding in known}
    found = fold(run_checks(log, catalogue), catalogue)
    return [finding for finding in found if finding.severity != "note" and finding.id not in ids]
