"""Hook torch's profilers. A vendor's watcher.py hooks its profiler with the same methods."""

from __future__ import annotations

import functools
import importlib
import os
import sys
import threading
from itertools import product
from multiprocessing.process import BaseProcess
from subprocess import Popen
from threading import current_thread
from traceback import walk_stack, walk_tb
from types import FunctionType
from typing import TYPE_CHECKING, Any, Callable

from . import devices, native_threads, system, threads, torch_state, workers
from .boot import Original, Watch
from .errors import describe_error
from .objects import Kind, Objects
from .records import EXPERIMENTAL, OPTIONS, PLAN
from .registry import Registry
from .remains import Remains, remains_of_torch
from .settings import available_options, device_of, filtered_out, is_configured, is_on, schedule_of
from .wrapping import Call, Step, Wrapper

if TYPE_CHECKING:
    from .record.recorder import Recorder

VENDOR_PREFIX = "vendor_"
TOGGLE = "toggle_collection_dynamic"


class Hooks(Wrapper):
    def __init__(self, registry: Registry) -> None:
        super().__init__(registry)
        self.recorder: Recorder | None = None
        self.objects = Objects(registry)

    def follow_constructor(
        self, cls: type, describe: Step, read_remains: Callable[[Any], Remains]
    ) -> None:
        self.objects.kinds[cls] = Kind(describe, read_remains)
        package = cls.__module__.partition(".")[0]

        def add(profiler: Any) -> None:
            if not self.registry.is_followed(profiler):  # a subclass may have added it
                self.registry.add(profiler, package)

        self.follow(cls, "__init__", "constructor", after=describe)
        self.call_before(cls, "__init__", add)

    def _adopt_at(self, cls: type, start: str) -> None:
        if self.registry.watch.is_attached:
            self.call_before(cls, start, self.objects.adopt_at_its_start)

    def follow_start_and_stop(self, cls: type) -> None:
        def stopped(call: Call) -> None:
            call.follower.stopped()
            call.follower.record.schedule = schedule_of(call.profiler)  # Lightning may replace it

        def starting(call: Call) -> None:
            self._make_room_for(call)
            call.follower.started()

        self.follow(cls, "start", "start", starting, lambda call: call.follower.steps_go_on())
        self._adopt_at(cls, "start")
        self.follow(cls, "stop", "stop", after=stopped)
        if hasattr(cls, "__exit__"):
            self.follow(
                cls, "__exit__", "stop", lambda call: call.follower.left_by(_first_argument(call))
            )

    def follow_windows(self, cls: type, prepare: str, start: str) -> None:
        def preparing(call: Call) -> None:
            self._make_room_for(call)
            self.registry.preparing(call.follower)

        self.follow(cls, prepare, "start", preparing, lambda call: call.follower.steps_go_on())
        self.follow(
            cls, start, "start", lambda c: c.follower.opening(), lambda c: c.follower.opened()
        )

    def _make_room_for(self, call: Call) -> None:
        if self.recorder and not call.follower.record.take:
            self.recorder.step_aside(is_for_good=call.follower.files is not None)

    def follow_handler(self, cls: type, after: Step | None = None) -> None:
        def note_handler(call: Call) -> None:
            if call.profiler.on_trace_ready is not None:
                call.follower.calling_handler()

        self.follow(cls, "_trace_ready", "handler", note_handler, after)

    def follow_exports(self, cls: type) -> None:
        self.follow(
            cls,
            "export_chrome_trace",
            "export",
            _if_direct(lambda call: call.follower.exporting(_first_argument(call))),
            _if_direct(lambda call: call.follower.exported()),
        )
        self.follow(
            cls,
            "export_stacks",
            "export_stacks",
            _if_direct(lambda call: call.follower.reading()),
            _if_direct(lambda call: call.follower.exported_stacks(_first_argument(call))),
        )

    def follow_toggle(self, cls: type) -> None:
        if hasattr(cls, TOGGLE):
            self.follow(cls, TOGGLE, "toggle", _note_toggle)

    def describe(self, call: Call, activities: Any, actions: type) -> None:
        """Record the profile's settings. `actions` is the enum that its schedule must return."""
        record, profiler = call.follower.record, call.profiler
        names = {activity.name for activity in activities}
        record.activities = sorted(names, key=lambda name: (name != "CPU", name))
        record.has_default_activities = call.arguments.get("activities") is None
        record.filtered_out = filtered_out(getattr(profiler, "activity_filters", None) or {})
        record.options = [name for name in OPTIONS if is_on(name, call)]
        config = getattr(profiler, "experimental_config", None)
        record.options += [name for name in EXPERIMENTAL if is_configured(name, config)]
        record.schedule = schedule_of(profiler)
        action = getattr(profiler, "current_action", None)
        if record.schedule is not None and not isinstance(action, actions):
            record.foreign_action = f"{type(action).__module__}.{type(action).__name__}"

    def hook_torch(self, module: Any) -> None:
        """Take what is needed from torch now, before the program can mock it."""
        devices.find()
        torch_state.find_library(module)
        self.registry.workers.has_imported_torch()

    def hook_dynamo(self, module: Any) -> None:
        if self.recorder:
            self.recorder.hook_dynamo(module)

    def hook_autograd(self, module: Any) -> None:
        """Hook the autograd profile.

        torch.profiler creates one for each cycle, and older programs use one directly.
        """
        cls = module.profile

        def describe(call: Call) -> None:
            profiler, record = call.profiler, call.follower.record
            if _is_direct(call) and profiler.enabled:
                self.describe(call, profiler.kineto_activities, object)
                record.has_default_activities = False
                record.device = device_of(profiler, record.activities)

        def closing(call: Call) -> None:
            if call.profiler.enabled:
                call.follower.closing()

        def closed(call: Call) -> None:
            if call.profiler.enabled:
                call.follower.closed()
                if _is_direct(call):
                    call.follower.stopped()

        self.objects.kinds[cls] = Kind(describe, remains_of_torch)
        self.follow(cls, "__init__", "constructor", after=describe)
        self.call_before(cls, "__init__", self._add_autograd_profile)
        self._adopt_at(cls, "__enter__")
        self.follow_windows(cls, "_prepare_trace", "_start_trace")
        self.follow(cls, "__exit__", "stop", closing, closed)
        self.follow(cls, "_parse_kineto_results", "read", None, _count_events)
        self.follow_exports(cls)
        for name in ("key_averages", "table"):
            self.follow(cls, name, "read", _if_direct(lambda call: call.follower.reading()))
        self.follow_toggle(cls)
        for markers in (module.emit_nvtx, module.emit_itt):
            self.call_before(markers, "__enter__", self._note_markers)
        self._follow_threads_and_processes()

    def _add_autograd_profile(self, profiler: Any) -> None:
        profile = _preparing_profile()
        if profile is None:
            self.registry.add(profiler, "torch")
            return
        if self.recorder and not self.registry.is_followed(profile):
            self.recorder.step_aside(is_for_good=True)  # it is older than the watcher
        self.registry.remove_part(profile.profiler)
        self.registry.add_part(profiler, profile)

    def _follow_threads_and_processes(self) -> None:
        self.call_around(
            BaseProcess,
            "start",
            lambda process: workers.is_a_helper(process) and process,
            self.registry.workers.note_helper,
        )
        self.call_before(BaseProcess, "_bootstrap", lambda _: self.registry.workers.begins())
        for kind, name in product((BaseProcess, Popen), ("terminate", "kill")):
            if isinstance(getattr(kind, name, None), FunctionType):  # Popen may be a mock
                self.call_before(kind, name, self._before_a_kill)
        # This method runs in the new thread, from its start to its end.
        self.call_around(
            threading.Thread, "_bootstrap_inner", threads.note_start, self._thread_ends
        )
        at_its_end = functools.partial(self.call_safely, self._thread_ends)
        native_threads.follow_raw_threads(self.registry.watch, self.patches, at_its_end)

    def hook_profiler(self, module: Any) -> None:
        base, full = module._KinetoProfile, module.profile
        offers = available_options(full)

        def describe(call: Call) -> None:
            self.describe(call, call.profiler.activities, module.ProfilerAction)
            record = call.follower.record
            record.device, record.offers = device_of(call.profiler, record.activities), offers

        for cls in (base, full):
            self.follow_constructor(cls, describe, remains_of_torch)
            self.follow_start_and_stop(cls)
        self.call_before(base, "prepare_trace", self._ends_its_wait)
        self.follow_handler(full)
        self.follow_exports(base)
        if hasattr(base, "export_memory_timeline"):
            self.follow(
                base, "export_memory_timeline", "read", lambda c: c.follower.exporting_memory()
            )
        for name in ("events", "key_averages"):
            self.follow(base, name, "read", lambda call: call.follower.reading())

    def _ends_its_wait(self, profiler: Any) -> None:
        """torch then imports its compiler, which must not count as time of the steps."""
        if follower := self.registry.find(profiler):
            follower.read_step_from(profiler)
            follower.has_waited()

    def _note_markers(self, markers: Any) -> None:
        if markers.enabled and self.recorder:
            self.recorder.step_aside(is_for_good=True)
        if markers.enabled and not self.registry.files.process.uses_markers:
            self.registry.files.process.uses_markers = True
            self.registry.files.save_process()

    def _before_a_kill(self, child: Any) -> None:
        if any(follower.record.state == "recording" for follower in self.registry.followers()):
            self.registry.workers.before_a_kill(child)

    def _thread_ends(self, thread: threads.AnyThread) -> None:
        native_threads.note_the_end()
        if self.recorder:
            self.recorder.thread_ends()
        for follower in self.registry.followers():
            if follower.record.state == "recording":
                follower.thread_ends(thread)

    def follow_thread_opt_in(self, cls: type, name: str) -> None:
        """A thread that calls this class method is recorded too."""
        if name in vars(cls):
            self.call_before(cls, name, lambda _: threads.excused.add(current_thread()))


