"""A log, a traceback or a whole issue text as a partial snapshot."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..evidence.messages import PREFIXES
from ..model.catalogue import Catalogue
from ..model.snapshot import Snapshot
from ..model.system import Host, Package, Python
from ..version import __version__
from .excerpts import find_excerpts
from .source import to_text

ENDS = 1 << 17  # versions are looked for in this much of a log's start and of its end
VERSION = r"v?(\d{1,4}\.\d{1,4}(?:[.+-]?\w{1,20}){0,4}?(?:[.+]\w{1,20}){0,6})(?![\w+*]|\.[\w*])"
BETWEEN = r"(?:[ \t]{1,4}version)?(?:[ \t]{0,4}(?::|===?|=|-)[ \t]{0,60}|[ \t]{1,60})"


def read_log(blocks: Iterable[bytes], catalogue: Catalogue) -> Snapshot:
    ends = [b"", b""]

    def passing() -> Iterator[bytes]:
        for block in blocks:
            room = ENDS - len(ends[0])
            ends[0] += block[:room]
            ends[1] = (ends[1] + block[room:][-ENDS:])[-ENDS:]
            yield block

    excerpts = find_excerpts(passing(), catalogue.messages())
    text = "\n".join([to_text(b"".join(ends)), *(excerpt.text for excerpt in excerpts)])
    text = PREFIXES.sub("", text)
    versions = {package: _version(text, names) for package, names in catalogue.log_names().items()}
    return Snapshot(
        "log",
        profdoctor=__version__,
        plugins=list(catalogue.plugins),
        host=_host(text),
        python=Python(version=_version(text, ["python"]) or _python_in_paths(text)),
        packages={name: Package(version) for name, version in versions.items() if version},
        excerpts=excerpts,
        faults=list(catalogue.faults),
    )


def _version(text: str, names: Sequence[str]) -> str:
    """Empty where the text gives none, or several that disagree."""
    spellings = "|".join(re.escape(name).replace(r"\-", "[-_]") for name in names)
    pattern = rf"(?<![\w.-])(?:{spellings}){BETWEEN}{VERSION}"
    stated: list[str] = re.findall(pattern, text, re.IGNORECASE)
    fullest = max(stated, key=len, default="")
    agree = all(re.match(rf"{re.escape(version)}(?!\d)", fullest) for version in stated)
    return fullest if agree else ""


def _python_in_paths(text: str) -> str:
    versions = set(re.findall(r"[/\\]python(3\.\d{1,2})[/\\]", text))
    return versions.pop() if len(versions) == 1 else ""


def _host(text: str) -> Host:
    if re.search(r"OS: Microsoft Windows|\[WinError |\b[A-Z]:\\[\w.]", text):
        return Host(system="Windows", shell="powershell")
    if re.search(r"OS: (Ubuntu|Debian)", text):
        return Host(system="Linux", package_manager="apt")
    return Host()
