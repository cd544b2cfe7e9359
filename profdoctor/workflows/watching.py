"""Watch a part of this process, as `run` watches a program."""

import contextlib
import dataclasses
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..errors import UsageError
from ..knowledge.catalogue import Catalogue
from ..language import tr
from ..model.program import Profile, Scope
from ..model.report import Report
from ..program.attachment import Attachment, ending_now
from ..program.folder import watch_folder
from ..program.observer import Observer
from ..program.snapshot import Observed, unwatched
from .run import FollowUp, Trials

COMMAND = ["python"]  # the arguments of this process say nothing about a part of it
ACCEPTED = "a path, a binary file, a list of those, or a stopped profile"


class WatchedPart:
    """It begins when it is made. End it with `observe` or `discard`."""

    def __init__(
        self,
        scope: Scope,
        catalogue: Catalogue,
        make_observer: Callable[[Path, Sequence[str], Catalogue], Observer] = Observer,
    ) -> None:
        self._scope, self._catalogue = scope, catalogue
        self.attachment: Attachment | None = None
        self._obstacle = ""
        with contextlib.ExitStack() as stack:
            try:
                folder = stack.enter_context(watch_folder())
                self._observer = make_observer(folder, COMMAND, catalogue)
                self.attachment = Attachment(folder, hides_its_path=scope == "test")
            except OSError as error:
                self._obstacle = tr(
                    "no temporary folder can be written: {why}",
                    why=error.strerror or error,
                )
            self._clean_up = stack.pop_all()

    def discard(self) -> None:
        with self._clean_up:
            if self.attachment:
                self.attachment.detach()

    def observe(self, error: BaseException | None = None) -> Observed:
        """`error` is the exception that has ended the part."""
        with self._clean_up:
            if self.attachment:
                ending = self.attachment.finish(error)
                observed = self._observer.finish(ending, lambda size: True)
            else:
                observed = unwatched(COMMAND, ending_now(error), self._catalogue, self._obstacle)
        program = observed.seen.program
        assert program
        profiles = [_as_it_stands(each, self._scope) for each in program.profiles]
        program = replace(program, scope=self._scope, profiles=profiles, still_running=0)
        return dataclasses.replace(observed, seen=replace(observed.seen, program=program))


def _as_it_stands(profile: Profile, scope: Scope) -> Profile:
    """A later cell, or the end of a test's fixture, may still stop a profile."""
    may_go_on = scope in ("cell", "test") and profile.state in ("started", "recording")
    is_running = may_go_on and profile.process == "exited"
    return replace(profile, process="running") if is_running else profile


def observe_object(profile: Any, catalogue: Catalogue) -> Observed:
    wrong_type = UsageError(f"explain() takes {ACCEPTED}, and not a {type(profile).__name__}")
    if "torch.profiler.profiler" not in sys.modules:
        raise wrong_type
    part = WatchedPart("object", catalogue)
    try:
        if part.attachment:
            objects = part.attachment.objects
            remains = objects.remains_of(profile)
            if remains is None:
                raise wrong_type
            if remains.is_running:
                raise UsageError(
                    "this profile is still running. Call explain() after its `with` block, "
                    "or after stop()."
                )
            if not remains.was_started:
                raise UsageError(
                    "this profile was never started, or its start has failed. "
                    "To test the profiler, call profdoctor.check()."
                )
            objects.adopt_stopped(profile, remains)
    except BaseException:
        part.discard()
        raise
    return part.observe()


def report_on(
    observed: Observed,
    catalogue: Catalogue,
    ignore: Sequence[str] = (),
    may_try: bool = True,
    trials: Trials | None = None,
) -> Report:
    """With `trials`, a trial that was run for an earlier report is not run again."""
    follow_up = FollowUp(observed, catalogue, ignore, None, None, trials)
    with follow_up.with_trial(may_try, lambda text: None) as seen:
        return follow_up.report(seen)
