"""Decide which trials to hold, and hold them."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from ...errors import UsageError
from ...model.backend import has_own_profiler
from ...model.snapshot import Snapshot
from ...model.system import Fault
from ...model.trial import FEATURES, Trial
from ..examination import Examination
from ..options import ALL

LONGEST_QUESTION_S = 20.0


def hold_trials(exam: Examination, seen: Snapshot) -> Snapshot:
    if not seen.trials:  # else Python itself did not start
        seen = replace(seen, trials=_verdict_trials(exam, seen))
    seen = replace(seen, trials=[*seen.trials, *_cold_trials(exam, seen)])
    return replace(seen, trials=[*seen.trials, *ask_questions(exam, seen, exam.runner.environment)])


def _verdict_trials(exam: Examination, seen: Snapshot) -> list[Trial]:
    runner = exam.runner
    device_first = any(
        inventory.built and has_own_profiler(exam.catalogue.backend(name))
        for name, inventory in seen.backends.items()
    )
    if failed := runner.finish_importing(profiler_later=device_first):
        return [failed]
    devices, early = _device_plans(exam, seen), []
    if device_first and runner.is_serving and (first := next(devices, None)):
        # Its trial hides the imports of the CPU's, and if it hangs must leave time for that one.
        early = [runner.hold(first, 0.9 * exam.workspace.seconds_left)]
    cpu = runner.hold(Trial("cpu", "cpu"))
    if cpu.failed and cpu.stage in ("launch", "import"):
        return [cpu, *early]
    return [cpu, *early, *map(runner.hold, devices)]


def _device_plans(exam: Examination, seen: Snapshot) -> Iterator[Trial]:
    catalogue, named = exam.catalogue, exam.options.named_devices()
    known = {backend.device for backend in catalogue.backends.values() if backend.activity}
    types = sorted((known | set(named)) - {"cpu"})
    share = exam.workspace.seconds_left / 3  # if it hangs, the trial must have time to show where
    census = exam.runner.hold(
        Trial("cpu", "cpu", "question", "devices"), share, kind="census", types=types
    )
    counts: dict[str, int] = census.facts.get("counts", {})
    for device in named:
        if census.outcome == "finished" and device not in {*catalogue.backends, *known, *counts}:
            raise UsageError(
                f"torch knows no device type {device!r}; try {', '.join(sorted(known))}"
            )

    for device in dict.fromkeys([*types, *counts]):
        name = catalogue.owner(device, seen.backends)
        backend = catalogue.backend(name)
        if not backend.activity or catalogue.owner(backend.device, seen.backends) != name:
            continue
        if device != backend.device:
            continue  # a backend's own name, which its device type has covered
        count = counts.get(device, 0 if census.outcome == "finished" else -1)
        in_doubt = count < 0 and (device in counts or seen.inventory(name).built)
        if count > 0 or in_doubt or seen.expects(name):
            for index in _indices([*named.get(device, []), *named.get(name, [])], count):
                yield Trial(name, device, index=index)


def _indices(named: list[int], count: int) -> list[int]:
    every = range(max(count, 1)) if ALL in named else []
    return sorted({*every, *named} - {ALL}) or [0]


def _cold_trials(exam: Examination, seen: Snapshot) -> Iterator[Trial]:
    for name, backend in exam.catalogue.backends.items():
        warm = next((t for t in seen.trials_of(name) if t.outcome != "absent"), None)
        if backend.try_cold and warm:
            cold = Trial(name, backend.device, "cold", index=warm.index, cold=True)
            yield exam.runner.hold(cold, confirm=warm.passed)  # else the warm failure is reported


def ask_questions(exam: Examination, seen: Snapshot, environment: Mapping[str, str]) -> list[Trial]:
    """Let each backend ask its libraries directly, each question in a new process."""
    answers = []
    for name, backend in exam.catalogue.backends.items():
        try:
            questions = dict(backend.questions(seen))
        except Exception as error:
            exam.add_fault(Fault("inventory", name, f"{type(error).__name__}: {error}"))
            continue
        for question, arguments in questions.items():
            plan = Trial(name, backend.device, "question", question)
            answers.append(
                exam.runner.fresh(plan, environment, LONGEST_QUESTION_S, arguments=arguments)
            )
    return answers


def try_features(exam: Examination, seen: Snapshot) -> Snapshot:
    cells = []
    for name in dict.fromkeys(trial.backend for trial in seen.trials):
        if not seen.works(name):
            continue
        first = seen.trials_of(name)[0]
        for feature in (*FEATURES, *exam.catalogue.backend(name).features):
            applies = name != "cpu" or feature != "device_after_cpu_profile"
            if applies and (exam.options.features or feature in exam.options.cells):
                cells.append(Trial(name, first.device, "feature", feature, first.index))
    held: list[Trial] = []
    for place, cell in enumerate(cells):
        # A cell that hangs must leave time for the others.
        share = exam.workspace.seconds_left / (3 if place < len(cells) - 1 else 1)
        held.append(exam.runner.hold(cell, share))
    return replace(seen, trials=[*seen.trials, *held])
