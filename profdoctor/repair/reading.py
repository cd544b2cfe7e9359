"""Read a trace, past its damage, onto the shelf."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO

from msgspec.structs import replace

from ..errors import InputError
from ..files import names
from ..language import tr
from ..model.repair import Change
from ..model.trace import DamageKind
from ..trace.document import Document
from ..trace.history import KEY, History, Part, history_of
from ..trace.stream import EventStream
from .inputs import Found
from .recording import Events, Recording, Workshop, compact_lines, encode
from .survey import Survey

CORRECTIONS: dict[DamageKind, Change] = {
    "encoding": "replaced-invalid-bytes",
    "text": "escaped-text",
    "number": "corrected-numbers",
    "cut": "closed-cut",
}


def read(found: Found, workshop: Workshop) -> tuple[Recording, Survey]:
    stream, survey = EventStream(found.source), Survey()

    def batches() -> Iterator[list[bytes]]:
        for batch in stream:
            workshop.progress(tr("reading {name}", name=found.name), _share_read(found.file))
            survey.add(batch)

            yield compact_lines(batch.text)

    events, document = Events(workshop, batches()), stream.document
    if not survey.has_content:
        problem = (
            tr(" that can be read: {problem}", problem=tr(document.problem))
            if document.damage
            else ""
        )
        raise InputError(tr("it has no event{problem}", problem=problem))
    history = history_of(document) or History([Part(os.path.basename(found.name))])
    header = {key: value for key, value in document.header.items() if key != KEY}
    recording = Recording(found.name, events, header, history, _rank_of(document, found))
    if kind := _destructive_damage(document, found):
        recording = with_loss(recording, kind, document.lost_events)
    return recording.changed(_changes_of(document, found)), survey


def with_loss(recording: Recording, kind: DamageKind, events: int) -> Recording:
    """If the trace is a merged one, nothing shows whose events they were."""
    history = recording.history_with(
        lambda part: replace(
            part, damage=part.damage or kind, lost_events=part.lost_events + events
        )
    )
    return recording.changed({"unreadable-events": events}, history=history)


def with_rank(recording: Recording, is_one_of_several: bool) -> Recording:
    """HTA takes a trace without a rank for rank 0. A number in a lone file's name may be none."""
    rank = recording.rank
    if rank is None and is_one_of_several and (numbered := names.RANK.search(recording.name)):
        rank = int(numbered[1])
    job = Document(recording.header).value("distributedInfo") or {}
    if rank is None or recording.is_merged or not isinstance(job, dict) or "rank" in job:
        return recording
    header = recording.header | {"distributedInfo": encode(job | {"rank": rank})}
    return recording.changed({"added-rank": 1}, header=header, rank=rank)


def _rank_of(document: Document, found: Found) -> int | None:
    job = document.value("distributedInfo")
    rank = job.get("rank") if isinstance(job, dict) else None
    return rank if isinstance(rank, int) and 0 <= rank < 2**31 else found.rank


def _destructive_damage(document: Document, found: Found) -> DamageKind | None:
    """A compressed stream whose checksum fails can have changed any number."""
    if document.is_cut:
        return "cut"
    if found.source.is_damaged():
        return "gzip"
    if document.joined_events:
        return "joined"
    may_lack_events = document.lost_events or document.has_a_gap
    return document.damage.kind if document.damage and may_lack_events else None


def _changes_of(document: Document, found: Found) -> dict[Change, int]:
    changes: Counter[Change] = Counter()
    for kind, count in document.flaws.items():
        changes[CORRECTIONS.get(kind, "corrected-syntax")] += count
    if found.source.cut_short or document.is_cut:
        changes["closed-cut"] = 1
    changes["joined-events"] = document.joined_events
    changes["unreadable-header-keys"] = document.lost_keys
    changes["converted-encoding"] = int(not found.source.is_plain_utf_8)
    return changes


def _share_read(file: BinaryIO) -> float | None:
    size = os.fstat(file.fileno()).st_size if file.seekable() else 0
    return file.tell() / size if size else None
