"""Problems with the installed torch_npu, and whether it matches torch and CANN."""

from profdoctor.extend import (
    Finding,
    MachineCase,
    Remedy,
    Severity,
    Snapshot,
    error,
    finding,
    install,
    next_step,
    note,
    rule,
    unset,
    words_of,
)

from .facts import PACKAGE, Facts, paired_cann_of, pairing_of, release_key
from .wheels import (
    has_other_accelerator,
    remedies_for_mismatch,
    torch_for_torch_npu,
    torch_npu_for_cann,
    wanted_torch,
)

say = words_of(__name__)

WRONG_TORCH = "libtorch_npu.so: undefined symbol: _Z"
TWO_ACCELERATORS = (
    "Duplicated key 'pinned_reserve_segment_size_mb'",
    "Two accelerators cannot be used at the same time",
)
CRASHED = "Fatal Python error: Segmentation fault"
IN_TORCH_NPU = "(most recent call first): File ... torch_npu/distributed/__init__.py"
WRONG_CANN = (
    "undefined symbol: Msprof",
    "libtorch_npu.so: undefined symbol: acl",
    "Failed to find function acl",
)
NO_OBSERVER = "unexpected keyword argument 'execution_trace_observer'"
SIGN_OF_TORCH_NPU = "ERR99999 UNKNOWN applica"
NO_YAML = "No module named 'yaml'"
YAML_FOR_NPU = f"torch_npu/ ... {NO_YAML}"
AUTOLOAD = "TORCH_DEVICE_BACKEND_AUTOLOAD"


def _failed_imports(seen: Snapshot) -> list[str]:
    """The backends whose trial failed during the import. Empty if torch_npu is not installed."""
    if not seen.inventory("npu").built:
        return []
    return [t.backend for t in seen.failures() if t.stage == "import" and not t.timed_out_importing]


def _both_versions(seen: Snapshot) -> str:
    if not (wanted_torch(seen) and seen.release("torch")):
        return ""
    return say("both-versions", torch_npu=seen.version(PACKAGE), torch=seen.version("torch"))


def _undefined_symbol(seen: Snapshot) -> Finding | None:
    quotes = seen.find(WRONG_TORCH)
    return error([*quotes, _both_versions(seen)], [torch_for_torch_npu(seen)]) if quotes else None


@rule("npu.torch-mismatch", messages=[WRONG_TORCH])
def torch_mismatch(seen: Snapshot) -> Finding | None:
    return _undefined_symbol(seen)


@rule("npu.torch-mismatch", messages=[WRONG_TORCH])
def installed_torch_mismatch(seen: MachineCase) -> Finding | None:
    wanted, torch = wanted_torch(seen), seen.release("torch")
    if not (wanted and torch) or wanted[:2] == torch[:2]:
        return _undefined_symbol(seen)
    failed = _failed_imports(seen)
    severity: Severity = "error" if failed or seen.request.quick else "warning"
    evidence = [_both_versions(seen), *seen.find(WRONG_TORCH)]
    return finding(severity, evidence, remedies_for_mismatch(seen), explains=failed)


@rule("npu.cuda-torch", messages=TWO_ACCELERATORS)
def cuda_torch(seen: Snapshot) -> Finding | None:
    quotes, is_other_build = seen.find(*TWO_ACCELERATORS), has_other_accelerator(seen)
    is_suspected = is_other_build and seen.inventory("npu").built and not seen.works("npu")
    if not quotes and not is_suspected:
        return None
    build = say("not-a-cpu-build", torch=seen.version("torch")) if is_other_build else ""
    failed = _failed_imports(seen)
    severity: Severity = "error" if quotes or failed else "warning"
    return finding(severity, [build, *quotes], [torch_for_torch_npu(seen)], explains=failed)


@rule("npu.foreign-torch-build", messages=[CRASHED, IN_TORCH_NPU])
def foreign_torch_build(seen: Snapshot) -> Finding | None:
    crashes, frames = seen.find(CRASHED), seen.find(IN_TORCH_NPU)
    is_conda = "torch" in seen.packages and seen.packages["torch"].installer == "conda"
    if crashes and (frames or (is_conda and _failed_imports(seen))):
        return error([*crashes, *frames], [torch_for_torch_npu(seen)])
    return None


