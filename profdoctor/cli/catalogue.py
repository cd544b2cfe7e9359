"""`profdoctor list`."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from ..language import tr
from .help import Command
from .options import ignore_option, output_options, plugin_option
from .output import Output
from .terminal import complain

if TYPE_CHECKING:
    from ..knowledge.catalogue import Catalogue


@click.command("list", cls=Command, epilog="profdoctor list | grep trace")
@ignore_option
@plugin_option
@output_options
def list_checks(ignore: tuple[str, ...], plugins: tuple[str, ...], output: Output) -> int:
    """Show every check, with its id and title."""
    from ..knowledge.loading import load_catalogue
    from ..render.catalogue import checks_markdown, describe, write_list
    from ..workflows.listing import listed_checks
    from .overwriting import refuse_to_replace

    refuse_to_replace(output.file, plugins)
    catalogue = load_catalogue(plugins)
    checks = listed_checks(catalogue, ignore)
    is_sent = replace(output, is_for_scripts=True).send(
        [describe(check) for check in checks],
        lambda page: write_list(page, checks, output.verbose),
        lambda: checks_markdown(checks),
    )
    complain_of_plugins(catalogue)
    return 0 if is_sent and not catalogue.faults else 3


def complain_of_plugins(catalogue: "Catalogue") -> None:
    for fault in catalogue.faults:
        complain(
            tr(
                "the plugin {subject} could not be loaded: {message}",
                subject=fault.subject,
                message=fault.message,
            )
        )
