"""The decision table for verdicts."""

import dataclasses

import pytest
from msgspec.structs import replace

from profdoctor.model.report import Device
from profdoctor.model.snapshot import Snapshot
from profdoctor.model.trace import Trace
from profdoctor.model.trial import Trial
from profdoctor.model.tried import Request

from ..snapshots import PASSED, SILENT, raised
from .made_up import BACKENDS, always, answer, devices

FAILED, SKIPPED = raised("no"), {"outcome": "skipped"}
CHECKS = {
    "error": always("site.error"),
    "vendor's error": always("toy.error", explains=()),
    "unrelated error": always("site.unrelated", explains=()),
    "doctor's error": always("doctor.error", explains=()),
    "warning": always("site.warning", "warning"),
    "unknown": always("site.unknown", "warning", leaves="unknown"),
    "degraded": always("site.degraded", "warning", leaves="degraded"),
    "note": always("site.note", "note", leaves="unknown"),
}


@pytest.mark.parametrize(
    ("trial", "findings", "device", "overall"),
    [
        (PASSED, [], "works", "works"),
        (PASSED, ["warning"], "works", "works"),
        (PASSED, ["note"], "works", "works"),
        (PASSED, ["vendor's error"], "works", "works"),
        (PASSED, ["error"], "broken", "broken"),
        (PASSED, ["unrelated error"], "works", "broken"),
        (PASSED, ["doctor's error"], "works", "unknown"),
        (PASSED, ["degraded"], "degraded", "degraded"),
        (PASSED, ["degraded", "unknown"], "unknown", "unknown"),
        (FAILED, [], "broken", "broken"),
        (SILENT, [], "broken", "broken"),
        (FAILED, ["warning"], "broken", "broken"),
        (FAILED, ["note"], "broken", "broken"),
        (FAILED, ["unknown"], "unknown", "unknown"),
        (FAILED, ["degraded"], "degraded", "degraded"),
        (FAILED, ["unknown", "error"], "broken", "broken"),
        (FAILED, ["unknown", "vendor's error"], "broken", "broken"),
        (FAILED, ["unknown", "unrelated error"], "unknown", "broken"),
        (SKIPPED, [], "unknown", "unknown"),
        (SKIPPED, ["vendor's error"], "broken", "broken"),
        (None, [], "unknown", "unknown"),
        (None, ["vendor's error"], "broken", "broken"),
    ],
)
def test_one_device(trial, findings, device, overall):
    report = answer(devices(trial) if trial else devices(), *map(CHECKS.get, findings))
    assert (report.devices["toy"].verdict, report.verdict) == (device, overall)


@pytest.mark.parametrize(
    ("trial", "findings", "verdict"),
    [
        (PASSED, ["error"], "works"),
        (SKIPPED, ["error"], "unknown"),
        (FAILED, ["error"], "broken"),
        (FAILED, ["error", "unknown"], "broken"),
    ],
)
def test_an_ignored_error_counts_only_beside_a_failed_trial(trial, findings, verdict):
    report = answer(devices(trial, ignore=["site.error"]), *map(CHECKS.get, findings))
    assert (report.devices["toy"].verdict, report.verdict) == (verdict, verdict)


def test_trials_decide():
    severities = [
        answer(devices(trial), CHECKS["vendor's error"]).findings[0].severity
        for trial in (PASSED, FAILED)
    ]
    assert severities == ["warning", "error"]


def test_a_vendors_error_explains_only_a_device_that_is_expected():
    expected = devices()
    unexpected = replace(expected, request=Request())
    explained = [
        answer(seen, CHECKS["vendor's error"]).findings[0].explains
        for seen in (expected, unexpected, Snapshot("log"))
    ]
    assert explained == [["toy"], [], ["toy"]]


@pytest.mark.parametrize(("leaves", "verdict"), [(None, "broken"), ("unknown", "unknown")])
def test_an_untried_device_shares_the_verdict_of_a_failed_import(leaves, verdict):
    seen = devices(cpu=Trial("cpu", "cpu", **raised("no", "import")))
    device = answer(seen, always("site.a", "warning", ["cpu"], leaves=leaves)).devices["toy"]
    assert (device.verdict, device.summary) == (verdict, "not tried: torch cannot be imported")


