"""What the cells of the feature matrix mean for the user."""

from collections.abc import Iterator

from profdoctor.extend import Finding, Remedy, Snapshot, Trial, check, note, warning

from .endings import what_it_said

WORKAROUNDS = {
    "record_shapes": "Put the shapes into the names of record_function ranges instead.",
    "profile_memory": "Use the device's memory_stats(), or its memory snapshot, instead.",
    "with_stack": "Leave with_stack off and mark your code with record_function.",
    "with_flops": "Count with torch.utils.flop_counter.FlopCounterMode instead.",
    "export_stacks": "Read the python_function events of a with_stack trace instead.",
    "schedule": "Call start() and stop() around the steps that you want.",
    "tensorboard_handler": "Call export_chrome_trace() with a name that ends in .pt.trace.json.",
    "gzip_export": "Export to a .json name, and compress it afterwards.",
    "execution_trace": "Call the observer's start() and stop() by hand, then "
    "unregister_callback().",
    "execution_trace_tensor_range": "Log the ranges of the index tensors from your own code.",
    "execution_trace_tensor_data": "Save the index tensors from your own code, with torch.save.",
    "second_profile": "Take one profile in each process, with a schedule if you need "
    "several windows.",
    "device_after_cpu_profile": "Include the device in the first profile of the process.",
    "clean_exit": "Export before the script ends, and do not let its exit code fail the job.",
    "torch_profiler": "Use the device's own profiler.",
}


def _cells(seen: Snapshot, state: str) -> list[Trial]:
    return [t for t in seen.trials if t.purpose == "feature" and t.feature_state == state]


def _is_latch(seen: Snapshot, cell: Trial) -> bool:
    is_silent = cell.outcome == "finished" and all(trace.status == "whole" for trace in cell.traces)
    return (
        cell.name == "device_after_cpu_profile" and is_silent and seen.release("torch") >= (2, 13)
    )


def _evidence(cell: Trial) -> list[str]:
    if cell.passed:
        return [f"{cell.label}: the profile ran, and its output shows no sign of {cell.name}"]
    return [
        f"{cell.label}: {cell.ending}",
        *(what_it_said(cell) if cell.outcome != "finished" else []),
    ]


@check("feature.broken", leaves="degraded")
def broken(seen: Snapshot) -> Iterator[Finding]:
    """An option of the profiler does not work here.

    A plain profile of the device works. This option was tried on its own, and judged by its output.
    """
    for cell in _cells(seen, "broken"):
        if _is_latch(seen, cell):
            continue
        remedies = [Remedy(WORKAROUNDS.get(cell.name, f"Leave {cell.name} off."))]
        if "stack" in cell.name and seen.python.version in [f"3.12.{patch}" for patch in range(5)]:
            remedies.insert(
                0, Remedy("Use Python 3.12.5 or later: 3.12.0 to 3.12.4 upset the tracer.")
            )
        yield warning(
            _evidence(cell),
            remedies,
            title=f"{cell.name} does not work here",
            explains=[cell.backend],
        )


@check("feature.cpu-profile-first")
def cpu_profile_first(seen: Snapshot) -> Iterator[Finding]:
    """After a CPU-only profile, later profiles in that process record no kernel.

    From torch 2.13 on, the first profile of a process fixes the mode for good, with no warning.
    Every install of this release does it.
    """
    for cell in _cells(seen, "broken"):
        if _is_latch(seen, cell):
            yield note(_evidence(cell), [Remedy(WORKAROUNDS[cell.name])])


@check("feature.unsupported")
def unsupported(seen: Snapshot) -> Finding | None:
    """This release lacks some options of the profiler.

    They are marked `unsupported`, which is no fault of this install.
    """
    cells = _cells(seen, "unsupported")
    lacks = dict.fromkeys(f"{cell.name}: {cell.facts['unsupported']}." for cell in cells)
    evidence = [f"{cell.label} lacks {cell.name}" for cell in cells]
    return note(evidence, [Remedy(text) for text in lacks]) if cells else None
