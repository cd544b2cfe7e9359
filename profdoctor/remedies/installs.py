"""Remedies that install something, spelled for whatever manages the target. None is ever run."""

from collections.abc import Mapping, Sequence

from ..model.report import Remedy
from ..model.snapshot import Snapshot
from ..model.system import DeviceNode
from .shell import command

TORCH_INDEX = "https://download.pytorch.org/whl"


def run(seen: Snapshot, text: str, *words: str, needs_admin: bool = False) -> Remedy:
    """A remedy of one command, quoted for the user's shell."""
    sudo = ["sudo"] if needs_admin and not seen.host.is_admin else []
    return Remedy(text, [command([*sudo, *words], seen.host.shell)], needs_admin)


def _pip(seen: Snapshot, text: str, verb: str, arguments: Sequence[str]) -> Remedy:
    python, shell = seen.python.executable or "python", seen.host.shell
    if seen.python.manager == "uv":
        lines = [["uv", "pip", verb, "--python", python, *arguments]]
    else:
        lines = [[python, "-m", "pip", verb, *arguments]]
    if seen.python.manager == "none":
        lines.insert(0, [python, "-m", "ensurepip"])
    return Remedy(text, [command(line, shell) for line in lines])


def _conda_owns(seen: Snapshot, package: str) -> bool:
    return package in seen.packages and seen.packages[package].installer == "conda"


def install(seen: Snapshot, text: str, *arguments: str) -> Remedy:
    """Install Python distributions. The arguments are pip's."""
    return _pip(seen, text, "install", arguments)


def conda_install(seen: Snapshot, text: str, *arguments: str) -> Remedy:
    return run(seen, text, "conda", "install", "-p", seen.python.prefix, *arguments)


def uninstall(seen: Snapshot, text: str, package: str) -> Remedy:
    if _conda_owns(seen, package):
        return run(seen, text, "conda", "remove", "-p", seen.python.prefix, package)
    return _pip(seen, text, "uninstall", [package])


def install_torch(seen: Snapshot, text: str, wanted: str = "", variant: str = "") -> Remedy:
    """Install torch again, or the release `wanted` (">=2.7"), keeping or choosing the variant.

    Where the variant is not known there is no command: a plain `pip install torch` might swap
    the build for another.
    """
    version = (seen.version("torch") or "").partition("+")[0]
    if _conda_owns(seen, "torch") and not variant:
        spec = f"pytorch{wanted or '==' + version}"
        return conda_install(seen, text, *([] if wanted else ["--force-reinstall"]), spec)
    index = variant or seen.variant
    if not index:
        return Remedy(f"{text} Take it from where this build came from, to keep its variant.")
    if variant:  # another build: its release may differ, and it brings its own dependencies
        arguments = ["--force-reinstall", f"torch{wanted}"]
    elif wanted:
        arguments = [f"torch{wanted}"]
    else:
        arguments = ["--force-reinstall", "--no-deps", f"torch=={version}"]
        index = f"nightly/{index}" if ".dev" in version else index
    return install(seen, text, *arguments, "--index-url", f"{TORCH_INDEX}/{index}")


def system_install(
    seen: Snapshot, text: str, packages: Mapping[str, Sequence[str]], again: bool = False
) -> Remedy:
    """Install system packages, given by package manager: apt, dnf, zypper or pacman."""
    manager = seen.host.package_manager
    if manager not in packages:
        return Remedy(text, needs_admin=True)
    verbs = {
        "apt": ["install", "--reinstall"] if again else ["install"],
        "dnf": ["reinstall"] if again else ["install"],
        "zypper": ["install", "--force"] if again else ["install"],
        "pacman": ["-S"],
    }
    return run(seen, text, manager, *verbs[manager], *packages[manager], needs_admin=True)


def join_group(seen: Snapshot, node: DeviceNode) -> Remedy:
    """For a device node whose permissions keep the user out."""
    if node.group in ("", "root") or seen.host.container:
        text = f"Give this user read and write access to {node.path}"
        hint = (
            f"; for a container, start it with --group-add {node.group}"
            if seen.host.container
            else ""
        )
        return Remedy(f"{text}{hint}.", needs_admin=True)
    add = command(["sudo", "usermod", "-aG", node.group], seen.host.shell)
    return Remedy(f"Join the group {node.group}, then log in again.", [f'{add} "$USER"'], True)


def pin(seen: Snapshot, package: str, dependency: str) -> str | None:
    """What `package` asks of `dependency` on this system, such as "==0.17.0"."""
    if package not in seen.packages or not seen.packages[package].requires:
        return None
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import canonicalize_name

    host = seen.host
    system = {
        "platform_system": host.system,
        "platform_machine": host.machine,
        "sys_platform": "win32" if host.system == "Windows" else host.system.lower(),
        "extra": "",
    }
    for line in seen.packages[package].requires:
        try:
            wanted = Requirement(line)
        except InvalidRequirement:
            continue
        applies = wanted.marker is None or wanted.marker.evaluate(system)
        if applies and canonicalize_name(wanted.name) == dependency:
            return str(wanted.specifier) or None
    return None
