"""What this torch was built with, and the CUPTI that is really loaded."""

from profdoctor.extend import (
    Finding,
    Remedy,
    Snapshot,
    error,
    prepend,
    release_of,
    rule,
    unset,
)

from .advice import (
    SYSTEM_SIGNS,
    driver_remedy,
    may_use_a_toolkit,
    remove_restriction,
    system_of,
    torch_remedy,
)
from .facts import OLDEST_CUPTI, Facts, failed_with

WRONG_CUPTI = (
    "undefined symbol: cupti",
    "ImportError: libcupti.so...cannot open shared object file",
)
NO_CUPTI = (
    "CUPTI tracing is not available, falling back to legacy",
    "Failed to record CUDA event. CUDA used in profiler but not enabled",
)


@rule("cuda.cupti-shadowed", variables=["LD_PRELOAD", "LD_LIBRARY_PATH"], messages=WRONG_CUPTI)
def cupti_shadowed(seen: Snapshot) -> Finding | None:
    own = seen.facts("cuda", Facts).cupti_folder
    failed = seen.failure("cuda") or seen.import_failure()
    libraries = failed.libraries if failed and own else []
    foreign = [path for path in libraries if "/libcupti.so" in path and not path.startswith(own)]
    quotes = seen.find(*WRONG_CUPTI)
    if not quotes and not (foreign and seen.silence("cuda")):
        return None
    evidence = [*quotes, *(f"{path} is loaded" for path in foreign)]
    if seen.host.system == "Windows":
        return error(evidence, "Remove the CUDA toolkit from PATH, and install torch again.")
    remedies = [
        unset("LD_PRELOAD") if "libcupti" in seen.environment.get("LD_PRELOAD", "") else None,
        prepend("LD_LIBRARY_PATH", own, "Put torch's own CUPTI first.") if own else None,
        Remedy("Remove the CUDA toolkit from LD_LIBRARY_PATH.")
        if may_use_a_toolkit(seen)
        else None,
        Remedy("Check that torch's CUPTI package is installed."),
    ]
    return error(evidence, remedies)


@rule("cuda.cupti-too-old-for-gpu", messages=[*failed_with(2), *SYSTEM_SIGNS])
def cupti_too_old(seen: Snapshot) -> Finding | None:
    facts, quotes = seen.facts("cuda", Facts), seen.find(*failed_with(2))
    needed = OLDEST_CUPTI.get(release_of(facts.capability), ())
    is_old = facts.cupti and release_of(facts.cupti) < needed
    if not quotes and not (is_old and seen.silence("cuda")):
        return None
    if is_old:
        wanted = ".".join(map(str, needed))
        evidence = f"CUPTI {facts.cupti}; compute capability {facts.capability} needs {wanted}"
        return error([*quotes, evidence], [torch_remedy(seen, f"CUDA {wanted} or later")])
    is_known_gpu = needed or (facts.capability and release_of(facts.capability) < (9, 0))
    if not (facts.cupti and is_known_gpu):
        return error(quotes, [torch_remedy(seen, "a newer CUDA")])
    # In one report, the restriction to administrators caused this code.
    may_be_restricted = facts.admin_only and system_of(seen) == "linux"
    return error(
        quotes,
        [
            remove_restriction(seen) if may_be_restricted else None,
            driver_remedy(seen, "Upgrade the driver"),
        ],
        title="CUPTI does not accept this GPU, although this CUPTI is new enough",
    )


@rule("cuda.build-without-cupti", messages=NO_CUPTI)
def build_without_cupti(seen: Snapshot) -> Finding | None:
    failed, quotes = seen.failure("cuda"), seen.find(*NO_CUPTI)
    is_unlisted = failed and failed.notes.get("is_supported") is False and seen.silence("cuda")
    if not quotes and not is_unlisted:
        return None
    unlisted = "torch sees the GPU, but supported_activities() does not list CUDA"
    evidence = [*quotes, unlisted if is_unlisted else ""]
    return error(
        evidence,
        [Remedy("Use a current official PyTorch wheel: https://pytorch.org/get-started/locally/")],
    )
