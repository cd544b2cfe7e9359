"""Which of Ascend's tasks are kernels."""

import json

import pytest

from . import generated_traces as generated
from .generated_traces import DEVICE, T0, kernels_of, label, span, with_events


def task(name, kind, connection=7, lane=DEVICE):
    return span("", name, T0, 1, lane, **{"Task Type": kind, "connection_id": connection})


def test_tasks_without_an_operator_are_not_counted(doctor, shared):
    trace = generated.load(shared / "traces" / "npu_old_level0_trace_view.json")
    unnamed = task("Other", "Other", -1, kernels_of(trace)[0]["pid"])
    data = json.dumps(with_events(trace, *[unnamed] * 984)).encode()
    result = doctor("explain", "--json", "-", stdin=data)
    assert (result.report["devices"]["npu"]["events"], result.faults) == (345, [])


@pytest.mark.parametrize(
    ("name", "kind", "connection", "kernels"),
    [
        ("aclnnMm_MatMulCommon_MatMulV2", "AI_CORE", 7, 1),
        ("FlashAttentionScore", "MIX_AIC", -1, 1),
        ("triton_add", "KERNEL_AIVEC", 7, 1),
        ("LSTM", "AI_VECTOR_CORE", 7, 1),
        ("Cast", "Other", 7, 1),
        ("atomic_memset-1_271", "Other", 7, 1),
        ("Other", "Other", 7, 0),
        ("Unknown", "Other", -1, 0),
        ("MAINTENANCE", "Other", 7, 0),
        ("Reduce Inline", "Other", 7, 0),
        ("Prefetch", "CMO_SQE", 7, 0),
        ("Condition", "A_TYPE_OF_THE_FUTURE", 7, 0),
        ("hcom_allReduce__123_0_1", "AI_VECTOR_CORE", 7, 0),
    ],
)
def test_only_compute_tasks_are_kernels(judge, name, kind, connection, kernels):
    report = judge([task(name, kind, connection), label("process", "Ascend Hardware", DEVICE)])
    assert report.snapshot.traces[0].kernels == kernels
