"""Keep `-o` from replacing an input or a trace."""

import contextlib
import dataclasses
import os
import re
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError, UsageError
from ..language import later, tr
from .formats import RefusedOutput
from .output import Output
from .saving import is_same_file
from .seals import is_a_verdict_file, start_of, without_seal

Input = str | Path | int  # a path or a file descriptor
# Nothing else tells an earlier answer from a log that has our output in it, or a folder's report.
MARK = "profdoctor wrote this answer, and may replace it."
LAST_BYTES = 256  # they have the mark and the seal
PIPE_REASON = later("is not an earlier answer and may be what came through the pipe")
# A file that is one report from its start to its end, as JSON or as Markdown.
_WHOLE_ANSWER = (
    rb'\{\n  "schema_version": \d+,\n(?:  .*\n)*\}\s*'
    rb"|### profdoctor: (?:(?!### profdoctor).*\n)*</details>\s*"
)


def refuse_to_replace(file: Path | None, inputs: Iterable[Input]) -> None:
    """Raise UsageError if `file` is an input, a file in an input folder, or a trace.

    In a folder, an earlier answer may be replaced.
    """
    if not file or not os.path.isfile(file):
        return
    for each in inputs:
        if is_same_file(file, each):
            raise _refusal(file, tr("an input"))
        if _is_in_folder(file, each) and file.stat().st_size and not _is_marked(file):
            raise _refusal(file, tr("in the input folder {folder}", folder=each))
    if may_be_a_trace(file):
        raise _refusal(file, tr("a trace or a binary file"))


def guarded(output: Output, inputs: Sequence[Input]) -> Output:
    """Mark the answer if the same command will need the mark, and keep a file that a pipe read.

    Call it after the reading. A pipe does not show its source, and cannot be read a second time.
    """
    file = output.file
    if not file or (os.path.exists(file) and not os.path.isfile(file)):
        return output
    if may_be_piped(file, inputs) and not (_is_marked(file) or _is_a_whole_answer(output)):
        return output.without_file(tr(PIPE_REASON))
    needs_mark = any(_is_a_pipe(each) or _is_in_folder(file, each) for each in inputs)
    return dataclasses.replace(output, mark=MARK) if needs_mark else output


def may_be_piped(file: Path, inputs: Iterable[Input]) -> bool:
    return os.path.isfile(file) and file.stat().st_size > 0 and any(map(_is_a_pipe, inputs))


def _is_a_pipe(source: Input) -> bool:
    """A shell gives a here-document as a pipe, or as a file that it has deleted."""
    try:
        status = os.stat(source)
    except OSError:
        return False
    mode = status.st_mode
    return (
        stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) or (stat.S_ISREG(mode) and not status.st_nlink)
    )


def _is_a_whole_answer(output: Output) -> bool:
    """If it was the input, the new answer in the same format has its snapshot again."""
    text = whole_report_in(output.file) if output.file else b""
    form = "json" if text.startswith(b"{") else "markdown"
    return bool(text) and form == output.format and not re.search(rb'"source": ?"check"', text)


def whole_report_in(file: Path) -> bytes:
    """Its content, if that is one report in JSON or Markdown and nothing else."""
    text = without_seal(start_of(file))
    return text if b'"schema_version"' in text and re.fullmatch(_WHOLE_ANSWER, text) else b""


def _refusal(file: Path, what: str) -> UsageError:
    return RefusedOutput(
        tr("-o would replace {file}, which is {what}. Name another file.", file=file, what=what)
    )


def may_be_a_trace(file: Path) -> bool:
    """A binary file counts, as some profilers write one. No answer of profdoctor is binary."""
    from ..files.kinds import is_execution_trace, is_trace
    from ..files.source import Source, is_binary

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
    if is_a_verdict_file(file):
        return True
    with contextlib.suppress(OSError), file.open("rb") as opened:
        opened.seek(max(0, file.stat().st_size - LAST_BYTES))
        return without_seal(opened.read()).rstrip(b'"}\r\n').endswith(MARK.encode())
    return False


def _is_in_folder(file: Path, folder: Input) -> bool:
    from ..files.walk import walk

    if isinstance(folder, int) or not os.path.isdir(folder):
        return False
    if any(is_same_file(parent, folder) for parent in file.resolve().parents):
        return True
    with contextlib.suppress(OSError):  # the folder may have a link or a hard link to it
        return any(is_same_file(file, entry.path) for entry in walk(Path(folder)))
    return False
