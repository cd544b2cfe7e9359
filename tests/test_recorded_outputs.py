"""scripts/outputs.py, which shows a developer what a change does to the outputs."""

import re
import shutil
import subprocess
import sys

import pytest

from .harness import ROOT

TITLE = "Time ran out before some trials could run or finish"


@pytest.mark.slow
def test_it_shows_a_change_to_a_check_and_nothing_else(tmp_path):
    for folder in ("profdoctor", "checks", "scripts", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.pyc"))
    git = ["git", "-C", tmp_path, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start", "--no-gpg-sign"]):
        subprocess.run([*git, *words], check=True)
    check = tmp_path / "checks" / "general" / "endings.toml"
    check.write_text(check.read_text("utf-8").replace(TITLE, "A new title"), "utf-8")

    script = [sys.executable, tmp_path / "scripts" / "outputs.py"]
    result = subprocess.run(
        [*script, "diff", "--only", "snapshots/trial.no*"], capture_output=True, text=True
    )

    removed = re.findall(r"(?m)^-[^-].*", result.stdout)
    added = re.findall(r"(?m)^\+[^+].*", result.stdout)
    assert (result.returncode, result.stderr) == (1, "")
    assert [TITLE in line for line in removed] == [True, True]  # in the JSON and in the text
    assert ["A new title" in line for line in added] == [True, True]
