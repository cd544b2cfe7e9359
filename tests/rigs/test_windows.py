"""Windows' own Python, torch and PTI under Wine. Nothing here runs on Windows itself."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from profdoctor.knowledge.remedies.shell import command, command_for
from profdoctor.model.system import Host
from profdoctor.model.trial import Change

from ..harness import FIXTURES
from ..linux_advice import linux_advice_in
from ..record.programs import names_in, numbers_in, save
from .bundle.build import single_file
from .windows.build import site_of
from .windows.doctor import WindowsDoctor
from .windows.wine import CHINESE, Wine

pytestmark = pytest.mark.rig

NO_FIXES = "--no-try-fixes"


@pytest.fixture
def windows(rig):
    wine = Wine(rig("windows"))
    folder = Path(tempfile.mkdtemp(prefix="test-", dir=wine.drive))
    yield WindowsDoctor(wine, folder)
    shutil.rmtree(folder)


def first_trial(result):
    return result.report["snapshot"]["trials"][0]


def test_a_cold_start_is_fixed_by_the_recipe_in_cmd(windows):
    windows.command = ["cmd", "/c", *windows.command]
    result = windows.check(r"C:\xpu")
    assert (result.code, result.faults) == (0, ["xpu.cold-start"])
    assert not linux_advice_in(result.report)
    remedy = result.first["remedies"][0]
    assert remedy["proof"] == "verified"
    assert remedy["commands"] == [r'set "PATH=C:\xpu\Library\bin;%PATH%"']

    # Wine puts WINEPATH before Windows' own PATH.
    path = windows.after_pasting_into_cmd(remedy["commands"])["PATH"]
    fixed = windows.check(r"C:\xpu", env={"WINEPATH": path})
    assert (fixed.code, fixed.report["verdict"], fixed.faults) == (0, "works", [])
    assert fixed.report["devices"]["xpu"]["events"] >= 8
    assert "Arc(TM) B580" in fixed.report["snapshot"]["backends"]["xpu"]["hardware"][0]


def test_code_200(windows):
    env = {"RIG_LOADER": "no-layer", "WINEPATH": r"C:\xpu\Library\bin"}
    result = windows.check(r"C:\xpu", NO_FIXES, env=env)
    assert (result.code, result.faults) == (1, ["xpu.tracing-layer-missing"])
    assert "error code: 200" in result.evidence and "PTI returns 51" in result.evidence
    assert not linux_advice_in(result.report)


def test_pti_in_a_folder_that_the_code_page_cannot_spell(windows):
    prefix = windows.with_copy_of("xpu", "张三 env")
    result = windows.check(prefix, NO_FIXES)
    assert (result.code, result.faults) == (1, ["xpu.pti-path-outside-code-page"])
    assert "Unable to load pti.dll" in result.evidence
    assert not linux_advice_in(result.report)


def test_the_single_file_finds_that_torch_2_6_has_no_xpu_profiler(windows, rig):
    rig("bundle")
    file = Path(shutil.copy(single_file("windows-amd64"), windows.folder))
    windows.command = [r"C:\xpu-without-profiler\Scripts\python.exe", file]
    result = windows("check", "--json", NO_FIXES)
    assert (result.code, result.faults) == (1, ["xpu.build-without-profiler"])
    assert result.report["devices"]["cpu"]["verdict"] == "works"
    assert "torch>=2.14" in result.first["remedies"][0]["commands"][-1]


def test_a_deleted_dll_of_torch(windows):
    prefix = windows.with_copy_of("cpu")
    (site_of(prefix) / "torch" / "lib" / "libiomp5md.dll").unlink()
    result = windows.check(prefix, NO_FIXES)
    assert (result.code, result.faults) == (1, ["torch.file-missing"])
    assert "libiomp5md.dll does not exist" in result.evidence
    assert "Visual C++" not in str(result.first["remedies"])


def test_run_finds_the_mistake_with_the_python_on_path(windows):
    shutil.copy(FIXTURES / "scripts" / "step_never_called.py", windows.cwd / "train.py")
    words = ["run", "-o", "run.json", "--", "python", "train.py", "cpu"]
    result = windows(*words, env={"WINEPATH": r"C:\cpu\Scripts"})
    report = json.loads((windows.cwd / "run.json").read_text())
    assert (result.code, report["findings"][0]["id"]) == (0, "profile.step-never-called")
    assert report["profiles"][0]["file"].endswith("train.py")


@pytest.mark.parametrize("options", [["--exit"], ["--seconds", "0.5", "--exit"]], ids=" ".join)
def test_record(windows, options):
    save(windows, "for i in range(10**9): infer(i), time.sleep(0.001)")
    words = ["record", "-o", "run.json", "--to", "out", *options, "--", "python", "train.py"]
    result = windows(*words, env={"WINEPATH": r"C:\cpu\Scripts"})
    report = json.loads((windows.cwd / "run.json").read_text())
    assert (result.code, report["verdict"]) == (0, "works"), report["findings"]
    [path] = (windows.cwd / "out").iterdir()
    assert numbers_in(path) == ([] if "--seconds" in options else [4, 5, 6])
    assert "aten::addmm" in names_in(path)


ELSEWHERE = """\
import _thread, multiprocessing, time, torch
from concurrent.futures import ThreadPoolExecutor
from torch.profiler import profile
x, pool = torch.ones(8, 8), ThreadPoolExecutor(1)
def model(count=20): [x @ x for _ in range(count)]
if __name__ == "__main__":
    pool.submit(model).result()
    with profile() as a: x + x, pool.submit(model).result()
    with profile() as b: x + x, _thread.start_new_thread(model, ()), time.sleep(0.5)
    with profile() as c: x + x, pool.submit(sum, range(9999999)).result()
    with profile() as d: x + x, ThreadPoolExecutor(1).submit(sum, range(9999999)).result()
    with multiprocessing.Pool(1) as workers:
        workers.apply(int)
        with profile() as e: x + x, workers.apply(sum, [range(9999999)])
        with profile() as f: x + x, workers.apply(model, [49999])
    [prof.key_averages() for prof in (a, b, c, d, e, f)]
