"""The XPU backend: collect the inventory of Intel's software, and choose what to ask it."""

import math
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from profdoctor.extend import (
    Backend,
    Build,
    Component,
    Event,
    EventRole,
    Inventory,
    LossPattern,
    Machine,
    Snapshot,
    Trace,
    Trial,
    codes_of,
    components_of,
    release_of,
    role_of_call,
    words_of,
)

from .clues import failed_in_pti, needs_a_cause
from .facts import DRIVER, IPEX, PTI_OF_TORCH, RESULTS, Facts

say = words_of(__name__)

INTEL = 0x8086
MASKS = ("ZE_AFFINITY_MASK", "ONEAPI_DEVICE_SELECTOR")
# For each library, its name on Linux and on Windows.
LIBRARY_NAMES = {
    "front": ("libpti_view.so*", "pti_view*.dll"),
    "loader": ("libze_loader.so.1", "ze_loader.dll"),
    "layer": ("libze_tracing_layer.so.1", "ze_tracing_layer.dll"),
    "driver": ("libze_intel_gpu*.so.1", "ze_intel_gpu64.dll"),
    "ur": ("libur_loader.so.0", "ur_loader.dll"),
}
# Where PTI's core is, relative to the folder of libpti_view. Windows wheels put it under lib.
CORE_PATTERNS = (
    "libpti.so*",
    "pti/libpti.so",
    "pti/pti.dll",
    "pti.dll",
    "../lib/pti.dll",
    "../lib/pti-*.dll",
)
SYNCS_BY_DEFAULT_FROM, SYNCS_BY_DEFAULT_BELOW = (0, 12, 4), (1,)
CALLS = ("xpu_runtime", "xpu_driver")
TASKS = ("kernel", "gpu_memcpy", "gpu_memset")
# Up to PTI 0.17, only the driver's call shows a replay. Its kernels keep the ids of the capture.
REPLAY = re.compile(
    r"EnqueueCommandBuffer|CommandBufferEnqueue|EnqueueGraph|AppendCommandLists|AppendGraph"
)
# With `with_stack`, torch's own calls show the capture that PTI does not record.
CAPTURE = re.compile(r"xpu[/\\]graphs\.py\(\d+\): capture_(begin|end)$")
NATIVE_GRAPHS_FROM = (1,)  # from torch 2.14, a capture makes the calls of ordinary launches
QUEUE = "l0 queue"  # all kernels without a SYCL queue share one lane
SHOWN_PACKAGES = ("intel-pti", "intel-sycl-rt", IPEX)


def collect_inventory(machine: Machine) -> Inventory:
    torch, is_windows = machine.torch, machine.host.system == "Windows"
    ipex_variant = _ipex_variant(machine)
    has_xpu_library = bool(torch and machine.glob(torch.folder, "lib/*torch_xpu.*"))
    is_labelled_xpu = bool(torch and ("xpu" in torch.build or "+xpu" in torch.version))
    built = is_labelled_xpu or has_xpu_library or ipex_variant == "xpu"
    gpus = [device for device in machine.pci(INTEL) if device.is_display]
    hardware = [gpu.name or say("unnamed-gpu", id=gpu.id) for gpu in gpus]
    if machine.host.wsl and machine.glob("/usr/lib/wsl/drivers", "iigd*"):
        hardware = hardware or [say("gpu-through-wsl")]
    found = {
        key: machine.find_library(windows_name if is_windows else linux_name)
        for key, (linux_name, windows_name) in LIBRARY_NAMES.items()
    }
    has_packages = any(name in machine.packages for name in SHOWN_PACKAGES)
    if not (built or hardware or found["front"] or ipex_variant or has_packages):
        return Inventory()

    front = _find_front(machine, found["front"])
    nodes = machine.nodes("dxg" if machine.host.wsl else "dri/renderD*")
    versions = {
        name: machine.packages[name].version for name in SHOWN_PACKAGES if name in machine.packages
    }
    versions[DRIVER] = gpus[0].driver if gpus and is_windows else _file_version(found["driver"])
    versions["Level Zero"] = _file_version(found["loader"])
    withheld = ""
    if hardware:
        withheld = machine.withheld(["ONEAPI_DEVICE_SELECTOR"], nodes)
        withheld = withheld or _hidden_by_mask(machine, len(gpus))
    library_folder = os.path.join("Library", "bin") if is_windows else "lib"
    return Inventory(
        built=built,
        hardware=hardware,
        withheld=withheld,
        nodes=nodes,
        versions={name: version for name, version in versions.items() if version},
        facts=Facts(
            has_profiler=_has_profiler(machine) if built else None,
            has_xpu_library=has_xpu_library,
            ipex_variant=ipex_variant,
            libraries=os.path.join(machine.python.prefix, library_folder),
            front=front,
            core=_find_core(machine, front) if front else "",
            loaders=found["loader"],
            layers=found["layer"],
            drivers=found["driver"],
            oneapi=_oneapi_installs(machine),
            ur_loader=found["ur"][0] if found["ur"] else "",
        ),
    )


