"""`profdoctor check`."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .help import Command
from .options import ignore_option, plugin_option, report_dir_option, strict_option, verdict_options
from .output import Output
from .terminal import progress

if TYPE_CHECKING:
    from ..knowledge.catalogue import Catalogue
    from ..machine.options import Options
    from ..model.report import Report

EXAMPLES = """\
profdoctor check
profdoctor check --python ~/envs/train/bin/python --features
profdoctor check --format markdown -o report.md
srun profdoctor check --device TYPE:all --report-dir reports"""


@click.command(cls=Command, epilog=EXAMPLES)
@click.option(
    "--python",
    type=click.Path(readable=False),
    metavar="PATH",
    help="The Python to examine. The default is the one that runs profdoctor if it "
    "has torch, and otherwise that of the active environment.",
)
@click.option(
    "--device",
    "devices",
    multiple=True,
    metavar="TYPE[:INDEX|:all]",
    help="A device that must work. By default, the devices are chosen from your torch "
    "build and your hardware.",
)
@click.option("--quick", is_flag=True, help="Only read files; do not import torch or profile.")
@click.option("--features", is_flag=True, help="Also test each option of the profiler.")
@click.option(
    "--no-try-fixes", is_flag=True, help="Do not try fixes or look for a harmful variable."
)
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="The time limit for the whole check. The default is 300, and more with "
    "several devices or --features.",
)
@strict_option
@ignore_option
@plugin_option
@report_dir_option
@click.option("--exit-zero", is_flag=True, help="Always exit with 0, as a Slurm prolog should.")
@verdict_options
def check(
    python: str | None,
    devices: tuple[str, ...],
    quick: bool,
    features: bool,
    no_try_fixes: bool,
    timeout: float | None,
    strict: bool,
    ignore: tuple[str, ...],
    plugins: tuple[str, ...],
    report_dir: Path | None,
    exit_zero: bool,
    output: Output,
) -> int:
    """Profile a small workload on each device, and explain what fails."""
    from ..knowledge.loading import load_catalogue
    from ..machine.options import Options
    from ..system.inventory.target import choose_python
    from ..workflows.check import check_machine
    from .overwriting import refuse_to_replace

    options = Options(
        python,
        devices,
        quick,
        features,
        not no_try_fixes,
        timeout,
        ignore,
        waits_for_turn=bool(report_dir),
    )
    refuse_to_replace(output.file, [choose_python(python), *plugins])
    catalogue = load_catalogue(plugins)
    same_target = {"--python": [python] if python else [], "--device": devices, "--plugin": plugins}
    output = dataclasses.replace(output, check_options=same_target)
    if report_dir:
        report, is_saved = _check_as_task(options, catalogue, report_dir, output)
    else:
        with progress() as show_progress:
            report = check_machine(options, catalogue, show_progress)
        is_saved = output.send_report(report, catalogue)
    return 0 if exit_zero else report.exit_code(strict) or (0 if is_saved else 3)


def _check_as_task(
    options: Options, catalogue: Catalogue, folder: Path, output: Output
) -> tuple[Report, bool]:
    from ..workflows.check import check_as_task
    from .tasks import print_as_task, save_for_compare

    with check_as_task(options, catalogue, folder) as report:
        if not save_for_compare(report, catalogue, folder, output):
            return report, False
    return report, print_as_task(report, catalogue, output)
