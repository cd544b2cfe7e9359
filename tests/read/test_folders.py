"""Folders of traces, and Ascend's output folders."""

import contextlib
import gzip
import json
import sqlite3

import pytest

import profdoctor

from ..harness import as_user
from .test_traces import KERNEL, LANE, LAUNCH, OPERATOR, ids, trace


def write_ranks(folder, ranks, world_size, name="{}.json"):
    for rank in ranks:
        path = folder / name.format(rank)
        path.parent.mkdir(exist_ok=True)
        job = {"rank": rank, "world_size": world_size}
        path.write_text(trace(OPERATOR, LAUNCH, KERNEL, distributedInfo=job))


def test_the_ranks_that_recorded_nothing_are_named(tmp_path):
    for rank in range(12):
        events = [OPERATOR, LAUNCH] if rank in (3, 10) else [OPERATOR, LAUNCH, KERNEL]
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


def test_a_folder_with_a_link_and_an_unrelated_list(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "trace.json").write_text(trace(LAUNCH, KERNEL))
    (tmp_path / "latest").symlink_to("run")
    (tmp_path / "results.json").write_text("[]")
    report = profdoctor.explain(tmp_path)
    assert (report.verdict, report.devices["cuda"].events) == ("works", 1)


@pytest.mark.parametrize(
    ("ranks", "world_size", "severity", "evidence"),
    [
        ([0, 1, 3, 4], 8, "warning", "no trace from rank 2, 5-7; the job had 8 ranks"),
        ([1], 2, "warning", "no trace from rank 0; the job had 2 ranks"),
        ([0], 10**9, "note", "no trace from rank 1-999999999; the job had 1000000000 ranks"),
    ],
)
def test_missing_ranks_are_named(tmp_path, ranks, world_size, severity, evidence):
    write_ranks(tmp_path, ranks, world_size)
    [finding] = profdoctor.explain(tmp_path).findings
    assert (finding.id, finding.severity, finding.evidence) == (
        "trace.ranks-missing",
        severity,
        [evidence],
    )
    assert ids(profdoctor.explain(tmp_path / f"{ranks[0]}.json")) == []


@pytest.mark.parametrize("name", ["{}.json", "worker{}/out.json"])
@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (bytes(4096), "trace.truncated"),
        (b"", "trace.empty"),
        (b"\x1f\x8b damaged", "trace.truncated"),
        (b"\xff\x01 garbage", "trace.invalid"),
        (b'{"schemaVersion": 1, "deviceProp', "trace.truncated"),
    ],
    ids=range(5),
)
def test_a_damaged_rank_is_never_left_out(tmp_path, name, content, wanted):
    write_ranks(tmp_path, range(3), 1, name)
    (tmp_path / name.format(1)).write_bytes(content)
    report = profdoctor.explain(tmp_path)
    assert (report.verdict, ids(report)) == ("broken", [wanted])
    assert report.findings[0].cases == [name.format(1)]


def test_a_rank_that_cannot_be_opened_is_never_left_out(doctor, tmp_path):
    write_ranks(doctor.cwd, range(4), 1, "worker{}/out.json")
    (doctor.cwd / "worker1/out.json").chmod(0)
    (doctor.cwd / "worker2").chmod(0)
    (doctor.cwd / "worker3/out.json").unlink()
    (doctor.cwd / "worker3/out.json").symlink_to("gone")
    (doctor.cwd / "lost+found").mkdir(0)
    # Root without its capabilities still owns the other files.
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if as_user() else []
    result = doctor("explain", ".", "--json", prefix=prefix)
    (doctor.cwd / "worker2").chmod(0o700)
    assert (result.code, result.faults) == (1, ["trace.unreadable"])
    assert result.first["cases"] == ["worker1/out.json", "worker2", "worker3/out.json"]


@pytest.mark.parametrize(
    "content",
    ["", "[]", "{}", '{"schemaVersion": 2, "runs": []}', '[{"ph": 7.1}]', '{"loss": NaN}'],
)
def test_an_unrelated_file_is_not_taken_for_a_rank(tmp_path, content):
    write_ranks(tmp_path, range(2), 2)
    (tmp_path / "results.json").write_text(content)
    (tmp_path / "trace_config_rank0.json").write_text('{"active": 3}')
    report = profdoctor.explain(tmp_path)
    assert (report.verdict, len(report.snapshot.traces)) == ("works", 2)
    assert ids(report) == ["folder.files-skipped"]


def test_a_folder_without_a_trace_gets_advice(doctor):
    (doctor.cwd / "results.json").write_text('{"loss": 1}')
    result = doctor("explain", ".")
    assert result.code == 3 and "call step()" in result.err and "cannot read" not in result.err


def ascend_output(folder, *activities):
    (folder / "ASCEND_PROFILER_OUTPUT").mkdir()
    config = {"common_config": {"activities": [f"ProfilerActivity.{a}" for a in activities]}}
    (folder / "profiler_info_0.json").write_text(json.dumps({"config": config}))
    return folder / "ASCEND_PROFILER_OUTPUT"


