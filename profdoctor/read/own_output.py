"""Recognise profdoctor's text or Markdown output, pasted without its JSON."""

import re
from collections.abc import Iterator
from typing import Literal

from ..knowledge.catalogue import Catalogue
from ..model.snapshot import NamedFinding
from ..text.patterns import regex
from .migration import current_id

# The Chinese words stand here too, because an answer may come from any release and any locale.
UNKNOWN, BROKEN = ("unknown", "无法判断"), ("BROKEN", "故障")
VERDICT = "|".join([*UNKNOWN, *BROKEN, "works", "正常", "degraded", "部分异常"])
SIGNS = regex(
    rf"profdoctor: (.{{1,300}}: )?({VERDICT})|^ {{2}}({VERDICT}) {{2}}"
    r"|For a bug report: |For the notes in full|提交缺陷报告时请运行：|要查看完整的提示",
    re.MULTILINE,
)
LIVE_LINE = regex(rf"profdoctor: .{{1,300}}: ({VERDICT}), ")
OTHER_ANSWERS = regex(
    r"No (other )?known profiler fault|Possible cause \d: "
    r"|这段文本中没有(其他)?已知的 profiler 故障|可能的原因 \d："
)
# In a long log, the output is looked for around these texts.
QUICK_SIGNS = ("profdoctor: ", "For a bug report", "For the notes in", "  BROKEN  ", "  degraded  ")
LONGEST_OUTPUT = 300  # lines
LABEL = regex(r"(?i)#* ?(?:(?P<warning>warning: |警告：)|note\b|提示|possible cause|可能的原因)")
ID_AT_THE_END = regex(r"(?: {2}|\(`?)([a-z\d_-]{1,40}\.[a-z\d_.-]{1,80})(?:`?\))?\s{0,8}$")


def named_findings(text: str, first_line: int, catalogue: Catalogue) -> Iterator[NamedFinding]:
    """Only ids and severities are read from the text. All wording comes from the loaded checks."""
    if not SIGNS.search(text):
        return
    title, may_go_on, is_evidence = "", False, False
    for number, line in enumerate(text.split("\n"), first_line):
        # A long title takes several lines, and has its id on the next, indented one.
        is_indented = not line[:1].strip()
        if not (is_indented or may_go_on):
            title = line
        is_evidence = line.startswith("  | ") or (is_evidence and line.startswith(" " * 6))
        found = None if is_evidence else ID_AT_THE_END.search(line[-140:])
        may_go_on = not (is_indented or found) and bool(LABEL.match(title))
        id = current_id(found[1]) if found else ""
        if id in catalogue.checks and (severity := _severity_of(title)):
            yield NamedFinding(id, severity, number)


def _severity_of(title: str) -> Literal["error", "warning"] | None:
    """It is None for a note or a guess."""
    if live := LIVE_LINE.search(title):
        if live[1] in UNKNOWN:
            return None
        return "error" if live[1] in BROKEN else "warning"
    if label := LABEL.match(title):
        return "warning" if label["warning"] else None
    return "error"


def without_own_output(text: str) -> str:
    """Our own sentences are full of symptoms that the user does not have. Their end has no mark."""
    sign = SIGNS.search(text) or OTHER_ANSWERS.search(text)
    return text[: sign.start()] if sign else text
