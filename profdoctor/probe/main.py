"""Run one job, or import torch once and fork a process for each job that the doctor names."""

from __future__ import annotations

import contextlib
import faulthandler
import gc
import importlib
import json
import os
import runpy
import signal
import sys
from typing import Any, Callable

from .features import Probe
from .journal import Journal
from .survey import count_devices, describe_interpreter
from .trial import DeviceAbsentError

DUMP_BEFORE_S = 0.4
OUTLIVE_S = 10


def main(folder: str) -> None:
    faulthandler.enable()
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    job, journal = _open(folder)
    if job["kind"] == "serve":
        _guard(journal, lambda: _import_for_all(journal))
        job, journal = _open(_serve(journal))
    _guard(journal, lambda: _do(job, journal))
    journal.end("finished")
    if job.get("name") != "clean_exit":
        _leave()


def _read_job(folder: str) -> Any:
    with open(os.path.join(folder, "job.json"), encoding="ascii") as file:
        return json.load(file)


def _open(folder: str) -> tuple[dict[str, Any], Journal]:
    job = _read_job(folder)
    os.chdir(os.path.join(folder, "work"))
    faulthandler.dump_traceback_later(max(0.1, job["seconds"] - DUMP_BEFORE_S))
    if sys.platform != "win32":
        signal.alarm(int(job["seconds"]) + OUTLIVE_S)  # ends us even if the doctor was killed
    return job, Journal(os.path.join(folder, "journal"), job["libraries"])


def _guard(journal: Journal, action: Callable[[], None]) -> None:
    try:
        action()
        return
    except DeviceAbsentError:
        journal.end("absent")
    except SystemExit:
        raise  # the doctor reads the exit code
    except BaseException as error:
        journal.end("raised", error)
    _leave()


def _leave() -> None:
    """Skip Python's shutdown: it is slow, and has a cell of its own in the feature matrix."""
    with contextlib.suppress(Exception):
        sys.stdout.flush()
        sys.stderr.flush()
        importlib.import_module("ctypes").CDLL(None).fflush(None)
    os._exit(0)


def _do(job: dict[str, Any], journal: Journal) -> None:
    if job["kind"] == "survey":
        journal.note(**describe_interpreter())
    elif job["kind"] == "census":
        count_devices(job["types"], journal)
    elif job["kind"] == "question":
        getattr(_probe(job, journal), "question_" + job["name"])(**job["arguments"])
    elif job["kind"] == "feature":
        _probe(job, journal).run_feature(job["name"])
    else:
        _probe(job, journal).run()


def _probe(job: dict[str, Any], journal: Journal) -> Probe:
    names = runpy.run_path(job["probe"]) if job["probe"] else {}
    classes = [v for v in names.values() if isinstance(v, type) and issubclass(v, Probe)]
    return (classes[-1] if classes else Probe)(job, journal)


def _import_for_all(journal: Journal) -> None:
    """Do the slow imports, and nothing that would touch a device or start a thread pool."""
    journal.stage("import")
    _import_for_good("torch")
    journal.stage("start")
    if sys.stdin.buffer.readline() == b"now\n":
        _import_for_torch_profiler()


def _import_for_torch_profiler() -> None:
    """As the first profile would."""
    profile = getattr(sys.modules["torch"].profiler, "profile", None)
    prepare = getattr(profile, "prepare_trace", None)
    if "_inductor" in getattr(getattr(prepare, "__code__", None), "co_names", ()):
        _import_for_good("torch._inductor.config")


def _import_for_good(name: str) -> None:
    """What an import makes stays, so collecting it would only cost time, here and in each fork."""
    gc.disable()
    try:
        importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def _serve(journal: Journal) -> str:
    """Fork for each folder named on stdin. Only the forked processes return."""
    if sys.platform == "win32":
        raise OSError("Windows cannot fork")
    faulthandler.cancel_dump_traceback_later()  # its thread would not survive a fork
    signal.alarm(0)
    journal.end("finished")
    while True:
        folder = os.fsdecode(sys.stdin.buffer.readline().rstrip(b"\n"))
        if not folder:
            _leave()
        pid = os.fork()
        if not pid:
            os.setpgid(0, 0)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            return folder
        forked = Journal(os.path.join(folder, "journal"), [])
        forked.write(pid=pid)
        if _read_job(folder)["kind"] == "trial":
            with contextlib.suppress(Exception):  # the trial that needs it will meet the error
                _import_for_torch_profiler()
        status = os.waitpid(pid, 0)[1]
        killed = os.WIFSIGNALED(status)
        forked.write(status=-os.WTERMSIG(status) if killed else os.WEXITSTATUS(status))
