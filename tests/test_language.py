"""Answers in Chinese: when they are given, and that only their words differ."""

import json
import os
import pty
import shutil

import pytest

from profdoctor.cli import profdoctor as command_line
from profdoctor.language import in_language, language_of_the_locale, tr
from profdoctor.read.own_output import named_findings
from profdoctor.render.page import Page
from profdoctor.render.text import write_report
from profdoctor.text.phrases import count_of, list_of

from .all_reports import all_reports
from .chinese import HAN, IN_CHINESE, badly_wrapped_lines_in, english_lines_in
from .harness import FIXTURES

REPORT = FIXTURES / "rigs" / "npu-not-sourced.json"
ENTRY = """
[[entry]]
id = "site.reserved"
title = "The site has reserved the profiler"
explanation = "It is {not} free."
messages = ["profiler is reserved"]
fixes = [{ unset = "SITE_PROFILER" }]
basis = "reproduced"
example = "profiler is reserved"
"""


@pytest.mark.parametrize(
    ("variables", "wanted"),
    [
        ({}, "en"),
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_SG.GBK"}, "zh"),
        ({"LANG": "zh_TW.UTF-8"}, "en"),
        ({"LANG": "zh_CN.UTF-8", "LC_MESSAGES": "en_US.UTF-8"}, "en"),
        ({"LC_ALL": "zh_CN.UTF-8", "LC_MESSAGES": "en_US.UTF-8"}, "zh"),
        ({"LANG": "en_US.UTF-8", "LC_CTYPE": "zh_CN.UTF-8"}, "en"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "zh_CN:en"}, "zh"),
        ({"LC_ALL": "C", "LANGUAGE": "zh_CN", "LANG": "zh_CN.UTF-8"}, "en"),
    ],
)
def test_the_locale(monkeypatch, variables, wanted):
    monkeypatch.setattr(os, "environ", variables)
    assert language_of_the_locale() == wanted


@pytest.mark.parametrize(
    ("words", "variables", "is_chinese"),
    [
        ("explain {}", IN_CHINESE, True),
        ("explain {} --lang en", IN_CHINESE, False),
        ("explain {}", IN_CHINESE | {"PROFDOCTOR_LANG": "en"}, False),
        ("--lang zh explain {}", {}, True),
        ("explain {} --json", IN_CHINESE, False),
        ("explain {} --format markdown", IN_CHINESE, False),
        ("explain {} --format junit", IN_CHINESE, False),
        ("explain {} --json --lang zh", {}, True),
        ("explain --help --lang zh", {}, True),
        ("--help", {"PROFDOCTOR_LANG": "zh"}, True),
    ],
)
def test_which_answers_are_chinese(doctor, words, variables, is_chinese):
    result = doctor(*(word.format(REPORT) for word in words.split()), env=variables)
    out = result.report["findings"][0]["title"] if "--json" in words else result.out
    assert out and bool(HAN.search(out)) == is_chinese


def test_a_task_saves_english_and_prints_chinese(doctor, without_torch):
    words = ["--python", without_torch.python, "--report-dir", "reports"]
    line = doctor("check", *words, env=IN_CHINESE).out
    (saved,) = doctor.cwd.glob("reports/*.json")
    assert "故障" in line and not english_lines_in(line)
    assert not HAN.search(str(json.loads(saved.read_bytes())))


def test_a_terminal_that_cannot_show_chinese_gets_english(doctor):
    screen, terminal = pty.openpty()
    variables = IN_CHINESE | {"PYTHONIOENCODING": "latin-1"}
    doctor.start("--help", env=variables, stdout=terminal).communicate()
    assert os.read(screen, 4096).startswith(b"Usage: ")
    os.close(screen), os.close(terminal)


def test_a_stream_in_gbk_gets_gbk(doctor):
    variables = {"LANG": "zh_CN.GBK", "PYTHONIOENCODING": "gbk"}
    out, _ = doctor.start("explain", REPORT, env=variables).communicate()
    assert out.decode("gbk") == doctor("explain", REPORT, env=IN_CHINESE).out.replace("·", "|")


