"""Causes of the codes 200 and 52 in the Level Zero loader, its tracing layer and the driver."""

from profdoctor.extend import (
    Finding,
    Remedy,
    Snapshot,
    prepend,
    rule,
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
from .facts import UNSUPPORTED_VERSION, Facts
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


@rule("xpu.loader-missing", messages=[NO_LOADER, *KINETO_ERRORS])
def loader_missing(seen: Snapshot) -> Finding | None:
    problem = loader_answer(seen).load_error
    is_absent = "No such file" in problem or "Could not find module" in problem
    quotes = find_messages(seen, NO_LOADER)
    if not quotes and not is_absent:
        return None
    remedies = [install_loader(seen), None if on_windows(seen) else install_driver(seen)]
    return start_failure(seen, quotes or [problem], remedies)


@rule("xpu.loader-needs-newer-libstdcxx", messages=[*OLD_LIBSTDCXX, *KINETO_ERRORS])
def loader_needs_libstdcxx(seen: Snapshot) -> Finding | None:
    problem = loader_answer(seen).load_error
    quotes = find_messages(seen, *OLD_LIBSTDCXX)
    if not quotes and "CXXABI_" not in problem and "GLIBCXX_" not in problem:
        return None
    remedy = Remedy(
        "Install the loader and libstdc++ from the same source. With conda, update libstdcxx from "
        "conda-forge."
    )
    return start_failure(seen, quotes or [problem], [remedy])


@rule("xpu.loader-lacks-symbol", messages=[NO_SYMBOL, *KINETO_ERRORS])
def loader_lacks_symbol(seen: Snapshot) -> Finding | None:
    quotes = find_messages(seen, NO_SYMBOL)
    if not quotes:
        return None
    newer = install_pti(
        seen, "1.0.1", "Install intel-pti 1.0.1, which does not need that function."
    )
    remedies = [newer if seen.version("intel-pti") == "1.0.0" else None, install_loader(seen)]
    return start_failure(seen, quotes, remedies)


@rule("xpu.loader-too-old", messages=KINETO_ERRORS)
def loader_too_old(seen: Snapshot) -> Finding | None:
    is_old = loader_answer(seen).has_tracing_switch is False and not has_ipex_before_pti(seen)
    if not is_old or pti_answer(seen).available not in (200, None):
        return None
    return start_failure(seen, [_describe_loader(seen)], [install_loader(seen)])


@rule("xpu.old-loader-with-forced-tracing", messages=KINETO_ERRORS)
def old_loader_forced(seen: Snapshot) -> Finding | None:
    if loader_answer(seen).has_tracing_switch is not False or pti_answer(seen).available != 52:
        return None
    return start_failure(seen, [_describe_loader(seen)], [install_loader(seen)])


@rule("xpu.layer-path-wrong", messages=KINETO_ERRORS)
def layer_path_wrong(seen: Snapshot) -> Finding | None:
    folder = seen.environment.get(LAYER_VARIABLE)
    if not folder or not _lacks_layer(seen):
        return None
    evidence = f"{LAYER_VARIABLE}={folder}, and the loader finds no tracing layer there"
    return start_failure(seen, [evidence], [unset(LAYER_VARIABLE)])


@rule("xpu.tracing-layer-missing", messages=KINETO_ERRORS)
def layer_missing(seen: Snapshot) -> Finding | None:
    if seen.environment.get(LAYER_VARIABLE) or not _lacks_layer(seen):
        return None
    evidence = f"{_describe_loader(seen)}, and it loaded no tracing layer"
    return start_failure(
        seen, [evidence], [*_use_other_layers(seen), install_loader(seen, reinstall=True)]
    )


@rule("xpu.tracing-layer-too-old", messages=KINETO_ERRORS)
def layer_too_old(seen: Snapshot) -> Finding | None:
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


@rule("xpu.driver-too-old", messages=KINETO_ERRORS)
def driver_too_old(seen: Snapshot) -> Finding | None:
    answer = loader_answer(seen)
    if pti_answer(seen).available != 52 or not answer.has_tracing_switch or not answer.gpus:
        return None
    driver = loaded_path(seen, "libze_intel_gpu")
    evidence = [f"the driver is {driver}" if driver else "", _describe_loader(seen)]
    return start_failure(seen, evidence, [install_driver(seen)])
