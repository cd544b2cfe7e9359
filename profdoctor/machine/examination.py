"""One check of one target, from the inventory to the last trial."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import msgspec
from msgspec.structs import replace

from ..errors import UsageError
from ..knowledge.backend import Backend
from ..knowledge.catalogue import Catalogue
from ..knowledge.machine import Machine
from ..language import tr
from ..model.snapshot import Snapshot
from ..model.system import Fault, Inventory, Python
from ..model.trial import Trial
from ..model.tried import Request
from ..system.inventory import target
from ..system.inventory.host import describe_host
from ..system.inventory.packages import Distribution, describe_packages, find_distributions
from ..system.inventory.tools import ToolVersions
from ..system.process.clock import Clock
from ..system.process.environment import for_report, for_trials
from ..system.process.workspace import CannotStartError, NoWorkspaceError, Workspace
from ..text.decoding import to_text
from ..version import __version__
from .options import Options
from .privacy import without_private_values
from .trials.runner import Progress, Runner
from .trials.startup import why_python_failed

LONGEST_TOOL_S = 10.0


class Examination:
    """Use `with examination.opened():` around its other methods."""

    def __init__(self, options: Options, catalogue: Catalogue, progress: Progress) -> None:
        self.options = options
        self.catalogue = catalogue
        self.environment = dict(options.environment or os.environ)
        self._progress = progress
        self.clock = Clock(options.timeout_s)
        self._distributions: dict[str, Distribution] = {}
        self._answers: dict[tuple[str, ...], str | None] = {}
        self._faults = list(catalogue.faults)
        self._python = target.choose_python(options.python)
        self._seen = Snapshot(
            "check",
            profdoctor=__version__,
            started_at_s=round(time.time(), 3),
            request=Request(
                [], options.quick, options.features, self.clock.limit_s, [*options.ignore]
            ),
            plugins=list(catalogue.plugins),
            host=describe_host(),
            python=Python(self._python),
            environment=for_report(self.environment, catalogue),
        )

    @contextmanager
    def opened(self) -> Iterator[bool]:
        """Whether there is a folder to work in. Afterwards no process and no file is left."""
        try:
            self.workspace = Workspace(self._seen.host, self.clock)
        except NoWorkspaceError:
            yield False
            return
        environment = for_trials(self.environment)
        self.runner = Runner(
            self._python, environment, self.workspace, self.catalogue, self._progress
        )
        try:
            self.workspace.install_probe()
            yield True
        finally:
            try:
                self.runner.stop_serving()
            finally:
                self.workspace.close()

    def finished(self, seen: Snapshot | None = None) -> Snapshot:
        seen = without_private_values(seen or self._seen, self.environment)
        return replace(
            seen,
            request=replace(seen.request, timeout_s=self.clock.limit_s),
            duration_s=round(self.clock.elapsed_s, 2),
            faults=self._faults,
        )

    def survey(self) -> Snapshot:
        """Find out what is installed, without importing torch."""
        names = self.catalogue.listed("tools")
        tools = ToolVersions(names, self.runner.environment, self.workspace)
        seen = self.survey_python()
        return replace(seen, host=replace(seen.host, tools=tools.collect()))

    def survey_python(self) -> Snapshot:
        cpu = Trial("cpu", "cpu")
        try:
            ended = self.runner.survey()
            interpreter = ended.journal.get("interpreter")
            if interpreter is None:
                failed = self.runner.trial_of(ended, cpu)
                return replace(
                    self._seen, trials=[why_python_failed(failed, self.runner, self.workspace)]
                )
        except CannotStartError as error:
            return replace(self._seen, trials=[replace(cpu, obstacle=str(error))])
        except OSError as error:
            raise UsageError(
                tr(
                    "{python} is not a Python interpreter: {why}",
                    python=self._python,
                    why=error.strerror,
                )
            ) from error
        python, origin = target.describe_python(self._python, interpreter), interpreter["torch"]
        if origin and not self.options.quick and not self.options.waits_for_turn:
            self.runner.start_importing()
        wanted = self.catalogue.listed("packages")
        self._distributions = find_distributions(python, wanted)
        installed = self._distributions.get("torch")
        return replace(
            self._seen,
            python=python,
            packages=describe_packages(python, self._distributions, wanted),
            torch=target.describe_torch(origin, installed),
            shadow=target.find_shadow(
                interpreter, installed, self.environment.get("PYTHONPATH", "")
            ),
        )

    def collect_inventories(self, seen: Snapshot, environment: Mapping[str, str]) -> Snapshot:
        """Add each backend's inventory, as it is in this environment."""
        machine = Machine(
            seen.host,
            seen.python,
            seen.torch,
            seen.packages,
            environment,
            self._distributions,
            self._run_tool,
        )
        found = {name: self._inventory(b, machine) for name, b in self.catalogue.backends.items()}
        named = [self.catalogue.owner(device, found) for device in self.options.named_devices()]
        return replace(
            seen,
            request=replace(seen.request, named=named),
            environment=for_report(environment, self.catalogue),
            backends={
                name: inventory
                for name, inventory in found.items()
                if name in named or inventory != Inventory(inventory.device)
            },
        )

    def _inventory(self, backend: Backend, machine: Machine) -> Inventory:
        try:
            found = backend.inventory(machine)
            found = replace(
                found, device=backend.device, facts=msgspec.to_builtins(found.facts) or None
            )
            return msgspec.convert(msgspec.to_builtins(found), Inventory)
        except (Exception, SystemExit) as error:
            self.add_fault(Fault("inventory", backend.name, f"{type(error).__name__}: {error}"))
            return Inventory(backend.device)

    def add_fault(self, fault: Fault) -> None:
        if fault not in self._faults:
            self._faults.append(fault)

    def _run_tool(self, argv: Sequence[str]) -> str | None:
        key, name = tuple(argv), os.path.basename(argv[0])
        if key not in self._answers:
            self._progress(tr("asking {name}", name=name))
            seconds = min(LONGEST_TOOL_S, self.clock.seconds_left / 4)
            try:
                status, output = self.workspace.capture(argv, self.runner.environment, seconds)
            except (OSError, CannotStartError):
                return None
            if status is None:
                self.add_fault(
                    Fault("tool", name, tr("no answer in {seconds:.1f} s", seconds=max(seconds, 0)))
                )
            self._answers[key] = None if status is None else to_text(output)
        return self._answers[key]
