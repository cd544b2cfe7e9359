"""Which of Ascend's tasks are kernels, in its trace and in its database."""

import contextlib
import json
import sqlite3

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


LOSE_TEN = """
DELETE FROM TASK WHERE globalTaskId IN (SELECT globalTaskId FROM COMPUTE_TASK_INFO LIMIT 10);
DELETE FROM COMPUTE_TASK_INFO WHERE globalTaskId NOT IN (SELECT globalTaskId FROM TASK);
"""
CAPTURE_ALL = """
INSERT INTO STRING_IDS VALUES (-1, 'aclmdlRICaptureBegin'), (-2, 'aclmdlRICaptureEnd');
INSERT INTO CANN_API (startNs, connectionId, name) VALUES (0, -1, -1), (1 << 62, -2, -2);
"""


@pytest.mark.parametrize(
    ("change", "verdict", "summary"),
    [
        (LOSE_TEN, "degraded", "177 kernels recorded, for 181 of 191 launches"),
        (LOSE_TEN + CAPTURE_ALL, "works", "177 kernels recorded, for 181 of 181 launches"),
        ("UPDATE TASK SET connectionId = -1 WHERE globalTaskId < 9", "works", "187 kernels"),
    ],
    ids=["lost", "captured", "unlinked"],
)
def test_the_launches_of_a_database_are_matched(doctor, shared, change, verdict, summary):
    [public] = (shared / "traces").glob("npu_db_ascend_pt/*/ascend_pytorch_profiler_0.db")
    path = doctor.cwd / public.name
    path.write_bytes(public.read_bytes())
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(change)
    device = doctor("explain", "--json", path).report["devices"]["npu"]
    assert (device["verdict"], device["summary"][: len(summary)]) == (verdict, summary)
