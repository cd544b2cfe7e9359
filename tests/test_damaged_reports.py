"""A saved report that was edited or damaged gets its answer, or a clear refusal."""

import json

import msgspec
import pytest

from .harness import FIXTURES


def saved(name):
    return json.loads((FIXTURES / "rigs" / f"{name}.json").read_text())


def answer(doctor, report):
    return doctor("explain", "-", "--json", stdin=json.dumps(report).encode())


def test_an_attempt_without_changes_proves_no_fix(doctor):
    report = saved("npu-profiling-mode")
    for trial in report["snapshot"]["trials"]:
        trial["changes"] = []
    result = answer(doctor, report)
    assert (result.code, result.ids[0]) == (1, "npu.profiling-mode-set")
    assert {remedy["proof"] for remedy in result.first["remedies"]} == {"untried"}


@pytest.mark.parametrize("text", ["\ud800", "9" * 50_000], ids=["half a character", "digits"])
def test_an_odd_text_changes_no_answer(explain, text):
    report = saved("xpu-older-layer")
    usual = explain(json.dumps(report))
    trial = report["snapshot"]["trials"][0]
    trial["errors"][0]["message"] += f" {text}"
    trial["facts"] |= {"launched": text, text: 1}
    odd = explain(json.dumps(report))
    assert [finding.id for finding in odd.findings] == [finding.id for finding in usual.findings]
    assert msgspec.json.encode(odd)


def test_facts_of_a_wrong_type_are_refused(doctor):
    report = saved("xpu-healthy")
    report["snapshot"]["backends"]["xpu"]["facts"]["loaders"] = [[]]
    result = answer(doctor, report)
    assert (result.code, result.out) == (3, "")
    assert "not a complete profdoctor report: in its facts" in result.err


def test_facts_of_a_wrong_type_do_not_stop_a_comparison(doctor):
    report = answer(doctor, saved("xpu-no-layer")).report
    report["snapshot"]["backends"]["xpu"]["facts"]["loaders"] = [[]]
    (doctor.cwd / "edited.json").write_text(json.dumps(report))
    result = doctor("compare", "edited.json", FIXTURES / "rigs/xpu-healthy.json")
    assert result.code == 1 and "xpu.tracing-layer-missing" in result.out


def test_a_version_of_thousands_of_digits(explain):
    report = saved("npu-healthy")
    report["snapshot"]["backends"]["npu"]["versions"]["CANN"] += "9" * 5000
    assert "doctor.check-failed" not in str(explain(json.dumps(report)).findings)


def test_a_number_that_json_does_not_have_is_refused(doctor):
    report = saved("xpu-healthy")
    report["snapshot"]["duration_s"] = float("nan")
    (doctor.cwd / "edited.json").write_text(json.dumps(report))
    result = doctor("compare", "edited.json")
    assert result.code == 3 and "not a complete profdoctor report" in result.err
