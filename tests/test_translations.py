"""The files in translations/. A text that has no translation fails no test."""

import re
import runpy
from gettext import GNUTranslations

import pytest
from babel.messages.pofile import read_po

from profdoctor.language import in_language, tr
from profdoctor.redact.redactor import Redactor

from .harness import ROOT

# Their sentences become facts of a snapshot, so the redactor reads them.
OBSERVERS = re.compile("profdoctor/(files|machine|program|read|system|trace)/")
PRIVATE = {
    "/lustre/scratch/Qzj/t": "Qzj",
    "/home/张三丰": "张三丰",
    "qzjuser": "qzj",
    "172.16.0.5": "172.16",
    "HF_TOKEN=qzjqzjqzj": "qzj",
}


@pytest.fixture(scope="module")
def script():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "scripts")
        return __import__("translations")


@pytest.fixture(scope="module")
def messages(script):
    found = script.translations_in(script.FOLDER).values()
    return [message for message in found if not message.fuzzy]


@pytest.mark.parametrize(
    "pattern",
    [r"\{[^{}]*\}", r"`[^`]+`", r"--[a-z][\w-]*[a-z]", r"\d+(?:\.\d+)+", r"https?://[!-~]+[\w/]"],
    ids=["placeholders", "code", "flags", "versions", "links"],
)
def test_a_translation_keeps(messages, pattern):
    def parts(text):
        return set(re.findall(pattern, text, re.ASCII))

    assert any(parts(message.id) for message in messages)
    assert [each.id for each in messages if parts(each.id) != parts(each.string)] == []


def test_a_translation_keeps_each_identifier(messages):
    def lost(message):
        words = re.findall(r"[A-Za-z]\w*_\w+", re.sub(r"\{.*?\}", "", message.id), re.ASCII)
        return [word for word in words if word not in message.string]

    assert [message.id for message in messages if lost(message)] == []


def test_a_chinese_console_can_show_every_translation(messages):
    text = "".join(message.string for message in messages)
    assert text.encode("gbk", "ignore").decode("gbk") == text


def test_the_installed_translations_are_these(messages):
    with in_language("zh"):
        assert [each.id for each in messages if tr(each.id) != each.string] == []


def test_chinese_words_beside_a_private_value_do_not_keep_it_from_the_redactor(messages, catalogue):
    path, texts = "snapshot.faults.message", {value: [] for value in PRIVATE}
    for message in (each for each in messages if OBSERVERS.match(each.auto_comments[0])):
        names = re.findall(r"\{(\w+)\}", message.id)
        if names and message.id.count("{") == len(names):
            with in_language("zh"):
                for value in PRIVATE:
                    texts[value].append(tr(message.id, **dict.fromkeys(names, value)))
    for value, sign in PRIVATE.items():
        redactor = Redactor([(path, text) for text in texts[value]], catalogue, ["qzjuser"], [])
        assert len(texts[value]) > 30
        assert [text for text in texts[value] if sign in redactor.clean(text, path)] == []


def test_new_and_reworded_texts_are_shown_in_english(script, tmp_path, monkeypatch):
    kept, old, new = "The disk is full.", "Free some space there.", "Free much space there."
    pairs = {kept: "磁盘已满。", old: "请释放空间。", "Gone.": "没了。"}
    lines = [f'msgid "{english}"\nmsgstr "{chinese}"\n\n' for english, chinese in pairs.items()]
    (tmp_path / "core.po").write_bytes(script.HEADER + "".join(lines).encode())

    script.update(tmp_path, {"core": [script.Text(text, "a.py") for text in (kept, new, "Other")]})
    with (tmp_path / "core.po").open("rb") as file:
        updated = {each.id: (each.string, each.fuzzy) for each in read_po(file) if each.id}
    assert updated == {kept: (pairs[kept], False), new: (pairs[old], True), "Other": ("", False)}

    monkeypatch.setattr("setuptools.setup", lambda **settings: None)
    runpy.run_path(str(ROOT / "setup.py"))["compile_translations"](tmp_path, tmp_path / "zh.mo")
    with (tmp_path / "zh.mo").open("rb") as file:
        shown = list(map(GNUTranslations(file).gettext, updated))
    assert shown == [pairs[kept], new, "Other"]


@pytest.mark.slow
def test_each_kind_of_text_is_found(script):
    found = {text.english for texts in script.texts_by_area().values() for text in texts}
    assert found >= {
        "The trial crashed",
        "no trace was written",
        "{number} kernels",
        "importing torch",
        "Short for --format json.",
        "A plugin could not be loaded",
        "it fails here without the profiler too",
    }
