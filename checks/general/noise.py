"""Lines that alarm people and mean no harm."""

from profdoctor.extend import message_check

kineto_progress = message_check(
    "noise.kineto-progress",
    "Kineto's STAGE and USDT lines are harmless",
    "It prints them in every healthy run. KINETO_LOG_LEVEL=6 hides them, and real errors too.",
    messages=["] Completed Stage: ", "USDT:...profiler_start", "Enabling Execution Trace Observer"],
    severity="note",
)

profiler_advice = message_check(
    "noise.profiler-advice",
    "These warnings from torch.profiler are harmless",
    "They come with ordinary schedules and options, and the profile is taken all the same.",
    messages=[
        "Profiler is not initialized: skipping step() invocation",
        "Profiler is not initialized: skipping profiling metadata",
        "Profiler won't be using warmup",
        "Profiler clears events at the end of each cycle",
        "Memory block of unknown size was allocated before the profiling started",
    ],
    severity="note",
)

operator_override = message_check(
    "noise.operator-override",
    "The warning about an overridden kernel is harmless",
    "A device extension replaces one of torch's operators on purpose when it is imported.",
    messages=["Overriding a previously registered kernel for the same operator"],
    severity="note",
)

out_of_memory = message_check(
    "noise.out-of-memory",
    "The device ran out of memory, which is not a fault of the profiler",
    "The job failed for its own reasons. Nothing here says whether profiling works.",
    messages=["out of memory. Tried to allocate"],
    severity="note",
)
