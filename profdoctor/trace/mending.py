"""Read JSON that a profiler wrote without checking or escaping it, and write it as valid JSON.

Valid parts keep their bytes. A value that JSON has no form for becomes a string.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from ..files.source import DEEPEST, too_deep
from ..language import later, tr
from ..model.trace import DamageKind

PHASE = re.compile(rb'"ph"\s*:')  # every event has one
SPACE, COMMAS = re.compile(rb"[ \t\r\n]*"), re.compile(rb"[ \t\r\n,]*")
PLAIN_KEY = re.compile(rb'("[^"\\\0-\x1f]*")[ \t\r\n]*:')
COLON = re.compile(rb"[ \t\r\n]*:")
# What may follow a value. Only this tells the quotation mark that ends a string from one inside it.
AFTER_MEMBER = rb'[\s,]*(?:"[^"\n]{0,200}"\s*:|\}[ \t\r]*(?:[,\]{}\n\0]|\Z))'
AFTER_ITEM = rb"\s*(?:,|\]\s*(?:[,\]}]|\Z))"
AFTER_NAME = rb'\s*,\s*"(?:ph|cat|pid|tid|ts|dur|args)"\s*:'  # a name may itself be JSON
NOT_A_NUMBER = re.compile(rb"(?i)[-+]?(?:inf(?:inity)?|nan)")
DECIMAL_COMMA = re.compile(rb"-?(?:0|[1-9]\d*),\d+(?:[eE][-+]?\d+)?")
ESCAPE = re.compile(rb'\\(?:(["\\/bfnrt]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4})|)')
CONTROL = re.compile(rb"[\0-\x1f]")
BAD_CHARACTER = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\ufffd]")
# Noise that is longer than an event could join the start of one event to the end of another.
MOST_BAD_CHARACTERS = 64
LONGEST_TEXT = 1 << 20
START_OF_A_VALUE = rb'\s*(?:["{\[\d-]|true|false|null|\Z)'
# In a string, these show that it has taken in the fields behind it. A name may be JSON, though.
OTHER_FIELDS = re.compile(rb'\A[^{]*"\s*:%s|"\s*,?\s*\n|\n\s*[{}"]' % START_OF_A_VALUE)
PLAIN_WORDS = re.compile(rb"[\w.+()', -]*")
CUT = later("it ends before its JSON is complete")

_decode_value = msgspec.json.Decoder(msgspec.Raw).decode


class Flaw(NamedTuple):
    kind: DamageKind
    words: str
    offset: int
    may_be_a_gap: bool = False  # no profiler is known to write this, but lost bytes can leave it


class UnreadableError(Exception):
    """Never keep one in a variable: the cycle with its traceback would keep the buffer alive."""

    def __init__(self, flaw: Flaw) -> None:
        self.flaw = flaw


class Place:
    """Where a value stands: in an object, or in a list."""

    def __init__(self, after: bytes, unquoted: bytes) -> None:
        self.after = re.compile(after)
        self.end_of_string = re.compile(b'"(?=%s)' % after)
        self.unquoted = re.compile(unquoted)


IN_OBJECT = Place(AFTER_MEMBER, rb'[^"{}\[\]]{0,65536}')
IN_LIST = Place(AFTER_ITEM, rb'[^"{}\[\],]{0,65536}')
END_OF_NAME, END_OF_KEY = re.compile(b'"(?=%s)' % AFTER_NAME), re.compile(rb'"(?=\s*:)')


class Mender:
    def __init__(self, data: bytes, start: int) -> None:
        self.at = start  # after a failure, it is at the end if more data could help
        self.flaws: list[Flaw] = []
        self._data = data

    def event(self) -> bytes:
        start = self.at
        end = self.end_of_valid_value()
        is_cut = end is None and self.at == len(self._data)
        self.at = end or start
        try:
            text = self._data[start:end] if end else self._object(depth=1)
        except UnreadableError as error:
            if not is_cut:
                raise
            self.at = len(self._data)
            raise UnreadableError(Flaw("cut", CUT, self.at)) from error
        return self.as_utf_8(text, start)

    def members(self, depth: int = 1) -> Iterator[tuple[bytes, bytes]]:
        """The keys and values from here to the end of the object."""
        commas = 0
        while not self._is_at_end(b"}", commas):
            key = self._key()
            yield key, self._value(IN_OBJECT, depth, is_a_name=key == b'"name"' and depth == 1)
            commas = 1

    def as_utf_8(self, text: bytes, start: int) -> bytes:
        """`text` was read from `start` to here."""
        source = self._data[start : self.at]
        if flaw := flaw_of_encoding(source, start):
            self.flaws.append(flaw)
        if not self.flaws:
            return text
        self.flaws.sort(key=lambda flaw: flaw.offset)
        if BAD_CHARACTER.subn("", source.decode(errors="replace"))[1] > MOST_BAD_CHARACTERS:
            raise UnreadableError(self.flaws[0])
        return text.decode(errors="replace").encode()

    def _value(self, place: Place, depth: int, is_a_name: bool = False) -> bytes:
        start = self._skip(SPACE)
        end = self.end_of_valid_value()
        if end and place.after.match(self._data, end):
            self.at = end
            return self._data[start:end]
        self.at = start
        if self._data.startswith(b"{", start):
            return self._object(depth + 1)
        if self._data.startswith(b"[", start):
            return self._list(depth + 1)
        if self._data.startswith(b'"', start):
            preferred = [END_OF_NAME] if is_a_name else []
            return self._string(*preferred, place.end_of_string)
        return self._unquoted(place, is_free=is_a_name or depth > 1)

    def end_of_valid_value(self) -> int | None:
        """The parser has no call for a value with more text behind it, but its error says where."""
        start, rest = self.at, memoryview(self._data)[self.at :]
        try:
            return start + len(_decode_value(rest))
        except RecursionError as error:
            raise too_deep() from error
        except msgspec.DecodeError as error:
            place = re.search(r"\(byte (\d+)\)", str(error))
            if place and "trailing characters" in str(error):
                return start + len(bytes(rest[: int(place[1]) - 1]).rstrip())
            self.at = start + int(place[1]) if place else len(self._data)
            return None

    def _object(self, depth: int) -> bytes:
        self._enter(depth)
        return b"{%s}" % b",".join(b"%s:%s" % member for member in self.members(depth))

    def _list(self, depth: int) -> bytes:
        self._enter(depth)
        items: list[bytes] = []
        while not self._is_at_end(b"]", commas=1 if items else 0):
            items.append(self._value(IN_LIST, depth))
        return b"[%s]" % b",".join(items)

    def _enter(self, depth: int) -> None:
        if depth > DEEPEST:
            raise self._unreadable(later("its brackets are not closed"))
        self.at += 1

    def _is_at_end(self, closing: bytes, commas: int) -> bool:
        """Pass the commas before the next member or item, or else the closing bracket."""
        start = self.at
        found = self._data.count(b",", start, self._skip(COMMAS))
        is_closed = self._data.startswith(closing, self.at)
        if found != (0 if is_closed else commas):
            words = (
                later("it has a trailing comma")
                if is_closed
                else later("a comma is missing or repeated")
            )
            self.flaws.append(Flaw("syntax", words, start, may_be_a_gap=found == 0))
        self.at += is_closed
        return is_closed

    def _key(self) -> bytes:
        if plain := PLAIN_KEY.match(self._data, self.at):
            self.at = plain.end()
            return plain[1]
        if not self._data.startswith(b'"', self.at):
            raise self._unreadable(later("a key is missing"))
        key = self._string(END_OF_KEY)
        if self.flaws and b'\\"' in key:
            self.flaws[-1] = self.flaws[-1]._replace(may_be_a_gap=True)
        self._skip(COLON)
        return key

    def _string(self, *ends: re.Pattern[bytes]) -> bytes:
        """It ends where the first of the patterns says, and never in another event."""
        data, start = self._data, self.at
        next_event = PHASE.search(data, start + 1, start + LONGEST_TEXT)
        limit = next_event.end() if next_event else start + LONGEST_TEXT
        end = next(filter(None, (each.search(data, start + 1, limit) for each in ends)), None)
        if end is None:
            self.at = min(limit, len(data))
            raise self._unreadable(later("a string has no end"), start)
        self.at = end.end()
        return self._escaped(data[start + 1 : end.start()], start + 1)

    def _escaped(self, text: bytes, start: int) -> bytes:
        """If one backslash is no escape, none is: `\\t` may then be a part of a path."""
        if wrong := next((each for each in ESCAPE.finditer(text) if not each[1]), None):
            words = later("a string has a backslash that starts no valid escape")
            self.flaws.append(Flaw("text", words, start + wrong.start()))
            text = plain = text.replace(b"\\", b"\\\\")
        else:
            plain = ESCAPE.sub(lambda escape: b"_" * len(escape[0]), text)
        if control := CONTROL.search(text):
            words = tr("a string has the control character {control:#04x}", control=control[0][0])
            self.flaws.append(Flaw("text", words, start + control.start()))
        if b'"' in plain:
            words = later("a string has a quotation mark that is not escaped")
            place, has_fields = start + plain.index(b'"') + 1, bool(OTHER_FIELDS.search(plain))
            self.flaws.append(Flaw("text", words, place, may_be_a_gap=has_fields))
        return b'"%s"' % re.sub(rb'\\.|["\0-\x1f]', _as_escape, text, flags=re.DOTALL)

    def _unquoted(self, place: Place, is_free: bool) -> bytes:
        """`is_free` for a name or an argument, and not for an id or a time."""
        start = self.at
        text = self._data[start : self._skip(place.unquoted)].rstrip(b" \t\r\n,")
        if not place.after.match(self._data, start + len(text)):
            raise self._unreadable(later("a value is not JSON"), start)
        self.at = start + len(text)
        if not text:
            self.flaws.append(
                Flaw("syntax", later("a value is empty"), start, may_be_a_gap=not is_free)
            )
            return b"null"
        if DECIMAL_COMMA.fullmatch(text):
            self.flaws.append(Flaw("number", later("a number has a decimal comma"), start))
            return text.replace(b",", b".")
        if NOT_A_NUMBER.fullmatch(text):
            self.flaws.append(
                Flaw("number", tr("{text} is not a number in JSON", text=text.decode()), start)
            )
        else:
            is_odd = not (is_free and PLAIN_WORDS.fullmatch(text))
            self.flaws.append(
                Flaw("syntax", later("a value is not JSON"), start, may_be_a_gap=is_odd)
            )
        return msgspec.json.encode(text.decode(errors="replace"))

    def _skip(self, pattern: re.Pattern[bytes]) -> int:
        if found := pattern.match(self._data, self.at):
            self.at = found.end()
        return self.at

    def _unreadable(self, words: str, offset: int | None = None) -> UnreadableError:
        own = Flaw("syntax", words, self.at if offset is None else offset)
        return UnreadableError(self.flaws[0] if self.flaws else own)


def flaw_of_encoding(text: bytes, offset: int) -> Flaw | None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        return Flaw(
            "encoding",
            tr("{byte:#04x} is not valid UTF-8", byte=text[error.start]),
            offset + error.start,
        )
    return None


def _as_escape(found: re.Match[bytes]) -> bytes:
    character = found[0]
    return character if len(character) == 2 else msgspec.json.encode(character.decode())[1:-1]
