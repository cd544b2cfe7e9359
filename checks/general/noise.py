"""Log lines that look alarming but are harmless."""

from profdoctor.extend import (
    Finding,
    Remedy,
    Snapshot,
    noise_check,
    note,
    rule,
)

kineto_progress = noise_check(
    "noise.kineto-progress",
    "Kineto's STAGE and USDT lines are harmless",
    "Kineto prints them in every healthy run. KINETO_LOG_LEVEL=6 hides them, but it hides real "
    "errors too.",
    meanings={
        "] Completed Stage: Warm Up": "the profiler has begun to record, and has not stopped",
        "] Completed Stage: Collection": "the profiler has stopped, and is processing its events",
        "] Completed Stage: Post Processing": "the events are ready; a table or an export is next",
        "USDT:...profiler_start": "the profiler has begun to record, and has not stopped",
        "USDT:...profiler_stop": "the profiler is stopping; processing and the export are next",
        "Enabling Execution Trace Observer": "an execution trace has begun to record",
    },
    id_if_last="log.ends-at-kineto-line",
    unfinished=[
        "] Completed Stage: Warm Up",
        "] Completed Stage: Collection",
        "USDT:...profiler_start",
    ],
)

profiler_advice = noise_check(
    "noise.profiler-advice",
    "Some of the warnings that torch.profiler printed are harmless",
    "Ordinary schedules and options cause them, and the profile is still recorded.",
    meanings={
        "Profiler is not initialized: skipping step() invocation": "no profile was running yet",
        "Profiler is not initialized: skipping profiling metadata": "no profile was running yet",
        "Profiler won't be using warmup": "the schedule has warmup=0; nothing has started yet",
        "Memory block of unknown size was allocated before the profiling started": (
            "a profile with profile_memory was recording when older memory was freed"
        ),
    },
    id_if_last="log.ends-at-profiler-warning",
)


operator_override = noise_check(
    "noise.operator-override",
    "The warning about an overridden kernel is harmless",
    "A device extension replaces one of torch's operators on purpose when it is imported.",
    meanings={
        "Overriding a previously registered kernel for the same operator": (
            "a device extension was being imported"
        )
    },
    id_if_last="log.ends-at-extension-import",
)


@rule("log.too-many-codes")
def too_many_codes(seen: Snapshot) -> Finding | None:
    places = [f"{fault.subject}: {fault.message}" for fault in seen.faults if fault.kind == "codes"]
    remedy = Remedy("To judge them too, run `profdoctor explain` on the log from that line on.")
    return note(places, [remedy]) if places else None
