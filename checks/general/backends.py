"""The CPU, and the accelerators that need no more than the general trial."""

from profdoctor.extend import Backend, Inventory, Machine

CPU = Backend(
    name="cpu",
    device="cpu",
    activity="CPU",
    variables=(
        *("PATH", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "LD_PRELOAD", "LOADEDMODULES"),
        *("TMPDIR", "TEMP", "TMP", "TORCHINDUCTOR_CACHE_DIR", "TORCH_DEVICE_BACKEND_AUTOLOAD"),
        *("KINETO_*", "ENABLE_PYTORCH_EXECUTION_TRACE*"),
    ),
    packages=("torch", "pytorch"),
    libraries=("libtorch_cpu.so", "libstdc++.so*"),
    trial_environment={"KINETO_LOG_LEVEL": "1"},  # otherwise it hides its own warnings
    log_names={"torch": ("torch", "pytorch")},
)

HPU = Backend(
    name="hpu",
    device="hpu",
    activity="HPU",
    variables=("HABANA_PROFILE",),
    masks=("HABANA_VISIBLE_*",),
    packages=("habana-torch-plugin",),
    is_kernel=None,
    owns_trace=lambda keys, events: any(event.category == "hpu_op" for event in events),
)

MTIA = Backend(
    name="mtia",
    device="mtia",
    activity="MTIA",
    is_kernel=lambda event: event.category == "mtia_ccp_events",
    is_launch=lambda event: event.category == "mtia_runtime" and "launch" in event.name.lower(),
    owns_trace=lambda keys, events: any(event.category.startswith("mtia_") for event in events),
)


def _apple_gpu(machine: Machine) -> Inventory:
    is_apple = (machine.host.system, machine.host.machine) == ("Darwin", "arm64")
    return Inventory(hardware=["Apple GPU"] if is_apple else [])


MPS = Backend(name="mps", device="mps", activity=None, inventory=_apple_gpu)
