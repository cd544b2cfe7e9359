"""Devices that are missing, unsupported, hidden or busy."""

import re
from collections.abc import Iterator, Mapping

from profdoctor.extend import (
    Backend,
    Finding,
    Remedy,
    Snapshot,
    Trial,
    error,
    install_torch,
    next_step,
    note,
    rule,
    run,
    warning,
)

from .endings import error_lines

INSTALL_PAGE = "https://pytorch.org/get-started/locally/"
# How libraries report that a device is full or in use, in messages and in names of error codes.
BUSY = re.compile(
    r"out of (device |global )?memory|(?<!launch )out of resources"
    r"|\balloc(ate|ation)? (device )?(memory )?fail|error (\w+ )?memory allocation"
    r"|(fail(ed|s)? to|unable to|cannot|could not) (alloc(ate)?\b|apply for memory)"
    r"|(insufficient|not enough) (free )?(device )?memory"
    r"|busy or unavailable|resources? (are )?busy"
)
HOST_MEMORY = re.compile(r"static tls|\bhost (alloc|memory)|errno 12|cpu ?allocator")


def _check_device(seen: Snapshot, text: str, device: str) -> Remedy:
    return next_step(text, *run(seen, text, "profdoctor", "check", "--device", device).commands)


def _other_accelerators(seen: Snapshot, name: str) -> list[str]:
    """Other accelerators that this torch supports. A device without a backend has only a trial."""
    built = [other for other, found in seen.backends.items() if found.built]
    tried = [trial.backend for trial in seen.trials if trial.outcome not in ("absent", "skipped")]
    return [other for other in dict.fromkeys([*built, *tried]) if other not in ("cpu", name)]


def _install_build_for(seen: Snapshot, name: str, backends: Mapping[str, Backend]) -> Remedy:
    build = backends[name].build if name in backends else None
    if build and build.extension:
        return Remedy(f"Install the version of {build.extension} that matches your torch.")
    if others := _other_accelerators(seen, name):
        return Remedy(
            f"To use this device, install a torch for {name} in a new environment: {INSTALL_PAGE} "
            f"In the current environment it would replace the torch for {others[0]}."
        )
    if build and build.variant:
        return install_torch(seen, f"Install torch's {name.upper()} build.", variant=build.variant)
    return Remedy(f"Install a torch for {name}: {INSTALL_PAGE}")


def _has_no_activity(name: str, backends: Mapping[str, Backend]) -> bool:
    return name in backends and backends[name].activity is None


@rule("device.not-built", with_backends=True)
def not_built(seen: Snapshot, backends: Mapping[str, Backend]) -> Iterator[Finding]:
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
                [f"torch {seen.version('torch')} has no {name} support"],
                [_install_build_for(seen, name, backends)],
                title=f"This torch is not built for {name}",
                explains=[name],
                subject=name,
            )


@rule("device.no-such-index")
def no_such_index(seen: Snapshot) -> Iterator[Finding]:
    for trial in seen.failures():
        if trial.outcome == "absent" and (count := trial.notes.get("device_count")):
            remedy = _check_device(
                seen, "Give a lower index, or check all devices.", f"{trial.device}:all"
            )
            yield error(
                [f"{trial.label} was requested, but torch sees only {count}"],
                [remedy],
                explains=[trial.backend],
            )


@rule("device.absent")
def absent(seen: Snapshot) -> Iterator[Finding]:
    for trial in seen.failures():
        if trial.outcome == "absent":
            withheld = seen.inventory(trial.backend).withheld
            remedy = Remedy(
                "Check the driver with the vendor's tool, and check that this job was given the "
                "device."
            )
            yield error(
                [f"torch sees no {trial.label}", withheld], [remedy], explains=[trial.backend]
            )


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
def busy(seen: Snapshot) -> Iterator[Finding]:
    for trial in seen.failures():
        if trial.device != "cpu" and _device_was_busy(trial):
            remedy = Remedy(
                "Try again when the device is free, or choose another with --device TYPE:INDEX."
            )
            yield warning(error_lines(trial), [remedy], explains=[trial.backend])


@rule("device.unknown-events")
def unknown_events(seen: Snapshot) -> Iterator[Finding]:
    for trial in seen.failures():
        if trial.notes.get("events_are_unknown") and seen.silence(trial.backend):
            remedy = Remedy(
                "Look at a trace yourself, or load a plugin with a backend for this device."
            )
            yield warning(seen.silence(trial.backend), [remedy])


@rule("device.no-hardware")
def no_hardware(seen: Snapshot) -> Iterator[Finding]:
    for name, found in seen.backends.items():
        if found.built and not (found.hardware or seen.expects(name) or seen.import_failure()):
            remedy = _check_device(seen, "Run this on a machine that has the device.", found.device)
            yield note(
                [],
                [remedy],
                title=f"torch is built for {name}, but no such hardware was found here",
                subject=name,
            )


@rule("device.no-build", with_backends=True)
def no_build(seen: Snapshot, backends: Mapping[str, Backend]) -> Iterator[Finding]:
    for name, found in seen.backends.items():
        if (
            seen.torch
            and found.hardware
            and not _has_no_activity(name, backends)
            and not found.built
            and not seen.expects(name)
        ):
            title = f"There is {name} hardware here, but this torch is not built for it"
            yield note(
                found.hardware[:1],
                [_install_build_for(seen, name, backends)],
                title=title,
                subject=name,
            )


@rule("device.withheld")
def withheld(seen: Snapshot) -> Iterator[Finding]:
    for name, found in seen.backends.items():
        if found.built and found.hardware and found.withheld and not seen.expects(name):
            remedy = Remedy(
                "If this job needs the device, request it from the scheduler or the container "
                "runtime."
            )
            yield note(
                [found.withheld],
                [remedy],
                title=f"The {name} hardware is hidden: {found.withheld}",
                subject=name,
            )
