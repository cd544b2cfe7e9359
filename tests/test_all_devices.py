"""`--device TYPE:all` tries every device that a trial can see."""

from .toy import PROBE


def test_devices_that_only_the_trial_can_count_are_tried(toy):
    probe = PROBE.format(devices=["pass", "self.kernels = 0", "pass"]).replace(
        'self.journal.stage("stop")', 'self.journal.tell({"device_count": 3})'
    )
    result = toy("--no-try-fixes", probe=probe)
    device = result.report["devices"]["toy"]
    assert (result.code, device["indices"], device["failed_indices"]) == (1, [0, 1, 2], [1])
