"""Operators that lost their launches together with their kernels, and operators of the CPU."""

import json
import subprocess
import sys

import pytest

from . import generated_traces as generated
from .generated_traces import (
    T0,
    correlation_id,
    faults,
    first_evidence,
    healthy,
    span,
    with_events,
    without,
)

LEVEL1 = "npu_level1_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json"
BERT = "cuda_h100_bert.json.gz"


def launches_of(trace):
    launches = [
        event
        for event in trace["traceEvents"]
        if event["ph"] == "X" and ("Launch" in event["name"] or event["name"] == "Node@launch")
    ]
    return sorted(filter(correlation_id, launches), key=lambda event: float(event["ts"]))


def without_launches_and_kernels(trace, launches):
    ids = set(map(correlation_id, launches))
    return without(trace, [event for event in trace["traceEvents"] if correlation_id(event) in ids])


def of_the_backward_thread(trace):
    threads = {e["tid"] for e in trace["traceEvents"] if e["name"].startswith("autograd::engine")}
    return [launch for launch in launches_of(trace) if launch["tid"] in threads]


@pytest.mark.parametrize(
    ("name", "choose", "wanted"),
    [
        ("cuda_nccl_rank0.json.gz", of_the_backward_thread, "trace.kernels-lost"),
        ("rocm62_mi250.json.gz", of_the_backward_thread, "trace.kernels-lost"),
        (BERT, lambda trace: launches_of(trace)[5:], "trace.kernels-lost-at-end"),
    ],
)
def test_work_that_the_tracer_never_saw(doctor, generated_or_public, name, choose, wanted):
    trace = generated_or_public(name)
    data = json.dumps(without_launches_and_kernels(trace, choose(trace))).encode()
    result = doctor("explain", "--json", "-", stdin=data)
    has_stacks = name == BERT  # they show that the program did not pause the tracer
    assert result.report["verdict"] == ("degraded" if has_stacks else "unknown")
    assert result.faults == [wanted]
    assert "no launch and no kernel for" in result.evidence
    assert ("toggle_collection_dynamic" in result.out) != has_stacks


