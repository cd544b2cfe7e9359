"""Name the package whose profiling code, flags or settings a failure concerns.

Frameworks copy each other's names, so only a path or a package's name shows whose they are.
"""

import re
import string
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..language import tr
from ..model.incident import Incident, Known
from ..model.system import is_listed
from .frames import is_python, rooted
from .patterns import Form, regex

# Code that only reports the mistakes of its caller: Python's library, and parsers of settings.
_SERVES_ITS_CALLER = regex(
    r"/(?:lib(?:64)?/python3[.\d]*t?|Lib|omegaconf|hydra|pydantic|tyro|jsonargparse|click|dacite)/"
    r"|/(?:hf_)?argparser?\.py:"
)
_PROFILER_CODE = regex(r"profiler|torch_profil")
_PROFILING_CODE = regex(r"[/_]profil(?:e|ing)(?:_utils?)?(?:/|\.py:)|:_?(?:start|stop)_profil")
_PACKAGE = regex(r"([a-z]\w+)/")
_USUAL_FOLDERS = regex(
    r"(?:src|lib|app|(?:util|tool|script|test|example|benchmark|model|callback)s?|profil\w*)/"
)
_NAME = regex(r"(?<![\w/.-])[A-Za-z]\w*(?![\w/-])")
# Words that mean a profiler in a framework's message, though not in any program's.
_HINT = Form(
    r"(?<![\w/-])(?!\w*(?i:memory_?profil))(?<!memory )"
    r"(?:\w*profiler|\w*[a-z]Profiler|--[\w-]*profil)",
    ["profiler", "-profil", *(f"{letter}Profiler" for letter in string.ascii_lowercase)],
)
SIGNS_OF_AN_ORIGIN = (*_HINT.signs, "/profil", "_profil")
# A message may print all settings, or the whole command, whichever of them is at fault.
_WITH_A_VALUE = regex(r"""(?<![\w.])[\w.]+(?:=|['"]: )(?:[A-Z]\w*\()?|(?i:command)\W{1,4}.*""")


class Origin(NamedTuple):
    known: Known
    frame: str = ""
    is_sure: bool = True  # false if nothing shows that the package uses torch


def by_place(incident: Incident, known: Sequence[Known]) -> Origin | None:
    """Only the innermost frame counts, as the frames of a profiler surround the profiled work."""
    frame = place_of(incident)
    package = _package_of(frame, known)
    if not package or _is_a_look_alike(rooted(frame), known):
        return None
    inside = frame[frame.index(package) :]
    is_a_framework = _is_a_framework(package, known)
    uses_torch = is_a_framework or "torch" in " ".join([incident.text, *incident.frames])
    if _PROFILER_CODE.search(inside) or (is_a_framework and _PROFILING_CODE.search(inside)):
        owner = _profiling_of(package, known)
        return Origin(owner, frame, uses_torch) if owner else None
    return None


def by_settings(incident: Incident, known: Sequence[Known]) -> Known | None:
    """By a flag, a key or a class in the message."""
    by_word, has_a_hint, named, names_a_look_alike = marks_in(incident.text, known)
    frame = place_of(incident)
    if names_a_look_alike or _is_a_look_alike(rooted(frame), known):
        return None
    package = named or _package_of(frame, known)
    if by_word:
        return _profiling_of(package, known) if package else by_word
    return _profiling_of(package, known) if has_a_hint and _is_a_framework(package, known) else None


def marks_in(text: str, known: Sequence[Known]) -> tuple[Known | None, bool, str, bool]:
    """All in a message that `by_settings` depends on."""
    subject = _WITH_A_VALUE.sub(_only_a_flag, text)
    words = [(each, word) for each in _wrappers(known) for word in each.component.words]
    fitting = [pair for pair in words if pair[1] in subject]
    by_word = max(fitting, key=lambda pair: len(pair[1]))[0] if fitting else None
    has_a_hint = bool(_HINT.search(subject))
    names = [name.lower() for name in _NAME.findall(subject)] if by_word or has_a_hint else []
    named = next((name for name in names if _is_a_framework(name, known)), "")
    return by_word, has_a_hint, named, any(_is_a_look_alike(f"/{n}/", known) for n in names)


def _only_a_flag(setting: re.Match[str]) -> str:
    """A flag with a value is kept, since a parser quotes those that it rejects."""
    is_a_flag = setting.string.endswith("-", 0, setting.start()) and setting[0].endswith("=")
    return setting[0] if is_a_flag else " "


def place_of(incident: Incident) -> str:
    """The innermost Python frame that can be at fault."""
    frames = filter(is_python, incident.frames)
    return next((frame for frame in frames if not _SERVES_ITS_CALLER.search(rooted(frame))), "")


def _package_of(frame: str, known: Sequence[Known]) -> str:
    """An installed package starts the path. In a clone, only a known name shows where one is."""
    first = _PACKAGE.match(frame)
    if first and not _USUAL_FOLDERS.match(frame):
        return first[1]
    return next((part for part in frame.split("/")[:-1] if _is_a_framework(part, known)), "")


def _profiling_of(package: str, known: Sequence[Known]) -> Known | None:
    """Its own component, or else the one for all other packages, under this package's name."""
    for component, backend in _wrappers(known):
        if component.name_with_package:
            name = tr(component.name_with_package, package=package)
            return Known(replace(component, name=name), backend)
        if is_listed(package, component.packages):
            return Known(component, backend)
    return None


def _wrappers(known: Sequence[Known]) -> list[Known]:
    return [each for each in known if each.component.kind == "wrapper"]


def _is_a_framework(package: str, known: Sequence[Known]) -> bool:
    return any(is_listed(package, k.component.packages) for k in known if k.component.packages)


def _is_a_look_alike(frame: str, known: Sequence[Known]) -> bool:
    return any(is_listed(frame, k.component.look_alikes) for k in known if k.component.look_alikes)
