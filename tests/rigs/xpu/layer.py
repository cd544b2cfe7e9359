"""Makes torch's CPU build act as an XPU build, down to its calls into the real PTI.

The driver runs no kernels, so this layer adds them to the exported trace once PTI has started.

    RIG_XPUS=N            how many devices torch sees
    RIG_SYCL=bare         starting the device does not load libxptifw.so, as SYCL would
    RIG_KERNELS=none      launch calls reach the trace, and kernels do not
    RIG_KERNELS=not-on-1  the same, on device 1 alone
"""

import ctypes
import gzip
import json
import os
import sys
from functools import cache

from torch_hook import run_on_cpu

LIBRARIES = os.path.join(sys.prefix, "lib")


class State:
    device = 0
    is_started = False
    has_collector = None  # Kineto asks once for each process
    launches = 0


@cache
def start_device():
    State.is_started = True
    if os.environ.get("RIG_SYCL") != "bare":
        ctypes.CDLL(os.path.join(LIBRARIES, "libxptifw.so"))


def launch():
    State.launches += 1


def apply(torch):
    kineto = ctypes.CDLL(os.path.join(LIBRARIES, "librig_kineto.so"))
    kineto.name_of.restype = ctypes.c_char_p
    count = int(os.environ.get("RIG_XPUS", "1"))
    torch.xpu.device_count = lambda: count
    torch.xpu.is_available = lambda: count > 0
    torch.xpu.is_initialized = lambda: State.is_started
    torch.xpu.current_device = lambda: State.device
    torch.xpu.set_device = lambda index: setattr(State, "device", index)
    torch.xpu.synchronize = lambda device=None: None
    torch.xpu.get_device_name = lambda index=None: "Stand-in GPU"
    run_on_cpu(torch, "xpu", start_device, launch)

    profiler, activity = torch.autograd.profiler, torch.profiler.ProfilerActivity
    profiler._supported_activities = lambda: {activity.CPU, activity.XPU}
    prepare, export = profiler._prepare_profiler, profiler.profile.export_chrome_trace

    def prepare_profiler(config, activities, *rest, **options):
        if State.has_collector is None:
            code = kineto.start_pti()
            State.has_collector = code == 0
            if code:
                raise RuntimeError(
                    f"Fail to enable Kineto Profiler on XPU due to error code: {code}. "
                    f"The detailed error message is: {kineto.name_of(code).decode()}"
                )
        State.launches = 0
        return prepare(config, activities, *rest, **options)

    def export_chrome_trace(self, path, *rest, **options):
        export(self, path, *rest, **options)
        if State.has_collector and activity.XPU in self.kineto_activities:
            add_device_events(path)

    profiler._prepare_profiler = prepare_profiler
    profiler.profile.export_chrome_trace = export_chrome_trace


def add_device_events(path):
    events = [
        {"ph": "X", "cat": "xpu_runtime", "name": "urEnqueueKernelLaunch", "pid": 1, "dur": 2}
    ]
    if os.environ.get("RIG_KERNELS") not in ("none", f"not-on-{State.device}"):
        events += [
            {
                "ph": "X",
                "cat": "kernel",
                "name": "gemm",
                "pid": 0,
                "dur": 5,
                "args": {"sycl queue": 1},
            }
        ]
    opener = gzip.open if path.endswith(".gz") else open
    with opener(path, "rt", errors="replace") as file:
        trace = json.load(file)
    trace["traceEvents"] += events * State.launches
    with opener(path, "wt") as file:
        json.dump(trace, file)
