"""`--ignore` for inputs. It hides a finding, and cannot make a failed recording pass."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..knowledge.check import Draft
from ..model.snapshot import Snapshot


def ignoring(seen: Snapshot, ids: Sequence[str]) -> Snapshot:
    """The ids are saved in the snapshot, so the report gives the same answer when it is read."""
    if not ids:
        return seen
    request = replace(seen.request, ignore=list(dict.fromkeys([*seen.request.ignore, *ids])))
    return replace(seen, request=request, others=[ignoring(each, ids) for each in seen.others])


def counts_for_the_verdict(finding: Draft, seen: Snapshot) -> bool:
    """An ignored error still counts for a trace without kernels, as it does for a failed trial."""
    if finding.severity != "error" or finding.id not in seen.request.ignore:
        return True
    return any(trace.backend in finding.explains and not trace.kernels for trace in seen.traces)
