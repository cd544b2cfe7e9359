"""Find out why the probe did not answer at all."""

import errno
import os
import re

from ...errors import UsageError
from ...language import tr
from ...model.trial import Trial
from ...system.process.workspace import SHORTAGES, CannotStartError, Workspace
from ...text.decoding import to_text
from ...text.phrases import ending_of
from .runner import Runner

OLDEST = (3, 8)
LONGEST_S = 10
PRINT_VERSION = "import sys; sys.stdout.write('python %d.%d' % sys.version_info[:2])"
# torch needs these modules too. The first line prevents imports from the user's folder.
PRINT_READY = """\
import sys; sys.path[:] = filter(None, sys.path)
import contextlib, glob, importlib.util, json, re, signal, traceback, typing
print('python is ready')
"""
CANNOT_FORK = re.compile(rb"(?i)cannot fork|fork\b.{0,40}resource temporarily unavailable")


def why_python_failed(failed: Trial, runner: Runner, workspace: Workspace) -> Trial:
    """Return the failed trial if this Python is damaged, which would also stop a user's script.

    Raises UsageError if the program is not Python, and CannotStartError if only the probe fails.
    """
    if failed.outcome == "timed-out":
        return failed

    def ask(*arguments: str) -> tuple[int | None, bytes]:
        argv = [runner.python, "-B", *arguments]
        status, output = workspace.capture(
            argv, runner.environment, LONGEST_S, in_users_folder=True
        )
        if CANNOT_FORK.search(output):  # from a wrapper script
            raise CannotStartError(f"{SHORTAGES[errno.EAGAIN]}: {_last_error(to_text(output))}")
        return status, output

    _require_python(runner.python, *ask("-E", "-S", "-c", PRINT_VERSION))
    if b"python is ready" not in ask("-c", PRINT_READY)[1]:
        return failed
    last_error = _last_error("\n".join([failed.output, *map(str, failed.errors)])) or ending_of(
        failed
    )
    if "<workspace>" in last_error:
        where = os.path.dirname(workspace.root)
        raise CannotStartError(
            tr(
                "{python} cannot use profdoctor's temporary folder in {where}: {error}",
                python=runner.python,
                where=where,
                error=last_error,
            )
        )
    raise CannotStartError(
        tr(
            "{python} starts, but cannot run profdoctor's probe: {error}",
            python=runner.python,
            error=last_error,
        )
    )


def _require_python(python: str, status: int | None, output: bytes) -> None:
    version = re.search(rb"python (\d+)\.(\d+)", output)
    if status is None or b"Fatal Python error" in output:
        return
    if not version:
        first_line = to_text(output).strip().partition("\n")[0][:200]
        detail = tr("; it printed: {first_line}", first_line=first_line) if first_line else ""
        raise UsageError(
            tr("{python} is not a Python interpreter{detail}", python=python, detail=detail)
        )
    if (int(version[1]), int(version[2])) < OLDEST:
        raise UsageError(
            tr(
                "{python} is {version}; the target must be 3.8 or later",
                python=python,
                version=version[0].decode(),
            )
        )


def _last_error(text: str) -> str:
    lines = text.strip().split("\n")
    errors = [line for line in lines if "Error" in line or "Errno" in line]
    return errors[-1] if errors else lines[-1]
