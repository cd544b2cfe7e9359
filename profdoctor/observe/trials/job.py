"""One job of the probe: its folder, and the trial that its journal and output add up to."""

import contextlib
import json
import time
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ...model.catalogue import Catalogue
from ...model.trace import Trace
from ...model.trial import Error, Outcome, Trial
from ...read.excerpts import find_excerpts
from ...read.source import to_text
from ...read.traces import read_recordings
from ..process.child import ending_signal

HEAD_LINES = 6
LINES_AFTER_A_MESSAGE = 6
LONGEST_LINE = 400
LONGEST_OUTPUT = 3000
LONGEST_LOG = 256 * 1024


class Job:
    def __init__(self, folder: Path, description: dict[str, Any]) -> None:
        self.folder = folder
        self.started = time.monotonic()
        self.state: dict[str, Any] = {}  # the journal's entries, the later over the earlier
        self.facts: dict[str, Any] = {}
        self._read_to = 0
        (folder / "job.json").write_text(json.dumps(description))
        (folder / "journal").touch()

    def catch_up(self) -> dict[str, Any]:
        with (self.folder / "journal").open("rb") as journal:
            journal.seek(self._read_to)
            whole_lines = [line for line in journal if line.endswith(b"\n")]
        for line in whole_lines:
            self._read_to += len(line)
            with contextlib.suppress(ValueError):  # a full disk can cut a line short
                entry = json.loads(line)
                self.facts.update(entry.pop("facts", {}))
                self.state.update(entry)
        return self.state

    def result(self, plan: Trial, status: int | None, said: bytes, catalogue: Catalogue) -> Trial:
        """`status` is the exit status; None if the process had to be stopped."""
        state, outcome = self.catch_up(), self._outcome(status)
        traces = self._traces(plan, catalogue) if outcome == "finished" else []
        counts = [
            (trace.operators if plan.device == "cpu" else trace.kernels) * (trace.status == "whole")
            for trace in traces
        ]
        errors = msgspec.convert(state.get("errors", []), list[Error])
        if catalogue.backend(plan.backend).is_kernel is None:
            self.facts["events_are_unknown"] = True
        trial = replace(
            plan,
            outcome=outcome,
            stage=state.get("stage", "launch"),
            signal=ending_signal(status or 0),
            exit_code=status if outcome == "exited" else None,
            errors=[Error(e.type, self._tidy(e.message), self._tidy(e.where)) for e in errors],
            facts=self.facts,
            libraries=state.get("libraries", []),
            traces=traces,
            events=min(counts, default=0),
            duration_s=round(time.monotonic() - self.started, 2),
        )
        if plan.purpose == "feature" and trial.feature_state != "broken":
            proof = {
                key: trial.facts[key] for key in ("marks", "unsupported") if key in trial.facts
            }
            return replace(trial, facts=proof, traces=[])  # to keep the report short
        if trial.passed and plan.purpose != "feature":
            return trial
        said += self._logs(catalogue.backend(plan.backend).log_files)
        return replace(trial, output=_shorten(self._tidy(to_text(said)), catalogue.messages()))

    def _outcome(self, status: int | None) -> Outcome:
        told: Outcome | None = self.state.get("outcome")
        if told and (self.state.get("stage") != "exit" or status == 0):
            return told
        if status is None:
            return "timed-out"
        return "crashed" if ending_signal(status) else "exited"

    def _traces(self, plan: Trial, catalogue: Catalogue) -> list[Trace]:
        folder = self.folder / "work" / "traces"
        return read_recordings(folder, catalogue, plan.backend) if folder.is_dir() else []

    def _logs(self, pattern: str) -> bytes:
        logs = b""
        for path in sorted(self.folder.glob(pattern))[:8] if pattern else ():
            with contextlib.suppress(OSError), path.open("rb") as log:
                logs += b"\n" + log.read(LONGEST_LOG)
        return logs

    def _tidy(self, text: str) -> str:
        return text.replace(str(self.folder.parent), "<workspace>")


def _shorten(text: str, messages: list[str]) -> str:
    """Keep the known messages with what follows them, the start, and the end."""
    lines = list(dict.fromkeys(line.rstrip() for line in text.split("\n") if line.strip()))
    if not lines:
        return ""
    excerpts = find_excerpts(["\n".join(lines).encode()], messages)
    kept = {
        excerpt.line - 1: excerpt.text
        if len(lines[excerpt.line - 1]) > LONGEST_LINE
        else lines[excerpt.line - 1]
        for excerpt in excerpts
    }
    after = [n + step for step in range(1, LINES_AFTER_A_MESSAGE + 1) for n in sorted(kept)]
    ends = range(len(lines) - 1, -1, -1)
    room = LONGEST_OUTPUT - sum(map(len, kept.values()))
    for number in [*ends[:2], *after, *range(HEAD_LINES), *ends]:
        if room > 0 and number < len(lines) and number not in kept:
            kept[number] = lines[number][:LONGEST_LINE]
            room -= len(kept[number])
    return "\n".join(
        kept[n] if n == 0 or n - 1 in kept else f"[…]\n{kept[n]}" for n in sorted(kept)
    )
