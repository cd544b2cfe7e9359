"""The complete answer for every fixture. RECORD=1 renews answers.json: read its diff."""

import json
import os
import random
import re

import pytest

from profdoctor.diagnose import diagnose
from profdoctor.diagnose.declarations import with_declaration_checks
from profdoctor.knowledge.catalogue import Catalogue
from profdoctor.knowledge.fixes import general_remedies
from profdoctor.render.catalogue import EXAMPLE_REMEDIES

from ..harness import FIXTURES
from .triggers import EXAMPLES

ANSWERS = FIXTURES / "answers.json"


def answer(report):
    devices = ", ".join(f"{name} {device.verdict}" for name, device in report.devices.items())
    findings = [f"{finding.severity} {finding.id}" for finding in report.findings]
    return [f"{report.verdict} ({devices})", *findings]


def test_every_fixture_has_its_recorded_answer(reports):
    of_entries = {f"message {id}" for id in EXAMPLES}  # each only has to give its entry first
    answers = {name: answer(each) for name, each in reports.items() if name not in of_entries}
    if os.environ.get("RECORD"):
        lines = [f" {json.dumps(name)}: {json.dumps(each)}" for name, each in answers.items()]
        ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert answers == json.loads(ANSWERS.read_text())


def test_explain_has_an_example_of_each_checks_remedies(reports, catalogue):
    """RECORD=1 renews them. Those of a log come first, as they name no machine."""
    examples = {}
    current = [report for name, report in reports.items() if not name.startswith("released/")]
    for report in sorted(current, key=lambda report: report.snapshot.source != "log"):
        for finding in report.findings:
            check = catalogue.checks.get(finding.id)
            if check and finding.remedies and not general_remedies(check):
                examples.setdefault(finding.id, [as_example(each) for each in finding.remedies])
    lines = [f" {json.dumps(id)}: {json.dumps(examples[id])}" for id in sorted(examples)]
    if os.environ.get("RECORD"):
        EXAMPLE_REMEDIES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert json.loads(EXAMPLE_REMEDIES.read_text()) == examples


def as_example(remedy):
    def general(text):
        text = re.sub(
            r"(?<![\w/])/(rigs|venv|env|clone|opt/envs)/\S*python\b(?![\d/])", "python", text
        )
        return re.sub(
            r"(?<![\w/])/(rigs|venv|env|clone|tmp|python|opt/envs)/[\w./+-]*\w", "PATH", text
        )

    fields = {"commands": list(map(general, remedy.commands)), "code": remedy.code}
    fields["kind"] = "" if remedy.kind == "fix" else remedy.kind
    return {"text": general(remedy.text)} | {name: value for name, value in fields.items() if value}


def test_checks_read_only_what_they_declare(reports, catalogue):
    problems = []
    watched = with_declaration_checks(catalogue, problems)
    for report in reports.values():
        diagnose(report.snapshot, watched)
    assert sorted(set(problems)) == []


@pytest.mark.slow
def test_the_order_of_the_catalogue_changes_no_answer(reports, catalogue):
    def shuffled(mapping, seed):
        return dict(random.Random(seed).sample(list(mapping.items()), len(mapping)))

    others = [
        Catalogue(shuffled(catalogue.backends, seed), shuffled(catalogue.checks, seed))
        for seed in range(2)
    ]
    for name, report in reports.items():
        usual = diagnose(report.snapshot, catalogue)
        assert all(diagnose(report.snapshot, other) == usual for other in others), name
