"""The words for the values of records. The records themselves contain no grammar."""

from collections.abc import Iterable, Sequence

from ..language import Phrases, joined, tr
from ..model.program import Program, Scope
from ..model.trial import USER_SITE, Change, Removal, Trial

# The words for "it failed while ...".
ACTIVITIES = Phrases(
    {
        "launch": "starting Python",
        "import": "importing torch",
        "device": "starting the device",
        "workload": "running a small workload without the profiler",
        "start": "starting the profiler",
        "record": "running the workload under the profiler",
        "stop": "stopping the profiler",
        "export": "exporting the trace",
        "read": "reading the events",
        "exit": "shutting Python down",
        "question": "answering a question of its backend",
    }
)
LAST_WORDS = Phrases({"and": "and", "or": "or"})
SCOPES: Phrases[Scope] = Phrases(
    {"program": "program", "block": "block", "cell": "cell", "test": "test", "object": "object"}
)


def count_of(number: int, noun: str) -> str:
    key = key_of_a_count(noun)
    if tr(key) != key:  # Chinese has one form for all numbers
        return tr(key, number=number)
    return f"{number or 'no'} {noun if number == 1 else _plural_of(noun)}"


def key_of_a_count(noun: str) -> str:
    return f"{{number}} {_plural_of(noun)}"


def _plural_of(noun: str) -> str:
    return f"{noun}es" if noun.endswith("ch") else f"{noun}s"


def noun(singular: str) -> str:
    """Mark it for scripts/texts.py, if it does not stand in the call of `count_of`."""
    return singular


def list_of(names: Sequence[str], last_word: str = "and") -> str:
    if len(names) < 2:
        return "".join(names)
    others = tr(", ").join(names[:-1])
    return joined(f" {LAST_WORDS.get(last_word, last_word)} ", [others, names[-1]])


def clauses_of(clauses: Iterable[str]) -> str:
    """Without those that are empty."""
    return tr("; ").join(filter(None, clauses))


def labelled(label: str, text: str = "") -> str:
    return tr("{label}: {text}", label=label, text=text)


def steps_of(first: int, last: int) -> str:
    if first == last:
        return tr("step {first}", first=first)
    return tr("steps {first} to {last}", first=first, last=last)


def duration_of(microseconds: float) -> str:
    if microseconds < 1e3:
        return f"{microseconds:.3g} us"
    if microseconds < 1e6:
        return f"{microseconds / 1e3:.3g} ms"
    return f"{microseconds / 1e6:,.1f} s" if microseconds < 3.2e13 else tr("years")


def size_in_words(size: int) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= 0.9995 * factor:
            return f"{size / factor:.3g} {unit}"
    return count_of(size, "byte")


def activity_of(stage: str) -> str:
    return ACTIVITIES.get(stage, stage)


def events_of(count: int | None, device: str) -> str:
    """`count` is None if nothing could be counted."""
    if count is None:
        return tr("no data was seen")
    return count_of(count, "operator") if device == "cpu" else count_of(count, "kernel")


def ending_of(trial: Trial) -> str:
    """How it ended, in a few words."""
    if trial.outcome == "finished":
        if "unsupported" in trial.notes:
            return tr("unsupported")
        if trial.events or (trial.traces and all(t.status == "whole" for t in trial.traces)):
            return tr("{events} recorded", events=events_of(trial.events, trial.device))
        return tr("no complete trace was written")
    activity = activity_of(trial.stage)
    return {
        "absent": tr("torch sees no such device"),
        "skipped": tr("not tried"),
        "raised": tr("failed while {activity}", activity=activity),
        "exited": tr(
            "exited with code {exit_code} while {activity}",
            exit_code=trial.exit_code,
            activity=activity,
        ),
        "crashed": tr(
            "crashed ({signal}) while {activity}", signal=trial.signal, activity=activity
        ),
        "timed-out": tr("stuck while {activity}", activity=activity),
    }[trial.outcome]


def name_of(removal: Removal) -> str:
    if removal.variable == USER_SITE:
        return tr("your user site-packages")
    if removal.entry is None:
        return removal.variable
    entry = removal.entry or tr("the empty entry")
    return tr("{entry} on {variable}", entry=entry, variable=removal.variable)


def default_text(changes: Sequence[Change]) -> str:
    """The sentence that says the same as the commands for these changes. Empty if there is none."""
    if changes and all(change.action == "unset" for change in changes):
        return tr("Unset {changes}.", changes=list_of([change.variable for change in changes]))
    if len(changes) != 1:
        return ""
    (change,) = changes
    texts = {
        "set": tr("Set {variable}={value}.", variable=change.variable, value=change.value),
        "prepend": tr(
            "Put {value} first on {variable}.", value=change.value, variable=change.variable
        ),
        "source": tr("Source {value}.", value=change.value),
    }
    return texts.get(change.action, "")


def ending_of_program(program: Program) -> str:
    if program.scope == "program":
        return tr("the program ended with exit code {exit_code}", exit_code=program.exit_code)
    return tr("the {scope} ended with an exception", scope=SCOPES[program.scope])
