"""The end of the answer of `record`: what its traces contain, and how to open them."""

import os
import re

from ..language import tr
from ..model.program import Profile, Program
from ..model.take import Contents, Take
from ..text.phrases import count_of, duration_of, steps_of
from .page import Page
from .safe import one_line
from .wrapping import cells

FILES_SHOWN = 8
VIEWER = "https://ui.perfetto.dev"
MERGE = "profdoctor repair --merge"
PLAIN_PATH = re.compile(r"[\w./][\w./-]*")  # anyone may have written a saved report


def write_takes(page: Page, program: Program) -> None:
    if lines := take_lines(program):
        page.gap()
    for line in lines:
        if line[:1].strip():
            page.paragraph(line)
        else:
            page.line(line)
    if folder := _folder_of_ranks(program):
        command = page.invocation.adapt(
            f"{MERGE} {folder if PLAIN_PATH.fullmatch(folder) else 'DIR'}"
        )
        page.line(tr("For all ranks in one file: "), (command, "bold cyan"))


def take_lines(program: Program) -> list[str]:
    """The contents are those of the last recording of the first rank."""
    delivered = _delivered(program)
    if not delivered:
        return []
    profile, take = [pair for pair in delivered if pair[0].rank == delivered[0][0].rank][-1]
    lines = [*_contents_lines(profile, take, take.contents), ""] if take.contents else []
    lines.append(tr("The trace:") if len(delivered) == 1 else tr("The traces:"))
    lines += [f"  {one_line(each.path, 1000)}" for _, each in delivered[:FILES_SHOWN]]
    if hidden := len(delivered[FILES_SHOWN:]):
        lines.append(tr("  and {hidden} more", hidden=hidden))
    if take.folder:
        lines += [
            tr("The profiler's own output, for the vendor's tools:"),
            f"  {one_line(take.folder, 1000)}",
        ]
    if delivered[1:]:
        return [*lines, tr("To open one, drag it onto {viewer}", viewer=VIEWER)]
    return [*lines, tr("To open it, drag it onto {viewer}", viewer=VIEWER)]


def _delivered(program: Program) -> list[tuple[Profile, Take]]:
    return [(each, each.take) for each in program.profiles if each.take and each.take.path]


def _contents_lines(profile: Profile, take: Take, contents: Contents) -> list[str]:
    lines = []
    if contents.steps:
        step, call = duration_of(contents.duration_us / contents.steps), duration_of(take.call_us)
        if take.kind == "module" and take.call_us:
            lines.append(tr("A step takes {step}, and its call {call}.", step=step, call=call))
        else:
            lines.append(tr("A step takes {step}.", step=step))
    if bare_us := next((cycle.bare_step_us for cycle in profile.cycles), 0):
        if take.kind == "module":
            lines.append(
                tr(
                    "Before the profile, a call took {duration} on the host.",
                    duration=duration_of(bare_us),
                )
            )
        else:
            lines.append(
                tr(
                    "Before the profile, a step took {duration} on the host.",
                    duration=duration_of(bare_us),
                )
            )
    if contents.busy_share is not None:
        lines.append(
            tr(
                "The device runs a kernel for {share:.0%} of the time.",
                share=contents.busy_share,
            )
        )
    if contents.largest and profile.kernels:
        lines.append(tr("The largest kernels:"))
    elif contents.largest:
        lines.append(tr("The largest operators, without those that they call:"))
    for each in contents.largest:
        time, calls = duration_of(each.time_us), count_of(each.count, "call")
        gap = " " * (12 - cells(calls))
        lines.append(f"{each.share:6.0%} {time:>9} {gap}{calls}  {one_line(each.name, 70)}")
    return [_what_was_recorded(profile, take, contents), *(f"  {line}" for line in lines)]


def _what_was_recorded(profile: Profile, take: Take, contents: Contents) -> str:
    where = tr(" of rank {rank}", rank=one_line(profile.rank)) if profile.rank else ""
    if not take.wanted_steps:
        return tr(
            "Recorded {duration}{where}.", duration=duration_of(contents.duration_us), where=where
        )
    steps = steps_of(take.first_step, take.first_step + take.steps - 1)
    name = one_line(take.name, 60)
    unit = (
        tr("a call of {name}", name=name)
        if take.kind == "module"
        else tr("a step of the optimizer {name}", name=name)
    )
    return tr(
        "Recorded {steps}{where}, counted from 0. A step is {unit}.",
        steps=steps,
        where=where,
        unit=unit,
    )


def _folder_of_ranks(program: Program) -> str:
    """It is empty unless there are several ranks, with one trace each."""
    delivered = _delivered(program)
    is_one_each = len({profile.rank for profile, _ in delivered}) == len(delivered) > 1
    return os.path.dirname(delivered[0][1].path) or "." if is_one_each else ""
