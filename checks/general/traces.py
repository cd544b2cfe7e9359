"""Traces that someone hands us: empty, host-only, truncated or invalid."""

from profdoctor.extend import (
    INPUT,
    Finding,
    Quote,
    Remedy,
    Snapshot,
    Trace,
    check,
    error,
    next_step,
    warning,
)

SHOWN = 8


def _quotes(traces: list[Trace], what: str) -> list[Quote]:
    lines = [f"{trace.name}: {trace.problem or what}" for trace in traces[:SHOWN]]
    lines += [f"and {len(traces) - SHOWN} more"] if len(traces) > SHOWN else []
    return [Quote(line, INPUT) for line in lines]


def _whole(seen: Snapshot) -> list[Trace]:
    return [trace for trace in seen.traces if trace.status == "whole" and trace.kind == "chrome"]


@check("trace.truncated", role="outcome")
def truncated(seen: Snapshot) -> Finding | None:
    """The trace ends before its JSON does.

    The writer was killed or failed, the disk filled up, or a copy was cut short. What is counted
    is what stands before the cut.
    """
    cut = [trace for trace in seen.traces if trace.status == "truncated"]
    if all(trace.kind == "execution" for trace in cut):
        remedy = Remedy(
            "Call the observer's unregister_callback(): until then its file is not whole."
        )
    else:
        remedy = Remedy("Copy it again, or profile again with room on the disk and time to finish.")
    return error(_quotes(cut, "cut short"), [remedy]) if cut else None


@check("trace.invalid", role="outcome")
def invalid(seen: Snapshot) -> Finding | None:
    """The trace is not valid JSON.

    Kineto writes some text unescaped: a quote or a tab in a record_function name, a quote in a
    source path under with_stack, and whatever is given to add_metadata_json.
    """
    bad = [trace for trace in seen.traces if trace.status == "invalid"]
    remedy = Remedy("Take such characters out of the names, and pass only JSON as metadata.")
    return error(_quotes(bad, "invalid"), [remedy]) if bad else None


@check("trace.empty", role="outcome")
def empty(seen: Snapshot) -> Finding | None:
    """The trace is empty.

    A file of no bytes means a full disk. A whole trace without operators means that the loop
    ended during the schedule's warm-up, or that the work ran on another thread.
    """
    blank = [trace for trace in seen.traces if trace.status in ("empty", "missing")]
    blank += [
        trace
        for trace in seen.traces
        if trace.status == "whole" and not (trace.operators or trace.kernels or trace.launches)
    ]
    remedy = Remedy("Check the free space, and call step() at least wait + warmup + active times.")
    return error(_quotes(blank, "no operator and no kernel"), [remedy]) if blank else None


@check(
    "trace.ranks-without-kernels",
    across_cases=True,
    role="outcome",
    supersedes=["*.no-kernels", "trace.host-only", "trace.empty"],
)
def ranks_without_kernels(seen: Snapshot) -> Finding | None:
    """Some ranks recorded no kernel, while others did.

    Their nodes may differ, or their processes took a CPU-only profile first.
    """
    traces = [trace for trace in seen.traces if trace.kind == "chrome"]
    good = {trace.rank for trace in traces if trace.kernels}
    silent = [t for t in traces if not t.kernels and (t.rank is None or t.rank not in good)]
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
    return error([*which, *_quotes(silent, "no kernel")], [remedy], explains=backends)


@check("trace.no-kernels", role="outcome")
def no_kernels(seen: Snapshot) -> Finding | None:
    """The trace has launch calls and no kernel.

    Work was sent to the device, and its tracer delivered nothing.
    """
    evidence = [quote for name in {t.backend for t in _whole(seen)} for quote in seen.silence(name)]
    return (
        error(evidence, [next_step("On that machine, run:", "profdoctor check")])
        if evidence
        else None
    )


@check("trace.host-only", role="outcome")
def host_only(seen: Snapshot) -> Finding | None:
    """The trace has host events only.

    That is right for a CPU-only profile. If you wanted a device: its activity was not asked for,
    the process took a CPU-only profile first (torch 2.13 and later), or its tracer failed silently.
    """
    whole = [trace for trace in _whole(seen) if trace.operators]
    if not whole or any(trace.kernels or trace.launches for trace in seen.traces):
        return None
    remedy = next_step(
        "To see whether the device can be recorded, run on that machine:", "profdoctor check"
    )
    return warning(_quotes(whole, "no kernel and no launch call"), [remedy])
