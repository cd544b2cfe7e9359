"""What shows only when the traces of a folder are compared."""

from collections.abc import Iterable
from itertools import pairwise

from profdoctor.extend import Finding, Snapshot, check, error, next_step, note, ranked, warning

from .words import quotes

GAPS_SHOWN = 20


@check(
    "trace.ranks-without-kernels",
    across_cases=True,
    role="outcome",
    supersedes=["*.no-kernels", "*.no-calls", "trace.host-only"],
)
def ranks_without_kernels(seen: Snapshot) -> Finding | None:
    """Some ranks recorded no kernel, while others did.

    Their nodes may differ, or their processes took a CPU-only profile first.
    """
    traces = [trace for trace in seen.traces if trace.kind == "chrome"]
    good = {trace.rank for trace in traces if trace.kernels}
    silent = [
        trace
        for trace in traces
        if trace.status == "whole"  # any other has a finding about its damage
        and not (trace.kernels or trace.is_cpu_only or trace.counter_ranges)
        and (trace.expects_kernels or not trace.accounting.captured)
        and (trace.rank is None or trace.rank not in good)
    ]
    if not good or not silent:
        return None
    ranks = sorted({trace.rank for trace in silent if trace.rank is not None})
    which = [f"no kernel from rank {', '.join(map(str, ranks))}"] if ranks else []
    remedy = next_step(
        "Check every node under your launcher, and compare them.",
        "profdoctor check --report-dir reports",
        "profdoctor compare reports",
    )
    backends = [trace.backend for trace in traces if trace.kernels]
    return error([*which, *quotes(silent, "no kernel")], [remedy], explains=backends)


@check("trace.ranks-missing", across_cases=True)
def ranks_missing(seen: Snapshot) -> Finding | None:
    """The folder has no trace from some ranks of the job.

    Nothing is known about those ranks. Many jobs profile only rank 0 on purpose.
    """
    world_size = max((trace.world_size or 0 for trace in seen.traces), default=0)
    ranks = {t.rank for t in seen.traces if t.rank is not None and t.rank < world_size}
    if not seen.is_folder or not ranks or len(ranks) >= world_size:
        return None
    evidence = [f"no trace from rank {_gaps(ranks, world_size)}; the job had {world_size} ranks"]
    if ranks == {0}:
        title = "The folder has a trace from rank 0 only"
        return note(evidence, ["For the others, start the profiler on every rank."], title=title)
    causes = ranked(
        "Those ranks wrote to their own node's disk: collect their files, or use a shared folder.",
        "Several ranks wrote to one file: put the rank into the file's name.",
        "They were killed before they had exported: wait at a barrier after the profile.",
    )
    return warning(evidence, causes)


def _gaps(ranks: Iterable[int], world_size: int) -> str:
    gaps = [
        str(below + 1) if above - below == 2 else f"{below + 1}-{above - 1}"
        for below, above in pairwise([-1, *sorted(ranks), world_size])
        if above - below > 1
    ]
    return ", ".join(gaps[:GAPS_SHOWN]) + (" and more" if len(gaps) > GAPS_SHOWN else "")
