"""`profdoctor run`."""

from typing import Any

import click

from .help import Command
from .watching import watch, watching_options

EXAMPLES = """\
profdoctor run -- python train.py
profdoctor run -o report.md -- torchrun --nproc-per-node 2 train.py
srun profdoctor run --report-dir reports -- python train.py"""


@click.command(cls=Command, epilog=EXAMPLES, context_settings={"allow_interspersed_args": False})
@watching_options
def run(**options: Any) -> int:
    """Run your program, watch each profile that it makes, and say what went wrong.

    The report goes to stderr when the program has ended. The exit code is the program's.
    """
    return watch(**options)
