"""The facts about a machine that a maintainer would otherwise have to ask for."""

from ..language import tr
from ..model.snapshot import Snapshot

Rows = dict[str, str]


def system_rows(seen: Snapshot) -> Rows:
    host = seen.host
    rows = {
        tr("OS"): host.distribution or host.system,
        tr("Kernel"): host.release,
        tr("Architecture"): host.machine,
        tr("C library"): host.libc,
        "CPU": host.cpu,
        tr("CPU threads"): str(host.cpu_count or ""),
        tr("Container"): host.container,
        "Python": seen.python.version,
        **host.tools,
    }
    if seen.torch:
        rows[tr("torch debug build")] = tr("yes") if "debug" in seen.torch.build else tr("no")
        rows |= {f"torch.version.{k}": v for k, v in seen.torch.build.items() if k != "debug"}
    for name, inventory in seen.backends.items():
        rows[tr("{name} hardware", name=name)] = _counted(inventory.hardware)
        rows |= {tr(k): v for k, v in inventory.versions.items() if k not in seen.packages}
    return {name: value for name, value in rows.items() if value}


def package_rows(seen: Snapshot) -> Rows:
    return {
        name: f"{package.version} (conda)" if package.installer == "conda" else package.version
        for name, package in seen.packages.items()
    }


def _counted(devices: list[str]) -> str:
    counts = {device: devices.count(device) for device in devices}
    return ", ".join(f"{n} x {device}" if n > 1 else device for device, n in counts.items())
