"""The names that only a log or a trace shows."""

import io
import json

import pytest

import profdoctor
from profdoctor.redact import redact
from profdoctor.redact.redactor import Redactor
from profdoctor.render.data import to_json

from .test_secrets import FRAMES, trace_with


@pytest.fixture
def clean(catalogue):
    def run(text, path="snapshot.excerpts.text"):
        return Redactor([(path, text)], catalogue, [], []).clean(text, path)

    return run


def test_users_and_addresses_of_another_machine(doctor):
    homes = ["/lustre/scratch/Qa1", "/global/homes/q/Qa2", "/global/u2/q/Qa3", "/home/staff/Qa4"]
    for number, home in enumerate([*homes, "/home/physics/Qa5", "/mnt/disk3/Qa6"]):
        error = f"RuntimeError: cannot save to {home}/t from 172.16.0.5 and 9.30.2.14"
        (doctor.cwd / f"{number}.log").write_text(FRAMES.replace("/home/kgarcia", home) + error)
    result = doctor("explain", ".", "--json")
    assert "Qa" not in result.out and "9.30" not in result.out
    assert "/lustre/scratch/REDACTED_USER/env/lib/python3.11/site-packages/torch/" in result.out
    assert result.ids == ["failure.in-profiler"]


def test_the_traces_of_two_hosts_keep_different_names(doctor):
    for host in ("gpu-node-17", "gpu-node-18"):
        (doctor.cwd / f"{host}_7.1767000000.pt.trace.json").write_text(trace_with("a"))
    result = doctor("explain", ".", "--json")
    assert result.first["cases"] == [f"REDACTED_HOST{n}_7.1767000000.pt.trace.json" for n in (2, 3)]
    assert "gpu-node" not in result.out


def test_a_name_from_one_input_is_hidden_in_the_others(tmp_path):
    (tmp_path / "a.log").write_text(FRAMES + "RuntimeError: no")
    (tmp_path / "b.log").write_text("kgarcia says: Trace is already saved")
    assert "kgarcia" not in to_json(profdoctor.explain([tmp_path / "a.log", tmp_path / "b.log"]))


@pytest.mark.parametrize(
    "text",
    [
        "/pscratch/sd/q/qzj/t /home1/01234/qzja/t /afs/site/user/q/qzjb/t /p/home/jusers/qzjc/t",
        "(base) qzj@qzj3:~/x$ python; [qzja@qzj9 dir]$ /tmp/torchinductor_qzjb/x USER=qzjc",
        r"File D:\qzj\code\train.py",
        "qzj-a12:4411:4520 [0] INFO; [qzj07:12345] *** Process; [qzj7:991:0:991] Caught signal",
        "srun: error: qzj001: task 0: Killed *** STEP 12.0 ON qzj002 CANCELLED",
        "host      : qzj-l04.site.edu MASTER_ADDR=qzj7 to (qzj-3, 29500) tcp://qzj-5:1",
        "cannot reach store.qzj.internal",
        "prof/qzj-1_48213_20260314102107_ascend_pt",
    ],
)
def test_where_tools_write_a_user_or_a_host(clean, text):
    assert "qzj" not in clean(text)
    assert clean(clean(text)) == clean(text)


@pytest.mark.parametrize(
    "text",
    [
        "/scratch/output/t /data/imagenet/trace.json /opt/somevendor/lib/libx.so",
        "/root/miniconda3/lib/python3.11/site-packages/somepackage/somemodule/a.py",
        "see https://pytorch.org/docs and https://github.com/pytorch/kineto",
        "rank_0.1767000000.pt.trace.json Node@launch host: not found",
        "driver 7.6.0.1, CANN 8.0.0.1",
    ],
)
def test_what_names_nobody_stays(clean, text):
    assert clean(text) == text


@pytest.mark.parametrize("user", ["degraded", "symptom", "warning"])
def test_a_shortened_report_keeps_its_answer_for_any_user(catalogue, user):
    saved = json.loads(to_json(profdoctor.explain(io.BytesIO(trace_with("a").encode()))))
    saved["snapshot"]["is_shortened"] = True
    plain = profdoctor.explain(io.BytesIO(json.dumps(saved).encode()), redact=False)
    clean = redact(plain, catalogue, users=[user])
    assert (clean.verdict, clean.findings) == (plain.verdict, plain.findings)
