"""`profdoctor compare`."""

import os
import re
from pathlib import Path

import click

from .output import Output, output_options

EXAMPLES = """\b
Examples:
  profdoctor compare works.json fails.json
  profdoctor compare reports --expect-nodes "$(scontrol show hostnames)"
  srun --exclude="$(profdoctor compare reports --bad-nodes)" ..."""


@click.command(epilog=EXAMPLES)
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    type=click.Path(path_type=Path, readable=False),
    metavar="PATH...",
)
@click.option(
    "--expect-nodes",
    default="",
    metavar="NAMES",
    help="The nodes that should have reported, split by commas or white space.",
)
@click.option(
    "--bad-nodes",
    is_flag=True,
    help="Print only the broken and missing nodes, separated by commas.",
)
@click.option(
    "--job",
    metavar="ID",
    help="Whose reports to take from a folder. By default the job that this runs in, "
    "else the latest.",
)
@output_options
def compare(
    paths: tuple[Path, ...], expect_nodes: str, bad_nodes: bool, job: str | None, output: Output
) -> int:
    """Group reports that are alike, and show what sets the others apart.

    Each PATH is a report or a folder of reports.
    """
    from ..compare import compare as compare_reports
    from ..observe.cluster.launcher import current_job
    from ..render.comparison import comparison_markdown, write_comparison

    if "[" in expect_nodes:
        raise click.UsageError(
            '--expect-nodes takes single names, as "$(scontrol show hostnames)" gives them'
        )
    expected = re.findall(r"[^,\s]+", expect_nodes)
    redacted = output.redact and output.format != "text" and not bad_nodes
    job = current_job(os.environ) if job is None else job
    result, hosts = compare_reports(paths, expected, job, as_sides=not bad_nodes)
    if redacted:
        from ..redact import redact_comparison

        result = redact_comparison(result, hosts)
    if bad_nodes:
        is_sent = output.send_text(",".join(result.bad_nodes()) + "\n")
    else:
        is_sent = output.send(
            result,
            lambda page: write_comparison(page, result, output.verbose),
            lambda: comparison_markdown(result),
        )
    return result.exit_code() or (0 if is_sent else 3)
