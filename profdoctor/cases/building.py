"""Make the case of all that a snapshot has about the machine, or about an input."""

from collections.abc import Iterator

from msgspec.structs import replace

from ..model.incident import Incident
from ..model.setup import Setup
from ..model.snapshot import Snapshot
from ..model.trial import Trial
from ..text.incidents import find_incidents
from ..text.options import options_stated_in
from .kinds import LogCase, MachineCase, TraceCase
from .quotes import INPUT, Texts


def machine_case(seen: Snapshot, setup: Setup | None = None) -> MachineCase:
    failures = seen.failures()
    outputs = [
        (failed.backend, process.text)
        for failed in failures
        for process in (failed, *seen.trials_of(failed.backend, "question"))
    ]
    return MachineCase(
        setup=setup or seen.setup,
        texts=Texts(outputs=outputs),
        incidents=[replace(each, source=t.backend) for t in failures for each in _incidents_of(t)],
        faults=seen.faults,
        skipped=seen.skipped,
        request=seen.request,
        backends=seen.backends,
        shadow=seen.shadow,
        trials=[trial for trial in seen.trials if trial.purpose != "options"],
        searches=seen.searches,
    )


def log_case(seen: Snapshot, setup: Setup) -> LogCase:
    return LogCase(
        setup=setup,
        texts=Texts(seen.excerpts),
        incidents=[replace(incident, source=INPUT) for incident in seen.incidents],
        faults=seen.faults,
        last_line=seen.last_line,
        statement=seen.statement,
        stated_options=options_stated_in(excerpt.text for excerpt in seen.excerpts),
        skipped=seen.skipped,
    )


def trace_case(seen: Snapshot, setup: Setup) -> TraceCase:
    return TraceCase(
        setup=setup,
        faults=seen.faults,
        traces=seen.traces,
        is_folder=seen.is_folder,
        skipped=seen.skipped,
    )


def _incidents_of(trial: Trial) -> Iterator[Incident]:
    for number, error in enumerate(trial.errors):
        place = error.where.rpartition(":")[0].replace("\\", "/").rpartition("-packages")[2]
        frames = [f"{place}:"] if place.endswith(".py") else []
        # Only the innermost frame is saved, but the stage shows what was running.
        frames += ["/torch/__init__.py:<module>"] if trial.stage == "import" else []
        yield Incident("exception", " ".join(str(error).split()), 0, frames, "", number > 0)
    if trial.outcome in ("crashed", "exited", "timed-out") and not trial.timed_out_importing:
        yield from find_incidents(trial.output, first_line=0)
