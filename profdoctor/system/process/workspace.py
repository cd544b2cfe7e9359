"""The temporary folder that contains the probe, and the child processes that use it."""

import contextlib
import errno
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import cache_from_source
from itertools import chain, count
from pathlib import Path

from ...errors import ProfdoctorError
from ...files.scratch import new_scratch_folder
from ...knowledge.entry_files import folder_of
from ...language import Phrases
from ...model.system import Host
from ...probe.protocol import WORK
from .child import MARKER, Child, end_detached_descendants
from .clock import Clock
from .temporary import TEMPORARY_VARIABLES, try_folder

# Python puts a script's folder on the import path only if -I, -P and PYTHONSAFEPATH are not set.
LAUNCHER = """\
import sys
loaded_at_start = list(sys.modules)
import os
folder = os.path.dirname(__file__)
sys.path.insert(0, folder)
from profdoctor.probe.main import main
sys.path[:] = [entry for entry in sys.path if entry != folder]
main(sys.argv[1], loaded_at_start)
"""
INDUCTOR_CACHES = "torchinductor_"
SHORTAGES = Phrases(
    {
        errno.EAGAIN: "the limit on processes and threads is reached (ulimit -u, or the cgroup's)",
        errno.ENOMEM: "there is not enough memory",
        errno.EMFILE: "the limit on open files is reached (ulimit -n)",
        errno.ENFILE: "the system's limit on open files is reached",
        errno.ENOSPC: "the temporary folder is full",
        errno.EDQUOT: "the quota of the temporary folder is used up",
    }
)


class NoWorkspaceError(Exception):
    """No temporary folder is writable."""


class CannotStartError(ProfdoctorError):
    """A child process cannot start, for a reason that is not related to the profiler."""


@contextlib.contextmanager
def explaining_shortages() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not error.errno or error.errno not in SHORTAGES:
            raise
        raise CannotStartError(f"{SHORTAGES[error.errno]}: {error.strerror}") from error


def _copy_bytecode(source: Path, copy: Path) -> None:
    """A target with our version of Python then need not compile it. The time must be the same."""
    with contextlib.suppress(OSError, NotImplementedError):
        compiled = Path(cache_from_source(str(source)))
        (copy.parent / "__pycache__").mkdir(exist_ok=True)
        os.utime(copy, ns=(source.stat().st_atime_ns, source.stat().st_mtime_ns))
        partial = copy.parent / "__pycache__" / "partial"  # a full disk must not leave half of it
        shutil.copyfile(compiled, partial)
        partial.replace(partial.with_name(compiled.name))


class Workspace:
    def __init__(self, host: Host, clock: Clock) -> None:
        self.clock = clock
        self._numbers = count()
        self._children: list[Child] = []
        usable = [folder for folder in host.temporary_folders if folder.state == "usable"]
        self._users_temporary = os.path.abspath(usable[0].path) if usable else ""
        self._unusable = {f.path for f in host.temporary_folders if f.state != "usable"}
        # Some profilers refuse a path with unusual characters. The workspace must not cause that.
        plain = [folder for folder in usable if re.fullmatch(r"[\w ./\\:~-]+", folder.path)]
        fallbacks = (try_folder(path) for path in ("/tmp", "/dev/shm"))
        parent = next((f for f in chain(plain, fallbacks, usable) if f.state == "usable"), None)
        if parent is None:
            raise NoWorkspaceError
        self.root = new_scratch_folder(parent.path).resolve()
        self.launcher = self.root / "probe" / "launch.py"
        self._temporary = self.root / "tmp"

    def install_probe(self) -> None:
        """Copy the probe into an empty folder, as a script's folder is first on the import path."""
        package = self.launcher.parent / "profdoctor"
        (package / "probe").mkdir(parents=True)
        for source in (folder_of("profdoctor") / "probe").iterdir():
            if source.name.endswith(".py"):
                (package / "probe" / source.name).write_bytes(source.read_bytes())
                if isinstance(source, Path):
                    _copy_bytecode(source, package / "probe" / source.name)
        (package / "__init__.py").touch()
        self.launcher.write_text(LAUNCHER)
        self._temporary.mkdir()
        self._link_unusable_caches()

    def _link_unusable_caches(self) -> None:
        """Children get a new temporary folder, which must not hide a broken cache of the user's."""
        if not self._users_temporary:
            return
        with contextlib.suppress(OSError):
            for cache in Path(self._users_temporary).glob(f"{INDUCTOR_CACHES}*"):
                if not (os.path.isdir(cache) and os.access(cache, os.W_OK | os.X_OK)):
                    (self._temporary / cache.name).symlink_to(cache)

    def hide_workspace_paths(self, text: str) -> str:
        caches = os.path.join(self._temporary, INDUCTOR_CACHES)
        text = text.replace(caches, os.path.join(self._users_temporary, INDUCTOR_CACHES))
        return text.replace(str(self.root), "<workspace>")

    def new_folder(self) -> Path:
        folder = self.root / str(next(self._numbers))
        (folder / WORK).mkdir(parents=True)
        return folder

    def start(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        folder: Path | None = None,
        stdin: int = subprocess.DEVNULL,
    ) -> Child:
        """Start a child. If `folder` is None, it starts in the user's working folder.

        pyenv and similar tools choose a Python by the working folder.
        """
        added = {MARKER: str(self.root)}
        # A variable that names an unusable folder is not changed. The next one is set instead.
        for name in TEMPORARY_VARIABLES:
            if environment.get(name) not in self._unusable:
                added[name] = str(self._temporary)
                break
        with explaining_shortages():
            child = Child(argv, {**environment, **added}, folder, stdin)
        self._children.append(child)
        return child

    def capture(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        seconds: float,
        in_users_folder: bool = False,
    ) -> tuple[int | None, bytes]:
        """Run a program. Return its exit status, or None if it did not end, and its output."""
        child = self.start(argv, environment, None if in_users_folder else self.new_folder() / WORK)
        self.clock.wait(child.has_ended, seconds)
        return child.end()

    def close(self) -> None:
        for child in self._children:
            child.end()
        end_detached_descendants(str(self.root))
        for _ in range(20):  # a process that is dying may still add a file
            shutil.rmtree(self.root, ignore_errors=True)
            if not os.path.exists(self.root):
                break
            time.sleep(0.02)
