"""Every way to install it gives the same program, run from another folder."""

import json
import shutil
import sys

import pytest

from ..harness import ROOT
from .tools import make_environment, pip_install, run, site_of

pytestmark = pytest.mark.rig


@pytest.fixture
def clone(tmp_path):
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "clone" / name)
    return tmp_path / "clone"


@pytest.mark.parametrize("way", ["wheel", "sdist", "git", "editable", "clone"])
def test_install(way, clone, tmp_path, catalogue):
    python, folder = make_environment(tmp_path / "env", borrow=way == "clone"), tmp_path
    if way in ("wheel", "sdist"):
        run(
            sys.executable, "-m", "build", "--no-isolation", clone
        )  # the wheel comes from the sdist
        pip_install(
            tmp_path / "env", next(clone.glob("dist/*.whl" if way == "wheel" else "dist/*.tar.gz"))
        )
        shutil.rmtree(clone)
    elif way == "git":
        commit = "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm t"
        run("sh", "-c", commit, cwd=clone)
        pip_install(tmp_path / "env", f"git+file://{clone}")
    elif way == "editable":
        pip_install(tmp_path / "env", "-e", clone)
    else:
        folder = clone

    listed = json.loads(run(python, "-m", "profdoctor", "list", "--json", cwd=folder))
    assert {check["id"] for check in listed} == set(catalogue.checks)
    checked = run(python, "-m", "profdoctor", "check", "--python", sys.executable, cwd=folder)
    assert "works  cpu" in checked
    if way != "clone":  # only an install compiles the translations
        assert "退出码" in run(python, "-m", "profdoctor", "--lang", "zh", "--help", cwd=folder)
    if way in ("wheel", "sdist", "git"):
        site = site_of(tmp_path / "env")
        assert (site / "profdoctor/py.typed").exists() and (
            site / "profdoctor/report.schema.json"
        ).exists()
        assert not (site / "checks").exists() and not (site / "torch").exists()
