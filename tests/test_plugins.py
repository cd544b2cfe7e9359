import json
import shutil
import sys
import textwrap

import pytest

from .harness import ROOT
from .rigs.tools import run

EXAMPLE = ROOT / "examples" / "plugin"
SITE_CHECK = '''
from profdoctor.extend import Remedy, check, warning

@check("site.old-image")
def old_image(seen):
    """This image is old.

    Ask for the new one.
    """
    return warning(["it is"], [Remedy("Load it.", ["module load new"])])
'''


@pytest.fixture
def quick(doctor, without_torch):
    """A quick check with these plugin files."""
    python = without_torch.add_small_torch("").python

    def check(*sources, more=()):
        arguments = []
        for number, source in enumerate(sources):
            (doctor.home / f"{number}.py").write_text(textwrap.dedent(source))
            arguments += ["--plugin", doctor.home / f"{number}.py"]
        return doctor.check(python, "--quick", *arguments, *more)

    return check


def test_the_example_of_the_docs_installs_runs_and_has_its_fix_tried(doctor, with_torch, tmp_path):
    source, site = shutil.copytree(EXAMPLE, tmp_path / "source"), tmp_path / "site"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-build-isolation",
        "--no-index",
        "--target",
        site,
        source,
    )
    result = doctor.check(
        with_torch.python, env={"PYTHONPATH": site, "SIM_HOME": "/sim", "SIM_QUIET": "1"}
    )
    remedy = result.first["remedies"][0]
    assert (result.code, result.faults) == (1, ["sim.tracing-off"])
    assert (remedy["proof"], remedy["commands"]) == ("verified", ["unset SIM_QUIET"])
    assert result.report["snapshot"]["plugins"] == ["sim"]


def test_the_docs_show_that_example():
    page = (ROOT / "docs" / "plugins.md").read_text()
    for path in EXAMPLE.glob("*.py"):
        assert path.read_text() in page


def test_strict_and_ignore(quick):
    assert (quick(SITE_CHECK).code, quick(SITE_CHECK, more=["--strict"]).code) == (0, 1)
    ignored = quick(SITE_CHECK, more=["--strict", "--ignore", "site.old-image"])
    assert (ignored.code, ignored.faults) == (0, [])


@pytest.mark.parametrize(
    "source",
    [
        "raise SystemExit(0)",
        "def (",
        "nothing = 1",
        SITE_CHECK.replace("site.old-image", "torch.absent"),
    ],
    ids=["exits", "syntax", "empty", "duplicate-id"],
)
def test_a_plugin_that_fails_to_load_spoils_no_other(quick, source):
    result = quick(source, SITE_CHECK)
    assert (result.code, result.faults) == (3, ["doctor.plugin-failed", "site.old-image"])


@pytest.mark.parametrize("body", ["1 / 0", "return 'text'", "return warning([], ['text'])"])
def test_a_check_that_raises_spoils_no_other(quick, body):
    faulty = f"from profdoctor.extend import *\n@check('site.faulty')\ndef faulty(seen): {body}"
    result = quick(faulty, SITE_CHECK)
    assert result.faults == ["site.old-image", "doctor.check-failed"]


def test_an_inventory_that_raises(quick):
    result = quick(
        "from profdoctor.extend import *\nB = Backend(name='b', device='b', "
        "inventory=lambda m: 1 / 0)"
    )
    assert result.evidence == "b: ZeroDivisionError: division by zero"


def test_a_saved_finding_outlives_its_plugin(doctor, quick):
    saved = quick(SITE_CHECK)
    assert doctor("explain", "-", "--json", stdin=saved.out.encode()).report == saved.report


def test_list_and_explain_an_id(doctor, catalogue):
    listed = json.loads(doctor("list", "--json").out)
    assert {check["id"] for check in listed} == set(catalogue.checks)
    assert "ZEL_LIBRARY_PATH hides" in doctor("explain", "xpu.layer-path-wrong").out
    assert "did you mean xpu.cold-start?" in doctor("explain", "xpu.cold-stort").err


@pytest.mark.parametrize("command", ["", "check", "explain", "compare", "list"])
def test_each_help_has_an_example(doctor, command):
    assert "Example" in doctor(*command.split(), "--help").out


def test_shell_completion(doctor):
    asked = {
        "_PROFDOCTOR_COMPLETE": "bash_complete",
        "COMP_WORDS": "profdoctor check --fea",
        "COMP_CWORD": 2,
    }
    assert doctor(env=asked).out.split() == ["plain,--features"]
