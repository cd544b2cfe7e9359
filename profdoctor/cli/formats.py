"""The formats of an answer. Those for CI and monitoring need a verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import UsageError
from ..language import tr

if TYPE_CHECKING:
    from ..render.results import Results

FOR_ANY_ANSWER = ("text", "json", "markdown")
FOR_A_VERDICT = ("junit", "prometheus", "github")
SUFFIXES = {".json": "json", ".md": "markdown", ".xml": "junit", ".prom": "prometheus"}


class RefusedOutput(UsageError):
    """The answer may not be written as it was asked for, so nothing at all is written there."""


def refuse_a_verdicts_format(format: str, command: str) -> None:
    if format in FOR_A_VERDICT:
        raise RefusedOutput(
            tr(
                "the format {format} needs a verdict, and `{command}` gives none. Use "
                "--format text, json or markdown.",
                format=format,
                command=command,
            )
        )


def formatted(results: Results, format: str) -> str:
    if format == "junit":
        from ..render.junit import to_junit

        return to_junit(results)
    if format == "prometheus":
        from ..render.prometheus import to_prometheus

        return to_prometheus(results)
    from ..render.github import to_github

    return to_github(results)
