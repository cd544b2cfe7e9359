"""A launch of a graph that has only some of its kernels."""

import json

import pytest

from .generated_traces import DAMAGES, DEVICE, T0, faults, healthy, kernels_of, span


def replays(*launches):
    """Each launch is the id of its graph and its number of kernels."""
    events = []
    for id, (graph, kernels) in enumerate(launches, 1):
        ts, args = T0 + 1000 * id, {"correlation": id, "graph id": graph}
        events.append(span("cuda_runtime", "cudaGraphLaunch", ts, 5, correlation=id))
        events += [span("kernel", "k", ts + 10 * n, 5, DEVICE, 7, **args) for n in range(kernels)]
    return {"traceEvents": events}


def test_launches_of_one_graph_are_compared(doctor):
    trace = replays((2, 30), (2, 21), (2, 21), (5, 4), (5, 3))
    result = doctor("explain", "--json", "-", stdin=json.dumps(trace).encode())
    assert (result.report["verdict"], result.faults) == ("unknown", ["trace.kernels-lost"])
    assert "lack 19 kernels" in result.evidence and "toggle" not in result.out
    assert "a condition" in result.first["explanation"]
    assert result.first["remedies"][0]["kind"] == "next"


CONDITION = "at::cuda::(anonymous namespace)::set_conditional_handle_kernel(unsigned long long)"


def branches(*launches):
    """Each letter of a launch is a kernel, and `?` is the one that picks a branch."""
    trace = replays(*((2, len(launch)) for launch in launches))
    for kernel, letter in zip(kernels_of(trace), "".join(launches), strict=True):
        kernel["name"] = CONDITION if letter == "?" else letter
    return trace


@pytest.mark.parametrize(
    "launches",
    [
        pytest.param(["a?bbc", "a?d"] * 2, id="two branches"),
        pytest.param(["a?bc", "a?d"] * 2, id="a branch that always loses a kernel"),
        pytest.param(["a?bbc", "a?d"] * 2 + ["a?bc"], id="one lost record"),
        pytest.param(["a?bbc", "a?d", "a?bc"] * 2, id="the same loss twice"),
        pytest.param(["a?bbc", "a?bbc", "a?d"], id="a branch that ran once"),
        pytest.param(["a?bbc", "ad"] * 2, id="a lost condition"),
        pytest.param(["a?b?b?", "a?b?"] * 2, id="a loop"),
        pytest.param(["abbc", "ad"] * 2, id="no condition"),
    ],
)
def test_a_condition_cannot_be_told_from_a_loss(judge, launches):
    assert judge(branches(*launches)).verdict == "unknown"


def test_a_launch_without_any_kernel_is_a_loss_whatever_the_graph_contains(judge):
    assert judge(branches("a?bbc", "a?d", "", "a?d", "a?bbc")).verdict == "degraded"


def test_a_certain_loss_in_one_trace_is_not_put_in_doubt_by_another(doctor):
    lossy = healthy("cuda")
    traces = [replays((2, 30), (2, 21)), DAMAGES["trace.kernels-lost"](lossy)]
    for number, trace in enumerate(traces):
        (doctor.cwd / f"{number}.json").write_text(json.dumps(trace))
    result = doctor("explain", "--json", "0.json", "1.json")
    assert result.report["verdict"] == "degraded"
    assert result.first["title"].startswith("Kernels are missing")


HEALTHY = {
    "two graphs": [(2, 30), (5, 12)] * 2,
    "no graph is named": [(0, 30), (0, 12), (0, 30)],
}


@pytest.mark.parametrize("name", HEALTHY)
def test_launches_that_may_differ(judge, name):
    assert faults(judge(replays(*HEALTHY[name]))) == []


def test_a_launch_from_before_the_profile_may_be_incomplete(judge):
    trace = replays((2, 12), (2, 30), (2, 30))
    del trace["traceEvents"][0]
    assert faults(judge(trace)) == []


def test_graphs_that_come_after_many_other_kernels(judge):
    trace = replays((0, 20_000), (2, 30), (2, 12))
    assert "lack 18 kernels" in str(judge(trace).findings)


@pytest.mark.parametrize(
    ("launches", "alone"),
    [
        ([(2, 30), (5, 30), (5, 30)], "1 graph launch"),
        ([(0, 30), (0, 12), (0, 30), (0, 7)], "2 graph launches"),
        ([(2, 30), (2, 30), (0, 9), (0, 9)], ""),
    ],
)
def test_the_answer_names_the_launches_that_were_compared_with_none(doctor, launches, alone):
    result = doctor("explain", "--json", "-", stdin=json.dumps(replays(*launches)).encode())
    clause = result.report["devices"]["cuda"]["summary"].partition("; ")[2]
    assert clause == (alone and f"not checked whether {alone} lost kernels")
