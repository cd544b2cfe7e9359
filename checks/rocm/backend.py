"""Take stock of a ROCm stack."""

from profdoctor.extend import Backend, Build, Event, Inventory, Machine

AMD = 0x1002
MASKS = ("HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
TRACER_KEYS = {"roctracer_version", "rocprofiler-sdk_version"}


def take_stock(machine: Machine) -> Inventory:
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


ROCM = Backend(
    name="rocm",
    device="cuda",
    activity="CUDA",
    inventory=take_stock,
    build=Build(),
    variables=(
        "ROCM_PATH",
        "HSA_OVERRIDE_GFX_VERSION",
        "HSA_TOOLS_LIB",
        "ROCPROFILER_QUEUE_INTERPOSITION",
    ),
    masks=MASKS,
    tracer_variables=("ROCPROFILER_REGISTER_LIBRARY",),
    packages=("rocm", "rocm-sdk-core"),
    libraries=("libamdhip64*", "libroctracer*", "librocprofiler-sdk*"),
    is_launch=lambda event: is_call(event) and "Launch" in event.name,
    owns_trace=lambda keys, events: bool(TRACER_KEYS & set(keys)) or any(map(is_call, events)),
)
