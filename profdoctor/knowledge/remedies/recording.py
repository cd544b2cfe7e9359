"""Advice that is a command of `profdoctor record`."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ...cases.case import Case
from ...language import tr
from ...model.report import Remedy
from ...model.take import Recorded
from ...text.arguments import EXAMPLE_PROGRAM, WITH, arguments_of
from ...text.phrases import list_of


def record_again(seen: Case, text: str, **changes: Any) -> Remedy:
    """A `record` command with the options of this one, changed by these fields of `Recorded`."""
    asked = (seen.program and seen.program.recorded) or Recorded()
    asked = replace(asked, **changes)
    if seen.program and seen.program.scope == "cell":
        words = ["%%profdoctor", *(f"--with {w}" for w, o in WITH.items() if o in asked.options)]
    else:
        words = ["profdoctor record", *arguments_of(asked), "--", EXAMPLE_PROGRAM]
    return Remedy(text, [" ".join(words)])


def without_options(seen: Case, options: Sequence[str]) -> Remedy | None:
    words = [word for word, option in WITH.items() if option in options]
    if not (words and seen.program and seen.program.recorded):
        return None
    others = [option for option in seen.program.recorded.options if option not in options]
    return record_again(seen, tr("Record without {words}.", words=list_of(words)), options=others)
