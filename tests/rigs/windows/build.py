"""Windows' own Python, torch and PTI, under Wine and over a stand-in Level Zero loader."""

import configparser
import os
import re
import shutil
import sys
from pathlib import Path

from ..tools import RIGS, conda_create, run
from .wine import CHINESE, WESTERN, Wine

HERE = Path(__file__).parent
SOURCE = RIGS.parent
TORCH, PTI = "2.6.0", "0.17.0"
TORCH_NEEDS = ["filelock", "fsspec", "jinja2", "networkx", "numpy", "sympy", "typing-extensions"]
ADAPTER = r"HKLM\SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}\0007"
VARIABLES = (
    r"HKCU\Environment",
    r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment",
)
ARC = {
    "MatchingDeviceId": r"PCI\VEN_8086&DEV_E20B",
    "DriverVersion": "32.0.101.6987",
    "DriverDesc": "Intel(R) Arc(TM) B580 Graphics",
}
# Wine 8 lacks the call with which psutil finds a process's program, and so the user's shell.
PSUTIL_ON_WINE = """\
import psutil._pswindows
psutil._pswindows.Process.exe = lambda self: "".join(self.cmdline()[:1])
"""


def build_windows(folder):
    wine = Wine(folder)
    _set_up_wine(wine)
    _install_python(wine)
    _install_doctor(wine)
    _install_torch(wine, wine.drive / "cpu")
    _make_xpu_build(wine, wine.drive / "xpu-without-profiler")
    _make_xpu_build(wine, wine.drive / "xpu")
    _add_pti(wine, wine.drive / "xpu")
    _compile(wine.drive / "slow_to_unload.dll", HERE / "slow_to_unload.c")
    conda_create(folder / "powershell", "powershell")


def site_of(prefix):
    return prefix / "Lib" / "site-packages"


def make_environment(wine, prefix):
    wine.must_run(wine.drive / "python" / "python.exe", "-m", "venv", "--without-pip", prefix)


def link_tree(source, destination):
    """A copy that takes no room. Replace a file in it; never write into one."""
    shutil.copytree(source, destination, copy_function=os.link, dirs_exist_ok=True)


def _set_up_wine(wine):
    (wine.folder / "locales").mkdir()  # without its locale, Wine finds no file with a foreign name
    for name in (WESTERN, CHINESE):
        run("localedef", "-i", name, "-f", "UTF-8", wine.folder / "locales" / f"{name}.UTF-8")
    for name, value in ARC.items():
        wine.must_run("reg", "add", ADAPTER, "/v", name, "/d", value, "/f")
    for key in VARIABLES:  # so that a test can give TEMP a value, as WINETEMP
        wine.must_run("reg", "delete", key, "/v", "TEMP", "/f")
    _compile(wine.drive / "windows/system32/bcryptprimitives.dll", HERE / "bcryptprimitives.c")
    drives = wine.folder / "prefix" / "dosdevices"
    (drives / "z:").unlink()  # or the files of Linux show through
    (drives / "s:").symlink_to(SOURCE)


def _install_python(wine):
    prefix = wine.drive / "python"
    conda_create(prefix, "--platform", "win-64", "python=3.11")
    # Pure packages land in Linux's layout, and Wine would confuse lib with Lib.
    shutil.rmtree(prefix / "lib")
    shutil.rmtree(prefix / "bin")


def _pip_install(folder, *requirements):
    windows = ["--platform", "win_amd64", "--python-version", "3.11", "--only-binary=:all:"]
    pip = [sys.executable, "-m", "pip", "install", "-q", "--upgrade", "--target", folder]
    run(*pip, *windows, *requirements)


def _install_doctor(wine):
    """It runs from the source, so that the rig is never out of date."""
    prefix, setup = wine.drive / "doctor", configparser.ConfigParser()
    setup.read(SOURCE / "setup.cfg")
    make_environment(wine, prefix)
    needs = setup["options"]["install_requires"].strip().splitlines()
    _pip_install(site_of(prefix), *needs, "colorama")  # pip reads markers for Linux
    (site_of(prefix) / "source.pth").write_text("S:\\\n")
    (site_of(prefix) / "sitecustomize.py").write_text(PSUTIL_ON_WINE)


def _install_torch(wine, prefix):
    make_environment(wine, prefix)
    _pip_install(site_of(prefix), "--no-deps", f"torch=={TORCH}")  # or pip adds Linux's CUDA
    _pip_install(site_of(prefix), *TORCH_NEEDS)
    for unused in (site_of(prefix) / "torch" / "lib").glob("*.lib"):  # most of its size
        unused.unlink()


def _rewrite(path, old, new):
    text = path.read_text("utf-8")
    assert old in text, path
    path.unlink()
    path.write_text(text.replace(old, new, 1), "utf-8")


def _make_xpu_build(wine, prefix):
    """The CPU build, with the label of an XPU build and a layer that gives it a device."""
    make_environment(wine, prefix)
    site = site_of(prefix)
    link_tree(site_of(wine.drive / "cpu"), site)
    _rewrite(site / "torch" / "version.py", "+cpu", "+xpu")
    shutil.copy(HERE.parent / "torch_hook.py", site)
    shutil.copy(HERE.parent / "xpu" / "layer.py", site / "xpu_layer.py")
    shutil.copy(HERE / "layer.py", site / "rig_layer.py")
    (site / "rig.pth").write_text("import torch_hook; torch_hook.after_torch('rig_layer')\n")


def _add_pti(wine, prefix):
    site, unpacked = site_of(prefix), wine.folder / "pti"
    _pip_install(unpacked, "--no-deps", f"intel-pti=={PTI}", "intel-cmplr-lib-rt==2026.0.0")
    (unpacked / "Library").rename(prefix / "Library")
    for metadata in unpacked.glob("*.dist-info"):
        metadata.rename(site / metadata.name)
    pin = f"Requires-Dist: intel-pti=={PTI}\nRequires-Dist:"
    _rewrite(site / f"torch-{TORCH}.dist-info" / "METADATA", "Requires-Dist:", pin)
    front = prefix / "Library" / "bin" / "pti_view-0.dll"
    _compile(site / "torch" / "lib" / "torch_xpu.dll", HERE.parent / "xpu" / "kineto.c", front)
    _build_loader(wine, prefix / "Library" / "lib" / "pti.dll")


def _build_loader(wine, core):
    """It exports each name that PTI's core imports or looks up."""
    source = HERE / "ze_loader.c"
    written = set(re.findall(r"^int (ze\w+)", source.read_text(), re.MULTILINE))
    wanted = set(re.findall(r"\0(ze[lst]?[A-Z]\w+)(?=\0)", core.read_text("latin-1")))
    exports = [*written, *(f"{name} = {_answer_of(name)}" for name in wanted - written)]
    listing = wine.folder / "ze_loader.def"
    listing.write_text("\n".join(["EXPORTS", *sorted(exports)]) + "\n")
    _compile(wine.drive / "windows" / "system32" / "ze_loader.dll", source, listing)


def _answer_of(function):
    if function in ("zeDeviceGetSubDevices", "zeDriverGetExtensionProperties"):
        return "empty_list"
    if function.startswith("zel") or function.endswith(("Destroy", "PciGetPropertiesExt")):
        return "succeeds"
    return "unsupported"


def _compile(library, *inputs):
    run("x86_64-w64-mingw32-gcc", "-shared", "-O1", "-o", library, *inputs)
