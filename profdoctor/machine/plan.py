"""Decide which trials to run."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from ..cases.building import machine_case
from ..errors import UsageError
from ..language import tr
from ..model.snapshot import Snapshot
from ..model.system import Fault
from ..model.trial import Trial
from ..probe.features import CELLS
from .examination import Examination
from .options import ALL
from .trials.batch import extra_seconds, run_trials

LONGEST_QUESTION_S = 20.0
EXTRA_PER_TRIAL_S = 30.0  # how much the time limit grows, if the user did not set it


def run_plain_trials(exam: Examination, seen: Snapshot) -> Snapshot:
    if not seen.trials:  # a trial is already there if Python itself did not start
        seen = replace(seen, trials=_verdict_trials(exam, seen))
    seen = replace(seen, trials=[*seen.trials, *_cold_trials(exam, seen)])
    return replace(seen, trials=[*seen.trials, *ask_questions(exam, seen, exam.runner.environment)])


def _verdict_trials(exam: Examination, seen: Snapshot) -> list[Trial]:
    cpu = Trial("cpu", "cpu")
    if failed_import := exam.runner.finish_importing():
        return [exam.runner.trial_of(failed_import, cpu)]
    devices = list(_device_plans(exam, seen))
    exam.clock.allow(EXTRA_PER_TRIAL_S * len(devices[1:]))
    # The CPU starts last, so a device with its own profiler does not wait for the CPU's imports.
    *devices, cpu = run_trials(exam.runner, [*devices, cpu])
    if cpu.failed and cpu.stage in ("launch", "import"):
        return [cpu]
    further = list(_further_plans(exam, devices))
    exam.clock.allow(EXTRA_PER_TRIAL_S * len(further))
    return [cpu, *devices, *run_trials(exam.runner, further, devices)]


def _further_plans(exam: Examination, tried: list[Trial]) -> Iterator[Trial]:
    """For `TYPE:all`. torch sees some devices only after the trial has imported an extension."""
    named, labels = exam.options.named_devices(), {trial.label for trial in tried}
    for first in (trial for trial in tried if trial.index == 0):
        if ALL in [*named.get(first.device, []), *named.get(first.backend, [])]:
            indices = range(first.notes.get("device_count", 0))
            plans = (Trial(first.backend, first.device, index=index) for index in indices)
            yield from (plan for plan in plans if plan.label not in labels)


def _device_plans(exam: Examination, seen: Snapshot) -> Iterator[Trial]:
    catalogue, named = exam.catalogue, exam.options.named_devices()
    known = {backend.device for backend in catalogue.backends.values() if backend.activity}
    types = sorted((known | set(named)) - {"cpu"})
    counts, is_complete = exam.runner.count_devices(types)
    for device in named:
        if is_complete and device not in {*catalogue.backends, *known, *counts}:
            raise UsageError(
                tr(
                    "torch knows no device type {device!r}; try {known}",
                    device=device,
                    known=", ".join(sorted(known)),
                )
            )

    for device in dict.fromkeys([*types, *counts]):
        name = catalogue.owner(device, seen.backends)
        backend = catalogue.backend(name)
        if not backend.activity or catalogue.owner(backend.device, seen.backends) != name:
            continue
        if device != backend.device:
            continue  # this is a backend's name, and its device type is in the list too
        count = counts.get(device, 0 if is_complete else -1)
        in_doubt = count < 0 and (device in counts or seen.inventory(name).built)
        if count > 0 or in_doubt or seen.expects(name):
            for index in _indices([*named.get(device, []), *named.get(name, [])], count):
                yield Trial(name, device, index=index)


def _indices(named: list[int], count: int) -> list[int]:
    every = range(max(count, 1)) if ALL in named else []
    indices = {*every, *named} - {ALL}
    return sorted(indices) if indices else [0]


def _cold_trials(exam: Examination, seen: Snapshot) -> Iterator[Trial]:
    for name, backend in exam.catalogue.backends.items():
        warm = next((t for t in seen.trials_of(name) if t.outcome != "absent"), None)
        if backend.try_cold and warm:
            cold = Trial(name, backend.device, "cold", index=warm.index, cold=True)
            # If the warm trial failed, the report shows that failure, so this needs no
            # confirmation.
            yield from run_trials(exam.runner, [cold], seen.trials, confirm=warm.passed)


def ask_questions(exam: Examination, seen: Snapshot, environment: Mapping[str, str]) -> list[Trial]:
    """Let each backend ask its libraries directly, each question in a new process."""
    answers = []
    for name, backend in exam.catalogue.backends.items():
        try:
            questions = dict(backend.questions(machine_case(seen)))
        except Exception as error:
            exam.add_fault(Fault("inventory", name, f"{type(error).__name__}: {error}"))
            continue
        for question, arguments in questions.items():
            plan = Trial(name, backend.device, "question", question)
            answers.append(
                exam.runner.run_in_new_process(plan, LONGEST_QUESTION_S, environment, arguments)
            )
    return answers


def try_features(exam: Examination, seen: Snapshot) -> Snapshot:
    cells = []
    for name in dict.fromkeys(trial.backend for trial in seen.trials):
        if not seen.works(name):
            continue
        first = seen.trials_of(name)[0]
        for feature in (*CELLS, *exam.catalogue.backend(name).features):
            if name == "cpu" and feature in CELLS and CELLS[feature].needs_device:
                continue
            if exam.options.features or feature in exam.options.cells:
                plan = Trial(name, first.device, "feature", feature, first.index)
                cells.append(plan)
                exam.clock.allow(max(EXTRA_PER_TRIAL_S, 2 * first.duration_s) + extra_seconds(plan))
    trials = list(seen.trials)
    for cell in run_trials(exam.runner, cells, seen.trials):
        if cell.notes.get("took_no_profile"):
            problem = f"feature_{cell.name} took no profile: it must call self.record()"
            exam.add_fault(Fault("check", cell.backend, problem))
        else:
            trials.append(cell)
    return replace(seen, trials=trials)
