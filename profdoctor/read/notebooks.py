"""A Jupyter notebook's cells and outputs, as the text of a log."""

import re
from bisect import bisect
from collections.abc import Iterator

from msgspec.structs import replace

from ..errors import InputError
from ..files.source import DamagedJsonError, Source, json_events
from ..knowledge.catalogue import Catalogue
from ..language import tr
from ..model.snapshot import CellPart, Snapshot
from ..text.decoding import to_text
from ..text.patterns import regex
from .logs import read_log

TEXT = regex(
    r"cells\.item\.(source|outputs\.item\.(text|traceback|evalue|data\.text/plain))(\.item)?"
)
LARGEST_NUMBER = 10**9
NOT_A_NUMBER = regex(r"(?<=[ :\[,])-?(NaN|Infinity)(?=\s{0,8}[,\]}])")  # Python writes these


def is_notebook(head: bytes) -> bool:
    has_cells = re.search(rb'"cells": ?\[', head) and (
        b'"cell_type"' in head or b'"outputs"' in head
    )
    return bool(has_cells and head.lstrip().startswith(b"{"))


def read_notebook(source: Source, catalogue: Catalogue) -> Snapshot:
    text = _Text()
    seen = read_log(text.blocks_of(source), catalogue)
    starts = [part.first_line for part in text.parts]
    spans = [(each.line, each.text) for each in seen.excerpts]
    spans += [(each.line, each.text) for each in seen.incidents]
    spans += [(each.line, "") for each in seen.named_findings]
    quoted = {
        index
        for line, quote in spans
        for index in range(bisect(starts, line) - 1, bisect(starts, line + quote.count("\n")))
    }
    parts = [part for index, part in enumerate(text.parts) if index in quoted]
    cells = [replace(part, number=text.numbers.get(part.position, 0)) for part in parts]
    return replace(seen, cells=cells)


class _Text:
    def __init__(self) -> None:
        self.parts: list[CellPart] = []
        self.numbers: dict[int, int] = {}  # by position; a cell may give it after its text
        self._line, self._position = 1, 0

    def blocks_of(self, source: Source) -> Iterator[bytes]:
        blocks = (NOT_A_NUMBER.sub("0", to_text(block)).encode() for block in source)
        lines: list[bytes] = []
        edges = 0
        try:
            for path, value in json_events(blocks):
                if path == "cells.item":  # it comes at the start and at the end of a cell
                    edges += 1
                    self._position = (edges + 1) // 2
                elif path == "cells.item.execution_count" and type(value) is int:
                    self.numbers[self._position] = value if 0 < value < LARGEST_NUMBER else 0
                elif isinstance(value, str) and TEXT.fullmatch(path):
                    lines.append(self._added(value, path.startswith("cells.item.outputs")))
                if len(lines) >= 4096:
                    yield b"".join(lines)
                    lines.clear()
        except DamagedJsonError as error:
            raise InputError(tr("it is a notebook whose JSON is damaged or cut short")) from error
        yield b"".join(lines)

    def _added(self, text: str, is_output: bool) -> bytes:
        last = self.parts[-1] if self.parts else None
        if not last or (last.position, last.is_output) != (self._position, is_output):
            self.parts.append(CellPart(self._line, self._position, is_output=is_output))
        lines = text.removesuffix("\n").encode(errors="replace") + b"\n"
        self._line += lines.count(b"\n")
        return lines
