"""The program's mocks and patches never see the watcher."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

# It prints how often each function was called. torch is imported under the mocks of the clock.
SPIES = """
import builtins, contextlib, ctypes, json, os, shutil, threading, time, traceback
from unittest import mock

with mock.patch("time.time", wraps=time.time) as early:
    import torch, torch._inductor.config
early.reset_mock()
x = torch.ones(4)
stop = threading.Event()
threading.Thread(target=stop.wait).start()
NAMES = {
    "builtins": "open",
    "ctypes": "CDLL",
    "time": "time monotonic perf_counter thread_time",
    "os": "open read pread write close stat remove access getcwd getpid urandom listdir statvfs",
    "os.path": "exists isfile isdir abspath getsize join dirname",
    "shutil": "copyfile copy disk_usage",
    "json": "dumps dump",
    "threading": "enumerate get_ident current_thread",
    "traceback": "walk_stack",
    "torch.distributed": "is_available is_initialized get_rank",
    "torch.cuda": "is_initialized device_count",
}
with contextlib.ExitStack() as stack:
    spies = {"early": early}
    for module, names in NAMES.items():
        for name in names.split():
            real = getattr(eval(module), name)
            spies[f"{module}.{name}"] = mock.Mock(wraps=real)
            stack.enter_context(mock.patch.object(eval(module), name, spies[f"{module}.{name}"]))
    plan = torch.profiler.schedule(wait=0, warmup=1, active=1)
    save = lambda p: p.export_chrome_trace(f"{n}-{p.step_num}.json")
    for n in range(12):
        with torch.profiler.profile(schedule=plan, on_trace_ready=save) as prof:
            for _ in range(4):
                x + x
                prof.step()
    counts = {name: spy.call_count for name, spy in spies.items()}
stop.set()
print(counts)
"""
USES_UP_ITS_CLOCK = """
import time, torch
from unittest import mock
with mock.patch("time.time", side_effect=[1.0, 3.0]):
    began = time.time()
    with torch.profiler.profile() as prof:
        torch.ones(2)
    assert time.time() - began == 2
prof.export_chrome_trace("trace.json")
"""


def test_no_mock_gets_a_call_from_the_watcher(doctor):
    command = [sys.executable, "-c", SPIES]
    bare = subprocess.run(command, env=doctor.environment, cwd=doctor.cwd, capture_output=True)
    watched = doctor.run(*command, options=["--strict"])
    assert (watched.code, watched.out) == (0, bare.stdout.decode()), watched.err
    assert "'os.stat'" in watched.out and watched.report["verdict"] == "works"


def test_a_mocked_clock_is_not_used_up(doctor):
    result = doctor.run(sys.executable, "-c", USES_UP_ITS_CLOCK)
    assert (result.code, result.ids, result.report["verdict"]) == (0, [], "works")


def test_a_failed_import_of_torch_has_its_usual_traceback(doctor, without_torch):
    command = [without_torch.add_small_torch("raise OSError('odd')").python, "-c", "import torch"]
    bare = subprocess.run(command, env=doctor.environment, capture_output=True, text=True)
    assert doctor.run(*command, options=["--no-trial"]).err.startswith(bare.stderr)
