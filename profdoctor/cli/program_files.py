"""Keep the report of `run` from replacing a file of the watched program."""

import dataclasses
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import UsageError
from .output import Output, complain
from .overwriting import STDIN, is_same_file, may_be_a_trace, refuse_to_replace

IN_A_SCRIPT = re.compile(r"""[^\s=;&|<>()'",]+""")  # a word that can be the name of a file


class OutputGuard:
    def __init__(self, file: Path | None, command: Sequence[str], plugins: Sequence[str]) -> None:
        """Make it before the program starts. It raises UsageError if `file` is an input."""
        self._stamp = _stamp_of(file)
        self._command = command
        if not (file and self._stamp):
            return
        values = [word.partition("=")[2] for word in command]
        modules = [word.replace(".", "/") + ".py" for word in command]  # as after `python -m`
        if any(is_same_file(file, each) for each in [*command, *values, *modules]):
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
        elif any(is_same_file(file, name) for name in IN_A_SCRIPT.findall(" ".join(self._command))):
            reason = "is named in the command"
        elif may_be_a_trace(file):
            reason = "is a trace or a binary file"
        else:
            return output
        complain(f"{file} {reason}, so it is not replaced. The report follows on stderr.")
        return dataclasses.replace(output, file=None)


def _stamp_of(file: Path | None) -> tuple[int, ...]:
    """It is empty if there is no such regular file."""
    if not (file and os.path.isfile(file)):
        return ()
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
