"""`profdoctor known`."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from .catalogue import complain_of_plugins
from .help import Command
from .options import ignore_option, output_options, plugin_option
from .output import Output

if TYPE_CHECKING:
    from ..knowledge.catalogue import Catalogue
    from ..model.snapshot import Snapshot

EXAMPLES = """\
profdoctor known
profdoctor known torch==2.9.1 python==3.12.3
profdoctor known --python .venv/bin/python vllm==0.28.0"""


@click.command(cls=Command, epilog=EXAMPLES)
@click.argument("versions", nargs=-1, metavar="[NAME==VERSION]...")
@click.option(
    "--python",
    type=click.Path(readable=False),
    metavar="PATH",
    help="Take the versions that you do not give from this Python.",
)
@click.option(
    "--device",
    metavar="TYPE",
    help="Leave out the bugs of other devices. By default, the build of torch decides.",
)
@ignore_option
@plugin_option
@output_options
def known(
    versions: tuple[str, ...],
    python: str | None,
    device: str | None,
    ignore: tuple[str, ...],
    plugins: tuple[str, ...],
    output: Output,
) -> int:
    """List the profiler's known bugs in these versions, or in the installed ones.

    A name is a Python package, or a component such as python or a device's toolkit.
    """
    from ..knowledge.loading import load_catalogue
    from ..render.known import known_markdown, write_known
    from ..workflows.known import bugs_of, versions_in
    from .overwriting import refuse_to_replace

    refuse_to_replace(output.file, plugins)
    catalogue = load_catalogue(plugins)
    given = versions_in(versions, catalogue)
    installed = _installed(python, catalogue, output) if python or not given else None
    bugs = bugs_of(given, installed, device, catalogue, ignore)
    same_target = {"--python": [python] if python else [], "--plugin": plugins}
    is_sent = replace(output, check_options=same_target).send(
        bugs, lambda page: write_known(page, bugs, output.verbose), lambda: known_markdown(bugs)
    )
    complain_of_plugins(catalogue)
    return 0 if is_sent and not catalogue.faults else 3


def _installed(python: str | None, catalogue: "Catalogue", output: Output) -> "Snapshot":
    from ..system.inventory.target import choose_python
    from ..workflows.known import examine_install
    from .overwriting import refuse_to_replace

    refuse_to_replace(output.file, [choose_python(python)])
    return output.redacted(examine_install(python, catalogue), catalogue).snapshot
