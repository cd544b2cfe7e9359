"""A Chinese user's answers: on a broken NPU, in a notebook, and under Wine."""

import contextlib
import os
import pty
import re
import subprocess

import pytest

from ..chinese import HAN, IN_CHINESE, badly_wrapped_lines_in, english_lines_in
from ..harness import FIXTURES
from ..inside.pythons import python_with_the_doctor
from ..inside.test_notebook import run_notebook, shown
from .scenarios import SCENARIOS
from .stage import environment_for, python_of
from .windows.wine import CHINESE, WINE, Wine

pytestmark = pytest.mark.rig


def ids_and_commands_in(answer):
    ids = re.findall(r"\bnpu\.[a-z]+(?:-[a-z]+)+", answer)
    return ids, re.findall(r"(?m)^ {4}\S.*|profdoctor (?:check|run|known) .*", answer)


def test_a_broken_npu(doctor, rig):
    rig("npu")
    scenario = SCENARIOS["npu-stacked"]
    doctor.environment = environment_for(scenario, doctor) | {"COLUMNS": "80"}
    words = ["check", "--python", python_of(scenario), *scenario.arguments]
    english, chinese = doctor(*words), doctor(*words, env=IN_CHINESE)

    assert chinese.code == english.code == 1 and "已在本机验证" in chinese.out
    ids, commands = ids_and_commands_in(chinese.out)
    assert (ids, commands) == ids_and_commands_in(english.out)
    assert "npu.cann-not-sourced" in ids and "    unset PROFILING_MODE" in commands
    assert english_lines_in(english.out) and english_lines_in(chinese.out) == []
    assert badly_wrapped_lines_in(chinese.out) == []


def test_a_cell_follows_the_locale_and_a_report_in_python_does_not(doctor, rig):
    python = python_with_the_doctor("cpu", doctor, rig)
    doctor.environment |= IN_CHINESE
    cells = {
        "cell": "%%profdoctor\nwith torch.profiler.profile() as prof:\n    torch.ones(2) + 1",
        "api": "import profdoctor\nprofdoctor.explain(prof)",
    }
    outputs = run_notebook(doctor, python, "cpu", cells)
    assert shown(outputs["cell"]).startswith("profdoctor: 正常")
    assert shown(outputs["api"]).startswith("profdoctor: works")


def test_windows_in_chinese(rig):
    """Windows has no variable for the language. Wine needs LC_ALL, so cmd removes it."""
    wine = Wine(rig("windows"))
    report = (FIXTURES / "rigs" / "npu-not-sourced.json").relative_to(FIXTURES.parent.parent)
    line = rf"set LC_ALL=& C:\doctor\Scripts\python.exe -m profdoctor explain S:\{report}"

    piped = wine.run("cmd", "/c", line, locale=CHINESE).stdout.decode("gbk")
    assert piped.startswith("profdoctor: 故障") and english_lines_in(piped) == []
    assert wine.run("cmd", "/c", line).stdout.startswith(b"profdoctor: BROKEN")

    console = on_a_console(wine, f"chcp 936 >nul&  {line}")
    assert "".join(HAN.findall(console)).endswith("".join(HAN.findall(piped)))  # after the progress


def on_a_console(wine, line):
    """Wine makes a console of the terminal that it is started on."""
    screen, terminal = pty.openpty()
    variables = wine.environment | {"LC_ALL": f"{CHINESE}.UTF-8", "TERM": "xterm"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with subprocess.Popen([*WINE, "cmd", "/c", line], env=variables, cwd=wine.drive, **streams):
        os.close(terminal)
        with open(screen, "rb", buffering=0) as output:
            return b"".join(blocks_of(output)).decode()


def blocks_of(screen):
    with contextlib.suppress(OSError):  # it is how a terminal ends
        yield from iter(lambda: screen.read(4096), b"")
