"""Small snapshots for what no rig can show."""

from msgspec.structs import replace

from profdoctor.model.incident import Raised
from profdoctor.model.program import Cycle, Profile, Program
from profdoctor.model.snapshot import Snapshot
from profdoctor.model.system import DeviceNode, Host, Inventory, Package, Python, Torch
from profdoctor.model.trace import Trace
from profdoctor.model.trial import Trial
from profdoctor.model.tried import Request

CPU_WORKS = Trial("cpu", "cpu", outcome="finished", events=23)
ABSENT = {"outcome": "absent", "stage": "device"}
SILENT = {"outcome": "finished", "stage": "export", "traces": [Trace("t", operators=23)]}
PASSED = {"outcome": "finished", "stage": "export", "events": 9}


def raised(message, stage="start"):
    return {"outcome": "raised", "stage": stage, "errors": [Raised("RuntimeError", message)]}


def closed(path):
    return {"nodes": [DeviceNode(path, "denied", "render")]}


def traces(*each):
    return Snapshot("trace", traces=list(each))


def cuda_trace(kernels=5, **fields):
    return traces(Trace("t", backend="cuda", device="cuda", operators=3, kernels=kernels, **fields))


def watched(trace, scope="program", **of_cycle):
    """A program with one profile, which wrote this trace."""
    counts = {"operators": trace.operators, "kernels": trace.kernels, "launches": trace.launches}
    cycle = Cycle(**counts, was_used=True, trace=trace, **of_cycle)
    activities = ["CPU", trace.device.upper()]
    profile = Profile(
        "train.py", 3, device=trace.device, activities=activities, state="stopped", cycles=[cycle]
    )
    return Snapshot("check", program=Program(["python"], profiles=[profile], scope=scope))


def machine(
    backend="cpu",
    trial=None,
    *,
    torch="2.13.0",
    build=None,
    packages=None,
    host=None,
    more=(),
    found=None,
    facts=None,
    **others,
):
    """A live snapshot with one expected device. Without a trial, it is from --quick."""
    device = "cuda" if backend == "rocm" else backend
    inventory = replace(Inventory(device, True, ["A card"], facts=facts), **found or {})
    trials = [Trial(backend, device, **trial)] if trial else []
    return Snapshot(
        "check",
        request=others.pop("request", Request(quick=not trial)),
        host=Host(**{"system": "Linux", "package_manager": "apt", **(host or {})}),
        python=Python("/env/bin/python", "3.11.7", "/env"),
        torch=Torch(torch, build=build or {}, missing_files=others.pop("missing_files", []))
        if torch
        else None,
        packages={name: Package(version) for name, version in (packages or {}).items()},
        backends={} if backend == "cpu" else {backend: inventory},
        trials=[*([CPU_WORKS] if trial and backend != "cpu" else []), *trials, *more],
        **others,
    )
