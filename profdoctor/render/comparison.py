"""Show a comparison as text or Markdown. It fits on a screen for any number of nodes."""

import re
import time
from collections.abc import Container, Iterator
from itertools import groupby, takewhile

from msgspec.structs import replace

from ..language import tr
from ..model.comparison import Comparison, Difference, Group, Run
from ..model.report import WORST_FIRST, Finding
from ..text.phrases import count_of
from .facts import more_with_verbose, shown_findings
from .markdown import finding_blocks, table
from .page import STYLES, VERDICTS, VERDICTS_IN_A_SENTENCE, Page, verdict_label
from .safe import code, one_line, prose
from .wrapping import cells, padded

GROUPS_SHOWN = 5
DIFFERENCES_SHOWN = 12
DIFFERENCES_SHOWN_WITHOUT_ROOM = 2
FILES_SHOWN = 2
LONGEST_VALUE = 4096  # no path is longer
LAST_DATE_S = 2**34  # an edited report can contain a time that is too large for Python


def format_node_list(nodes: list[str], longest: int | None = 60) -> str:
    """The names in Slurm's notation, such as n[1-3,7]."""
    pieces = []
    split = [re.fullmatch(r"(.*?)(\d{0,9})", node, re.DOTALL) for node in nodes]
    matches = [match for match in split if match]
    for (stem, has_number), group in groupby(matches, key=lambda match: (match[1], bool(match[2]))):
        numbers = [match[2] for match in group]
        if has_number and len(numbers) > 1:
            pieces.append(f"{stem}[{','.join(_ranges(numbers))}]")
        else:
            pieces += [stem + number for number in numbers]
    return one_line(",".join(pieces), longest or 1 << 30)


def _ranges(numbers: list[str]) -> list[str]:
    """A range has the padding of its first number, so 9 does not continue 08."""
    runs: list[list[str]] = []
    for number in numbers:
        if runs and number == str(int(runs[-1][-1]) + 1).zfill(len(runs[-1][0])):
            runs[-1].append(number)
        else:
            runs.append([number])
    return [run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]


def _trimmed_values(difference: Difference) -> tuple[str, str]:
    """Both values, without a long start or end that they have in common."""
    here, baseline = difference.here, difference.baseline
    if here is None or baseline is None:
        return _shown_value(here), _shown_value(baseline)
    entries, other_entries = _entries(here), _entries(baseline)
    # At each end, one shared entry is kept as context.
    start = max(0, _common_prefix_length(entries, other_entries) - 1)
    end = max(0, _common_prefix_length(entries[start:][::-1], other_entries[start:][::-1]) - 1)
    before = "…" if start else ""
    after = "…" if end else ""

    def trim(parts: list[str]) -> str:
        return _shown_value(before + "".join(parts[start : len(parts) - end]) + after)

    return trim(entries), trim(other_entries)


def _shown_value(value: str | None) -> str:
    if value is None:
        return tr("(not there)")
    return '""' if value == "" else value


def _entries(value: str) -> list[str]:
    """Split a list such as PATH into entries, each with its separator. No path is split."""
    return re.split(r"(?<=;)|(?<=, )|(?<=:)(?=/(?!/)|~)(?<!\b[A-Za-z]:)", value)


def _common_prefix_length(entries: list[str], other_entries: list[str]) -> int:
    pairs = zip(entries, other_entries, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _shortened(value: str, longest: int) -> str:
    """Keep as many entries as fit, and at least two, because the first can be a shared one."""
    entries = _entries(one_line(value, LONGEST_VALUE))
    shown = "".join(entries[:2])
    for entry in entries[2:]:
        if len(shown) + len(entry) > longest:
            return shown + "…"
        shown += entry
    return shown


def _label(key: str) -> str:
    kind, _, name = key.partition(".")
    if kind == "hardware":
        return tr("{name} hardware", name=name)
    if kind == "version":
        return tr(name)
    return name if kind in ("environment", "library") else f"{name} {kind}"


def _summary_line(comparison: Comparison) -> str:
    """The first line. It counts the verdicts, and says why the answer is incomplete if it is."""
    counts = dict.fromkeys(reversed(WORST_FIRST), 0)
    for group in comparison.groups:
        counts[group.verdict] += len(group.nodes)
    parts = []
    for verdict, count in counts.items():
        if verdict == "works" and count > 1:
            parts.append(tr("{count} work", count=count))
        elif count:
            parts.append(
                tr("{count} {verdict}", count=count, verdict=VERDICTS_IN_A_SENTENCE[verdict])
            )
    names = [name for group in comparison.groups for name in group.nodes]
    if comparison.runs:  # the total then counts reports, and a missing node has none
        total = _count(comparison, names)
        missing = count_of(len(comparison.missing), "node")
    else:
        total = _count(comparison, names + comparison.missing)
        missing = str(len(comparison.missing))
    if comparison.missing:
        parts.append(tr("{missing} missing", missing=missing))
    line = f"{total}: {', '.join(parts)}"
    if names and counts["unknown"] == len(names):
        line += tr("; could not tell whether profiling works")
    if comparison.unreadable:
        line += tr(
            "; {reports} could not be read", reports=count_of(len(comparison.unreadable), "report")
        )
    return line


def _count(comparison: Comparison, names: list[str]) -> str:
    """Count reports as nodes only if they are known to come from different nodes."""
    runs = [comparison.runs[name] for name in names if name in comparison.runs]
    if not runs:
        return count_of(len(names), "node")
    if any(run.node is None for run in runs):
        return count_of(len(names), "report")
    nodes = {comparison.node_of(name) for name in names}
    return tr(
        "{runs} on {nodes}", runs=count_of(len(names), "run"), nodes=count_of(len(nodes), "node")
    )


def _date(run: Run | None) -> str:
    if run is None or not 0 < run.started_at_s < LAST_DATE_S:
        return tr("(no date)")
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(run.started_at_s))


