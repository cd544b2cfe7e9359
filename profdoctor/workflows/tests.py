"""What the plugin for pytest does: check a device once, and diagnose the profiles of a test."""

import contextlib
import os
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import psutil

from ..knowledge.loading import load_catalogue
from ..language import in_language, language_of_the_locale, tr
from ..machine.options import Options
from ..model.report import Report
from .activities import trial_environment
from .check import check_machine
from .report import for_python
from .run import Trials
from .sharing import for_sharing
from .watching import WatchedPart, report_on

POLL_S = 0.1

_catalogue = cache(load_catalogue)


@cache
@in_language(language_of_the_locale())
def reason_to_skip(device: str, shared: Path | None) -> str:
    """It is empty if the profiler records. Processes that give one `shared` name check once."""
    options = Options(
        sys.executable,
        [device] if device else [],
        try_fixes=False,
        environment=trial_environment(_catalogue()),
    )

    def check() -> str:
        report = for_sharing(check_machine(options, _catalogue()), _catalogue())
        return _reason(report, device)

    return _once(Path(f"{shared}-{device.replace(':', '-')}"), check) if shared else check()


def _reason(report: Report, device: str) -> str:
    if report.verdict in ("works", "degraded"):
        return ""
    state = (
        tr("does not record") if report.verdict == "broken" else tr("could not be shown to record")
    )
    causes = [f"{each.title} ({each.id})" for each in report.findings if each.severity != "note"]
    causes += [each.summary for each in report.devices.values() if each.verdict == report.verdict]
    command = f"profdoctor check --device {device}" if device else "profdoctor check"
    cause = f": {causes[0]}" if causes else ""
    return tr(
        "the profiler {state} {device}{cause}. For the fix, run: {command}",
        state=state,
        device=device or tr("here"),
        cause=cause,
        command=command,
    )


def _once(name: Path, work: Callable[[], str]) -> str:
    """The process that makes the folder first does the work. If it dies, the others do it."""
    result, owner = name / "result", name / "owner"
    try:
        name.mkdir()
    except FileExistsError:
        while not result.exists() and _is_alive(owner):
            time.sleep(POLL_S)
        return result.read_text("utf-8") if result.exists() else work()
    owner.write_text(str(os.getpid()))
    try:
        (name / "part").write_text(text := work(), "utf-8")
        (name / "part").replace(result)
    finally:
        owner.write_text("none")
    return text


def _is_alive(owner: Path) -> bool:
    pid = owner.read_text() if owner.exists() else ""
    return not pid or (pid.isdecimal() and psutil.pid_exists(int(pid)))


class WatchedTests:
    """To attach takes time, so the watcher stays until a test has made a profile."""

    def __init__(self) -> None:
        self._part: WatchedPart | None = None
        self._trials: Trials = {}

    def begin(self) -> None:
        with contextlib.suppress(Exception):  # a fixture's mocks may prevent it
            self._part = self._part or WatchedPart("test", _catalogue())

    def forget_the_profiles(self) -> None:
        if self._has_records():
            self.close()

    def close(self) -> None:
        part, self._part = self._part, None
        if part:
            with contextlib.suppress(Exception):
                part.discard()

    @in_language(language_of_the_locale())
    def answer(self, error: BaseException | None) -> str:
        """It is empty if the test has made no profile."""
        if not (self._part and self._has_records()):
            return ""
        part, self._part = self._part, None
        try:
            observed = part.observe(error)
            if not (observed.seen.program and observed.seen.program.profiles):
                return ""
            report = report_on(observed, _catalogue(), trials=self._trials)
            return str(for_python(for_sharing(report, _catalogue()), _catalogue()))
        except Exception as failure:  # the test's mocks are still on, and pytest must go on
            return tr("no report could be made: {failure!r}", failure=failure)
        finally:
            self.begin()  # for further subtests, and the end of the fixtures

    def _has_records(self) -> bool:
        return bool(self._part and self._part.attachment and self._part.attachment.has_records)
