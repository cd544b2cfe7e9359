"""`profdoctor.testing`, as the author of a check uses it."""

import pytest

from profdoctor.extend import Backend, Trial, check, error, message_check, warning
from profdoctor.testing import on_environment, on_log, on_trace


def ids(report):
    return [finding.id for finding in report.findings]


def test_a_log():
    full = message_check("site.full", "Full", "", messages="scratch is full", remedies="Clean it.")
    report = on_log(full, "[rank3]: OSError: Scratch is\n[rank3]: full")
    assert (ids(report), report.findings[0].remedies[0].text) == (["site.full"], "Clean it.")
    assert ids(on_log(full, "all is well")) == []


def test_a_declared_package_is_read_from_a_log():
    old = check("site.old", packages=["site_tool"])(lambda s: warning([s.version("site_tool")]))
    assert on_log(old, "site_tool==1.4.2").findings[0].evidence == ["1.4.2"]


def test_a_trace():
    sim = Backend(name="sim", device="sim", owns_trace=lambda keys, events: "sim" in keys)
    report = on_trace(sim, {"sim": 1, "traceEvents": [{"ph": "X", "cat": "kernel"}]})
    assert (report.devices["sim"].verdict, report.devices["sim"].events) == ("works", 1)


def test_an_environment_shows_only_what_is_collected():
    quiet = check("site.quiet", variables=["SITE_QUIET"])(
        lambda seen: error([*seen.environment, *seen.packages]) if seen.failure("cpu") else None
    )
    variables, packages = {"SITE_QUIET": "1", "OTHER": "1"}, {"other": "1.0"}
    failed = [Trial("cpu", "cpu", outcome="crashed", stage="stop")]
    report = on_environment(quiet, variables, packages=packages, trials=failed)
    assert report.findings[0].evidence == ["SITE_QUIET"]
    assert ids(on_environment(quiet, variables)) == []


@pytest.mark.parametrize(
    ("read", "advice"),
    [
        (lambda seen: seen.environment.get("SITE_A"), "reads SITE_A: add it to `variables`"),
        (lambda seen: "SITE_A" in seen.environment, "reads SITE_A: add it to `variables`"),
        (lambda seen: seen.environment["SITE_A"], "reads SITE_A: add it to `variables`"),
        (lambda seen: seen.release("numpy"), "the package numpy: add it to `packages`"),
        (lambda seen: seen.find("no room"), "looks for 'no room': add it to `messages`"),
        (lambda seen: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_mistake_in_a_check_fails_the_test(read, advice):
    careless = check("site.careless")(lambda seen: error() if read(seen) else None)
    with pytest.raises(AssertionError, match=advice):
        on_environment(careless, {"SITE_A": "1"})
