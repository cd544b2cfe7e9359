"""Install profdoctor with a larger catalogue, of made-up entries."""

import random
import shutil
import subprocess
import sys
from pathlib import Path
from string import ascii_lowercase

from profdoctor.knowledge.loading import built_in_catalogue

ROOT = Path(__file__).parent.parent
ENTRY = """
[[entry]]
id = "{area}.made-up-{number}"
title = "{title}"
explanation = "{explanation}"
affected = [{{ name = "{package}", seen_bad = ["1.{number}.0"], fixed_in = "1.{number}.1" }}]
{sign}
fixes = [{{ upgrade = "{package}" }}, "{fix}"]
basis = "source"
references = ["https://example.org/{number}"]
example = "{fix}"
"""
AREAS = {"torch": "torch", "xpu": "intel-pti", "npu": "torch-npu", "wrapper": "vllm"}


def install_with(entries: int, folder: Path) -> Path:
    """Return the folder for PYTHONPATH. It has at least the built-in entries."""
    source, site = folder / "source", folder / "site"
    for name in ("profdoctor", "checks"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    rng, missing = random.Random(0), entries - len(built_in_catalogue().checks)
    if missing > 0:
        text = "".join(_entry(number, rng) for number in range(missing))
        (source / "checks" / "made_up.toml").write_text(text)
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--target", str(site)]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    return site


def _entry(number: int, rng: random.Random) -> str:
    def words(count: int) -> str:
        lengths = rng.choices(range(2, 9), k=count)
        return " ".join("".join(rng.choices(ascii_lowercase, k=length)) for length in lengths)

    area, package = rng.choice(list(AREAS.items()))
    signs = [f'messages = ["{words(7)}"]', 'symptoms = ["no-kernels"]']
    texts = {"title": words(9), "explanation": words(30), "fix": words(15)}
    return ENTRY.format(area=area, number=number, package=package, sign=signs[number % 2], **texts)
