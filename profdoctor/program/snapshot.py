"""Build the snapshot of a program that has ended."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from ..knowledge.catalogue import Catalogue
from ..language import tr
from ..model.incident import Raised
from ..model.program import Program
from ..model.setup import Setup
from ..model.snapshot import Snapshot
from ..model.system import Python, Torch, is_listed
from ..model.trace import Trace
from ..probe.protocol import Interpreter
from ..probe.watcher.boot import HAS_TORCH
from ..probe.watcher.records import ProcessRecord
from ..system.inventory.host import describe_host
from ..system.inventory.packages import describe_packages, find_distributions
from ..system.inventory.target import describe_python
from ..system.process.child import ending_signal
from ..system.process.environment import for_report
from ..version import __version__
from .escapes import EscapeFinder
from .folder import without_watchers
from .processes import THIS_HOST
from .profiles import profiles_of, raised
from .recording import Recording
from .supervisor import Ending

LONGEST_COMMAND = 2000
MOST_UNCAUGHT = 3
MOST_FAULTS = 4


@dataclass(frozen=True)
class Setting:
    """The Python and the variables with which a trial matches one process of the program."""

    python: str
    environment: dict[str, str]

    def is_like(self, other: "Setting", masks: Sequence[str]) -> bool:
        """Whether an index means the same device in both."""
        names = [name for name in self.environment | other.environment if is_listed(name, masks)]
        is_same = all(self.environment.get(name) == other.environment.get(name) for name in names)
        return is_same and self.python == other.python


@dataclass(frozen=True)
class Observed:
    seen: Snapshot
    # A setting is None if the process ran on another host, or if its Python is not known.
    settings: list[Setting | None]  # one for each profile
    first_setting: Setting | None = None


def unwatched(command: Sequence[str], ending: Ending, catalogue: Catalogue, why: str) -> Observed:
    program = replace(_program(command, ending), obstacle=why)
    return Observed(_snapshot(program, ending, catalogue), [])


def observe_program(
    command: Sequence[str],
    ending: Ending,
    recording: Recording,
    traces: Mapping[int, Trace],
    escape_finder: EscapeFinder,
    catalogue: Catalogue,
) -> Observed:
    profiles = profiles_of(recording, traces, ending)
    processes = recording.processes
    carriers = set(escape_finder.carriers)
    if recording.any_noted("ray"):
        carriers.add("ray")
    has_recorded = any(profile.state != "made" for profile, _ in profiles)
    program = replace(
        _program(command, ending),
        reached=_furthest_reached(recording),
        profiles=[profile for profile, _ in profiles],
        uncaught=_uncaught(processes),
        escapes=list(escape_finder.escapes),
        carriers=sorted(carriers),
        still_running=0 if has_recorded else escape_finder.count_still_running(),
        uses_markers=any(process.uses_markers for process in processes),
        unfollowed=sum(process.unfollowed for process in processes),
        has_unlisted_processes=any(host.is_full for host in recording.hosts.values()),
        watcher_faults=_faults(recording),
    )
    seen = _snapshot(program, ending, catalogue)
    settings = {id(process): _setting(process, catalogue) for process in processes}
    if not processes:
        return Observed(seen, [])
    first = profiles[0][1] if profiles else processes[0]
    seen = with_setup(seen, setup_of_process(first, catalogue))
    return Observed(seen, [settings[id(process)] for _, process in profiles], settings[id(first)])


def with_setup(seen: Snapshot, setup: Setup) -> Snapshot:
    return replace(
        seen,
        python=setup.python,
        packages=dict(setup.packages),
        torch=setup.torch,
        environment=dict(setup.environment),
    )


def setup_of_process(process: ProcessRecord, catalogue: Catalogue) -> Setup:
    python, wanted = _python_of(process), catalogue.listed("packages")
    packages = describe_packages(python, find_distributions(python, wanted), wanted)
    return Setup(
        describe_host(),
        # A program can add the folders of the user's project to its import path.
        replace(python, import_path=[]),
        Torch(process.torch_version, process.torch_folder) if process.torch_version else None,
        {name: replace(package, folder="") for name, package in packages.items()},
        for_report(_environment_of(process, catalogue), catalogue),
    )


def _python_of(process: ProcessRecord) -> Python:
    """The packages of another host cannot be read from here."""
    if process.host != THIS_HOST:
        return Python(process.executable, process.python_version)
    folders = list(filter(os.path.isabs, process.import_path))
    interpreter = Interpreter(
        version=process.python_version,
        prefix=process.prefix,
        import_path=folders,
        imports_from_script_folder=True,
        has_pip=any(os.path.isdir(os.path.join(folder, "pip")) for folder in folders),
        torch=None,
    )
    return describe_python(process.executable, interpreter)


def _furthest_reached(recording: Recording) -> Literal["nothing", "python", "torch"]:
    errors = [process.uncaught for process in recording.processes if process.uncaught]
    if recording.any_noted(HAS_TORCH) or any(error.call == "import" for error in errors):
        return "torch"
    return "python" if recording.any_noted("python") else "nothing"


def _program(command: Sequence[str], ending: Ending) -> Program:
    """The command is stored as one string, so redaction sees an option together with its value."""
    words, room = [], LONGEST_COMMAND
    for word in command:
        room -= len(word) + 1
        if room < 0:
            break
        words.append(word)
    text = shlex.join(words) + (" …" if room < 0 else "")
    return Program(text, ending.exit_code, ending_signal(ending.status), ending.was_interrupted)


def _snapshot(program: Program, ending: Ending, catalogue: Catalogue) -> Snapshot:
    return Snapshot(
        "check",
        profdoctor=__version__,
        started_at_s=round(ending.started_at_s, 3),
        duration_s=round(ending.ended_at_s - ending.started_at_s, 2),
        plugins=list(catalogue.plugins),
        host=describe_host(),
        faults=list(catalogue.faults),
        program=program,
    )


def _uncaught(processes: list[ProcessRecord]) -> list[Raised]:
    errors = [process.uncaught for process in processes if process.uncaught]
    distinct = {(error.type, error.where): error for error in errors}
    return [raised(error) for error in distinct.values()][:MOST_UNCAUGHT]


def _faults(recording: Recording) -> list[str]:
    faults = [*recording.faults, *(f for process in recording.processes for f in process.faults)]
    if recording.any_noted("fault") and not faults:
        return [tr("the watcher could not be loaded, or could not write its records")]
    return list(dict.fromkeys(faults))[:MOST_FAULTS]


def _environment_of(process: ProcessRecord, catalogue: Catalogue) -> dict[str, str]:
    """The variables that the process had at its first profile.

    Variables that are read only when a process starts get the values that they had at its start.
    """
    read_at_start = ["LD_*", "PYTHON*", *catalogue.listed("tracer_variables")]
    later = {k: v for k, v in process.environment.items() if not is_listed(k, read_at_start)}
    first = {k: v for k, v in process.first_environment.items() if is_listed(k, read_at_start)}
    return without_watchers(later | first)


def _setting(process: ProcessRecord, catalogue: Catalogue) -> Setting | None:
    if process.host != THIS_HOST or not os.path.isfile(process.executable):
        return None
    environment = _environment_of(process, catalogue)
    above_torch = os.path.dirname(process.torch_folder)
    if above_torch and not above_torch.endswith("-packages"):  # sys.path may have changed
        path = environment.get("PYTHONPATH")
        environment["PYTHONPATH"] = path + os.pathsep + above_torch if path else above_torch
    return Setting(process.executable, environment)