def _nodes(comparison: Comparison, group: Group) -> list[str]:
    return list(dict.fromkeys(map(comparison.node_of, group.nodes)))


def _dated_runs(comparison: Comparison, group: Group) -> list[tuple[str, str]]:
    """The date and path of each run on a node that has several runs, the latest first."""
    runs = [(comparison.runs.get(name), name) for name in group.nodes]
    return sorted(((_date(run), name) for run, name in runs if run and run.node), reverse=True)


def _baseline_then_worst(comparison: Comparison) -> list[Group]:
    return sorted(
        comparison.groups, key=lambda g: (not g.is_baseline, WORST_FIRST.index(g.verdict))
    )


def _is_pair(comparison: Comparison) -> bool:
    return [len(group.nodes) for group in comparison.groups] == [1, 1]


def _pair_rows(comparison: Comparison) -> list[list[str]]:
    baseline, other = _baseline_then_worst(comparison)
    names = [baseline.nodes[0], other.nodes[0]]
    rows = [["", *names]]
    if all(name in comparison.runs for name in names):
        rows.append([tr("started"), *(_date(comparison.runs[name]) for name in names)])
    rows.append([tr("verdict"), verdict_label(baseline.verdict), verdict_label(other.verdict)])
    for key, difference in other.differs.items():
        other_value, baseline_value = _trimmed_values(difference)
        rows.append([_label(key), baseline_value, other_value])
    return rows


def _problems(group: Group) -> list[Finding]:
    return [finding for finding in group.findings if finding.severity != "note"]


def _write_commands(page: Page, finding: Finding) -> None:
    """Only the commands of the first remedy are shown."""
    if finding.remedies:
        for command in finding.remedies[0].commands:
            page.line("    ", (command, "bold cyan"))


def write_comparison(page: Page, comparison: Comparison, verbose: bool) -> None:
    page.line((_summary_line(comparison), "bold"))
    page.gap()
    groups = _baseline_then_worst(comparison)
    shown = groups if verbose else groups[:GROUPS_SHOWN]
    if _is_pair(comparison):
        _write_pair(page, comparison)
    else:
        for group in shown:
            _write_group(page, comparison, group, verbose, has_room=len(groups) <= 3)
    if hidden := groups[len(shown) :]:
        nodes = _count(comparison, [name for group in hidden for name in group.nodes])
        more = count_of(len(hidden), "more group")
        page.hint(tr("and {groups} with {nodes}: add -v or --json", groups=more, nodes=nodes))
    if comparison.missing:
        page.line(
            (padded(tr("MISSING"), 10), STYLES["broken"]),
            format_node_list(comparison.missing, None if verbose else 60),
        )
    files = comparison.unreadable if verbose else comparison.unreadable[:FILES_SHOWN]
    for file in files:
        path = one_line(file.path, LONGEST_VALUE)
        page.paragraph(
            file.problem, (padded(tr("unreadable"), 12), "yellow"), f"{path}: ", hang=" " * 12
        )
    if not verbose and len(comparison.unreadable) > FILES_SHOWN:
        others = comparison.unreadable[FILES_SHOWN:]
        page.hint(tr("and {number} more unreadable", number=len(others)))
    if comparison.earlier:
        reports = count_of(comparison.earlier, "report")
        page.hint(tr("Left out: {reports} of other runs.", reports=reports))


