"""Import IPEX where torch needs it, and call PTI and the loader directly. Runs in the target."""

from __future__ import annotations

import ctypes
import glob
import importlib
import importlib.util
import os
import re
import sys
from typing import Any

from profdoctor.probe import Probe

LOADER = "ze_loader.dll" if sys.platform == "win32" else "libze_loader.so.1"
IPEX = "intel_extension_for_pytorch"
GPU_ONLY = KERNEL_VIEW = 1
BUFFER_SIZE = 1 << 16


class Component(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char * 64),
        ("specification", ctypes.c_uint32),
        ("version", ctypes.c_int * 3),
    )


class XpuProbe(Probe):
    def load(self) -> None:
        """Import IPEX only if torch needs it, because an IPEX of the wrong release ends Python."""
        super().load()
        if not _has_own_xpu(self.torch) and _has_ipex_for_gpu():
            self.journal.stage("device")  # so that a failure is not reported as torch's import
            importlib.import_module(IPEX)
            self.journal.note(imported_ipex=True)

    def feature_graph_replay(self) -> int:
        """PTI learns a graph's kernels during the capture, so by design it sees none of these."""
        kernels = super().feature_graph_replay()
        if not any(event.get("cat") == "kernel" for event in self.events()):
            raise self.Unsupported(
                "PTI does not record a graph that was captured before the profile. Capture it "
                "inside the profile, with intel-pti 0.17 (torch 2.13) or later"
            )
        return kernels

    def _load(self, *candidates: str) -> Any:
        problems = []
        for path in candidates:
            try:
                return ctypes.CDLL(path)
            except OSError as error:
                problems.append(str(error))
        self.journal.note(load_error=problems[0])
        return None

    def question_loader(self, mapped: str | None, found: list[str], folder: str) -> None:
        _search_first(folder)
        self.journal.stage("device")
        loader = self._load(mapped) if mapped else self._load(LOADER, *found)
        if loader is None:
            return
        self.journal.note(has_tracing_switch=hasattr(loader, "zelEnableTracingLayer"))
        result = loader.zeInit(GPU_ONLY) & 0xFFFFFFFF
        self.journal.note(init=result)
        components = _query_list(loader.zelLoaderGetVersions, Component, ctypes.c_size_t)
        versions = {part.name.decode(): ".".join(map(str, part.version)) for part in components}
        shown = {"Level Zero": versions["loader"]} if "loader" in versions else {}
        self.journal.note(components=versions, versions=shown)
        if result == 0:
            drivers = [ctypes.c_void_p(d) for d in _query_list(loader.zeDriverGet, ctypes.c_void_p)]
            lists = [_query_list(loader.zeDeviceGet, ctypes.c_void_p, of=[d]) for d in drivers]
            self.journal.note(gpus=sum(map(len, lists)))

    def question_pti(self, front: str, loader: str | None, folder: str) -> None:
        """Make Kineto's first call to PTI, then the call that returns the code Kineto hides."""
        _search_first(folder)
        self.journal.stage("start")
        code_page = _code_page_that_lacks(front)
        if code_page:
            self.journal.note(outside_code_page=code_page)
        if loader:
            self._load(loader)
        pti = self._load(front)
        if pti is None:
            return
        self.journal.note(available=pti.ptiViewGPULocalAvailable())
        buffer = ctypes.create_string_buffer(BUFFER_SIZE)

        def provide_buffer(address: Any, size: Any) -> None:
            address[0], size[0] = ctypes.addressof(buffer), BUFFER_SIZE

        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        self._callbacks = (  # keep a reference, because PTI calls them later
            ctypes.CFUNCTYPE(None, ctypes.POINTER(pointer), ctypes.POINTER(size))(provide_buffer),
            ctypes.CFUNCTYPE(None, pointer, size, size)(lambda *filled: None),
        )
        pti.ptiViewSetCallbacks(*self._callbacks)
        self.journal.note(enable=pti.ptiViewEnable(KERNEL_VIEW))


def _has_own_xpu(torch: Any) -> bool:
    """An XPU build of 2.3 counts the devices itself, but its operators and profiler are in IPEX."""
    release = tuple(map(int, re.findall(r"\d+", str(torch.__version__))[:2]))
    return release >= (2, 5) and bool(getattr(torch._C, "_has_xpu", False))


def _has_ipex_for_gpu() -> bool:
    spec = importlib.util.find_spec(IPEX)
    if spec is None or spec.origin is None:
        return False
    folder = glob.escape(os.path.dirname(spec.origin))
    if glob.glob(os.path.join(folder, "*", "*intel-ext-pt-gpu*")):
        return True
    return bool(glob.glob(f"{folder}-*+xpu*-info"))  # the metadata folder next to the package


def _code_page_that_lacks(path: str) -> int | None:
    """PTI finds its core through the ANSI form of its own path."""
    if sys.platform == "win32":
        try:
            path.encode("mbcs")
        except UnicodeError:
            return int(ctypes.windll.kernel32.GetACP())
    return None


def _search_first(folder: str) -> None:
    """Find libraries as torch does, whose RPATH puts the environment's own folder first."""
    if sys.platform == "win32":
        if os.path.isdir(folder):
            os.add_dll_directory(folder)
            os.environ["PATH"] = folder + os.pathsep + os.environ.get("PATH", "")
        return
    entries = [entry for entry in os.environ.get("LD_LIBRARY_PATH", "").split(":") if entry]
    if folder and entries[:1] != [folder]:  # the variable is read only when a process starts
        os.environ["LD_LIBRARY_PATH"] = ":".join([folder, *entries])
        os.execv(sys.executable, [sys.executable, "-B", "-u", *sys.argv])


def _query_list(call: Any, item: Any, counter: Any = ctypes.c_uint32, of: Any = ()) -> list[Any]:
    """Level Zero returns a list in two calls: first its length, and then its items."""
    count = counter(0)
    call(*of, ctypes.byref(count), None)
    items = (item * count.value)()
    if count.value:
        call(*of, ctypes.byref(count), items)
    return list(items)
