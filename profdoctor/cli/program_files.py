"""Keep the report of `run` from replacing a file of the watched program."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..language import tr
from .formats import RefusedOutput
from .output import Output
from .overwriting import (
    PIPE_REASON,
    may_be_a_trace,
    may_be_piped,
    refuse_to_replace,
    whole_report_in,
)
from .saving import STDIN, is_same_file
from .seals import start_of, without_seal

IN_A_SCRIPT = r"""[^\s=;&|<>()'",]+"""  # a word that can be the name of a file


class OutputGuard:
    def __init__(self, file: Path | None, command: Sequence[str], plugins: Sequence[str]) -> None:
        """Make it before the program starts. It raises UsageError if `file` is an input."""
        self._stamp = _stamp_of(file)
        self._is_in_a_script = False
        if not (file and self._stamp):
            return
        naming = [word for word in command if any(is_same_file(file, n) for n in _names_in(word))]
        # A script may also delete the file, so that is decided when the program has ended.
        self._is_in_a_script = bool(naming)
        if any(" " not in word or is_same_file(file, word) for word in naming):
            raise RefusedOutput(
                tr(
                    "-o would replace {file}, which the command names. Name another file.",
                    file=file,
                )
            )
        if not may_be_a_trace(file):
            refuse_to_replace(file, [*plugins, STDIN])

    def applied_to(self, output: Output) -> Output:
        """Send the report to stderr, if it would replace a trace or a file of the program."""
        file = output.file
        if not file or not (stamp := _stamp_of(file)):
            return output
        if stamp != self._stamp:
            reason = tr("was written while the program ran")
        elif self._is_in_a_script:
            reason = tr("is named in the command")
        elif may_be_a_trace(file):
            reason = tr("is a trace or a binary file")
        elif may_be_piped(file, [STDIN]) and not _is_an_earlier_answer(file):
            reason = tr(PIPE_REASON)
        else:
            return output
        return output.without_file(reason)


def _is_an_earlier_answer(file: Path) -> bool:
    """Under srun, ssh or CI, stdin is always a pipe, and the report of the last run must go."""
    if report := whole_report_in(file):
        return b'"program":' in report
    content = start_of(file)
    return without_seal(content) != content


def _names_in(word: str) -> list[str]:
    """The files that an argument may name: as itself, as a value, as a module, or in a script."""
    module = word.replace(".", "/") + ".py"
    return [word, word.partition("=")[2], module, *re.findall(IN_A_SCRIPT, word)]


def _stamp_of(file: Path | None) -> tuple[int, ...]:
    """It is empty if there is no such regular file."""
    if not (file and os.path.isfile(file)):
        return ()
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
