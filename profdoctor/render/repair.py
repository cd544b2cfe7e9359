"""The answer of `repair`, for a terminal and as Markdown."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..language import Phrases, later, tr
from ..model.repair import Change, ClockOffset, Repairs, Written
from ..text.phrases import count_of, duration_of, labelled, list_of, noun, size_in_words, steps_of
from .page import SEVERITIES, Page
from .safe import code, one_line, prose, strong

# For each change: what is counted, and a sentence in which that count stands.
CHANGES: dict[Change, tuple[str, str]] = {
    "merged-traces": (
        noun("trace"),
        later("merged {count}, each with its own processes and flow ids"),
    ),
    "closed-cut": ("", later("closed the file after its last whole event")),
    "converted-encoding": ("", later("wrote it as UTF-8 without a byte order mark")),
    "replaced-invalid-bytes": (
        noun("place"),
        later("replaced bytes that are not UTF-8 in {count}"),
    ),
    "escaped-text": (
        noun("place"),
        later("escaped quotation marks, backslashes or control characters in {count}"),
    ),
    "corrected-numbers": (
        noun("number"),
        later("wrote {count} as JSON needs it: a decimal point, or inf and nan as text"),
    ),
    "corrected-syntax": (noun("place"), later("corrected or passed over invalid JSON in {count}")),
    "joined-events": (
        noun("event"),
        later("added {count} from behind the end, perhaps of another recording"),
    ),
    "unreadable-events": (noun("event"), later("left out at least {count} that could not be read")),
    "unreadable-header-keys": (
        noun("key"),
        later("left out at least {count} of the header that could not be read"),
    ),
    "removed-empty-entries": (
        noun("item"),
        later("left out {count} of the list that had no event"),
    ),
    "added-rank": ("", later("added the rank to the header")),
    "shifted-times": (
        noun("event"),
        later("moved the times of {count} by one origin, which the header states"),
    ),
    "converted-times": (noun("event"), later("wrote the times of {count} as numbers, not as text")),
    "changed-lane-ids": (noun("event"), later("gave {count} a pid or a tid that Perfetto can use")),
    "moved-slices": (
        noun("overlapping slice"),
        later("moved {count} to lanes that are named (overlap N)"),
    ),
    "changed-flow-ids": (noun("flow event"), later("gave {count} a new id")),
    "dropped-outside-steps": (noun("event"), later("dropped {count} of other steps")),
    "dropped-python": (noun("Python event"), later("dropped {count}")),
    "dropped-args": (
        noun("event"),
        later("dropped the arguments of {count}, except the ids that link them"),
    ),
    "dropped-arrows": (noun("flow event"), later("dropped the arrows: {count}")),
}
IMPLIED_BY_A_MERGE = ("changed-lane-ids", "changed-flow-ids", "added-rank")
SEEN_IN = Phrases(
    {
        "collectives": "one ends a collective before the other begins it",
        "steps": "their steps with the same number do not overlap",
        "recordings": "their recordings do not overlap",
    }
)
MOST_SHOWN = 8  # of files, and of the items of any list
WITHOUT_RANKS = later(
    "Several traces state no rank, and HTA takes each of those for rank 0. If they are "
    "ranks, name the inputs rank0.json, rank1.json and so on, and repair them again."
)
FOR_TENSORBOARD = later(
    "TensorBoard's plugin finds only names that end in .pt.trace.json.gz. To get such a "
    "name, add --to with a folder."
)


def write_repairs(page: Page, repairs: Repairs, verbose: bool) -> None:
    for title, files, lines in _sections(repairs, verbose):
        page.gap()
        page.line((one_line(title, 2000), "bold green"))
        for line in files:
            page.line(f"  {one_line(line, 2000)}")
        for line in lines:
            page.paragraph(line, "  - ")
    for failed in repairs.not_written:
        page.gap()
        page.paragraph(
            tr("{source}: {problem}.", source=failed.source, problem=failed.problem),
            (tr("Not repaired: "), "bold red"),
        )
    for warning in _warnings(repairs):
        page.gap()
        page.paragraph(warning, (labelled(SEVERITIES["warning"]), "bold yellow"), hang="  ")
    for hint in _hints(repairs):
        page.gap()
        page.paragraph(hint, style="dim")


def repairs_markdown(repairs: Repairs) -> str:
    blocks = []
    for title, files, lines in _sections(repairs, verbose=True):
        items = [*map(code, files), *map(prose, lines)]
        blocks += [f"### {prose(title)}", "\n".join(f"- {item}" for item in items)]
    blocks += [
        prose(tr("Not repaired: {source}: {problem}.", source=f.source, problem=f.problem))
        for f in repairs.not_written
    ]
    blocks += [strong(SEVERITIES["warning"], prose(warning)) for warning in _warnings(repairs)]
    return "\n\n".join([*blocks, *map(prose, _hints(repairs))]) + "\n"


def _sections(repairs: Repairs, verbose: bool) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each has a title, the files that it sums up if they are many, and the changes."""
    written = repairs.written
    if verbose or len(written) <= MOST_SHOWN:
        for each in written:
            yield (
                tr("Wrote {path} ({size})", path=each.path, size=_size_of([each])),
                [],
                list(_changes_of([each])),
            )
    else:
        paths = [written[0].path, "…", written[-1].path]
        yield (
            tr("Wrote {number} traces ({size})", number=len(written), size=_size_of(written)),
            paths,
            [*_changes_of(written)],
        )


