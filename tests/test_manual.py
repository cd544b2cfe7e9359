"""The manual's links lead somewhere, and its commands work. test_cluster.py runs those of Slurm."""

import re
import shutil
from functools import cache
from urllib.parse import urlsplit

import pytest

from .harness import COMMAND, FIXTURES, ROOT
from .inside.pythons import python_with_the_doctor
from .inside.test_notebook import run_notebook, shown
from .manual import headings_with, recipe, tokens_of
from .record.programs import INFERENCE, numbers_in, save
from .record.test_rigs import LIGHTNING, TRAINER

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "translations" / "README.md"]
FIRST_COMMANDS = re.findall(r"\| `(profdoctor .*)` \|", (ROOT / "README.md").read_text("utf-8"))
FIRST_ANSWERS = [
    "profdoctor: works",
    "profile.step-never-called",
    "profdoctor: works",
    "xpu.pti-error-200",
    "trace.viewer-loses-events",
    "Wrote trace.repaired.json.gz",
    "merged 2 traces",
    "trace.one-rank-launches-no-collective",
    "known bugs in torch 2.9.1+xpu",
    "### profdoctor: works",
]
WITH_A_PROFILE = """
with torch.profiler.profile(schedule=torch.profiler.schedule(wait=1, warmup=1, active=1)):
    infer(0)
"""


@cache
def anchors_of(page):
    headings = {heading for heading, _ in headings_with(tokens_of(page))}
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    words = (word for token in tokens_of(page) for word in token.children or [])
    targets = (word.attrGet("href") or word.attrGet("src") for word in words)
    return [urlsplit(target) for target in targets if target and "://" not in target]


def leads_somewhere(page, link):
    target = page.parent / link.path if link.path else page
    return target.exists() and (not link.fragment or link.fragment in anchors_of(target))


def test_links():
    links = [(page, link) for page in PAGES for link in links_of(page)]
    broken = [(page.name, link.geturl()) for page, link in links if not leads_somewhere(page, link)]
    assert len(links) > 100 and broken == []


def type_in(doctor, line, programs=COMMAND.parent):
    """Run a line in a shell, in which `python` is that of `programs`."""
    variables = {"PATH": f"{programs}:{COMMAND.parent}:/usr/bin:/bin", "HF_HUB_OFFLINE": "1"}
    process = doctor.start(prefix=["sh", "-c", line], env=variables)
    output = "".join(text.decode() for text in process.communicate())
    return process.returncode, " ".join(output.split())


@pytest.mark.slow
def test_the_first_commands(doctor):
    shutil.copy(FIXTURES / "logs" / "xpu-error-200-ci-timestamps.txt", doctor.cwd / "job.log")
    shutil.copy(FIXTURES / "traces" / "cuda-pdl-hidden-in-perfetto.json", doctor.cwd / "trace.json")
    (doctor.cwd / "traces").mkdir()
    for rank in range(2):
        shutil.copy(doctor.cwd / "trace.json", doctor.cwd / "traces" / f"rank{rank}.json")
    for line, wanted in zip(FIRST_COMMANDS, FIRST_ANSWERS, strict=True):
        save(doctor, WITH_A_PROFILE if " run " in line else INFERENCE)
        _, output = type_in(doctor, line)
        assert wanted in output, output


def test_the_first_commands_in_chinese(doctor):
    commands = re.findall(r"\| `(profdoctor .*)` \|", (ROOT / "README.zh.md").read_text("utf-8"))
    (question,) = set(commands) - set(FIRST_COMMANDS)
    assert "npu.communication-needs-level1" in type_in(doctor, question)[1]


@pytest.mark.rig
@pytest.mark.parametrize(
    ("name", "program", "last_line"),
    [
        ("Hugging Face's Trainer", TRAINER, "print(trainer.train().training_loss)"),
        ("Lightning", LIGHTNING, "lightning.Trainer("),
    ],
    ids=["transformers", "lightning"],
)
def test_the_recipes_of_frameworks(doctor, rig, name, program, last_line):
    programs = rig("frameworks") / "env" / "bin"
    (records, watches), (own_profile,) = recipe(name, "sh"), recipe(name, "python")
    save(doctor, program)
    code, output = type_in(doctor, records, programs)
    [trace] = doctor.cwd.glob("profiles/*/*.gz")
    assert code == 0 and "profdoctor: works" in output and len(numbers_in(trace)) == 3, output

    save(doctor, program.partition(last_line)[0] + own_profile)
    code, output = type_in(doctor, watches, programs)
    assert code == 0 and "profdoctor: works" in output, output
    assert list(doctor.cwd.glob("traces/*.pt.trace.json"))


@pytest.mark.slow
def test_the_recipe_of_a_notebook(doctor, rig):
    load, cell = recipe("A notebook", "python")
    python = python_with_the_doctor("cpu", doctor, rig)
    outputs = run_notebook(doctor, python, "cpu", {"load": load, "cell": cell})
    assert shown(outputs["cell"]).startswith("profdoctor: works")


def test_the_recipe_of_a_server(doctor):
    lines = "".join(recipe("A server", "sh")).splitlines()
    (line,) = [line for line in lines if "# needs" not in line]
    shutil.copy(FIXTURES / "logs" / "cpu-vllm-profiling-not-enabled.txt", doctor.cwd / "server.log")
    (doctor.cwd / "traces").mkdir()
    shutil.copy(FIXTURES / "traces" / "xpu-healthy.json", doctor.cwd / "traces")
    code, output = type_in(doctor, line)
    assert code == 1 and "script.server-profiling-off" in output and "8 kernels" in output
