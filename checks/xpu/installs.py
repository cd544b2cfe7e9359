"""Remedies that install or remove a part of Intel's software."""

import re

from profdoctor.extend import (
    Remedy,
    Snapshot,
    conda_install,
    first_good_release,
    install,
    install_torch,
    is_known_bad,
    system_install,
    uninstall,
)

from .clues import ipex_variant, is_xpu_build, loaded_path, on_windows, required_pti
from .facts import FIRST_WITHOUT_IPEX, IPEX, IPEX_INDEX, PTI_WITHOUT_CORE

LOADER_PACKAGES = {"apt": ["libze1"], "zypper": ["level-zero"], "pacman": ["level-zero-loader"]}
DRIVER_PACKAGES = {
    "apt": ["libze-intel-gpu1"],
    "zypper": ["intel-level-zero-gpu"],
    "pacman": ["intel-compute-runtime"],
}
# Fedora has its own packages. For RHEL and its rebuilds, the packages come from Intel's repository.
LIKE_RHEL = re.compile(r"Red Hat|Rocky|Alma|CentOS|Oracle")
DRIVER_GUIDE = "https://dgpu-docs.intel.com"
WINDOWS_DRIVER = "https://www.intel.com/content/www/us/en/download/785597/intel-arc-iris-xe-graphics-windows.html"


def _dnf_packages(seen: Snapshot, fedora: str, rhel: str) -> dict[str, list[str]]:
    if LIKE_RHEL.search(seen.host.distribution):
        return {"dnf": [rhel]}
    return {"dnf": [fedora]} if "Fedora" in seen.host.distribution else {}


def install_loader(seen: Snapshot, reinstall: bool = False) -> Remedy:
    if on_windows(seen):
        return install_driver(seen)
    what = "Level Zero loader, 1.21.1 or later, with its tracing layer"
    prefix, in_use = seen.python.prefix, loaded_path(seen, "libze_loader")
    if seen.python.manager == "conda" and (not in_use or in_use.startswith(prefix)):
        force = ["--force-reinstall"] if reinstall else []
        return conda_install(
            seen, f"Install the {what}.", *force, "-c", "conda-forge", "level-zero>=1.21.1"
        )
    text = (
        f"Install the {what}. If your distribution has none, or an older one, add Intel's "
        f"repository first: {DRIVER_GUIDE}"
    )
    packages = LOADER_PACKAGES | _dnf_packages(seen, fedora="oneapi-level-zero", rhel="level-zero")
    return system_install(seen, text, packages, reinstall)


def install_driver(seen: Snapshot) -> Remedy:
    if on_windows(seen):
        text = (
            "Install Intel's current graphics driver, which includes ze_loader.dll and "
            f"ze_tracing_layer.dll: {WINDOWS_DRIVER}"
        )
        return Remedy(text, needs_admin=True)
    text = (
        "Install Intel's current GPU driver (compute runtime). For its repository, see "
        f"{DRIVER_GUIDE}"
    )
    packages = DRIVER_PACKAGES | _dnf_packages(
        seen, fedora="intel-level-zero", rhel="intel-level-zero-gpu"
    )
    return system_install(seen, text, packages)


def install_pti(seen: Snapshot, version: str, text: str = "") -> Remedy:
    """Skip the dependencies, because those of 1.2.0 would replace the runtime that torch pins."""
    text = text or f"Install intel-pti {version}."
    return install(seen, text, "--force-reinstall", "--no-deps", f"intel-pti=={version}")


def install_required_pti(seen: Snapshot) -> Remedy:
    wanted = required_pti(seen)
    if not wanted:
        return Remedy(
            "Install the intel-pti that this torch requires. `pip check` shows which version that "
            "is."
        )
    if is_known_bad(seen, "intel-pti", wanted):
        wanted = first_good_release(seen, "intel-pti", wanted)
    lacks_core = wanted in PTI_WITHOUT_CORE and not on_windows(seen)
    return install_pti(seen, "0.12.3" if lacks_core else wanted)


def remove_ipex(seen: Snapshot) -> Remedy | None:
    """Return None unless it is certain that the XPU does not depend on IPEX."""
    if ipex_variant(seen) == "cpu":
        return uninstall(seen, "Remove IPEX. Its CPU build does nothing for an Intel GPU.", IPEX)
    if is_xpu_build(seen) and seen.release("torch") >= FIRST_WITHOUT_IPEX:
        return uninstall(seen, "Remove IPEX. This torch has its own XPU support.", IPEX)
    return None


def install_xpu_torch(seen: Snapshot) -> Remedy:
    """Install a build that has XPU support and the XPU profiler on every operating system."""
    text = "Install the XPU build of torch 2.7 or later."
    if seen.version(IPEX):
        text += " That build does not need IPEX, so you can uninstall IPEX afterwards."
    return install_torch(seen, text, ">=2.7", "xpu")


def install_torch_of_ipex(seen: Snapshot) -> Remedy:
    release = seen.release(IPEX)[:2]
    wanted = ".".join(map(str, release))
    text = f"Install torch {wanted}, which this IPEX was built for."
    if ipex_variant(seen) != "xpu":
        return install_torch(seen, text, f"=={wanted}.*")
    if release >= (2, 6):
        return install_torch(seen, text, f"=={wanted}.*", "xpu")
    return Remedy(f"{text} IPEX needs Intel's own build of torch, from {IPEX_INDEX}")
