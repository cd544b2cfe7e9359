"""Seeded inputs that are shaped like real ones."""

import json
import random
import subprocess
import sys
from pathlib import Path

REPORTS = Path(__file__).parent.parent / "tests" / "fixtures" / "rigs"
ERROR = "RuntimeError: Fail to enable Kineto Profiler on XPU due to error code: 200"


def write_trace(path: Path, size: int) -> None:
    """Kineto's layout: for each launch an operator, a runtime call, a kernel and a flow."""
    chance, written, number = random.Random(0), 0, 0
    with path.open("w") as file:
        file.write('{\n  "schemaVersion": 1,\n  "traceEvents": [')
        while written < size:
            number += 1
            shared = {
                "tid": 7,
                "ts": 6.9e12 + number * 13.7,
                "dur": round(chance.uniform(1, 99), 3),
            }
            ids = {"External id": number, "correlation": number}
            kernel = (
                f"void at::native::elementwise_kernel<128, {chance.randrange(300)}>(int, Functor)"
            )
            launch = {
                "stream": 7,
                "registers per thread": 32,
                "grid": [64, 1, 1],
                "block": [128, 1, 1],
            }
            events: list[dict[str, object]] = [
                {
                    "ph": "X",
                    "cat": "cpu_op",
                    "name": f"aten::op{chance.randrange(80)}",
                    "pid": 1,
                    "args": ids | {"Input Dims": [[32, 768], [768]]},
                },
                {
                    "ph": "X",
                    "cat": "cuda_runtime",
                    "name": "cudaLaunchKernel",
                    "pid": 1,
                    "args": ids,
                },
                {"ph": "X", "cat": "kernel", "name": kernel, "pid": 0, "args": ids | launch},
                {"ph": "f", "cat": "ac2g", "name": "ac2g", "pid": 0, "id": number, "bp": "e"},
            ]
            written += file.write("".join(f"\n  {json.dumps(e | shared)}," for e in events))
        file.write('\n  {"ph": "i", "name": "Record Window End"}\n  ]\n}')


def write_log(path: Path, size: int) -> None:
    """A job of 512 ranks, with harmless profiler noise throughout, and one error at its end."""
    chance, written = random.Random(0), 0
    lines = [
        "2026-01-01 10:{0:02}:00 INFO trainer.py:212 step {1} loss={2:.4f} lr=3e-4 tokens/s=81234",
        "2026-01-01 10:{0:02}:00 INFO loader.py:88 read shard-{1}.tar from the cache in {2:.2f} s",
        "STAGE:2026-01-01 10:{0:02}:00 1:1 ActivityProfilerController.cpp:294] Completed "
        "Stage: Warm Up",
    ]
    with path.open("w") as file:
        while written < size:
            [line] = chance.choices(lines, [60, 39, 1])
            text = line.format(chance.randrange(60), written, chance.random())
            written += file.write(f"[rank{chance.randrange(512)}]: {text}\n")
        file.writelines(f"[rank{rank}]: {ERROR}\n" for rank in range(512))


def write_reports(folder: Path, count: int) -> None:
    """Reports as --report-dir writes them, of nodes of which one in a hundred is broken."""
    folder.mkdir()
    kinds = []
    for name in ("xpu-healthy", "xpu-wrong-layer-path", "xpu-old-driver"):
        explain = [
            sys.executable,
            "-m",
            "profdoctor",
            "explain",
            "--json",
            f"{REPORTS / name}.json",
        ]
        kinds.append(json.loads(subprocess.run(explain, capture_output=True).stdout))
    for number in range(count):
        report = kinds[{0: 1, 100: 2}.get(number % 200, 0)]
        task = {
            "node": f"n{number}",
            "launcher": "slurm",
            "job": "1",
            "step": "0",
            "rank": str(number),
        }
        report["snapshot"] |= {"task": task, "duration_s": 5 + number % 97 / 100}
        (folder / f"n{number}.json").write_text(json.dumps(report, indent=2))
