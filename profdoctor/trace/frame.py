"""Read what stands around the events and between them: the header, commas, and damage."""

import re
from collections.abc import Iterable
from itertools import islice

from ..errors import InputError
from ..language import later, tr
from .buffer import Buffer
from .document import Document
from .header import last_members, salvage, valid_header
from .mending import CUT, PHASE, Flaw, Mender, UnreadableError, flaw_of_encoding
from .recovery import Gap, skip_to_event

OPENING = re.compile(rb'\A\s*(\[)(?=\s*(?:[{\]]|\Z))|"traceEvents"\s*:\s*\[')
NO_EVENTS = b'"traceEvents":[]'
MOST_OPENINGS = 8
NUL = later("it has NUL bytes where a part of its JSON should be")
MORE_TEXT = later("more text follows the end of its JSON")


class Frame:
    """It moves the buffer on to the next event, until the file is finished."""

    def __init__(self, buffer: Buffer, document: Document) -> None:
        self.is_finished = False
        self._buffer, self._document = buffer, document
        self._is_list = False

    @property
    def depth(self) -> int:
        """That of the list of events."""
        return 1 if self._is_list else 2

    def pass_commas(self, wanted: int) -> None:
        buffer, commas = self._buffer, 0
        while (byte := buffer.next_byte()) == b",":
            buffer.at, commas = buffer.at + 1, commas + 1
        if byte == b"]":
            if commas:
                self.note([Flaw("syntax", later("it has a trailing comma"), buffer.at)])
            self._read_end()
        elif byte != b"{":
            self.skip_damage(Flaw("syntax", later("an event does not begin here"), buffer.at))
        elif commas != wanted:
            self._document.has_a_gap |= commas < wanted
            self.note([Flaw("syntax", later("a comma is missing or repeated"), buffer.at)])

    def skip_damage(self, flaw: Flaw) -> None:
        """In the list of events."""
        damage = self._buffer.damage_of(flaw)
        gap = self._skip()
        self._document.lost_events += gap.events
        self._document.has_a_gap = True
        if gap.tail is not None:
            last = {} if self._is_list else last_members(gap.tail)
            end = rb"\]\s*\Z" if self._is_list else rb"[\]}]\s*\}\s*\Z"
            self._document.is_cut = flaw.kind == "cut" or not (last or re.search(end, gap.tail))
            self._document.header |= {} if self._document.is_cut else last
        if gap.nul:
            self._document.note(gap.nul, NUL)
        elif self._document.is_cut:
            self.note([Flaw("cut", CUT, self._buffer.at)])
        else:
            self._document.note(damage, flaw.words)

    def _skip(self) -> Gap:
        gap = skip_to_event(self._buffer, self.depth)
        self.is_finished = gap.tail is not None
        return gap

    def read_start(self) -> None:
        buffer = self._buffer
        self._is_list = buffer.next_byte() == b"["
        while not (opening := OPENING.search(buffer.data)) and not PHASE.search(buffer.data):
            if not (buffer.has_room and buffer.read_more()):
                break
        if opening is None:
            self._read_start_without_list()
        elif opening[1]:
            buffer.at = opening.end()
            self.pass_commas(wanted=0)
        elif self._read_valid_header() or self._read_damaged_header(opening):
            self._is_list = False
            self.pass_commas(wanted=0)
        else:
            self._read_start_without_list()

    def _read_valid_header(self) -> bool:
        """One of its values may have a key like that of the events."""
        buffer = self._buffer
        for opening in islice(OPENING.finditer(buffer.data), MOST_OPENINGS):
            if (header := valid_header(buffer.data[: opening.end()] + b"]}")) is not None:
                self._document.header, buffer.at = header, opening.end()
                return True
        return False

    def _read_damaged_header(self, opening: re.Match[bytes]) -> bool:
        """False if events come first, so that this list is that of a second trace in the file."""
        buffer = self._buffer
        members = buffer.data[buffer.at + 1 : opening.start()]
        if PHASE.search(members):
            return False
        self._salvage(members.rstrip().removesuffix(b",") + b"}", buffer.at + 1)
        if not self._document.damage:
            self.note([Flaw("syntax", later("its JSON does not begin here"), buffer.at)])
        buffer.at = opening.end()
        return True

    def _read_start_without_list(self) -> None:
        buffer = self._buffer
        flaw = Flaw("no-events", later("it has no list called traceEvents"), 0)
        first_event = PHASE.search(buffer.data)
        if not first_event:
            flaw = self._flaw_of_whole_file() or flaw
        if buffer.data.startswith(b"{", buffer.at):
            end = buffer.data.rfind(b"[", 0, first_event.start()) if first_event else None
            self._document.header = salvage(buffer.data[buffer.at + 1 : end]).header
        damage, gap = buffer.damage_of(flaw), self._skip()
        self._document.lost_events += gap.events if gap.nul else gap.phases
        self._document.lost_keys += not self._is_list
        self._document.has_a_gap = True
        self._document.note(gap.nul or damage, NUL if gap.nul else flaw.words)

    def _flaw_of_whole_file(self) -> Flaw | None:
        mender = Mender(self._buffer.data, self._buffer.at)
        try:
            mender.event()
        except UnreadableError as error:
            if error.flaw.kind == "cut" and not self._buffer.has_room:
                raise InputError(tr("its header is larger than 16 MiB")) from error
            return error.flaw
        if self._buffer.data[mender.at :].strip():
            return Flaw("syntax", MORE_TEXT, mender.at)
        return mender.flaws[0] if mender.flaws else None

    def _read_end(self) -> None:
        """From the bracket that closes the list of events, unless that bracket is damage."""
        buffer = self._buffer
        buffer.at += 1
        while buffer.has_room and buffer.read_more():
            pass
        if not self._is_list:
            rest = NO_EVENTS + buffer.data[buffer.at :]
            if (header := valid_header(b"{" + rest)) is not None:
                self._document.header |= header
                buffer.at = len(buffer.data)
            elif not self._read_damaged_end(rest):
                return
        self.is_finished = not buffer.next_byte()
        if not self.is_finished:
            flaw = flaw_of_encoding(buffer.data[buffer.at :].partition(b"\n")[0], buffer.at)
            flaw = flaw or Flaw("syntax", MORE_TEXT, buffer.at)
            damage, gap = buffer.damage_of(flaw), self._skip()
            self._document.lost_events += gap.phases
            if self._document.events_before_end is None:
                self._document.events_before_end = self._document.events
            words = later("NUL bytes follow its last line") if gap.nul else flaw.words
            self._document.note(gap.nul or damage, words)

    def _read_damaged_end(self, rest: bytes) -> bool:
        """Return whether the end of the JSON was reached."""
        buffer, next_event = self._buffer, PHASE.search(rest)
        start = buffer.at - len(NO_EVENTS)
        text = rest[: next_event.start()] if next_event else rest
        if next_event and salvage(text).end is None:
            self.skip_damage(
                Flaw("syntax", later("its list of events ends too early"), buffer.at - 1)
            )
        elif not (next_event or text.rstrip().endswith(b"}") or salvage(text).end):
            self._document.header |= salvage(text).header
            self._document.lost_keys += 1
            gap = self._skip()
            cut = buffer.damage_of(Flaw("cut", CUT, buffer.at))
            self._document.note(gap.nul or cut, NUL if gap.nul else CUT)
        else:
            buffer.at = start + (self._salvage(text, start) or len(text))
            return True
        return False

    def _salvage(self, members: bytes, offset: int) -> int | None:
        """Return where in `members` their object ends, if that could be read."""
        saved = salvage(members)
        self._document.header |= saved.header
        self._document.lost_keys += saved.end is None
        self.note(flaw._replace(offset=offset + flaw.offset) for flaw in saved.flaws)
        return saved.end

    def note(self, flaws: Iterable[Flaw]) -> None:
        for flaw in flaws:
            self._document.note(self._buffer.damage_of(flaw), flaw.words)
