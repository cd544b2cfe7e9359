"""Start the probe's jobs, as forks after one import of torch or, if unsafe, as new processes."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from ...knowledge.backend import has_own_profiler
from ...knowledge.catalogue import Catalogue
from ...language import tr
from ...model.trial import TORCH_PROFILER, Trial
from ...probe.protocol import Job, Kind
from ...system.process.child import Child
from ...system.process.workspace import CannotStartError, Workspace, explaining_shortages
from ...text.phrases import activity_of, list_of
from .forks import Fork
from .job import Ended, JobFolder, Running
from .results import outcome_of, trial_of
from .source import read_source

Progress = Callable[[str], None]
Environment = Mapping[str, str]

NO_LIMIT = float("inf")
LONGEST_ALARM_S = 1e6
SHORTEST_JOB_S = 0.2
KINDS: dict[str, Kind] = {"feature": "feature", "options": "options", "question": "question"}


class Runner:
    def __init__(
        self,
        python: str,
        environment: Environment,
        workspace: Workspace,
        catalogue: Catalogue,
        progress: Progress,
    ) -> None:
        self.python = python
        self.environment = environment
        self.clock = workspace.clock
        self.import_s = 0.0  # how much longer a new process takes than a fork
        self._workspace = workspace
        self._catalogue = catalogue
        self._progress = progress
        self._server: Child | None = None
        self._importing: Running | None = None

    @property
    def has_time(self) -> bool:
        return self.clock.seconds_left >= SHORTEST_JOB_S

    @property
    def can_fork(self) -> bool:
        return bool(self._server and not self._importing and not self._server.has_ended())

    def start_importing(self) -> None:
        """Start the slow import of torch, so that it runs while the inventory is collected."""
        # With this variable Kineto starts at import, and a fork would inherit its state.
        if self._server or sys.platform != "linux" or "KINETO_USE_DAEMON" in self.environment:
            return
        with contextlib.suppress(CannotStartError):  # the first trial will report it
            job: Job = {"kind": "serve", "libraries": self._catalogue.listed("libraries")}
            folder = self._folder(job, NO_LIMIT)
            self._server = self._start_python(folder, self.environment, subprocess.PIPE)
            self._importing = Running(folder, self._server)

    def finish_importing(self) -> Ended | None:
        """Wait for the import. Return how it ended if it failed, and otherwise None."""
        self.start_importing()
        importing, self._importing = self._importing, None
        if importing is None:
            return None

        def is_over() -> bool:
            self.show({"cpu": importing})
            return importing.is_over() or "outcome" in importing.folder.read_journal()

        self.clock.wait(is_over)
        self.import_s = importing.elapsed_s
        has_imported = importing.folder.read_journal().get("outcome") == "finished"
        return None if has_imported else importing.end()

    def stop_serving(self) -> None:
        if self._server:
            if self.can_fork:
                self._server.ask_to_end()  # the server ends its forks first
            self._server.end()

    def survey(self) -> Ended:
        return self.finish(self.start({"kind": "survey"}, NO_LIMIT), "Python")

    def count_devices(self, types: list[str]) -> tuple[dict[str, int], bool]:
        """Return the number of devices of each type, and whether torch answered for all types."""
        counts: dict[str, int] = {}
        fork_choices = [True, False] if self.can_fork else [False]
        for as_fork in fork_choices:
            seconds = self.clock.seconds_left / 5  # leave time for a trial to locate a hang
            with contextlib.suppress(CannotStartError):
                job = self.start({"kind": "count", "types": types}, seconds, as_fork=as_fork)
                ended = self.finish(job, tr("counting the devices"))
                counts = ended.journal.get("counts", counts)
                if outcome_of(ended) == "finished":
                    return counts, True
        return counts, False

    def run_in_new_process(
        self,
        plan: Trial,
        seconds: float = NO_LIMIT,
        environment: Environment | None = None,
        arguments: Mapping[str, Any] | None = None,
        subject: str = "",
    ) -> Trial:
        """Run one trial in a new process.

        `arguments` are passed to a question. `subject` is shown in the progress line.
        """
        if not self.has_time:
            return plan
        try:
            job = self.job_for(plan)
            job["arguments"] = dict(arguments or {})
            running = self.start(job, seconds, environment)
        except CannotStartError as error:
            return replace(plan, obstacle=str(error))
        return self.trial_of(self.finish(running, subject or subject_of(plan)), plan)

    def job_for(self, plan: Trial) -> Job:
        backend = self._catalogue.backend(plan.backend)
        started_first = any(change.action == "start-device-first" for change in plan.changes)
        is_evidence = plan.purpose in ("verdict", "question")
        job: Job = {
            "kind": KINDS.get(plan.purpose, "trial"),
            "libraries": self._catalogue.listed("libraries") if is_evidence else [],
            "device": plan.device,
            "index": plan.index,
            "activity": backend.activity,
            "cold": plan.cold and not started_first,
            "name": plan.name,
            "options": plan.options,
            "uses_torch_profiler": plan.name == TORCH_PROFILER or not has_own_profiler(backend),
        }
        if backend.probe:
            job["probe"] = str(backend.probe.absolute())
            try:
                job["probe_source"] = read_source(backend.probe)
            except (OSError, UnicodeError) as error:
                raise CannotStartError(
                    tr("the probe of {name} is unreadable: {error}", name=backend.name, error=error)
                ) from error
        return job

    def start(
        self,
        job: Job,
        seconds: float,
        environment: Environment | None = None,
        as_fork: bool = False,
    ) -> Running:
        folder = self._folder(job, seconds)
        if as_fork and self._server:
            with contextlib.suppress(OSError):  # some file systems have no named pipes
                return Running(folder, Fork(self._server, folder), is_fork=True)
        environment = self.environment if environment is None else environment
        return Running(folder, self._start_python(folder, environment))

    def finish(self, running: Running, subject: str) -> Ended:
        def is_over() -> bool:
            self.show({subject: running})
            return running.is_over()

        self.clock.wait(is_over)
        return running.end()

    def trial_of(self, ended: Ended, plan: Trial) -> Trial:
        return trial_of(ended, plan, self._workspace, self._catalogue)

    def show(self, jobs: Mapping[str, Running]) -> None:
        """Show in the progress line what the first of these jobs is doing."""
        if not jobs:
            return
        subject, running = next(iter(jobs.items()))
        others = tr(" (and {number} more)", number=len(jobs) - 1) if len(jobs) > 1 else ""
        self._progress(f"{subject}: {activity_of(running.stage)}{others}")

    def _folder(self, job: Job, seconds: float) -> JobFolder:
        seconds = max(0, min(seconds, self.clock.seconds_left, LONGEST_ALARM_S))
        with explaining_shortages():
            limits: Job = {"seconds": seconds, "ends_at_s": time.time() + seconds}
            return JobFolder(self._workspace.new_folder(), {"libraries": [], **job, **limits})

    def _start_python(
        self, folder: JobFolder, environment: Environment, stdin: int = subprocess.DEVNULL
    ) -> Child:
        logging = {
            name: value.replace("{folder}", str(folder.path))
            for backend in self._catalogue.backends.values()
            for name, value in backend.trial_environment.items()
        }
        argv = [self.python, "-B", "-u", str(self._workspace.launcher), str(folder.path)]
        return self._workspace.start(argv, {**environment, **logging}, stdin=stdin)


def subject_of(plan: Trial) -> str:
    words = {"verdict": "", "attempt": tr(", trying a fix"), "control": tr(", once more")}
    words["options"] = tr(", with {options}", options=list_of(plan.options) or tr("no option"))
    return plan.label + words.get(plan.purpose, f", {plan.name or plan.purpose}")
