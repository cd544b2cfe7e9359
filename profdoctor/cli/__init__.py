"""The command line."""

import contextlib
import gc
import os
import sys

import click

from ..docstrings import docstring_of
from ..errors import ProfdoctorError, UsageError
from ..language import later, tr
from ..version import __version__
from .ask import ask
from .catalogue import list_checks
from .check import check
from .compare import compare
from .explain import explain
from .help import Command
from .known import known
from .language import language_of_the_user, language_option, speak
from .record import record
from .repair import repair
from .run import run
from .signals import Stopped, stop_on_signals
from .terminal import complain

# Most of a short command is imports, which make many objects and no garbage.
OBJECTS_BETWEEN_COLLECTIONS = 200_000
EXAMPLES = """\
profdoctor check
profdoctor run -- python train.py
profdoctor explain job.log
profdoctor ask my trace has no kernels"""
GROUPS: dict[str, dict[click.Command, str]] = {
    later("Find out what is wrong"): {
        check: later("Test whether this machine can profile."),
        run: later("Watch the profiles that your program makes."),
        explain: later("Diagnose a log, a trace or a saved report."),
        ask: later("Describe a symptom, and get its likeliest causes."),
    },
    later("Get a good trace"): {
        record: later("Profile a program without changing it."),
        repair: later("Make a trace open, make it smaller, or merge ranks."),
    },
    later("Compare and look up"): {
        compare: later("Find the nodes or reports that differ."),
        known: later("List the known bugs of some versions."),
        list_checks: later("List all that profdoctor can find."),
    },
}


class _CommandsByTask(Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        speak(language_of_the_user())
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_options(ctx, formatter)
        width = max(map(len, self.commands))
        for title, commands in GROUPS.items():
            rows = [(f"{command.name:{width}}", tr(text)) for command, text in commands.items()]
            with formatter.section(tr(title)):
                formatter.write_dl(rows)


@click.group(
    cls=_CommandsByTask,
    commands=[command for group in GROUPS.values() for command in group],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=EXAMPLES,
)
@click.version_option(__version__, prog_name="profdoctor")
@language_option
def profdoctor() -> None:
    """Find out why a PyTorch profile is missing, empty or wrong, and get a good one.

    Exit codes: 0 works, 1 broken, 2 wrong usage, 3 could not tell.
    """


for _command in [profdoctor, *profdoctor.commands.values()]:
    if _command.callback and not _command.help:
        _command.help = docstring_of(_command.callback)

# click would name the variables after our parameters, and not after the options.
for _name, _command in profdoctor.commands.items():
    for _option in (each for each in _command.params if isinstance(each, click.Option)):
        _option.envvar = f"PROFDOCTOR_{_name}_{_option.opts[-1][2:]}".upper().replace("-", "_")


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        _run()
    except SystemExit as ending:
        gc.freeze()  # or Python searches all objects for garbage as it exits
        if not sys.flags.inspect:
            raise
        # Under PYTHONINSPECT, Python would print a traceback and not exit with this code.
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(AttributeError, OSError):
                stream.flush()
        os._exit(int(ending.code or 0))


def _run() -> None:
    stop_on_signals()
    try:
        profdoctor(prog_name="profdoctor")
    except Stopped as stopped:
        _fail(tr("interrupted"), 128 + stopped.args[0])
    except UsageError as error:
        _fail(str(error), 2)
    except ProfdoctorError as error:
        _fail(str(error), 3)
    except Exception as error:  # Python's own exit code, 1, would read as "broken"
        if {"-v", "--verbose"} & set(sys.argv):
            sys.excepthook(type(error), error, error.__traceback__)
        _fail(
            tr(
                "a fault in profdoctor itself (-v shows where): {name}: {error}",
                name=type(error).__name__,
                error=error,
            ),
            3,
        )


def _fail(message: str, code: int) -> None:
    complain(message)
    sys.exit(0 if code == 3 and "--exit-zero" in sys.argv else code)