@pytest.mark.slow
@pytest.mark.parametrize(("third", "wanted"), [(0, "-at-start"), (1, ""), (2, "-at-end")])
@pytest.mark.parametrize(
    "name", [BERT, "cuda_2021_capitalised.json", "rocm72_mi300x_triton.json.gz", LEVEL1]
)
def test_the_place_of_such_a_loss(judge, generated_or_public, name, third, wanted):
    trace = generated_or_public(name)
    launches = launches_of(trace)
    gone = launches[len(launches) * third // 3 : len(launches) * (third + 1) // 3]
    report = judge(without_launches_and_kernels(trace, gone))
    assert faults(report) == [f"trace.kernels-lost{wanted}"]
    assert faults(judge(without(trace, gone))) == []  # their kernels are still there


def test_a_small_part_of_a_long_trace(judge):
    events = []
    for number in range(400):
        ts = T0 + 300 * number
        events.append(span("cpu_op", "aten::mm", ts - 20, 60))
        if not 200 <= number < 212:
            events += generated.launch_and_kernel("xpu", number + 1, ts, "gemm", 7)
    assert first_evidence(judge(events)).startswith("no launch and no kernel for 12 of 400")


def test_earlier_kernels_do_not_stand_for_the_first_operators(judge):
    trace = healthy("cuda")
    trace = without_launches_and_kernels(trace, launches_of(trace)[:12])
    earlier = [span("kernel", "k", T0 + 900 * n, 5, 0, 7, correlation=1) for n in range(12)]
    assert faults(judge(with_events(trace, *earlier))) == ["trace.kernels-lost-at-start"]


AFTER_THE_STEPS = T0 + generated.STEPS * generated.STEP_US
WITHOUT_A_LAUNCH = {
    "a product on the CPU": [("aten::mm", 0, 80), ("aten::resolve_conj", 5, 1)],
    "a sparse one": [("aten::addmm", 0, 80), ("aten::_nnz", 5, 1)],
    "one of empty tensors": [("aten::mm", 0, 4), ("aten::silu", 10, 3)],
    "a layer of a model on the CPU": [("aten::mkldnn_convolution", 0, 20), ("aten::gelu", 30, 50)],
    "the preparation of data": [("aten::div", 0, 30), ("aten::_softmax", 40, 50)],
    "compiling": [("compile_inner (dynamo_timed)", 0, 90), ("aten::mm", 5, 80)],
}


@pytest.mark.parametrize("work", WITHOUT_A_LAUNCH)
def test_operators_that_need_no_launch(judge, work):
    operators = [
        span("cpu_op", name, AFTER_THE_STEPS + 100 * number + delay, duration)
        for number in range(50)
        for name, delay, duration in WITHOUT_A_LAUNCH[work]
    ]
    assert faults(judge(with_events(healthy("cuda"), *operators))) == []


def with_a_row_of(name, count, ids_skipped, polls=0):
    """The row lies between operators that launch a kernel. A polling thread uses ids too."""
    events, id = [], 0
    for number in range(100):
        ts, id = T0 + 3000 * number, id + 8 + polls
        events.append(span("cpu_op", name, ts - 5, 30))
        events += generated.launch_and_kernel("cuda", id, ts, "add", 7)
        if number == 50:
            events += [span("cpu_op", name, ts + 300 + 40 * n, 30) for n in range(count)]
            id += ids_skipped
    return events


@pytest.mark.parametrize("name", ["aten::mul", "aten::native_layer_norm"])
def test_skipped_ids_tell_a_loss_from_work_on_the_cpu(judge, name):
    assert faults(judge(with_a_row_of(name, 30, ids_skipped=0))) == []
    assert faults(judge(with_a_row_of(name, 30, ids_skipped=40))) == []
    report = judge(with_a_row_of(name, 30, ids_skipped=240))
    assert (report.verdict, faults(report)) == ("unknown", ["trace.kernels-lost"])


def test_the_answer_counts_the_operators_that_the_ids_cannot_judge(judge):
    def clause(events):
        report = judge(events)
        assert (report.verdict, faults(report)) == ("works", [])
        return report.devices["cuda"].summary.partition("; ")[2]

    on_the_cpu = with_a_row_of("aten::mul", 30, ids_skipped=0)
    wanted = "not checked whether 30 operators without a kernel needed one"
    assert clause(on_the_cpu) == ""
    assert clause(with_a_row_of("aten::mul", 30, ids_skipped=9000, polls=300)) == wanted
    for start in (T0 - 5000, T0 + 400_000):
        at_an_end = [span("cpu_op", "aten::mul", start + 40 * n, 30) for n in range(30)]
        assert clause([*on_the_cpu, *at_an_end]) == wanted
    assert "whether 4 operators" in clause(with_a_row_of("aten::mm", 4, ids_skipped=0))


def test_lost_arithmetic_in_a_real_trace(judge, generated_or_public):
    trace = generated_or_public("cuda_h100_launched_earlier.json.gz")
    operators = [event for event in trace["traceEvents"] if event.get("cat") == "cpu_op"]
    trace = without(trace, [op for op in operators if op["name"] not in ("aten::add", "aten::mul")])
    first, last = (launches_of(trace)[number]["ts"] for number in (300, 500))
    calls = [e for e in trace["traceEvents"] if e.get("cat") in ("cuda_runtime", "cuda_driver")]
    gone = [call for call in calls if first <= call["ts"] < last]
    assert faults(judge(without_launches_and_kernels(trace, gone))) == ["trace.kernels-lost"]


def test_operators_that_were_captured_for_a_replay(judge):
    captured = [span("cpu_op", "aten::mm", T0 - 100 * number, 60) for number in range(1, 50)]
    assert faults(judge(with_events(healthy("xpu"), *captured))) == []
    assert faults(judge(with_events(healthy("cuda"), *captured))) == ["trace.kernels-lost-at-start"]


def test_the_end_of_a_long_trace_without_launch_records(judge, monkeypatch):
    monkeypatch.setattr("profdoctor.trace.timeline.MOST_SPANS", 0)
    trace = healthy("npu")
    trace = without_launches_and_kernels(trace, launches_of(trace)[-50:])
    assert faults(judge(without(trace, launches_of(trace)))) == ["trace.kernels-lost-at-end"]


ON_THE_CPU = [span("cpu_op", "aten::mm", 10, 80), span("cpu_op", "aten::resolve_conj", 15, 1)]
A_GPU = {"deviceProperties": [{"id": 0}]}


@pytest.mark.parametrize(
    ("events", "header", "wanted", "severity"),
    [
        (ON_THE_CPU, {"deviceProperties": []}, "trace.host-only", "note"),
        (ON_THE_CPU[:1], {}, "trace.host-only", "note"),
        (ON_THE_CPU, A_GPU, "trace.host-only", "note"),
        (ON_THE_CPU, A_GPU | {"cupti_version": 26}, "cuda.no-calls", "note"),
        (ON_THE_CPU[:1], A_GPU, "trace.host-only", "warning"),
        (ON_THE_CPU[:1], A_GPU | {"cupti_version": 26}, "cuda.no-calls", "warning"),
        ([*ON_THE_CPU, span("cpu_op", "nccl:all_reduce", 99, 9)], {}, "trace.host-only", "warning"),
        ([span("cpu_op", "aten::miopen_convolution", 0, 9)], {}, "trace.host-only", "warning"),
    ],
)
def test_a_host_only_trace_warns_only_with_a_sign_of_a_device(
    judge, events, header, wanted, severity
):
    report = judge(header | {"traceEvents": events})
    assert [(finding.id, finding.severity) for finding in report.findings] == [(wanted, severity)]
    assert [name for name, device in report.devices.items() if device.verdict == "works"] == ["cpu"]


TRAINING_ON_THE_CPU = """
import torch
from torch import nn
layers = nn.Conv1d(4, 4, 3, padding=1), nn.TransformerEncoderLayer(16, 2, 32), nn.Linear(16, 2)
model = nn.Sequential(*layers)
with torch.profiler.profile() as profile:
    for _ in range(3):
        model(torch.ones(8, 4, 16)).sum().backward()
profile.export_chrome_trace("cpu.json")
"""


@pytest.mark.slow
def test_real_work_of_the_cpu_is_no_fault_alone_or_beside_a_device(doctor, judge):
    subprocess.run([sys.executable, "-c", TRAINING_ON_THE_CPU], cwd=doctor.cwd, check=True)
    result = doctor("explain", "--strict", "--json", "cpu.json")
    assert (result.code, result.ids, result.faults) == (0, ["trace.host-only"], [])
    events = generated.load(doctor.cwd / "cpu.json")["traceEvents"]
    operators = [event for event in events if event.get("cat") == "cpu_op"]
    shift = AFTER_THE_STEPS - min(event["ts"] for event in operators)
    later = [event | {"ts": event["ts"] + shift} for event in operators]
    assert faults(judge(with_events(healthy("cuda"), *later))) == []
