import json
import shlex
from random import Random

import pytest

from profdoctor.redact.commands import harmless_command, harmless_line
from profdoctor.redact.secrets import Secrets
from profdoctor.redact.vocabulary import Vocabulary

from .planting import PART_OF_A_SECRET, text_with_a_secret, words_with_a_secret

FORMATS = [["-v"], ["--json"], ["--format", "markdown"]]
FRAMES = """Traceback (most recent call last):
  File "/home/kgarcia/train.py", line 80, in main
    prof.step()
  File "/home/kgarcia/env/lib/python3.11/site-packages/torch/profiler/profiler.py", line 3, in step
    self.on_trace_ready(self)
"""


@pytest.fixture(scope="module")
def clean(catalogue):
    return Secrets(Vocabulary(catalogue), [], [], {}).remove_from_quote


def wrapped(text, random):
    line = "x " * random.randrange(30) + text
    return "\n".join(line[start : start + 60].rstrip() for start in range(0, len(line), 60))


@pytest.mark.parametrize(
    "damage",
    [
        lambda text, random: text,
        lambda text, random: text[: random.randrange(len(text))],
        lambda text, random: "…" + text[random.randrange(len(text)) :],
        wrapped,
    ],
    ids=["complete", "end-cut", "start-cut", "wrapped"],
)
def test_no_part_of_a_planted_secret_stays_in_a_quote(clean, damage):
    random = Random(1)
    for _ in range(300):
        text = damage(f"failed: {text_with_a_secret(random)} and more", random)
        assert not PART_OF_A_SECRET.search(clean(text)), text


def test_no_part_of_a_planted_secret_stays_in_a_command():
    random = Random(2)
    for _ in range(500):
        words = ["true", *words_with_a_secret(random)]
        line = harmless_command(words)
        assert not PART_OF_A_SECRET.search(line), words
        assert harmless_line(shlex.join(words)) == harmless_line(line) == line


def trace_with(text):
    common = {"ph": "X", "pid": 1, "tid": 1, "ts": 10, "args": {"correlation": 1}}
    events = [("cpu_op", "aten::mm", 5), ("cuda_runtime", "cudaLaunchKernel", 5)]
    events = [
        common | {"cat": kind, "name": name, "dur": length}
        for kind, name, length in [*events, ("kernel", f"k {text}", -5)]
    ]
    return json.dumps({"notes": text, "traceName": text, "traceEvents": events})


def test_planted_secrets_reach_no_format_and_change_no_finding(doctor, catalogue):
    random = Random(3)
    messages = [message for message in catalogue.messages() if "..." not in message]
    lines = [
        f"{text_with_a_secret(random)} {'word ' * random.choice([0, 30])}{message} "
        f"{text_with_a_secret(random)} {'.' * random.choice([0, 700])}"
        for message in random.sample(messages, 40)
    ]
    error = f"{FRAMES}RuntimeError: {text_with_a_secret(random)}"
    (doctor.cwd / "a.log").write_text("\n".join([*lines, error]))
    (doctor.cwd / "traces").mkdir()
    for number in range(4):
        file = doctor.cwd / "traces" / f"{number} token=qzjqzj.pt.trace.json"
        file.write_text(trace_with(text_with_a_secret(random)))
    plain = doctor("explain", "a.log", "traces", "--json", "--no-redact")
    assert len(PART_OF_A_SECRET.findall(plain.out)) > 100
    text, data, markdown = (doctor("explain", "a.log", "traces", *each) for each in FORMATS)
    assert not PART_OF_A_SECRET.search(text.out + data.out + markdown.out)
    assert (data.ids, data.code) == (plain.ids, plain.code)


def test_the_secrets_of_a_watched_program_reach_no_format(doctor, without_torch):
    random = Random(4)
    without_torch.add_small_torch("")
    (doctor.cwd / "train.py").write_text(
        "import os, sys, torch\n"
        "raise RuntimeError(f'torch.profiler: {sys.argv[2]} {os.environ[\"DB_PASS\"]} refused')"
    )
    planted = [word for _ in range(8) for word in words_with_a_secret(random)]
    command = ["--", without_torch.python, "train.py", "--hf-token", "qzjqzj", *planted]
    env = {"DB_PASS": "jzq jzq"}
    for options in (["-v", "-o", "a.txt"], ["--report-dir", "saved", "-o", "a.md"]):
        doctor.start("run", "--no-trial", *options, *command, env=env).communicate()
    [saved] = (doctor.cwd / "saved").iterdir()
    for file in (doctor.cwd / "a.txt", doctor.cwd / "a.md", saved):
        shown = file.read_text()
        assert "REDACTED REDACTED refused" in " ".join(shown.split())
        assert not PART_OF_A_SECRET.search(shown)


