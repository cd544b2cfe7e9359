"""`profdoctor explain`."""

import os
import re
import sys

import click

from ..errors import InputError
from .output import Output, output_options, plugin_option, progress

EXAMPLES = """\b
Examples:
  profdoctor explain job.log
  profdoctor explain trace.json.gz
  gh issue view 123 | profdoctor explain -
  profdoctor explain trace.no-kernels"""


@click.command(epilog=EXAMPLES)
@click.argument("what", type=click.Path(readable=False, allow_dash=True), metavar="PATH|-|ID")
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
@plugin_option
@output_options
def explain(what: str, strict: bool, plugins: tuple[str, ...], output: Output) -> int:
    """Diagnose a log, a trace, a folder of traces or a saved report, or describe a finding.

    It needs no torch and no hardware.
    """
    from ..api import explain_with
    from ..plugins import load_catalogue
    from ..render.catalogue import checks_markdown, describe, write_check

    catalogue = load_catalogue(plugins)
    if what in catalogue.checks and not os.path.exists(what):
        found = catalogue.checks[what]
        is_sent = output.send(
            describe(found), lambda page: write_check(page, found), lambda: checks_markdown([found])
        )
        return 0 if is_sent else 3
    if re.fullmatch(r"[a-z]+\.[a-z\d]+(-[a-z\d]+)+", what) and not os.path.exists(what):
        raise InputError(
            f"{what} is neither a file nor a finding's id{_nearest(what, list(catalogue.checks))}"
        )
    if what == "-" and sys.stdin is None:
        raise InputError("cannot read the input: stdin is closed")
    with progress() as tell:
        source = sys.stdin.buffer if what == "-" else what
        report = explain_with(source, catalogue, lambda size: tell(f"reading: {size >> 20} MiB"))
    is_sent = output.send_report(report, catalogue)
    return report.exit_code(strict) or (0 if is_sent else 3)


def _nearest(name: str, ids: list[str]) -> str:
    from difflib import get_close_matches

    return "".join(f"; did you mean {close}?" for close in get_close_matches(name, ids, 1))
