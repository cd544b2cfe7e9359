"""The answer of `compare`."""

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


class Comparison(msgspec.Struct, frozen=True):
    verdict: Verdict
    groups: list[Group]
    missing: list[str]
    unreadable: list[Unreadable]
    earlier: int  # reports that were left out, as an earlier run wrote them

    def bad_nodes(self) -> list[str]:
        return [n for g in self.groups if g.verdict == "broken" for n in g.nodes] + self.missing

    def exit_code(self) -> int:
        return 1 if self.verdict == "broken" else 0