def _note_toggle(call: Call) -> None:
    call.follower.toggled(_first_argument(call), call.arguments.get("activities"))


def _first_argument(call: Call) -> Any:
    """Return the call's first argument, whose name differs between releases."""
    for name in ("path", "output_path", "enabled"):
        if name in call.arguments:
            return call.arguments[name]
    return next(iter(call.arguments.values()), None)


def _count_events(call: Call) -> None:
    call.follower.parsed(call.result)


def _is_direct(call: Call) -> bool:
    """Whether the program calls this object directly, and not through the profile that owns it."""
    return call.follower.owner_id == id(call.profiler)


def _if_direct(step: Step) -> Step:
    return lambda call: step(call) if _is_direct(call) else None


def _preparing_profile() -> Any:
    """Return the torch.profiler profile whose `prepare_trace` called the running constructor."""
    for frame, _ in walk_stack(Original.frame()):
        is_in_torch = frame.f_globals.get("__name__") == "torch.profiler.profiler"
        if is_in_torch and frame.f_code.co_name == "prepare_trace":
            return frame.f_locals["self"]
    return None


@functools.lru_cache(maxsize=None)
def hooks_of(watch: Watch) -> Hooks:
    return Hooks(Registry(watch))


def start(watch: Watch) -> dict[str, Callable[[Any], None]]:
    """Return the function to call on each module after it is loaded, by the module's name."""
    hooks = hooks_of(watch)
    by_module: dict[str, Callable[[Hooks, Any], None]] = {
        "torch": Hooks.hook_torch,
        "torch.autograd.profiler": Hooks.hook_autograd,
        "torch.profiler.profiler": Hooks.hook_profiler,
    }
    if system.is_a_file(os.path.join(watch.folder, PLAN)):
        by_module["torch"] = functools.partial(_hook_torch_and_record, watch)
        by_module["torch._dynamo.symbolic_convert"] = Hooks.hook_dynamo
    for file in Original.listdir(os.path.join(watch.folder, "watcher")):
        if file.startswith(VENDOR_PREFIX):
            by_module.update(importlib.import_module("." + file[:-3], __package__).HOOKS)
    return {
        name: functools.partial(hooks.call_safely, hook, hooks) for name, hook in by_module.items()
    }


