"""Diagnose a machine. Each device's trial is a case, so a check can ignore the other devices."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..cases.building import log_case, machine_case
from ..cases.case import Case
from ..cases.kinds import MachineCase
from ..knowledge.catalogue import Catalogue
from ..knowledge.check import Draft
from ..language import tr
from ..model.report import Device
from ..model.setup import Setup
from ..model.snapshot import Snapshot
from ..model.trial import Trial
from ..text.phrases import count_of
from .devices import device_of_trials
from .folding import fold, merge_cases, without_known
from .hurried import skip_hurried_trials
from .proofs import add_proofs
from .ranking import rank
from .running import findings_of_each, run_checks
from .verdicts import Answer, Recording, verdict_of, worst_device

Diagnosed = tuple[MachineCase, list[Draft]]


def answer_for_machine(
    seen: Snapshot, setup: Setup, kept: list[Draft], catalogue: Catalogue
) -> Answer:
    seen = skip_hurried_trials(seen)
    whole, cases = machine_case(seen, setup), cases_of_machine(seen, setup)
    per_case = findings_of_each(cases, whole, kept, catalogue)
    found = add_proofs(seen, rank(merge_cases(per_case), catalogue), catalogue)
    diagnosed = list(zip(cases, per_case, strict=True))
    devices = _devices(whole, diagnosed, catalogue)
    verdicts = [device.verdict for device in devices.values()]
    # A fix that was tried has found the cause.
    is_fixed = any(remedy.proof == "verified" for finding in found for remedy in finding.remedies)
    open_cases: list[tuple[Case, list[Draft]]] = [] if is_fixed else [*diagnosed]
    if seen.excerpts or seen.incidents or seen.statement.symptoms:
        # A text that was pasted with a report is a separate case. It changes no device's verdict.
        log = log_case(seen, replace(setup, proven=proven_by(seen)))
        in_log = fold(run_checks(log, catalogue.for_each_case(), catalogue), catalogue)
        open_cases.append((log, [*found, *in_log]))
        found += without_known((each for each in in_log if each.severity != "note"), found)
    return Answer(found, devices, verdicts, cases=open_cases)


def proven_by(seen: Snapshot) -> list[str]:
    return [name for name in dict.fromkeys(t.backend for t in seen.trials) if seen.works(name)]


def cases_of_machine(seen: Snapshot, setup: Setup) -> list[MachineCase]:
    devices: dict[str, list[Trial]] = {}
    for trial in seen.trials:
        if trial.purpose == "verdict":
            devices.setdefault(trial.backend, []).append(trial)
    several = {backend: trials for backend, trials in devices.items() if len(trials) > 1}
    # In the case of one device, each other backend is represented by its worst trial.
    worst = {backend: seen.failure(backend) or trials[0] for backend, trials in several.items()}
    cases = [
        replace(
            machine_case(_with_only(seen, {**worst, backend: trial}), setup),
            name=trial.label,
            backend=backend,
        )
        for backend, trials in several.items()
        for trial in trials
    ]
    return cases or [machine_case(seen, setup)]


def _with_only(seen: Snapshot, chosen: dict[str, Trial]) -> Snapshot:
    """Questions and experiments are kept: they run on one device, but apply to all."""

    def is_kept(trial: Trial) -> bool:
        device = chosen.get(trial.backend)
        if device is None or trial.purpose not in ("verdict", "feature"):
            return True
        return trial is device or (trial.purpose == "feature" and trial.index == device.index)

    return replace(seen, trials=[trial for trial in seen.trials if is_kept(trial)])


def _devices(
    whole: MachineCase, cases: Sequence[Diagnosed], catalogue: Catalogue
) -> dict[str, Device]:
    cpu = _device(whole, "cpu", cases)
    if whole.failure("cpu") and cpu.verdict != "broken":
        cpu = _proven_by_another_trial(cpu, whole, catalogue)
    devices = {"cpu": cpu}
    for backend in dict.fromkeys([*whole.backends, *(trial.backend for trial in whole.trials)]):
        if backend == "cpu" or not whole.expects(backend):
            continue
        device = _device(whole, backend, cases)
        failed = whole.import_failure()
        may_be_slow = failed and failed.timed_out_importing and cpu.verdict == "unknown"
        if failed and not may_be_slow and not whole.trials_of(backend):
            summary = tr("not tried: torch cannot be imported")
            device = replace(device, verdict=cpu.verdict, summary=summary)
        key = whole.inventory(backend).device or backend
        devices[key if catalogue.owner(key, whole.backends) == backend else backend] = device
    return devices


def _device(whole: MachineCase, backend: str, cases: Sequence[Diagnosed]) -> Device:
    """The worst of its cases counts."""
    own = [(case, found) for case, found in cases if case.backend == backend]
    device = device_of_trials(whole, backend)
    return worst_device(_judged(device, case, found) for case, found in own or cases)


def _judged(device: Device, case: MachineCase, found: list[Draft]) -> Device:
    ignored, recording = case.request.ignore, _recording(case.trials_of(device.backend))
    about_it = [finding for finding in found if device.backend in finding.explains]
    errors = [f for f in about_it if f.severity == "error" and f.id not in ignored]
    summary = errors[0].title if errors and recording != "failed" else device.summary
    return replace(device, verdict=verdict_of(recording, about_it, ignored), summary=summary)


def _recording(trials: list[Trial]) -> Recording:
    if any(trial.failed for trial in trials):
        return "failed"
    return "counted" if any(trial.passed for trial in trials) else "unproven"


def _proven_by_another_trial(cpu: Device, whole: MachineCase, catalogue: Catalogue) -> Device:
    """Some builds cannot profile the CPU alone, but record its operators beside their device."""
    proofs = [backend.cpu_proof(whole) for backend in catalogue.backends.values()]
    operators = max((t.operators for trial in proofs if trial for t in trial.traces), default=0)
    summary = tr(
        "{operators} recorded, once the device had been used",
        operators=count_of(operators, "operator"),
    )
    return replace(cpu, verdict="works", events=operators, summary=summary) if operators else cpu
