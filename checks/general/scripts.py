"""Mistakes in a user's script. A trial cannot see them, but their messages appear in a log."""

import re

from profdoctor.extend import (
    TABLE_HEADS,
    Finding,
    Remedy,
    Snapshot,
    check,
    error,
    message_check,
    next_step,
    run_program,
    turn_off,
)

from .profiles.common import has_handler, under_accelerate, without_accelerates_export

nested = message_check(
    "script.nested-profilers",
    "Two profilers overlapped, or one was stopped twice or from another thread",
    "A process has one profiler session. Nested or overlapping profiles end each other, and from "
    "torch 2.12.1 on the outer profile is empty or crashes. Stopping a profile twice, or from "
    "another thread, causes the same messages.",
    messages=[
        "Profiler is already enabled on this thread",
        "Can't disable Kineto profiler when it's not running",
        "disableProfiler called but no active profiling session found",
        "Cancelling current trace request",
        "Leaked callback handle",
        "Profiler context manager is not reentrant",
    ],
    remedies=[
        "Run only one profiler at a time, including any that your framework starts. Stop it on "
        "the thread that started it.",
        run_program,
    ],
)

wrong_thread = message_check(
    "script.wrong-thread",
    "The profiler was first started on a thread that did not import torch",
    "Kineto is bound to one thread. CPU events may still be recorded, but servers that start and "
    "stop the profiler from a thread pool have had empty traces and crashes.",
    messages=["External init callback must run in same thread as registerClient"],
    remedies=["Start and stop the profiler on the main thread.", run_program],
    severity="warning",
    references=["https://github.com/vllm-project/vllm-ascend/pull/15294"],
)

never_stepped = message_check(
    "script.never-stepped",
    "The profiler never reached an active step",
    "With a schedule, the profiler records only after enough calls to step(). If it has no "
    "schedule, it was never started.",
    messages=["Profiler must be initialized before"],
    remedies=[
        "Call step() in every iteration, at least skip_first + wait + warmup + active times.",
        run_program,
    ],
)

never_stopped = message_check(
    "script.never-stopped",
    "The profiler was not stopped before its results were used",
    "Results exist only after the profiler stops. Reading them earlier fails, crashes or hangs.",
    messages=[
        "`PythonTracer::stop()` was not called",
        "Profiler didn't finish running",
    ],
    vague=["'NoneType' object has no attribute 'save'"],
    remedies=["Read and export after the `with` block, or call stop() first.", run_program],
    references=["https://github.com/pytorch/pytorch/issues/156564"],
)

left_running = message_check(
    "script.left-running",
    "A profile was still open when its callbacks were removed",
    "This happens after an exit without stop(), after a failed stop, or with nested profilers. A "
    "crash may follow.",
    messages=["Requested callback is not found"],
    remedies=["Use the profiler as a context manager, so that it always stops.", run_program],
    severity="warning",
    role="outcome",
)


def _export_once(seen: Snapshot) -> Remedy:
    profile = seen.profile
    if profile and under_accelerate(profile) and has_handler(profile):
        return without_accelerates_export(profile)
    if profile and not has_handler(profile):
        return Remedy("Export the trace once, and copy the file if you need two.")
    return Remedy("Use either the handler or the export, and copy the file if you need two.")


exported_twice = message_check(
    "script.exported-twice",
    "The trace was exported twice",
    "A trace can be saved only once. tensorboard_trace_handler counts as an export, and so does "
    "an export that failed.",
    messages=["Trace is already saved"],
    remedies=[_export_once],
)

no_activity = message_check(
    "script.no-usable-activity",
    "The profiler was given an activity that it cannot use",
    "The list was empty, or it contained an activity twice, an enum of another profiler, or a "
    "device that is not available.",
    messages=[
        "No activities specified for the profiler",
        "No valid profiler activities found",
        "Activity ProfilerActivity...specified more than once",
        "is not available, disabling ... profiling",
        "Legacy ... profiling is not supported",
        "The privateuseone is not a valid device option",
        "ProfilerActivity' has no attribute",
    ],
    remedies=[
        "Pass members of torch.profiler.ProfilerActivity, each only once. "
        "profdoctor.usable_activities() returns such a list.",
        run_program,
    ],
    role="symptom",
)

trace_path = message_check(
    "script.trace-not-written",
    "The trace could not be written",
    "The folder is missing, is full or belongs to another user, or the file name is the name of a "
    "folder. A failed export usually raises no exception.",
    messages=[
        "output_json.cpp:...Failed to open",
        "output_json.cpp:...Failed to rename",
        "Failed to write to log file!",
        "execution_trace_observer.cpp:...Failed to open",
    ],
    vague=["RuntimeError: Can't create directory"],
    remedies=[
        "Create the folder first, in a place that has free space and that the job's user can "
        "write to.",
        run_program,
    ],
)

