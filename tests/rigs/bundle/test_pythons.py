"""Which Pythons and platforms the single files run on, and what they say on the others."""

import io
import re
import shutil
import zipfile

import pytest
from elftools.elf.elffile import ELFFile

from ...harness import as_user
from ..tools import LENDER
from .build import single_file

pytestmark = pytest.mark.rig

ENDINGS = {
    "linux-x86_64": "cpython-3{}-x86_64-linux-gnu.so",
    "linux-aarch64": "cpython-3{}-aarch64-linux-gnu.so",
    "windows-amd64": "cp3{}-win_amd64.pyd",
}


@pytest.mark.parametrize("version", ["3.10", "3.14"])
def test_it_works_on_the_oldest_and_the_newest_python(version, pyz, doctor, rig, zstd_log):
    doctor.home.chmod(0o555)
    doctor.tmp.chmod(0o1777)
    options = {"python": rig("pythons") / version / "bin" / "python", "prefix": as_user()}

    checked = pyz("check", env={"VIRTUAL_ENV": LENDER, "FORCE_COLOR": "1"}, **options)
    assert (checked.code, checked.err) == (0, "")
    assert "operators recorded" in checked.out and "\x1b[" in checked.out  # rich makes the colour
    answer = pyz("explain", zstd_log, "--json", "--lang", "zh", **options)
    assert "xpu.pti-error-200" in answer.ids and "错误码" in answer.first["title"]
    assert [path.name[:19] for path in doctor.tmp.iterdir()] == ["profdoctor-unpacked"]


@pytest.mark.parametrize("platform", ENDINGS)
def test_a_file_is_small_and_has_the_compiled_modules_of_each_python(platform, rig):
    rig("bundle")
    file = single_file(platform)
    names = set(zipfile.ZipFile(file).namelist())
    assert file.stat().st_size < 15_000_000
    for minor in range(10, 15):
        modules = ["msgspec/_core", "ijson/backends/_yajl2", "ahocorasick_rs/ahocorasick_rs"]
        if minor < 14:
            modules.append("backports/zstd/_zstd")
        assert {f"site-packages/{m}.{ENDINGS[platform].format(minor)}" for m in modules} <= names


@pytest.mark.parametrize("platform", ["linux-x86_64", "linux-aarch64"])
def test_no_library_needs_a_glibc_after_2_17(platform, rig):
    rig("bundle")
    archive, needed = zipfile.ZipFile(single_file(platform)), []
    for name in filter(re.compile(r"\.so(\.|$)").search, archive.namelist()):
        strings = ELFFile(io.BytesIO(archive.read(name))).get_section_by_name(".dynstr").data()
        needed += map(int, re.findall(rb"GLIBC_2\.(\d+)", strings))
    assert max(needed) <= 17


def test_python_2_is_told_what_to_do(pyz, rig):
    assert pyz.refusal(python=rig("pythons") / "2.7" / "bin" / "python") == (
        "profdoctor: this file does not run on Python 2.7. "
        "Run it with a standard CPython 3.10 to 3.14."
    )


def test_a_python_that_can_be_examined_is_told_how(pyz, rig):
    old = rig("old") / "torch-2.3.1" / "bin" / "python"
    free = rig("pythons") / "3.14t" / "bin" / "python"
    for python, kind in {old: "Python 3.8", free: "free-threaded Python 3.14"}.items():
        line = pyz.refusal(python=python)
        assert f"does not run on {kind}." in line and f"--python {python} to examine" in line


@pytest.mark.parametrize(
    ("disguise", "says"),
    [
        ("sys.version_info = (3, 15, 0)", "does not run on Python 3.15."),
        ("sys.implementation.name = 'pypy'", "does not run on pypy."),
        ("os.confstr = lambda name: 'glibc 2.12'", "needs Linux with glibc 2.17"),
        ("os.confstr = lambda name: None", "needs Linux with glibc 2.17"),
        ("os.uname = lambda: ('Darwin', '', '', '', 'arm64')", "this Python is for darwin-arm64"),
    ],
)
def test_other_systems_are_sent_to_pip(disguise, says, pyz, without_torch):
    without_torch.write("disguise.pth", f"import os, sys; {disguise}")
    line = pyz.refusal(python=without_torch.python)
    assert says in line and "with pip" in line


@pytest.mark.parametrize("platform", ["linux-aarch64", "windows-amd64"])
def test_the_file_of_another_platform_names_the_right_one(platform, pyz):
    shutil.copy(single_file(platform), pyz.path)
    assert pyz.refusal().endswith("Use profdoctor-linux-x86_64.pyz.")
    assert pyz("check", "--exit-zero").code == 0
