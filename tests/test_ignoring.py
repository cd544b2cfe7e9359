"""`--ignore` hides a finding on every command, and cannot make a failed recording pass."""

import json

import pytest

import profdoctor
from profdoctor.diagnose import diagnose
from profdoctor.model.system import Task
from profdoctor.render.data import to_json

from .harness import FIXTURES
from .snapshots import PASSED, SILENT, machine

LOG = FIXTURES / "logs" / "xpu-error-200-ci-timestamps.txt"
ERROR_200 = "xpu.pti-error-200"
DAEMON = "torch.kineto-daemon"


def test_an_ignored_error_of_a_log_is_gone_also_from_the_saved_report(doctor):
    result = doctor("explain", LOG, "--json", "--strict", "--ignore", ERROR_200)
    assert (result.code, result.faults, result.report["devices"]) == (0, [], {})
    assert doctor("explain", "-", stdin=result.out.encode()).code == 0


def test_it_applies_to_each_of_several_inputs():
    report = FIXTURES / "rigs" / "xpu-ipex.json"
    ignore = [ERROR_200, "xpu.ipex-mismatch", "xpu.ipex-cpu-only"]
    answer = profdoctor.explain([report, LOG], ignore=ignore)
    assert (answer.verdict, answer.exit_code(strict=True)) == ("works", 0)


def test_a_failed_trial_and_a_trace_without_kernels_still_fail(tmp_path):
    launch = {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1}
    events = [launch | {"ts": n, "dur": 1, "args": {"correlation": n}} for n in range(1, 20)]
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": events}))
    for path in (tmp_path / "trace.json", FIXTURES / "rigs" / "xpu-no-layer.json"):
        first = profdoctor.explain(path).findings[0].id
        answer = profdoctor.explain(path, ignore=first)
        assert answer.verdict == "broken"
        assert first not in [finding.id for finding in answer.findings]


def test_compare_groups_the_nodes_without_the_finding(doctor, catalogue):
    for node, trial in [("n1", PASSED), ("n2", PASSED), ("n3", SILENT)]:
        seen = machine("npu", trial, task=Task(node), environment={"KINETO_USE_DAEMON": "0"})
        (doctor.cwd / f"{node}.json").write_text(to_json(diagnose(seen, catalogue)))
    ignore = ["--ignore", DAEMON, "--ignore", "npu.no-kernels"]
    assert doctor("compare", "n1.json", "n2.json", "--strict", *ignore).code == 0
    groups = doctor("compare", ".", "--json", *ignore).report["groups"]
    assert [(group["nodes"], group["verdict"], group["findings"]) for group in groups] == [
        (["n1", "n2"], "works", []),
        (["n3"], "broken", []),
    ]


def test_list_leaves_the_check_out(doctor):
    listed = doctor("list", "--ignore", DAEMON).out
    assert ERROR_200 in listed and DAEMON not in listed


def test_an_unknown_id_is_wrong_usage():
    with pytest.raises(profdoctor.UsageError):
        profdoctor.explain(LOG, ignore=["xpu.no-such-finding"])
