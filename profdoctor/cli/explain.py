"""`profdoctor explain`."""

import errno
import os
import re
import sys
from typing import TYPE_CHECKING

import click

from ..errors import InputError
from ..language import tr
from .catalogue import complain_of_plugins
from .formats import refuse_a_verdicts_format
from .help import Command
from .options import ignore_option, plugin_option, strict_option, verdict_options
from .output import Output
from .saving import STDIN
from .terminal import progress

if TYPE_CHECKING:
    from ..knowledge.check import Check

EXAMPLES = """\
profdoctor explain job.log
profdoctor explain trace.json.gz
profdoctor explain logs/ traces.zip
gh issue view 123 | profdoctor explain -
profdoctor explain profile.no-kernels"""


@click.command(cls=Command, epilog=EXAMPLES)
@click.argument(
    "inputs",
    nargs=-1,
    required=True,
    type=click.Path(readable=False, allow_dash=True),
    metavar="PATH...|-|ID",
)
@strict_option
@ignore_option
@plugin_option
@verdict_options
def explain(
    inputs: tuple[str, ...],
    strict: bool,
    ignore: tuple[str, ...],
    plugins: tuple[str, ...],
    output: Output,
) -> int:
    """Diagnose logs, traces, folders, archives and saved reports, or describe a finding.

    Several inputs give one report. It needs no torch and no hardware.
    """
    from ..knowledge.loading import load_catalogue
    from .overwriting import guarded, refuse_to_replace

    files: list[str | int] = [STDIN if name == "-" else name for name in inputs]
    refuse_to_replace(output.file, [*files, *plugins])
    catalogue = load_catalogue(plugins)
    if len(inputs) == 1 and inputs[0] in catalogue.checks and not os.path.exists(inputs[0]):
        return _describe(catalogue.checks[inputs[0]], output)
    from ..workflows.explain import explain_inputs  # an id needs no reader

    for name in inputs:
        if name and name != "-" and not _may_exist(name):
            complain_of_plugins(catalogue)  # the id may be that of one of their checks
            raise InputError(_missing_input_message(name, list(catalogue.checks)))
    if "-" in inputs and sys.stdin is None:
        raise InputError(tr("cannot read the input: stdin is closed"))
    with progress() as show_progress:
        sources = [sys.stdin.buffer if name == "-" else name for name in dict.fromkeys(inputs)]
        report = explain_inputs(
            sources,
            catalogue,
            lambda size: show_progress(tr("reading: {number} MiB", number=size >> 20)),
            ignore=ignore,
            earlier_answer=output.file,
        )
    safe = guarded(output, files)
    is_sent = safe.send_report(report, catalogue) and safe.file == output.file
    return report.exit_code(strict) or (0 if is_sent else 3)


def _describe(check: "Check", output: Output) -> int:
    from ..render.catalogue import checks_markdown, describe, write_check

    refuse_a_verdicts_format(output.format, "explain ID")
    is_sent = output.send(
        describe(check), lambda page: write_check(page, check), lambda: checks_markdown([check])
    )
    return 0 if is_sent else 3


def _may_exist(name: str) -> bool:
    try:
        os.lstat(name)
    except OSError as error:
        return error.errno not in (errno.ENOENT, errno.ENAMETOOLONG, errno.EINVAL)
    return True


def _missing_input_message(name: str, ids: list[str]) -> str:
    hint = tr("To explain a text that you have copied, paste it into: profdoctor explain -")
    if re.fullmatch(r"[a-z]+\.[a-z\d]+(-[a-z\d]+)+", name):
        problem = tr("{name} is neither a file nor a finding's id", name=name)
        return f"{problem}{_nearest(name, ids) or tr('.')} {hint}"
    if len(name.split()) > 2 and os.sep not in name:
        hint = tr("To ask a question in words, use `profdoctor ask`. {hint}", hint=hint)
    shown = name if len(name) <= 200 else name[:200] + "…"
    return tr("cannot read {shown}: No such file or directory. {hint}", shown=shown, hint=hint)


def _nearest(name: str, ids: list[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, ids, 1)
    return tr("; did you mean {close}?", close=close[0]) if close else ""
