"""Is a trace complete, and can its times be trusted?"""

import random
from array import array

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import profdoctor
from profdoctor.diagnose import diagnose
from profdoctor.trace import rows

from ..harness import FIXTURES
from . import generated_traces as generated
from .generated_traces import (
    DAMAGES,
    T0,
    VENDORS,
    changed,
    correlation_id,
    faults,
    first_evidence,
    healthy,
    kernels_of,
    span,
    with_events,
    without,
)

PUBLIC = {
    "cuda_2021_capitalised.json": ("cuda", 30),
    "cuda_2021_zero_durations.json.gz": ("cuda", 9456),
    "cuda_a100_event_sync.json.gz": ("cuda", 4),
    "cuda_a100_triton.json.gz": ("cuda", 1),
    "cuda_b200_overlap.json.gz": ("cuda", 768),
    "cuda_h100_bert.json.gz": ("cuda", 60),
    "cuda_h100_launched_earlier.json.gz": ("cuda", 1465),
    "cuda_nccl_rank0.json.gz": ("cuda", 1154),
    "rocm62_mi250.json.gz": ("rocm", 14),
    "rocm64_mi210_gpu_only.json.gz": ("rocm", 562),
    "rocm72_mi300x_triton.json.gz": ("rocm", 12),
    "rocm_graph_capture.json.gz": ("rocm", 2),
    "rocm_graph_replay.json.gz": ("rocm", 555),
    "mtia_inference.json.gz": ("mtia", 97),
    "npu_ascend_trace_view.json": ("npu", 274),
    "npu_db_ascend_pt": ("npu", 187),
    "npu_level1_ascend_pt": ("npu", 187),
    "npu_old_level0_trace_view.json": ("npu", 345),
}
LEVEL1 = "npu_level1_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json"


@pytest.mark.parametrize("name", PUBLIC)
def test_a_healthy_public_trace_has_its_true_count_and_no_fault(name, shared):
    report = profdoctor.explain(shared / "traces" / name)
    [read] = report.snapshot.traces
    assert (read.backend, read.kernels) == PUBLIC[name]
    assert (report.verdict, faults(report)) == ("works", [])


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("cuda_a100_no_kernels_range_profiler.json.gz", "cuda.counter-mode"),
        ("no_gpu_events.json.gz", "trace.host-only"),
    ],
)
def test_a_public_trace_without_kernels(name, wanted, shared):
    report = profdoctor.explain(shared / "traces" / name)
    assert (report.verdict, [finding.id for finding in report.findings]) == ("unknown", [wanted])


