"""Recognise a saved answer of `compare`, which is often kept beside the reports."""

import os
import re
from pathlib import Path

JSON = rb'\{\s*"verdict": "\w+",\s*"groups":'
MARKDOWN = rb"### profdoctor compare: "
TEXT = rb"\d+ (node|report|run)s?( on \d+ nodes?)?: \d"
CHINESE_TEXT = r"\d+ (个节点|份报告|次运行)(，来自 \d+ 个节点)?: \d".encode()
BAD_NODES = rb"[\w.:,-]*\n"
STDOUT = 1
LONGEST_START = 1 << 22  # of a list of bad nodes


def is_stdout(file: Path) -> bool:
    """A shell makes the file for `> reports/summary.json` before the command starts."""
    try:
        return os.path.samestat(os.stat(file), os.stat(STDOUT))
    except OSError:
        return False


def is_comparison(file: Path) -> bool:
    if not os.path.isfile(file):  # a pipe would block
        return False
    try:
        with file.open("rb") as opened:
            start = opened.read(LONGEST_START)
    except OSError:
        return False
    if any(re.match(form, start) for form in (JSON, MARKDOWN, TEXT, CHINESE_TEXT)):
        return True
    is_named_like_a_report = file.suffix in (".json", ".md")  # a damaged one can be a single word
    return bool(re.fullmatch(BAD_NODES, start)) and not is_named_like_a_report
