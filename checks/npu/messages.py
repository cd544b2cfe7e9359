"""Problems that can be identified from a single message of torch_npu."""

from profdoctor.extend import message_check, turn_off

CHECKS = [
    message_check(
        "npu.stopped-in-warmup",
        "The profiler was stopped during warm-up",
        "The loop ended before the schedule reached an active step. torch_npu then deletes "
        "the output folder of that cycle.",
        messages=["Stop profiler while current state is WARMUP"],
        remedies=[
            "Call prof.step() after every iteration, and run at least skip_first + wait + "
            "warmup + active iterations.",
            "If earlier cycles were written, set repeat to their number so that no new cycle "
            "starts.",
        ],
        severity="warning",
    ),
    message_check(
        "npu.parsing-is-slow",
        "The profile is so large that parsing will take a long time",
        "torch_npu expects parsing to take more than 30 minutes. The program waits for it unless "
        "async_mode is set.",
        messages=["The parsing time is expected to exceed 30 minutes"],
        remedies=[
            "Record fewer steps.",
            "Pass analyse_flag=False to tensorboard_trace_handler, and run "
            "torch_npu.profiler.profiler.analyse(FOLDER) later.",
        ],
        severity="note",
    ),
    message_check(
        "npu.step-after-stop",
        "step() was called on a profiler that has stopped",
        "These steps are not recorded.",
        messages=["Profiler is stopped, step takes no effect"],
        remedies=["Keep the loop inside the with block, or do not call step() after stop()."],
        severity="warning",
    ),
    message_check(
        "npu.schedule-value-replaced",
        "torch_npu replaced an invalid value in the schedule",
        "torch_npu uses a default instead, so it does not record the steps that you asked for.",
        messages=[
            "Invalid parameter wait, reset it to",
            "Invalid parameter warmup, reset it to",
            "Invalid parameter active, reset it to",
            "Invalid parameter repeat, reset it to",
            "Invalid parameter skip_first, reset it to",
            "Invalid parameter skip_first_wait, reset it to",
            "schedule is not Callable, set by default",
        ],
        remedies=[
            "Use torch_npu.profiler.schedule() with integers: 1 or more for active, and 0 or more "
            "for the other arguments."
        ],
        severity="warning",
    ),
    message_check(
        "npu.option-replaced",
        "torch_npu replaced an invalid profiler option",
        "torch_npu uses a default instead, so the profile may lack the data that you asked for.",
        messages=[
            "Invalid parameter profiler_level, reset it to",
            "Invalid parameter aic_metrics, reset it to",
            "Invalid parameter export_type",
            "Invalid parameter host_sys",
            "which must be of bool type, reset it to",
            "is of boolean type, reset it to False",
            "is an instance of _ExperimentalConfig, reset it to default",
        ],
        remedies=[
            "Use the constants and the _ExperimentalConfig of torch_npu.profiler, such as "
            "ProfilerLevel.Level1. Pass switches as True or False, not as text or numbers."
        ],
        severity="warning",
    ),
    message_check(
        "npu.handler-not-callable",
        "on_trace_ready is not a function",
        "torch_npu ignores the value and uses its default.",
        messages=["on_trace_ready is not Callable, set by default"],
        remedies=['Write on_trace_ready=torch_npu.profiler.tensorboard_trace_handler("folder").'],
        severity="warning",
    ),
    message_check(
        "npu.memory-records-incomplete",
        "Some memory records have no matching allocation or release",
        "These memory blocks were allocated or freed outside the profile, so their rows in the "
        "memory tables are incomplete.",
        messages=["memory record(s) are incomplete"],
        remedies=[
            "The timings need no fix. To record such a block completely, start the profile before "
            "the block is allocated and stop after it is freed."
        ],
        severity="note",
    ),
    message_check(
        "npu.host-records-dropped",
        "torch_npu's buffer for host events was full",
        "Events arrived faster than they could be written to disk, and some were dropped. The "
        "message is in the CANN log.",
        messages=["RingBuffer full ... times"],
        remedies=[
            "Write the profile to a fast local disk.",
            turn_off,
        ],
        severity="warning",
    ),
    message_check(
        "npu.host-data-damaged",
        "The raw host events are incomplete or missing",
        "A record is truncated, or the FRAMEWORK folder is missing. The parser continues without "
        "those events.",
        messages=[
            "_tlv_decoder.py ... The collected data has been lost",
            "FWK Profiling data does not exist",
        ],
        remedies=[
            "Let the profiler stop before the process ends, and check that the disk has free "
            "space. If you copied the data, copy the complete folder again, including FRAMEWORK."
        ],
        severity="warning",
    ),
    message_check(
        "npu.file-too-large",
        "A profile file is too large for the parser",
        "torch_npu skips a file that is larger than 10 GB, or 5 GB for a CSV file. The results do "
        "not contain the data of that file.",
        messages=["The file size exceeds the preset value, please check the file"],
        remedies=["Record fewer steps, or use a lower profiler_level."],
        severity="warning",
    ),
    message_check(
        "npu.msmonitor-conflict",
        "vllm-ascend cannot use msMonitor and the torch profiler together",
        "vllm-ascend refuses to create the profiler while the msMonitor daemon is switched on.",
        messages=[
            "MSMONITOR_USE_DAEMON and torch profiler cannot be both enabled",
            "msmonitor_use_daemon and torch profiler cannot be enabled",
        ],
        remedies=[
            "Remove the setting that the message names, and restart the server. "
            "MSMONITOR_USE_DAEMON is a variable, and msmonitor_use_daemon is in additional_config."
        ],
    ),
    message_check(
        "npu.initialized-before-fork",
        "The NPU was started before the process forked",
        "A forked child cannot use the NPU if its parent has already used it.",
        messages=["Cannot re-initialize NPU in forked subprocess"],
        remedies=[
            'Start child processes with the "spawn" method, or do not use the NPU before the fork.'
        ],
    ),
    message_check(
        "npu.dynamic-start-passed",
        "The start step of the dynamic profile has already passed",
        "torch_npu ignores the request and records nothing.",
        messages=["Dynamic Profiler config is not effective"],
        remedies=["Set start_step in profiler_config.json to a step well after the current one."],
        severity="warning",
    ),
    message_check(
        "npu.parser-raised",
        "torch_npu's parser failed",
        "The raw data is still on disk. torch_npu catches the exception, and prints it after the "
        "quoted message.",
        messages=["Profiling data parsing failed, error:", "Failed to generate trace_view.json"],
        remedies=[
            "Parse the folder again with torch_npu.profiler.profiler.analyse(folder). Use a "
            "torch_npu that is paired with your CANN."
        ],
        role="symptom",
    ),
]
