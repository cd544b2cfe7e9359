"""Why a trace's JSON is not valid, from the parser's error and the bytes at that place."""

import re
from typing import NamedTuple

from ...model.trace import DamageKind

NOT_A_NUMBER = re.compile(rb"(?i)-?(?:inf(?:inity)?|nan)\b")


class Reason(NamedTuple):
    kind: DamageKind
    words: str


CUT = Reason("cut", "it ends before its JSON does")
NUL = Reason("nul", "NUL bytes stand where the rest of its JSON should be")


def reason_of(error: str, data: bytes, offset: int) -> tuple[Reason, int]:
    """Also the offset of the cause, which the parser may have passed by a few bytes."""
    words = re.sub(r"^JSON is malformed: | \(byte \d+\)", "", error)
    near = range(offset, max(offset - 6, -1), -1)
    for place in near:
        if "escape" in words and data[place : place + 1] == b"\\":
            return Reason("text", "a text has a backslash that starts no valid escape"), place
    for place in reversed(near[:3]):
        if number := NOT_A_NUMBER.match(data, place):
            return Reason("number", f"{number[0].decode()} is not a number in JSON"), place
    for place in reversed(near[:2]):
        if "character" in words and data[place : place + 1] and data[place] < 32:
            return Reason("text", f"a text has the control character {data[place]:#04x}"), place
    if "expected" in words and data[:offset].rstrip().endswith(b'"'):
        return Reason("text", "a text has a quotation mark that is not escaped"), offset
    return Reason("syntax", words), offset
