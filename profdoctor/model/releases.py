"""The releases of a package or a component that have a fault."""

from typing import Literal

import msgspec

System = Literal["Linux", "Windows", "Darwin"]


class Affected(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Only `introduced` makes a range. Releases between those of `seen_bad` are not known."""

    name: str
    introduced: str = ""
    fixed_in: str = ""
    seen_bad: list[str] = []  # each may end in .*
    seen_good: list[str] = []
    system: System | None = None
    detail: str = ""  # what is special about these releases, for the evidence
