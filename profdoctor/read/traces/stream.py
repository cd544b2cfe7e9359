"""Stream a Chrome trace of any size into groups of like events.

Events are decoded a block at a time, which is several times faster than a streaming parser.
A block is cut between two events, and a cut in the wrong place shows as a failure to decode.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ...errors import InputError
from ...model.trace import Event, TraceStatus
from ..source import refuse_deep_json, too_deep

OPENING = re.compile(rb'\A\s*(\[)|"traceEvents"\s*:\s*\[')
BETWEEN_EVENTS = re.compile(rb"\}\s*,\s*(?=\{)")
LARGEST_EVENT = 16 << 20
KEPT_FOR_THE_END = 1 << 16
MOST_CUTS = 24
MOST_GROUPS = 20_000
LONGEST_NAME = 200
LONGEST_ARGS = 600

Scalar = str | int | float | None
Key = tuple[Scalar, str, Scalar, bool]


class _Event(msgspec.Struct, gc=False):
    ph: Scalar = None
    cat: Scalar = None
    name: Scalar = None
    pid: Scalar = None
    dur: Scalar = None
    args: msgspec.Raw = msgspec.Raw(b"{}")


class _Batch(msgspec.Struct):
    traceEvents: list[_Event]


@dataclass
class Contents:
    status: TraceStatus = "whole"
    problem: str = ""
    header: dict[str, Any] = field(default_factory=dict)  # the top level, but for the events
    groups: list[tuple[Event, int]] = field(default_factory=list)


def read_events(blocks: Iterable[bytes]) -> Contents:
    try:
        return _Reader().read(blocks)
    except RecursionError as error:
        raise too_deep() from error


class _Reader:
    def __init__(self) -> None:
        self._contents = Contents()
        self._counts: Counter[Key] = Counter()
        self._args: dict[Key, bytes] = {}
        self._lanes: dict[str, str] = {}
        self._is_list = False

    def read(self, blocks: Iterable[bytes]) -> Contents:
        pending, opened, next_try = b"", False, 2 * KEPT_FOR_THE_END
        try:
            for block in blocks:
                pending += block
                if not opened and (opening := OPENING.search(pending)):
                    pending, opened = self._open(pending, opening), True
                if opened and len(pending) > next_try:
                    pending = self._take_events(pending, len(pending) - KEPT_FOR_THE_END)
                    next_try = 2 * len(pending)  # so that one huge event costs linear time
                if len(pending) > LARGEST_EVENT:
                    raise InputError("one of its events is larger than 16 MiB")
            self._finish(pending, opened)
        except msgspec.MsgspecError as error:
            self._contents.status = "truncated" if "truncated" in str(error) else "invalid"
            self._contents.problem = re.sub(r" \(byte \d+\)| - at `.*", "", str(error))
        self._contents.groups = [(self._event(key), count) for key, count in self._counts.items()]
        return self._contents

    def _open(self, data: bytes, opening: re.Match[bytes]) -> bytes:
        self._is_list = bool(opening[1])
        if not self._is_list:
            self._note_header(data[: opening.end()] + b"]}")
        return data[opening.end() :]

    def _note_header(self, document: bytes) -> None:
        refuse_deep_json(document)
        for key, value in _decode(document, dict[str, msgspec.Raw]).items():
            if key != "traceEvents" and len(value) < KEPT_FOR_THE_END:
                self._contents.header[key] = _decode(bytes(value), Any)

    def _take_events(self, data: bytes, before: int) -> bytes:
        """Count the whole events that end before this offset, and give the rest."""
        cuts = list(BETWEEN_EVENTS.finditer(data, max(0, before - (1 << 14)), before))
        for cut in reversed((cuts or list(BETWEEN_EVENTS.finditer(data, 0, before)))[-MOST_CUTS:]):
            try:
                self._count(data[: cut.start() + 1] + b"]}")
                return data[cut.end() :]
            except msgspec.DecodeError as error:
                if "truncated" not in str(error):
                    raise
        return data

    def _finish(self, rest: bytes, opened: bool) -> None:
        if not opened:
            self._note_header(rest)
            raise msgspec.DecodeError("it has no list called traceEvents")
        if self._is_list and rest.rstrip().endswith(b"]"):
            rest += b"}"
        try:
            self._count(rest)
        except msgspec.DecodeError as error:
            if "truncated" in str(error):
                self._take_events(rest, len(rest))
            raise
        self._note_header(b'{"traceEvents":[' + rest)

    def _count(self, events: bytes) -> None:
        refuse_deep_json(events, depth=1 if self._is_list else 2)
        counts, args = self._counts, self._args
        for event in _decode(b'{"traceEvents":[' + events, _Batch).traceEvents:
            if event.ph == "X":
                name = str(event.name)[:LONGEST_NAME]
                key = event.cat, name, event.pid, event.dur not in (0, None, "0")
                if key not in args:
                    if len(args) >= MOST_GROUPS:
                        key = key[0], "", key[2] if len(args) < 2 * MOST_GROUPS else None, key[3]
                    args.setdefault(
                        key, bytes(event.args) if len(event.args) < LONGEST_ARGS else b"{}"
                    )
                counts[key] += 1
            elif event.name == "process_name" and len(self._lanes) < MOST_GROUPS:
                self._lanes[str(event.pid)] = str(_mapping(bytes(event.args)).get("name", ""))

    def _event(self, key: Key) -> Event:
        category, name, pid, has_duration = key
        lane = self._lanes.get(str(pid), "")
        return Event(
            str(category or "").lower(), name, lane, has_duration, _mapping(self._args[key])
        )


def _mapping(data: bytes) -> dict[str, Any]:
    try:
        value = _decode(data, Any)
    except msgspec.MsgspecError:
        return {}
    return value if isinstance(value, dict) else {}


def _decode(data: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(data, type=kind)
    except (UnicodeDecodeError, msgspec.DecodeError) as error:
        if "utf-8" not in str(error).lower():
            raise
    # Old releases write names as raw bytes.
    return msgspec.json.decode(data.decode("utf-8", "replace"), type=kind)
