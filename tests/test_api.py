import pickle

import pytest

import profdoctor

from .harness import FIXTURES


def test_check_returns_the_typed_report(without_torch):
    report = profdoctor.check(python=without_torch.python)
    assert isinstance(report, profdoctor.Report)
    assert (report.verdict, report.findings[0].id, report.exit_code()) == (
        "broken",
        "torch.absent",
        1,
    )
    assert report.snapshot.host.name == "REDACTED_HOST"


def test_explain_takes_a_path_or_a_file():
    path = FIXTURES / "logs" / "xpu-error-200-ci-timestamps.txt"
    with path.open("rb") as file:
        assert profdoctor.explain(file) == profdoctor.explain(path)
    assert profdoctor.explain(path).findings[0].id == "xpu.pti-error-200"


def test_errors_are_ours():
    with pytest.raises(profdoctor.UsageError):
        profdoctor.check(python="/bin/true")
    with pytest.raises(profdoctor.InputError, match="No such file"):
        profdoctor.explain("absent.log")


def test_the_error_with_a_report_crosses_processes():
    report = profdoctor.explain(FIXTURES / "rigs" / "xpu-no-layer.json")
    assert (
        pickle.loads(pickle.dumps(profdoctor.NoUsableActivityError("no", report))).report == report
    )
