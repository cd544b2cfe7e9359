"""Write the files that are made from the code. With --check, fail if one is out of date."""

import json
import sys
from pathlib import Path

import msgspec

from profdoctor.knowledge.loading import load_catalogue
from profdoctor.model.report import SCHEMA_VERSION, Report
from profdoctor.render.catalogue import checks_markdown

ROOT = Path(__file__).parent.parent
INTRODUCTION = """\
# Findings

Every finding that profdoctor can give. `profdoctor explain ID` shows one.
The messages are the texts that a check looks for. Some prove the fault only
together with other evidence.
In a message, `...` means any text.
Many fixes here are only examples. In a report, they are written for your machine.

This page is made from the checks by `python scripts/generate.py`.

"""


def schema() -> str:
    described = msgspec.json.schema(Report)
    described["$defs"]["Report"]["properties"]["schema_version"]["const"] = SCHEMA_VERSION
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "profdoctor report"}
    return json.dumps(head | described, indent=1) + "\n"


def findings_page() -> str:
    checks = sorted(load_catalogue().checks.values(), key=lambda check: check.id)
    return INTRODUCTION + checks_markdown(checks)


def main() -> None:
    wanted = {"profdoctor/report.schema.json": schema(), "docs/findings.md": findings_page()}
    for name, text in wanted.items():
        if "--check" not in sys.argv:
            (ROOT / name).write_text(text, "utf-8")
        elif (ROOT / name).read_text("utf-8") != text:
            sys.exit(f"{name} is out of date: run python scripts/generate.py")


if __name__ == "__main__":
    main()
