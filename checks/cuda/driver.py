"""Driver faults that prevent torch from using the GPU, or prevent CUPTI from starting."""

from profdoctor.extend import (
    Finding,
    Remedy,
    Severity,
    Snapshot,
    drop,
    entries,
    error,
    finding,
    join_group,
    prepend,
    release_of,
    rule,
)

from .advice import SYSTEM_SIGNS, driver_remedy, give_container_gpus, system_of, torch_remedy
from .facts import OLDEST_DRIVER, Facts, cuda_release, failed_with

COMPATIBILITY = "https://docs.nvidia.com/deploy/cuda-compatibility/minor-version-compatibility.html"
NO_DRIVER = "Found no NVIDIA driver on your system"
OLD_DRIVER = (
    "The NVIDIA driver on your system is too old",
    "CUDA driver version is insufficient for CUDA runtime",
)
ANY_CUPTI_ERROR = "failed with error CUPTI_ERROR_"
CUPTI_NOT_STARTED = failed_with(15, 999)
STUB = "CUDA driver is a stub library"
MISMATCH = (  # the runtime's codes 803 and 804
    "system has unsupported display driver / cuda driver combination",
    "forward compatibility was attempted on non supported HW",
)


def _cuda_major(seen: Snapshot) -> int:
    release = cuda_release(seen)
    return release[0] if release else 0


def _load_error(seen: Snapshot) -> str | None:
    """The error from loading the driver's library: "" if it loads, None if that is not known."""
    failed, answer = seen.failure("cuda"), seen.answer("cuda", "driver")
    if failed and failed.library("libcuda.so"):  # torch may have a search path of its own
        return ""
    if answer and answer.outcome == "finished":
        return str(answer.facts.get("load_error", ""))
    return None


def _library_missing(seen: Snapshot, load_error: str) -> Finding:
    facts = seen.facts("cuda", Facts)
    # An image can contain an empty libcuda.so.1, which the container's runtime should replace.
    if facts.driver_folder and load_error.startswith("libcuda.so.1: cannot open"):
        text = "Put the folder with the driver's library on LD_LIBRARY_PATH."
        remedy: Remedy | None = prepend("LD_LIBRARY_PATH", facts.driver_folder, text)
    elif seen.host.container and facts.is_listed:  # it has the GPUs and tools, but not the library
        remedy = Remedy("Start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility.")
    else:
        remedy = give_container_gpus(seen)
    return error(
        [load_error, f"driver {facts.driver} is loaded" if facts.driver else ""],
        [remedy or driver_remedy(seen, "Install the NVIDIA driver again, with its CUDA library")],
        title="The NVIDIA driver's library cannot be loaded here",
    )


@rule("cuda.driver-missing", messages=[NO_DRIVER, *SYSTEM_SIGNS])
def driver_missing(seen: Snapshot) -> Finding | None:
    facts, system = seen.facts("cuda", Facts), system_of(seen)
    quotes, load_error = seen.find(NO_DRIVER), _load_error(seen)
    if load_error and (facts.driver or facts.driver_folder or facts.is_jetson):
        return _library_missing(seen, load_error)
    # Only on plain Linux does a loaded driver always show its version.
    may_be_loaded = facts.driver or (load_error == "" and system != "linux")
    if not quotes and (may_be_loaded or not seen.sees_none("cuda")):
        return None
    oldest = OLDEST_DRIVER.get(_cuda_major(seen))
    version = f", {oldest} or later" if oldest else ""
    not_loaded = Remedy(
        "The driver is installed, but its kernel module is not loaded. Reboot. If that does not "
        "help, build the module for this Linux kernel, and sign it if Secure Boot is on.",
        needs_admin=True,
    )
    is_installed = load_error == "" and not seen.host.container
    return error(
        quotes or [load_error, facts.tool_error or "nvidia-smi shows no driver"],
        [
            not_loaded if is_installed and system == "linux" else give_container_gpus(seen),
            driver_remedy(seen, f"Install the NVIDIA driver{version}, on a machine with the GPU"),
        ],
    )