def _pairing_remedies(seen: Snapshot) -> list[Remedy]:
    other_wheel, paired = torch_npu_for_cann(seen), paired_cann_of(seen.version(PACKAGE) or "")
    remedies = [other_wheel] if other_wheel else []
    if paired:
        remedies.append(Remedy(say("use-paired-cann", cann=paired)))
    return remedies


@rule("npu.cann-mismatch", messages=WRONG_CANN)
def cann_mismatch(seen: Snapshot) -> Finding | None:
    quotes = seen.find(*WRONG_CANN)
    return error(quotes, _pairing_remedies(seen) or say("install-a-pair")) if quotes else None


@rule("npu.unusual-pairing")
def unusual_pairing(seen: MachineCase) -> Finding | None:
    versions, torch_npu = seen.inventory("npu").versions, seen.version(PACKAGE) or ""
    cann, driver = versions.get("CANN", ""), versions.get("Ascend driver", "")
    paired_cann, paired_driver = paired_cann_of(torch_npu), pairing_of(cann).driver
    evidence, remedies = [], []
    if cann and paired_cann and release_key(cann) != release_key(paired_cann):
        evidence.append(say("other-cann", torch_npu=torch_npu, paired=paired_cann, cann=cann))
        remedies += _pairing_remedies(seen)
    if driver and release_key(driver) < release_key(paired_driver):
        evidence.append(say("older-driver", cann=cann, paired=paired_driver, driver=driver))
        remedies.append(Remedy(say("upgrade-driver", driver=paired_driver), needs_admin=True))
    return note(evidence, remedies) if evidence else None


@rule("npu.torch-profiler-host-only")
def torch_profiler_host_only(seen: MachineCase) -> Finding | None:
    if seen.facts("npu", Facts).has_kineto_backend is not False:
        return None
    wheels = say("wheels-with-mspti-and-observer")
    remedies = [say("use-own-profiler"), say("install-with-mspti", releases=wheels)]
    return note([say("no-mspti", torch_npu=seen.version(PACKAGE))], remedies)


@rule("npu.no-execution-trace-observer", messages=[NO_OBSERVER, SIGN_OF_TORCH_NPU])
def no_observer(seen: Snapshot) -> Finding | None:
    wheels = say("wheels-with-mspti-and-observer")
    remedies = [say("call-observer"), say("install-with-observer", releases=wheels)]
    quotes = seen.find(NO_OBSERVER)
    if quotes and (seen.version(PACKAGE) or seen.find(SIGN_OF_TORCH_NPU)):
        return error(quotes, remedies)
    lacks_feature = seen.request.features and seen.facts("npu", Facts).has_observer is False
    return note([f"torch_npu {seen.version(PACKAGE)}"], remedies) if lacks_feature else None


@rule("npu.autoload-off", variables=[AUTOLOAD])
def autoload_off(seen: MachineCase) -> Finding | None:
    value = seen.environment.get(AUTOLOAD, "1")
    if value == "1" or not seen.inventory("npu").built:
        return None
    remedies = [unset(AUTOLOAD), next_step(say("test-anyway"), "profdoctor check --device npu")]
    return finding("note" if seen.expects("npu") else "warning", [f"{AUTOLOAD}={value}"], remedies)


@rule("npu.transfer-to-npu")
def transfer_to_npu(seen: MachineCase) -> Finding | None:
    is_on = seen.environment.get("TORCH_TRANSFER_TO_NPU") == "1" and seen.inventory("npu").built
    return note(["TORCH_TRANSFER_TO_NPU=1"]) if is_on else None


@rule("npu.yaml-missing", messages=[YAML_FOR_NPU, NO_YAML])
def yaml_missing(seen: Snapshot) -> Finding | None:
    quotes = seen.find(NO_YAML if _failed_imports(seen) else YAML_FOR_NPU)
    return error(quotes, [install(seen, say("install-yaml"), "pyyaml")]) if quotes else None
