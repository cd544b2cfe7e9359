"""profdoctor survives a target that hangs or crashes, and leaves no process or file behind."""

import os
import pty
import signal
import time

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from profdoctor.system.process.output import KEPT_BYTES, Output

from .harness import need_namespaces, program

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


@pytest.mark.slow
def test_an_import_that_hangs(doctor, without_torch, pids):
    ignoring = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
    target = without_torch.add_small_torch(ignoring + HANG.format(pids=str(pids)))
    result = doctor.check(target.python, "--timeout", "3")
    assert (result.code, result.faults) == (3, ["trial.stuck"])
    assert "stuck while importing torch" in result.first["title"]
    assert "torch/__init__.py" in result.evidence
    assert "--timeout" in result.first["remedies"][0]["text"]
    assert result.report["snapshot"]["duration_s"] <= 3 + 3
    assert_all_gone(pids, doctor)


@pytest.mark.rig
def test_a_vendors_profiler_that_hangs_leaves_time_for_the_cpu(doctor, with_torch):
    probe = with_torch.write(
        "slow_probe.py",
        """
        import time
        from profdoctor.probe import Probe

        class Slow(Probe):
            def run(self):
                self.journal.stage("stop")
                time.sleep(600)
        """,
    )
    plugin = with_torch.write(
        "slow.py",
        f"""
        from pathlib import Path
        from profdoctor.extend import Backend, Inventory

        SLOW = Backend(
            name="slow",
            device="slow",
            inventory=lambda machine: Inventory(built=True, hardware=["Slow"]),
            probe=Path({str(probe)!r}),
            features=["torch_profiler"],
        )
        """,
    )
    result = doctor.check(with_torch.python, "--plugin", plugin, "--timeout", "20")
    verdicts = {name: device["verdict"] for name, device in result.report["devices"].items()}
    assert (verdicts, result.faults) == ({"cpu": "works", "slow": "broken"}, ["trial.stuck"])


def test_an_interpreter_that_hangs_at_its_start(doctor, without_torch):
    without_torch.write("hang.pth", "import time; time.sleep(600)\n")
    result = doctor.check(without_torch.python, "--timeout", "1")
    assert (result.code, result.first["title"]) == (3, "Python got stuck while starting Python")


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


@pytest.mark.slow
def test_a_detached_grandchild_that_keeps_the_output_open(doctor, with_torch, pids):
    with_torch.add_extension(
        f"""
        import subprocess
        holder = subprocess.Popen(["sleep", "600"], start_new_session=True)
        open({str(pids)!r}, "a").write(f"{{holder.pid}} ")
        """
    )
    assert doctor.check(with_torch.python).report["verdict"] == "works"
    assert_all_gone(pids, doctor)


@pytest.mark.slow
def test_a_gigabyte_of_output_and_bytes_that_are_not_text(doctor, without_torch, tmp_path):
    on_disk = tmp_path / "on-disk"
    target = without_torch.add_small_torch(
        f"""
        import os, pathlib
        os.write(1, b"first words\\n")
        for _ in range(1024):
            os.write(1, b"\\xff\\xfe spam \\x1b[2J" * 80_000 + b"\\n")
        files = pathlib.Path({str(doctor.tmp)!r}).rglob("*")
        open({str(on_disk)!r}, "w").write(str(sum(file.stat().st_size for file in files)))
        os.write(2, b"last words\\n")
        os._exit(9)
        """
    )
    process = doctor.start("check", "--json", "--python", target.python)
    report, peak = process.stdout.read(), os.wait4(process.pid, 0)[2].ru_maxrss * 1024
    assert b"first words" in report and b"last words" in report and len(report) < 20_000
    assert int(on_disk.read_text()) < 1e6
    assert peak < psutil.Process().memory_info().rss + 200e6  # a fork has its parent's size


