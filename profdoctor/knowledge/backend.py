"""A backend: how to find one kind of device, profile it, and read its traces."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..cases.case import Case
from ..model.codes import CodeTable
from ..model.incident import Component
from ..model.system import Inventory
from ..model.trace import Event, EventRole, LossPattern, Trace
from ..model.trial import TORCH_PROFILER, Trial
from .machine import Machine


def is_kineto_kernel(event: Event) -> bool:
    return event.category == "kernel"


def role_of_call(name: str) -> EventRole | None:
    """For a call of a device's runtime. Vendors name these alike."""
    if re.search(r"Begin(Graph)?Capture|CaptureBegin", name):
        return "capture-start"
    if re.search(r"End(Graph)?Capture|CaptureEnd", name):
        return "capture-end"
    if "GraphLaunch" in name:
        return "graph-launch"
    return "launch" if re.search(r"Launch\w*Kernel|KernelLaunch", name) else None


@dataclass(frozen=True, kw_only=True)
class Build:
    """The torch that a device needs."""

    variant: str = ""  # the name of its index at download.pytorch.org, if it has only one
    extension: str = ""  # a package of the same version as torch, which adds the device
    is_default: bool = False  # a plain `pip install torch` gives it


@dataclass(frozen=True, kw_only=True)
class Backend:
    name: str  # the first part of its checks' ids
    device: str  # the device type, as torch names it
    activity: str | None = "PrivateUse1"  # its member of ProfilerActivity; None if it has none

    # The inventory, made in profdoctor's own process. Names may contain shell-style wildcards.
    inventory: Callable[[Machine], Inventory] = lambda machine: Inventory()
    build: Build | None = None  # given only if the inventory can tell `built` from the files
    variables: Sequence[str] = ()
    packages: Sequence[str] = ()
    libraries: Sequence[str] = ()
    tools: Sequence[str] = ()  # programs whose `--version` goes into the report
    masks: Sequence[str] = ()  # variables that choose the visible devices; never changed by us
    tracer_variables: Sequence[str] = ()  # set by its runtime, and harmful to a child's profile

    # The trial, which runs in the target.
    probe: Path | None = None  # a file with one subclass of profdoctor.probe.Probe
    trial_environment: Mapping[str, str] = field(default_factory=dict)  # logging only
    log_files: str = ""  # a pattern under `{folder}`, which trial_environment's values may use
    try_cold: bool = False  # also start the profiler before the device
    features: Sequence[str] = ()  # its own cells, beside the general ones
    questions: Callable[[Case], Mapping[str, Mapping[str, Any]]] = lambda seen: {}
    # Where its build cannot profile the CPU alone: a trial whose operators show that the CPU works.
    cpu_proof: Callable[[Case], Trial | None] = lambda seen: None

    # For `record`: a file with `open_profile` and `export`, if torch's profiler does not serve.
    recorder: Path | None = None

    # Reading its traces. With no `is_kernel`, a trial without kernels is unknown, not broken.
    is_kernel: Callable[[Event], bool] | None = is_kineto_kernel
    is_copy: Callable[[Event], bool] = lambda event: False  # never counted as a kernel
    is_launch: Callable[[Event], bool] = lambda event: False
    # It is asked when a name first appears, before the trace's vendor or `lane` may be known.
    role_of: Callable[[Event], EventRole | None] = lambda event: None
    link: str = "correlation"  # the key of `args` that joins a launch to its tasks
    queue: str = "stream"  # the key of `args` that names the queue of a launch or a task
    has_serial_streams: bool = False  # a kernel never starts before the previous one has ended
    has_shared_lanes: bool = False  # a lane can be a hardware queue, with work of several streams
    can_be_paused: bool = False  # toggle_collection_dynamic() turns its tracer off
    # Whether its tracer may record the launches of a graph's capture, and not the capture itself.
    may_hide_captures: Callable[[Trace], bool] = lambda trace: False
    task_number: str = ""  # the key of `args` that counts the tasks of a stream, if there is one
    telling_args: Sequence[str] = ()  # other keys of `args` that its functions here read
    # Its own causes of lost kernels, each with its fix, the likeliest first.
    loss_causes: Callable[[Trace, LossPattern], Sequence[str]] = lambda trace, pattern: ()
    owns_trace: Callable[[Collection[str], Sequence[Event]], bool] = lambda keys, events: False
    read_folder: Callable[[Path], tuple[Path, dict[str, Any]] | None] = lambda folder: None
    read_file: Callable[[Path], Trace | None] = lambda path: None  # one that is not JSON
    components: Sequence[Component] = ()  # its software, to tell whose a failure is
    codes: Sequence[CodeTable] = ()  # the result codes of that software
    foreign_words: Sequence[str] = ()  # a line with one is from another framework's profiler
    # The packages or products whose versions a log may state, by the names that it may use.
    log_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # For a package that entries name: another one with the same code and the same releases.
    other_names: Mapping[str, str] = field(default_factory=dict)
    # Its software that is no Python package, by the names that entries use. Empty means unknown.
    component_versions: Callable[[Case], Mapping[str, str]] = lambda seen: {}
    # For `known`: the versions that follow from others, such as that of the tracer that torch pins.
    # An empty one is unknown.
    comes_with: Callable[[Mapping[str, str]], Mapping[str, str]] = lambda versions: {}


def unknown_backend(device: str) -> Backend:
    """For a device type that torch reports and no plugin knows."""
    return Backend(name=device, device=device, is_kernel=None)


def has_own_profiler(backend: Backend) -> bool:
    return TORCH_PROFILER in backend.features
