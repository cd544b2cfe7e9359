"""The NPU backend, and how to read what torch_npu's profiler leaves behind."""

import re
from pathlib import Path
from typing import Any

from profdoctor.extend import Backend, Build, Event

from .facts import PACKAGE
from .stock import MASKS, take_stock

DEVICE_LANE = "Ascend Hardware"
BOOKKEEPING = (
    *("PROFILING_ENABLE", "PROFILING_DISABLE", "PROFILER_TRACE_EX", "MEMCPY_ASYNC"),
    *("NOTIFY_WAIT", "NOTIFY_RECORD", "EVENT_WAIT", "EVENT_RECORD"),
)


def is_kernel(event: Event) -> bool:
    """Host events have kernel-like names too, and appear even where none was captured."""
    if event.lane == DEVICE_LANE:
        return event.name not in BOOKKEEPING and event.args.get("Task Type") not in BOOKKEEPING
    return event.category == "kernel"  # from torch.profiler, through msPTI


def read_folder(folder: Path) -> tuple[Path, dict[str, Any]] | None:
    """`analyse.done` and the info files are written after failures too, so they do not count."""
    infos = list(folder.glob("profiler_info*.json"))
    if not infos and not folder.name.endswith("_ascend_pt"):
        return None
    rank = re.search(r"_(\d{1,7})\.json", infos[0].name) if infos else None
    facts = {
        "has_host_data": any(folder.glob("FRAMEWORK/*")),
        "has_device_data": any(folder.glob("PROF_*/device_*")),
        "is_exported": any(folder.glob("PROF_*/mindstudio_profiler_output/*")),
        "rank": int(rank[1]) if rank else None,
    }
    return folder / "ASCEND_PROFILER_OUTPUT" / "trace_view.json", facts


NPU = Backend(
    name="npu",
    device="npu",
    inventory=take_stock,
    build=Build(variant="cpu", extension="torch_npu"),
    variables=(
        *("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_OPP_PATH", "ASCEND_WORK_PATH"),
        *(
            "ASCEND_GLOBAL_LOG_LEVEL",
            "PROFILING_MODE",
            "PROFILING_OPTIONS",
            "PROFILER_SAMPLECONFIG",
        ),
        *("PROF_CONFIG_PATH", "MSMONITOR_USE_DAEMON", "TORCH_TRANSFER_TO_NPU", "TORCH_NPU_*"),
    ),
    masks=MASKS,
    packages=(PACKAGE, "pyyaml"),
    libraries=("libascendcl.so", "libascend_hal.so", "libmsprofiler.so", "libmspti.so"),
    probe=Path(__file__).with_name("probe.py"),
    trial_environment={
        "ASCEND_PROCESS_LOG_PATH": "{folder}/cann-log",  # only that log has a refused start's code
        "TORCH_NPU_WARNING_DISABLE": "0",
    },
    log_files="cann-log/debug/plog/*.log",
    features=("torch_profiler",),
    is_kernel=is_kernel,
    is_copy=lambda event: (event.lane, event.name) == (DEVICE_LANE, "MEMCPY_ASYNC"),
    is_launch=lambda event: event.category == "dequeue",
    owns_trace=lambda keys, events: any(
        event.lane in (DEVICE_LANE, "NPU", "CANN") or event.category == "dequeue"
        for event in events
    ),
    read_folder=read_folder,
    log_names={PACKAGE: (PACKAGE,), "CANN": ("cann", "ascend-toolkit")},
)
