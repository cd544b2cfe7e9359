"""Remedies that change the environment. Their commands and trials are made from `changes`."""

from collections.abc import Callable

from ...cases.case import Case
from ...language import tr
from ...model.report import Remedy
from ...model.trial import Change
from ...text.phrases import default_text
from .shell import command, path_separator


def unset(*variables: str) -> Remedy:
    return _remedy([Change("unset", name) for name in variables])


def set_variable(variable: str, value: str, text: str = "") -> Remedy:
    return _remedy([Change("set", variable, value)], text)


def prepend(variable: str, folder: str, text: str = "") -> Remedy:
    return _remedy([Change("prepend", variable, folder)], text)


def source(script: str, text: str = "") -> Remedy:
    return _remedy([Change("source", value=script)], text)


def _remedy(changes: list[Change], text: str = "") -> Remedy:
    return Remedy(text or default_text(changes), changes=changes)


def start_device_first(text: str) -> Remedy:
    return Remedy(text, changes=[Change("start-device-first")])


def next_step(text: str, *commands: str) -> Remedy:
    """A step that fixes nothing but finds out more. Quote any value that you put in a command."""
    return Remedy(text, list(commands), kind="next")


def run_check(seen: Case, device: str, text: str = "") -> Remedy | None:
    """Suggest `profdoctor check`. None if the device was already tried."""
    text = text or tr(
        "To find the cause, run this on the machine and in the environment that failed:"
    )
    line = command(["profdoctor", "check", "--device", device], seen.host.shell)
    was_tried = seen.is_trial or device in seen.setup.proven
    return None if was_tried else next_step(text, line)


def run_program(seen: Case) -> Remedy | None:
    """Suggest `profdoctor run`, for a log or a trace whose cause may be in the program."""
    text = tr(
        "To see whether the cause is in your program, put `profdoctor run --` before its command:"
    )
    is_watched = seen.is_trial or seen.program
    return None if is_watched else next_step(text, "profdoctor run -- python train.py")


def ranked(*causes: str) -> list[Remedy]:
    """Possible causes, each with its fix, the most likely first."""
    return [Remedy(f"{n}. {cause}", kind="candidate") for n, cause in enumerate(causes, 1)]


def entries(seen: Case, variable: str) -> list[str]:
    """The folders on a search path."""
    value = seen.environment.get(variable, "")
    return [entry for entry in value.split(path_separator(seen.host)) if entry]


def drop(seen: Case, variable: str, unwanted: Callable[[str], bool]) -> Remedy | None:
    """Remove the unwanted entries from a search path. None if it has no such entry."""
    dropped = [entry for entry in entries(seen, variable) if unwanted(entry)]
    kept = [entry for entry in entries(seen, variable) if not unwanted(entry)]
    if not dropped:
        return None
    what = (
        dropped[0]
        if len(dropped) == 1
        else tr("{dropped} and {number} more", dropped=dropped[0], number=len(dropped) - 1)
    )
    value = path_separator(seen.host).join(kept)
    change = Change("set", variable, value) if kept else Change("unset", variable)
    return Remedy(
        tr("Remove {what} from {variable}.", what=what, variable=variable), changes=[change]
    )
