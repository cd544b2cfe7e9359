"""`%%profdoctor`, for IPython and notebooks."""

import ast
import importlib
import re
import shlex
import sys
from traceback import walk_stack
from typing import Any

import click

from .errors import UsageError
from .knowledge.loading import load_catalogue
from .language import in_language, language_of_the_locale, tr
from .text.arguments import WITH
from .workflows.cell import WatchedCell, uses_a_profiler
from .workflows.report import for_python
from .workflows.sharing import for_sharing
from .workflows.watching import report_on

ENDS_WITH_A_SEMICOLON = re.compile(r";\s*(#[^\n'\"]*)?\s*\Z")
# This command only reads the first line of the cell.
OPTIONS = click.Command(
    "%%profdoctor",
    params=[
        click.Option(["--with", "extras"], multiple=True, type=click.Choice(list(WITH))),
        click.Option(["--ignore"], multiple=True),
        click.Option(["--plugin", "plugins"], multiple=True),
        click.Option(["--no-trial"], is_flag=True),
        click.Option(["--no-redact"], is_flag=True),
    ],
    add_help_option=False,
)


def load_ipython_extension(shell: Any) -> None:
    def profdoctor(line: str, cell: str) -> None:
        """Watch the profiles of this cell, and say what went wrong. Record it if it makes none.

        %%profdoctor [--with stacks|shapes|memory] [--ignore ID] [--plugin FILE] [--no-trial]
                     [--no-redact]
        """
        __tracebackhide__ = True
        _watch(shell, line, cell)

    magic = importlib.import_module("IPython.core.magic")
    shell.register_magic_function(magic.no_var_expand(profdoctor), "cell")


def _watch(shell: Any, line: str, text: str) -> None:
    __tracebackhide__ = True
    try:
        options = OPTIONS.make_context(OPTIONS.name, shlex.split(line, comments=True)).params
        catalogue = load_catalogue(options["plugins"])
        catalogue.refuse_unknown_ids(options["ignore"])
    except (click.ClickException, UsageError, ValueError) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else error
        raise sys.modules["IPython.core.error"].UsageError(f"%%profdoctor: {message}") from None
    cell = _Cell(shell, text)
    extras = [option for word, option in WITH.items() if word in options["extras"]]
    watched = WatchedCell(catalogue, None if uses_a_profiler(cell.tree, shell.user_ns) else extras)

    def answer(error: BaseException | None) -> None:
        try:
            with in_language(language_of_the_locale()):
                observed = watched.observe(error)
                report = report_on(observed, catalogue, options["ignore"], not options["no_trial"])
                report = report if options["no_redact"] else for_sharing(report, catalogue)
                importlib.import_module("IPython.display").display(for_python(report, catalogue))
        except Exception as failure:  # the cell must keep its own result
            print(
                tr("profdoctor: no report could be made: {failure!r}", failure=failure),
                file=sys.stderr,
            )

    try:
        value = cell.run()
    except BaseException as error:
        answer(error)
        raise
    answer(None)
    if cell.shows_its_value:
        sys.displayhook(value)


class _Cell:
    """Its code keeps the number of the cell, and the numbers of its lines."""

    def __init__(self, shell: Any, text: str) -> None:
        __tracebackhide__ = True
        self._shell = shell
        empty_lines = text[: len(text) - len(text.lstrip())].count("\n")  # IPython removes them
        source = "\n" * (1 + empty_lines) + shell.transform_cell(text)
        self._file = shell.compile.cache(source, _number_of_the_cell(shell), raw_code=source)
        self.tree = shell.transform_ast(shell.compile.ast_parse(source, self._file))
        statements, self._last = list(self.tree.body), None
        self.shows_its_value = not ENDS_WITH_A_SEMICOLON.search(text)
        if statements and isinstance(statements[-1], ast.Expr):
            self._last = shell.compile(ast.Expression(statements.pop().value), self._file, "eval")
        self._body = shell.compile(ast.Module(statements, []), self._file, "exec")

    def run(self) -> Any:
        """Return the value of the last line."""
        __tracebackhide__ = True
        variables = self._shell.user_global_ns, self._shell.user_ns
        exec(self._body, *variables)
        return eval(self._last, *variables) if self._last else None


def _number_of_the_cell(shell: Any) -> int:
    """The shell's own count has already moved on in some releases."""
    numbers = getattr(shell.compile, "_filename_map", {})
    files = (frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe()))
    return int(next((numbers[file] for file in files if file in numbers), shell.execution_count))
