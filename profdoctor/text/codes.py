"""Decode result codes. A number counts only where its line shows whose code it is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..language import tr
from ..model.codes import CodeTable
from .patterns import regex

MASK = 0xFFFFFFFF  # one code can be printed with a sign or without
SMALLEST_DISTINCT = 100_000  # a smaller number could be anybody's code
LONGEST_LINE = 4000

_NUMBER = r"(0[xX][\da-fA-F]{1,8}|-?\d{1,10}|\d[\da-f]{7})(?![\w%]|[.:/-]\d)"
_GAP = r"[\s:=(\['\"]{0,4}"
_FAILED = (
    r"(?:\([^()]{0,200}\))?:? (?:failed with|returned(?: non-zero)?) (?:error|status|result|code)"
    r"(?: code)?"
)
_AFTER_A_WORD = regex(
    r"(?i:code|status|result|ret(?:urn(?:ed|s)?)?|error|failed|返回|错误码)"
    rf"(?: is| with)?{_GAP}{_NUMBER}"
)
_NAME = regex(r"(?:(?<![\w.-])(\d{1,10}) \()?\b([A-Za-z]\w{9,80})")


class Code(NamedTuple):
    table: str
    number: int  # without a sign
    name: str
    meaning: str = ""
    is_negative: bool = False

    def __str__(self) -> str:
        decimal = self.number - MASK - 1 if self.is_negative else self.number
        text = tr(
            "{table} code {decimal} ({number:#x}) is {name}",
            table=self.table,
            decimal=decimal,
            number=self.number,
            name=self.name,
        )
        return f"{text}: {self.meaning}" if self.meaning else text


def signs_of_codes(tables: Iterable[CodeTable]) -> set[str]:
    return {sign for table in tables for sign in table.signs}


def lines_with_codes(text: str, tables: Sequence[CodeTable]) -> Iterator[tuple[int, list[Code]]]:
    """The index of each line that has codes, with these codes."""
    likely = [table for table in tables if any(map(text.__contains__, table.signs))]
    for index, line in enumerate(text.split("\n") if likely else ()):
        if codes := codes_in(line, likely):
            yield index, codes


def codes_in(line: str, tables: Sequence[CodeTable]) -> list[Code]:
    line = line[:LONGEST_LINE]
    found: dict[tuple[str, str], Code] = {}
    for table in tables:
        if any(map(line.__contains__, table.signs)):
            for code in [*_by_name(line, table), *_by_number(line, table)]:
                found.setdefault((code.table, code.name), code)
    return list(found.values())


def words_before_codes(line: str, tables: Sequence[CodeTable]) -> frozenset[str] | None:
    """The word before each number that may be a code. None if there is none, and no name."""
    likely = [table for table in tables if any(map(line.__contains__, table.signs))]
    numbers = {text.lstrip("-") for table in likely for text, _ in _numbers_in(line, table)}
    if not numbers and not any(_by_name(line, table) for table in likely):
        return None
    pairs = re.findall(r"(?<![A-Za-z])([A-Za-z]+)[\W_]{0,8}(?=(\d\w*))", line[:LONGEST_LINE])
    return frozenset(word.lower() for word, number in pairs if number in numbers)


def code_of(number: int, table: CodeTable) -> Code | None:
    by_number, _ = _parsed(table.names)
    if (number & MASK) not in by_number:
        return None
    listed, name = by_number[number & MASK]
    meaning = tr(" ".join(table.meanings.get(name, "").split()))
    return Code(table.name, number & MASK, name, meaning, is_negative=listed < 0)


def _by_name(line: str, table: CodeTable) -> list[Code]:
    """In `20 (NAME)`, the line's own number counts. Some releases have numbered the codes anew."""
    _, by_name = _parsed(table.names)
    return [
        code._replace(name=name, number=int(number) if number else code.number)
        for number, name in _NAME.findall(line)
        if name in by_name and (code := code_of(by_name[name], table))
    ]


def _by_number(line: str, table: CodeTable) -> Iterator[Code]:
    for text, smallest in _numbers_in(line, table):
        codes = (code_of(number, table) for number in _readings_of(text) if abs(number) >= smallest)
        if code := next(filter(None, codes), None):
            yield code


def _numbers_in(line: str, table: CodeTable) -> list[tuple[str, int]]:
    """Each with the smallest value for which it counts."""
    starts = [table.before, table.functions and rf"\b(?:{table.functions}){_FAILED}"]
    numbers = [
        (match[match.re.groups], 0)
        for start in filter(None, starts)
        for match in re.finditer(rf"(?:{start}){_GAP}{_NUMBER}(?! \([A-Z]+_)", line)
    ]
    if table.beside and re.search(table.beside, line):
        numbers += [(text, SMALLEST_DISTINCT) for text in _AFTER_A_WORD.findall(line)]
    return numbers


def _readings_of(text: str) -> list[int]:
    """Some libraries print eight hexadecimal digits without `0x`."""
    if text[:2].lower() == "0x":
        return [int(text, 16)]
    readings = [int(text)] if text.removeprefix("-").isdigit() else []
    return [*readings, int(text, 16)] if len(text) == 8 else readings


@cache
def _parsed(names: str) -> tuple[dict[int, tuple[int, str]], dict[str, int]]:
    by_number, by_name = {}, {}
    for text, first, *others in map(str.split, filter(None, names.split("\n"))):
        number = int(text, 0)
        by_number[number & MASK] = number, first
        by_name.update(dict.fromkeys([first, *others], number))
    return by_number, by_name
