"""Draw the README's picture: the command's own output for a report from the XPU rig."""

import io
import os
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

ROOT = Path(__file__).parent.parent
REPORT = ROOT / "tests/fixtures/rigs/xpu-wrong-layer-path.json"
WIDTH = 96

printed = subprocess.run(
    [sys.executable, "-m", "profdoctor", "explain", str(REPORT)],
    env=os.environ | {"FORCE_COLOR": "1", "NO_COLOR": "", "COLUMNS": str(WIDTH)},
    capture_output=True,
    encoding="utf-8",
).stdout
console = Console(record=True, width=WIDTH, file=io.StringIO())
console.print(Text.from_ansi(printed))
console.save_svg(str(ROOT / "docs/check.svg"), title="profdoctor check")
