"""The plugin API, which is described in docs/plugin-reference.md.

The built-in checks and backends use only these names too.
"""

from .cases.case import Case as Snapshot
from .cases.kinds import LogCase, MachineCase, ProfileCase, ProgramCase, TraceCase
from .cases.quotes import INPUT, Quote
from .cases.tables import TABLE_HEADS
from .knowledge.authoring import check, error, finding, message_check, note, warning
from .knowledge.backend import Backend, Build, role_of_call
from .knowledge.check import Check
from .knowledge.machine import Machine
from .knowledge.remedies.changes import (
    drop,
    entries,
    next_step,
    prepend,
    ranked,
    run_check,
    run_program,
    set_variable,
    source,
    start_device_first,
    unset,
)
from .knowledge.remedies.installs import conda_install, install, pin, uninstall
from .knowledge.remedies.options import turn_off
from .knowledge.remedies.recording import record_again
from .knowledge.remedies.releases import first_good_release, is_known_bad
from .knowledge.remedies.removals import remove
from .knowledge.remedies.system import join_group, run, system_install
from .knowledge.remedies.torch_installs import install_torch
from .knowledge.rules import Rule, rule
from .knowledge.words import codes_of, components_of, has_fault, table_of, words_of
from .language import later, tr
from .model.codes import CodeTable
from .model.incident import Component, Incident
from .model.program import Cycle, Profile
from .model.record import Record
from .model.releases import release_of
from .model.report import Finding, Remedy, Severity
from .model.symptoms import Symptom
from .model.system import DeviceNode, Inventory
from .model.trace import Accounting, Event, EventRole, LossPattern, Oddity, SlowStart, Trace
from .model.trial import Trial
from .text.codes import code_of, codes_in
from .text.phrases import count_of, duration_of, ending_of, list_of, name_of

__all__ = [
    "INPUT",
    "TABLE_HEADS",
    "Accounting",
    "Backend",
    "Build",
    "Check",
    "CodeTable",
    "Component",
    "Cycle",
    "DeviceNode",
    "Event",
    "EventRole",
    "Finding",
    "Incident",
    "Inventory",
    "LogCase",
    "LossPattern",
    "Machine",
    "MachineCase",
    "Oddity",
    "Profile",
    "ProfileCase",
    "ProgramCase",
    "Quote",
    "Record",
    "Remedy",
    "Rule",
    "Severity",
    "SlowStart",
    "Snapshot",
    "Symptom",
    "Trace",
    "TraceCase",
    "Trial",
    "check",
    "code_of",
    "codes_in",
    "codes_of",
    "components_of",
    "conda_install",
    "count_of",
    "drop",
    "duration_of",
    "ending_of",
    "entries",
    "error",
    "finding",
    "first_good_release",
    "has_fault",
    "install",
    "install_torch",
    "is_known_bad",
    "join_group",
    "later",
    "list_of",
    "message_check",
    "name_of",
    "next_step",
    "note",
    "pin",
    "prepend",
    "ranked",
    "record_again",
    "release_of",
    "remove",
    "role_of_call",
    "rule",
    "run",
    "run_check",
    "run_program",
    "set_variable",
    "source",
    "start_device_first",
    "system_install",
    "table_of",
    "tr",
    "turn_off",
    "uninstall",
    "unset",
    "warning",
    "words_of",
]
