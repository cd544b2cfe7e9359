"""The options that several commands share."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..language import tr
from .formats import (
    FOR_A_VERDICT,
    FOR_ANY_ANSWER,
    SUFFIXES,
    refuse_a_verdicts_format,
)
from .language import keep_english, language_option
from .output import Output

plugin_option = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=click.Path(dir_okay=False),
    metavar="FILE",
    help="Load more checks or backends from this Python or TOML file.",
)
ignore_option = click.option(
    "--ignore", multiple=True, metavar="ID", help="Do not report the finding with this id."
)
strict_option = click.option(
    "--strict", is_flag=True, help="Also exit with 1 if there is a warning."
)
report_dir_option = click.option(
    "--report-dir",
    type=click.Path(path_type=Path, readable=False),
    metavar="DIR",
    help="Save this task's report in DIR for `compare`, and print only one line.",
)


def verdict_options(command: Callable[..., int], is_stderr: bool = False) -> Callable[..., None]:
    """`output_options`, with the formats that need a verdict."""
    return output_options(command, has_verdict=True, is_stderr=is_stderr)


def output_options(
    command: Callable[..., int], has_verdict: bool = False, is_stderr: bool = False
) -> Callable[..., None]:
    """Give a command the shared options as one `output`, and exit with what it returns."""
    formats = [*FOR_ANY_ANSWER, *FOR_A_VERDICT]

    @click.option(
        "--format",
        "format_",
        type=click.Choice(formats),
        metavar="FORMAT",
        help="text, json, markdown, junit, prometheus or github. The default is text. "
        "With -o, a name that ends in .json, .md, .xml or .prom sets it."
        if has_verdict
        else "text, json or markdown. The default is text. With -o, a name that ends in "
        ".json or .md sets it.",
    )
    @click.option("--json", "as_json", is_flag=True, help="Short for --format json.")
    @click.option(
        "-o",
        "--output",
        "file",
        type=click.Path(path_type=Path, readable=False),
        metavar="FILE",
        help="Write the answer to this file.",
    )
    @click.option(
        "--no-redact",
        is_flag=True,
        help="Keep secrets in every format, and names and addresses in all but text.",
    )
    @click.option("-v", "--verbose", is_flag=True, help="Show all evidence, notes and details.")
    @language_option
    @functools.wraps(command)
    def run(
        format_: str | None,
        as_json: bool,
        file: Path | None,
        no_redact: bool,
        verbose: bool,
        **others: Any,
    ) -> None:
        if as_json and format_ not in (None, "json"):
            raise click.UsageError(
                tr("--json and --format {format} contradict each other", format=format_)
            )
        file = None if file == Path("-") else file
        chosen = "json" if as_json else format_ or SUFFIXES.get(file.suffix if file else "", "text")
        if chosen != "text" or others.get("report_dir"):
            keep_english()
        name = click.get_current_context().command.name or ""
        if not has_verdict:
            refuse_a_verdicts_format(chosen, name)
        is_strict = others.get("strict", False)
        output = Output(chosen, file, not no_redact, verbose, name, is_strict, is_stderr)
        with output.never_silent():
            sys.exit(command(output=output, **others))

    return run
