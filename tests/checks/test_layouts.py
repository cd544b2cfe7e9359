"""Inventories on file trees shaped like real installs. Nothing here ran on Windows or aarch64."""

import pytest
from msgspec.structs import replace
from profdoctor.checks.npu.facts import version_sort_key

from .trees import Tree

IPEX = "intel-extension-for-pytorch"


def faults(report):
    return [finding.id for finding in report.findings if finding.severity != "note"]


def add_torch(tree, version, build="", requires=()):
    tree.install("torch", version, requires=requires)
    tree.write(f"{tree.site}/torch/version.py", f"__version__ = '{version}'\n{build}")


@pytest.fixture
def linux(tmp_path, catalogue):
    return Tree(tmp_path, catalogue)


@pytest.fixture
def windows(tmp_path, catalogue):
    tree = Tree(tmp_path, catalogue, "Windows")
    tree.add_card(0x8086, 0xE20B)
    return tree


def test_windows_torch_2_6_with_ipex_has_no_profiler(windows):
    add_torch(windows, "2.6.0+xpu")
    windows.write(f"{windows.site}/torch/lib/torch_cpu.dll", "MZ c10.dll sycl8.dll")
    windows.install(IPEX, "2.6.10+xpu")
    report = windows.report()
    assert (report.verdict, faults(report)) == ("broken", ["xpu.build-without-profiler"])
    assert (
        report.findings[0]
        .remedies[0]
        .commands[0]
        .endswith("'torch>=2.14.0' --index-url https://download.pytorch.org/whl/xpu")
    )


@pytest.mark.parametrize(
    ("version", "front", "core"),
    [
        ("0.10.1", "Library/bin/pti_view-0-10.dll", "Library/lib/pti-0-10.dll"),
        ("0.12.0", "Library/bin/pti_view-0.dll", "Library/lib/pti.dll"),
        ("1.2.0", "Library/bin/pti_view-1.dll", "Library/bin/pti/pti.dll"),
    ],
)
def test_windows_wheels_of_pti(windows, version, front, core):
    pins = [
        f'intel-pti=={version}; platform_system == "Windows"',
        'intel-pti==9; platform_system == "Linux"',
    ]
    add_torch(windows, "2.9.0+xpu", requires=pins)
    windows.write(f"{windows.site}/torch/lib/torch_cpu.dll", "MZ pti_view-0.dll")
    windows.install("intel-pti", version, [f"../../{front}", f"../../{core}"])
    report = windows.report()
    facts = report.snapshot.backends["xpu"].facts
    assert faults(report) == []
    assert (facts["front"], facts["core"]) == tuple(
        str(windows.root / "env" / p) for p in (front, core)
    )


def test_windows_does_not_find_pti_0_10_0(windows):
    add_torch(windows, "2.7.0.dev20250117+xpu")
    windows.write(f"{windows.site}/torch/lib/torch_cpu.dll", "MZ pti_view-0-10.dll")
    windows.install("intel-pti", "0.10.0", ["../../bin/pti_view-0-10.dll"])
    assert faults(windows.report()) == ["xpu.pti-missing"]


def test_a_sourced_oneapi_of_another_release(linux):
    add_torch(linux, "2.6.0+xpu")
    linux.install("intel-sycl-rt", "2025.0.2")
    loader = linux.write("opt/intel/oneapi/compiler/2025.1/lib/libur_loader.so.0")
    linux.environment["LD_LIBRARY_PATH"] = str(loader.parent)
    report = linux.report()
    assert faults(report) == ["xpu.oneapi-shadows-runtime"]
    assert report.snapshot.backends["xpu"].facts["oneapi"] == [str(loader.parent.parent)]


def test_the_requirement_of_torch_overrides_the_table(linux):
    add_torch(linux, "2.13.0+xpu", requires=["intel-pti (==0.17.1)"])
    linux.install("intel-pti", "0.17.0")
    assert linux.report().findings[0].evidence == [
        "intel-pti 0.17.0 is installed; torch 2.13.0+xpu requires 0.17.1"
    ]


def test_conda_packages_and_the_loader_version(linux):
    add_torch(linux, "2.13.0", "xpu: str = '20260000'")
    linux.write("env/conda-meta/level-zero-1.29.0-h171cf75_0.json")
    loader = linux.write("env/lib/libze_loader.so.1.29.0")
    loader.with_name("libze_loader.so.1").symlink_to(loader.name)
    seen = linux.report().snapshot
    assert (seen.packages["level-zero"].installer, seen.backends["xpu"].versions) == (
        "conda",
        {"Level Zero": "1.29.0"},
    )


