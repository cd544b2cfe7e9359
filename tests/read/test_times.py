"""Kernels whose times cannot be right, and kernels whose times only look odd."""

import pytest

from ..harness import FIXTURES
from . import generated_traces as generated
from .generated_traces import (
    DAMAGES,
    T0,
    changed,
    correlation_id,
    faults,
    healthy,
    kernels_of,
    span,
    with_events,
)


def test_the_oddities_of_healthy_traces_give_no_finding(judge):
    trace = changed(healthy("cuda"), generated.first, ts=lambda ts: ts - 110)  # before their launch
    trace = changed(trace, lambda kernels: kernels[::15], dur=lambda dur: 0)
    some_id = correlation_id(kernels_of(trace)[50])
    trace = with_events(
        trace,
        span("kernel", "launched earlier", T0 + 1, 5, generated.DEVICE, 9, correlation=0),
        span("kernel", "ends late", T0 + 199_000, 6000, generated.DEVICE, 9, correlation=0),
        span("cuda_driver", "cuLaunchKernel", T0, 1, correlation=some_id),
        span("cuda_runtime", "cudaLaunchHostFunc", T0, 1, correlation=20_001),
        span("cuda_runtime", "cudaMemsetAsync", T0, 1, correlation=20_002),
        span("cuda_runtime", "cudaGraphLaunch", T0, 1, correlation=20_003),
        span("gpu_memcpy", "a graph of one copy", T0 + 9, 1, generated.DEVICE, correlation=20_003),
    )
    assert judge(trace).findings == []


def test_the_branches_of_a_graph_may_run_side_by_side(judge):
    trace = healthy("cuda")
    branch = generated.kernels_of_graphs(trace)[0]
    branch["dur"] = 800
    assert [(f.id, f.severity) for f in judge(trace).findings] == [
        ("trace.kernels-overlap", "note")
    ]


@pytest.mark.parametrize("vendor", ["cuda", "npu"])
@pytest.mark.parametrize(
    ("choose", "change"),
    [
        (generated.one_early, {"ts": lambda ts: 0}),
        (lambda kernels: kernels[-1:], {"dur": lambda dur: 1.8e13}),
        (lambda kernels: kernels[-1:], {"dur": lambda dur: 1e8}),
        (generated.one_early, {"dur": lambda dur: "inf"}),
        (generated.one_early, {"ts": lambda ts: None}),
        (list, {"dur": lambda dur: 0}),
        (list, {"dur": lambda dur: None}),
    ],
)
def test_impossible_times(judge, vendor, choose, change):
    report = judge(changed(healthy(vendor), choose, **change))
    assert (report.verdict, faults(report)) == ("degraded", ["trace.impossible-times"])


def test_one_fault_of_a_trace_hides_no_other(judge):
    trace = changed(
        DAMAGES["trace.kernels-lost-at-end"](healthy("cuda")), list, ts=lambda ts: ts - 9e6
    )
    compiling = span("cpu_op", "backend_compile (dynamo_timed)", T0, 150_000)
    assert faults(judge(with_events(trace, compiling))) == [
        "trace.mostly-compiling",
        "trace.clock-skew",
        "trace.kernels-lost-at-end",
    ]


def test_a_trace_that_merges_ranks_with_the_same_ids(judge):
    trace = healthy("cuda")
    timed = [event for event in trace["traceEvents"] if correlation_id(event)]
    later = [event | {"pid": event["pid"] + 1, "ts": event["ts"] + 5000} for event in timed]
    assert faults(judge(trace | {"traceEvents": later + trace["traceEvents"]})) == []


def test_kernels_long_after_the_window_of_a_short_profile(judge):
    late = changed(healthy("cuda"), generated.last, ts=lambda ts: ts + 500_000)
    assert faults(judge(late)) == ["trace.impossible-times"]


def test_kernels_of_two_queues_may_share_a_lane(doctor):
    path = FIXTURES / "traces" / "xpu-one-lane.json"
    assert doctor("explain", "--json", path).ids == []
    one_queue = path.read_bytes().replace(b"0x2", b"0x1")
    assert doctor("explain", "--json", "-", stdin=one_queue).ids == ["trace.kernel-overruns"]


@pytest.mark.parametrize(("stream", "wanted"), [("0x1", ["trace.kernel-overruns"]), ("0x2", [])])
def test_two_streams_may_share_the_lane_of_a_hardware_queue(judge, stream, wanted):
    events = []
    for id, (named, duration) in enumerate([("0x1", 900), (stream, 5), ("0x2", 5)], 1):
        launch, kernel = generated.launch_and_kernel("rocm", id, T0 + 100 * id, "gemm", 0)
        launch["args"]["stream"] = named
        events += [launch, kernel | {"dur": duration}]
    assert faults(judge(events)) == wanted
