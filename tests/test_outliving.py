"""The doctor outlives the patient, and leaves nothing of it behind."""

import os
import pty
import signal
import time

import psutil
import pytest

HANG = "import os, time\nopen({pids!r}, 'a').write(f'{{os.getpid()}} ')\ntime.sleep(600)"


def wait_for(path):
    while not (path.exists() and path.read_text()):
        time.sleep(0.05)


def assert_all_gone(pids, doctor):
    processes = []
    for pid in map(int, pids.read_text().split()):
        processes += [psutil.Process(pid)] if psutil.pid_exists(pid) else []
    alive = psutil.wait_procs(processes, timeout=2)[1]
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []
    assert not list(doctor.tmp.iterdir())


@pytest.fixture
def pids(tmp_path):
    return tmp_path / "pids"


def test_an_import_that_hangs(doctor, without_torch, pids):
    ignoring = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
    target = without_torch.add_small_torch(ignoring + HANG.format(pids=str(pids)))
    result = doctor.check(target.python, "--timeout", "3")
    assert (result.code, result.faults) == (1, ["trial.stuck"])
    assert "stuck while importing torch" in result.first["title"]
    assert "torch/__init__.py" in result.evidence
    assert "--timeout" in result.first["remedies"][0]["text"]
    assert result.report["snapshot"]["duration_s"] <= 3 + 3
    assert_all_gone(pids, doctor)


def test_an_interpreter_that_hangs_at_its_start(doctor, without_torch):
    without_torch.write("hang.pth", "import time; time.sleep(600)\n")
    result = doctor.check(without_torch.python, "--timeout", "1")
    assert (result.code, result.first["title"]) == (1, "Python got stuck while starting Python")


def test_a_vendor_tool_that_never_answers(doctor, with_torch, pids):
    tool = doctor.home / "npu-smi"
    tool.write_text(f"#!/bin/sh\necho $$ >> {pids}\nexec sleep 600\n")
    tool.chmod(0o755)
    result = doctor.check(
        with_torch.python, "--quick", "--timeout", "4", env={"PATH": f"{doctor.home}:/bin"}
    )
    assert result.faults == ["doctor.tool-stuck"]
    assert result.evidence.startswith("npu-smi: no answer")
    assert_all_gone(pids, doctor)


def test_a_detached_grandchild_that_holds_the_output_open(doctor, with_torch, pids):
    with_torch.add_extension(
        f"""
        import subprocess
        holder = subprocess.Popen(["sleep", "600"], start_new_session=True)
        open({str(pids)!r}, "a").write(f"{{holder.pid}} ")
        """
    )
    assert doctor.check(with_torch.python).report["verdict"] == "works"
    assert_all_gone(pids, doctor)


def test_a_gigabyte_of_output_and_bytes_that_are_not_text(doctor, without_torch, tmp_path):
    largest = tmp_path / "largest"
    target = without_torch.add_small_torch(
        f"""
        import os
        os.write(1, b"first words\\n")
        size = 0
        for _ in range(1024):
            os.write(1, b"\\xff\\xfe spam \\x1b[2J" * 80_000 + b"\\n")
            size = max(size, os.fstat(1).st_size)
        open({str(largest)!r}, "w").write(str(size))
        os.write(2, b"last words\\n")
        os._exit(9)
        """
    )
    process = doctor.start("check", "--json", "--python", target.python)
    report, peak = process.stdout.read(), os.wait4(process.pid, 0)[2].ru_maxrss * 1024
    assert b"first words" in report and b"last words" in report and len(report) < 20_000
    assert int(largest.read_text()) < 500e6
    assert peak < psutil.Process().memory_info().rss + 200e6  # a fork starts at its parent's size


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_cleans_up(doctor, without_torch, pids, number):
    target = without_torch.add_small_torch(HANG.format(pids=str(pids)))
    process = doctor.start("check", "--python", target.python, "--report-dir", doctor.cwd)
    wait_for(pids)
    process.send_signal(number)
    assert process.communicate() == (b"", b"profdoctor: interrupted\n")
    assert process.returncode == 128 + number
    assert not list(doctor.cwd.iterdir())
    assert_all_gone(pids, doctor)


def test_progress_shows_at_a_terminal_and_stays_off_stdout(doctor, without_torch):
    target = without_torch.add_small_torch("import time; time.sleep(1)")
    ours, theirs = pty.openpty()
    process = doctor.start(
        "check", "--json", "--python", target.python, stderr=theirs, env={"TERM": "xterm"}
    )
    out, _ = process.communicate()
    assert out.startswith(b"{") and b"\x1b" not in out
    assert b"cpu: importing torch" in os.read(ours, 1 << 16)