@pytest.mark.parametrize(("activities", "code"), [(["CPU"], 0), (["CPU", "NPU"], 1)])
def test_an_ascend_profile_of_the_cpu_alone_is_healthy(tmp_path, activities, code):
    view = ascend_output(tmp_path, *activities) / "trace_view.json"
    view.write_text(json.dumps([OPERATOR, OPERATOR | {"cat": "dequeue"}]))
    for report in map(profdoctor.explain, (tmp_path, view)):
        assert report.exit_code(strict=True) == code
        assert (ids(report) == ["trace.cpu-only"]) == (code == 0)


@pytest.mark.parametrize(("kernels", "verdict"), [(3, "works"), (0, "broken")])
def test_an_ascend_database_is_counted_and_left_as_it_is(tmp_path, kernels, verdict):
    path = ascend_output(tmp_path, "CPU", "NPU") / "ascend_pytorch_profiler_0.db"
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE COMPUTE_TASK_INFO (name)")
        database.executemany("INSERT INTO COMPUTE_TASK_INFO VALUES (?)", [(1,)] * kernels)
        database.execute("CREATE TABLE PYTORCH_API (type)")
        database.execute("INSERT INTO PYTORCH_API VALUES (50001), (50002), (50002)")
    before = path.read_bytes()
    for report in map(profdoctor.explain, (tmp_path, path.parent, path)):
        assert (report.verdict, report.devices["npu"].events) == (verdict, kernels)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
    path.write_bytes(before[:1000])
    assert "SQLite cannot read it" in str(profdoctor.explain(tmp_path).findings[0].evidence)


@pytest.mark.parametrize(
    ("content", "severity", "wanted"),
    [
        ('{"deviceProperties": [{"id": 0, "na', "error", "trace.truncated"),
        ('{"traceEvents": [{"ph": "M"', "error", "trace.truncated"),
        ("\0" * 100, "error", "doctor.input-cut-short"),
    ],
)
def test_a_damaged_file_of_any_name_is_reported(tmp_path, content, severity, wanted):
    write_ranks(tmp_path, [0], 1, "alpha.json")
    (tmp_path / "beta.json").write_text(content)
    [finding] = profdoctor.explain(tmp_path).findings
    assert (finding.id, finding.severity, finding.cases) == (wanted, severity, ["beta.json"])


def test_other_traces_and_lookalikes_beside_the_ranks_are_no_error(tmp_path):
    write_ranks(tmp_path, range(2), 2)
    (tmp_path / "front_end.pt.trace.json").write_text(trace(OPERATOR))
    (tmp_path / "compile_trace.json").write_text('[{"ph": "B", "name": "pass"}]')
    (tmp_path / "trace_stats.json").write_text("{}")
    (tmp_path / "profiler_info.json").write_text('{"tool": "another"}')
    report = profdoctor.explain(tmp_path)
    assert (report.verdict, ids(report)) == ("works", ["trace.host-only", "folder.files-skipped"])


@pytest.mark.parametrize(
    ("folders", "evidence"),
    [
        ({"node0": [0, 1], "node1": [2, 3]}, []),
        ({"a": [0], "b": [0], "c": [1], "d": [2], "e": [3]}, []),
        ({"run1": range(4), "run2": [0, 1]}, ["run2: no trace from rank 2-3; the job had 4 ranks"]),
    ],
)
def test_subfolders_are_nodes_of_one_job_unless_they_repeat_ranks(tmp_path, folders, evidence):
    for folder, ranks in folders.items():
        write_ranks(tmp_path, ranks, 4, folder + "/{}.json")
    findings = profdoctor.explain(tmp_path).findings
    assert [line for finding in findings for line in finding.evidence] == evidence


@pytest.mark.parametrize(
    ("name", "rank"), [("lora_rank8/t.json", None), ("rank8/t.json", 8), ("a/t_rank_8.json", 8)]
)
def test_the_rank_in_a_name(tmp_path, name, rank):
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text(trace(LAUNCH, KERNEL))
    assert profdoctor.explain(tmp_path).snapshot.traces[0].rank == rank


def test_a_damaged_copy_of_an_ascend_trace_does_not_blame_the_collection(tmp_path):
    view = ascend_output(tmp_path, "CPU", "NPU") / "trace_view.json"
    view.write_text(json.dumps([OPERATOR] * 3)[:-9])
    assert ids(profdoctor.explain(tmp_path)) == ["trace.truncated"]


def test_a_missing_text_export_is_reported_even_with_a_database(tmp_path):
    (ascend_output(tmp_path) / "ascend_pytorch_profiler.db").touch()
    config = {"experimental_config": {"_export_type": ["text"]}}
    (tmp_path / "profiler_info_0.json").write_text(json.dumps({"config": config}))
    [read] = profdoctor.explain(tmp_path).snapshot.traces
    assert (read.name, read.status) == ("ASCEND_PROFILER_OUTPUT/trace_view.json", "missing")