def _write_group(
    page: Page, comparison: Comparison, group: Group, verbose: bool, has_room: bool
) -> None:
    nodes = format_node_list(_nodes(comparison, group), None if verbose else page.width - 26)
    verdict = padded(verdict_label(group.verdict), 10), STYLES[group.verdict]
    page.line(verdict, (nodes, "bold"), f"  ({_count(comparison, group.nodes)})")
    runs = _dated_runs(comparison, group)
    for date, path in runs if verbose else runs[:FILES_SHOWN]:
        page.hint(f"  {date}  {one_line(path, LONGEST_VALUE)}")
    shows_details = verbose or has_room
    problems = _problems(group)
    for finding in problems if shows_details else problems[:1]:
        page.paragraph(f"{finding.title} ({finding.id})", "  ")
        if shows_details:
            _write_commands(page, finding)
    if problems[1:] and not shows_details:
        findings = count_of(len(problems) - 1, "more finding")
        page.hint(tr("  and {findings}: add -v", findings=findings))
    differences = list(group.differs.items())
    limit = DIFFERENCES_SHOWN if has_room else DIFFERENCES_SHOWN_WITHOUT_ROOM
    shown = differences if verbose else differences[:limit]
    for key, difference in shown:
        _write_difference(page, key, difference, LONGEST_VALUE if verbose else 120)
    if len(differences) > len(shown):
        page.line(("  | ", "dim"), (more_with_verbose(len(differences) - len(shown)), "dim"))
    if has_room:
        page.gap()


def _write_difference(page: Page, key: str, difference: Difference, longest: int) -> None:
    """A value is never wrapped, because a path can contain spaces."""
    name = one_line(_label(key))
    here, usual = (_shortened(side, longest) for side in _trimmed_values(difference))
    single_line = tr("{name}: {here}; elsewhere: {usual}", name=name, here=here, usual=usual)
    if cells(single_line) + 4 <= page.width:
        page.line(("  | ", "dim"), single_line)
    else:
        page.line(("  | ", "dim"), f"{name}: {here}")
        page.line("      ", tr("elsewhere: {usual}", usual=usual))


def _write_table(page: Page, rows: list[list[str]]) -> None:
    """If a row is too wide, its second value goes on the next line, in the same column."""
    label_width = max(cells(label) for label, _, _ in rows) + 2
    half = (page.width - label_width - 4) // 2
    left_width = max((cells(left) for _, left, _ in rows if cells(left) <= half), default=0)
    for number, (label, left, right) in enumerate(rows):
        left_cell, right_cell = (_styled_cell(text, number == 0) for text in (left, right))
        start = f"  {padded(label, label_width)}"
        if cells(left) <= left_width:
            page.line(start, left_cell, " " * (left_width + 2 - cells(left)), right_cell)
        else:
            page.line(start, left_cell)
            page.line(" " * (label_width + left_width + 4), right_cell)


def _styled_cell(text: str, is_heading: bool) -> tuple[str, str]:
    styles = {label: STYLES[verdict] for verdict, label in VERDICTS.items()}
    return text, "bold" if is_heading else styles.get(text, "")


def _write_pair(page: Page, comparison: Comparison) -> None:
    rows = _pair_rows(comparison)
    _write_table(page, [[one_line(cell, LONGEST_VALUE) for cell in row] for row in rows])
    for group in _baseline_then_worst(comparison):
        for finding in _problems(group):
            page.gap()
            style = STYLES[finding.severity]
            name = f"{one_line(group.nodes[0], LONGEST_VALUE)}: ", style
            page.paragraph(f"{finding.title} ({finding.id})", name, style=style, hang="  ")
            _write_commands(page, finding)


def comparison_markdown(comparison: Comparison) -> str:
    return "\n\n".join(_blocks(comparison)) + "\n"


def _blocks(comparison: Comparison) -> Iterator[str]:
    yield f"### profdoctor compare: {_summary_line(comparison)}"
    if _is_pair(comparison):
        heads, *rows = [[code(cell) for cell in row] for row in _pair_rows(comparison)]
        yield table(heads, rows)
    groups = _baseline_then_worst(comparison)
    for group in groups[:GROUPS_SHOWN]:
        nodes = format_node_list(_nodes(comparison, group), 300)
        yield f"**{verdict_label(group.verdict)}**: {code(nodes)}"
        if runs := _dated_runs(comparison, group):
            yield "\n".join(f"- {date}: {code(path)}" for date, path in runs[:10])
        if group.differs and not _is_pair(comparison):
            rows = [
                [code(_label(key)), *map(code, _trimmed_values(d))]
                for key, d in group.differs.items()
            ]
            yield table(["", tr("Here"), tr("Elsewhere")], rows[:20])
        for finding in _problems(group)[:2]:
            yield from finding_blocks(finding)
        if others := _problems(group)[2:]:
            yield tr("Also: {others}", others=", ".join(code(finding.id) for finding in others))
    if len(groups) > GROUPS_SHOWN:
        yield tr("And {groups}.", groups=count_of(len(groups) - GROUPS_SHOWN, "more group"))
    if comparison.missing:
        yield tr("**Missing**: {nodes}", nodes=code(format_node_list(comparison.missing, 300)))
    for file in comparison.unreadable[:10]:
        yield tr("Unreadable: {path}: {problem}", path=code(file.path), problem=prose(file.problem))


def with_shown_findings(comparison: Comparison, known: Container[str]) -> Comparison:
    groups = [replace(g, findings=shown_findings(g.findings, known)) for g in comparison.groups]
    return replace(comparison, groups=groups)
