"""Bring translations/zh/ up to date with the English, and say how many texts lack a translation.

A new text gets an empty translation. A text that was reworded keeps its old translation with the
mark "fuzzy", and is shown in English until somebody has corrected it and removed the mark.
"""

from difflib import get_close_matches
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import read_po, write_po
from texts import ROOT, Text, texts_by_area

FOLDER = ROOT / "translations" / "zh"
HEADER = b"""\
# Model-translated. See translations/README.md.
msgid ""
msgstr ""
"Language: zh_Hans\\n"
"Content-Type: text/plain; charset=utf-8\\n"

"""
SIMILAR = 0.8


def translations_in(folder: Path) -> dict[str, Message]:
    messages: list[Message] = []
    for path in sorted(folder.glob("*.po")):
        with path.open("rb") as file:
            messages += read_po(file, abort_invalid=True)
    return {str(message.id): message for message in messages if message.id and message.string}


def update(folder: Path, areas: dict[str, list[Text]]) -> None:
    earlier = translations_in(folder)
    unused = list(earlier.keys() - {text.english for texts in areas.values() for text in texts})
    for area, texts in areas.items():
        catalog = Catalog()
        for english, place in texts:
            similar = (
                [english] if english in earlier else get_close_matches(english, unused, 1, SIMILAR)
            )
            old = earlier[similar[0]] if similar else Message(english)
            message = catalog.add(english, old.string, auto_comments=[place])
            # Babel's own flags would take the % of "50% of" for a placeholder.
            message.flags = {"fuzzy"} if old.fuzzy or old.id != english else set()
        with (folder / f"{area}.po").open("wb") as file:
            file.write(HEADER)
            write_po(file, catalog, width=0, omit_header=True)
        lacking = sum(message.fuzzy or not message.string for message in catalog if message.id)
        print(f"{area}: {lacking} of {len(texts)} texts need a translation")


if __name__ == "__main__":
    update(FOLDER, texts_by_area())