@given(st.lists(st.integers(0, 5 * KEPT_BYTES), min_size=1, max_size=4))
def test_long_output_keeps_its_start_and_end_and_stays_out_of_the_next_trial(sizes):
    output = Output()
    with output.pipe:
        for number, size in enumerate(sizes):
            first, last = b"first %d" % number, b"last %d" % number
            written = first + b"." * size + last
            output.pipe.write(written)
            taken = output.take()
            assert taken.startswith(written[:KEPT_BYTES]) and taken.endswith(
                written[-KEPT_BYTES + 16 :]
            )
            assert len(taken) <= min(len(written), 4 * KEPT_BYTES)


@pytest.mark.slow
def test_a_grandchild_that_writes_endlessly_to_a_non_blocking_output(doctor, without_torch, pids):
    target = without_torch.add_small_torch(
        f"""
        import os, time
        if not os.fork():
            os.setsid()
            open({str(pids)!r}, "a").write(f"{{os.getpid()}} ")
            os.set_blocking(1, False)
            while True:
                try: os.write(1, b"spam\\n" * 100_000)
                except BlockingIOError: pass
        time.sleep(0.3)
        os._exit(9)
        """
    )
    result = doctor.check(target.python)
    assert (result.code, result.faults) == (1, ["trial.exited"])
    assert_all_gone(pids, doctor)


@pytest.mark.slow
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


@pytest.mark.slow
def test_progress_shows_at_a_terminal_and_stays_off_stdout(doctor, without_torch):
    target = without_torch.add_small_torch("import time; time.sleep(1)")
    terminal, child_end = pty.openpty()
    process = doctor.start(
        "check", "--json", "--python", target.python, stderr=child_end, env={"TERM": "xterm"}
    )
    out, _ = process.communicate()
    assert out.startswith(b"{") and b"\x1b" not in out
    assert b"cpu: importing torch" in os.read(terminal, 1 << 16)


# Start unrelated processes, so that every low process id is in use and leads a process group.
WITH_UNRELATED_PROCESSES = """
for n in $(seq 60); do setsid sleep 600 & bystanders="$bystanders $!"; done
"$@"
for pid in $bystanders; do kill -0 $pid || exit 99; done
"""


@pytest.mark.parametrize("own_proc", [["--mount-proc"], []], ids=["own-proc", "outer-proc"])
@pytest.mark.slow
def test_no_unrelated_process_is_killed_across_pid_namespaces(toy, doctor, own_proc):
    need_namespaces()
    toy.python = program(doctor.home / "py", f'#!/bin/sh\nexec unshare -pf {toy.python} "$@"')
    prefix = ["unshare", "-pf", *own_proc, "bash", "-c", WITH_UNRELATED_PROCESSES, "bash"]
    result = toy("--timeout", "4", devices=["pass", "time.sleep(600)"], prefix=prefix)
    assert (result.code, result.err, result.faults) == (0, "", ["trial.stuck"])
    assert result.report["snapshot"]["trials"][0]["forked"]


@pytest.mark.slow
def test_forks_end_when_profdoctor_is_killed(toy, doctor, pids):
    process = doctor.start(*toy.prepare(devices=[f"exec({HANG.format(pids=str(pids))!r})"]))
    wait_for(pids)
    fork = psutil.Process(int(pids.read_text()))
    process.kill()
    process.communicate()
    alive = psutil.wait_procs([fork], timeout=3)[1]
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.slow
def test_a_process_that_has_answered_is_not_waited_for(doctor, without_torch):
    code = "import os, time\nos._exit = lambda code: time.sleep(600)\nraise OSError('odd')"
    target = without_torch.add_small_torch(code)
    # With this variable there is no fork server, as on Windows.
    options = ["--timeout", "60", "--no-try-fixes"]
    result = doctor.check(target.python, *options, env={"KINETO_USE_DAEMON": "1"})
    assert result.first["id"] == "torch.import-failed"
    assert result.report["snapshot"]["trials"][0]["duration_s"] < 30


@pytest.mark.slow
def test_a_hang_shows_its_stack_although_python_was_slow_to_start(doctor, without_torch):
    without_torch.write("slow.pth", "import time; time.sleep(1)\n")
    target = without_torch.add_small_torch("import time\ntime.sleep(600)")
    result = doctor.check(target.python, "--timeout", "6")
    assert result.faults == ["trial.stuck"]
    assert "torch/__init__.py" in result.evidence
