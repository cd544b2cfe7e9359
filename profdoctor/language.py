"""The language of our sentences. An English sentence is the key of its translation."""

import contextlib
import gettext
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import cache, reduce
from typing import Literal, TypeVar

Language = Literal["en", "zh"]
Key = TypeVar("Key")

SIMPLIFIED_CHINESE = r"(?i)zh([_-](CN|SG|Hans[\w-]*))?([.@:].*)?"
PLACEHOLDER = r"((?<!\{)\{\w+(?:[!:][^{}]*)?\})"
HAN_BESIDE_LATIN = "[\u4e00-\u9fff][!-~]|[!-~][\u4e00-\u9fff]"
ON_WINDOWS: dict[int, Language] = {0x0804: "zh", 0x1004: "zh"}

_of_the_process: Language = "en"
_of_the_block: ContextVar[Language | None] = ContextVar("language", default=None)


def tr(english: str, /, **values: object) -> str:
    """Translate a built-in text, and fill in its `{names}`. Any other text stays as it is."""
    language = current_language()
    if language == "en" or not english:
        return english.format(**values) if values else english
    text = _translations(language).gettext(english)
    if not values:
        return text
    return reduce(_spaced, (each.format(**values) for each in re.split(PLACEHOLDER, text)))


def _spaced(left: str, right: str) -> str:
    """Chinese has a space beside a Latin word, and only the values show where one is needed."""
    needs_a_space = re.fullmatch(HAN_BESIDE_LATIN, left[-1:] + right[:1])
    return f"{left} {right}" if needs_a_space else left + right


def joined(separator: str, texts: Iterable[str]) -> str:
    """Like `str.join`, for a separator that `tr` gave. In Chinese, the texts decide its spaces."""
    if current_language() == "en":
        return separator.join(texts)
    return reduce(_spaced, [each for text in texts for each in (separator.strip(), text)][1:], "")


def later(english: str) -> str:
    """Mark a built-in text that needs a translation. Whoever shows it calls `tr`."""
    return english


class Phrases(Mapping[Key, str]):
    """A constant table of English texts. Each is translated when it is looked up."""

    def __init__(self, english: Mapping[Key, str]) -> None:
        self._english = english

    def __getitem__(self, key: Key) -> str:
        return tr(self._english[key])

    def __iter__(self) -> Iterator[Key]:
        return iter(self._english)

    def __len__(self) -> int:
        return len(self._english)


def current_language() -> Language:
    return _of_the_block.get() or _of_the_process


def use_language(language: Language) -> None:
    """For all threads. Only the command calls it: a user's process is not ours to change."""
    global _of_the_process
    _of_the_process = language


@contextlib.contextmanager
def in_language(language: Language) -> Iterator[None]:
    token = _of_the_block.set(language)
    try:
        yield
    finally:
        _of_the_block.reset(token)


def language_of_the_locale() -> Language:
    """By the rules of GNU gettext. The locale need not be installed."""
    values = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    locale = next(filter(None, values), "")
    if locale in ("C", "POSIX"):
        return "en"
    wanted = os.environ.get("LANGUAGE") or locale
    if sys.platform == "win32" and not wanted:
        import ctypes

        return ON_WINDOWS.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")
    return "zh" if re.fullmatch(SIMPLIFIED_CHINESE, wanted) else "en"


@cache
def _translations(language: Language) -> gettext.NullTranslations:
    """setup.py compiles the file from translations/, so a clone that is not installed has none."""
    import pkgutil

    try:
        compiled = pkgutil.get_data("profdoctor", f"{language}.mo")
    except OSError:
        return gettext.NullTranslations()
    return gettext.GNUTranslations(io.BytesIO(compiled or b""))