"""


def test_run_tells_threads_and_workers_with_operators_from_busy_ones(windows):
    (windows.cwd / "train.py").write_text(ELSEWHERE)
    windows(
        "run", "-o", "run.json", "--", "python", "train.py", env={"WINEPATH": r"C:\cpu\Scripts"}
    )
    report = json.loads((windows.cwd / "run.json").read_text())
    verdicts = [each["verdict"] for each in report["profiles"]]
    assert verdicts == [*["degraded"] * 2, *["works"] * 3, "degraded"]
    assert any("cannot see short work" in finding["title"] for finding in report["findings"])


@pytest.mark.parametrize("status", [7, 0xC0000005])
def test_run_exits_as_the_program_did(windows, status):
    program = f"import ctypes; ctypes.windll.kernel32.ExitProcess(ctypes.c_uint({status}))"
    run = [*map(str, windows.command[1:]), "run", "--", "python", "-c", program]
    caller = f"import subprocess, sys; print(subprocess.call([sys.executable, *{run}]))"
    windows.command = [windows.command[0], "-c", caller]  # Linux keeps only a status's last byte
    assert int(windows(env={"WINEPATH": r"C:\python"}).out) == status


@pytest.mark.parametrize(
    ("code", "finding", "title"),
    [
        ("import faulthandler; faulthandler._read_null()", "trial.crashed", "0xC0000005"),
        ("import os; os.abort()", "trial.crashed", "SIGABRT"),
        ("import os; os._exit(3)", "trial.exited", "code 3"),
        ("import os; os._exit(-1)", "trial.exited", "code -1"),
    ],
)
def test_crashes_and_exits(windows, code, finding, title):
    result = windows.check(windows.with_small_torch(code), NO_FIXES)
    assert (result.code, result.faults) == (1, [finding])
    assert title in result.first["title"]
    assert (r"torch\__init__.py" in result.evidence) == (finding == "trial.crashed")
    assert ("access violation" in result.evidence) == (title == "0xC0000005")
    assert "<workspace>" not in result.evidence
    assert not linux_advice_in(result.report)


def test_a_trial_unloads_no_dll_and_shows_no_dialog(windows):
    code = r"""
        import ctypes
        ctypes.CDLL(r"C:\slow_to_unload.dll")
        raise OSError(f"the error mode is {ctypes.windll.kernel32.GetErrorMode() & 3}")
    """
    result = windows.check(windows.with_small_torch(code), NO_FIXES)
    assert result.faults == ["torch.import-failed"]
    assert "the error mode is 3" in result.evidence
    assert "unloading" not in first_trial(result).get("output", "")


def test_a_hang_shows_where(windows):
    prefix = windows.with_small_torch("import time; time.sleep(600)")
    result = windows.check(prefix, "--timeout", "8")
    assert (result.code, result.faults) == (3, ["trial.stuck"])
    assert r"torch\__init__.py" in result.evidence


def test_a_chinese_user_with_a_chinese_error(windows):
    code = """
        import os
        os.write(2, "\\u62d2\\u7edd\\u8bbf\\u95ee\\u3002\\n".encode("gbk"))
        os.abort()
    """
    prefix = windows.with_small_torch(code, "Users/张三丰/env")
    result = windows.check(prefix, NO_FIXES, locale=CHINESE)
    assert "拒绝访问。" in result.evidence
    assert not re.search(
        "[张三丰]|u5f20|u4e09|u4e30", json.dumps(result.report, ensure_ascii=False)
    )


def test_piped_text_keeps_a_path_that_the_code_page_lacks(windows):
    prefix = windows.with_small_torch("raise OSError('odd')", "张三 env")
    result = windows("check", "--python", prefix, NO_FIXES)
    assert r'张三 env\Scripts\python.exe" -m ' in result.out


HARD_PATHS = [r"C:\My $lib (x86)", r"C:\R&D ^ `x`", r"C:\100%\x", r"C:\a%OS%b", r"C:\José's"]


@pytest.mark.parametrize("shell", ["cmd", "powershell"])
def test_recipes_can_be_pasted(windows, shell):
    changes, wanted = [Change("unset", "GONE")], {"GONE": None}
    before = {"GONE": "1", "OS": "Windows_NT"}
    for number, path in enumerate(HARD_PATHS):
        changes += [Change("set", f"SET{number}", path), Change("prepend", f"LIST{number}", path)]
        before[f"LIST{number}"] = r"C:\old & gray"
        wanted |= {f"SET{number}": path, f"LIST{number}": rf"{path};C:\old & gray"}
    lines = [command_for(change, Host(system="Windows", shell=shell)) for change in changes]
    after = getattr(windows, f"after_pasting_into_{shell}")(lines, before)
    assert {name: after.get(name) for name in wanted} == wanted


def test_a_command_with_a_hard_path_runs_in_cmd(windows):
    prefix = windows.with_small_torch("", "R&D (x86) 100%OS%")
    python = windows.wine.path(prefix / "Scripts" / "python.exe")
    (script := windows.cwd / "make.py").write_text("open(__file__ + '.ran', 'w')")
    line = command([python, windows.wine.path(script)], "cmd")
    windows.after_pasting_into_cmd([f"{line} <nul"])  # Wine's cmd cannot pass its own input on
    assert (windows.cwd / "make.py.ran").exists()
