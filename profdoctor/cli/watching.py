"""Run a program under the watcher, and report on it."""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import functools
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import click

from ..language import tr
from .options import ignore_option, plugin_option, report_dir_option, verdict_options
from .output import Output
from .signals import IGNORED_AT_START, LateSignals, Stopped
from .terminal import complain, progress

if TYPE_CHECKING:
    from ..knowledge.catalogue import Catalogue
    from ..model.report import Report
    from ..program.observer import Observer
    from ..program.snapshot import Observed
    from ..program.supervisor import Ending
    from .program_files import OutputGuard

READING_AFTER_A_SIGNAL_S = 20  # by default, Slurm and Kubernetes kill a job after 30 s


class Recorder(Protocol):
    """What `record` adds."""

    def install(self, folder: Path) -> None: ...

    def observer(self, folder: Path, command: Sequence[str], catalogue: Catalogue) -> Observer: ...


class Request(NamedTuple):
    command: Sequence[str]
    ignore: Sequence[str]
    report_dir: Path | None
    may_try: bool
    timeout_s: float | None
    output: Output
    guard: OutputGuard


def watching_options(command: Callable[..., int]) -> Callable[..., Any]:
    """They are the parameters of `watch`."""
    options: list[Callable[..., Any]] = [
        click.argument("command", nargs=-1, required=True, metavar="-- COMMAND..."),
        click.option(
            "--strict",
            is_flag=True,
            help="Instead of 0, exit with 1 after an error or a warning, and with 3 if "
            "profdoctor could not tell.",
        ),
        ignore_option,
        plugin_option,
        report_dir_option,
        click.option(
            "--no-trial",
            is_flag=True,
            help="Do not test the machine after the program has ended.",
        ),
        click.option(
            "--timeout",
            type=float,
            metavar="SECONDS",
            help="The time limit for that test. Your program has no limit.",
        ),
        click.option(
            "--quiet",
            is_flag=True,
            help="Print no line about a profile while the program runs.",
        ),
        functools.partial(verdict_options, is_stderr=True),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def watch(
    command: tuple[str, ...],
    strict: bool,
    ignore: tuple[str, ...],
    plugins: tuple[str, ...],
    report_dir: Path | None,
    no_trial: bool,
    timeout: float | None,
    quiet: bool,
    output: Output,
    recorder: Recorder | None = None,
) -> int:
    from ..machine.options import Options
    from ..program.folder import own_environment, watch_folder, with_watcher
    from ..program.supervisor import supervise
    from ..system.process.child import signed_exit_code
    from .program_files import OutputGuard

    Options(timeout_s=timeout)  # wrong usage must show before a long program, not after it
    guard = OutputGuard(output.file, command, plugins)
    request = Request(command, ignore, report_dir, not no_trial, timeout, output, guard)
    catalogue = functools.cache(functools.partial(_catalogue, plugins, ignore))
    if plugins or ignore:
        catalogue()
    with contextlib.ExitStack() as stack:
        environment, folder, obstacle = own_environment(), None, ""
        try:
            folder = stack.enter_context(watch_folder())
            if recorder:
                recorder.install(folder)
            environment = with_watcher(environment, folder)
        except OSError as error:
            obstacle = tr("no temporary folder can be written: {why}", why=error.strerror or error)
        late = LateSignals()
        # A script may read stderr as JSON, and each task of a job prints only one line.
        is_for_people = output.format in ("text", "github") or bool(output.file)
        is_live = is_for_people and not (quiet or report_dir)
        helper = _BackgroundLoader(folder, request, catalogue, recorder, is_live)
        try:
            ending = supervise(command, environment, IGNORED_AT_START, helper.work, late.note)
        except OSError as error:
            return _report_start_failure(command[0], error)
        try:
            report = _report(request, helper.observe(ending, obstacle, late), catalogue(), late)
        except Exception as error:  # keep the program's exit code even if profdoctor fails
            complain(
                tr(
                    "no report could be made: {name}: {error}",
                    name=type(error).__name__,
                    error=error,
                )
            )
            if output.verbose:
                import traceback

                traceback.print_exc()
            return signed_exit_code(ending.exit_code) or (3 if strict else 0)
    assert report.snapshot.program
    exit_code = signed_exit_code(report.snapshot.program.exit_code)
    return exit_code or (_strict_exit_code(report) if strict else 0)


def _strict_exit_code(report: Report) -> int:
    """A failure of profdoctor itself says nothing about the program."""
    faults = [f for f in report.findings if f.severity != "note" and f.area != "doctor"]
    if faults or report.verdict == "broken":
        return 1
    return 3 if report.verdict == "unknown" else 0


def _catalogue(plugins: Sequence[str], ignore: Sequence[str]) -> Catalogue:
    from ..knowledge.loading import load_catalogue

    catalogue = load_catalogue(plugins)
    catalogue.refuse_unknown_ids(ignore)
    return catalogue


def _report_start_failure(program: str, error: OSError) -> int:
    """Say why the program cannot start, and return the exit code that a shell would."""
    from ..redact.commands import harmless_line

    if " " in program or "=" in program:  # a complete command in quotes, or a variable
        program = harmless_line(program)
    is_missing = error.errno == errno.ENOENT
    why = tr("no such command") if is_missing else str(error.strerror)
    if program.endswith(".py"):
        why += tr("; try: profdoctor run -- python {program}", program=program)
    complain(tr("cannot run {program}: {why}", program=program, why=why))
    return 127 if is_missing else 126


class _BackgroundLoader:
    """Loads the rest of profdoctor while the program starts, and then observes the program."""

    def __init__(
        self,
        folder: Path | None,
        request: Request,
        catalogue: Callable[[], Catalogue],
        recorder: Recorder | None,
        is_live: bool,
    ) -> None:
        self._folder, self._command, self._catalogue = folder, request.command, catalogue
        self._recorder, self._ignore, self._is_live = recorder, request.ignore, is_live
        self._loading = threading.Lock()
        self._observer: Observer | None = None

    def work(self, pid: int, has_ended: threading.Event) -> None:
        with contextlib.suppress(Exception):  # the main thread gets the same error, and reports it
            if observer := self._load():
                from ..text.patterns import compile_all

                compile_all()  # now, so that the report comes sooner after the program's end
                if self._is_live:
                    arguments = observer, has_ended
                    threading.Thread(target=self._answer_live, args=arguments, daemon=True).start()
                observer.work_until(pid, has_ended)

    def _answer_live(self, observer: Observer, has_ended: threading.Event) -> None:
        from ..render.profiles import live_line
        from ..workflows.live import LiveAnswers

        answers = LiveAnswers(self._catalogue(), self._ignore, lambda a: complain(live_line(a)))
        try:
            observer.follow_until(has_ended, answers.add)
        except Exception as error:
            complain(
                tr(
                    "no more lines until the program ends: {name}: {error}",
                    name=type(error).__name__,
                    error=error,
                )
            )

    def _load(self) -> Observer | None:
        with self._loading:
            from ..program.observer import Observer
            from ..workflows import run, sharing  # noqa: F401
            from . import invocation, tasks  # noqa: F401

            catalogue = self._catalogue()
            if self._folder and not self._observer:
                make = self._recorder.observer if self._recorder else Observer
                self._observer = make(self._folder, self._command, catalogue)
        return self._observer

    def observe(self, ending: Ending, obstacle: str, late: LateSignals) -> Observed:
        observer = self._load()
        from ..program.snapshot import unwatched

        if not observer:
            return unwatched(self._command, ending, self._catalogue(), obstacle)
        with progress() as show_progress:

            def on_progress(size: int) -> bool:
                show_progress(tr("reading the traces: {number} MiB", number=size >> 20))
                is_late = time.time() > ending.ended_at_s + READING_AFTER_A_SIGNAL_S
                return not (late.is_overdue or (ending.was_interrupted and is_late))

            return observer.finish(ending, on_progress)


def _report(
    request: Request, observed: Observed, catalogue: Catalogue, late: LateSignals
) -> Report:
    from ..render.text import one_line_summary
    from ..workflows.run import FollowUp
    from .tasks import print_as_task, save_for_compare

    folder = request.report_dir
    follow_up = FollowUp(observed, catalogue, request.ignore, request.timeout_s, folder)
    with contextlib.ExitStack() as stack:
        seen = follow_up.without_trial()
        if not late.has_come:
            with contextlib.suppress(Stopped), late.stopping(), progress() as show_progress:
                seen = stack.enter_context(follow_up.with_trial(request.may_try, show_progress))
        report = follow_up.report(seen)
        output = _with_the_command(request.guard.applied_to(request.output), request.command)
        if folder and not save_for_compare(report, catalogue, folder, output):
            return report
    if folder:
        print_as_task(report, catalogue, output)
    elif output.send_report(report, catalogue) and output.file:
        summary = one_line_summary(report)
        complain(tr("{summary}. The report is in {file}", summary=summary, file=output.file))
    return report


def _with_the_command(output: Output, command: Sequence[str]) -> Output:
    import shlex

    from ..redact.commands import harmless_command

    words = shlex.split(harmless_command(command)) if output.redact else command
    return dataclasses.replace(output, watched_command=words)
