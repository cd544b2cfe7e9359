"""Causes of the codes 200 and 52 in the Level Zero loader, its tracing layer and the driver."""

from profdoctor.extend import (
    Finding,
    Remedy,
    Snapshot,
    check,
    prepend,
    set_variable,
    unset,
)

from .clues import (
    KINETO_ERRORS,
    find_messages,
    folder_of,
    has_ipex_before_pti,
    loaded_path,
    loader_answer,
    on_windows,
    other_layer_folders,
    pti_answer,
    start_failure,
)
from .facts import LOADER_SOURCE, PTI_SOURCE, UNSUPPORTED_VERSION, Facts
from .installs import install_driver, install_loader, install_pti

NO_LOADER = "because libze_loader.so.1: cannot open"
NO_SYMBOL = "Unable to load libpti ... undefined symbol: ze"
OLD_LIBSTDCXX = (
    "version `CXXABI_...not found (required by ... libze_",
    "version `GLIBCXX_...not found (required by ... libze_",
)
LAYER_VARIABLE = "ZEL_LIBRARY_PATH"


def _describe_loader(seen: Snapshot) -> str:
    version = loader_answer(seen).components.get("loader", "of unknown version")
    path = loaded_path(seen, "libze_loader")
    return f"the loader is {version}" + (f", from {path}" if path else "")


def _lacks_layer(seen: Snapshot) -> bool:
    answer = loader_answer(seen)
    is_unloaded = (
        bool(answer.has_tracing_switch)
        and answer.init == 0
        and "tracing layer" not in answer.components
    )
    return is_unloaded and pti_answer(seen).enable in (51, None) and pti_answer(seen).available != 0


def _use_other_layers(seen: Snapshot) -> list[Remedy]:
    if on_windows(seen):
        return []
    remedies = []
    for folder in other_layer_folders(seen):
        remedies += [
            prepend(
                "LD_LIBRARY_PATH",
                folder,
                f"Search {folder} first, as it contains another tracing layer.",
            ),
            set_variable(
                LAYER_VARIABLE, folder, f"Make the loader use the tracing layer in {folder}."
            ),
        ]
    return remedies[:3]


@check("xpu.loader-missing", messages=[NO_LOADER, *KINETO_ERRORS], references=[LOADER_SOURCE])
def loader_missing(seen: Snapshot) -> Finding | None:
    """The Level Zero loader is not installed.

    PTI's core library cannot load without it, which Kineto reports as code 2. The loader comes with
    the GPU driver, not with torch. The project level-zero on PyPI is not from Intel.
    """
    problem = loader_answer(seen).load_error
    is_absent = "No such file" in problem or "Could not find module" in problem
    quotes = find_messages(seen, NO_LOADER)
    if not quotes and not is_absent:
        return None
    remedies = [install_loader(seen), None if on_windows(seen) else install_driver(seen)]
    return start_failure(seen, quotes or [problem], remedies)


@check("xpu.loader-needs-newer-libstdcxx", messages=[*OLD_LIBSTDCXX, *KINETO_ERRORS])
def loader_needs_libstdcxx(seen: Snapshot) -> Finding | None:
    """The Level Zero loader needs a newer libstdc++ than the one that is loaded.

    PTI's core library then cannot load, which Kineto reports as code 2. This happens when the
    loader and libstdc++ come from different sources, such as conda and the system.
    """
    problem = loader_answer(seen).load_error
    quotes = find_messages(seen, *OLD_LIBSTDCXX)
    if not quotes and "CXXABI_" not in problem and "GLIBCXX_" not in problem:
        return None
    remedy = Remedy(
        "Install the loader and libstdc++ from the same source. With conda, update libstdcxx from "
        "conda-forge."
    )
    return start_failure(seen, quotes or [problem], [remedy])


@check("xpu.loader-lacks-symbol", messages=[NO_SYMBOL, *KINETO_ERRORS], references=[PTI_SOURCE])
def loader_lacks_symbol(seen: Snapshot) -> Finding | None:
    """The Level Zero loader lacks a function that PTI's core library needs.

    The loader is older than this PTI, and Kineto reports code 2. intel-pti 1.0.0 is the only
    release that needs a loader as new as 1.25.
    """
    quotes = find_messages(seen, NO_SYMBOL)
    if not quotes:
        return None
    newer = install_pti(
        seen, "1.0.1", "Install intel-pti 1.0.1, which does not need that function."
    )
    remedies = [newer if seen.version("intel-pti") == "1.0.0" else None, install_loader(seen)]
    return start_failure(seen, quotes, remedies)


