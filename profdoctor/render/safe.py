"""Captured text stays text: nothing in it acts on a terminal or in Markdown."""

import re

from ..text.messages import COLOUR_CODE
from ..text.phrases import labelled
from .wrapping import STOPS

_CONTROLS = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
CODE_OR_WORD = re.compile(rf"`(?P<code>[^`]+)`(?=[.,;:]?(?: |$)|[{STOPS}])|[^ {STOPS}]+")


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", COLOUR_CODE.sub("", text).replace("\r\n", "\n"))


def one_line(text: str, longest: int = 400) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= longest else line[: longest - 1] + "…"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, _longest_run(text) + 1)
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def code(text: str) -> str:
    """Inline code that is safe in a table's cell."""
    line = one_line(text).replace("|", "¦")
    ticks = "`" * (_longest_run(line) + 1)
    space = " " if "`" in line else ""
    return f"{ticks}{space}{line}{space}{ticks}" if line else ""


def strong(label: str, text: str) -> str:
    """Both are Markdown already. The space lets the bold part end after Chinese punctuation."""
    return f"**{labelled(label).rstrip()}** {text}".rstrip()


def prose(text: str) -> str:
    """A sentence that may contain a path. Words that Markdown would act on become code."""
    active = re.compile(r"[\\`*\[\]<>&|~@#$]|(?<!\w)_|_(?!\w)|://|^www\.|^:\w+:")

    def as_text(found: re.Match[str]) -> str:
        if found["code"]:
            return code(found["code"])
        word = found[0].rstrip(".,;")  # what ends the sentence must not be copied with the word
        return code(word) + found[0][len(word) :] if active.search(found[0]) else found[0]

    line = CODE_OR_WORD.sub(as_text, one_line(text, 2000))
    return re.sub(r"^(\d*)([-+=.)])(?= |$|[-=])", r"\1\\\2", line)