@pytest.mark.parametrize(
    ("environment", "is_expected"),
    [
        ({}, True),
        ({"ZE_AFFINITY_MASK": "0"}, True),
        ({"ZE_AFFINITY_MASK": "7"}, False),
        ({"ONEAPI_DEVICE_SELECTOR": "level_zero:gpu"}, True),
        ({"ONEAPI_DEVICE_SELECTOR": "opencl:cpu"}, False),
    ],
)
def test_masked_hardware_is_not_expected(linux, environment, is_expected):
    add_torch(linux, "2.13.0+xpu")
    linux.add_card(0x8086, 0xE20B)
    linux.environment |= environment
    assert ("xpu" in linux.report().devices) == is_expected


@pytest.mark.parametrize(("mask", "is_expected"), [("0", True), ("2", True), ("none", False)])
def test_a_mask_under_wsl_where_the_gpus_cannot_be_counted(linux, mask, is_expected):
    add_torch(linux, "2.13.0+xpu")
    linux.host = replace(linux.host, wsl=True)
    linux.write("usr/lib/wsl/drivers/iigd_dch.inf_amd64_0/libze_intel_gpu.so.1")
    linux.environment["ZE_AFFINITY_MASK"] = mask
    assert ("xpu" in linux.report().devices) == is_expected


def test_network_cards_are_not_accelerators(linux):
    add_torch(linux, "2.13.0+cpu")
    linux.add_card(0x19E5, 0xA222, "0x020000")
    linux.add_card(0x8086, 0x1533, "0x020000")
    assert linux.report().findings == []


def test_rocm_is_distinguished_from_cuda(linux):
    add_torch(linux, "2.13.0+rocm7.2", "cuda = None\nhip = '7.2.26015'")
    linux.add_card(0x1002, 0x74A1)
    assert linux.report().devices["cuda"].backend == "rocm"


def test_the_nvidia_driver_from_proc(linux):
    add_torch(linux, "2.14.1+cu130", "cuda = '13.0'")
    linux.add_card(0x10DE, 0x2330, "0x030200")
    linux.write(
        "proc/driver/nvidia/version",
        "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19",
    )
    assert linux.report().findings[0].evidence == ["driver 535.104.05; CUDA 13 needs 580 or later"]


def test_every_cann_layout(linux):
    add_torch(linux, "2.9.0+cpu")
    linux.install("torch-npu", "2.9.0", requires=["torch ==2.9.0+cpu"])
    info = "innerversion=V100R001C22\r\ncompatible_version=[V100R001C15]\r\nversion={}\r\n"
    old = linux.root / "usr/local/Ascend/ascend-toolkit"
    for version in ("8.0.0", "8.0.RC3"):
        linux.write(
            f"{old}/{version}/aarch64-linux/ascend_toolkit_install.info", info.format(version)
        )
    linux.write(f"{old}/set_env.sh")
    (old / "latest").mkdir()
    (old / "latest/aarch64-linux").symlink_to("../8.0.RC3/aarch64-linux")
    for version in ("8.5.0", "9.1.0"):
        linux.write(
            f"home/Ascend/cann-{version}/x86_64-linux/ascend_toolkit_install.info",
            info.format(version),
        )
        linux.write(f"home/Ascend/cann-{version}/set_env.sh")
    linux.write(
        "usr/local/Ascend/driver/version.info", "ascendhal_version=7.35\nVersion=25.3.rc1\n"
    )
    linux.write("usr/local/Ascend/firmware/version.info", "Version=7.7.0.1.231\n")
    report = linux.report()
    found = report.snapshot.backends["npu"]
    assert [each["version"] for each in found.facts["installs"]] == [
        "9.1.0",
        "8.5.0",
        "8.0.0",
        "8.0.RC3",
    ]
    assert found.facts["installs"][-1]["script"] == f"{old}/set_env.sh"
    assert found.versions == {
        "torch_npu": "2.9.0",
        "Ascend driver": "25.3.rc1",
        "Ascend firmware": "7.7.0.1.231",
    }
    assert faults(report) == ["npu.cann-not-sourced"]
    # This is the CANN that matches torch_npu.
    assert "cann-8.5.0/set_env.sh" in report.findings[0].remedies[0].commands[0]

    linux.environment["ASCEND_HOME_PATH"] = f"{old}/latest"
    assert linux.report().snapshot.backends["npu"].versions["CANN"] == "8.0.RC3"


@pytest.mark.parametrize(
    "ascending",
    [
        "8.0.T63 8.0.RC2 8.0.RC3 8.0.0 8.1.RC1.alpha001 8.1.rc1 8.5.0.alpha002 8.5.0 9.0.0-beta.1 "
        "9.0.0 10.0.0",
        "24.1.rc2 24.1.rc2.2 24.1.0 24.1.0.1 25.3.rc1 26.1.0.b083 26.1.0",
    ],
)
def test_the_order_of_ascend_versions(ascending):
    keys = [version_sort_key(version) for version in ascending.split()]
    assert keys == sorted(set(keys))
