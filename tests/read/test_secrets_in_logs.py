"""Reading a log must not part a secret from the name by which redaction finds it."""

import json
from random import Random

import msgspec
import pytest

from profdoctor.redact import without_secrets

from ..redact.planting import NAMES, PART_OF_A_SECRET, secret, text_with_a_secret
from .test_logs import ERROR_200, faults
from .test_long_logs import STAGE


def wrapped_log(random):
    message = random.choice([ERROR_200, "function f failed with error CUPTI error 39\n"])
    line = f"{'x ' * random.randrange(20, 60)}{text_with_a_secret(random)} gave {message}"
    width, prefix = random.choice([60, 80, 120]), random.choice(["", "[rank3]: "])
    return "\n".join(prefix + line[at : at + width].rstrip() for at in range(0, len(line), width))


def json_log(random):
    name, value = random.choice(NAMES), f"{secret(random, ' ')} {secret(random, ' ')}"
    settings = [
        {name: value},
        {"config": {name: {"all": [value]}}},
        {"env": [{"name": name, "value": value}]},
        {"argv": ["tool", random.choice([f"--{name}", "-p"]), value]},
    ]
    record = {"logger": "auth", "message": STAGE, **random.choice(settings)}
    return f"{json.dumps(record)}\nSegmentation fault (core dumped)\n"


@pytest.mark.parametrize(("log_from", "count"), [(wrapped_log, 12), (json_log, 6)])
def test_no_part_of_a_secret_is_in_the_report(explain, catalogue, log_from, count):
    for seed in range(count):
        log = log_from(Random(seed))
        report = without_secrets(explain(log), catalogue)
        assert faults(report), log
        assert not PART_OF_A_SECRET.search(msgspec.json.encode(report).decode()), log


def test_both_through_the_command(doctor):
    line = f"{'x ' * 30}password=zzqqjjzqjzqjqqzzjjqq gave {ERROR_200}"
    log = f"{line[:80]}\n{line[80:160]}\n{line[160:]}\n\n\n{json_log(Random(0))}"
    result = doctor("explain", "--json", "-", stdin=log.encode())
    assert "xpu.pti-error-200" in result.faults
    assert not PART_OF_A_SECRET.search(result.out)


def test_a_new_record_after_a_long_line_has_no_mark(explain):
    (excerpt, *_) = explain(f"{'x ' * 60}\n{ERROR_200}").snapshot.excerpts
    assert excerpt.text.startswith("RuntimeError")