def _find_front(machine: Machine, on_search_path: list[str]) -> str:
    """Find libpti_view. The one in the package intel-pti is preferred."""
    for path in machine.libraries_of("intel-pti"):
        if "pti_view" in path and os.path.exists(path):
            return path
    return on_search_path[0] if on_search_path else ""


def _find_core(machine: Machine, front: str) -> str:
    for pattern in CORE_PATTERNS:
        if paths := machine.glob(os.path.dirname(front), pattern):
            return os.path.normpath(paths[0])
    return ""


def _hidden_by_mask(machine: Machine, gpus: int) -> str:
    """Say which variable hides all GPUs, if one does. An empty variable hides nothing."""
    mask = machine.environment.get("ZE_AFFINITY_MASK", "")
    numbers = [entry.partition(".")[0].strip() for entry in mask.split(",")]
    # A card with two tiles can count as two devices. WSL does not show the GPUs on the PCI bus,
    # so there any index may be valid.
    limit = 2 * gpus if gpus else math.inf
    if mask and not any(number.isdecimal() and int(number) < limit for number in numbers):
        return say("hidden-by", variable="ZE_AFFINITY_MASK", value=mask)
    selector = machine.environment.get("ONEAPI_DEVICE_SELECTOR", "")
    selects_gpu = re.search(r"(^|;) *(level_zero|\*):(?!cpu)", selector)
    if selector and not selects_gpu and "!" not in selector:
        return say("hidden-by", variable="ONEAPI_DEVICE_SELECTOR", value=selector)
    return ""


def _ipex_variant(machine: Machine) -> str:
    """Read the variant from files, as importing an IPEX that does not match torch ends Python."""
    package = machine.packages.get(IPEX)
    if package is None:
        return ""
    folder = Path(package.folder, "intel_extension_for_pytorch")
    if machine.glob(folder, "*/*intel-ext-pt-gpu*"):
        return "xpu"  # a build from source has a commit in place of the variant
    source = machine.read(folder / "_version.py")
    variant = re.search(r"\+(cpu|xpu)", package.version + source)
    return variant[1] if variant else ""


def _has_profiler(machine: Machine) -> bool | None:
    if machine.torch is None:
        return None
    folder = os.path.join(machine.torch.folder, "lib")
    if machine.host.system == "Windows":
        libraries = machine.glob(folder, "torch_*.dll")
        return any(machine.contains(path, "pti_view") for path in libraries) if libraries else None
    links = [name for path in machine.glob(folder, "lib*torch*.so") for name in machine.links(path)]
    return any(name.startswith("libpti_view") for name in links) if links else None


def _file_version(paths: list[str]) -> str:
    version = re.search(r"\.so\.(\d+\.[\d.]+)$", os.path.realpath(paths[0])) if paths else None
    return version[1] if version else ""


def _oneapi_installs(machine: Machine) -> list[str]:
    roots = [machine.environment.get("ONEAPI_ROOT", ""), "/opt/intel/oneapi"]
    roots += [
        os.path.join(machine.host.home, "intel", "oneapi"),
        r"C:\Program Files (x86)\Intel\oneAPI",
    ]
    return sorted({path for root in roots if root for path in machine.glob(root, "compiler/20*")})


def questions(seen: Snapshot) -> dict[str, dict[str, Any]]:
    """Question the same library files that the failed trial loaded, if it loaded them."""
    if not needs_a_cause(seen):
        return {}
    facts, failed = seen.facts("xpu", Facts), seen.failure("xpu")
    front = failed.library("libpti_view") if failed else None
    front = front or facts.front
    loader = failed.library("libze_loader") if failed else None
    # A folder with a colon cannot be on a search path. The colon of a Windows drive is allowed.
    folder = "" if ":" in facts.libraries[2:] else facts.libraries
    asked: dict[str, dict[str, Any]] = {
        "loader": {"mapped": loader, "found": facts.loaders[:1], "folder": folder}
    }
    if front:
        asked["pti"] = {"front": front, "loader": loader, "folder": folder}
    return asked


def cpu_proof(seen: Snapshot) -> Trial | None:
    """An XPU trial that passed, which shows that the CPU can be profiled too.

    PTI can fail in a CPU-only profile, which never uses the XPU first, and work in other profiles.
    """
    passed = [trial for trial in seen.trials_of("xpu") if trial.passed]
    return passed[0] if passed and failed_in_pti(seen.failure("cpu")) else None