def _size_of(written: Sequence[Written]) -> str:
    size = size_in_words(sum(each.size_bytes for each in written))
    return tr(
        "{events}, {size} unpacked",
        events=count_of(sum(each.events for each in written), "event"),
        size=size,
    )


def _changes_of(written: Sequence[Written]) -> Iterator[str]:
    changes = sum((Counter(each.changes) for each in written), Counter[Change]())
    if not changes:
        yield tr("no event needed a change")
    if changes["dropped-outside-steps"]:
        for first, last in sorted({each.steps for each in written if each.steps}):
            yield tr(
                "kept {steps}, with the kernels that were launched there",
                steps=steps_of(first, last),
            )
    for change, (unit, sentence) in CHANGES.items():
        if changes[change] and not (changes["merged-traces"] and change in IMPLIED_BY_A_MERGE):
            yield tr(sentence, count=count_of(changes[change], unit))


def _warnings(repairs: Repairs) -> Iterator[str]:
    if incomplete := [name for each in repairs.written for name in each.incomplete]:
        yield (
            tr(
                "{incomplete}: the damage has destroyed or changed a part of the recording, "
                "which no repair brings back.",
                incomplete=_some_of(incomplete),
            )
        )
    if repairs.clocks:
        yield _about_clocks(repairs.clocks)
    if repairs.assumed_base_time:
        yield (
            tr(
                "There is no baseTimeNanoseconds in {traces}. That of the other ranks was used.",
                traces=_some_of(repairs.assumed_base_time),
            )
        )


def _offset_in_words(offset: ClockOffset) -> str:
    label, duration = offset.label, duration_of(abs(offset.offset_us))
    if offset.offset_us > 0:
        return tr("{label} is about {duration} later", label=label, duration=duration)
    return tr("{label} is about {duration} earlier", label=label, duration=duration)


def _about_clocks(offsets: Sequence[ClockOffset]) -> str:
    return tr(
        "The clocks of the hosts seem to disagree: {each} than {other}, and "
        "{seen_in}. The traces may also be from different runs. No time was corrected.",
        each=_some_of(list(map(_offset_in_words, offsets))),
        other=offsets[0].compared_with,
        seen_in=SEEN_IN[offsets[0].seen_in],
    )


def _hints(repairs: Repairs) -> Iterator[str]:
    losses = [each.viewer for each in repairs.written if each.viewer]
    counts = {
        noun("slice"): sum(loss.slices_beyond_repair for loss in losses),
        noun("arrow"): sum(loss.arrows_beyond_repair for loss in losses),
    }
    if lost := [count_of(count, unit) for unit, count in counts.items() if count]:
        yield (
            tr(
                "Perfetto {version} still leaves out {lost}, which it could show only with other "
                "times or lanes than those that were recorded.",
                version=losses[0].version,
                lost=list_of(lost),
            )
        )
    if sum(not each.ranks for each in repairs.written) > 1:
        yield tr(WITHOUT_RANKS)
    if any(".pt.trace.repaired." in each.path for each in repairs.written):
        yield tr(FOR_TENSORBOARD)


def _some_of(names: Sequence[str]) -> str:
    more = len(names) - MOST_SHOWN
    return list_of([*names[:MOST_SHOWN], tr("{more} more", more=more)] if more > 0 else names)