@pytest.mark.parametrize(
    ("name", "verdict", "wanted", "advice"),
    [
        ("xpu-windows-empty-track", "unknown", "xpu.no-calls", "ProfilerActivity.XPU"),
        ("npu-first-kernels-lost-zh", "degraded", "trace.kernels-lost-at-start", "warm-up to"),
        ("npu-a5-no-device-data-zh", "broken", "npu.no-kernels", "driver"),
        ("cuda-empty-warmup-kills-cupti", "unknown", "cuda.no-calls", "to warm up CUPTI"),
        ("cuda-nccl-kernels-missing", "works", "cuda.only-one-stream", "current torch"),
        ("cuda-pdl-hidden-in-perfetto", "works", "trace.kernels-overlap", "Perfetto"),
        ("rocm-hipgraph-no-kernels", "broken", "trace.graph-kernels-lost", "torch/lib"),
        ("rocm-duration-overflow", "degraded", "trace.kernel-overruns", "where the next"),
    ],
)
def test_a_trace_in_the_shape_of_a_public_report(name, verdict, wanted, advice):
    report = profdoctor.explain(FIXTURES / "traces" / f"{name}.json")
    assert (report.verdict, report.findings[0].id) == (verdict, wanted)
    assert any(advice in remedy.text for remedy in report.findings[0].remedies)


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_healthy_trace(judge, vendor):
    report = judge(healthy(vendor))
    [device] = (device for name, device in report.devices.items() if name != "cpu")
    assert (report.verdict, report.findings, device.backend) == ("works", [], vendor)
    assert device.summary == (
        f"{device.events} kernels recorded, for 200 of 200 launches (1 device, 10 steps, 200 ms)"
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("wanted", DAMAGES)
@pytest.mark.parametrize("vendor", VENDORS)
def test_a_damaged_trace(judge, vendor, wanted, seed):
    report = judge(DAMAGES[wanted](healthy(vendor, seed)))
    assert (report.verdict, faults(report)) == ("degraded", [wanted])


@pytest.mark.slow
@pytest.mark.parametrize("wanted", DAMAGES)
@pytest.mark.parametrize(
    "name", ["cuda_h100_bert.json.gz", "rocm64_mi210_gpu_only.json.gz", LEVEL1]
)
def test_a_damaged_public_trace(judge, shared, name, wanted):
    report = judge(DAMAGES[wanted](generated.load(shared / "traces" / name)))
    assert (report.verdict, faults(report)) == ("degraded", [wanted])


LOSSES = list(DAMAGES)[:3]


@pytest.mark.parametrize("wanted", LOSSES)
@pytest.mark.parametrize("name", ["npu", "npu_old_level0_trace_view.json"])
def test_a_large_loss_shows_without_launch_records(judge, generated_or_public, name, wanted):
    trace = generated_or_public(name)
    trace = without(trace, [e for e in trace["traceEvents"] if e["name"] == "Node@launch"])
    assert faults(judge(trace)) == []
    report = judge(DAMAGES[wanted](trace))
    assert faults(report) == [wanted] and first_evidence(report).startswith("no kernel for about")


def test_a_wait_that_delays_the_first_kernel_is_not_a_loss(judge):
    trace = healthy("npu")
    unrecorded = [e for e in trace["traceEvents"] if e["name"].startswith(("Node@", "Profiler"))]
    trace = changed(without(trace, unrecorded), list, ts=lambda ts: ts + 50_000)
    wait = span("", "NOTIFY_WAIT", T0, 50_050, generated.DEVICE, 7, **{"Task Type": "Other"})
    assert faults(judge(trace)) == ["trace.kernels-lost-at-start"]
    assert faults(judge(with_events(trace, wait))) == []


@pytest.mark.parametrize("name", ["npu", LEVEL1, "npu_old_level0_trace_view.json"])
def test_other_ascend_tasks_are_not_kernels(judge, generated_or_public, name):
    trace = generated_or_public(name)
    others = [("SDMA", "SDMA"), ("Notify Wait", "Notify Wait"), ("REDUCE_ASYNC_V2", "Other")]
    others += [
        ("MemcopyAsync", "other"),
        ("PROFILING_ENABLE", "AI_CORE"),
        ("x", "PLACE_HOLDER_SQE"),
    ]
    lane = kernels_of(trace)[0]["pid"]
    tasks = [span("", name, T0, 1, lane, **{"Task Type": kind}) for name, kind in others]
    report = judge(with_events(without(trace, kernels_of(trace)), *tasks))
    assert (report.verdict, report.devices["npu"].events) == ("broken", 0)
    assert faults(report) == ["npu.no-kernels"]


@pytest.mark.parametrize("source", [*generated.CALLS, "rocm_graph_replay.json.gz"])
def test_only_graphs_lose_their_kernels(judge, generated_or_public, source):
    trace = generated_or_public(source)
    report = judge(without(trace, generated.kernels_of_graphs(trace)))
    assert (report.verdict, faults(report)) == ("degraded", ["trace.graph-kernels-lost"])


@pytest.mark.parametrize("with_launches", [False, True])
@pytest.mark.parametrize("source", ["cuda", "cuda_nccl_rank0.json.gz"])
def test_only_collectives_lose_their_kernels(judge, generated_or_public, source, with_launches):
    trace = generated_or_public(source)
    gone = [kernel for kernel in kernels_of(trace) if kernel["name"].startswith("nccl")]
    if with_launches:
        ids = set(map(correlation_id, gone))
        gone = [event for event in trace["traceEvents"] if correlation_id(event) in ids]
    trace = without(trace, gone)
    assert faults(judge(trace)) == ["trace.collective-kernels-lost"]
    if with_launches:  # a job of one rank needs no kernel for its collectives
        assert faults(judge(trace | {"distributedInfo": {"rank": 0, "world_size": 1}})) == []


def on_stream_8(trace):
    return [kernel for kernel in kernels_of(trace) if kernel["tid"] == 8]


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_stream_loses_its_kernels(judge, vendor):
    trace = healthy(vendor)
    report = judge(without(trace, on_stream_8(trace)))
    assert faults(report) == ["trace.device-or-stream-lost"]
    assert (
        first_evidence(report) == "no kernel for 40 of 200 launches; none was recorded for stream 8"
    )


@pytest.mark.parametrize(
    ("sign", "place"),
    [("copy", "device 1"), ("thread", "host thread 99"), ("argument", "stream 0x8"), (None, None)],
)
def test_other_signs_of_where_the_lost_kernels_were(judge, sign, place):
    trace = healthy("rocm")
    ids = set(map(correlation_id, on_stream_8(trace)))
    labels = [event for event in trace["traceEvents"] if event["ph"] == "M"]
    trace = without(trace, [*on_stream_8(trace), *labels])
    for launch in (event for event in trace["traceEvents"] if correlation_id(event) in ids):
        if sign == "thread":
            launch["tid"] = 99
        if sign == "argument":
            launch["args"]["stream"] = "0x8"
    if sign == "copy":
        trace = with_events(trace, span("gpu_memcpy", "Memcpy HtoD", T0, 5, pid=1, tid=7))
    report = judge(trace)
    assert faults(report) == ["trace.device-or-stream-lost" if sign else "trace.kernels-lost"]
    assert first_evidence(report).endswith(place or "launches")


@pytest.mark.parametrize(("kept", "wanted"), [(0, "-at-end"), (5000, ""), (9999, "-at-start")])
def test_ten_thousand_launches_with_one_kernel(judge, kept, wanted):
    pairs = [generated.launch_and_kernel("cuda", n, T0 + 300 * n, "gemm", 7) for n in range(10_000)]
    report = judge([*(launch for launch, _ in pairs), pairs[kept][1]])
    assert (report.verdict, faults(report)) == ("degraded", [f"trace.kernels-lost{wanted}"])
    assert first_evidence(report) == "no kernel for 9999 of 10000 launches"


def test_without_ids_the_counts_still_show_a_loss(judge):
    launch, kernel = generated.launch_and_kernel("xpu", None, T0, "gemm", 7)
    assert faults(judge([launch, kernel])) == []
    assert (
        first_evidence(judge([launch] * 5 + [kernel])) == "no kernel for at least 4 of 5 launches"
    )


@pytest.mark.parametrize(
    ("edge", "steps"), [("-at-start", range(2)), ("-at-end", range(7, 10)), ("", range(3, 6))]
)
def test_a_tracer_that_is_off_loses_launches_too(judge, edge, steps):
    trace = healthy("cuda")
    inside = [
        e for e in trace["traceEvents"] if (e.get("ts", 0) - T0) // generated.STEP_US in steps
    ]
    report = judge(without(trace, [event for event in inside if correlation_id(event)]))
    assert faults(report) == [f"trace.kernels-lost{edge}"]
    assert first_evidence(report).endswith(f"{len(steps)} of 10 steps")
    idle = [event for event in inside if correlation_id(event) or event["cat"] == "cpu_op"]
    assert faults(judge(without(trace, idle))) == []


def capture(*names):
    """Launches on another thread, between calls that begin and end a capture."""
    start = T0 + 19_000
    times = {"cudaStreamBeginCapture": start, "cudaStreamEndCapture": start + 500}
    calls = [span("cuda_runtime", name, times[name], 5) for name in names]
    launches = [
        span("cuda_runtime", "cudaLaunchKernel", start + 10 * n, 5, tid=2, correlation=10_000 + n)
        for n in range(1, 40)
    ]
    return [*calls, *launches]


BEGIN, END = "cudaStreamBeginCapture", "cudaStreamEndCapture"


@pytest.mark.parametrize("calls", [(BEGIN, END), (BEGIN,), (END,), ()])
def test_launches_inside_a_capture_lose_nothing(judge, calls):
    report = judge(with_events(healthy("cuda"), *capture(*calls)))
    assert (report.verdict == "works") == bool(calls)
    assert report.snapshot.traces[0].accounting.captured == (39 if calls else 0)


def test_a_capture_does_not_hide_a_loss_outside_it(judge):
    trace = DAMAGES["trace.kernels-lost-at-end"](healthy("cuda"))
    assert faults(judge(with_events(trace, *capture(BEGIN, END)))) == ["trace.kernels-lost-at-end"]
    only = judge(capture(BEGIN, END))
    assert (only.verdict, [f.id for f in only.findings]) == ("unknown", ["trace.only-a-capture"])


def test_the_advice_fits_the_version_of_cupti(judge):
    trace = DAMAGES["trace.kernels-lost-at-start"](healthy("cuda"))
    first_advice = [
        judge(trace | {"cupti_version": version}).findings[0].remedies[0].text
        for version in (22, 26, 130100)
    ]
    assert ["CUPTI 13.1" in text for text in first_advice] == [False, True, False]


@pytest.mark.parametrize(("header", "is_named"), [({}, True), ({"cupti_version": 26}, False)])
def test_torch_1_9_is_a_cause_only_of_a_trace_that_may_be_that_old(judge, header, is_named):
    trace = healthy("cuda")
    trace = without(trace, on_stream_8(trace))
    for kernel in kernels_of(trace):
        kernel["tid"] = kernel["args"]["stream"] = 7
    report = judge({"traceEvents": trace["traceEvents"]} | header)
    assert faults(report) == ["trace.device-or-stream-lost"]
    assert any("1.9.0" in remedy.text for remedy in report.findings[0].remedies) == is_named


def test_a_loss_does_not_promise_that_a_check_finds_its_cause(judge):
    report = judge(DAMAGES["trace.kernels-lost-at-end"](healthy("xpu")))
    last = report.findings[0].remedies[-1]
    assert last.commands == ["profdoctor check --device xpu"]
    assert "still possible" in last.text


LIVE_LOSS = """
call = dict(ph="X", cat="cuda_runtime", name="cudaLaunchKernel", dur=1)
for n in (1, 2, 3):
    self.more.append(dict(call, ts=n, args=dict(correlation=n)))
self.more.append(dict(ph="X", cat="kernel", ts=9, dur=1, args=dict(correlation=3)))
self.kernels = 0
"""


def test_a_live_trial_gets_the_same_judgement(toy):
    result = toy(devices=["pass", LIVE_LOSS])
    assert (result.code, result.report["verdict"]) == (0, "degraded")
    assert (result.faults, result.first["cases"]) == (["trace.kernels-lost-at-start"], ["toy:1"])
    assert result.evidence == "no kernel for 2 of 3 launches"


@pytest.mark.parametrize("different_keys", [3, 1 << 20])
@pytest.mark.parametrize("is_sorted", [True, False])
def test_rows_are_ordered_across_runs(is_sorted, different_keys):
    keys = random.Random(0).choices(range(different_keys), k=2 * rows.RUN + 9)
    keys = array("I", sorted(keys) if is_sorted else keys)
    assert list(rows.in_order(keys)) == sorted(range(len(keys)), key=keys.__getitem__)


ANYTHING = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
ANYTHING |= st.sampled_from(["nan", "-inf", "1e999", 10**400, [], {}, 2**64, -1])
FIELDS = st.sampled_from(["ts", "dur", "pid", "tid", "name", "cat", "args", "correlation"])


@pytest.mark.slow
@given(
    st.sampled_from(VENDORS), st.lists(st.tuples(st.integers(0, 59), FIELDS, ANYTHING), max_size=8)
)
def test_any_value_in_any_field_gives_a_report_that_opens_again(judge, explain, vendor, edits):
    trace = healthy(vendor)
    events = trace["traceEvents"] = trace["traceEvents"][-60:]
    for number, field, value in edits:
        events[number] |= {"args": {field: value}} if field == "correlation" else {field: value}
    report = judge(trace)
    assert "doctor.check-failed" not in faults(report)
    assert explain(msgspec.json.encode(report)) == report


def test_graphs_that_keep_only_their_copies_have_lost_their_kernels(judge):
    trace = healthy("rocm")
    for kernel in generated.kernels_of_graphs(trace):
        kernel["cat"] = "gpu_memset"
    assert faults(judge(trace)) == ["trace.graph-kernels-lost"]


def test_full_buffers_are_a_cause_only_of_a_long_trace(judge, catalogue):
    report = judge(DAMAGES["trace.kernels-lost-at-end"](healthy("cuda")))
    long = replace(report.snapshot.traces[0], runtime_calls=500_000)
    again = diagnose(replace(report.snapshot, traces=[long]), catalogue)
    assert ["buffers" in r.findings[0].remedies[0].text for r in (report, again)] == [False, True]