def test_the_summary_of_a_device_that_did_not_fail_is_the_error():
    assert answer(devices(PASSED), CHECKS["error"]).devices["toy"].summary == "site.error"
    failed = answer(devices(FAILED), CHECKS["error"]).devices["toy"]
    assert failed.summary == "failed while starting the profiler"


@pytest.mark.parametrize(
    ("trials", "verdict", "events"),
    [
        ([PASSED, PASSED | {"events": 3}], "works", 3),
        ([PASSED, SKIPPED], "unknown", 0),
        ([SKIPPED, FAILED, PASSED], "broken", 0),
    ],
)
def test_the_worst_device_counts(trials, verdict, events):
    device = answer(devices(*trials)).devices["toy"]
    assert (device.verdict, device.events) == (verdict, events)


def test_only_a_backend_can_prove_the_cpu_by_another_trial():
    passed = PASSED | {"traces": [Trace("t", operators=5, kernels=9)]}
    seen = devices(passed, cpu=Trial("cpu", "cpu", **FAILED))
    excuse = always("site.cold", "warning", ["cpu"], leaves="degraded")
    proving = dataclasses.replace(BACKENDS["toy"], cpu_proof=lambda s: s.trials_of("toy")[0])
    backends = BACKENDS | {"toy": proving}
    assert answer(seen, excuse).devices["cpu"].verdict == "degraded"
    assert answer(seen, backends=backends).devices["cpu"].verdict == "broken"
    proven = answer(seen, excuse, backends=backends).devices["cpu"]
    assert (proven.verdict, proven.events) == ("works", 5)
    assert answer(devices(passed), backends=backends).devices["cpu"].events == 23


@pytest.mark.parametrize(
    ("kernels", "findings", "verdict"),
    [
        (4, [], "works"),
        (0, [], "unknown"),
        (4, ["warning"], "works"),
        (4, ["degraded"], "degraded"),
        (4, ["error"], "broken"),
    ],
)
def test_a_device_in_a_trace(kernels, findings, verdict):
    seen = Snapshot("trace", traces=[Trace("t", backend="toy", device="toy", kernels=kernels)])
    report = answer(seen, *map(CHECKS.get, findings))
    device = report.devices["toy"]
    assert (device.verdict, device.events, report.verdict) == (verdict, kernels, verdict)


def test_a_log_names_a_device_only_for_an_error():
    named = answer(Snapshot("log"), CHECKS["error"]).devices
    assert named == {"toy": Device("broken", backend="toy", summary="site.error")}
    quiet = answer(Snapshot("log"), CHECKS["warning"])
    assert (quiet.verdict, quiet.devices) == ("unknown", {})


def test_a_trace_of_the_cpu_alone_says_nothing_of_a_device():
    report = answer(Snapshot("trace", traces=[Trace("t", operators=3)]))
    cpu = Device("works", 3, backend="cpu", summary="3 operators recorded")
    assert (report.devices, report.verdict) == ({"cpu": cpu}, "unknown")


@pytest.mark.parametrize(("seconds", "verdict"), [(19, "unknown"), (20, "broken")])
def test_a_device_is_stuck_only_after_twice_the_time_that_another_needed(seconds, verdict):
    stuck = {"outcome": "timed-out", "duration_s": seconds}
    assert answer(devices(PASSED | {"duration_s": 10}, stuck)).verdict == verdict


@pytest.mark.parametrize(
    ("seconds", "other_cell", "state"), [(29, 1, None), (30, 1, "broken"), (30, 31, None)]
)
def test_a_cell_needs_three_times_and_as_much_as_another_cell(seconds, other_cell, state):
    cells = [
        Trial(
            "toy", "toy", "feature", "slow", outcome="timed-out", stage="stop", duration_s=seconds
        ),
        Trial("toy", "toy", "feature", "other", **PASSED, duration_s=other_cell),
    ]
    device = answer(devices(PASSED | {"duration_s": 10}, more=cells)).devices["toy"]
    assert (device.verdict, device.features.get("slow")) == ("works", state)


@pytest.mark.parametrize(
    ("trials", "summary"),
    [
        ([PASSED, PASSED | {"events": 1}], "1 kernel recorded on each of 2 devices"),
        ([SILENT, PASSED, SILENT], "toy:0, toy:2: no kernels recorded (1 of 3 work)"),
    ],
)
def test_the_summary_of_several_devices(trials, summary):
    assert answer(devices(*trials)).devices["toy"].summary == summary
