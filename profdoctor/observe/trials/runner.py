"""Hold trials: forked from one import of torch where that is safe, else in a new process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from ...model.catalogue import Catalogue
from ...model.trial import STAGES, Trial
from ..process.child import Child, end_group
from ..process.workspace import Workspace
from .job import Job

Progress = Callable[[str], None]

FOR_EVER = float("inf")
LONGEST_FORKED_S = 45.0
ENOUGH_TO_CONFIRM_S = 20.0
LONGEST_ALARM_S = 1e6
SHORTEST_TURN_S = 0.2
KINDS = {"feature": "feature", "question": "question"}


class Runner:
    def __init__(
        self,
        python: str,
        environment: Mapping[str, str],
        workspace: Workspace,
        catalogue: Catalogue,
        progress: Progress,
    ) -> None:
        self.python = python
        self.environment = environment
        self._workspace = workspace
        self._catalogue = catalogue
        self._progress = progress
        self._server: tuple[Job, Child] | None = None
        self.is_serving = False

    def start_importing(self) -> None:
        """Begin the one slow import, so that it overlaps with the inventory."""
        # With this variable Kineto starts at import, and a fork would inherit its state.
        can_fork = sys.platform == "linux" and "KINETO_USE_DAEMON" not in self.environment
        if can_fork and not self._server:
            job = self._job(Trial("cpu", "cpu"), self._workspace.seconds_left, kind="serve")
            self._server = job, self._start(job, self.environment, subprocess.PIPE)

    def finish_importing(self, profiler_later: bool) -> Trial | None:
        """The failed trial, if torch cannot be imported.

        With `profiler_later`, what only torch.profiler needs is imported during the first trial.
        """
        self.start_importing()
        if not self._server:
            return None
        job, server = self._server
        plan = Trial("cpu", "cpu")
        server.tell(b"later" if profiler_later else b"now")
        self._wait(job, plan, lambda: "outcome" in job.state or server.has_ended())
        self.is_serving = job.catch_up().get("outcome") == "finished"
        if self.is_serving:
            server.output.take()  # the forks write to the same pipe, one at a time
            return None
        failed = job.result(plan, *server.end(), self._catalogue)
        is_final = failed.stage in ("launch", "import") or failed.outcome == "timed-out"
        return failed if is_final else None

    def stop_serving(self) -> None:
        if self._server:
            self._server[1].end()
        self.is_serving = False

    def hold(
        self, plan: Trial, seconds: float = FOR_EVER, confirm: bool = True, **details: Any
    ) -> Trial:
        """A forked failure is confirmed in a new process: the fork may have caused it."""
        limit = min(self._workspace.deadline, time.monotonic() + seconds)
        if not self.is_serving:
            return self.fresh(plan, None, seconds, **details)
        forked = self._forked(plan, limit - time.monotonic(), details)
        if not confirm or forked.outcome == "skipped" or _is_good(forked, details):
            return forked
        confirmed = self.fresh(plan, None, limit - time.monotonic(), **details)
        out_of_time = confirmed.outcome in ("skipped", "timed-out")
        return forked if out_of_time and confirmed.progress < forked.progress else confirmed

    def fresh(
        self,
        plan: Trial,
        environment: Mapping[str, str] | None = None,
        seconds: float = FOR_EVER,
        **details: Any,
    ) -> Trial:
        seconds = min(seconds, self._workspace.seconds_left)
        if seconds < SHORTEST_TURN_S:
            return plan
        job = self._job(plan, seconds, **details)
        child = self._start(job, self.environment if environment is None else environment)
        self._wait(job, plan, child.has_ended, seconds)
        return job.result(plan, *child.end(), self._catalogue)

    def _forked(self, plan: Trial, left: float, details: dict[str, Any]) -> Trial:
        if left < SHORTEST_TURN_S or not self._server:
            return plan
        seconds = min(LONGEST_FORKED_S, left / 2) if left > ENOUGH_TO_CONFIRM_S else left
        job, (_, server) = self._job(plan, seconds, **details), self._server
        try:
            server.tell(os.fsencode(job.folder))
            self._wait(job, plan, lambda: "status" in job.state or server.has_ended(), seconds)
            status = job.catch_up().get("status")
        finally:
            if "pid" in job.catch_up():
                end_group(job.state["pid"])
        said = server.output.take()
        if status is None and not self._wait(job, plan, lambda: "status" in job.state, 0.5):
            self.stop_serving()  # it is dead, or waits for a process that may never die
        return job.result(replace(plan, forked=True), status, said, self._catalogue)

    def _job(self, plan: Trial, seconds: float, **details: Any) -> Job:
        backend = self._catalogue.backend(plan.backend)
        started_first = any(change.action == "start-device-first" for change in plan.changes)
        is_evidence = plan.purpose in ("verdict", "question")
        description = {
            "kind": KINDS.get(plan.purpose, "trial"),
            "seconds": min(max(seconds, 0), LONGEST_ALARM_S),
            "libraries": self._catalogue.listed("libraries") if is_evidence else [],
            "device": plan.device,
            "index": plan.index,
            "activity": backend.activity,
            "cold": plan.cold and not started_first,
            "name": plan.name,
            "probe": str(backend.probe.absolute()) if backend.probe else None,
        }
        return Job(self._workspace.new_folder(), description | details)

    def _start(
        self, job: Job, environment: Mapping[str, str], stdin: int = subprocess.DEVNULL
    ) -> Child:
        logging = {
            name: value.replace("{folder}", str(job.folder))
            for backend in self._catalogue.backends.values()
            for name, value in backend.trial_environment.items()
        }
        argv = [self.python, "-B", "-u", str(self._workspace.launcher), str(job.folder)]
        return self._workspace.start(argv, {**environment, **logging}, job.folder, stdin)

    def _wait(
        self, job: Job, plan: Trial, is_over: Callable[[], bool], seconds: float = FOR_EVER
    ) -> bool:
        what = {"verdict": "", "attempt": ", trying a fix", "control": ", once more"}
        subject = plan.label + what.get(plan.purpose, f", {plan.name or plan.purpose}")

        def look() -> bool:
            stage = job.catch_up().get("stage", "launch")
            self._progress(f"{subject}: {STAGES.get(stage, stage)}")
            return is_over()

        return self._workspace.wait(look, seconds)


def _is_good(trial: Trial, details: dict[str, Any]) -> bool:
    if details.get("kind") == "census":
        return trial.outcome == "finished"
    if trial.purpose == "feature":
        return trial.feature_state != "broken"
    return trial.passed
