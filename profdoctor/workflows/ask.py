"""`ask`: answer a question, with this machine's versions where its words give none."""

import importlib.util
import io
import platform
import sys
from collections.abc import Sequence
from typing import BinaryIO

from msgspec.structs import replace

from ..cases.building import machine_case
from ..diagnose import diagnose
from ..diagnose.ignoring import ignoring
from ..errors import InputError
from ..files.source import Source
from ..knowledge.catalogue import Catalogue
from ..knowledge.conditions import backends_in_use
from ..knowledge.versions import PYTHON
from ..language import tr
from ..model.releases import release_of
from ..model.report import Report
from ..model.snapshot import Snapshot
from ..model.statement import Statement
from ..model.system import Python
from ..read.logs import read_log
from ..system.inventory.packages import describe_packages, find_distributions
from ..system.inventory.target import choose_python, describe_torch

LONGEST_QUESTION = 1 << 16  # bytes


def answer_question(
    question: BinaryIO, python: str | None, catalogue: Catalogue, ignore: Sequence[str] = ()
) -> Report:
    catalogue.refuse_unknown_ids(ignore)
    words = question.read(LONGEST_QUESTION + 1)
    if not words.strip():
        raise InputError(
            tr('the question is empty. Say what you see, as in "my trace has no kernels"')
        )
    if len(words) > LONGEST_QUESTION:
        raise InputError(
            tr("the question is longer than 64 KiB. `profdoctor explain` reads any length")
        )
    seen = read_log(Source(io.BytesIO(words)), catalogue)
    if python or "torch" not in seen.statement.versions:
        statement = _with_machine(seen.statement, _survey(python, catalogue), python, catalogue)
        seen = replace(seen, statement=statement)
    return diagnose(ignoring(seen, ignore), catalogue)


def _survey(python: str | None, catalogue: Catalogue) -> Snapshot:
    """No vendor's tool is asked, as one can take seconds."""
    if choose_python(python) == sys.executable:
        return _own_packages(catalogue)
    from ..machine.examination import Examination
    from ..machine.options import Options

    exam = Examination(Options(python, quick=True), catalogue, lambda text: None)
    with exam.opened() as has_workspace:
        seen = exam.survey_python() if has_workspace else exam.finished()
    if python and not seen.python.version:
        raise InputError(tr("that Python did not tell its packages; `profdoctor check` shows why"))
    return seen


def _own_packages(catalogue: Catalogue) -> Snapshot:
    """This takes a tenth of the time of asking a child process."""
    own = Python(version=platform.python_version(), prefix=sys.prefix, import_path=sys.path)
    wanted = catalogue.listed("packages")
    packages = describe_packages(own, find_distributions(own, wanted), wanted)
    found = importlib.util.find_spec("torch")  # its version.py names the build, as in +cpu
    torch = describe_torch(found.origin if found else None, None)
    return Snapshot("check", python=own, packages=packages, torch=torch)


def _with_machine(
    said: Statement, machine: Snapshot, python: str | None, catalogue: Catalogue
) -> Statement:
    """People also ask about another machine. The words show that, unless `python` is given."""
    found = {name: machine.setup.version(name) for name in catalogue.names_with_releases()}
    found[PYTHON] = machine.python.version
    versions = {name: version for name, version in found.items() if version}
    in_use = backends_in_use(machine_case(machine), catalogue.backends) or set()
    devices = sorted(in_use - {"cpu"})  # a build for the CPU does not show which device is meant
    stated = {name: version for name, version in said.versions.items() if version}
    is_another_machine = (
        "torch" not in versions
        or (said.devices and set(said.devices).isdisjoint(devices))
        or any(_differ(version, versions.get(name, version)) for name, version in stated.items())
    )
    if is_another_machine and not python:
        return said
    installed = {name: version for name, version in versions.items() if name not in stated}
    return replace(said, installed=installed, devices=said.devices or devices)


def _differ(stated: str, installed: str) -> bool:
    release = release_of(stated)
    return release != release_of(installed)[: len(release)]
