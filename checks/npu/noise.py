"""The lines of torch_npu that look alarming but are harmless."""

from profdoctor.extend import noise_check

noise = noise_check(
    "npu.harmless-noise",
    "Some of the lines that torch_npu printed are harmless",
    "Successful runs print them too, or they are only a result of another error. Note that 'All "
    "profiling data parsed' is also printed after failures.",
    meanings={
        "Stop profiler while current state is RECORD": "the profiler is stopping; parsing is next",
        "Please use level1 or level2": (
            "a profile is being recorded, at a level that does not have those metrics"
        ),
        "Experimental config will not be used": "a profile is being recorded without the NPU",
        "CANN do not support feature": "the profiler is starting, with an option that CANN lacks",
        "All profiling data parsed": "the parser has finished, with or without success",
        "owner does not match the current": "torch_npu is being imported",
        "'profile' object has no attribute 'stopped'": "the profiler's constructor failed earlier",
        "ERR99999 UNKNOWN applica": "Python is ending because of an earlier exception",
    },
    id_if_last="npu.log-ends-at-its-line",
    unfinished=["Stop profiler while current state is RECORD"],
)
