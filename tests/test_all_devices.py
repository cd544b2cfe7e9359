"""`--device TYPE:all` tries every device that a trial can see."""

from profdoctor.diagnose import diagnose

from .snapshots import PASSED, machine
from .toy import PROBE


def test_devices_that_only_the_trial_can_count_are_tried(toy):
    probe = PROBE.format(devices=["pass", "self.kernels = 0", "pass"]).replace(
        'self.journal.stage("stop")', 'self.journal.tell({"device_count": 3})'
    )
    result = toy("--no-try-fixes", probe=probe)
    device = result.report["devices"]["toy"]
    assert (result.code, device["indices"], device["failed_indices"]) == (1, [0, 1, 2], [1])


def test_works_says_that_only_one_of_several_devices_was_tried(catalogue):
    seen = machine("cuda", PASSED | {"facts": {"device_count": 8}})
    assert "only 1 of 8 devices was tried" in diagnose(seen, catalogue).devices["cuda"].summary
