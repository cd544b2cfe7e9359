"""Work without launches and kernels, which a pause of the tracer also gives."""

import json
import subprocess
import sys

import pytest

from profdoctor.diagnose import diagnose

from ..snapshots import watched
from .generated_traces import (
    STEP_US,
    T0,
    correlation_id,
    faults,
    healthy,
    kernels_of,
    span,
    with_events,
    without,
)

TOGGLE = "torch/autograd/profiler.py(568): toggle_collection_dynamic"


def unrecorded(vendor, *steps):
    trace = healthy(vendor)
    linked = filter(correlation_id, trace["traceEvents"])
    return without(trace, [e for e in linked if (float(e["ts"]) - T0) // STEP_US in steps])


def with_stack(trace, *toggled_before, name=TOGGLE):
    calls = [span("python_function", name, T0 + step * STEP_US + 1, 5) for step in toggled_before]
    return with_events(trace, span("python_function", "train.py(3): main", T0, 1), *calls)


@pytest.mark.parametrize("vendor", ["cuda", "rocm", "xpu"])
@pytest.mark.parametrize("steps", [(0, 1), (4, 5), (8, 9)], ids=str)
def test_only_pythons_calls_tell_a_pause_from_a_loss(judge, vendor, steps):
    trace = unrecorded(vendor, *steps)
    report = judge(trace)
    assert (report.verdict, len(faults(report))) == ("unknown", 1)
    assert "profdoctor run" in report.findings[0].remedies[0].text
    assert judge(with_stack(trace, steps[0], steps[-1] + 1)).verdict == "works"
    assert judge(with_stack(trace)).verdict == "degraded"


def test_a_pause_may_last_until_the_end(judge):
    on_windows = TOGGLE.replace("/", "\\")
    assert judge(with_stack(unrecorded("cuda", 8, 9), 8, name=on_windows)).verdict == "works"


@pytest.mark.parametrize(
    ("steps", "toggles"),
    [
        pytest.param((2, 3, 7), (2, 4), id="a gap elsewhere"),
        pytest.param((6, 7, 8, 9), (6, 8), id="it never records again"),
        pytest.param((5, 6), (4, 7), id="it records after the call"),
    ],
)
def test_a_pause_excuses_no_other_gap(judge, steps, toggles):
    assert judge(with_stack(unrecorded("cuda", *steps), *toggles)).verdict == "unknown"


def test_a_launch_without_its_kernel_is_a_loss_beside_a_pause(judge):
    trace = with_stack(unrecorded("cuda", 4, 5), 4, 6)
    assert judge(without(trace, kernels_of(trace)[30:34])).verdict == "degraded"


def test_a_tracer_that_cannot_be_paused_has_lost_the_work(judge):
    assert judge(unrecorded("npu", 4, 5)).verdict == "degraded"


TOGGLING = """
from torch.profiler import ProfilerActivity as A, profile
with profile(activities=[A.CPU], with_stack=True) as prof:
    prof.toggle_collection_dynamic(False, [A.CUDA])
    prof.toggle_collection_dynamic(True, [A.CUDA])
prof.export_chrome_trace("trace.json")
"""


@pytest.mark.slow
def test_the_real_torch_records_each_call(judge, tmp_path):
    subprocess.run([sys.executable, "-c", TOGGLING], cwd=tmp_path, check=True)
    report = judge(json.loads((tmp_path / "trace.json").read_text()))
    assert report.snapshot.traces[0].toggles == 2


def test_a_pause_of_the_cpu_excuses_no_gap_of_the_device(judge, catalogue):
    [trace] = judge(unrecorded("cuda", 4, 5)).snapshot.traces
    seen = watched(trace, "program", was_paused=True, is_pause_of_cpu=True)
    assert diagnose(seen, catalogue).verdict == "degraded"


@pytest.mark.slow
def test_the_watcher_knows_what_was_paused(doctor):
    toggles = {
        "(False, [A.CPU]), (True, [A.CPU])": (True, True),
        "(False, [A.CUDA]), (True, [A.CUDA]), (False, [A.CPU]), (True, [A.CPU])": (True, False),
        "(True, [A.CUDA]),": (False, False),
    }
    lines = ["import torch", "from torch.profiler import ProfilerActivity as A, profile"]
    for calls in toggles:
        lines += [
            "with profile(activities=[A.CPU]) as prof:",
            f"    [prof.toggle_collection_dynamic(*call) for call in ({calls})]",
            "    torch.ones(2) + 1",
            "prof.events()",
        ]
    (doctor.cwd / "train.py").write_text("\n".join(lines))
    report = doctor.run(sys.executable, "train.py", options=["--no-trial"]).report
    cycles = [profile["cycles"][0] for profile in report["snapshot"]["program"]["profiles"]]
    seen = [(each.get("was_paused", False), each.get("is_pause_of_cpu", False)) for each in cycles]
    assert seen == list(toggles.values())


@pytest.mark.parametrize(
    ("scope", "was_paused", "verdict"),
    [("program", True, "works"), ("program", False, "degraded"), ("object", False, "unknown")],
)
def test_the_watcher_knows_whether_there_was_a_pause(judge, catalogue, scope, was_paused, verdict):
    [trace] = judge(unrecorded("cuda", 4, 5)).snapshot.traces
    assert diagnose(watched(trace, scope, was_paused=was_paused), catalogue).verdict == verdict
