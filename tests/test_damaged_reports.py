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
