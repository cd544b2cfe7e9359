import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import profdoctor

OPERATOR = {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "dur": 3}
LAUNCH = {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "dur": 3}
KERNEL = {"ph": "X", "cat": "kernel", "name": "gemm", "pid": 0, "dur": 3}
LANE = {"ph": "M", "name": "process_name", "pid": 8, "args": {"name": "Ascend Hardware"}}
PUBLIC = {
    "cuda_a100_event_sync.json.gz": ("cuda", 4),
    "cuda_a100_triton.json.gz": ("cuda", 1),
    "cuda_a100_no_kernels_range_profiler.json.gz": ("cuda", 0),
    "cuda_h100_bert.json.gz": ("cuda", 60),
    "cuda_2021_capitalised.json": ("cuda", 30),
    "rocm62_mi250.json.gz": ("rocm", 14),
    "rocm72_mi300x_triton.json.gz": ("rocm", 12),
    "rocm64_mi210_gpu_only.json.gz": ("rocm", 562),
    "mtia_inference.json.gz": ("mtia", 1313),
    "no_gpu_events.json.gz": ("", 0),
    "npu_ascend_trace_view.json": ("npu", 276),
}


def trace(*events, **header):
    return json.dumps({"schemaVersion": 1, **header, "traceEvents": events})


def ids(report):
    return [finding.id for finding in report.findings]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_trace(name, shared):
    report = profdoctor.explain(shared / "traces" / name)
    [read] = report.snapshot.traces
    assert (read.backend, read.kernels) == PUBLIC[name]
    assert (report.verdict == "works") == bool(read.kernels)


AWKWARD = st.text('}],{["\\ ', max_size=8)


@given(
    AWKWARD,
    st.integers(0, 9000),
    st.sampled_from([None, 1]),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_the_count_is_exact_wherever_a_block_ends(explain, name, count, indent, is_list, encoding):
    events = [LAUNCH, *[KERNEL | {"name": name, "args": {"in": [{"a": name}, {"b": 1}]}}] * count]
    document = (
        events if is_list else {"traceEvents": events, "deviceProperties": [{"id": 0}, {"id": 1}]}
    )
    [read] = explain(json.dumps(document, indent=indent).encode(encoding)).snapshot.traces
    assert (read.status, read.kernels) == ("whole", count)


@given(st.floats(0.01, 0.999), st.booleans())
def test_a_cut_trace_is_truncated_wherever_the_cut(explain, share, is_zipped):
    data = trace(*({**KERNEL, "name": f"k{n}"} for n in range(4000))).encode()
    data = gzip.compress(data) if is_zipped else data
    report = explain(data[: int(len(data) * share)])
    assert (report.verdict, ids(report)) == ("broken", ["trace.truncated"])


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (trace(), "trace.empty"),
        ("[]", "trace.empty"),
        (trace(OPERATOR), "trace.host-only"),
        (trace(OPERATOR, LAUNCH), "cuda.no-kernels"),
        (trace(OPERATOR, KERNEL).replace("gemm", 'a"b'), "trace.invalid"),
        (
            trace(
                OPERATOR | {"cat": "xpu_runtime", "name": "urEnqueueKernelLaunch"},
                KERNEL | {"dur": 0},
            ),
            "xpu.no-kernels",
        ),
        (
            json.dumps([OPERATOR, {"ph": "X", "name": "MEMCPY_ASYNC", "pid": 8, "dur": 1}, LANE]),
            "trace.host-only",
        ),
        ('{"schema": "1.1.1-chakra.0.0.4", "nodes": [{"name": "aten::mm"},', "trace.truncated"),
    ],
)
def test_a_trace_that_proves_nothing(explain, text, wanted):
    report = explain(text)
    assert ids(report) == [wanted] and report.verdict != "works"


def test_names_that_are_not_utf_8(explain):
    assert (
        explain(trace(LAUNCH, KERNEL).encode().replace(b"gemm", b"g\xc0mm")).devices["cuda"].events
        == 1
    )


def test_an_execution_trace(explain):
    report = explain(
        json.dumps({"schema": "1.1.1", "nodes": [{"name": "[thread]"}, {"name": "aten::mm"}]})
    )
    assert (report.verdict, report.snapshot.traces[0].operators, ids(report)) == ("unknown", 1, [])


def test_the_ranks_that_recorded_nothing_are_named(tmp_path):
    for rank in range(12):
        events = [OPERATOR, LAUNCH] + [KERNEL] * (rank not in (3, 10))
        (tmp_path / f"{rank}.pt.trace.json.gz").write_bytes(
            gzip.compress(trace(*events, distributedInfo={"rank": rank}).encode())
        )
    (tmp_path / "config.json").write_text('{"lr": 1}')
    report = profdoctor.explain(tmp_path)
    assert (report.verdict, report.devices["cuda"].events) == ("broken", 10)
    assert report.findings[0].evidence[0] == "no kernel from rank 3, 10"


@pytest.mark.parametrize(
    ("has_raw_data", "view", "wanted"),
    [
        (
            True,
            json.dumps([OPERATOR, {"ph": "X", "name": "aclnnMm", "pid": 8, "dur": 1}, LANE]),
            [],
        ),
        (True, None, ["npu.parsing-failed"]),
        (True, json.dumps([OPERATOR])[:-1], ["npu.msprof-wrote-nothing"]),
        (False, json.dumps([OPERATOR, OPERATOR | {"cat": "dequeue"}]), ["npu.start-refused"]),
    ],
)
def test_an_ascend_output_folder(tmp_path, has_raw_data, view, wanted):
    folder = tmp_path / "host_1_20260101_ascend_pt"
    (folder / "ASCEND_PROFILER_OUTPUT").mkdir(parents=True)
    (folder / "ASCEND_PROFILER_OUTPUT" / "analyse.done").touch()
    if has_raw_data:
        (folder / "PROF_1" / "device_0").mkdir(parents=True)
    if view:
        (folder / "ASCEND_PROFILER_OUTPUT" / "trace_view.json").write_text(view)
    assert ids(profdoctor.explain(tmp_path)) == ids(profdoctor.explain(folder)) == wanted


@pytest.mark.parametrize("form", ["```json\n{}\n```\n", "> {}\n", "// rank 0\n{}"])
def test_a_pasted_trace(explain, form):
    assert explain(form.format(trace(LAUNCH, KERNEL))).devices["cuda"].events == 1


def test_a_folder_with_a_link_and_an_unrelated_list(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "trace.json").write_text(trace(LAUNCH, KERNEL))
    (tmp_path / "latest").symlink_to("run")
    (tmp_path / "results.json").write_text("[]")
    report = profdoctor.explain(tmp_path)
    assert (report.verdict, report.devices["cuda"].events) == ("works", 1)
