"""`profdoctor compare`."""

import os
import re
from pathlib import Path

import click

from .output import Output, output_options, plugin_option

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
@plugin_option
@output_options
def compare(
    paths: tuple[Path, ...],
    expect_nodes: str,
    bad_nodes: bool,
    job: str | None,
    plugins: tuple[str, ...],
    output: Output,
) -> int:
    """Group reports that are alike, and show what sets the others apart.

    Each PATH is a report or a folder of reports.
    """
    from ..compare import compare as compare_reports
    from ..observe.cluster.launcher import current_job
    from ..plugins import load_catalogue
    from ..render.comparison import comparison_markdown, with_shown_findings, write_comparison

    if "[" in expect_nodes:
        raise click.UsageError(
            '--expect-nodes takes single names, as "$(scontrol show hostnames)" gives them'
        )
    expected = re.findall(r"[^,\s]+", expect_nodes)
    redacted = output.redact and output.format != "text" and not bad_nodes
    job = current_job(os.environ) if job is None else job
    catalogue = load_catalogue(plugins)
    result, hosts = compare_reports(paths, catalogue, expected, job, as_sides=not bad_nodes)
    if redacted:
        from ..redact import redact_comparison

        result = redact_comparison(result, hosts)
    if bad_nodes:
        is_sent = output.send_text(",".join(result.bad_nodes()) + "\n")
    else:
        shown = with_shown_findings(result, catalogue.checks)
        is_sent = output.send(
            result,
            lambda page: write_comparison(page, shown, output.verbose),
            lambda: comparison_markdown(shown),
        )
    return result.exit_code() or (0 if is_sent else 3)
