"""Keep `-o` from replacing an input or a trace."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError, UsageError
from .output import Output, save

STDIN = 0
# Nothing else tells an earlier answer about a folder from a report or a log that belongs to it.
MARK = "profdoctor wrote this answer into a folder that it read, and may replace it."


def refuse_to_replace(file: Path | None, inputs: Iterable[str | Path | int]) -> None:
    """Raise UsageError if `file` is an input, a file in an input folder, or a trace.

    An input is a path or a file descriptor. In a folder, an earlier answer may be replaced.
    """
    if not file or not os.path.isfile(file):
        return
    for each in inputs:
        if is_same_file(file, each):
            raise _refusal(file, "an input")
        if _is_in_folder(file, each) and file.stat().st_size and not _is_marked(file):
            raise _refusal(file, f"in the input folder {each}")
    if may_be_a_trace(file):
        raise _refusal(file, "a trace or a binary file")


def _refusal(file: Path, what: str) -> UsageError:
    return UsageError(f"-o would replace {file}, which is {what}. Name another file.")


def may_be_a_trace(file: Path) -> bool:
    """A binary file counts, as some profilers write one. No answer of profdoctor is binary."""
    from ..read.source import Source, is_binary
    from ..read.traces.files import is_execution_trace, is_trace

    if not os.path.isfile(file):  # a pipe would block
        return False
    try:
        with file.open("rb") as opened:
            source = Source(opened)
    except OSError:
        return False
    except InputError:  # such as a file beyond the limit of size
        return True
    head = source.head
    is_packed = bool(source.compression or source.archive)
    return is_packed or is_binary(head) or is_trace(head) or is_execution_trace(head)


def _is_marked(file: Path) -> bool:
    with contextlib.suppress(OSError), file.open("rb") as opened:
        opened.seek(max(0, file.stat().st_size - 2 * len(MARK)))
        return MARK.encode() in opened.read()
    return False


def mark_if_in_folder(output: Output, inputs: Iterable[str | Path | int]) -> None:
    """Mark the answer that was just saved, so that the same command can run again."""
    from ..render.data import to_json

    file = output.file
    if file and os.path.isfile(file) and any(_is_in_folder(file, each) for each in inputs):
        with contextlib.suppress(OSError):  # the answer itself is saved
            text = file.read_text("utf-8")
            if output.format == "json":
                save(file, to_json(json.loads(text) | {"note": MARK}))
            else:
                save(file, f"{text}\n{MARK}\n")


def is_same_file(file: str | Path, other: str | Path | int) -> bool:
    try:
        return os.path.samestat(os.stat(file), os.stat(other))
    except OSError:
        return False


def _is_in_folder(file: Path, folder: str | Path | int) -> bool:
    from ..read.traces.folders import DEEPEST_FOLDER

    if isinstance(folder, int) or not os.path.isdir(folder):
        return False
    if any(is_same_file(parent, folder) for parent in file.resolve().parents):
        return True
    # The folder may have a link or a hard link to it.
    return any(is_same_file(file, path) for path in _paths_below(Path(folder), DEEPEST_FOLDER))


def _paths_below(folder: Path, depth: int) -> Iterator[Path]:
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            yield path
            if depth and os.path.isdir(path):
                yield from _paths_below(path, depth - 1)