@rule("cuda.driver-mismatch", messages=[*MISMATCH, *SYSTEM_SIGNS], variables=["LD_LIBRARY_PATH"])
def driver_mismatch(seen: Snapshot) -> Finding | None:
    facts, quotes = seen.facts("cuda", Facts), seen.find(*MISMATCH)
    caused_failure = quotes or seen.sees_none("cuda")
    is_reported = "version mismatch" in facts.tool_error
    is_untried = seen.request.quick and seen.expects("cuda")
    if not quotes and not (is_reported and (caused_failure or is_untried)):
        return None
    remedies = [
        drop(seen, "LD_LIBRARY_PATH", lambda entry: "cuda" in entry and "/compat" in entry)
        if system_of(seen) != "windows"
        else None,
        Remedy("If the driver was upgraded, restart the machine.", needs_admin=True),
        driver_remedy(seen, "Install a current driver, and remove what is left of other versions"),
    ]
    evidence = [*quotes, f"nvidia-smi: {facts.tool_error}" if is_reported else ""]
    return finding("error" if caused_failure else "warning", evidence, remedies)


@rule("cuda.device-closed")
def device_closed(seen: Snapshot) -> Finding | None:
    found = seen.inventory("cuda")
    # A cluster may deny access to all GPUs except those of the job.
    has_no_open_node = found.nodes and found.closed_nodes == found.nodes
    if not has_no_open_node or not seen.sees_none("cuda"):
        return None
    return error(map(str, found.nodes[:2]), [join_group(seen, found.nodes[0])])


@rule("cuda.gpu-unreachable")
def gpu_unreachable(seen: Snapshot) -> Finding | None:
    tool_error = seen.facts("cuda", Facts).tool_error
    if not tool_error or not seen.sees_none("cuda"):
        return None
    remedies = [
        Remedy("Check that this job was given a GPU."),
        Remedy("Start the container again.") if seen.host.container else None,
        Remedy(
            "Look for the driver's errors in the system's log, and restart the machine.",
            needs_admin=True,
        ),
    ]
    return error([f"nvidia-smi: {tool_error}"], remedies)


@rule(
    "cuda.driver-too-old",
    messages=[*OLD_DRIVER, *CUPTI_NOT_STARTED, ANY_CUPTI_ERROR, *SYSTEM_SIGNS],
)
def driver_too_old(seen: Snapshot) -> Finding | None:
    driver, major = seen.facts("cuda", Facts).driver, _cuda_major(seen)
    oldest, quotes = OLDEST_DRIVER.get(major, 0), seen.find(*OLD_DRIVER)
    is_old = (
        driver
        and release_of(driver) < (oldest,)
        and seen.expects("cuda")
        and not seen.works("cuda")
    )
    if not is_old and not quotes:
        return None
    evidence = f"driver {driver}; CUDA {major} needs {oldest} or later" if is_old else ""
    remedies = [torch_remedy(seen, "an older CUDA"), driver_remedy(seen, "Upgrade the driver")]
    is_unexplained = seen.silence("cuda") and not seen.find(ANY_CUPTI_ERROR)
    caused_failure = quotes or is_unexplained or seen.find(*CUPTI_NOT_STARTED)
    return finding(
        "error" if caused_failure or seen.sees_none("cuda") else "warning",
        [evidence, *quotes],
        remedies,
    )


@rule("cuda.stub-driver", variables=["LD_LIBRARY_PATH"], messages=[STUB])
def stub_driver(seen: Snapshot) -> Finding | None:
    failed, quotes = seen.failure("cuda"), seen.find(STUB)
    mapped, listed = [], []
    if failed:
        mapped = [path for path in failed.libraries if "/stubs/" in path]
        listed = [entry for entry in entries(seen, "LD_LIBRARY_PATH") if "/stubs" in entry]
    if not (mapped or listed or quotes) or seen.host.system == "Windows":  # Windows has no stubs
        return None
    remedy = drop(seen, "LD_LIBRARY_PATH", lambda entry: "/stubs" in entry)
    evidence = [
        *quotes,
        *(f"{path} is loaded" for path in mapped),
        *(f"LD_LIBRARY_PATH has {e}" for e in listed),
    ]
    severity: Severity = "error" if mapped or quotes else "warning"
    return finding(
        severity,
        evidence,
        [remedy or Remedy("Remove the stubs folder from the library path.")],
        explains=["cuda"],
    )
