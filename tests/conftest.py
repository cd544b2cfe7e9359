import gc
import io
import os

import pytest
from hypothesis import HealthCheck, settings

from profdoctor.knowledge.loading import load_catalogue
from profdoctor.workflows.explain import explain_inputs

from .all_reports import all_reports
from .harness import ROOT, Doctor, Target, unavailable
from .repair.bench import Bench
from .toy import Toy

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["LANGUAGE"] = "en"  # whatever the developer's locale is
gc.set_threshold(50_000)  # as the command does; each full collection walks all tests and reports


def pytest_collection_modifyitems(items):
    """A long test that starts last would leave the other workers idle."""
    items.sort(key=lambda item: not item.get_closest_marker("long"))


@pytest.fixture
def doctor(tmp_path_factory):
    # A short path: DataLoader makes sockets under TMPDIR, and hangs if a path passes 107 bytes.
    return Doctor(tmp_path_factory.mktemp("user"))


@pytest.fixture
def with_torch(tmp_path):
    return Target(tmp_path / "env")


@pytest.fixture
def without_torch(tmp_path):
    return Target(tmp_path / "bare", torch=False)


@pytest.fixture
def toy(doctor, without_torch):
    return Toy(doctor, without_torch)


@pytest.fixture(scope="session")
def catalogue():
    return load_catalogue()


@pytest.fixture(scope="session")
def explain(catalogue):
    """Diagnose text or bytes, without redaction."""

    def run(data):
        data = data.encode() if isinstance(data, str) else data
        return explain_inputs(io.BytesIO(data), catalogue)

    return run


@pytest.fixture(scope="session")
def reports(explain, catalogue):
    return all_reports(catalogue)


@pytest.fixture(scope="module")
def bench(tmp_path_factory, catalogue):
    return Bench(tmp_path_factory.mktemp("repairs"), catalogue)


@pytest.fixture
def shared():
    """Public traces and the raw output of experiments, which are kept outside the project."""
    folder = ROOT.parent / "shared"
    if not (folder / "traces").is_dir():
        pytest.skip(f"{folder} is absent")
    return folder


@pytest.fixture
def rig():
    def folder_of(name):
        folder = ROOT / ".rigs" / name
        if not (folder / "built").exists():
            unavailable(f"the {name} rig is not built: python -m tests.rigs.build {name}")
        return folder

    return folder_of
