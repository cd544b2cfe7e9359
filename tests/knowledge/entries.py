"""Entries for tests, as TOML text."""

from profdoctor.diagnose import diagnose
from profdoctor.knowledge.loading import load_catalogue

HEAD = """
[[entry]]
id = "{id}"
title = "Something is wrong"
explanation = "It has a cause."
basis = "reproduced"
"""


def entry(keys, id="site.bug"):
    return HEAD.format(id=id) + keys + "\n"


def diagnosed(folder, text, seen):
    (folder / "entries.toml").write_text(text)
    catalogue = load_catalogue([folder / "entries.toml"])
    assert catalogue.faults == []
    report = diagnose(seen, catalogue)
    assert "doctor.check-failed" not in [finding.id for finding in report.findings]
    return report


def finding_of(report, id="site.bug"):
    return next((finding for finding in report.findings if finding.id == id), None)
