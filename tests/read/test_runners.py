"""The name of a test can mention an error that never happened."""

import pytest

from .test_logs import faults

CODE = "CUPTI_ERROR_NOT_INITIALIZED"
REAL = f"RuntimeError: function cuptiSubscribe failed with error {CODE} (15)"
NAME = "test_cupti_error_invalid_device"
MENTIONS = [
    f"tests/test_a.py::test_maps[{CODE}] PASSED                 [  7%]",
    f"tests/test_a.py::TestCodes::{NAME} PASSED",
    "test_a.py::test_maps[RuntimeError: Profiler is already enabled on this thread] PASSED [ 14%]",
    "test_a.py::test_maps[[x] CUPTI error 39] PASSED",
    "test_a.py::test_maps[] CPU trace is empty!] PASSED",
    f"test_a.py::test_s SKIPPED ({CODE} on this runner)   [ 42%]",
    "test_a.py::test_x XFAIL (Segmentation fault in libkineto)",
    f"test_a.py::test_maps[{CODE}] ",
    f"test_a.py::test_maps[{CODE}] FAILED",
    f"[gw0] [  7%] PASSED test_a.py::test_maps[{CODE}] ",
    f"[gw0] [100%] SUBPASSED(code=\"'{CODE}'\") test_a.py::TestCodes::test_sub ",
    f"SKIPPED [1] test_a.py:5: {CODE} on this runner",
    "XFAIL test_a.py::test_x - Segmentation fault in libkineto",
    f"FAILED test_a.py::test_maps[{CODE}] - assert 1 == 2",
    f"0.01s call     test_a.py::test_maps[{CODE}]",
    f"    <Function test_maps[{CODE}]>",
    f"____ test_maps[{CODE}] ____\n\ncode = '{CODE}'\n\n"
    f'    @pytest.mark.parametrize("code", ["{CODE}"])\n    def {NAME}(code):',
    f"{NAME} (test_a.TestCodes.{NAME}) ... ok",
    f"test_doc (test_a.TestCodes.test_doc)\nHandles {CODE}. ... ok",
    f"test_skip (test_a.TestCodes.test_skip) ... skipped '{CODE}'",
    f"FAIL: {NAME} (test_a.TestCodes.{NAME}) (code='{CODE}')",
    f"self = <test_a.TestCodes testMethod={NAME}>",
    f'        with self.subTest(code="{CODE}"):',
    f'  File "/job/test_a.py", line 21, in {NAME}',
]


@pytest.mark.parametrize("prefix", ["", "2024-08-08T06:02:04.0982790Z "])
def test_lines_that_only_mention_an_error_give_nothing(doctor, prefix):
    text = "".join(f"{prefix}{line}\n" for line in "\n".join(MENTIONS).split("\n"))
    result = doctor("explain", "--json", "-", stdin=text.encode())
    assert (result.code, result.ids) == (0, [])


@pytest.mark.parametrize(
    "line",
    [
        f"FAILED test_a.py::test_maps[a-b] - {REAL} [rank 0]",
        f"ERROR test_a.py::test_maps - {REAL}",
        f"E       {REAL}",
        f"test_a.py::test_maps[a] {REAL}\nPASSED",
        f"test_maps (test_a.TestCodes.test_maps) ... {REAL}\nok",
        f"test_maps (test_a.TestCodes.test_maps) ... {REAL}\nFAIL",
    ],
)
def test_what_a_test_printed_or_raised_still_counts(explain, line):
    report = explain("\n".join([*MENTIONS, line]))
    assert faults(report) == faults(explain(REAL)) != []
    assert report.findings[0].evidence[0].startswith(f"line {len(MENTIONS) + 7}: ")
