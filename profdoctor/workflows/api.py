"""`check` and `explain`, for Python and for the command line."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from msgspec.structs import replace

from ..diagnose import diagnose
from ..errors import InputError, UsageError
from ..knowledge.catalogue import Catalogue
from ..knowledge.loading import PathLike, load_catalogue
from ..model.report import Report
from ..observe.cluster.launcher import describe_task
from ..observe.examination import Examination
from ..observe.inventory.host import user_name
from ..observe.options import Options
from ..observe.trials.runner import Progress
from .check import observe

if TYPE_CHECKING:  # the readers are imported where they are used, so that `check` starts sooner
    from ..read.bundles import Named
    from ..read.traces.folders import OnRead

Input = PathLike | BinaryIO
# Text shows the commands of a finding only if this process has loaded its check.
_loaded_ids: set[str] = set()


def check(
    *,
    python: PathLike | None = None,
    devices: Iterable[str] = (),
    quick: bool = False,
    features: bool = False,
    try_fixes: bool = True,
    timeout: float | None = None,
    ignore: Iterable[str] = (),
    plugins: Iterable[PathLike] = (),
    redact: bool = True,
) -> Report:
    """Do what `profdoctor check` does. A broken target gives a report, not an exception.

    Raises UsageError for a wrong argument.
    """
    options = Options(
        python=None if python is None else os.fspath(python),
        devices=_as_list(devices),
        quick=quick,
        features=features,
        try_fixes=try_fixes,
        timeout_s=timeout,
        ignore=_as_list(ignore),
    )
    catalogue = _catalogue(plugins)
    report = diagnose(observe(examination(options, catalogue)), catalogue)
    return for_sharing(report, catalogue) if redact else report


def explain(
    source: Input | Sequence[Input],
    *,
    ignore: Iterable[str] = (),
    plugins: Iterable[PathLike] = (),
    redact: bool = True,
) -> Report:
    """Diagnose a log, a trace, a folder, an archive or a saved report.

    `source` is a path, a binary file, or a list of those.
    Raises InputError for one that cannot be read, and UsageError for a wrong argument.
    """
    catalogue = _catalogue(plugins)
    report = explain_with(source, catalogue, ignore=_as_list(ignore))
    return for_sharing(report, catalogue) if redact else report


def _as_list(words: Iterable[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _catalogue(plugins: Iterable[PathLike]) -> Catalogue:
    catalogue = load_catalogue([plugins] if isinstance(plugins, str | os.PathLike) else plugins)
    _loaded_ids.update(catalogue.checks)
    return catalogue


def as_text(report: Report) -> str:
    from ..render.page import Page
    from ..render.text import write_report

    page = Page()
    write_report(page, report, _loaded_ids or _catalogue(()).checks, verbose=False)
    return page.plain().rstrip("\n")


def examination(
    options: Options, catalogue: Catalogue, progress: Progress = lambda text: None
) -> Examination:
    refuse_unknown_ids(options.ignore, catalogue)
    return Examination(options, catalogue, progress)


def refuse_unknown_ids(ids: Iterable[str], catalogue: Catalogue) -> None:
    unknown = [name for name in ids if name not in catalogue.checks]
    if unknown and not catalogue.faults:  # it may belong to the plugin that failed
        raise UsageError(f"no check has the id {unknown[0]!r}; `profdoctor list` shows them")


def explain_with(
    source: Input | Sequence[Input],
    catalogue: Catalogue,
    on_read: OnRead = lambda size: None,
    ignore: Sequence[str] = (),
    earlier_answer: Path | None = None,
) -> Report:
    """`earlier_answer` is the file that this answer will replace. It is no input of a folder."""
    from ..diagnose.ignoring import ignoring
    from ..diagnose.saved import diagnose_again, with_foreign_attempts_marked
    from ..read.bundles import with_path_prefix
    from ..read.joining import combine_inputs

    refuse_unknown_ids(ignore, catalogue)
    sources = source if isinstance(source, list | tuple) else [cast(Input, source)]
    if not sources:
        raise UsageError("name at least one input")
    read = []
    for each in sources:
        found = _read(each, catalogue, on_read)
        name = os.fspath(each) if isinstance(each, str | os.PathLike) else "the input"
        if earlier_answer:
            found = _without(earlier_answer, name, found)
        read += with_path_prefix(name, found) if len(sources) > 1 else found
    if len(read) > 1:
        seen, saved = combine_inputs(read)
        seen = with_foreign_attempts_marked(seen, catalogue)
        return diagnose(ignoring(seen, ignore), catalogue, saved)
    only = read[0][1]
    if isinstance(only, Report):
        return diagnose_again(replace(only, snapshot=ignoring(only.snapshot, ignore)), catalogue)
    return diagnose(ignoring(only, ignore), catalogue)


def _without(file: Path, folder: str, found: list[Named]) -> list[Named]:
    from ..read.bundles import IF_NO_TRACE, NoTraceError

    path = os.path.realpath(file)
    kept = [each for each in found if os.path.realpath(os.path.join(folder, each[0])) != path]
    if not kept:
        raise NoTraceError(f"{folder} contains no trace and no log. {IF_NO_TRACE}")
    return kept


def _read(source: Input, catalogue: Catalogue, on_read: OnRead) -> list[Named]:
    from ..read.bundles import NoTraceError, read_path, read_stream

    is_path = isinstance(source, str | os.PathLike)
    try:
        if not isinstance(source, str | os.PathLike):
            return read_stream(source, "the input", catalogue, on_read)
        if not os.fspath(source):
            raise InputError("the path is empty")
        return read_path(Path(source), catalogue, on_read)
    except NoTraceError:
        raise
    except InputError as error:
        raise InputError(f"cannot read {source if is_path else 'the input'}: {error}") from error


def for_sharing(report: Report, catalogue: Catalogue) -> Report:
    """Redact it. A log was often made on this machine, so this user and host are removed too."""
    from ..redact import redact as redacted

    node = describe_task(os.environ, platform.node()).node
    if report.snapshot.source == "check" and not report.snapshot.others:
        return redacted(report, catalogue, hosts=[node])
    return redacted(report, catalogue, users=[user_name()], hosts=[node, platform.node()])
