"""Find torch_npu, CANN and the driver, and read their versions from their files."""

import ast
import os
import re

from profdoctor.extend import Inventory, Machine, later

from .facts import PACKAGE, Cann, Facts, version_sort_key

HUAWEI = 0x19E5  # Huawei's network cards and bridges have this PCI vendor id too
CHIPS = {
    0xD100: "310",
    0xD105: "310B",
    0xD107: "310B",
    0xD500: "310P",
    0xD801: "910",
    0xD802: "910B",
    0xD803: "910 (A3)",
    0xD804: "NPU",
    0xD805: "virtual function",
    0xD806: "950",
    0xD807: "NPU",
}
MASKS = ("ASCEND_RT_VISIBLE_DEVICES", "ASCEND_VISIBLE_DEVICES")
SYSTEM_PREFIX = "/usr/local/Ascend"
BOARD_PREFIX = "/var/davinci"  # where the driver is on boards with a 310 or 310B
# Names without a version come first, so that remedies name a script that survives an upgrade.
INSTALL_FOLDERS = (
    "cann",
    "ascend-toolkit/latest",
    "nnae/latest",
    "cann-*",
    "ascend-toolkit/[0-9]*",
    "nnae/[0-9]*",
)


def collect_inventory(machine: Machine) -> Inventory:
    package = machine.packages.get(PACKAGE)
    nodes = machine.nodes("davinci*", "devmm_svm", "hisi_hdc")
    cards = [node for node in nodes if re.search(r"davinci\d+$", node.path)]
    hardware = [f"Ascend {CHIPS[card.id]}" for card in machine.pci(HUAWEI) if card.id in CHIPS]
    hardware = hardware or ["Ascend NPU"] * len(cards)
    prefixes = _install_prefixes(machine)
    active = _active_cann(machine)
    installs = _find_installs(machine, prefixes, active)
    smi = machine.run("npu-smi", "info") or ""
    if not (package or hardware or installs):
        return Inventory()

    drivers = machine.find_library("libascend_hal.so")
    unlisted = _find_under(machine, prefixes, "driver/lib64/driver/libascend_hal.so")
    atb = _find_under(machine, prefixes, "nnal/atb/set_env.sh")
    banner = re.search(r"npu-smi \S+\s+Version: ?([\w.-]+)", smi)
    problem = re.search(r".*(?:failed|is used).*ret is -\d+", smi)
    driver_version = _component_version(machine, prefixes, "driver")
    if not driver_version and banner:
        driver_version = banner[1]
    features = {}
    if package:
        features = _wheel_features(machine, os.path.join(package.folder, "torch_npu"))
    versions = {
        "torch_npu": package.version if package else "",
        "CANN": active.version if active else "",
        later("Ascend driver"): driver_version,
        later("Ascend firmware"): _component_version(machine, prefixes, "firmware"),
    }
    return Inventory(
        built=package is not None,
        hardware=hardware,
        withheld=machine.withheld(MASKS[:1], cards) if hardware else "",
        nodes=nodes,
        versions={name: version for name, version in versions.items() if version},
        scripts=[*(install.script for install in installs if install.script), *atb],
        facts=Facts(
            installs=installs,
            active=active,
            missing_parts=_missing_parts(machine, active) if active else [],
            library=_resolve_first(machine.find_library("libascendcl.so")),
            driver_library=drivers[0] if drivers else "",
            unlisted_driver=os.path.dirname(unlisted[0]) if unlisted and not drivers else "",
            msprof=_resolve_first([machine.which("msprof")]),
            atb_script=atb[0] if atb else "",
            smi_problem=problem[0].strip() if problem else "",
            **features,
        ),
    )


def _find_under(machine: Machine, prefixes: list[str], pattern: str) -> list[str]:
    return [path for prefix in prefixes for path in machine.glob(prefix, pattern)]


def _missing_parts(machine: Machine, cann: Cann) -> list[str]:
    return [part for part in ("runtime", "compiler") if not machine.glob(cann.home, part)]


def _resolve_first(paths: list[str]) -> str:
    return os.path.realpath(paths[0]) if paths and paths[0] else ""


def _read_key(text: str, key: str) -> str:
    """The complete key must match, because several other keys contain the word `version`."""
    found = re.search(rf"^{key}[ \t]*=[ \t]*(\S+)", text, re.MULTILINE | re.IGNORECASE)
    return found[1] if found else ""


