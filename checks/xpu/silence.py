"""A profiler that starts, but shows no XPU time."""

import re

from profdoctor.extend import (
    INPUT,
    TABLE_HEADS,
    Finding,
    Quote,
    Snapshot,
    TraceCase,
    finding,
    ranked,
    rule,
    run_check,
    run_program,
    warning,
    words_of,
)

from .clues import on_windows
from .facts import IPEX

say = words_of(__name__)

CALLS = ("urEnqueueKernelLaunch", "zeCommandListAppend", "zeModuleGetProperties", "zeModuleCreate")
XPU_ACTIVITY, CUDA_ACTIVITY = "ProfilerActivity.XPU", "ProfilerActivity.CUDA"
SIGNS = (*TABLE_HEADS, *CALLS, XPU_ACTIVITY, CUDA_ACTIVITY)
EXTENSION_LOADED = "dispatch key: XPU previous kernel"


def _earlier_profile(seen: Snapshot) -> list[str]:
    """A trial is the first profile of its process, and `run` sees an earlier one itself."""
    if seen.is_trial or seen.profile:
        return []
    release = seen.release("torch")
    if release and not (2, 13) <= release < (2, 16):
        return [say("earlier-error")]
    return [say("earlier-error-or-cpu-only")]


def _no_kernel_evidence(seen: Snapshot) -> list[Quote]:
    # Tutorials name every activity. In such a text, only torch's build shows which device is used.
    names_only_xpu = not seen.variant and not seen.find(CUDA_ACTIVITY)
    means_xpu = seen.variant == "xpu" or seen.version(IPEX) or names_only_xpu
    signs = (*CALLS, XPU_ACTIVITY) if means_xpu else CALLS
    return seen.bare_table(*signs) or seen.silence("xpu")


@rule("xpu.no-kernels", messages=[*SIGNS, EXTENSION_LOADED])
def no_kernels(seen: Snapshot) -> Finding | None:
    evidence, suspicion = _no_kernel_evidence(seen), seen.bare_table(EXTENSION_LOADED)
    if not evidence and not suspicion:
        return None
    has_calls = seen.find(*CALLS) or any(trace.launches for trace in seen.recordings("xpu"))
    causes = []
    if not has_calls:
        if on_windows(seen) and seen.release("torch") < (2, 7):
            causes.append(say("no-profiler-on-windows"))
        causes += _earlier_profile(seen)
    causes += [say("lost-records"), say("other-tracer")]
    remedies = [run_check(seen, "xpu"), run_program(seen), *ranked(*causes)]
    if evidence:
        return finding("error", evidence, remedies, symptom="no-kernels")
    return warning(suspicion, remedies, title=say("only-cpu-columns"))


@rule("xpu.no-calls")
def no_calls(seen: TraceCase) -> Finding | None:
    silent = [t for t in seen.traces if t.backend == "xpu" and t.has_only_operators]
    if not silent:
        return None
    causes = [say("model-on-cpu")]
    if not (seen.profile and seen.profile.device == "xpu"):
        causes.append(say("no-xpu-activity"))
    causes += _earlier_profile(seen)
    evidence = [Quote(say("no-calls"), INPUT)]
    remedies = [run_check(seen, "xpu"), run_program(seen), *ranked(*causes)]
    return finding("warning" if silent[0].suggests_a_device else "note", evidence, remedies)


OVERHEAD = "Instrumentation"  # Kineto's name for the time that PTI itself takes


@rule("xpu.overhead-has-device-time", messages=[OVERHEAD, "CPU time avg Self XPU"])
def overhead_has_device_time(seen: Snapshot) -> Finding | None:
    if not seen.find("CPU time avg Self XPU"):
        return None
    rows = []
    for quote in seen.find(OVERHEAD):
        # The row has five CPU columns, and then four XPU columns.
        cells = quote.text.partition(OVERHEAD)[2].split()
        if len(cells) > 8 and cells[0].endswith("%") and re.search("[1-9]", cells[7]):
            rows.append(quote)
    return warning(rows, [say("trust-only-kernels")]) if rows else None