same_file = message_check(
    "script.ranks-share-a-file",
    "Two processes probably exported to the same file",
    "Kineto writes NAME.tmp and then renames it. That file no longer existed, so another process "
    "had just renamed it. Only one trace is left, and it may be damaged.",
    messages=["output_json.cpp:...Failed to rename ... No such file or directory"],
    remedies=["Give each rank a file name of its own, such as trace_rank0.json.", run_program],
    supersedes=["script.trace-not-written"],
)

path_object = message_check(
    "script.path-is-not-text",
    "export_chrome_trace was given a Path",
    "It accepts only a string.",
    vague=["Path' object has no attribute 'endswith'"],
    remedies=["Pass str(path)."],
)

missing_option = message_check(
    "script.option-missing",
    "The script asked for a result that the profile did not collect",
    "The options for stacks and for the memory timeline must be set when the profiler is created.",
    messages=["export_stacks() requires with_stack=True", "=True required for memory profiling"],
    remedies=["Turn on the options that the message names."],
)

bad_schedule = message_check(
    "script.bad-schedule",
    "The schedule is not valid",
    "`active` must be at least 1, and no argument may be negative.",
    messages=["Invalid profiler schedule arguments"],
    remedies=["Correct the arguments of schedule()."],
)

stack_tracer = message_check(
    "script.stack-tracer-failed",
    "The Python tracer that with_stack uses failed",
    "Known triggers are Python 3.12.0 to 3.12.4, a step() inside a generator-based context "
    "manager, code that is compiled or imported during the profile, and a source path that "
    "is not UTF-8.",
    messages=[
        "Python replay stack is empty",
        "_parse_kineto_results ... UnicodeDecodeError",
    ],
    vague=["error unpacking string as utf-8"],
    remedies=[
        lambda seen: turn_off(seen, "with_stack", "with_modules"),
        "Run the workload once before profiling, call step() from plain code, and use Python "
        "3.12.5 or later.",
    ],
    references=[
        "https://github.com/pytorch/pytorch/issues/101632",
        "https://github.com/pytorch/pytorch/pull/159574",
    ],
)

not_enabled = message_check(
    "script.server-profiling-off",
    "vLLM was started without a profiler",
    "vLLM refuses a request to profile unless a profiler was configured when it started.",
    messages=[
        "Call to profile method failed: Profiling is not enabled",
        "Profiling is not enabled. Please set --profiler-config",
    ],
    remedies=["Start vLLM with --profiler-config, and name the torch profiler and a folder there."],
    references=["https://github.com/vllm-project/vllm/pull/31125"],
)

no_observer = message_check(
    "script.no-execution-trace-observer",
    "This profiler does not accept execution_trace_observer",
    "torch's profiler has the argument from 2.3 on. A device's own profiler may lack it in any "
    "release.",
    messages=["unexpected keyword argument 'execution_trace_observer'"],
    remedies=[
        "Call the observer's start() and stop() inside the block, and "
        "unregister_callback() after it.",
        "Install a release that has this argument.",
    ],
    role="symptom",
)

ACTIVITY = "ProfilerActivity..."


@check("script.table-without-device", messages=[*TABLE_HEADS, ACTIVITY], role="outcome")
def table_without_device(seen: Snapshot) -> Finding | None:
    """The script asks for a device's activity, but the table has only CPU columns.

    No kernel was recorded. The text does not show which device was meant, or why nothing was
    recorded.
    """
    lines = ["".join(quote.text.split()) for quote in seen.find(ACTIVITY)]
    devices = re.findall(r"ProfilerActivity\.(?!CPU)[A-Z][A-Za-z]{2}", " ".join(lines))
    evidence = seen.bare_table(*devices)
    check_step = next_step("On that machine, run:", "profdoctor check")
    return error(evidence, [check_step, run_program(seen)]) if evidence else None


@check(
    "script.table-beside-a-working-device",
    messages=TABLE_HEADS,
    supersedes=["*.no-kernels", "script.table-without-device"],
)
def table_beside_a_working_device(seen: Snapshot) -> Finding | None:
    """The device can be profiled, but your table has only CPU columns.

    The report that came with this text shows that the machine works. So the cause is probably in
    the program that printed the table.
    """
    devices = [name for name in seen.proven if name != "cpu"]
    evidence = seen.bare_table(*TABLE_HEADS[:2])[:1] if devices else []
    return error(evidence, [run_program(seen)]) if evidence else None


FATAL, IN_PROFILER = "Fatal Python error: ", "(most recent call first): File ... profiler.py"


@check("script.crash-in-profiler", messages=[FATAL, IN_PROFILER], role="outcome")
def crash_in_profiler(seen: Snapshot) -> Finding | None:
    """The process crashed inside the profiler.

    The log does not show why. If a plain trial crashes too, the device's tracing library is at
    fault. If not, look for nested profilers or a profiler on each thread, and try without
    with_stack.
    """
    fatal, frames = seen.find(FATAL), seen.find(IN_PROFILER)
    if seen.source != "log" or not (fatal and frames):
        return None
    check_step = next_step("On that machine, run:", "profdoctor check --features")
    return error([*fatal, *frames], [check_step, run_program(seen)])
