"""Reports that earlier commits saved. Each opens whole, and keeps its answer."""

import json
import re

import msgspec
import pytest

import profdoctor

from .harness import FIXTURES

RELEASED = FIXTURES / "released"
# A cell without a result no longer makes its device unknown. The CPU has a broken cell too.
CORRECTED_VERDICTS = {"b267f08-out-of-time.json": ("degraded", {"cpu": "degraded", "xpu": "works"})}


def saved_in(path):
    text = path.read_text("utf-8").replace("trial.not-held", "trial.not-run")
    return json.loads(re.search(r"(?m)^\{.*", text)[0] if path.suffix == ".md" else text)


def contains(whole, part):
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


def verdicts(report):
    return report["verdict"], {name: each["verdict"] for name, each in report["devices"].items()}


def ids(report):
    return sorted(finding["id"] for finding in report["findings"])


def verified_commands(report):
    remedies = [remedy for finding in report["findings"] for remedy in finding["remedies"]]
    return [remedy["commands"] for remedy in remedies if remedy["proof"] == "verified"]


@pytest.mark.parametrize("path", sorted(RELEASED.iterdir()), ids=lambda path: path.name)
def test_a_released_report_opens_whole(path):
    saved, opened = saved_in(path), msgspec.to_builtins(profdoctor.explain(path, redact=False))
    assert contains(opened["snapshot"], saved["snapshot"])
    assert contains(opened["profiles"], saved.get("profiles", []))
    assert verdicts(opened) == CORRECTED_VERDICTS.get(path.name, verdicts(saved))
    assert ids(opened) == ids(saved)
    assert verified_commands(opened) == verified_commands(saved)


def test_reports_of_different_releases_can_be_compared(doctor):
    result = doctor("compare", *sorted(RELEASED.glob("*-fix.json")), "--json")
    causes = {group["findings"][0]["id"] for group in result.report["groups"]}
    assert (result.code, result.report["unreadable"], causes) == (1, [], {"xpu.layer-path-wrong"})


def test_a_renamed_finding_can_be_ignored_under_its_new_id(doctor):
    old = RELEASED / "b065f27-out-of-time.json"
    assert doctor("compare", old, "--strict").code == 1
    assert doctor("compare", old, "--strict", "--ignore", "trial.not-run").code == 0


def test_a_finding_that_was_ignored_under_its_old_id_stays_ignored(explain):
    saved = json.loads((RELEASED / "b065f27-out-of-time.json").read_text("utf-8"))
    saved["snapshot"]["request"]["ignore"] = ["trial.not-held"]
    assert [f.id for f in explain(json.dumps(saved)).findings] == ["feature.needs-extra-line"]


def test_pasted_text_with_an_old_id(explain):
    text = "profdoctor: unknown, with 1 warning\n\nWarning: Time ran out    trial.not-held\n"
    assert [finding.id for finding in explain(text).findings] == ["trial.not-run"]
