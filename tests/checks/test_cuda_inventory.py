"""Reading nvidia-smi and the driver's files. The texts are invented, based on public reports."""

import pytest
from profdoctor.checks.cuda.backend import collect_inventory

from profdoctor.knowledge.machine import Machine
from profdoctor.model.system import Host, Python, Torch

from ..harness import program

MODULE = "/proc/driver/nvidia/version"
OPEN = "NVRM version: NVIDIA UNIX Open Kernel Module for {}  {}  Release Build  (a@b)  Tue Jul  7\n"
GCC = "GCC version:  gcc version 12.3.0 (Ubuntu 12.3.0-1ubuntu1~22.04)\n"
LOST = "Unable to determine the device handle for GPU1: 0000:41:00.0: Unknown Error"
MISMATCH = "Failed to initialize NVML: Driver/library version mismatch"
NO_MODULE = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."


def inventory(output=None, files=None, tool="nvidia-smi", **host):
    files = files or {}

    class FakeMachine(Machine):
        def read(self, path):
            return files.get(path, "")

        def glob(self, folder, pattern):
            return [path for path in files if path == f"{folder}/{pattern}"]

        def which(self, name):
            return name if name == tool and output is not None else ""

    torch = Torch("2.13.0+cu130", build={"cuda": "13.0"})
    host = Host(system="Linux", **host)
    return collect_inventory(FakeMachine(host, Python(), torch, {}, {}, _run=lambda argv: output))


@pytest.mark.parametrize(
    ("output", "names", "driver", "capability"),
    [
        ("NVIDIA A100-SXM4-80GB, 535.161.08, 8.0\n" * 2, 2, "535.161.08", "8.0"),
        ("NVIDIA GeForce RTX 4070 Laptop GPU, 581.29, 8.9\r\n", 1, "581.29", "8.9"),
        ("Orin (nvgpu), 540.4.0, 8.7\n", 1, "540.4.0", "8.7"),
        ("Orin (nvgpu), N/A, [N/A]\n", 1, "", ""),
        ("NVIDIA H100 PCIe, 570.86.15, [Insufficient Permissions]\n", 1, "570.86.15", ""),
        ("Tesla T4, 580.82.07, 7.5\nNVIDIA B200, 580.82.07, 10.0\n", 2, "580.82.07", "10.0"),
        (
            "NVIDIA L4, 550.54.15, 8.9\nWARNING: infoROM is corrupted at gpu 0\n",
            1,
            "550.54.15",
            "8.9",
        ),
    ],
)
def test_the_gpus_that_nvidia_smi_lists(output, names, driver, capability):
    found = inventory(output)
    assert len(found.hardware) == names and found.hardware[0] == output.partition(",")[0]
    assert (found.facts.driver, found.facts.capability) == (driver, capability)
    assert found.facts.tool_error == ""


@pytest.mark.parametrize(
    ("output", "error", "hardware"),
    [
        (f"{MISMATCH}\nNVML library version: 580.95\n", MISMATCH, []),
        (f"{NO_MODULE}\n\n", NO_MODULE, []),
        ("No devices were found\n", "No devices were found", []),
        (f"{LOST}\nNVIDIA L40S, 570.86.15, 8.9\n", LOST, ["NVIDIA L40S"]),
    ],
)
def test_the_failures_of_nvidia_smi(output, error, hardware):
    found = inventory(output)
    assert (found.facts.tool_error, found.hardware) == (error, hardware)


def test_an_old_nvidia_smi_is_asked_without_the_capability(doctor, without_torch):
    script = """#!/bin/sh
        case "$1" in
        *compute_cap*) echo 'Field "compute_cap" is not a valid field to query.'; exit 2;;
        *) echo 'Tesla V100-PCIE-32GB, 470.82.01';;
        esac
    """
    program(doctor.home / "nvidia-smi", script)
    result = doctor.check(without_torch.python, "--quick", env={"PATH": doctor.home})
    assert result.report["snapshot"]["backends"]["cuda"]["hardware"] == ["Tesla V100-PCIE-32GB"]


def test_nvidia_smi_is_found_in_wsl_without_path():
    found = inventory(
        "NVIDIA RTX A2000, 560.94, 8.6\n", tool="/usr/lib/wsl/lib/nvidia-smi", wsl=True
    )
    assert (found.hardware, found.facts.driver) == (["NVIDIA RTX A2000"], "560.94")


@pytest.mark.parametrize(
    ("first_line", "driver"),
    [
        ("NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.120  Fri Sep 13 2024\n", "550.120"),
        (OPEN.format("x86_64", "570.124.06"), "570.124.06"),
        (OPEN.format("aarch64", "540.4.0"), "540.4.0"),
        (OPEN.format("aarch64", "35.4.1"), ""),
    ],
)
def test_the_version_of_the_kernel_module(first_line, driver):
    assert inventory(files={MODULE: first_line + GCC}).facts.driver == driver


@pytest.mark.parametrize(
    "signs",
    [
        {"release": "5.10.120-tegra"},
        {"files": {"/etc/nv_tegra_release": "# R35 (release), REVISION: 4.1"}},
        {"files": {"/proc/device-tree/compatible": "nvidia,p3767-0000\0nvidia,tegra234\0"}},
    ],
)
def test_a_jetson_has_a_gpu_without_nvidia_smi(signs):
    found = inventory(**signs)
    assert (found.hardware, found.facts.is_jetson) == (["NVIDIA Jetson"], True)


def test_another_arm_machine_is_not_a_jetson():
    assert not inventory(
        "NVIDIA GB10, 580.95.05, 12.1\n", release="6.11.0-1016-nvidia"
    ).facts.is_jetson


def test_the_drivers_library_is_looked_for_where_containers_put_it():
    files = {"/usr/local/cuda/compat/libcuda.so.1": "", "/usr/local/nvidia/lib64/libcuda.so.1": ""}
    assert inventory(files=files).facts.driver_folder == "/usr/local/nvidia/lib64"
