"""Advice depends on what was seen: the vendor, the release, the error's code and the settings."""

import pytest

from profdoctor.diagnose import diagnose
from profdoctor.render.data import to_json

from ..snapshots import machine, raised


@pytest.fixture
def explained(doctor, catalogue):
    """Give a log or a snapshot to the command. The second result is all the advice in it."""

    def run(given):
        text = given if isinstance(given, str) else to_json(diagnose(given, catalogue))
        result = doctor("explain", "-", "--json", stdin=text.encode())
        return result, str([finding["remedies"] for finding in result.report["findings"]])

    return run


@pytest.mark.parametrize("is_admin", [False, True])
def test_root_is_not_told_to_find_an_administrator(doctor, catalogue, is_admin):
    seen = machine(
        "xpu", raised("because libze_loader.so.1: cannot open"), host={"is_admin": is_admin}
    )
    text = doctor("explain", "-", stdin=to_json(diagnose(seen, catalogue)).encode()).out
    assert "apt install libze1" in text
    assert ("needs an administrator" in text) != is_admin
