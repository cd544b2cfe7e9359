"""usable_activities(), called from a process that has started its device."""

import json
import os
import subprocess
import sysconfig

import pytest

from ..harness import ROOT
from .scenarios import SCENARIOS
from .stage import environment_for, python_of

pytestmark = pytest.mark.rig
CALLER = """
import json, os, sys, warnings
import torch
sys.path += sys.argv[2:]
import profdoctor

device = sys.argv[1]
x = None if "RIG_FULL" in os.environ else torch.ones(4, 4, device=device)
os.environ["XPTI_SUBSCRIBERS"] = "set by the runtime"
with warnings.catch_warnings(record=True) as caught:
    try:
        activities = profdoctor.usable_activities()
    except profdoctor.NoUsableActivityError as error:
        seen = error.report.snapshot
        print(json.dumps([error.report.findings[0].id, "XPTI_SUBSCRIBERS" in seen.environment]))
        sys.exit()
dropped = [str(w.message) for w in caught if w.category is profdoctor.ActivityDroppedWarning]

sys.executable = None  # no further check can run
assert profdoctor.usable_activities() == activities
with torch.profiler.profile(activities=activities) as profile:
    x is None or torch.mm(x, x).cpu()
profile.export_chrome_trace("trace.json")
kernels = sum(e.get("cat") == "kernel" for e in json.load(open("trace.json"))["traceEvents"])
print(json.dumps([len(activities), kernels > 0, " ".join(dropped)]))
"""


@pytest.fixture
def call(doctor, rig):
    def run(name):
        scenario = SCENARIOS[name]
        rig(scenario.rig)
        words = [
            python_of(scenario),
            "-c",
            CALLER,
            scenario.rig,
            ROOT,
            sysconfig.get_path("purelib"),
        ]
        done = subprocess.run(
            words, env=environment_for(scenario, doctor), cwd=doctor.cwd, capture_output=True
        )
        assert done.returncode == 0, os.fsdecode(done.stderr)
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.mark.parametrize("name", ["cuda-healthy", "npu-healthy"])
def test_the_callers_first_profile_is_not_used_up(call, name):
    assert call(name) == [2, True, ""]


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("cuda-code-39", "cuda.another-subscriber"),
        ("cuda-full", "left out as unproven"),
        ("npu-features-rc1", "torch.profiler records no kernel"),
    ],
)
def test_a_device_that_is_not_proven_is_dropped(call, name, why):
    count, has_kernels, warning = call(name)
    assert (count, has_kernels) == (1, False) and why in warning


def test_after_error_200_it_raises_with_the_report(call):
    assert call("xpu-no-layer") == ["xpu.tracing-layer-missing", False]
