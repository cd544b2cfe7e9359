"""What the cells of the feature matrix mean for the user."""

from collections.abc import Iterator

from profdoctor.extend import (
    INPUT,
    Finding,
    MachineCase,
    ProfileCase,
    Remedy,
    Trial,
    ending_of,
    error,
    list_of,
    note,
    rule,
    tr,
    warning,
    words_of,
)
from profdoctor.probe import Probe

from .endings import error_lines, symptom_of

say = words_of(__name__)

PYTHONS_THAT_BREAK_STACKS = [f"3.12.{patch}" for patch in range(5)]


def workaround_for(cell: Trial) -> Remedy:
    if cell.name in Probe.cells:
        return Remedy(tr(Probe.cells[cell.name].workaround))
    return Remedy(say("use-own-profiler") if cell.name == "torch_profiler" else say("leave-off"))


def cells_in_state(seen: MachineCase, state: str) -> list[Trial]:
    return [t for t in seen.trials if t.purpose == "feature" and t.feature_state == state]


def is_cpu_first_problem(seen: MachineCase, cell: Trial) -> bool:
    is_silent = cell.outcome == "finished" and all(trace.status == "whole" for trace in cell.traces)
    return (
        cell.name == "device_after_cpu_profile"
        and is_silent
        and (2, 13) <= seen.release("torch") < (2, 16)
    )


def evidence_of(cell: Trial) -> list[str]:
    if cell.outcome == "finished" and cell.lacks_events:
        least = cell.notes["least_events"]
        return [say("too-few", device=cell.label, recorded=ending_of(cell), least=least)]
    if cell.outcome == "finished" and cell.lost_launches:
        return [say("lost-launches", device=cell.label, count=cell.lost_launches)]
    if cell.passed:
        return [say("no-sign", device=cell.label, option=cell.name)]
    errors = [] if cell.outcome == "finished" else error_lines(cell)
    return [f"{cell.label}: {ending_of(cell)}", *errors]


@rule("feature.broken")
def broken(seen: MachineCase) -> Iterator[Finding]:
    for cell in cells_in_state(seen, "broken"):
        if is_cpu_first_problem(seen, cell):
            continue
        is_pythons_fault = "stack" in cell.name and seen.python.version in PYTHONS_THAT_BREAK_STACKS
        yield warning(
            evidence_of(cell),
            [say("upgrade-python") if is_pythons_fault else None, workaround_for(cell)],
            title=say("broken-title", option=cell.name),
            explains=[cell.backend],
            subject=cell.name,
            symptom=symptom_of(cell),
        )


@rule("feature.breaks-profile")
def breaks_profile(seen: ProfileCase) -> Finding | None:
    """The diagnosis adds the fixes that were tried, to this finding or to its cause."""
    tried = seen.tried
    if not tried.fixes:
        return None
    failed, fix = tried.with_all[0], tried.fixes[0]
    on, off = ", ".join(tried.options), list_of(tried.turned_off_in(fix))
    evidence = [
        say("failed-twice", device=failed.label, options=on, ending=ending_of(failed)),
        say("passed-without", options=off, ending=ending_of(fix)),
        "" if tried.is_smallest(fix) else say("may-be-smaller"),
        *([] if failed.outcome == "finished" else error_lines(failed)),
    ]
    if len(tried.turned_off_in(fix)) > 1:
        title = say("several-title", options=off)
    elif len(tried.fixes) > 1:
        title = say("together-title", options=list_of(tried.culprits))
    else:
        title = say("option-title", option=off)
    is_empty = failed.outcome == "finished" and failed.device != "cpu"
    symptom = "no-kernels" if is_empty else symptom_of(failed)
    return error(evidence, title=title, explains=[INPUT], subject=title, symptom=symptom)


@rule("feature.unsupported")
def unsupported(seen: MachineCase) -> Finding | None:
    evidence = []
    for cell in cells_in_state(seen, "unsupported"):
        if not _extra_line(cell):
            reason = _why_it_lacks(cell) or ending_of(cell)
            evidence.append(say("lacks", device=cell.label, option=cell.name, reason=reason))
    return note(evidence) if evidence else None


def _why_it_lacks(cell: Trial) -> str:
    """The probe speaks only English. It may quote an error after a colon."""
    reason, colon, error = str(cell.notes.get("unsupported") or "").partition(": ")
    return f"{tr(reason)}{colon}{error}"


def _extra_line(cell: Trial) -> str:
    is_needed = cell.notes.get("needs_extra_line") and cell.name in Probe.cells
    return Probe.cells[cell.name].extra_line if is_needed else ""


@rule("feature.needs-extra-line")
def needs_extra_line(seen: MachineCase) -> Iterator[Finding]:
    for cell in [*cells_in_state(seen, "unsupported"), *cells_in_state(seen, "works")]:
        if line := _extra_line(cell):
            yield note(
                [say("only-with-line", device=cell.label, option=cell.name)],
                [say("add-line", line=line)],
                title=say("extra-line-title", option=cell.name, line=line),
                subject=cell.name,
            )
