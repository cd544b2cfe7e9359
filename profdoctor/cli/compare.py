"""`profdoctor compare`."""

from dataclasses import replace
from pathlib import Path

import click

from ..errors import UsageError
from ..language import tr
from .formats import FOR_A_VERDICT, refuse_a_verdicts_format
from .help import Command
from .options import ignore_option, plugin_option, strict_option, verdict_options
from .output import Output

EXAMPLES = """\
profdoctor compare works.json fails.json
profdoctor compare reports --expect-nodes "$SLURM_JOB_NODELIST"
srun --exclude="$(profdoctor compare reports --expect-nodes 'n[01-16]' --bad-nodes)" ..."""


@click.command(cls=Command, epilog=EXAMPLES)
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
    help="The nodes that should have reported, such as a,b or n[01-04,7].",
)
@click.option(
    "--bad-nodes",
    is_flag=True,
    help="Print only the broken and missing nodes, separated by commas. With "
    "--expect-nodes, only those among them.",
)
@click.option(
    "--job",
    metavar="ID",
    help="Use only the reports of this job. The default is the job in which this "
    "command runs, or else the latest job.",
)
@strict_option
@ignore_option
@plugin_option
@verdict_options
def compare(
    paths: tuple[Path, ...],
    expect_nodes: str,
    bad_nodes: bool,
    job: str | None,
    strict: bool,
    ignore: tuple[str, ...],
    plugins: tuple[str, ...],
    output: Output,
) -> int:
    """Group similar reports, and show how the groups differ.

    Each PATH is a report or a folder of reports.
    """
    from ..compare.answers import is_comparison
    from ..knowledge.loading import load_catalogue
    from ..render.comparison import comparison_markdown, with_shown_findings, write_comparison
    from ..render.results import of_comparison
    from ..system.cluster.hostlist import expand
    from ..workflows.compare import Hidden, compare_reports
    from .overwriting import PIPE_REASON, may_be_piped, refuse_to_replace
    from .seals import is_a_verdict_file

    if bad_nodes:
        refuse_a_verdicts_format(output.format, "compare --bad-nodes")
    if output.file and not is_comparison(output.file):
        refuse_to_replace(output.file, [*paths, *plugins])
    try:
        expected = expand(expect_nodes)
    except UsageError as error:
        raise UsageError(tr("cannot read --expect-nodes: {error}", error=error)) from error
    catalogue = load_catalogue(plugins)
    hide: Hidden = "secrets" if output.format == "text" else "secrets-and-names"
    if bad_nodes or not output.redact:
        hide = "nothing"
    result = compare_reports(paths, catalogue, expected=expected, job=job, ignore=ignore, hide=hide)
    file = output.file
    if file and may_be_piped(file, paths) and not (is_comparison(file) or is_a_verdict_file(file)):
        output = output.without_file(tr(PIPE_REASON))
    if bad_nodes:
        is_sent = replace(output, is_for_scripts=True).send_text(
            ",".join(result.bad_nodes(set(expected))) + "\n"
        )
    elif output.format in FOR_A_VERDICT:
        results = of_comparison(result, catalogue.checks, strict, output.verbose)
        is_sent = output.send_results(results)
    else:
        shown = with_shown_findings(result, catalogue.checks)
        is_sent = output.send(
            result,
            lambda page: write_comparison(page, shown, output.verbose),
            lambda: comparison_markdown(shown),
        )
    return result.exit_code(strict) or (0 if is_sent and output.file == file else 3)
