"""Advice about the options of a profile."""

from collections.abc import Sequence

from msgspec.structs import replace

from ...cases.case import Case
from ...cases.kinds import ProfileCase
from ...language import tr
from ...model.report import Remedy
from ...model.trial import Change
from ...text.phrases import ending_of, list_of
from .recording import without_options

COSTLY = ("with_stack", "with_modules", "record_shapes", "profile_memory")


def turn_off(seen: Case, *options: str) -> Remedy | None:
    """Name only the options that are on. Where that is not known, the advice says "if".

    Without `options`, it is about all that cost time and memory.
    """
    options = options or COSTLY
    if seen.is_trial:
        return None  # a plain trial has no option on
    if seen.profile is None:
        return Remedy(tr("If {options} is on, turn it off.", options=list_of(options, "or")))
    are_on = tuple(option for option in options if option in seen.profile.options)
    if seen.profile.take:
        return without_options(seen, are_on)
    return _turning_off(are_on) if are_on else None


def tried_without(seen: ProfileCase) -> list[Remedy]:
    """The smallest changes of the profile's options with which a trial passed."""
    return [
        replace(
            _turning_off(seen.tried.turned_off_in(fix)), proof="verified", result=ending_of(fix)
        )
        for fix in seen.tried.fixes
    ]


def _turning_off(options: Sequence[str]) -> Remedy:
    changes = [Change("turn-off", option) for option in options]
    return Remedy(tr("Turn {options} off.", options=list_of(options)), changes=changes)
