"""Record all that profdoctor prints for every fixture, or show how that differs from a commit.

It only calls the command, so it can compare trees whose modules differ.
"""

import argparse
import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

import msgspec

ROOT = Path(__file__).resolve().parent.parent
SCRIPT = Path("scripts/outputs.py")
FIXTURES = Path("tests/fixtures")
FOLDERS = ("logs", "public", "inputs", "traces", "rigs", "programs", "reports", "released")
FORMATS = {"txt": ["-v"], "json": ["--json"]}
# The terminal, a job's variables and the options in PROFDOCTOR_* would all change the output.
ENVIRONMENT = {"COLUMNS": "100", "LANG": "C.UTF-8"}

Case = tuple[str, list[str], bytes]  # its name, the command's arguments, and its stdin


def cases() -> Iterator[Case]:
    for folder in FOLDERS:
        for path in sorted((FIXTURES / folder).iterdir()):
            if path.name != "labels.json":
                yield f"{folder}/{path.name}", ["explain", str(path)], b""
    triggers = import_module("tests.checks.triggers")
    for id, text in triggers.LOGS.items():
        yield f"messages/{id}", ["explain", "-"], text.encode()
    for id, seen in triggers.SNAPSHOTS.items():
        unanswered = {"schema_version": 1, "verdict": "unknown", "devices": {}, "findings": []}
        report = msgspec.json.encode(unanswered | {"snapshot": seen})
        yield f"snapshots/{id}", ["explain", "-"], report
    for folder in ("logs", "traces"):
        yield f"together/{folder}", ["explain", str(FIXTURES / folder)], b""
    yield "compare", ["compare", str(FIXTURES / "rigs")], b""
    yield "list", ["list"], b""


def run_command(arguments: list[str], stdin: bytes) -> tuple[bytes, str]:
    """Return its stdout and how it ended. It runs in this process, which is many times faster."""
    main = import_module("profdoctor.cli").main
    sys.argv = ["-c", *arguments]  # the output then calls the program `profdoctor`
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin))
    stdout, stderr = io.BytesIO(), io.StringIO()
    stream = io.TextIOWrapper(stdout, "utf-8", write_through=True)
    code = None
    with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stderr):
        try:
            main()
        except SystemExit as ending:
            code = ending.code
    return stdout.getvalue(), f"{stderr.getvalue()}exit code {code}\n"


def record(folder: Path, only: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        sys.exit(f"{folder} is not empty")
    enter_this_tree()
    shown: set[str] = set()
    for name, arguments, stdin in cases():
        if not fnmatchcase(name, only):
            continue
        (folder / name).parent.mkdir(exist_ok=True)
        for suffix, options in FORMATS.items():
            output, ending = run_command([*arguments, *options], stdin)
            if not output:  # or two trees that both fail would show no difference
                sys.exit(f"{name} has no output: {ending}")
            (folder / f"{name}.{suffix}").write_bytes(output + ending.encode())
            if suffix == "json" and arguments[0] == "explain":
                shown.update(finding["id"] for finding in json.loads(output)["findings"])
    if only == "*":
        listed, _ = run_command(["list", "--json"], b"")
        missing = sorted({check["id"] for check in json.loads(listed)} - shown)
        print("Findings that no output shows:", ", ".join(missing) or "none", file=sys.stderr)


def enter_this_tree() -> None:
    """Use the code beside this script, even if the installed profdoctor is another."""
    os.chdir(ROOT)
    os.environ.clear()
    os.environ.update(ENVIRONMENT)
    sys.path.insert(0, str(ROOT))
    import_module("profdoctor").__path__.append(str(ROOT))  # for profdoctor.checks


def diff(commit: str, only: str) -> int:
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        trees = {"before": extract(commit, work / "tree"), "after": ROOT}
        recorders = [
            subprocess.Popen([sys.executable, tree / SCRIPT, "record", work / side, "--only", only])
            for side, tree in trees.items()
        ]
        codes = [recorder.wait() for recorder in recorders]
        if any(codes):
            return 2
        if not any((work / "after").iterdir()):
            print(f"No output has a name like {only}", file=sys.stderr)
            return 2
        words = ["git", "diff", "--no-index", "--no-prefix", "--no-renames", *trees]
        return subprocess.call(words, cwd=work)


def extract(commit: str, tree: Path) -> Path:
    tree.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(2)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tree, check=True)
    if not (tree / SCRIPT).exists():  # the commit is older than this script
        shutil.copy(ROOT / SCRIPT, tree / SCRIPT)
    return tree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    recording = actions.add_parser("record", help="write the outputs into an empty folder")
    recording.add_argument("folder", type=Path)
    comparing = actions.add_parser("diff", help="exit with 1 if the working tree's outputs differ")
    comparing.add_argument("commit", nargs="?", default="HEAD")
    for action in (recording, comparing):
        action.add_argument("--only", default="*", metavar="NAMES", help="such as 'rigs/xpu-*'")
    options = parser.parse_args()
    if options.action == "diff":
        sys.exit(diff(options.commit, options.only))
    record(options.folder.resolve(), options.only)


if __name__ == "__main__":
    main()
