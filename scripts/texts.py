"""Find the English texts that a user can read, in the entries and in the code."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import msgspec

from profdoctor.cli import profdoctor
from profdoctor.cli.help import paragraphs_of
from profdoctor.knowledge.entries import Entry, EntryFile, Fix, one_paragraph
from profdoctor.knowledge.loading import built_in_catalogue
from profdoctor.render.catalogue import saved_examples, without_its_number
from profdoctor.text.phrases import key_of_a_count

ROOT = Path(__file__).resolve().parent.parent


class Text(NamedTuple):
    english: str
    place: str  # an entry's id or a file, as a hint for the translator


def texts_by_area() -> dict[str, list[Text]]:
    """An area is a folder of checks/, or the core. A shared text is in the first that has it."""
    folders = sorted((ROOT / "checks").glob("[a-z]*/"), key=lambda f: (f.name != "general", f))
    areas = {folder.name: list(_of_a_folder(folder)) for folder in folders if folder.is_dir()}
    areas["core"] = [*_of_a_folder(ROOT / "profdoctor"), *_of_the_help(), *_of_the_catalogue()]
    first: dict[str, tuple[str, Text]] = {}
    for area, texts in areas.items():
        for text in texts:
            first.setdefault(text.english, (area, text))
    return {area: [text for owner, text in first.values() if owner == area] for area in areas}


def _of_a_folder(folder: Path) -> Iterator[Text]:
    for file in sorted(folder.rglob("*.toml")):
        yield from _of_entries(file)
    for file in sorted(folder.rglob("*.py")):
        source = file.read_text("utf-8")
        calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
        for call in sorted(calls, key=lambda call: call.lineno):
            yield from (Text(each, file.relative_to(ROOT).as_posix()) for each in _of_a_call(call))


def _of_a_call(call: ast.Call) -> list[str]:
    match call:
        case ast.Call(ast.Name("tr" | "later"), [english, *_]):
            return _literals([english])
        case ast.Call(ast.Name("cell") | ast.Attribute(attr="Unsupported"), [english, *_]):
            return _of_the_probe(english)
        case ast.Call(ast.Name("Phrases"), [ast.Dict(values=values)]):
            return _literals(values)
        case ast.Call(ast.Name("count_of" | "noun"), [*_, noun]):
            return [key_of_a_count(each) for each in _literals([noun])]
    return []


def _of_the_probe(english: ast.expr) -> list[str]:
    """The probe cannot import `later`. A check translates its text, up to a quoted error."""
    start = english.values[0] if isinstance(english, ast.JoinedStr) else english
    return [text.removesuffix(": ") for text in _literals([start])]


def _literals(nodes: list[ast.expr]) -> list[str]:
    return [str(node.value) for node in nodes if isinstance(node, ast.Constant)]


def _of_the_help() -> Iterator[Text]:
    for command in (profdoctor, *profdoctor.commands.values()):
        options = [each.help for each in command.params if isinstance(each, click.Option)]
        texts = filter(None, [*paragraphs_of(command), *options])
        yield from (Text(text, f"{command.name} --help") for text in texts)


def _of_the_catalogue() -> Iterator[Text]:
    """What `explain ID` shows of a check that is written in Python."""
    for check in built_in_catalogue().checks.values():
        examples = (without_its_number(each.text) for each in saved_examples().get(check.id, []))
        texts = [check.title, check.explanation, *examples]
        yield from (Text(text, check.id) for text in texts if text)


def _of_entries(file: Path) -> Iterator[Text]:
    content = msgspec.toml.decode(file.read_text("utf-8-sig"), type=EntryFile)
    places = [(entry.id, _of_an_entry(entry)) for entry in content.entry]
    for place, texts in [*places, (file.name, _beside_the_entries(content))]:
        yield from (Text(one_paragraph(text), place) for text in texts if _has_a_word(text))


def _of_an_entry(entry: Entry) -> Iterator[str]:
    yield from (entry.title, entry.explanation, entry.when.text, entry.when.machine)
    yield entry.test.text if isinstance(entry.test, Fix) else entry.test
    yield from (fix.text for fix in entry.fix_tables)
    yield from (releases.detail for releases in entry.affected)
    yield from (*entry.words.values(), *entry.harmless.values())


def _beside_the_entries(content: EntryFile) -> Iterator[str]:
    yield from content.words.values()
    for table in content.tables.values():
        yield from table.values()
    for each in content.component:
        yield from (each.name, each.name_with_package, each.advice, each.repair)
        yield from each.codes.values()
    for codes in content.codes:
        yield from codes.meanings.values()


def _has_a_word(text: str) -> bool:
    return bool(re.search("[a-z]{2}", text))
