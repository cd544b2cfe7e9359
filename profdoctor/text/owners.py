"""Decide which software an incident belongs to, from its frames, words and library names."""

import re
from collections.abc import Iterable, Sequence

from ..language import later, tr
from ..model.incident import Component, Incident, Known, Owner
from ..model.symptoms import Stage
from ..model.system import is_listed
from .frames import is_python, rooted
from .origins import SIGNS_OF_AN_ORIGIN, Origin, by_place, by_settings, place_of
from .patterns import regex

# The code of a model. A failure in there is not the fault of the software that called it.
MODEL_CODE = regex(
    r"/torch/(nn|optim)/|:(forward|backward|generate|\w+_step|_call_impl)$|/signal_handling\.py|:\w*(signal|process)_handler$"
)
LOADER_WORDS = (
    *("cannot open shared", "undefined symbol", "not found (required", "executable stack"),
    *("static TLS", "WinError", "DLL load failed", "not defined in file", "wrong ELF"),
    "failed to map segment",
)
LOADER_ERROR = regex("|".join(map(re.escape, LOADER_WORDS)))
BEFORE_A_CODE = ("code", r"ret\w{0,40}", "result", "error")
LIBRARY = regex(r"(?<![\w+.-])([\w+.-]{1,100}?\.(?:so|dll|pyd))\b")
SYMBOL = regex(r"symbol:? (\w{1,1000})")
# The stage is that of the innermost frame that matches one of these patterns.
STAGES: dict[str, tuple[Stage, str]] = {
    r":(export\w*|save)$|ChromeTraceLogger|::save": ("export", later("exporting the trace")),
    r":(_parse_kineto_results|key_averages|\w*table|events|analyse)$": (
        "reading",
        later("reading the events"),
    ),
    r":_?trace_ready$": ("export", later("running on_trace_ready")),
    r":stop\w*$|disableProfiler|stopTrace|processTrace": ("stop", later("stopping the profiler")),
    r":(start\w*|_?prepare_trace|_start_trace)$|(prepare|enable)Profiler|prepareTrace": (
        "start",
        later("starting the profiler"),
    ),
    r"profiler\.py:__init__$": ("start", later("making the profile")),
}


def owner_of(incident: Incident, known: Sequence[Known]) -> Owner | None:
    """The message counts more than the frames: a tracer's error is raised by torch's code."""
    if incident.kind == "timeout" and not incident.frames:
        return None  # the lines before a timeout do not show its cause
    is_interrupted = incident.text.startswith("KeyboardInterrupt")
    if is_interrupted and not any(re.search(r"/profiler/|_kineto", f) for f in incident.frames):
        return None  # Ctrl-C can interrupt anything, such as an import or a DataLoader
    by_frame, frame, is_sure = _by_frames(incident, known) or (None, "", True)
    by_code, meaning = meaning_of_code(incident.text, known)
    by_message = by_code or _by_library(incident, by_frame, known) or _by_text(incident, known)
    is_sure = is_sure or by_message is not None
    if by_message and _is_only_a_device_error(incident, by_message, by_frame):
        by_message = None
    if by_message and by_frame and by_message.component.kind in ("profiler", "wrapper"):
        by_message = None  # all profilers use those words, but the frame shows which one it is
    found = by_message or by_frame
    if not found:
        return _by_the_lines_before(incident, known)
    component = found.component
    sign = meaning
    if frame and not meaning:
        sign = tr("in {frame}", frame=frame.lstrip("/").removesuffix(":"))
    return Owner(
        tr(component.name),
        component.kind,
        found.backend,
        _stage(incident, component),
        sign,
        tr(component.advice),
        tr(component.repair),
        is_sure,
    )


def signs_of(known: Iterable[Known]) -> set[tuple[str, ...]]:
    """An incident that has an owner has all texts of one of these, a code or a loader's error."""
    signs: set[tuple[str, ...]] = {(sign,) for sign in SIGNS_OF_AN_ORIGIN}
    for component, _ in known:
        libraries = component.libraries if component.kind == "tracer" else ()
        start_of_prefix = re.split(r"[\\[(]", component.log_prefix)[0]
        signs.update((word,) for word in [*component.words, start_of_prefix] if word)
        signs.update(*map(_signs_of_a_pattern, [*component.frames, *libraries]))
    return signs


def _signs_of_a_pattern(pattern: str) -> list[tuple[str, ...]]:
    """A frame's path can be relative, and nearly every traceback has a frame of `<module>`."""
    literal, *others = sorted(re.split(r"[*?:]|\[.*?\]|<module>", pattern), key=len, reverse=True)
    if re.fullmatch(r"/\w{1,3}/", literal):  # many words end like such a short name
        return [(start + literal[1:], *others) for start in "/ \n\"'("]
    return [(literal.removeprefix("/"), *others)]


def _by_the_lines_before(incident: Incident, known: Sequence[Known]) -> Owner | None:
    """Guess the owner of a crash that has no backtrace."""
    if incident.frames:
        return None
    profilers = [each for each in known if each.component.kind in ("profiler", "kineto", "tracer")]
    for line in reversed(incident.before.split("\n")):
        if found := _by_words(line, profilers):
            name, advice = tr(found.component.name), tr(found.component.advice)
            return Owner(
                name, found.component.kind, found.backend, sign=line, advice=advice, is_sure=False
            )
    return None


