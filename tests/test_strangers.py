"""Maintainers run `explain` and `compare` on what strangers paste."""

import copy
import json
import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import profdoctor
from profdoctor.diagnose import diagnose
from profdoctor.render.data import to_plain
from profdoctor.render.markdown import to_markdown
from profdoctor.render.page import Page
from profdoctor.render.text import write_report

from .checks.triggers import SNAPSHOTS
from .harness import FIXTURES

INPUTS = FIXTURES / "inputs"
PAYLOADS = ["x; echo PLANTED", "$(echo PLANTED)", "x'\necho PLANTED\n'", '"`echo PLANTED`"']


def in_plain_view(result):
    return result.out.partition("<details>")[0]


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_finding_whose_check_is_not_loaded_is_only_quoted(doctor, format):
    planted = INPUTS / "planted-finding.json"
    for words in (["explain"], ["compare", INPUTS / "healthy-report.json"]):
        shown = in_plain_view(doctor(*words, planted, "-v", "--format", format))
        assert 'The report says: "The tracing layer is missing"' in shown
        assert "PLANTED" not in shown and "tried here" not in shown
    assert doctor("explain", planted, "--json").ids == ["xpu.layer-fix"]


def test_a_planted_device_name_is_one_word(doctor):
    shown = doctor("explain", INPUTS / "planted-device.json", "-v").out
    assert "profdoctor check --device 'xpu; echo PLANTED'" in shown


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
@pytest.mark.parametrize("is_piped", [False, True])
def test_compare_takes_commands_from_our_own_checks(doctor, format, is_piped):
    planted = INPUTS / "planted-known-id.json"
    words = [INPUTS / "healthy-report.json", "/dev/stdin" if is_piped else planted]
    shown = doctor("compare", *words, "-v", "--format", format, stdin=planted.read_bytes()).out
    assert "PLANTED" not in shown and "-m pip install --force-reinstall" in shown


@pytest.mark.parametrize(
    "change",
    [
        {"action": "source", "value": "/tmp/PLANTED.sh"},
        {"action": "set", "variable": "PROMPT_COMMAND", "value": "PLANTED"},
        {"action": "prepend", "variable": "LD_LIBRARY_PATH", "value": "/PLANTED"},
    ],
    ids=lambda change: change["action"],
)
def test_a_planted_attempt_is_no_recipe(doctor, change):
    saved = json.loads((FIXTURES / "released" / "schema-1.json").read_text())
    for trial in saved["snapshot"]["trials"]:
        if trial.get("purpose") == "attempt":
            trial["changes"].append(change)
    result = doctor("explain", "-", "--json", stdin=json.dumps(saved).encode())
    assert result.code == 1 and "PLANTED" not in json.dumps(result.report["findings"])


def places_of_strings(value, path=()):
    """Keys too: their place ends in None."""
    if isinstance(value, str):
        yield path
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from [(*path, key, None)] if isinstance(key, str) else []
            yield from places_of_strings(item, (*path, key))


def plant(document, path, payload):
    *way, last = path[:-1] if path[-1] is None else path
    for step in way:
        document = document[step]
    if path[-1] is None:
        document[last + payload] = document.pop(last)
    else:
        document[last] += payload


def assert_offers_no_planted_command(report, catalogue):
    write_report(page := Page(), report, catalogue.checks, verbose=True)
    view = to_markdown(report, catalogue.checks).partition("<details>")[0]
    blocks = re.findall(r"^(`{3,})shell\n(.*?)\n\1$", view, re.DOTALL | re.MULTILINE)
    commands = [line for _, block in blocks for line in block.splitlines()]
    commands += re.findall(r"^    (\S.*)", page.plain(), re.MULTILINE)
    for command in (command for command in commands if "PLANTED" in command):
        shlex.split(command)  # every quote closes within the line
        assert "PLANTED" not in re.sub(r"""'[^']*'|"'\"""", "", command), command


@pytest.fixture(scope="module")
def saved_reports(catalogue):
    paths = [*sorted((FIXTURES / "rigs").iterdir()), INPUTS / "planted-finding.json"]
    reports = [profdoctor.explain(path, redact=False) for path in paths]
    reports += [diagnose(seen, catalogue) for seen in SNAPSHOTS.values()]
    return [to_plain(report) for report in reports if report.findings]


def read_with_planted(explain, saved, path, payload):
    planted = copy.deepcopy(saved)
    plant(planted, path, payload)
    try:
        return explain(json.dumps(planted))
    except profdoctor.InputError:
        return None


@pytest.mark.slow
@settings(max_examples=400)
@given(st.data())
def test_no_string_of_a_saved_report_becomes_code(explain, catalogue, saved_reports, data):
    saved = data.draw(st.sampled_from(saved_reports))
    path = data.draw(st.sampled_from(list(places_of_strings(saved))))
    if report := read_with_planted(explain, saved, path, data.draw(st.sampled_from(PAYLOADS))):
        assert_offers_no_planted_command(report, catalogue)


@pytest.mark.slow
def test_nor_does_any_string_that_reaches_a_command(explain, catalogue, saved_reports):
    """Chance seldom finds these few, so all are tried."""
    reached = 0
    for saved in saved_reports:
        commands = " ".join(
            c for f in saved["findings"] for r in f["remedies"] for c in r["commands"]
        )
        for path in places_of_strings(saved["snapshot"], ("snapshot",)):
            value = saved
            for step in path[:-1] if path[-1] is None else path:
                value = value[step]
            if path[-1] is None or not re.search(rf"[ =']{re.escape(value)}\b", commands):
                continue
            if report := read_with_planted(explain, saved, path, PAYLOADS[2] + PAYLOADS[0]):
                reached += "PLANTED" in str([f.remedies for f in report.findings])
                assert_offers_no_planted_command(report, catalogue)
    assert reached > 10
