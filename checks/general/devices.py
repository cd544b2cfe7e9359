"""Devices that are missing, unsupported, hidden or busy."""

import re
from collections.abc import Iterator, Mapping

from profdoctor.extend import (
    Backend,
    Finding,
    MachineCase,
    Remedy,
    Trial,
    error,
    install_torch,
    next_step,
    note,
    rule,
    run,
    tr,
    warning,
    words_of,
)

from .endings import error_lines

say = words_of(__name__)

# How libraries report that a device is full or in use, in messages and in names of error codes.
BUSY = re.compile(
    r"out of (device |global )?memory|(?<!launch )out of resources"
    r"|\balloc(ate|ation)? (device )?(memory )?fail|error (\w+ )?memory allocation"
    r"|(fail(ed|s)? to|unable to|cannot|could not) (alloc(ate)?\b|apply for memory)"
    r"|(insufficient|not enough) (free )?(device )?memory"
    r"|busy or unavailable|resources? (are )?busy"
)
HOST_MEMORY = re.compile(r"static tls|\bhost (alloc|memory)|errno 12|cpu ?allocator")


def _check_device(seen: MachineCase, text: str, device: str) -> Remedy:
    return next_step(text, *run(seen, text, "profdoctor", "check", "--device", device).commands)


def _other_accelerators(seen: MachineCase, name: str) -> list[str]:
    """Other accelerators that this torch supports. A device without a backend has only a trial."""
    built = [other for other, found in seen.backends.items() if found.built]
    tried = [trial.backend for trial in seen.trials if trial.outcome not in ("absent", "skipped")]
    return [other for other in dict.fromkeys([*built, *tried]) if other not in ("cpu", name)]


def _install_build_for(seen: MachineCase, name: str, backends: Mapping[str, Backend]) -> Remedy:
    build = backends[name].build if name in backends else None
    if build and build.extension:
        return Remedy(say("install-extension", extension=build.extension))
    if others := _other_accelerators(seen, name):
        return Remedy(say("install-in-new-environment", backend=name, other=others[0]))
    if build and build.variant:
        return install_torch(seen, say("install-build", build=name.upper()), variant=build.variant)
    return Remedy(say("choose-build", backend=name))


def _has_no_activity(name: str, backends: Mapping[str, Backend]) -> bool:
    return name in backends and backends[name].activity is None


@rule("device.not-built", with_backends=True)
def not_built(seen: MachineCase, backends: Mapping[str, Backend]) -> Iterator[Finding]:
    if not seen.torch:
        return
    for name in seen.request.named:
        if name == "cpu" or _has_no_activity(name, backends) or seen.inventory(name).built:
            continue
        trials = seen.trials_of(name)
        is_unseen = all(t.outcome == "absent" and not t.notes.get("device_count") for t in trials)
        files_can_tell = name in backends and backends[name].build
        if is_unseen and (trials or files_can_tell):
            yield error(
                [say("no-support", version=seen.version("torch"), backend=name)],
                [_install_build_for(seen, name, backends)],
                title=say("not-built-title", backend=name),
                explains=[name],
                subject=name,
            )


@rule("device.no-such-index")
def no_such_index(seen: MachineCase) -> Iterator[Finding]:
    for trial in seen.failures():
        if trial.outcome == "absent" and (count := trial.notes.get("device_count")):
            evidence = say("sees-fewer", device=trial.label, count=count)
            remedy = _check_device(seen, say("lower-the-index"), f"{trial.device}:all")
            yield error([evidence], [remedy], explains=[trial.backend])


@rule("device.absent")
def absent(seen: MachineCase) -> Iterator[Finding]:
    for trial in seen.failures():
        if trial.outcome == "absent":
            withheld = tr(seen.inventory(trial.backend).withheld)
            evidence = [say("sees-none", device=trial.label), withheld]
            yield error(evidence, [say("check-driver-and-job")], explains=[trial.backend])


def _as_plain_words(message: str) -> str:
    """OUT_OF_MEMORY and OutOfMemory both become "out of memory"."""
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", message).lower()


def _device_was_busy(trial: Trial) -> bool:
    """A library may abort instead of raising. That counts only before the profiler starts."""
    has_died = trial.outcome in ("crashed", "exited") and trial.stage in ("device", "workload")
    if not (trial.errors or has_died):
        return False
    lines = map(_as_plain_words, error_lines(trial))
    return any(BUSY.search(words) and not HOST_MEMORY.search(words) for words in lines)


@rule("device.busy")
def busy(seen: MachineCase) -> Iterator[Finding]:
    for trial in seen.failures():
        if trial.device != "cpu" and _device_was_busy(trial):
            remedy = say("wait-or-choose-another")
            yield warning(error_lines(trial), [remedy], explains=[trial.backend])


@rule("device.unknown-events")
def unknown_events(seen: MachineCase) -> Iterator[Finding]:
    for trial in seen.failures():
        if trial.notes.get("events_are_unknown") and seen.silence(trial.backend):
            yield warning(seen.silence(trial.backend), [say("read-trace-or-load-plugin")])


@rule("device.no-hardware")
def no_hardware(seen: MachineCase) -> Iterator[Finding]:
    for name, found in seen.backends.items():
        if found.built and not (found.hardware or seen.expects(name) or seen.import_failure()):
            remedy = _check_device(seen, say("check-elsewhere"), found.device)
            yield note([], [remedy], title=say("no-hardware-title", backend=name), subject=name)


@rule("device.no-build", with_backends=True)
def no_build(seen: MachineCase, backends: Mapping[str, Backend]) -> Iterator[Finding]:
    for name, found in seen.backends.items():
        is_unused = found.hardware and not found.built and not seen.expects(name)
        if seen.torch and is_unused and not _has_no_activity(name, backends):
            remedy = _install_build_for(seen, name, backends)
            title = say("no-build-title", backend=name)
            yield note(found.hardware[:1], [remedy], title=title, subject=name)


@rule("device.withheld")
def withheld(seen: MachineCase) -> Iterator[Finding]:
    for name, found in seen.backends.items():
        if found.built and found.hardware and found.withheld and not seen.expects(name):
            reason = tr(found.withheld)
            title = say("hidden-title", backend=name, reason=reason)
            yield note([reason], [say("request-device")], title=title, subject=name)
