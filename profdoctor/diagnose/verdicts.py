"""Trials decide; findings only say how much a failure counts."""

from msgspec.structs import replace

from ..model.catalogue import Catalogue
from ..model.report import WORST_FIRST, Device, Finding, Verdict
from ..model.snapshot import Snapshot
from ..model.trial import Trial, count_of
from .findings import area_of


def judge_devices(seen: Snapshot, found: list[Finding], catalogue: Catalogue) -> dict[str, Device]:
    if seen.source != "check":
        return _from_input(seen, found, catalogue)
    names = dict.fromkeys(["cpu", *seen.backends, *(trial.backend for trial in seen.trials)])
    devices: dict[str, Device] = {}
    for name in (name for name in names if name == "cpu" or seen.expects(name)):
        device = seen.inventory(name).device or name
        key = device if catalogue.owner(device, seen.backends) == name else name
        explaining = [f for f in found if name in f.explains and f.severity != "note"]
        devices[key] = _judge(
            seen, name, explaining, catalogue, devices["cpu"].verdict if devices else "unknown"
        )
    return devices


def _judge(
    seen: Snapshot, name: str, explaining: list[Finding], catalogue: Catalogue, cpu_verdict: Verdict
) -> Device:
    trials = seen.trials_of(name)
    failed = [trial for trial in trials if trial.failed]
    device = Device(
        "unknown",
        events=min((trial.events for trial in trials), default=0),
        features={
            t.name: t.feature_state for t in seen.trials_of(name, "feature") if t.feature_state
        },
        backend=name,
        name=_name(seen, name, trials),
        summary=_summary(trials),
        indices=[t.index for t in trials if name != "cpu" and t.outcome != "skipped"],
        failed_indices=[trial.index for trial in failed if name != "cpu"],
    )
    errors = [f for f in explaining if f.severity == "error" and f.id not in seen.request.ignore]
    checks = [catalogue.checks[f.id] for f in explaining if f.id in catalogue.checks]
    left: list[Verdict] = [check.leaves for check in checks if check.leaves]
    if name != "cpu" and seen.import_failure() and not trials:
        return replace(device, verdict=cpu_verdict, summary="not tried: torch cannot be imported")
    if errors and not failed:
        return replace(device, verdict="broken", summary=errors[0].title)
    if failed and (not left or any(f.severity == "error" for f in explaining)):
        return replace(device, verdict="broken")
    if failed and name == "cpu" and (operators := _operators_beside_a_device(seen)):
        summary = f"{count_of(operators, 'operator')} recorded, once the device had been used"
        return replace(device, verdict="works", events=operators, summary=summary)
    if left:
        return replace(device, verdict=min(left, key=WORST_FIRST.index))
    return replace(device, verdict="works" if seen.works(name) else "unknown")


def _operators_beside_a_device(seen: Snapshot) -> int:
    passed = [trial for trial in seen.trials if trial.purpose == "verdict" and trial.passed]
    return max((trace.operators for trial in passed for trace in trial.traces), default=0)


def _name(seen: Snapshot, backend: str, trials: list[Trial]) -> str:
    told = [str(trial.facts["device_name"]) for trial in trials if trial.facts.get("device_name")]
    return next(iter([*told, *seen.inventory(backend).hardware]), "")


def _summary(trials: list[Trial]) -> str:
    if not trials:
        return "not tried"
    odd = [t for t in trials if t.failed] or [t for t in trials if not t.passed]
    if len(trials) == 1:
        return f"{trials[0].label}: {trials[0].ending}" if trials[0].index else trials[0].ending
    if odd:
        passed = sum(trial.passed for trial in trials)
        return (
            f"{', '.join(t.label for t in odd)}: {odd[0].ending} ({passed} of {len(trials)} work)"
        )
    return f"{min(trials, key=lambda t: t.events).ending} on each of {len(trials)} devices"


def _from_input(seen: Snapshot, found: list[Finding], catalogue: Catalogue) -> dict[str, Device]:
    devices = {}
    if operators := sum(trace.operators for trace in seen.traces):
        summary = f"{count_of(operators, 'operator')} recorded"
        devices["cpu"] = Device("works", operators, backend="cpu", summary=summary)
    for name, key in {t.backend: t.device for t in seen.traces if t.backend}.items():
        kernels = sum(trace.kernels for trace in seen.traces if trace.backend == name)
        summary = f"{count_of(kernels, 'kernel')} recorded"
        devices[key] = Device("works" if kernels else "unknown", kernels, {}, name, summary=summary)
    for finding in reversed([f for f in found if f.severity == "error"]):
        for name in set(finding.explains) & set(catalogue.backends):
            key = catalogue.backend(name).device
            known = devices.get(key, Device("broken", backend=name, summary=finding.title))
            devices[key] = replace(known, verdict="broken")
    return devices


def overall_verdict(seen: Snapshot, devices: dict[str, Device], found: list[Finding]) -> Verdict:
    verdicts: list[Verdict] = [device.verdict for device in devices.values()]
    for finding in found:
        if finding.severity == "error":
            verdicts.append("unknown" if area_of(finding) == "doctor" else "broken")
    if seen.source == "trace" and set(devices) <= {"cpu"}:
        verdicts.append("unknown")  # a host-only trace says nothing of a device
    return min(verdicts, key=WORST_FIRST.index, default="unknown")
