"""Choose the language of a command: by --lang, or else by the locale and the format."""

import sys
from typing import get_args

import click

from ..language import Language, language_of_the_locale, later, tr, use_language

ASKED_FOR = "profdoctor.language"  # a key of click's `meta`, which all contexts share
# What click says to our users. Its other messages, and other wordings of these, stay English.
CLICKS_MESSAGES = (
    later("Usage:"),
    later("Error: {message}"),
    later("Try '{command} {option}' for help."),
    later("Show this message and exit."),
    later("Missing command."),
    later("Missing argument"),
    later("No such command {name!r}."),
    later("No such option {name!r}."),
    later("Did you mean {possibility}?"),
    later("(Did you mean one of: {possibilities}?)"),
    later("Got unexpected extra argument ({args})"),
    later("Got unexpected extra arguments ({args})"),
    later("Option {name!r} does not take a value."),
    later("Option {name!r} requires an argument."),
    later("Invalid value for {param_hint}: {message}"),
    later("{value!r} is not one of {choices}."),
    later("{value!r} is not a valid {number_type}."),
    later("{value} is not in the range {range}."),
)


def language_of_the_user() -> Language:
    context = click.get_current_context(silent=True)
    asked_for: Language | None = context.meta.get(ASKED_FOR) if context else None
    if asked_for:
        return asked_for
    language = language_of_the_locale()
    return language if language == "en" or _can_show_chinese() else "en"


def _can_show_chinese() -> bool:
    """A file or a pipe can: if its own encoding lacks a character, it gets UTF-8."""
    terminals = [stream for stream in (sys.stdout, sys.stderr) if stream and stream.isatty()]
    return all("\u4e2d".encode(stream.encoding, "ignore") for stream in terminals)


def speak(language: Language) -> None:
    use_language(language)
    if language != "en":
        # gettext would choose click's language by variables, which the user's program inherits.
        for module in (click.core, click.exceptions, click.formatting, click.parser, click.types):
            vars(module).update(_=tr, ngettext=_by_number)


def _by_number(singular: str, plural: str, number: int) -> str:
    return tr(singular if number == 1 else plural)


def keep_english() -> None:
    """For an answer that maintainers or programs read. Only --lang changes its language."""
    speak(click.get_current_context().meta.get(ASKED_FOR, "en"))


def _note(context: click.Context, option: click.Parameter, language: Language | None) -> None:
    if language:
        context.meta[ASKED_FOR] = language
        speak(language)


language_option = click.option(
    "--lang",
    type=click.Choice(get_args(Language)),
    envvar="PROFDOCTOR_LANG",
    expose_value=False,
    callback=_note,
    help="English or Chinese. By default, text follows the locale, and other formats are English.",
)
