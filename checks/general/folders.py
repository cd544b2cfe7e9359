"""Temporary folders: torch.profiler needs one even to start."""

from profdoctor.extend import (
    Finding,
    Remedy,
    Snapshot,
    Trial,
    check,
    error,
    set_variable,
    unset,
    warning,
)

NO_FOLDER = "No usable temporary directory found"
CACHE_RETRY = "already registered in mega-cache artifact factory"
ELSEWHERE = Remedy("Make room, or point TMPDIR at a folder that you can write.")


@check("temp.none-usable", messages=[NO_FOLDER])
def none_usable(seen: Snapshot) -> Finding | None:
    """No temporary folder can be written.

    torch.profiler fails at its start without one.
    """
    folders = seen.host.temporary_folders
    if folders and all(folder.state != "usable" for folder in folders):
        evidence = [f"{f.path} is {f.state}" for f in folders if f.state != "missing" or f.variable]
        return error(evidence, [ELSEWHERE], explains=["cpu"])
    return error(quotes, [ELSEWHERE]) if (quotes := seen.find(NO_FOLDER)) else None


@check("temp.unusable")
def unusable(seen: Snapshot) -> Finding | None:
    """The temporary folder is full or cannot be written.

    Python falls back to another, but libraries that read the variable themselves do not, and a
    folder that is nearly full gives empty .gz traces without an error.
    """
    folders = seen.host.temporary_folders
    bad = [folder for folder in folders if folder.state in ("full", "unwritable")]
    if not bad or folders[-1].state != "usable":
        return None
    evidence = [f"{f.variable}{'=' * bool(f.variable)}{f.path} is {f.state}" for f in bad]
    good = folders[-1].path
    remedy = (
        ELSEWHERE if good == "." else set_variable("TMPDIR", good, "Use a folder that has room.")
    )
    return warning(evidence, [remedy], title=f"The temporary folder is {bad[0].state}")


@check("temp.inductor-cache-unwritable", messages=[CACHE_RETRY])
def inductor_cache(seen: Snapshot) -> Finding | None:
    """Inductor's cache folder cannot be made.

    torch.profiler imports Inductor when it first starts, even if nothing is compiled. A second
    start then fails with a message about the mega-cache, which hides this.
    """
    name = "TORCHINDUCTOR_CACHE_DIR"
    folder = seen.environment.get(name, "")
    failed = [trial for trial in seen.failures() if folder and _cannot_make(trial, folder)]
    evidence = [f"{name}={folder}", str(failed[0].errors[0])] if failed else seen.find(CACHE_RETRY)
    return (
        error(evidence, [unset(name)], explains=[t.backend for t in failed]) if evidence else None
    )


def _cannot_make(trial: Trial, folder: str) -> bool:
    """The error names the first missing folder on the way to it."""
    paths = [
        link.message.partition(": '")[2][:-1] for link in trial.errors if "[Errno" in link.message
    ]
    return trial.stage == "start" and any(path and folder.startswith(path) for path in paths)
