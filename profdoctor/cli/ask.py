"""`profdoctor ask`."""

import io
import os
import re
import sys
from dataclasses import replace

import click

from ..errors import InputError, UsageError
from ..language import tr
from .formats import SUFFIXES, RefusedOutput
from .help import Command
from .options import ignore_option, plugin_option, verdict_options
from .output import Output
from .saving import STDIN

EXAMPLES = """\
profdoctor ask my trace has no kernels, only CPU ops
profdoctor ask "it hangs at stop with with_stack=True, torch 2.5.1"
profdoctor ask - < question.txt"""


class _Command(Command):
    """A question without quotes may have the flags of another program, such as `-o out`."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        # click takes a word that starts with a space as no option.
        words = [f" {each}" if re.fullmatch(r"-[a-zA-Z]\S+", each) else each for each in arguments]
        return super().parse_args(context, words)


@click.command(cls=_Command, epilog=EXAMPLES, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True, metavar="WORDS...|-")
@click.option(
    "--python",
    type=click.Path(readable=False),
    metavar="PATH",
    help="Take the versions that the words do not give from this Python.",
)
@ignore_option
@plugin_option
@verdict_options
def ask(
    words: tuple[str, ...],
    python: str | None,
    ignore: tuple[str, ...],
    plugins: tuple[str, ...],
    output: Output,
) -> int:
    """Say what is wrong with your profile, in English or Chinese, and get the likeliest causes.

    Each comes with the test that decides it. Nothing is profiled.
    """
    from ..knowledge.loading import load_catalogue
    from ..system.inventory.target import choose_python
    from ..workflows.ask import answer_question
    from .overwriting import guarded, refuse_to_replace

    is_stdin = words == ("-",)
    if len(words) == 1 and not is_stdin and os.path.isfile(words[0]):
        raise UsageError(
            tr("{path} is a file. To have it read, use `profdoctor explain`", path=words[0])
        )
    if is_stdin and sys.stdin is None:
        raise InputError(tr("cannot read the question: stdin is closed"))
    inputs: list[str | int] = [*plugins, choose_python(python), *([STDIN] if is_stdin else [])]
    refuse_to_replace(output.file, inputs)
    file = output.file
    if len(words) > 1 and file and (os.path.isfile(file) or file.suffix not in SUFFIXES):
        raise RefusedOutput(
            tr("-o {file} may be a part of the question. Put the question in quotes", file=file)
        )
    catalogue = load_catalogue(plugins)
    question = sys.stdin.buffer if is_stdin else io.BytesIO(os.fsencode(" ".join(words)))
    report = answer_question(question, python, catalogue, ignore)
    same_target = {"--python": [python] if python else [], "--plugin": plugins}
    safe = guarded(replace(output, check_options=same_target), inputs)
    is_sent = safe.send_report(report, catalogue) and safe.file == output.file
    return report.exit_code() or (0 if is_sent else 3)
