"""What a backend's inventory may ask of the machine. It only reads."""

import contextlib
import errno
import fnmatch
import glob
import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol

from ..language import later, tr
from ..model.system import DeviceNode, Host, Package, Python, Torch
from .elf import links_of
from .remedies.shell import path_separator

DISPLAY_ADAPTERS = r"SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}"
SYSTEM_LIBRARIES = ("/usr/lib/*-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/local/lib")


class Installed(Protocol):
    def files(self) -> list[Path]:
        """The libraries that the package installed."""


@dataclass(frozen=True)
class PciDevice:
    id: int
    is_display: bool
    driver: str = ""  # the kernel module; on Windows, the driver's version
    name: str = ""


@dataclass(frozen=True)
class Machine:
    host: Host
    python: Python
    torch: Torch | None
    packages: Mapping[str, Package]
    environment: Mapping[str, str]
    _distributions: Mapping[str, Installed] = field(default_factory=dict)
    _run: Callable[[Sequence[str]], str | None] = lambda argv: None

    def read(self, path: str | Path) -> str:
        """A file's text; empty if it cannot be read."""
        return read_text(path)

    def glob(self, folder: str | Path, pattern: str) -> list[str]:
        """The paths under `folder`, which is taken literally, that match `pattern`."""
        if not re.fullmatch(r"\w[\w.+-]*\*[\w.*]*", pattern):
            return sorted(glob.glob(os.path.join(glob.escape(str(folder)), pattern)))
        # The large folders of libraries are searched for many names, so each is listed once.
        if (folder := str(folder)) not in self._listings:
            self._listings[folder] = []
            with contextlib.suppress(OSError, ValueError):
                self._listings[folder] = sorted(os.listdir(folder or os.curdir))
        names = fnmatch.filter(self._listings[folder], pattern)
        return [os.path.join(folder, name) for name in names]

    @cached_property
    def _listings(self) -> dict[str, list[str]]:
        return {}

    def links(self, library: str) -> list[str]:
        """The libraries that an ELF library needs."""
        return links_of(Path(library))

    def contains(self, path: str, text: str) -> bool:
        """Whether a file of any size contains this text."""
        try:
            with open(path, "rb") as file:
                wanted, carried = text.encode(), b""
                while block := file.read(1 << 20):
                    if wanted in carried + block:
                        return True
                    carried = block[-len(wanted) :]
        except OSError:
            pass
        return False

    def libraries_of(self, package: str) -> list[str]:
        """The libraries that a distribution installed, whether or not they are still there."""
        found = self._distributions.get(package)
        return [str(path) for path in found.files()] if found else []

    def search_path(self, variable: str) -> list[str]:
        return [e for e in self.environment.get(variable, "").split(path_separator(self.host)) if e]

    def find_library(self, pattern: str) -> list[str]:
        """Its copies on the library path, then in the environment's and the system's folders."""
        copies: dict[str, str] = {}
        for path in (
            path for folder in self._library_folders for path in self.glob(folder, pattern)
        ):
            copies.setdefault(os.path.realpath(path), path)
        return list(copies.values())

    @cached_property
    def _library_folders(self) -> list[str]:
        if self.host.system == "Windows":
            system = os.path.join(self.environment.get("SYSTEMROOT", r"C:\Windows"), "System32")
            folders = [os.path.join(self.python.prefix, "Library", "bin"), system]
            folders += self.search_path("PATH")
        else:
            configured = "\n".join(map(self.read, self.glob("/etc/ld.so.conf.d", "*.conf")))
            folders = [*self.search_path("LD_LIBRARY_PATH"), f"{self.python.prefix}/lib"]
            folders += re.findall(r"^/\S+", configured, re.MULTILINE)
            folders += [found for each in SYSTEM_LIBRARIES for found in self.glob("/", each[1:])]
        return list(dict.fromkeys(folders))

    def which(self, program: str) -> str:
        return shutil.which(program, path=self.environment.get("PATH", "")) or ""

    def run(self, program: str, *arguments: str) -> str | None:
        """What a vendor's tool prints; None if it is not on PATH or never answers."""
        path = self.which(program)
        return self._run([path, *arguments]) if path else None

    def pci(self, vendor: int) -> list[PciDevice]:
        if self.host.system == "Windows":
            return _display_adapters(vendor)
        devices = []
        for folder in self.glob("/sys/bus/pci/devices", "*"):
            if self.read(f"{folder}/vendor").strip() == f"{vendor:#06x}":
                driver = re.search(r"^DRIVER=(.*)", self.read(f"{folder}/uevent"), re.MULTILINE)
                number = int(self.read(f"{folder}/device").strip() or "0", 16)
                is_display = self.read(f"{folder}/class").startswith("0x03")
                devices.append(PciDevice(number, is_display, driver[1] if driver else ""))
        return devices

    def nodes(self, *patterns: str) -> list[DeviceNode]:
        """The device nodes under /dev that match, and whether this process may open them."""
        return [_node(path) for pattern in patterns for path in self.glob("/dev", pattern)]

    def withheld(self, masks: Sequence[str], nodes: Sequence[DeviceNode]) -> str:
        """Why hardware that is there is hidden from this process; empty if it is not."""
        for name in masks:
            if self.environment.get(name, "0").strip().lower() in ("", "-1", "none", "nodevfiles"):
                return tr("{name}={value} hides it", name=name, value=self.environment[name])
        if nodes and all(node.access == "blocked" for node in nodes):
            return later("a cgroup blocks its device nodes")
        if not nodes and self.host.container and not self.host.wsl:
            return later("this container was given none of its device nodes")
        return ""


def read_text(path: str | Path) -> str:
    """A small file's text; empty if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read(1 << 22).decode("utf-8-sig", "replace")
    except OSError:
        return ""


def _node(path: str) -> DeviceNode:
    refusal = _refusal(path)
    if not refusal:
        return DeviceNode(path, "open")
    return DeviceNode(path, "blocked" if refusal == errno.EPERM else "denied", _group(path))


def _refusal(path: str) -> int:
    """The error of access(2). It asks the cgroup too, and unlike open(2) starts no driver."""
    import ctypes

    if sys.platform != "linux":
        return 0
    refused = ctypes.CDLL(None, use_errno=True).access(os.fsencode(path), os.R_OK | os.W_OK)
    return ctypes.get_errno() if refused else 0


def _group(path: str) -> str:
    if sys.platform == "win32":
        return ""
    import grp

    try:
        number = os.stat(path).st_gid
    except OSError:
        return ""
    try:
        return grp.getgrgid(number).gr_name
    except KeyError:
        return str(number)


def _display_adapters(vendor: int) -> list[PciDevice]:
    adapters: list[PciDevice] = []
    if sys.platform == "win32":
        import winreg

        for number in range(16):
            try:
                path = rf"{DISPLAY_ADAPTERS}\{number:04}"
                with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
                    names = ("MatchingDeviceId", "DriverVersion", "DriverDesc")
                    match, version, name = (str(winreg.QueryValueEx(key, n)[0]) for n in names)
            except OSError:
                continue
            if found := re.search(rf"ven_{vendor:04x}&dev_([0-9a-f]{{4}})", match, re.IGNORECASE):
                adapters.append(PciDevice(int(found[1], 16), True, version, name))
    return adapters