def _is_only_a_device_error(incident: Incident, found: Known, by_frame: Known | None) -> bool:
    """A device's software reports errors during the whole job. Only those at its start count."""
    if found.component.kind != "stack" or by_frame or LOADER_ERROR.search(incident.text):
        return False
    return any(MODEL_CODE.search(rooted(frame)) for frame in incident.frames)


def _by_frames(incident: Incident, known: Sequence[Known]) -> Origin | None:
    place = place_of(incident)
    for frame in incident.frames:
        if not is_python(frame):
            found = _by_words(frame, known) or _tracer_in(frame, known)
            if found and "??" in frame:  # a later frame of that library may have a name
                named = (f for f in incident.frames if "??" not in f and _tracer_in(f, [found]))
                return Origin(found, next(named, frame))
        else:
            path = rooted(frame)
            found = next((k for k in known if is_listed(path, k.component.frames)), None)
            if not found and frame == place and (origin := by_place(incident, known)):
                return origin
            if not found and MODEL_CODE.search(path):
                break
        if found:
            return Origin(found, frame)
    return None


def _by_text(incident: Incident, known: Sequence[Known]) -> Known | None:
    found = _by_words(incident.text, known)
    if found and found.component.kind != "wrapper":
        return found
    return by_logger(incident.text, known) or by_settings(incident, known)


def by_logger(text: str, known: Iterable[Known]) -> Known | None:
    """The names of source files are often common ones, but the form of the prefix is not."""
    loggers = (each for each in known if each.component.log_prefix)
    return next((each for each in loggers if re.search(each.component.log_prefix, text)), None)


def _by_words(text: str, known: Iterable[Known]) -> Known | None:
    """Prefer a tracer, which Kineto's lines also name. Then prefer the longest word."""
    fitting = [(k, word) for k in known for word in k.component.words if word in text]
    best = max(fitting, key=lambda p: (p[0].component.kind == "tracer", len(p[1])), default=None)
    return best[0] if best else None


def meaning_of_code(text: str, known: Iterable[Known]) -> tuple[Known | None, str]:
    words = re.findall(r"(?<![\w.:/-])\w+", text) + re.findall(r":(\w+)\b(?![.:])", text)
    for each in known:
        for word in words:
            if word in each.component.codes and _is_used_as_a_code(word, text):
                return each, tr(
                    "{word} means: {code}", word=word, code=tr(each.component.codes[word])
                )
    return None, ""


def _is_used_as_a_code(word: str, text: str) -> bool:
    """A plain number counts only after a word such as `code` or `error`."""
    if not word.isdigit():
        return True
    return bool(re.search(rf"(?i)({'|'.join(BEFORE_A_CODE)})( is)?\W{{0,4}}{word}", text))


def _tracer_in(frame: str, known: Iterable[Known]) -> Known | None:
    tracers = [each for each in known if each.component.kind == "tracer"]
    return _owner_of_a_name(LIBRARY.findall(frame), tracers, "libraries")


def _by_library(incident: Incident, by_frame: Known | None, known: Sequence[Known]) -> Known | None:
    """A missing symbol is the fault of the library that should have it."""
    if not LOADER_ERROR.search(incident.text):
        return None
    is_foreign = by_frame is None and bool(incident.frames)
    candidates = [each for each in known if not (each.component.is_shared and is_foreign)]
    names = [*LIBRARY.findall(incident.text), *re.findall(r"(?<!\S)/\S{1,400}\.so", incident.text)]
    by_file = _owner_of_a_name(names, candidates, "libraries")
    if by_file is None and by_frame is None:  # an unknown library, which may need a shared one
        candidates = [each for each in candidates if not each.component.is_shared]
    by_symbol = _owner_of_a_name(SYMBOL.findall(incident.text), candidates, "symbols")
    # A library that cannot find a symbol of torch was built for another torch, so that library must
    # be replaced.
    is_torch_symbol = by_symbol is not None and by_symbol.backend == "cpu"
    return (by_file or by_frame) if is_torch_symbol else (by_symbol or by_file)


def _owner_of_a_name(names: list[str], known: Sequence[Known], attribute: str) -> Known | None:
    for name in names:
        for each in known:
            if is_listed(name, getattr(each.component, attribute)):
                return each
    return None


def _stage(incident: Incident, component: Component) -> str:
    if component.kind == "viewer":
        return tr("opening a trace")
    if component.kind == "stack":
        own = [f for f in incident.frames if is_listed(rooted(f), component.frames)]
        if own and not own[0].endswith((":<module>", ":")):
            return tr("starting the device")
        is_loading = LOADER_ERROR.search(incident.text) or "No module" in incident.text
        return tr("being loaded") if own or is_loading else ""
    return tr(stage_in(incident.frames)[1])


def stage_in(frames: Sequence[str]) -> tuple[Stage | None, str]:
    """With the words for it."""
    for frame in frames:
        for pattern, stage in STAGES.items():
            if re.search(pattern, frame):
                return stage
    return None, ""
