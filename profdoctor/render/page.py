"""Lines for a terminal: wrapped to its width, in colour where that is wanted."""

import io
from typing import TextIO

from ..language import Phrases
from .invocation import Invocation
from .safe import one_line, printable
from .wrapping import cells, wrap

WIDEST = 110
STYLES = {
    "works": "green",
    "degraded": "yellow",
    "broken": "bold red",
    "unknown": "yellow",
    "unsupported": "dim",
    "error": "bold red",
    "warning": "bold yellow",
    "note": "bold",
}
VERDICTS = Phrases(
    {
        "works": "works",
        "degraded": "degraded",
        "broken": "BROKEN",
        "unknown": "unknown",
        "unsupported": "unsupported",
    }
)
VERDICTS_IN_A_SENTENCE = Phrases(
    {"works": "works", "degraded": "degraded", "broken": "broken", "unknown": "unknown"}
)
SEVERITIES = Phrases({"error": "Error", "warning": "Warning", "note": "Note"})
ASCII = str.maketrans({"·": "|", "…": "...", "\ufffd": "?"})

Span = str | tuple[str, str]  # text, perhaps with a style


def verdict_label(verdict: str) -> str:
    return VERDICTS.get(verdict, verdict)


class Page:
    def __init__(self, width: int = 100, invocation: Invocation | None = None) -> None:
        self.invocation = invocation or Invocation()
        self.width = max(40, min(width, WIDEST))
        self._lines: list[list[tuple[str, str]]] = []

    def line(self, *spans: Span) -> None:
        """Never wrapped, so that a command can be copied whole."""
        styled = [(span, "") if isinstance(span, str) else span for span in spans]
        self._lines.append([(printable(text), style) for text, style in styled])

    def hint(self, text: str) -> None:
        """A line that matters less than the others."""
        self.line((text, "dim"))

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append([])

    def paragraph(self, text: str, *lead: Span, style: str = "", hang: str = "") -> None:
        """Wrapped beside `lead`. Later lines start with `hang`, or else with as many spaces."""
        used = sum(cells(span if isinstance(span, str) else span[0]) for span in lead)
        first, *others = wrap(one_line(text, 4000), max(20, self.width - max(used, len(hang))))
        self.line(*lead, (first, style))
        for line in others:
            self.line(hang or " " * used, (line, style))

    def heading(self, title: str, style: str, id: str) -> None:
        room = self.width - cells(title) - cells(id)
        if room >= 2:
            self.line((title, style), " " * room, (id, "dim"))
        else:
            self.paragraph(title, style=style)
            self.line("  ", (one_line(id), "dim"))

    def _drop_last_gap(self) -> None:
        if self._lines and not self._lines[-1]:
            self._lines.pop()

    def plain(self) -> str:
        self._drop_last_gap()
        return "".join("".join(text for text, _ in line).rstrip() + "\n" for line in self._lines)

    def for_stream(self, stream: TextIO, colour: bool) -> str | bytes:
        """A file or a pipe gets UTF-8 if its own encoding would spoil a path in a command."""
        text = self._coloured() if colour else self.plain()
        encoding = stream.encoding or "utf-8"
        if not encoding.lower().startswith("utf"):
            text = text.translate(ASCII)
        fitted = text.encode(encoding, "replace").decode(encoding)
        return fitted if fitted == text or stream.isatty() else text.encode(errors="replace")

    def _coloured(self) -> str:
        from rich.console import Console
        from rich.text import Text

        self._drop_last_gap()
        buffer = io.StringIO()
        console = Console(file=buffer, force_terminal=True, color_system="standard", no_color=False)
        for line in self._lines:
            console.print(Text.assemble(*line), soft_wrap=True)
        return buffer.getvalue()
