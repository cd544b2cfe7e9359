import pytest

from ..read.test_logs import faults

PROCESSED = "INFO:2026-01-01 10:00:00 7:7 a.cpp:1] Processed {} GPU records (4096 bytes)\n"
COUNTS = "INFO:2026-01-01 10:00:00 7:7 a.cpp:2] Record counts: Out-of-range = {}, Other = 0\n"


@pytest.mark.parametrize("steps", [0, 4000], ids=["short", "long"])
@pytest.mark.parametrize(
    ("cycles", "wanted"),
    [
        ([(400, 0), (400, 2), (90, 88), (400, 0)], ["cuda.records-out-of-range"]),
        ([(400, 0), (9000, 88), (90, 88)], ["cuda.records-out-of-range"]),
        ([*((9000, lost) for lost in range(70)), (90, 88)], ["cuda.records-out-of-range"]),
        ([(40, 0), (9000, 300), (40, 1)], []),
    ],
)
def test_each_cycle_is_judged_by_its_own_counts(explain, steps, cycles, wanted):
    gap = "step 1 of 9\n" * steps
    log = "".join(PROCESSED.format(total) + COUNTS.format(lost) + gap for total, lost in cycles)
    assert faults(explain(log)) == wanted


def test_the_count_of_one_rank_is_not_judged_by_the_total_of_another(explain):
    mixed = PROCESSED.format(9000) + PROCESSED.format(90) + COUNTS.format(88) + COUNTS.format(0)
    assert faults(explain(mixed * 3)) == []
