"""Expand Slurm's short notation for a list of nodes, such as n[01-04,7]."""

import itertools
import math
import re

from ...errors import UsageError
from ...language import tr

MAX_NAMES = 200_000
MAX_NAME_LENGTH = 255


def expand(text: str) -> list[str]:
    """The names in order, without duplicates. Commas or white space separate the items."""
    if re.search(r"[\[\]]", re.sub(r"\[[^\[\]]*\]", "", text)):
        raise UsageError(tr("its brackets do not come in pairs, as in n[01-04,7]"))
    items = [_parts(item) for item in re.findall(r"(?:\[[^\]]*\]|[^,\s\[])+", text)]
    # Check the size before building any name, so that a typing mistake cannot fill the memory.
    if any(sum(part.width for part in parts) > MAX_NAME_LENGTH for parts in items):
        raise UsageError(
            tr(
                "a name is longer than {limit} characters",
                limit=MAX_NAME_LENGTH,
            )
        )
    if sum(math.prod(part.count for part in parts) for parts in items) > MAX_NAMES:
        raise UsageError(tr("it has more than {limit:,} names", limit=MAX_NAMES))
    names = (
        "".join(pieces)
        for parts in items
        for pieces in itertools.product(*(part.texts() for part in parts))
    )
    return list(dict.fromkeys(names))


class _Text:
    count = 1

    def __init__(self, text: str) -> None:
        self.text = text
        self.width = len(text)

    def texts(self) -> list[str]:
        return [self.text]


class _Numbers:
    """The numbers and ranges inside one pair of brackets."""

    def __init__(self, text: str) -> None:
        self.ranges = [_parse_range(each) for each in text.split(",")]
        self.count = sum(int(last) - int(first) + 1 for first, last in self.ranges)
        self.width = max(len(end) for ends in self.ranges for end in ends)

    def texts(self) -> list[str]:
        """Each range is padded with zeros to the width of its first number."""
        return [
            str(number).zfill(len(first))
            for first, last in self.ranges
            for number in range(int(first), int(last) + 1)
        ]


def _parts(item: str) -> list[_Text | _Numbers]:
    return [
        _Numbers(part[1:-1]) if part.startswith("[") else _Text(part)
        for part in re.findall(r"\[[^\]]*\]|[^\[]+", item)
    ]


def _parse_range(text: str) -> tuple[str, str]:
    found = re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", text)
    if not found:
        raise UsageError(
            tr("{text!r} in brackets is not a number or a range, such as 01-04", text=text[:40])
        )
    first, last = found[1], found[2] or found[1]
    if int(first) > int(last):
        raise UsageError(tr("the range {text} ends before it starts", text=text))
    return first, last