@check("xpu.loader-too-old", messages=KINETO_ERRORS, references=[LOADER_SOURCE])
def loader_too_old(seen: Snapshot) -> Finding | None:
    """The Level Zero loader is too old for the profiler.

    Code 200 means only that PTI could not start. Before 1.15.7, the loader does not load its
    tracing layer. PTI suggests ZE_ENABLE_TRACING_LAYER=1, but that only changes the code from 200
    to 52.
    """
    is_old = loader_answer(seen).has_tracing_switch is False and not has_ipex_before_pti(seen)
    if not is_old or pti_answer(seen).available not in (200, None):
        return None
    return start_failure(seen, [_describe_loader(seen)], [install_loader(seen)])


@check("xpu.old-loader-with-forced-tracing", messages=KINETO_ERRORS, references=[LOADER_SOURCE])
def old_loader_forced(seen: Snapshot) -> Finding | None:
    """The Level Zero loader is too old, and ZE_ENABLE_TRACING_LAYER does not fix that.

    The variable lets PTI start with a loader older than 1.15.7. But Kineto also needs to switch
    tracing on and off, so it fails with code 52. Without the variable, the code is 200.
    """
    if loader_answer(seen).has_tracing_switch is not False or pti_answer(seen).available != 52:
        return None
    return start_failure(seen, [_describe_loader(seen)], [install_loader(seen)])


@check("xpu.layer-path-wrong", messages=KINETO_ERRORS, references=[LOADER_SOURCE])
def layer_path_wrong(seen: Snapshot) -> Finding | None:
    """ZEL_LIBRARY_PATH hides the Level Zero tracing layer.

    Code 200 means only that PTI could not start. When this variable is set, the loader looks for
    its tracing layer only in the folder that the variable names.
    """
    folder = seen.environment.get(LAYER_VARIABLE)
    if not folder or not _lacks_layer(seen):
        return None
    evidence = f"{LAYER_VARIABLE}={folder}, and the loader finds no tracing layer there"
    return start_failure(seen, [evidence], [unset(LAYER_VARIABLE)])


@check("xpu.tracing-layer-missing", messages=KINETO_ERRORS, references=[LOADER_SOURCE])
def layer_missing(seen: Snapshot) -> Finding | None:
    """The Level Zero tracing layer cannot be found.

    Code 200 means only that PTI could not start. The layer is a separate file in the loader's
    package. Container images and manual installations often leave it out.
    """
    if seen.environment.get(LAYER_VARIABLE) or not _lacks_layer(seen):
        return None
    evidence = f"{_describe_loader(seen)}, and it loaded no tracing layer"
    return start_failure(
        seen, [evidence], [*_use_other_layers(seen), install_loader(seen, reinstall=True)]
    )


@check("xpu.tracing-layer-too-old", messages=KINETO_ERRORS, references=[LOADER_SOURCE])
def layer_too_old(seen: Snapshot) -> Finding | None:
    """The Level Zero tracing layer is from an older release than the loader.

    Code 200 means only that PTI could not start. The loader refuses to start with an older layer.
    Both must come from the same installation.
    """
    if loader_answer(seen).init != UNSUPPORTED_VERSION:
        return None
    layer = loader_answer(seen).components.get("tracing layer", "of unknown version")
    path = loaded_path(seen, "libze_tracing_layer")
    installed = seen.facts("xpu", Facts).layers
    if not path and installed:
        path = installed[0]
    evidence = [
        _describe_loader(seen),
        f"the tracing layer is {layer}" + (f", from {folder_of(path)}" if path else ""),
    ]
    has_layer_variable = seen.environment.get(LAYER_VARIABLE)
    remedies = [
        unset(LAYER_VARIABLE) if has_layer_variable else None,
        *_use_other_layers(seen),
        install_loader(seen, reinstall=True),
    ]
    return start_failure(seen, evidence, remedies)


@check("xpu.driver-too-old", messages=KINETO_ERRORS, references=[PTI_SOURCE])
def driver_too_old(seen: Snapshot) -> Finding | None:
    """The GPU driver is too old for the profiler.

    The loader is recent and lists the GPU, but the driver does not support the calls that PTI uses
    to inspect event pools. Kineto reports that as code 52.
    """
    answer = loader_answer(seen)
    if pti_answer(seen).available != 52 or not answer.has_tracing_switch or not answer.gpus:
        return None
    driver = loaded_path(seen, "libze_intel_gpu")
    evidence = [f"the driver is {driver}" if driver else "", _describe_loader(seen)]
    return start_failure(seen, evidence, [install_driver(seen)])
