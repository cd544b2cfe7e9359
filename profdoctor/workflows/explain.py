"""`explain`: read logs, traces and saved reports, and diagnose them together."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, cast

from msgspec.structs import replace

from ..diagnose import diagnose
from ..diagnose.ignoring import ignoring
from ..diagnose.saved import diagnose_again, with_foreign_attempts_marked
from ..errors import InputError, UsageError
from ..knowledge.catalogue import Catalogue
from ..language import tr
from ..model.report import Report
from ..read.bundles import (
    IF_NO_TRACE,
    Named,
    NoTraceError,
    read_path,
    read_stream,
    with_path_prefix,
)
from ..read.joining import combine_inputs
from ..read.paths import with_paths_to_repair
from ..trace.folders import OnRead

Input = str | os.PathLike[str] | BinaryIO


def is_an_input(source: object) -> bool:
    return isinstance(source, str | os.PathLike) or hasattr(source, "read")


def explain_inputs(
    source: Input | Sequence[Input],
    catalogue: Catalogue,
    on_read: OnRead = lambda size: None,
    ignore: Sequence[str] = (),
    earlier_answer: Path | None = None,
) -> Report:
    """`earlier_answer` is the file that this answer will replace. It is no input of a folder."""
    catalogue.refuse_unknown_ids(ignore)
    sources = source if isinstance(source, list | tuple) else [cast(Input, source)]
    if not sources:
        raise UsageError(tr("name at least one input"))
    if others := [each for each in sources if not is_an_input(each)]:
        raise UsageError(
            tr("a list takes paths and files, and not a {name}", name=type(others[0]).__name__)
        )
    read = []
    for each in sources:
        found = _read(each, catalogue, on_read)
        name = os.fspath(each) if isinstance(each, str | os.PathLike) else tr("the input")
        if earlier_answer:
            found = _without(earlier_answer, name, found)
        if isinstance(each, str | os.PathLike):
            found = with_paths_to_repair(name, found, len(sources))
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
    path = os.path.realpath(file)
    kept = [each for each in found if os.path.realpath(os.path.join(folder, each[0])) != path]
    if not kept:
        raise NoTraceError(
            tr(
                "{path} contains no trace and no log. {advice}",
                path=folder,
                advice=tr(IF_NO_TRACE),
            )
        )
    return kept


def _read(source: Input, catalogue: Catalogue, on_read: OnRead) -> list[Named]:
    is_path = isinstance(source, str | os.PathLike)
    try:
        if not isinstance(source, str | os.PathLike):
            return read_stream(source, tr("the input"), catalogue, on_read)
        if not os.fspath(source):
            raise InputError(tr("the path is empty"))
        return read_path(Path(source), catalogue, on_read)
    except NoTraceError:
        raise
    except InputError as error:
        name = source if is_path else tr("the input")
        raise InputError(tr("cannot read {name}: {error}", name=name, error=error)) from error
