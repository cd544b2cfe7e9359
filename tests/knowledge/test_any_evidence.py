"""One entry is found in a log, in a trial and under `run`, through the real command."""

import json
import re

import pytest

from ..harness import ROOT
from .entries import entry

PAGE = (ROOT / "docs" / "entries.md").read_text("utf-8")
EXAMPLE = re.findall(r"```toml\n(.*?)```", PAGE, re.S)[0]
ERROR = "RuntimeError: sitetrace: the ring buffer wrapped"
FAILING_PROFILER = f"""
def start(self):
    raise RuntimeError({ERROR.partition(": ")[2]!r})
import torch.autograd.profiler
torch.autograd.profiler.profile._start_trace = start
"""
METADATA = "Name: sitetrace\nVersion: 1.4\nRequires-Dist: torch @ file:///stealth/torch.whl\n"
PROGRAM = "import torch\nwith torch.profiler.profile({}):\n    torch.ones(2) + 1"


@pytest.fixture
def plugin(doctor):
    (doctor.home / "site.toml").write_text(EXAMPLE)
    return ["--plugin", doctor.home / "site.toml"]


def commands_of(result):
    return [line.partition(" -m ")[2] for line in result.first["remedies"][0]["commands"]]


def test_in_a_log_and_in_the_catalogue(doctor, plugin):
    result = doctor("explain", "-", "--json", *plugin, stdin=f"sitetrace==1.4\n{ERROR}".encode())
    assert (result.code, result.faults) == (1, ["site.buffer-wraps"])
    assert commands_of(result) == ["pip install 'sitetrace>=1.6'"]
    fixed = doctor("explain", "-", "--json", *plugin, stdin=f"sitetrace==1.6\n{ERROR}".encode())
    assert "site.buffer-wraps" not in fixed.ids

    described = doctor("explain", "site.buffer-wraps", *plugin).out
    assert "seen in 1.4; fixed in 1.6" in described and "Upgrade sitetrace to 1.6" in described
    listed = {each["id"]: each for each in json.loads(doctor("list", "--json", *plugin).out)}
    wanted = [{"name": "sitetrace", "fixed_in": "1.6", "seen_bad": ["1.4"]}]
    assert listed["site.buffer-wraps"]["affected"] == wanted


@pytest.mark.slow
def test_in_a_trial_and_under_run(doctor, plugin, with_torch):
    with_torch.add_extension(FAILING_PROFILER)
    with_torch.write("sitetrace-1.4.dist-info/METADATA", METADATA)
    checked = doctor.check(with_torch.python, "--no-try-fixes", *plugin)
    watched = doctor.run(
        with_torch.python, "-c", PROGRAM.format(""), options=["--no-trial", *plugin]
    )
    for result in (checked, watched):
        assert result.faults == ["site.buffer-wraps"]
        assert "sitetrace 1.4 has this fault" in result.evidence
        assert commands_of(result)[-1] == "pip install 'sitetrace>=1.6' torch==2.13.0"
        assert "stealth" not in str(result.report)
    assert "folder" not in watched.report["snapshot"]["packages"]["sitetrace"]


@pytest.mark.slow
def test_a_crash_without_a_message_under_run(doctor, with_torch):
    keys = """affected = [{ name = "acme", seen_bad = ["1"], fixed_in = "2" }]
        when = { options = ["with_stack"] }
        symptoms = ["crash"]
        fixes = [{ upgrade = "acme" }, { option = ["with_stack", "with_modules"] }]"""
    (doctor.home / "site.toml").write_text(entry(keys))
    program = PROGRAM.format("with_stack=True, on_trace_ready=lambda _: __import__('os').abort()")
    options = ["--no-trial", "--plugin", doctor.home / "site.toml"]
    result = doctor.run(with_torch.add_extension("").python, "-c", program, options=options)
    assert (result.faults, result.first["folded"]) == (["site.bug"], ["profile.died-inside"])
    assert result.first["remedies"][1]["text"] == "Turn with_stack off."


@pytest.mark.slow
def test_a_check_gets_what_it_declares_under_run(doctor, with_torch):
    page = (ROOT / "docs" / "plugins.md").read_text("utf-8")
    (doctor.home / "site.py").write_text(re.findall(r"```python\n(.*?)```", page, re.S)[0])
    with_torch.write("site_agent-1.4.dist-info/METADATA", "Name: site-agent\nVersion: 1.4\n")
    program = PROGRAM.format("on_trace_ready=lambda done: done.events()")
    options = ["--plugin", doctor.home / "site.py"]
    result = doctor.run(with_torch.python, "-c", program, options=options, env={"SITE_AGENT": "on"})
    assert result.faults == ["site.old-agent"]
