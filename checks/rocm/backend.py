"""The ROCm backend: its inventory, and how to read its traces."""

import re
from collections.abc import Mapping

from profdoctor.extend import (
    Backend,
    Build,
    Event,
    EventRole,
    Inventory,
    LossPattern,
    Machine,
    Snapshot,
    Trace,
    codes_of,
    components_of,
    release_of,
    role_of_call,
    words_of,
)

say = words_of(__name__)

AMD = 0x1002
MASKS = ("HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
TRACER_KEYS = {"roctracer_version", "rocprofiler-sdk_version"}
LOWEST_LIMIT_ON_EVENTS = 1_000_000
FIRST_WITH_NEWER_TRACER = (2, 12)  # the first torch whose Kineto can use rocprofiler-sdk


def loss_causes(trace: Trace, pattern: LossPattern) -> list[str]:
    if pattern == "graphs":
        return [say("replays-dropped"), say("streams-of-graphs-dropped")]
    if pattern == "end":
        is_long = trace.runtime_calls + trace.tasks > LOWEST_LIMIT_ON_EVENTS / 2
        return [say("limit-reached")] if is_long else []
    return [] if pattern == "start" else [say("lossy-release")]


def rocm_of_build(torch: str) -> str:
    """AMD's own wheels have more after it, as in 2.9.1+rocm7.2.1.lw.gitff65f5bc."""
    numbers = re.search(r"\+rocm(\d+(?:\.\d+)+)", torch)
    return numbers[1] if numbers else ""


def component_versions(seen: Snapshot) -> dict[str, str]:
    """roctracer is named by its release of ROCm. It is unknown if the newer tracer is in use."""
    found = seen.inventory("rocm").versions.get("ROCm")
    rocm = found or rocm_of_build(seen.version("torch") or "") or seen.version("ROCm") or ""
    is_loaded = any(trial.library("librocprofiler-sdk") for trial in seen.trials_of("rocm"))
    has_newer_tracer = is_loaded or seen.release("torch") >= FIRST_WITH_NEWER_TRACER
    return {"rocm": rocm, "roctracer": "" if has_newer_tracer else rocm}


def comes_with(versions: Mapping[str, str]) -> dict[str, str]:
    if "rocm" not in versions and "torch" not in versions:
        return {}
    rocm = versions.get("rocm", "").partition("-")[0] or rocm_of_build(versions["torch"])
    has_newer_tracer = release_of(versions.get("torch", "")) >= FIRST_WITH_NEWER_TRACER
    return {"rocm": rocm, "roctracer": "" if has_newer_tracer else rocm}


def collect_inventory(machine: Machine) -> Inventory:
    build = machine.torch.build if machine.torch else {}
    # Instinct cards are of the accelerator class, not the display class.
    gpus = [gpu for gpu in machine.pci(AMD) if gpu.is_display or gpu.driver == "amdgpu"]
    if "hip" not in build and not gpus:
        return Inventory()
    nodes = machine.nodes("dxg" if machine.host.wsl else "kfd")
    versions = {
        "ROCm": build.get("rocm", ""),
        "HIP": build.get("hip", ""),
        "amdgpu": machine.read("/sys/module/amdgpu/version").strip(),
    }
    return Inventory(
        built="hip" in build,
        hardware=[gpu.name or f"AMD GPU {gpu.id:#06x}" for gpu in gpus],
        withheld=machine.withheld(MASKS, nodes) if gpus else "",
        nodes=nodes + machine.nodes("dri/renderD*"),
        versions={name: version for name, version in versions.items() if version},
    )


def is_call(event: Event) -> bool:
    return event.category in ("cuda_runtime", "runtime") and event.name.startswith("hip")


def role_of(event: Event) -> EventRole | None:
    if event.name.startswith("aten::miopen_"):
        return "device-operator"
    return role_of_call(event.name) if is_call(event) else None


ROCM = Backend(
    name="rocm",
    device="cuda",
    activity="CUDA",
    inventory=collect_inventory,
    build=Build(),
    variables=(
        "ROCM_PATH",
        "HSA_OVERRIDE_GFX_VERSION",
        "HSA_TOOLS_LIB",
        "ROCPROFILER_QUEUE_INTERPOSITION",
    ),
    masks=MASKS,
    tracer_variables=("ROCPROFILER_REGISTER_LIBRARY",),
    packages=("rocm", "rocm-sdk-*", "rccl"),
    libraries=("libamdhip64*", "libroctracer*", "librocprofiler-sdk*"),
    role_of=role_of,
    has_shared_lanes=True,
    can_be_paused=True,
    loss_causes=loss_causes,
    owns_trace=lambda keys, events: bool(TRACER_KEYS & set(keys)) or any(map(is_call, events)),
    components=components_of(__name__),
    codes=codes_of(__name__),
    log_names={"ROCm": ("rocm",)},
    component_versions=component_versions,
    comes_with=comes_with,
)
