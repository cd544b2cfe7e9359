"""Mistakes in a script that names CUDA."""

from profdoctor.extend import Finding, Remedy, Snapshot, check, error, run_check

NO_CUDA = "CUDA is not available, disabling CUDA profiling"


@check("script.cuda-activity-without-cuda", messages=[NO_CUDA])
def cuda_activity(seen: Snapshot) -> Finding | None:
    """The script asks for the CUDA activity, but torch sees no CUDA device.

    The trace then has host events only. On an Intel, Ascend or other accelerator, the script
    names the wrong activity. On an NVIDIA or AMD machine, torch does not see the GPU.
    """
    own = Remedy(
        "Ask for your device's own activity, such as ProfilerActivity.XPU, or take the list from "
        "profdoctor.usable_activities(). On Ascend, use torch_npu.profiler."
    )
    quotes = seen.find(NO_CUDA) if seen.source == "log" else []
    return error(quotes, [own, run_check(seen, "cuda")]) if quotes else None
