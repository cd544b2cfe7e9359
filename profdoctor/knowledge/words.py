"""Give a built-in Python file the sentences, tables and releases of the TOML files beside it."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from ..language import Phrases, tr
from ..model.codes import CodeTable
from ..model.incident import Component
from .entries import EntryFile, Fix, one_paragraph
from .entry_files import built_in_file
from .remedies.releases import status_of


def words_of(module: str) -> Callable[..., str]:
    """Return `say(key, **values)`. It makes a sentence from the module's TOML file."""
    file = _file_of(module)
    words = file.words | {key: text for entry in file.entry for key, text in entry.words.items()}
    fixes = [fix for entry in file.entry for fix in entry.fixes if isinstance(fix, Fix)]
    words |= {fix.key: fix.text for fix in fixes if fix.key}

    def say(key: str, /, **values: object) -> str:
        return tr(one_paragraph(words[key]), **values)

    return say


def table_of(module: str, name: str) -> Mapping[str, str]:
    """One of the `tables` in the module's TOML file, such as the meanings of a vendor's codes."""
    return Phrases(
        {key: one_paragraph(text) for key, text in _file_of(module).tables[name].items()}
    )


def has_fault(module: str, id: str, version: str) -> bool:
    """Whether this version is `affected` in that entry of the module's TOML file."""
    [entry] = [each for each in _file_of(module).entry if each.id == id]
    return any(status_of(version, row) == "affected" for row in entry.affected)


def components_of(module: str) -> list[Component]:
    """Those in the `components.toml` of the module's folder."""
    return [
        replace(each, advice=one_paragraph(each.advice), repair=one_paragraph(each.repair))
        for each in built_in_file(module.rpartition(".")[0], "components").component
    ]


def codes_of(module: str) -> list[CodeTable]:
    """Those in the `codes.toml` of the module's folder."""
    return built_in_file(module.rpartition(".")[0], "codes").codes


def _file_of(module: str) -> EntryFile:
    package, _, name = module.rpartition(".")
    return built_in_file(package, name)
