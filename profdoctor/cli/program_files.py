"""Keep the report of `run` from replacing a file of the watched program."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import UsageError
from .output import Output
from .overwriting import STDIN, is_same_file, may_be_a_trace, refuse_to_replace

IN_A_SCRIPT = re.compile(r"""[^\s=;&|<>()'",]+""")  # a word that can be the name of a file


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
            raise UsageError(
                f"-o would replace {file}, which the command names. Name another file."
            )
        if not may_be_a_trace(file):
            refuse_to_replace(file, [*plugins, STDIN])

    def applied_to(self, output: Output) -> Output:
        """Send the report to stderr, if it would replace a trace or a file of the program."""
        file = output.file
        if not file or not (stamp := _stamp_of(file)):
            return output
        if stamp != self._stamp:
            reason = "was written while the program ran"
        elif self._is_in_a_script:
            reason = "is named in the command"
        elif may_be_a_trace(file):
            reason = "is a trace or a binary file"
        else:
            return output
        return output.without_file(reason)


def _names_in(word: str) -> list[str]:
    """The files that an argument may name: as itself, as a value, as a module, or in a script."""
    module = word.replace(".", "/") + ".py"
    return [word, word.partition("=")[2], module, *IN_A_SCRIPT.findall(word)]


def _stamp_of(file: Path | None) -> tuple[int, ...]:
    """It is empty if there is no such regular file."""
    if not (file and os.path.isfile(file)):
        return ()
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
