"""Remedies that change the system, often as its administrator. They are never run."""

from collections.abc import Mapping, Sequence

from ...cases.case import Case
from ...language import tr
from ...model.report import Remedy
from ...model.system import DeviceNode
from .shell import command


def run(seen: Case, text: str, *words: str, needs_admin: bool = False) -> Remedy:
    """A remedy of one command, quoted for the user's shell."""
    needs_sudo = not seen.host.is_admin and seen.host.system != "Windows"
    sudo = ["sudo"] if needs_admin and needs_sudo else []
    return Remedy(text, [command([*sudo, *words], seen.host.shell)], needs_admin)


def system_install(
    seen: Case, text: str, packages: Mapping[str, Sequence[str]], again: bool = False
) -> Remedy:
    """Install system packages. `packages` has their names for apt, dnf, zypper or pacman."""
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


def join_group(seen: Case, node: DeviceNode) -> Remedy:
    """Give the user access to a device node whose permissions deny it."""
    if seen.host.is_admin:  # no group can help
        text = tr(
            "Even root may not open {path} here, which is usual in a rootless container. On "
            "the host, give the user who starts the container read and write access to it.",
            path=node.path,
        )
        return Remedy(text, needs_admin=True)
    if node.group in ("", "root") or seen.host.container:
        text = tr("Give this user read and write access to {path}", path=node.path)
        if seen.host.container and node.group:
            text += tr("; for a container, start it with --group-add {group}", group=node.group)
        return Remedy(f"{text}.", needs_admin=True)
    add = command(["sudo", "usermod", "-aG", node.group], seen.host.shell)
    return Remedy(
        tr("Join the group {group}, then log in again.", group=node.group),
        [f'{add} "$USER"'],
        needs_admin=True,
    )
