"""Choose the paths of the repaired files."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

from ..errors import UsageError
from ..files import names
from ..language import tr
from .inputs import PIPED

MARK = ".repaired"
ENDING = f"{MARK}.json.gz"
PACKED = re.compile(r"(?i)(\.json(\.tmp)?)?(\.tar)?(\.(gz|xz|bz2|zst|zip|tgz))?$")
# TensorBoard's plugin finds only such names. The digits tell the cycles of a worker apart.
FOR_TENSORBOARD = re.compile(r"(.*?)((?:\.\d+)?\.pt\.trace)")
LONGEST_STEM = 200


def names_a_file(to: str) -> bool:
    """A path that does not exist is a file if it ends like a trace."""
    if os.path.isdir(to) or to.endswith(("/", os.sep)):
        return False
    return os.path.lexists(to) or bool(names.JSON.search(to) or re.search(r"(?i)\.gz$", to))


def is_folder(to: str, outputs: int) -> bool:
    if outputs > 1 and names_a_file(to):
        raise UsageError(
            tr(
                "there are {outputs} traces, so --to must name a folder. For one file, add "
                "--merge.",
                outputs=outputs,
            )
        )
    return outputs > 1 or os.path.isdir(to) or to.endswith(("/", os.sep))


def targets_for(sources: Sequence[str], to: str | None) -> list[Path]:
    if to and not is_folder(to, len(sources)):
        return [Path(to)]
    return [Path(to or "", _file_name(stem, bool(to))) for stem in _distinct_stems(sources)]


def stem_of(source: str) -> str:
    name = "trace" if source == PIPED else os.path.basename(os.path.abspath(source))
    return PACKED.sub("", name, count=1) or "trace"


def without_earlier_results(sources: Sequence[str]) -> list[str]:
    """A folder can have a trace and the file that an earlier repair has made of it."""
    originals = {(os.path.dirname(each), stem_of(each)) for each in sources}
    return [
        each
        for each in sources
        if MARK not in stem_of(each)
        or (os.path.dirname(each), stem_of(each).replace(MARK, "", 1)) not in originals
    ]


def _distinct_stems(sources: Sequence[str]) -> list[str]:
    """Files with one name get the names of those of their folders that differ."""
    stems = list(map(stem_of, sources))
    folders = [PurePath(os.path.abspath(each)).parent.parts for each in sources]
    shared = set(folders[0]).intersection(*folders)
    counts = Counter(stem.lower() for stem in stems)
    stems = [
        "_".join([*(part for part in parts if part not in shared), stem])
        if counts[stem.lower()] > 1
        else stem
        for stem, parts in zip(stems, folders, strict=True)
    ]
    seen: Counter[str] = Counter()
    distinct = []
    for stem in (re.sub(r"[\\/:\0-\x1f]", "_", stem)[-LONGEST_STEM:] for stem in stems):
        seen[stem.lower()] += 1
        distinct.append(stem if seen[stem.lower()] == 1 else f"{seen[stem.lower()]}_{stem}")
    return distinct


def _file_name(stem: str, is_in_own_folder: bool) -> str:
    if is_in_own_folder and (found := FOR_TENSORBOARD.fullmatch(stem)):
        return f"{found[1]}{MARK}{found[2]}.json.gz"
    return stem + ENDING