def test_text_loses_secrets_and_keeps_paths(doctor):
    error = (
        "RuntimeError: {'Authorization': 'Basic Qa=='} Config(password=b'Qb', api_key=['Qc']) "
        "('HF_TOKEN', 'Qd') /home/kgarcia/t 10.1.2.3"
    )
    text = " ".join(doctor("explain", "-", stdin=(FRAMES + error).encode()).out.split())
    assert (
        "{'Authorization': 'REDACTED'} Config(password=REDACTED, api_key=REDACTED) "
        "('HF_TOKEN', 'REDACTED') /home/kgarcia/t 10.1.2.3"
    ) in text
    assert "b'Qb'" in doctor("explain", "-", "--no-redact", stdin=(FRAMES + error).encode()).out


def test_a_fix_in_text_keeps_a_path_that_reads_like_a_secret(doctor, without_torch):
    prefix = without_torch.prefix.rename(doctor.home / "token=abc")
    assert f"{prefix}/bin/python -m" in doctor("check", "--python", prefix / "bin/python").out


def test_a_complaint_repeats_no_secret(doctor):
    assert "cannot run HF_TOKEN=REDACTED" in doctor("run", "--", "HF_TOKEN=qzj", "true").err


@pytest.mark.parametrize(
    "text",
    [
        "401: Invalid user token qzjqzj123. Incorrect API key provided: qzjq***qzjz",
        "the password for user me is qzjqzj9",
        "machine h login me password qzjqzj",
        "Command '['wandb', 'login', 'qzjqzj']' returned 1",
        "mysql -uroot -pqzjqzj db; docker login -u me -p qzjqzj",
        "--api-key qzj1qzj2q qzj3qzj4q --lr 1",
        "Max retries exceeded with url: /services/T012/B034/qzjqzj (Caused by",
        "https://chat.example/api/webhooks/123456/qzj-qzj",
        "jdbc:oracle:thin:me/qzjqzj@db:1521 next=https%3A%2F%2Fme%3Aqzjqzj%40host",
        r"{&quot;token&quot;: &quot;qzj&quot;} {\u0022token\u0022: \u0022qzj\u0022}",
        "password: |\n  qzj\n  qzj\ntokens:\n- qzj\nlr: 1",
        "api_key=(\n    'qzj'\n    'qzj'\n)",
        "-----BEGIN RSA PRIVATE KEY-----\nqzj\nqzj==\n-----END RSA PRIVATE KEY-----",
        "KeyError: 'qzj4Qqzj7qzjZ1qzj9qzjqzj' AIzaqzjqzjqzjqzjqzj",
        "api\\_key: qzj\n{\u201ctoken\u201d: \u201cqzj qzj\u201d}\nBasic Zqzj5qzj==",
        "ey='qzj' Trace is alre\nady saved",
        "DRIVER={x};UID=sa;PWD=qzj qzj;Encrypt=no",
        "ftp.login('me', 'qzj')",
        "Command '['mc', 'alias', 'set', 'minio', 'Qzj4qzj']' returned non-zero exit status 1.",
        "SSHPASS=qzj 密码：qzj",
        "qzj qzj', 'lr': 1}",
    ],
)
def test_other_ways_to_show_a_secret(clean, text):
    assert "qzj" not in clean(text)
    assert clean(clean(text)) == clean(text)


@pytest.mark.parametrize(
    "text",
    [
        "Namespace(wandb_key=None, max_tokens=512, pad_token_id=0, tokenizer='gpt2')",
        "PWD=/jobs/run1 Command '['ld', '-o', '/tmp/a.so', 'main']' timed out",
        "Unexpected token 'N'. Invalid signature: expected (Tensor a). dispatch key: CPU",
        "prof.key_averages().table(sort_by='cpu_time'), sorted(e, key=lambda e: e.time)",
        "undefined symbol: _ZN3c104cuda9SetDeviceEi in __nvJitLinkAddData_12_1",
        "in sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n of torch-2.5.0a0+b465a5843b.nv24.09",
        "/runs/max_tokens=512/a.json /opt/secrets:/usr/lib /envs/hf_transformers_nightly_2024/bin",
        'File "/usr/lib/python3.11/secrets.py", line 3, in token_hex',
        'RuntimeError: it takes 2 arguments but 3 were given", "level": "error"}',
    ],
)
def test_what_only_reads_like_a_secret_stays(clean, text):
    assert clean(text) == text


def test_a_value_without_an_end_spares_a_known_message(doctor):
    result = doctor("explain", "-", "--json", stdin=b"token='qzj qzj Trace is already saved\n")
    assert "token='REDACTED Trace is already saved" in result.evidence


def test_the_text_of_compare_loses_the_secrets_of_unredacted_reports(doctor, without_torch):
    without_torch.add_small_torch("")
    for name, value in {"a.json": "libx.so", "b.json": "password=qzjqzj"}.items():
        options = ["--quick", "--no-redact", "-o", name]
        doctor.check(without_torch.python, *options, env={"KINETO_CONFIG": value})
    assert "qzjqzj" in doctor("compare", "--no-redact", "a.json", "b.json").out
    assert "qzj" not in doctor("compare", "a.json", "b.json").out
