"""The findings about checks and plugins that fail. They must not depend on a loaded file."""

from ..cases.case import Case
from ..language import tr
from ..model.report import Finding, Remedy
from .authoring import check, error, warning
from .remedies.changes import next_step


@check("doctor.plugin-failed")
def plugin_failed(seen: Case) -> Finding | None:
    """A plugin could not be loaded.

    Its checks and devices were skipped, so the verdict cannot be `works`. Everything else ran.
    """
    faults = seen.faults_of("plugin")
    return error(faults, [Remedy(tr("Fix or remove the plugin."))]) if faults else None


@check("doctor.check-failed")
def check_failed(seen: Case) -> Finding | None:
    """A check or a backend has a bug.

    The bug is in profdoctor or in a plugin, not in your installation. Everything else ran, but a
    cause may have been missed.
    """
    faults = seen.faults_of("check", "inventory")
    remedy = next_step(
        tr("Report the bug with the output of:"), "profdoctor check --format markdown"
    )
    return warning(faults, [remedy]) if faults else None
