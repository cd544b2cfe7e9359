"""`record`: tell each recorder how to profile, and deliver its traces while the program runs."""

import contextlib
import dataclasses
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..cases.kinds import InstallCase
from ..diagnose.avoiding import options_to_avoid
from ..errors import InputError
from ..knowledge.catalogue import Catalogue
from ..knowledge.conditions import backends_in_use
from ..language import tr
from ..model.take import Avoided, Counted, Recorded, Take
from ..probe.watcher.record.protocol import ALL_THREADS, Answer, Question, Saved
from ..program.exiting import Exit
from ..program.observer import Observer
from ..program.parsers import run_parser
from ..program.profiles import relative
from ..program.recorders import Command, Recorder, Recorders
from ..program.recording import Recording, Watched
from ..program.snapshot import Observed, setup_of_process
from ..program.supervisor import Ending
from ..program.traces import OnProgress
from .delivery import Delivery, deliver

POLL_S = 0.05
MOST_DELIVERIES_AT_ONCE = 8  # a vendor's parser can take minutes for each rank


class RecordObserver(Observer):
    asked: Recorded

    def __init__(
        self,
        asked: Recorded,
        announce: Callable[[str], None],
        folder: Path,
        command: Sequence[str],
        catalogue: Catalogue,
    ) -> None:
        """`announce` gets the path of each trace as soon as it is ready."""
        super().__init__(folder, command, catalogue)
        self.asked, self._announce, self._recorders = asked, announce, Recorders(folder)
        self._lock, self._naming = threading.Lock(), threading.Lock()
        self._pool = ThreadPoolExecutor(MOST_DELIVERIES_AT_ONCE)
        self._avoided: dict[str, list[Avoided]] = {}  # by recorder
        self._deliveries: dict[str, Future[Delivery]] = {}  # by the path that was saved
        self._on_progress: OnProgress = lambda size: True
        self._exit = Exit(self._recorders)

    def work_until(self, pid: int, has_ended: threading.Event) -> None:
        threading.Thread(target=super().work_until, args=(pid, has_ended), daemon=True).start()
        self.serve_until(has_ended, Command(pid))

    def serve_until(self, has_ended: threading.Event, command: Command | None = None) -> None:
        while not has_ended.wait(POLL_S):
            with contextlib.suppress(OSError):  # the folder is removed after the end
                recorders = self._serve()
                if command and self.asked.exits:
                    self._exit.allow_when_all_are_saved(recorders, command)

    def finish(self, ending: Ending, on_progress: OnProgress) -> Observed:
        self._on_progress = on_progress
        recorders = self._serve()
        self._pool.shutdown()
        observed = super().finish(self._exit.without_our_signal(ending, recorders), on_progress)
        program = observed.seen.program
        assert program
        recorded = replace(self._outcome(recorders), has_ended_it=self._exit.has_caused(ending))
        program = replace(program, recorded=recorded)
        return dataclasses.replace(observed, seen=replace(observed.seen, program=program))

    def _serve(self) -> list[Recorder]:
        with self._lock:
            recorders = list(self._recorders.read())
            for recorder in recorders:
                if (question := recorder.status.question) and recorder.name not in self._avoided:
                    self._recorders.answer(recorder, self._answer_for(recorder, question))
                for saved in recorder.status.saved:
                    if saved.path not in self._deliveries:
                        future = self._pool.submit(self._deliver, recorder, saved)
                        self._deliveries[saved.path] = future
        return recorders

    def _answer_for(self, recorder: Recorder, question: Question) -> Answer:
        catalogue = self._catalogue
        seen = InstallCase(setup=setup_of_process(recorder.process, catalogue))
        owners = [
            name for name, each in catalogue.backends.items() if each.device == question.device
        ]
        in_use = backends_in_use(seen, catalogue.backends) or ()
        name = next(
            (name for name in owners if name in in_use), next(iter(owners), question.device)
        )
        backend = catalogue.backend(name)
        has_all_threads = question.has_all_threads and not backend.recorder
        wanted = [*self.asked.options, *([ALL_THREADS] if has_all_threads else [])]
        seen = replace(seen, devices=[name])
        avoided = options_to_avoid(wanted, question.needs_all_threads, seen, catalogue)
        self._avoided[recorder.name] = avoided
        return Answer(
            None if question.device == "cpu" else backend.activity,
            [option for option in wanted if all(option != each.option for each in avoided)],
            backend.recorder.read_text("utf-8") if backend.recorder else "",
        )

    def _deliver(self, recorder: Recorder, saved: Saved) -> Delivery:
        if saved.command:
            with contextlib.suppress(OSError, InputError):  # the folder then shows what is missing
                run_parser(saved.command, recorder.process.environment, self._check_time)
        with self._naming:
            delivery = deliver(saved, self._catalogue, self._check_time)
        if delivery.path:
            self._announce(relative(delivery.path))
        return delivery

    def _check_time(self) -> None:
        if not self._on_progress(0):
            raise InputError(tr("a signal has stopped the repair"))

    def _is_ready(self, watched: Watched) -> bool:
        record = watched.profile
        if not record.take:
            return True
        deliveries = [self._deliveries.get(cycle.path) for cycle in record.cycles if cycle.path]
        is_delivered = all(future and future.done() for future in deliveries)
        return record.take.is_kept and is_delivered and bool(deliveries or record.errors)

    def _with_takes(self, recording: Recording) -> Recording:
        """A take that ended before its first step has left nothing to judge."""
        recording.profiles = list(filter(_has_something_to_judge, recording.profiles))
        for watched in recording.profiles:
            if watched.profile.take:
                recording.takes[id(watched.profile)] = self._take_of(watched)
        return recording

    def _take_of(self, watched: Watched) -> Take:
        """Its cycle gets the path of the delivered trace, so that this is the one to be judged."""
        take = msgspec.convert(watched.profile.take, Take, from_attributes=True)
        take = replace(take, avoided=self._avoided.get(watched.copies.stem, []))
        for cycle in watched.profile.cycles:
            if future := self._deliveries.get(cycle.path):
                path, folder, problem, contents = future.result()
                cycle.is_raw = False
                if os.path.isfile(path) and not folder:
                    status = os.stat(path)
                    cycle.path, cycle.stamp = path, [status.st_size, status.st_mtime_ns]
                places = {"path": relative(path), "folder": relative(folder)}
                take = replace(take, problem=problem, contents=contents, **places)
        return take

    def _outcome(self, recorders: list[Recorder]) -> Recorded:
        statuses = [recorder.status for recorder in recorders]
        ranked = [each for each in statuses if each.rank]
        counted = Counted(has_optimizer=any(each.has_optimizer for each in statuses))
        if furthest := max(statuses, key=lambda each: each.steps, default=None):
            kind, name, steps = furthest.step_kind, furthest.step_name, furthest.steps
            counted = replace(counted, kind=kind, name=name, steps=steps)
        saving = {each.rank for each in ranked if each.saved or not each.is_chosen}
        return replace(
            self.asked,
            signals=self._recorders.count_signals(),
            counted=counted,
            ranks_left_out=sorted({int(each.rank or 0) for each in statuses if not each.is_chosen}),
            ranks_without_trace=sorted({int(e.rank) for e in ranked if e.rank not in saving}),
            has_stepped_aside=any(each.has_stepped_aside for each in statuses),
        )


def _has_something_to_judge(watched: Watched) -> bool:
    return not watched.profile.take or watched.profile.take.is_kept
