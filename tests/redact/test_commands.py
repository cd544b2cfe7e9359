import shlex

import pytest

from profdoctor.redact.commands import harmless_command, harmless_line


@pytest.mark.parametrize(
    "line",
    [
        "torchrun --nproc-per-node 2 train.py --lr 0.1 --data REDACTED",
        "/opt/env/bin/python3.11 -u -m torch.distributed.run --nnodes=2 src/train.py --bf16",
        "env OMP_NUM_THREADS=8 VISIBLE=0,1 python ~/train.py optim.lr=3e-4 +seq_len=4096",
        "srun -N2 -n 16 bash -lc 'cd REDACTED && python train.py --steps 1000 > REDACTED'",
        "ssh REDACTED 'accelerate launch --mixed_precision bf16 train.py'",
        "./my-launcher --amp true …",
        r"'C:\Program Files\Python\python.exe' 'D:\work\train.py'",
    ],
)
def test_what_a_maintainer_needs_stays(line):
    assert harmless_command(shlex.split(line)) == line


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("mysql -phunter -p 123 -u me:pw", "mysql REDACTED -p REDACTED -u REDACTED"),
        ("x --pin 123 --door 123456 4711", "x --pin REDACTED --door REDACTED REDACTED"),
        ("x --token --abc --a -bcd --Zx9Qk", "x --token REDACTED --a REDACTED REDACTED"),
        ("x --password a.py --b c=1 d=2", "x --password REDACTED --b REDACTED REDACTED"),
        ("env A=b DB_PIN=12 abcd== aB3x=c", "env A=REDACTED DB_PIN=REDACTED REDACTED REDACTED"),
        ("python -c 'key=1' a.b", "python -c REDACTED REDACTED"),
        ("sh -c '' word", "sh -c '' REDACTED"),
        ("python a.py -m word b.sh", "python a.py -m REDACTED REDACTED"),
        ("sh https://example.org/word/get.sh", "sh REDACTED"),
        ("""sh -c "A='b c' tool; word" """, "sh -c 'A=REDACTED REDACTED ; REDACTED'"),
        ("""sh -c "python --a 'b c" """, "sh -c 'python --a REDACTED'"),
        ("python a.py --note 'cut in the midd…", "python a.py --note REDACTED"),
    ],
)
def test_the_rest_is_removed(line, wanted):
    assert harmless_line(line) == wanted
    assert harmless_line(wanted) == wanted


def test_a_secret_inside_the_quotes_of_two_shells(doctor):
    inner = shlex.join(["sh", "-c", """HF_TOKEN='Qfirst' true --password "it's Qsecond" """])
    result = doctor.run("bash", "-c", inner, options=["--no-trial"])
    command = result.report["snapshot"]["program"]["command"]
    script = "HF_TOKEN=REDACTED true --password REDACTED"
    assert command == shlex.join(["bash", "-c", shlex.join(["sh", "-c", script])])
