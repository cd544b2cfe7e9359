"""The CUDA backend: collect the inventory of NVIDIA's hardware and software."""

import os
import re
from pathlib import Path

from profdoctor.extend import (
    Backend,
    Build,
    Event,
    EventRole,
    Inventory,
    Machine,
    Snapshot,
    components_of,
    later,
    release_of,
    role_of_call,
)

from .facts import Facts
from .pins import comes_with, cuda_of_build
from .smi import Gpu, list_gpus
from .traces import loss_causes

NVIDIA = 0x10DE
MASKS = ("CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES")
# Where Apptainer, GKE, WSL, NixOS and Jetson keep the driver's library.
DRIVER_FOLDERS = (
    "/.singularity.d/libs",
    "/usr/local/nvidia/lib64",
    "/usr/lib/wsl/lib",
    "/run/opengl-driver/lib",
    "/usr/lib/aarch64-linux-gnu/nvidia",
    "/usr/lib/aarch64-linux-gnu/tegra",
)


def _is_jetson(machine: Machine) -> bool:
    """In a container, the name of the Linux kernel may be the only sign of a Jetson."""
    board = machine.read("/proc/device-tree/compatible")
    has_release = bool(machine.read("/etc/nv_tegra_release"))
    return has_release or "nvidia,tegra" in board or "tegra" in machine.host.release.split("-")


def _driver(machine: Machine, gpus: list[Gpu]) -> str:
    """The driver's version. JetPack 5 shows its own release instead (35.4.1), which is ignored."""
    module = re.search(r"\s(\d{3,4}\.[\d.]+)\s", machine.read("/proc/driver/nvidia/version"))
    return module[1] if module else next((gpu.driver for gpu in gpus if gpu.driver), "")


def _cupti_of_torch(machine: Machine, cuda: str) -> tuple[str, str]:
    """The version and the folder of the CUPTI that came with torch."""
    major = cuda.partition(".")[0] + "."  # the CUPTI of another release may still be installed
    for name, package in machine.packages.items():
        if "cupti" in name and package.version.startswith(major):
            return package.version, _cupti_folder(machine, name)
    return "", ""


def _cupti_folder(machine: Machine, package: str) -> str:
    paths = [path for path in machine.libraries_of(package) if "cupti" in os.path.basename(path)]
    return os.path.realpath(os.path.dirname(paths[0])) if paths else ""


def collect_inventory(machine: Machine) -> Inventory:
    build = machine.torch.build if machine.torch else {}
    built = "cuda" in build and "hip" not in build
    gpus, tool_error = list_gpus(machine)
    is_jetson = _is_jetson(machine)
    on_bus = [
        gpu.name or f"NVIDIA GPU {gpu.id:#06x}" for gpu in machine.pci(NVIDIA) if gpu.is_display
    ]
    hardware = [gpu.name for gpu in gpus] or on_bus
    if not hardware and is_jetson:
        hardware = ["NVIDIA Jetson"]
    if not built and not hardware:
        return Inventory()
    driver = _driver(machine, gpus)
    cupti, cupti_folder = _cupti_of_torch(machine, build.get("cuda", ""))
    nodes = machine.nodes("nvidia[0-9]*")
    if is_jetson:  # /dev/nvidia0 may be only its display
        nodes = machine.nodes("nvmap") or nodes
    versions = {"CUDA": build.get("cuda", ""), "CUPTI": cupti, later("NVIDIA driver"): driver}
    return Inventory(
        built=built,
        hardware=hardware,
        withheld=machine.withheld(["CUDA_VISIBLE_DEVICES"], nodes) if hardware else "",
        nodes=nodes,
        versions={name: version for name, version in versions.items() if version},
        facts=Facts(
            driver=driver,
            admin_only="RmProfilingAdminOnly: 1" in machine.read("/proc/driver/nvidia/params"),
            capability=max((gpu.capability for gpu in gpus), key=release_of, default=""),
            cupti=cupti,
            cupti_folder=cupti_folder,
            driver_folder=next((f for f in DRIVER_FOLDERS if machine.glob(f, "libcuda.so.1")), ""),
            is_listed=bool(gpus),
            tool_error=tool_error,
            is_jetson=is_jetson,
        ),
    )


def component_versions(seen: Snapshot) -> dict[str, str]:
    """A log's own "CUDA Version" is often that of nvidia-smi, so only torch's version is read."""
    found = seen.inventory("cuda").versions
    return {
        "cuda": found.get("CUDA") or cuda_of_build(seen.variant),
        "cupti": found.get("CUPTI") or seen.version("CUPTI") or "",
        "nvidia-driver": found.get(later("NVIDIA driver"), ""),
    }


def is_call(event: Event) -> bool:
    categories = ("cuda_runtime", "cuda_driver", "runtime")
    return event.category in categories and event.name.startswith("cu")


def role_of(event: Event) -> EventRole | None:
    if event.category == "cuda_profiler_range":
        return "counters"
    if re.match(r"aten::_?cudnn_(convolution|batch_norm|rnn$|attention)", event.name):
        return "device-operator"
    return role_of_call(event.name) if is_call(event) else None


CUDA = Backend(
    name="cuda",
    device="cuda",
    activity="CUDA",
    inventory=collect_inventory,
    build=Build(is_default=True),
    variables=(
        "CUDA_HOME",
        "TEARDOWN_CUPTI",
        "DISABLE_CUPTI_LAZY_REINIT",
        "CUDA_INJECTION64_PATH",
        "CUDA_MODULE_LOADING",
    ),
    masks=(*MASKS, "CUDA_MPS_*"),
    packages=(
        *("nvidia-cuda-cupti*", "cuda-cupti", "nvidia-cuda-runtime*", "cuda-cudart", "cudatoolkit"),
        *("nvidia-cublas*", "nvidia-cudnn*", "cudnn", "nvidia-nccl*", "nccl", "nvidia-nvshmem*"),
        "nvidia-nvtx*",
    ),
    tools=("nvcc",),
    libraries=("libcupti*", "libcuda.so*", "libcudart*"),
    probe=Path(__file__).with_name("probe.py"),
    # Without the driver's library, torch counts no device and prints no message.
    questions=lambda seen: {"driver": {}} if seen.sees_none("cuda") else {},
    role_of=role_of,
    telling_args=("registers per thread",),
    can_be_paused=True,
    loss_causes=loss_causes,
    owns_trace=lambda keys, events: (
        "cupti_version" in keys
        or any(is_call(event) or "registers per thread" in event.args for event in events)
    ),
    components=components_of(__name__),
    log_names={"CUPTI": ("cupti", *(f"nvidia-cuda-cupti{end}" for end in ("", "-cu11", "-cu12")))},
    component_versions=component_versions,
    comes_with=comes_with,
    foreign_words=("cupti_tracer.cc", "cupti_error_manager.cc", "cupti_collector.cc"),  # of XLA
)