def _install_prefixes(machine: Machine) -> list[str]:
    in_home = os.path.join(machine.host.home, "Ascend")
    records = [
        machine.read(f"{folder}/ascend_cann_install.info") for folder in ("/etc/Ascend", in_home)
    ]
    recorded = [path for record in records for path in re.findall(r"Install_?Path=(\S+)", record)]
    driver = _read_key(machine.read("/etc/ascend_install.info"), "Driver_Install_Path_Param")
    active_home = machine.environment.get("ASCEND_HOME_PATH", "")
    active_prefix = re.sub(r"/(cann[^/]*|(ascend-toolkit|nnae)/[^/]+)/?$", "", active_home)
    prefixes = [in_home, SYSTEM_PREFIX, *recorded, driver, active_prefix, BOARD_PREFIX]
    return [prefix for prefix in dict.fromkeys(prefixes) if prefix.startswith("/")]


def _component_version(machine: Machine, prefixes: list[str], name: str) -> str:
    files = [f"{prefix}/{name}/version.info" for prefix in prefixes]
    return _first_version(machine, files)


def _first_version(machine: Machine, files: list[str]) -> str:
    for file in files:
        if version := _read_key(machine.read(file), "version"):
            return version
    return ""


def _read_cann(machine: Machine, home: str) -> Cann:
    """A component's version.info is not used, because before 8.5 it has an internal number."""
    records = [
        *machine.glob(home, "*-linux/ascend_*_install.info"),
        *machine.glob(home, "ascend_*_install.info"),
    ]
    records.sort(key=lambda path: "toolkit" not in os.path.basename(path))  # the toolkit's first
    version = _first_version(machine, records)
    running = re.search(
        r"toolkit_running_version=\[[^:\]]*:([^\]]+)", machine.read(f"{home}/version.cfg")
    )
    if not version and running:
        version = running[1]
    scripts = machine.glob(home, "set_env.sh")
    if os.path.basename(home) == "latest":
        scripts = machine.glob(os.path.dirname(home), "set_env.sh") or scripts
    script = next(filter(os.path.exists, scripts), "")  # a link can point to a removed install
    real = _real_home(machine, records[0] if records else home)
    return Cann(real, version, script)


def _real_home(machine: Machine, record_or_home: str) -> str:
    """Before 8.5, `latest` is a real folder that contains links into the folder of one version."""
    real = os.path.realpath(record_or_home)
    real = re.sub(r"(/[^/]+-linux)?/ascend_\w+_install\.info$", "", real)
    runtime = _resolve_first(machine.glob(real, "runtime"))
    return os.path.dirname(runtime) if runtime and os.path.basename(real) == "latest" else real


def _active_cann(machine: Machine) -> Cann | None:
    home = machine.environment.get("ASCEND_HOME_PATH", "").rstrip("/")
    return _read_cann(machine, home) if home and machine.glob(home, "*") else None


def _find_installs(machine: Machine, prefixes: list[str], active: Cann | None) -> list[Cann]:
    candidates = [
        _read_cann(machine, home)
        for prefix in prefixes
        for name in INSTALL_FOLDERS
        for home in machine.glob(prefix, name)
    ]
    if active:
        candidates.append(active)
    found: dict[str, Cann] = {}
    for install in candidates:
        if install.version or install.script:
            found.setdefault(install.home, install)
    return sorted(
        found.values(), key=lambda install: version_sort_key(install.version), reverse=True
    )


def _wheel_features(machine: Machine, folder: str) -> dict[str, bool | None]:
    source = machine.read(f"{folder}/profiler/profiler.py")
    if not source:
        return {}
    sources = "".join(map(machine.read, machine.glob(f"{folder}/profiler", "*.py")))
    return {
        "has_observer": "execution_trace_observer" in _arguments_of_profile(source),
        "has_kineto_backend": bool(
            machine.glob(folder, "include/torch_npu/csrc/profiler/mspti_activity_profiler.h")
        ),
        "obeys_profiling_mode": "PROFILING_MODE" in sources,
    }


def _arguments_of_profile(source: str) -> list[str]:
    try:
        classes = [node for node in ast.parse(source).body if isinstance(node, ast.ClassDef)]
    except SyntaxError:
        return []
    members = [member for each in classes if each.name == "profile" for member in each.body]
    names = []
    for member in members:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            names += [argument.arg for argument in member.args.args + member.args.kwonlyargs]
    return names
