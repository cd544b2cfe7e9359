"""Remedies that install Python packages with the target's package manager. They are never run."""

import re
from collections.abc import Sequence

from ...cases.case import Case
from ...language import later, tr
from ...model.releases import release_of
from ...model.report import Remedy
from ...model.system import canonical
from .shell import command
from .system import run

MAY_REPLACE_TORCH = later("This replaces torch if the package needs another version.")
# Why a Python gets no command, by `Python.reserved_by`.
_OF_A_TOOL = later(
    "There is no command, because {tool} made this environment for one tool. If your job runs in "
    "another environment, pass the interpreter of that environment to --python."
)
_RESERVED = {
    "uv": _OF_A_TOOL,
    "pipx": _OF_A_TOOL,
    "distributor": later(
        "There is no command, because this Python is externally managed and pip refuses "
        "to change it. Use a virtual environment, and pass its interpreter to --python."
    ),
}


def pip(seen: Case, text: str, *steps: Sequence[str]) -> Remedy:
    """Make one command for each step. A step is a pip subcommand and its arguments."""
    python, shell = seen.python.executable or "python", seen.host.shell
    if (owner := seen.python.reserved_by) in _RESERVED:
        reason = tr(_RESERVED[owner], tool=owner)
        arguments = tr(", then ").join(f"`{command(step, shell)}`" for step in steps)
        return Remedy(
            tr(
                "{text} {reason} The arguments for pip are {arguments}.",
                text=text,
                reason=reason,
                arguments=arguments,
            )
        )
    if seen.python.manager == "uv":
        lines = [["uv", "pip", verb, "--python", python, *rest] for verb, *rest in steps]
    else:
        lines = [[python, "-m", "pip", *step] for step in steps]
    if seen.python.manager == "none":
        lines.insert(0, [python, "-m", "ensurepip"])
    return Remedy(text, [command(line, shell) for line in lines])


def conda_owns(seen: Case, package: str) -> bool:
    return package in seen.packages and seen.packages[package].installer == "conda"


def is_without_torch(seen: Case) -> bool:
    """Only a check can show this. A log may just not mention torch."""
    return seen.is_trial and not seen.version("torch")


def replaces_torch(seen: Case) -> str:
    version = seen.version("torch")
    return (
        tr("This replaces torch {version}.", version=version)
        if version
        else tr("This replaces torch.")
    )


def install(seen: Case, text: str, *arguments: str) -> Remedy:
    """Install Python packages. The arguments are those of `pip install`.

    pip replaces torch without asking if a package needs another version. So the command pins the
    installed torch, and pip then refuses instead. If torch cannot be pinned, the text has a
    warning.
    """
    names = [canonical(re.split(r"[^\w.-]", word)[0]) for word in arguments if word[:1].isalnum()]
    needs_torch = "--no-deps" not in arguments and any(_needs_torch(seen, n) for n in names)
    if is_without_torch(seen):
        return pip(seen, text, ["install", *arguments])
    if "torch" in names:
        text = f"{text} {replaces_torch(seen)}"
    elif needs_torch and "--force-reinstall" in arguments:
        arguments = ("--no-deps", *arguments)
    elif needs_torch and (torch_pin := _torch_pin(seen)):
        arguments = (*arguments, torch_pin)
    elif needs_torch:
        text = f"{text} {tr(MAY_REPLACE_TORCH)}"
    return pip(seen, text, ["install", *arguments])


def upgrade(seen: Case, text: str, package: str, releases: str) -> Remedy:
    """What its later releases require is not known, and many frameworks pin torch."""
    name = canonical(package)
    if not _needs_torch(seen, name):
        text = f"{text} {tr(MAY_REPLACE_TORCH)}"
    return install(seen, text, name + releases)


def _needs_torch(seen: Case, name: str) -> bool:
    """For a package that is not installed, this can only be guessed from its name."""
    requires = [line for n, each in seen.packages.items() if n == name for line in each.requires]
    return "torch" in name or any(re.match(r"torch(?![\w.-])", line) for line in requires)


def _torch_pin(seen: Case) -> str:
    """A requirement that matches the installed torch, with any variant."""
    # pip uses the metadata, which can differ from torch/version.py.
    known = seen.packages["torch"].version if "torch" in seen.packages else seen.version("torch")
    version = (known or "").partition("+")[0]
    return f"torch=={version}" if len(release_of(version)) >= 3 else ""


def conda_install(seen: Case, text: str, *arguments: str) -> Remedy:
    return run(seen, text, "conda", "install", "-p", seen.python.prefix, *arguments)


def uninstall(seen: Case, text: str, package: str) -> Remedy:
    if conda_owns(seen, package):
        return run(seen, text, "conda", "remove", "-p", seen.python.prefix, package)
    return pip(seen, text, ["uninstall", package])


def pin(seen: Case, package: str, dependency: str) -> str | None:
    """The version of `dependency` that `package` requires on this system, such as "==0.17.0"."""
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