def _hook_torch_and_record(watch: Watch, hooks: Hooks, torch: Any) -> None:
    from .record.start import start_recorder

    hooks.hook_torch(torch)
    has_room = not (watch.had_torch and hooks.objects.is_any_running())
    hooks.recorder = start_recorder(watch, hooks, torch, has_room)
    if tracer := sys.modules.get("torch._dynamo.symbolic_convert"):  # an extension has imported it
        hooks.hook_dynamo(tracer)


def at_the_end(watch: Watch, uncaught: BaseException | None) -> None:
    hooks = hooks_of(watch)
    if hooks.recorder:
        hooks.recorder.at_the_end()
    registry = hooks.registry
    registry.workers.ends()
    if not (uncaught or registry.followers()):
        return
    process = registry.files.process
    if uncaught:
        is_at_import = any(
            frame.f_code.co_name == "<module>" and "torch" in str(frame.f_globals.get("__name__"))
            for frame, _ in walk_tb(uncaught.__traceback__)
        )
        if is_at_import:  # a failed import can leave variables that it has set
            process.environment = watch.environment_before_torch
        process.uncaught = describe_error(uncaught, "import" if is_at_import else "")
    if registry.last_used:
        registry.last_used.record.followed_by = process.uncaught
    if watch.is_attached:
        hooks.call_safely(hooks.objects.count_if_none_was_used)
    for follower in registry.followers():
        follower.skips_measuring = False
        follower.read_step_from(None)
        follower.save()
    process.saw_exit = True
    registry.files.save_process()
