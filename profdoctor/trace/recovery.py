"""Read one event on its own, and find the next event behind damage."""

import contextlib
import re
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from ..errors import InputError
from ..files.source import refuse_deep_json
from ..language import later, tr
from ..model.trace import Damage
from .buffer import LARGEST_EVENT, Buffer
from .events import Batch, RawEvent, decode_events, is_a_time
from .mending import PHASE, Flaw, Mender, UnreadableError

START_OF_OBJECT = re.compile(rb'\{\s*"[\w ]+"\s*:')
MAIN_KEY = re.compile(rb'(?<!\\)"(ph|cat|name|pid|tid|ts|dur)"\s*:')
PLAIN_ID = re.compile(r'[^"{}\0-\x1f\ufffd]*')
REST_OF_AN_EVENT = re.compile(rb'\s*["\w.]')
MARGIN = 1 << 10  # what was read this close to the end of the data may change with more data
MOST_STARTS = 32  # of objects, before an event's "ph"
LONGEST_TAIL = 1 << 20


class Read(NamedTuple):
    batch: Batch  # of one event
    flaws: list[Flaw]
    end: int


@dataclass
class Gap:
    """Text in which no event could be read."""

    phases: int = 0
    size: int = 0  # without the white space and the commas around it
    nul: Damage | None = None  # its first run of NUL bytes
    tail: bytes | None = None  # if it reaches the end of the file: its last part

    @property
    def events(self) -> int:
        """At least so many were there. A single byte is only a damaged comma."""
        return max(self.phases, int(self.size > 1))


def read_event(buffer: Buffer, start: int, depth: int) -> Read:
    """`depth` is that of the list of events. Raises UnreadableError."""
    text, mender = _mended(buffer, start)
    refuse_deep_json(text, depth)
    try:
        [event] = decode_events(text)
    except msgspec.MsgspecError as error:
        words = tr("an event has the wrong shape: {error}", error=str(error).partition(" - at ")[0])
        raise UnreadableError(Flaw("syntax", words, start)) from error
    if mender.flaws and not _is_one_event(event, text, buffer.data, start, mender):
        raise UnreadableError(mender.flaws[0])
    if _lacks_a_time(event) and REST_OF_AN_EVENT.match(buffer.data, mender.at):
        raise UnreadableError(Flaw("syntax", later("an event ends too early"), mender.at))
    return Read(Batch(text, [event]), mender.flaws, mender.at)


def _mended(buffer: Buffer, start: int) -> tuple[bytes, Mender]:
    while True:
        mender = Mender(buffer.data, start)
        try:
            text = mender.event()
        except UnreadableError:
            if not _has_read_more(buffer, start, mender.at):
                raise
        else:
            if not _has_read_more(buffer, start, mender.at):
                return text, mender


def _has_read_more(buffer: Buffer, start: int, end: int) -> bool:
    if end - start > LARGEST_EVENT:
        raise InputError(tr("one of its events is larger than 16 MiB"))
    return end > len(buffer.data) - MARGIN and buffer.read_more()


def _is_one_event(event: RawEvent, text: bytes, data: bytes, start: int, mender: Mender) -> bool:
    """If bytes are lost, the start of one event and the end of another can look like one."""
    if any(flaw.may_be_a_gap for flaw in mender.flaws) or not _has_sound_fields(event):
        return False
    keys = MAIN_KEY.findall(text.replace(bytes(event.args), b"", 1))
    written = set(MAIN_KEY.findall(data, start, mender.at)) - set(MAIN_KEY.findall(event.args))
    has_each_key_once = len(keys) == len(set(keys)) and written.issubset(keys)
    inner = (each.start() for each in START_OF_OBJECT.finditer(data, start + 1, mender.at))
    return has_each_key_once and not any(_is_a_whole_event(data, place) for place in inner)


def _has_sound_fields(event: RawEvent) -> bool:
    """Only names and arguments are free text. No time is ever made up."""
    times = [time for time in (event.ts, event.dur) if time is not None]
    has_times = all(map(is_a_time, times)) and (event.ph == "M" or not _lacks_a_time(event))
    ids = [
        each
        for each in (event.cat, event.pid, event.tid, event.id)
        if isinstance(each, str | float)
    ]
    has_ids = all(isinstance(each, str) and PLAIN_ID.fullmatch(each) for each in ids)
    return len(str(event.ph)) == 1 and has_times and has_ids


def _is_a_whole_event(data: bytes, start: int) -> bool:
    end = Mender(data, start).end_of_valid_value()
    return bool(end and PHASE.search(data, start, end))


def _lacks_a_time(event: RawEvent) -> bool:
    return event.ts is None or (event.ph == "X" and event.dur is None)


def skip_to_event(buffer: Buffer, depth: int) -> Gap:
    """Go to the next event that can be read, or to the end of the file."""
    gap, searched = Gap(), buffer.at
    while True:
        for phase in PHASE.finditer(buffer.data, searched):
            if (start := _start_of_event(buffer, searched, phase.end(), depth)) is not None:
                _pass(buffer, start, gap)
                return gap
            searched = phase.end()
        if not buffer.has_room:
            end = max(searched, len(buffer.data) - LONGEST_TAIL)
            _pass(buffer, end, gap)
            buffer.move_on(1)
            searched = buffer.at
        if not (PHASE.search(buffer.data, searched) or buffer.read_more()):
            gap.tail = buffer.data[buffer.at :][-LONGEST_TAIL:]
            _pass(buffer, len(buffer.data), gap)
            return gap


def _start_of_event(buffer: Buffer, earliest: int, phase: int, depth: int) -> int | None:
    starts = deque(START_OF_OBJECT.finditer(buffer.data, earliest, phase), MOST_STARTS)
    for start in (found.start() for found in reversed(starts)):
        with contextlib.suppress(UnreadableError):
            read = read_event(buffer, start, depth)
            if read.batch.events[0].ph and read.end > phase:
                return start
    return None


def _pass(buffer: Buffer, end: int, gap: Gap) -> None:
    text = buffer.data[buffer.at : end]
    if not gap.nul and b"\0\0" in text:
        gap.nul = buffer.damage_of(Flaw("nul", "", buffer.at + text.index(b"\0\0")))
    gap.phases += len(PHASE.findall(text))
    gap.size += len(text.strip(b" \t\r\n,"))
    buffer.at = end
