import json

import pytest

from . import made_traces as made
from .made_traces import VENDORS, healthy


@pytest.fixture(scope="module")
def judge(explain):
    return lambda trace: explain(json.dumps(trace))


@pytest.fixture
def made_or_public(request):
    def trace_of(source):
        if source in VENDORS:
            return healthy(source)
        return made.load(request.getfixturevalue("shared") / "traces" / source)

    return trace_of
