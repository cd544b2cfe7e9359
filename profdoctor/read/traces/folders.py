"""Find the traces in a folder."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...errors import InputError
from ...model.catalogue import Catalogue
from ...model.trace import Trace
from ..source import Source
from .files import is_execution_trace, is_trace, read_trace

SUFFIXES = (".json", ".json.gz")
DEEPEST_FOLDER = 4
OnRead = Callable[[int], None]


def read_recordings(
    folder: Path, catalogue: Catalogue, backend: str = "", on_read: OnRead = lambda size: None
) -> list[Trace]:
    """Every trace under a folder. One that cannot be read spoils no other."""
    traces = []
    found = reversed(list(_find(folder, catalogue, DEEPEST_FOLDER)))
    once = {os.path.realpath(each[0]): each for each in found}  # a `latest` link repeats a run
    for path, owner, facts in reversed(once.values()):
        name = os.path.relpath(path, folder)
        trace = _read_file(path, name, catalogue, owner or backend, on_read)
        if trace and (owner or backend or trace.status != "missing"):
            numbered = re.search(r"rank[-_]?(\d{1,7})", name, re.IGNORECASE)
            ranks = [facts.pop("rank", None), trace.rank, numbered and int(numbered[1])]
            rank = next((rank for rank in ranks if isinstance(rank, int)), None)
            whose = catalogue.backend(owner) if owner else None
            trace = replace(trace, backend=whose.name, device=whose.device) if whose else trace
            traces.append(replace(trace, rank=rank, facts=facts))
    return traces


def _find(
    folder: Path, catalogue: Catalogue, depth: int
) -> Iterator[tuple[Path, str, dict[str, Any]]]:
    for backend in catalogue.backends.values():
        if found := backend.read_folder(folder):
            yield found[0], backend.name, found[1]
            return
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            if depth and not path.name.startswith(".") and os.access(path, os.R_OK | os.X_OK):
                yield from _find(path, catalogue, depth - 1)
        elif path.name.endswith(SUFFIXES) and path.is_file():
            yield path, "", {}


def _read_file(
    path: Path, name: str, catalogue: Catalogue, backend: str, on_read: OnRead
) -> Trace | None:
    try:
        with path.open("rb") as file:
            source = Source(file, on_read)
            head = source.head
            has_events = is_trace(head) and b'"' in head  # a bare [] may be anyone's
            if backend or not head.strip() or has_events or is_execution_trace(head):
                return read_trace(source, name, catalogue, backend)
            return None
    except FileNotFoundError:
        return Trace(name, "missing")
    except (OSError, InputError) as error:
        return Trace(name, "invalid", problem=getattr(error, "strerror", None) or str(error))
