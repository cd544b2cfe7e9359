"""Will the PyTorch profiler record my device here, and if not, why, and what do I type?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import (
    ActivityDroppedWarning,
    InputError,
    NoUsableActivityError,
    ProfdoctorError,
    UsageError,
)
from .version import __version__

if TYPE_CHECKING:
    from .model.report import Device, Finding, Remedy, Report
    from .workflows.activities import usable_activities
    from .workflows.api import check, explain

__all__ = [
    "ActivityDroppedWarning",
    "Device",
    "Finding",
    "InputError",
    "NoUsableActivityError",
    "ProfdoctorError",
    "Remedy",
    "Report",
    "UsageError",
    "__version__",
    "check",
    "explain",
    "usable_activities",
]

_MODULES = {
    "check": "workflows.api",
    "explain": "workflows.api",
    "usable_activities": "workflows.activities",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Imported on first use, so that each command loads only what it needs."""
        if name not in __all__:
            raise AttributeError(f"module 'profdoctor' has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES.get(name, 'model.report')}", __name__), name)
