"""The answer of `compare`."""

import re
from collections.abc import Collection

import msgspec

from .report import Finding, Verdict


class Difference(msgspec.Struct, frozen=True):
    here: str | None
    baseline: str | None


class Group(msgspec.Struct, frozen=True):
    nodes: list[str]
    verdict: Verdict
    findings: list[Finding]
    differs: dict[str, Difference]
    is_baseline: bool  # the largest healthy group; the largest of all if none is healthy


class Unreadable(msgspec.Struct, frozen=True):
    path: str
    problem: str


class Run(msgspec.Struct, frozen=True):
    """A report whose node has other reports too, or that names no node."""

    node: str | None
    started_at_s: float


class Comparison(msgspec.Struct, frozen=True):
    verdict: Verdict
    groups: list[Group]
    missing: list[str]
    unreadable: list[Unreadable]
    earlier: int  # how many reports were left out because an earlier run wrote them
    runs: dict[str, Run] = {}  # by the names that they have in a group's `nodes`

    def node_of(self, name: str) -> str:
        """The real node name for an entry of a group's `nodes`."""
        run = self.runs.get(name)
        return run.node if run and run.node else name

    def bad_nodes(self, expected: Collection[str]) -> list[str]:
        """The broken and missing nodes, as names that are safe on a scheduler's command line."""
        broken = [self.node_of(n) for g in self.groups if g.verdict == "broken" for n in g.nodes]
        if expected:
            return list(dict.fromkeys(n for n in broken + self.missing if n in expected))
        return list(dict.fromkeys(n for n in broken if re.fullmatch(r"\w[\w.:-]*", n)))

    def exit_code(self, strict: bool = False) -> int:
        severities = {finding.severity for group in self.groups for finding in group.findings}
        if self.verdict == "broken" or (strict and "warning" in severities):
            return 1
        return 3 if self.verdict == "unknown" else 0
