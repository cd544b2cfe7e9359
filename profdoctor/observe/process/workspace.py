"""The temporary folder that holds the probe, and the clock and the processes of one check."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, count
from pathlib import Path

from ...model.system import Host
from ..inventory.host import try_folder
from .child import MARKER, Child, end_strays

LAUNCHER = "import sys\nfrom profdoctor.probe.main import main\nmain(sys.argv[1])\n"
POLL_S = 0.004


class NoWorkspaceError(Exception):
    """No folder can be written."""


class Workspace:
    def __init__(self, host: Host, deadline: float) -> None:
        self.deadline = deadline
        self._numbers = count()
        self._children: list[Child] = []
        usable = [folder for folder in host.temporary_folders if folder.state == "usable"]
        # Some profilers refuse a path with odd characters, and ours must not be the cause.
        plain = [folder for folder in usable if re.fullmatch(r"[\w ./\\:~-]+", folder.path)]
        spare = (try_folder(path) for path in ("/tmp", "/dev/shm"))
        parent = next((f for f in chain(plain, spare, usable) if f.state == "usable"), None)
        if parent is None:
            raise NoWorkspaceError
        self.root = Path(tempfile.mkdtemp(prefix="profdoctor-", dir=parent.path)).resolve()
        self.launcher = self.root / "probe" / "launch.py"

    def install_probe(self) -> None:
        """Copy it: a script's folder comes first on the import path, and must hold nothing else."""
        package = self.launcher.parent / "profdoctor"
        (package / "probe").mkdir(parents=True)
        for source in (Path(__file__).parents[2] / "probe").glob("*.py"):
            shutil.copyfile(source, package / "probe" / source.name)
        (package / "__init__.py").touch()
        self.launcher.write_text(LAUNCHER)
        (self.root / "tmp").mkdir()

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def new_folder(self) -> Path:
        folder = self.root / str(next(self._numbers))
        (folder / "work").mkdir(parents=True)
        return folder

    def start(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        folder: Path,
        stdin: int = subprocess.DEVNULL,
    ) -> Child:
        ours = {MARKER: str(self.root), "TMPDIR": str(self.root / "tmp")}
        child = Child(argv, {**environment, **ours}, folder / "work", stdin)
        self._children.append(child)
        return child

    def wait(self, is_over: Callable[[], bool], seconds: float) -> bool:
        """False if time ran out first."""
        limit = min(self.deadline, time.monotonic() + seconds)
        while not is_over():
            if time.monotonic() >= limit:
                return False
            time.sleep(POLL_S)
        return True

    def capture(
        self, argv: Sequence[str], environment: Mapping[str, str], seconds: float
    ) -> tuple[int | None, bytes]:
        """Run a program: its exit status, None if it never ended, and its output."""
        child = self.start(argv, environment, self.new_folder())
        self.wait(child.has_ended, seconds)
        return child.end()

    def close(self) -> None:
        for child in self._children:
            child.end()
        end_strays(str(self.root))
        for _ in range(20):  # a process that is dying may still add a file
            shutil.rmtree(self.root, ignore_errors=True)
            if not os.path.exists(self.root):
                break
            time.sleep(0.02)