@pytest.mark.parametrize("name", ["", *command_line.commands])
def test_help_fits_the_terminal(name):
    command = command_line.commands.get(name, command_line)
    with in_language("zh"):
        context = command.context_class(command, info_name=name, terminal_width=78)
        text = command.get_help(context)
    assert "选项:" in text and badly_wrapped_lines_in(text) == []


@pytest.mark.parametrize(
    ("words", "says"),
    [(["check", "--timeout", "x"], "的值无效"), (["explain", "absent.log"], "无法读取 absent.log")],
)
def test_mistakes(doctor, words, says):
    assert says in doctor(*words, env=IN_CHINESE).err


def test_an_entry_without_a_translation_is_shown_in_english(doctor):
    (doctor.cwd / "site.toml").write_text(ENTRY)
    words = ["explain", "-", "--plugin", "site.toml"]
    out = doctor(*words, stdin=b"profiler is reserved\n", env=IN_CHINESE).out
    assert "The site has reserved the profiler" in out and "It is {not} free." in out
    assert "第 1 行：profiler is reserved" in out and "修复：" in out


def test_values_are_never_translated_and_get_their_spaces():
    with in_language("zh"):
        assert tr("wrote {path}", path="works {x}") == "已写入 works {x}"
        assert tr("stuck while {activity}", activity=tr("importing torch")) == "在导入 torch 时卡住"
        assert [count_of(0, "kernel"), count_of(2, "apple")] == ["0 个 kernel", "2 apples"]
    assert count_of(2, "{apple}") == "2 {apple}s"


def test_a_list_has_spaces_only_beside_latin_words():
    with in_language("zh"):
        lists = [
            list_of(["报错", "崩溃"], "or"),
            list_of(["a", "b", "缺少算子"]),
            list_of(["卡死", "c"]),
        ]
    assert lists == ["报错或崩溃", "a、b 和缺少算子", "卡死和 c"]


def test_a_repaired_trace_is_the_same_in_each_language(doctor):
    trace = FIXTURES / "traces" / "xpu-healthy.json"
    for language in ("en", "zh"):
        words = ["--merge", "--to", f"{language}.json", "--lang", language, "-", trace]
        assert doctor("repair", *words, stdin=trace.read_bytes()[:-99]).code == 0
    assert (doctor.cwd / "zh.json").read_bytes() == (doctor.cwd / "en.json").read_bytes()


def test_a_chinese_answer_of_compare_is_no_report(doctor):
    for name in ("npu-healthy.json", "npu-no-cann.json"):
        shutil.copy(FIXTURES / "rigs" / name, doctor.cwd)
    first = doctor("compare", ".", env=IN_CHINESE).out
    (doctor.cwd / "answer.json").write_text(first)
    assert HAN.search(first) and doctor("compare", ".", env=IN_CHINESE).out == first


def text_of(report, catalogue):
    write_report(page := Page(80), report, catalogue.checks, verbose=False)
    return page.plain()


def without_words(report):
    def facts(finding):
        remedies = [(each.kind, each.proof, each.commands, each.code) for each in finding.remedies]
        return finding.id, finding.severity, finding.folded, len(finding.evidence), remedies

    verdicts = {name: device.verdict for name, device in report.devices.items()}
    return report.verdict, verdicts, list(map(facts, [*report.findings, *report.candidates]))


def answers_in(language, catalogue):
    with in_language(language):
        reports = all_reports(catalogue)
        return {name: (report, text_of(report, catalogue)) for name, report in reports.items()}


@pytest.mark.slow
def test_every_answer_in_both_languages(catalogue):
    """Only the words differ, and a pasted answer is read back with its faults and no guess."""
    in_english = answers_in("en", catalogue)
    for name, (report, text) in answers_in("zh", catalogue).items():
        english, english_text = in_english[name]
        assert without_words(report) == without_words(english), name
        assert badly_wrapped_lines_in(text) == [], name
        faults = {(each.id, each.severity) for each in report.findings if each.severity != "note"}
        faults = {(id, severity) for id, severity in faults if id in catalogue.checks}
        for pasted in (text, english_text):
            named = named_findings(pasted, 1, catalogue)
            assert {(each.id, each.severity) for each in named} == faults, pasted
