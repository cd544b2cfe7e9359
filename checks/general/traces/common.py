"""Helpers for the checks of traces."""

from collections.abc import Iterator
from typing import NamedTuple

from profdoctor.extend import INPUT, Quote, Remedy, Snapshot, Trace, later, run, tr, words_of

say = words_of(__name__)

TRACES_SHOWN = 8
PIPED = later("the input")


class Recording(NamedTuple):
    """A complete trace and its source, which decides what a finding about the trace explains."""

    trace: Trace
    source: str  # INPUT, or the backend of a trial

    def quote(self, text: str) -> Quote:
        return Quote(f"{self.trace.name}: {text}" if self.source == INPUT else text, self.source)


def complete_traces(seen: Snapshot) -> list[Trace]:
    return [trace for trace in seen.traces if trace.can_be_judged and trace.kind == "chrome"]


def recordings(seen: Snapshot) -> Iterator[Recording]:
    """The traces from the input, and the traces of each device trial that passed."""
    yield from (Recording(trace, INPUT) for trace in complete_traces(seen))
    for trial in seen.trials:
        if trial.purpose == "verdict" and trial.passed and trial.device != "cpu":
            yield from (Recording(trace, trial.backend) for trace in trial.traces)


def repair(seen: Snapshot, trace: Trace, text: str, *options: str) -> Remedy:
    """A trace that came through a pipe has no path, so its command shows where one goes."""
    path = trace.path or trace.file_name
    if path in (PIPED, tr(PIPED)):
        path = "trace.json"
    elif path.startswith("-"):
        path = f"./{path}"
    return run(seen, text, "profdoctor", "repair", *options, path)


def quotes(traces: list[Trace], what: str) -> list[Quote]:
    lines = [f"{trace.name}: {what}" for trace in traces[:TRACES_SHOWN]]
    if len(traces) > TRACES_SHOWN:
        lines.append(say("more", count=len(traces) - TRACES_SHOWN))
    return [Quote(line, INPUT) for line in lines]
