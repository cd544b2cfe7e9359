"""`usable_activities()`: the activities for torch.profiler that passed a trial."""

import contextlib
import os
import site
import sys
import threading
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from ..errors import ProfdoctorError
from ..knowledge.backend import has_own_profiler
from ..knowledge.catalogue import Catalogue
from ..knowledge.loading import load_catalogue
from ..language import tr
from ..machine.options import Options
from ..model.report import Device
from ..model.system import is_listed
from ..model.trial import TORCH_PROFILER
from ..program.folder import environment_at_start, without_watchers
from .check import check_machine
from .report import Report, for_python
from .sharing import for_sharing

_lock = threading.Lock()


class NoUsableActivityError(ProfdoctorError, RuntimeError):
    """torch.profiler recorded nothing here. `report` says why."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report

    def __reduce__(self) -> tuple[type["NoUsableActivityError"], tuple[str, Report]]:
        return type(self), (str(self), self.report)


class ActivityDroppedWarning(UserWarning):
    """`usable_activities()` left an activity out, or returned one that works only sometimes."""


def usable_activities() -> list[Any]:
    """Return the members of `torch.profiler.ProfilerActivity` that were seen to record here.

    Each activity that is left out causes an ActivityDroppedWarning. If no activity works, this
    raises NoUsableActivityError. The trials run in child processes, at the first call only.
    """
    with _lock:
        names, problems, report = _test_activities()
    if not names:
        why = " ".join(problems) or _cause(report, "cpu")
        raise NoUsableActivityError(
            tr("torch.profiler records nothing here. {why}", why=why), report
        )
    for problem in problems:
        warnings.warn(problem, ActivityDroppedWarning, stacklevel=2)
    members = import_module("torch.profiler").ProfilerActivity
    return [getattr(members, name) for name in names]


@cache
def _test_activities() -> tuple[list[str], list[str], Report]:
    catalogue = load_catalogue()
    options = Options(
        python=sys.executable,
        devices=_devices_in_use(catalogue),
        try_fixes=False,
        cells=[TORCH_PROFILER],
        environment=trial_environment(catalogue),
    )
    report = for_python(for_sharing(check_machine(options, catalogue), catalogue), catalogue)
    seen, names, problems = report.snapshot, [], []
    for device in report.devices.values():
        backend = catalogue.backend(device.backend)
        if has_own_profiler(backend) and seen.works(backend.name):
            is_proven = device.features.get(TORCH_PROFILER) == "works"
        else:
            is_proven = seen.works(backend.name) or device.verdict == "works"
        if is_proven and backend.activity:
            names.append(backend.activity)
        if not is_proven:
            problems.append(_why_dropped(report, device, backend.activity or backend.device))
        elif any(trial.failed for trial in seen.trials_of(backend.name, "cold")):
            problems.append(
                tr(
                    "{activity} records only if the device is used before the profiler starts.",
                    activity=backend.activity,
                )
            )
    return names, problems, report


def _why_dropped(report: Report, device: Device, activity: str) -> str:
    what = tr(
        "The {activity} activity ({backend}) is left out", activity=activity, backend=device.backend
    )
    if report.snapshot.works(device.backend):
        return tr(
            "{what}: the device's own profiler works, but torch.profiler records no kernels.",
            what=what,
        )
    state = tr("unproven") if device.verdict == "unknown" else tr("not working")
    return tr(
        "{what} as {state}: {summary}. {cause}",
        what=what,
        state=state,
        summary=device.summary,
        cause=_cause(report, device.backend),
    )


def _cause(report: Report, backend: str) -> str:
    next_step = tr("Run `profdoctor check` to see how to fix it.")
    for finding in report.findings:
        if backend in finding.explains:
            return f"{finding.title} ({finding.id}). {next_step}"
    return next_step


def _devices_in_use(catalogue: Catalogue) -> list[str]:
    """Return the devices in use, so that each rank tests its own device. This starts no device."""
    devices = []
    for device in {backend.device for backend in catalogue.backends.values()} - {"cpu"}:
        module: Any = vars(sys.modules["torch"]).get(device) if "torch" in sys.modules else None
        with contextlib.suppress(Exception):
            if module.is_initialized():
                devices.append(f"{device}:{module.current_device()}")
    return devices


def trial_environment(catalogue: Catalogue) -> dict[str, str]:
    """Return this process's variables, without the tracer variables set since it started."""
    at_start = environment_at_start() or {}
    tracers = catalogue.listed("tracer_variables")
    environment = {
        name: value
        for name, value in without_watchers(os.environ).items()
        if not is_listed(name, tracers) or at_start.get(name) == value
    }
    if origin := getattr(sys.modules.get("torch"), "__file__", None):
        folder = str(Path(origin).parent.parent)  # the caller may have changed sys.path
        if folder not in [*site.getsitepackages(), site.getusersitepackages()]:
            entries = [folder, environment.get("PYTHONPATH", "")]
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, entries))
    return environment
