"""The package works from inside a plain zip file."""

import json
import subprocess
import sys
import zipfile

import pytest

from .harness import ROOT, Result

START = """
import profdoctor.cli
assert ".zip" in profdoctor.cli.__file__
profdoctor.cli.main()
"""


@pytest.fixture
def archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "packages.zip", "w") as file:
        for folder, name in {"profdoctor": "profdoctor", "checks": "profdoctor/checks"}.items():
            for path in (ROOT / folder).rglob("*"):
                if path.suffix in (".py", ".json", ".toml", ".mo"):
                    file.write(path, f"{name}/{path.relative_to(ROOT / folder)}")
    return tmp_path / "packages.zip"


@pytest.fixture
def from_zip(archive, doctor):
    def run(*arguments):
        done = subprocess.run(
            [sys.executable, "-c", START, *arguments],
            env=doctor.environment | {"PYTHONPATH": str(archive)},
            cwd=doctor.cwd,
            capture_output=True,
            text=True,
        )
        assert done.stdout, done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    return run


def test_the_checks_and_their_examples_are_found(from_zip, doctor):
    assert from_zip("list", "--json").report == doctor("list", "--json").report


def test_the_translations_are_found(from_zip):
    assert "退出码" in from_zip("--lang", "zh", "--help").out


def test_the_probe_is_found(from_zip, toy):
    toy.prepare(devices=())
    result = from_zip("check", "--json", "--python", toy.python)
    assert (result.code, result.report["devices"]["cpu"]["verdict"]) == (0, "works")


def test_the_watchers_are_found(from_zip):
    program = (
        "import json, os; folder = os.environ['PYTHONPATH'].split(os.pathsep)[0]; "
        "print(json.dumps(os.listdir(folder) + os.listdir(folder + '/watcher')))"
    )
    result = from_zip("run", "--no-trial", "--", sys.executable, "-c", program)
    assert {"sitecustomize.py", "boot.py", "vendor_npu.py"} <= set(json.loads(result.out))


def test_the_probe_of_a_plugin_in_a_zip_is_found(from_zip, archive, toy, doctor):
    toy.prepare()
    with zipfile.ZipFile(archive, "a") as file:
        file.write(doctor.home / "toy.py", "acme/__init__.py")
        file.write(doctor.home / "probe.py", "acme/probe.py")
        file.writestr("acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
        file.writestr("acme-1.dist-info/entry_points.txt", "[profdoctor.checks]\nacme = acme\n")
    result = from_zip("check", "--json", "--python", toy.python, "--device", "toy")
    assert (result.code, result.report["devices"]["toy"]["events"]) == (0, 1)
