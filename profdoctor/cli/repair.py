"""`profdoctor repair`."""

import re
import sys

import click

from ..errors import InputError
from ..language import tr
from ..model.trace import Droppable
from .catalogue import complain_of_plugins
from .help import Command
from .options import output_options, plugin_option
from .output import Output
from .saving import STDIN
from .terminal import progress_bar

EXAMPLES = """\
profdoctor repair trace.json
profdoctor repair --max-size 500MB trace.json.gz
profdoctor repair --steps 3-4 --drop python trace.json
profdoctor repair --merge --to job.json.gz traces/
profdoctor repair --to repaired/ traces/"""
UNITS = "kmgt"


def _as_steps(context: object, option: object, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*(\d{1,9})(?:\s*-\s*(\d{1,9}))?\s*", text)
    if not found or int(found[1]) > int(found[2] or found[1]):
        raise click.BadParameter(
            tr("give the number of a step, or a first and a last one: 3 or 3-5")
        )
    return int(found[1]), int(found[2] or found[1])


def _as_size(context: object, option: object, text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(rf"\s*(\d{{1,15}}(?:\.\d*)?)\s*(?:([{UNITS}])(i?))?b?\s*", text.lower())
    power = UNITS.index(found[2]) + 1 if found and found[2] else 0
    size = int(float(found[1]) * (1024 if found[3] else 1000) ** power) if found else 0
    if not size:
        raise click.BadParameter(tr("give a size such as 500MB, 1.5GB or 256MiB"))
    return size


@click.command(cls=Command, epilog=EXAMPLES)
@click.argument(
    "inputs",
    nargs=-1,
    required=True,
    type=click.Path(readable=False, allow_dash=True),
    metavar="PATH...|-",
)
@click.option(
    "--to",
    type=click.Path(readable=False),
    metavar="PATH",
    help="The new trace, or a folder for several. A name that ends in .gz is "
    "compressed. The default is NAME.repaired.json.gz in the working folder.",
)
@click.option("--merge", is_flag=True, help="Write all ranks into one file, for Perfetto.")
@click.option(
    "--steps",
    callback=_as_steps,
    metavar="FIRST[-LAST]",
    help="Keep only these steps, by the numbers of ProfilerStep#N, with their kernels.",
)
@click.option(
    "--drop",
    "dropped",
    multiple=True,
    type=click.Choice(["python", "args", "arrows"]),
    help="Leave out the events of Python functions, the arguments or the arrows.",
)
@click.option(
    "--max-size",
    callback=_as_size,
    metavar="SIZE",
    help="Leave out what matters least, until the unpacked file has at most this size.",
)
@plugin_option
@output_options
def repair(
    inputs: tuple[str, ...],
    to: str | None,
    merge: bool,
    steps: tuple[int, int] | None,
    dropped: tuple[Droppable, ...],
    max_size: int | None,
    plugins: tuple[str, ...],
    output: Output,
) -> int:
    """Write a copy of a trace that opens, and of which a viewer shows everything.

    It reads past damage, and can make a trace smaller or merge ranks. It never changes an input.

    Exit codes: 0 a trace was written, 1 nothing could be saved, 2 the target exists.
    """
    from ..knowledge.loading import load_catalogue
    from ..render.repair import repairs_markdown, write_repairs
    from ..repair.reducing import Cut
    from ..workflows.repair import Request, repair_traces
    from ..workflows.sharing import repairs_for_sharing
    from .overwriting import guarded, refuse_to_replace

    if to in ("", "-"):
        raise click.BadParameter(tr("name a file or a folder"), param_hint="--to")
    if "-" in inputs and sys.stdin is None:
        raise InputError(tr("cannot read the input: stdin is closed"))
    files: list[str | int] = [STDIN if name == "-" else name for name in inputs]
    refuse_to_replace(output.file, [*files, *plugins])
    catalogue = load_catalogue(plugins)
    sources = [sys.stdin.buffer if name == "-" else name for name in dict.fromkeys(inputs)]
    request = Request(sources, to, merge, Cut(frozenset(dropped), steps), max_size, output.file)
    with progress_bar() as show_progress:
        repairs = repair_traces(request, catalogue, show_progress)
    is_shared = output.redact and output.format != "text"
    shown = repairs_for_sharing(repairs, catalogue) if is_shared else repairs
    is_sent = guarded(output, files).send(
        shown,
        lambda page: write_repairs(page, shown, output.verbose),
        lambda: repairs_markdown(shown),
    )
    complain_of_plugins(catalogue)
    return (0 if is_sent else 3) if repairs.written else 1
