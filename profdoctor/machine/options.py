"""The options of one run of `profdoctor check`."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ..errors import UsageError
from ..language import tr
from ..model.program import Profile

ALL = -1  # as a device index


@dataclass(frozen=True)
class Options:
    python: str | None = None
    devices: Sequence[str] = ()
    quick: bool = False
    features: bool = False
    try_fixes: bool = True
    timeout_s: float | None = None  # None for a limit that grows with the work
    ignore: Sequence[str] = ()
    cells: Collection[str] = ()  # the cells to try even if `features` is false
    environment: Mapping[str, str] | None = None  # replaces this process's environment
    waits_for_turn: bool = False  # another task may run the trials, so do not import torch early
    failed_profiles: Sequence[Profile] = ()  # of a watched program; their options are tried

    def __post_init__(self) -> None:
        if self.timeout_s is not None and not (
            math.isfinite(self.timeout_s) and self.timeout_s > 0
        ):
            raise UsageError(
                tr(
                    "the timeout must be a positive number, not {value}",
                    value=self.timeout_s,
                )
            )
        if self.quick and self.features:
            raise UsageError(
                tr("--features needs trials, but --quick runs none; remove one of the two")
            )
        self.named_devices()  # raises UsageError for a malformed device

    def named_devices(self) -> dict[str, list[int]]:
        named: dict[str, list[int]] = {}
        for text in self.devices:
            parts = re.fullmatch(r"([a-z][a-z0-9_]*)(?::(\d{1,4}|all))?", text.strip().lower())
            if not parts:
                raise UsageError(
                    tr("a device must be TYPE, TYPE:INDEX or TYPE:all, not {text!r}", text=text)
                )
            device, index = parts.groups(default="0")
            named.setdefault(device, []).append(ALL if index == "all" else int(index))
        return named
