"""Advice depends on what was seen: the vendor, the release, the error's code and the settings."""

import pytest

from profdoctor.diagnose import diagnose
from profdoctor.render.data import to_json

from ..snapshots import machine, raised


@pytest.fixture
def explained(doctor, catalogue):
    """Give a log or a snapshot to the command. The second result is all the advice in it."""

    def run(given):
        text = given if isinstance(given, str) else to_json(diagnose(given, catalogue))
        result = doctor("explain", "-", "--json", stdin=text.encode())
        return result, str([finding["remedies"] for finding in result.report["findings"]])

    return run


@pytest.mark.parametrize("is_admin", [False, True])
def test_root_is_not_told_to_find_an_administrator(doctor, catalogue, is_admin):
    seen = machine(
        "xpu", raised("because libze_loader.so.1: cannot open"), host={"is_admin": is_admin}
    )
    text = doctor("explain", "-", stdin=to_json(diagnose(seen, catalogue)).encode()).out
    assert "apt install libze1" in text
    assert ("needs an administrator" in text) != is_admin


@pytest.mark.slow
def test_a_cpu_torch_lacks_each_device_and_nothing_else(doctor, with_torch):
    devices = ["xpu", "npu", "cuda"]
    result = doctor.check(with_torch.python, *(f"--device={device}" for device in devices))
    assert result.ids == ["device.not-built"] * 3
    assert "torch_npu that matches your torch" in result.out


@pytest.mark.slow
def test_a_cpu_torch_with_ipex_for_the_gpu_needs_no_loader(doctor, with_torch):
    with_torch.write(
        "intel_extension_for_pytorch-2.13.10+xpu.dist-info/METADATA",
        "Name: intel_extension_for_pytorch\nVersion: 2.13.10+xpu\n",
    )
    with_torch.write("intel_extension_for_pytorch/lib/libintel-ext-pt-gpu.so", "")
    with_torch.write(
        "intel_extension_for_pytorch/__init__.py",
        "raise ImportError('libc10_xpu.so: cannot open shared object file')",
    )
    result = doctor.check(with_torch.python, "--device", "xpu")
    assert result.faults == ["xpu.ipex-needs-xpu-torch"]


EXCEEDED = "Exceeded max GPU buffer count ({}) - terminating tracing"


@pytest.mark.parametrize(
    ("log", "is_rocm"),
    [
        ("RocprofLogger.cpp:523] " + EXCEEDED.format("900 > 900"), True),
        (EXCEEDED.format("5000000 > 5000000"), True),
        ("CuptiActivityApi.cpp:161] " + EXCEEDED.format("33 >= 33"), False),
    ],
)
def test_each_vendor_gets_its_own_limit(explained, log, is_rocm):
    result, advice = explained(log)
    assert result.ids == ["rocm.event-limit" if is_rocm else "cuda.kernels-dropped"]
    assert ("ROCTRACER_MAX_EVENTS" in advice, "BUFFER_SIZE_MB" in advice) == (is_rocm, not is_rocm)


def test_a_rocm_log_gets_no_advice_about_cupti(explain):
    for log in (
        "hipLaunchKernel 12us\nWARNING: GPU trace is empty!",
        "PyTorch version: 2.13.0+rocm7.2\nprofiler.py:1 CUDA error: an illegal memory access",
    ):
        remedies = [finding.remedies for finding in explain(log).findings]
        assert remedies and "CUPTI" not in str(remedies)
