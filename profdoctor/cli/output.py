"""Where an answer goes, and in what format."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import ProfdoctorError
from ..language import tr
from .formats import (
    FOR_A_VERDICT,
    RefusedOutput,
    formatted,
)
from .saving import is_a_stream, save
from .terminal import complain, for_a_runner, wants_colour

if TYPE_CHECKING:
    from ..knowledge.catalogue import Catalogue
    from ..model.report import Report
    from ..model.system import Shell
    from ..render.page import Page
    from ..render.results import Results

USUAL_SHELL: Shell = "powershell" if sys.platform == "win32" else "posix"
READABLE_BY_ALL = 0o644


@dataclass
class _Delivery:
    """All copies of an `Output` share it."""

    is_settled: bool = False  # an answer was sent, or its place was refused


@dataclass(frozen=True)
class Output:
    format: str
    file: Path | None
    redact: bool
    verbose: bool
    command: str
    is_strict: bool
    is_stderr: bool = False  # stdout belongs to the user's program
    check_options: Mapping[str, Sequence[str]] = field(default_factory=dict)  # for next steps
    watched_command: Sequence[str] = ()
    mark: str = ""  # a sentence with which the file ends
    is_for_scripts: bool = False  # they read its lines, so the file gets no seal
    delivery: _Delivery = field(default_factory=_Delivery)

    @property
    def stream_name(self) -> str:
        return "stderr" if self.is_stderr else "stdout"

    def without_file(self, reason: str) -> Output:
        """Keep the file as it is, and say why."""
        problem = tr("{file} {reason}, so it is not replaced.", file=self.file, reason=reason)
        self._say_where_it_goes(problem)
        return replace(self, file=None)

    def _say_where_it_goes(self, problem: str) -> None:
        complain(f"{problem} " + tr("The answer follows on {stream}.", stream=self.stream_name))

    def show(self, answer: Page | str) -> None:
        stream = sys.stderr if self.is_stderr else sys.stdout
        if stream is None:
            return
        try:
            if isinstance(answer, str):
                stream.buffer.write(self._harmless(answer).encode(errors="replace"))
            else:
                colour = wants_colour(stream)
                text = answer.for_stream(stream, colour)
                if isinstance(text, bytes):
                    text = self._harmless(text.decode()).encode()
                else:
                    text = self._harmless(text)
                click.echo(text, stream, nl=False, color=colour)
            stream.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python tries at exit
            if not isinstance(error, BrokenPipeError):  # `head` may close the pipe early
                problem = tr(
                    "cannot write to {stream}: {why}",
                    stream=self.stream_name,
                    why=error.strerror,
                )
                raise ProfdoctorError(problem) from error

    def _harmless(self, text: str) -> str:
        """The format `github` has commands of its own, and has defused what it quotes."""
        return text if self.format == "github" else for_a_runner(text, self.format == "json")

    def send(
        self,
        record: object,
        write: Callable[[Page], None],
        markdown: Callable[[], str],
        shell: Shell = USUAL_SHELL,
    ) -> bool:
        """False if the file could not be written; the answer is then shown instead."""
        from ..render.data import to_json
        from ..render.page import Page
        from .invocation import invocation

        answer: Page | str
        if self.format == "text":
            width = shutil.get_terminal_size((100, 24)).columns
            answer = Page(width, invocation(shell, self.check_options, self.watched_command))
            write(answer)
        else:
            answer = to_json(record) if self.format == "json" else markdown()
        return self.send_text(answer)

    def send_text(self, answer: Page | str) -> bool:
        from .seals import is_edited, start_of

        self.delivery.is_settled = True
        if self.file and not is_a_stream(self.file) and is_edited(start_of(self.file)):
            self.without_file(tr("is an earlier answer that was edited"))
        elif self.file:
            try:
                self._save(self.file, answer if isinstance(answer, str) else answer.plain())
                return True
            except OSError as error:
                problem = tr("cannot write {file}: {why}.", file=self.file, why=error.strerror)
                self._say_where_it_goes(problem)
        self.show(answer)
        return not self.file

    def _save(self, file: Path, text: str) -> None:
        from .seals import sealed

        text = self._harmless(self._marked(text))
        if is_a_stream(file):
            save(file, text)
        elif self.format == "prometheus":  # node_exporter is another user, and reads at any time
            save(Path(os.path.realpath(file)), sealed(text, self.format), READABLE_BY_ALL)
        else:
            has_seal = not (self.format == "json" or self.is_for_scripts)
            save(file, sealed(text, self.format) if has_seal else text)

    def _marked(self, text: str) -> str:
        import json

        from ..render.data import to_json

        if self.format in ("junit", "prometheus"):  # no log or report looks like them
            return text
        if self.mark and self.format == "json":
            return to_json(json.loads(text) | {"note": self.mark})
        return f"{text}\n{self.mark}\n" if self.mark else text

    def redacted(self, report: Report, catalogue: Catalogue) -> Report:
        """Text is for the person at this machine, whose commands need the real paths."""
        from ..redact import without_secrets

        is_shared = self.format != "text" or report.snapshot.task
        clean = _for_sharing if is_shared else without_secrets
        return clean(report, catalogue) if self.redact else report

    def send_report(self, report: Report, catalogue: Catalogue) -> bool:
        from ..render.text import write_report

        shown = self.redacted(report, catalogue)
        if self.format in FOR_A_VERDICT:
            from ..render.results import of_report

            return self.send_results(
                of_report(shown, catalogue.checks, self.command, self.is_strict, self.verbose)
            )
        return self.send(
            shown,
            lambda page: write_report(page, shown, catalogue.checks, self.verbose),
            lambda: _markdown(shown, catalogue),
            report.snapshot.host.shell if report.snapshot.source == "check" else USUAL_SHELL,
        )

    def send_results(self, results: Results) -> bool:
        return self.send_text(formatted(results, self.format))

    @contextlib.contextmanager
    def never_silent(self) -> Iterator[None]:
        """If the block sends no answer, say `unknown`. An earlier `works` must not stay."""
        try:
            yield
        except RefusedOutput:
            self.delivery.is_settled = True
            raise
        finally:
            if self.format in FOR_A_VERDICT and not self.delivery.is_settled:
                with contextlib.suppress(Exception):  # the first failure is the one to report
                    self._send_no_answer()

    def _send_no_answer(self) -> None:
        from ..render.results import without_an_answer
        from .seals import is_a_verdict_file

        text = formatted(without_an_answer(self.command), self.format)
        file = self.file
        if not file:
            self.show(text)
        elif not os.path.isfile(file) or not file.stat().st_size or is_a_verdict_file(file):
            self._save(file, text)


def _for_sharing(report: Report, catalogue: Catalogue) -> Report:
    from ..workflows.sharing import for_sharing

    return for_sharing(report, catalogue)


def _markdown(report: Report, catalogue: Catalogue) -> str:
    from ..render.markdown import to_markdown

    return to_markdown(report, catalogue.checks)
