"""`repair`: write copies of traces that open, and of which a viewer shows everything."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError, UsageError
from ..files.names import as_text
from ..knowledge.catalogue import Catalogue
from ..language import tr
from ..model.repair import NotWritten, Repairs, Written
from ..repair import merging, targets, writing
from ..repair.adjusting import adjusted_alone
from ..repair.clocks import clock_offsets
from ..repair.inputs import PIPED, failure, traces_in
from ..repair.merging import Surveyed
from ..repair.output import Output, output_of
from ..repair.reading import read, with_rank
from ..repair.recording import Progress, Recording, Workshop
from ..repair.reducing import Cut, NoSuchStepsError
from ..trace.shelf import Shelf


@dataclass(frozen=True)
class Request:
    inputs: Sequence[str | BinaryIO]
    to: str | None = None
    merge: bool = False
    cut: Cut = Cut()  # noqa: RUF009
    max_size: int | None = None
    report_file: Path | None = None  # the answer will be written there


def repair_traces(request: Request, catalogue: Catalogue, progress: Progress) -> Repairs:
    """Raises UsageError before it writes anything, if a target exists."""
    _refuse_early(request)
    with contextlib.closing(Shelf()) as shelf:
        return _Repair(request, Workshop(catalogue, shelf, progress)).run()


def _refuse_early(request: Request) -> None:
    """Most targets are known before the inputs are read, which can take minutes."""
    [first, *others] = request.inputs
    if request.to and targets.names_a_file(request.to):
        writing.refuse_existing(Path(request.to))
    elif not (request.to or others) and isinstance(first, str) and first.endswith(".json"):
        writing.refuse_existing(targets.targets_for([first], None)[0])


class _Repair:
    def __init__(self, request: Request, workshop: Workshop) -> None:
        self._request, self._workshop = request, workshop
        self._result = Repairs([], [], [], [])
        self._lacking_steps = 0

    def run(self) -> Repairs:
        traces = self._read_all()
        if self._request.merge and traces and len(traces) + len(self._result.not_written) > 1:
            [path] = self._targets([self._name_of_all()])
            with self._noting_failure(self._name_of_all()):
                self._write(self._aligned(traces), path)
        elif traces:
            paths = self._targets([recording.name for recording, _ in traces])
            for (recording, survey), path in zip(traces, paths, strict=True):
                with self._noting_failure(recording.name):
                    self._write([adjusted_alone(recording, survey, self._workshop)], path)
        failed = self._result.not_written
        if self._lacking_steps and self._lacking_steps == len(failed) and not self._result.written:
            raise UsageError(
                tr(
                    "--steps does not fit {source}: {problem}",
                    source=failed[0].source,
                    problem=failed[0].problem,
                )
            )
        return self._result

    def _read_all(self) -> list[Surveyed]:
        traces: dict[str, Surveyed] = {}
        for input in self._request.inputs:
            before = len(traces) + len(self._result.not_written)
            in_input: dict[str, Surveyed] = {}
            for found in traces_in(input, self._workshop.catalogue):
                if isinstance(found, NotWritten):
                    self._result.not_written.append(found)
                    continue
                with self._noting_failure(found.name):
                    in_input[found.name] = read(found, self._workshop)
            for name in targets.without_earlier_results(list(in_input)):
                traces.setdefault(os.path.realpath(name), in_input[name])
            if not in_input and before == len(traces) + len(self._result.not_written):
                self._result.not_written.append(
                    NotWritten(_name_of(input), tr("it contains no trace"))
                )
        several = len(traces) + len(self._result.not_written) > 1
        return [(with_rank(recording, several), survey) for recording, survey in traces.values()]

    def _name_of_all(self) -> str:
        [first, *others] = self._request.inputs
        return "merged" if others else _name_of(first)

    def _targets(self, sources: list[str]) -> list[Path]:
        paths = targets.targets_for(sources, self._request.to)
        for path in paths:
            writing.refuse_existing(path)
            report = self._request.report_file
            if report and os.path.realpath(report) == os.path.realpath(path):
                raise UsageError(
                    tr("-o and --to both name {path}. -o is for the report.", path=path)
                )
        return paths

    def _aligned(self, traces: list[Surveyed]) -> list[Recording]:
        recordings = merging.aligned(traces, self._workshop)
        self._result.clocks.extend(clock_offsets(recordings, self._workshop))
        self._result.assumed_base_time.extend(merging.without_base_time(traces))
        return merging.with_absent(recordings, [each.source for each in self._result.not_written])

    def _write(self, recordings: list[Recording], path: Path) -> None:
        output = output_of(recordings, self._request.cut, self._request.max_size, self._workshop)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            writing.write(output.recordings, path)
        except OSError as error:
            raise InputError(
                tr("cannot write {path}: {why}", path=path, why=error.strerror or error)
            ) from error
        self._result.written.append(_description_of(output, path))

    @contextlib.contextmanager
    def _noting_failure(self, name: str) -> Iterator[None]:
        """One trace that fails does not stop the others."""
        try:
            yield
        except (OSError, InputError) as error:
            self._lacking_steps += isinstance(error, NoSuchStepsError)
            self._result.not_written.append(failure(name, error))


def _name_of(input: str | BinaryIO) -> str:
    return as_text(input) if isinstance(input, str) else PIPED


def _description_of(output: Output, path: Path) -> Written:
    recordings = output.recordings
    parts = writing.parts_of(recordings)
    ranges = [part.steps for part in parts if part.steps]
    return Written(
        path=as_text(str(path)),
        events=sum(recording.events.count for recording in recordings),
        changes=dict(writing.changes_of(recordings)),
        sources=[recording.name for recording in recordings],
        size_bytes=writing.size_of(recordings),
        ranks=[recording.rank for recording in recordings if recording.rank is not None],
        dropped=sorted({name for part in parts for name in part.dropped}),
        steps=(min(ranges)[0], max(last for _, last in ranges)) if ranges else None,
        incomplete=[part.label or part.name for part in parts if part.damage],
        viewer=output.viewer,
    )
