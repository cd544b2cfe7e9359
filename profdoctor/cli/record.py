"""`profdoctor record`."""

from __future__ import annotations

import os
import re
import signal
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import UsageError
from ..language import tr
from .help import Command
from .terminal import complain
from .watching import watch, watching_options

if TYPE_CHECKING:
    from ..knowledge.catalogue import Catalogue
    from ..model.take import Recorded
    from ..program.observer import Observer

EXAMPLES = """\
profdoctor record -- python train.py
profdoctor record --exit --with stacks -- torchrun --nproc-per-node 8 train.py
profdoctor record --seconds 5 -- python simulate.py
profdoctor record --on-signal -- python serve.py
srun profdoctor record --ranks 0,8 --to traces -- python train.py"""
RANKS = re.compile(r"(\d{1,6})(?:-(\d{1,6}))?", re.ASCII)
SHORTEST_S, LONGEST_S = 0.05, 86400  # the recorder looks at its clock no more often


def _as_ranks(context: object, option: object, text: str | None) -> list[int] | None:
    if text is None or text == "all":
        return None
    ranks: set[int] = set()
    for part in text.replace(" ", "").split(","):
        found = RANKS.fullmatch(part)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise click.BadParameter(tr("give numbers and ranges, such as 0 or 0,4-7"))
        ranks.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sorted(ranks)


@click.command(cls=Command, epilog=EXAMPLES, context_settings={"allow_interspersed_args": False})
@click.option(
    "--to",
    type=click.Path(readable=False),
    metavar="DIR",
    help="The folder for the traces. The default is a new one under profiles/.",
)
@click.option("--steps", type=click.IntRange(1), metavar="N", help="Record N steps, and not 3.")
@click.option(
    "--skip",
    type=click.IntRange(0),
    metavar="N",
    help="Let N steps pass first, or N seconds with --seconds. The default waits for "
    "the start and for compilation.",
)
@click.option("--seconds", type=float, metavar="S", help="Record S seconds instead of steps.")
@click.option("--whole", is_flag=True, help="Record from the first tensor to the end.")
@click.option(
    "--on-signal",
    is_flag=True,
    help="Record each time that you run the command which it prints.",
)
@click.option("--exit", "exits", is_flag=True, help="End the program when each rank has its trace.")
@click.option(
    "--with",
    "extras",
    multiple=True,
    type=click.Choice(["stacks", "shapes", "memory"]),
    help="Also record Python's stacks, the shapes of tensors, or memory. Each slows the steps.",
)
@click.option("--ranks", callback=_as_ranks, metavar="LIST", help="Only these, such as 0,4-7.")
@watching_options
def record(
    to: str | None,
    steps: int | None,
    skip: int | None,
    seconds: float | None,
    whole: bool,
    on_signal: bool,
    exits: bool,
    extras: tuple[str, ...],
    ranks: list[int] | None,
    **options: Any,
) -> int:
    """Profile a program without changing it, and say whether the trace can be trusted.

    A step is a step of the optimizer, or without one, a call of the outermost module. The report
    goes to stderr when the program has ended. The exit code is the program's.
    """
    from ..model.take import Recorded
    from ..text.arguments import USUAL_STEPS, WITH

    given = {"--steps": steps, "--seconds": seconds, "--skip": skip}
    given |= {"--on-signal": on_signal or None, "--exit": exits or None}
    others = [name for name, value in given.items() if value is not None]
    if whole and others:
        raise UsageError(
            tr(
                "--whole records all of the program, so it cannot go with {others}",
                others=others[0],
            )
        )
    if steps is not None and seconds is not None:
        raise UsageError(tr("give --steps or --seconds, and not both"))
    if seconds is not None and not SHORTEST_S <= seconds <= LONGEST_S:
        raise UsageError(
            tr(
                "--seconds must be between {least} and {most}",
                least=SHORTEST_S,
                most=LONGEST_S,
            )
        )
    if on_signal and sys.platform == "win32":
        raise UsageError(tr("--on-signal needs signals, which Windows does not have"))
    asked = Recorded(
        0 if whole or seconds else steps or USUAL_STEPS,
        skip,
        seconds or 0.0,
        whole,
        on_signal,
        exits,
        [option for word, option in WITH.items() if word in extras],
        ranks,
    )
    recorder = _Recorder(asked, _writable(to or _new_folder()), options["quiet"])
    return watch(**options, recorder=recorder)


def _new_folder() -> str:
    """The tasks of one launch each run this, and must arrive at one name."""
    from ..system.cluster.launcher import describe_task
    from ..text.arguments import DATE_AND_TIME, TRACES

    task = describe_task(os.environ, "")
    if task.launcher and task.step:
        parts = dict.fromkeys(
            [task.job, task.step, *([f"r{task.restarts}"] if task.restarts else [])]
        )
        return os.path.join(TRACES, "job-" + re.sub(r"[^\w.-]", "_", ".".join(parts))[:60])
    name = os.path.join(TRACES, time.strftime(DATE_AND_TIME))
    while os.path.lexists(name) and not task.launcher:
        name += "b"
    return name


def _writable(folder: str) -> Path:
    """The folder is made only when there is a recording."""
    path = Path(os.path.abspath(folder))
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise UsageError(
            tr("{nearest} is not a folder. Name one for the traces with --to.", nearest=nearest)
        )
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise UsageError(
            tr("cannot write in {nearest}. Name another folder with --to.", nearest=nearest)
        )
    return path


@dataclass(frozen=True)
class _Recorder:
    asked: Recorded
    to: Path
    is_quiet: bool

    def install(self, folder: Path) -> None:
        from ..program.folder import install_recorder, request_recording

        install_recorder(folder, self.asked, self.to)
        if self.asked.on_signal and sys.platform != "win32":
            # Programs and schedulers use the other signals, so those still go to the program.
            signal.signal(signal.SIGPROF, lambda number, frame: request_recording(folder))
            complain(tr("to start a recording, run: kill -PROF {pid}", pid=os.getpid()))

    def observer(self, folder: Path, command: Sequence[str], catalogue: Catalogue) -> Observer:
        from ..workflows.record import RecordObserver

        return RecordObserver(self.asked, self._announce, folder, command, catalogue)

    def _announce(self, path: str) -> None:
        if not self.is_quiet:
            complain(tr("wrote {path}", path=path))
