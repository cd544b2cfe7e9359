"""The cell graph_replay, on an XPU whose tracer sees all, some or none of a replay."""

import pytest

GRAPHS = """
import contextlib, torch

class Graph:
    def replay(self):
        for _ in range({kernels}):
            torch.empty(1, device="xpu")

torch.xpu.XPUGraph, torch.xpu.graph = Graph, contextlib.nullcontext
"""


@pytest.mark.rig
@pytest.mark.parametrize(
    ("kernels", "state", "verdict"),
    [(8, "works", "works"), (3, "broken", "degraded"), (0, "unsupported", "works")],
)
def test_an_earlier_capture_is_a_limit_of_pti(doctor, rig, tmp_path, kernels, state, verdict):
    folder = rig("xpu")
    (tmp_path / "sitecustomize.py").write_text(GRAPHS.format(kernels=kernels))
    libraries = ":".join(str(folder / name) for name in ("env/lib", "whole", "driver"))
    result = doctor.check(
        folder / "env/bin/python",
        *("--device", "xpu", "--features"),
        env={"LD_LIBRARY_PATH": libraries, "PYTHONPATH": tmp_path},
    )
    device = result.report["devices"]["xpu"]
    assert (device["features"]["graph_replay"], device["verdict"]) == (state, verdict)
    assert ("Capture it inside the profile" in result.out) == (state == "unsupported")