def is_launch(event: Event) -> bool:
    return event.category in CALLS and "launch" in event.name.lower()


def role_of(event: Event) -> EventRole | None:
    """A launch can have a call of the runtime, one of the driver, or both with the same id."""
    if event.category == "python_function" and (call := CAPTURE.search(event.name)):
        return "capture-start" if call[1] == "begin" else "capture-end"
    if event.category not in CALLS:
        return "task" if event.category in TASKS and QUEUE in event.args else None
    if REPLAY.search(event.name):
        return "replay"
    if event.name.startswith("urCommandBufferAppend"):  # it only builds a graph
        return None
    return role_of_call(event.name)


def may_hide_captures(trace: Trace) -> bool:
    """Older releases of torch write no version of PTI."""
    return release_of(trace.releases.get("xpupti_version", "")) >= NATIVE_GRAPHS_FROM


def loss_causes(trace: Trace, pattern: LossPattern) -> list[str]:
    if pattern == "graphs":
        return [say("captured-earlier"), say("record-command-lists")]
    if pattern == "end":
        return [say("unseen-capture")]
    pti = release_of(trace.releases.get("xpupti_version", ""))
    if pti and not SYNCS_BY_DEFAULT_FROM <= pti < SYNCS_BY_DEFAULT_BELOW:
        return [say("lossy-release"), say("sync-clocks"), say("unseen-capture")]
    return [say("lossy-release"), say("unseen-capture")]


def component_versions(seen: Snapshot) -> dict[str, str]:
    found = seen.inventory("xpu").versions
    versions = {
        "level-zero": found.get("Level Zero", ""),
        "intel-gpu-driver": found.get(DRIVER, ""),
    }
    in_trace = seen.traces[0].releases.get("xpupti_version") if len(seen.traces) == 1 else ""
    return versions | {"intel-pti": in_trace} if in_trace and not seen.program else versions


def comes_with(versions: Mapping[str, str]) -> dict[str, str]:
    if "torch" not in versions:
        return {}
    return {"intel-pti": PTI_OF_TORCH.get(release_of(versions["torch"])[:2], "")}


def owns_trace(keys: Collection[str], events: Sequence[Event]) -> bool:
    return (
        "xpupti_version" in keys
        or any(event.category.startswith("xpu_") or "sycl queue" in event.args for event in events)
        or any(event.name.startswith("__xpu_profiler__") for event in events)
    )


def _components() -> list[Component]:
    """The name of any of PTI's codes from 2 on shows that a failure is the tracer's."""
    codes = {name: say("code-of-pti", code=code) for code, name in RESULTS.items() if code > 1}
    return [
        replace(each, codes=codes) if each.kind == "tracer" else each
        for each in components_of(__name__)
    ]


XPU = Backend(
    name="xpu",
    device="xpu",
    activity="XPU",
    inventory=collect_inventory,
    build=Build(variant="xpu"),
    variables=(
        *("ZE_*", "ZEL_*", "ZET_ENABLE_METRICS", "PTI_*", "PTILOG_LEVEL", "IPEX_ZE_TRACING"),
        *("ONEAPI_ROOT", "SETVARS_COMPLETED", "CMPLR_ROOT", "XPU_ENABLE_KINETO"),
    ),
    masks=MASKS,
    tracer_variables=("XPTI_*", "UR_ENABLE_LAYERS"),
    packages=(
        IPEX,
        "intel-pti",
        "intel-sycl-rt",
        "intel-cmplr-lib-*",
        "dpcpp-cpp-rt",
        "level-zero",
        "umf",
        "oneccl",
        "oneccl-bind-pt",
        "impi-rt",
    ),
    libraries=("libpti*", "libze_*", "libxptifw*", "libsycl.so*", "libur_loader*"),
    probe=Path(__file__).with_name("probe.py"),
    trial_environment={"PTILOG_LEVEL": "warn"},  # otherwise PTI hides why its core did not load
    try_cold=True,
    questions=questions,
    cpu_proof=cpu_proof,
    is_kernel=lambda event: event.category == "kernel" and event.has_duration,
    is_launch=is_launch,
    role_of=role_of,
    telling_args=("sycl queue",),
    queue=QUEUE,
    has_serial_streams=True,  # torch makes only in-order queues
    can_be_paused=True,
    may_hide_captures=may_hide_captures,
    loss_causes=loss_causes,
    owns_trace=owns_trace,
    log_names={IPEX: (IPEX, "ipex"), "intel-pti": ("intel-pti", "pti")},
    components=_components(),
    codes=codes_of(__name__),
    component_versions=component_versions,
    comes_with=comes_with,
)
