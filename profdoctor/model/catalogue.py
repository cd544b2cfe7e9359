"""Every backend and check that is loaded."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .backend import Backend, unknown_backend
from .check import Check
from .system import Fault, Inventory


@dataclass(frozen=True)
class Catalogue:
    backends: dict[str, Backend] = field(default_factory=dict)
    checks: dict[str, Check] = field(default_factory=dict)
    plugins: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    def backend(self, name: str) -> Backend:
        return self.backends.get(name) or unknown_backend(name)

    def owner(self, device: str, found: Mapping[str, Inventory]) -> str:
        """The backend behind a device type. Two can share one, and the build decides."""
        names = [name for name, backend in self.backends.items() if backend.device == device]
        known = {name: found.get(name, Inventory()) for name in names}
        return max(names, key=lambda n: (known[n].built, bool(known[n].hardware)), default=device)

    def messages(self) -> list[str]:
        return list(dict.fromkeys(m for check in self.checks.values() for m in check.messages))

    def listed(self, *attributes: str) -> list[str]:
        """The names that all backends list under these attributes, such as `packages`."""
        backends = self.backends.values()
        return [name for each in backends for key in attributes for name in getattr(each, key)]
