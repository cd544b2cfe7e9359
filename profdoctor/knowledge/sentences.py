"""The conditions, symptoms and releases of an entry, in words."""

from collections.abc import Collection, Sequence

from ..language import Phrases, joined, later, tr
from ..model.releases import SPAN, Affected
from ..model.symptoms import Stage, Symptom, Trait
from ..text.phrases import clauses_of, list_of
from .entries import Basis, When, translated

BASES: Phrases[Basis] = Phrases(
    {
        "reproduced": "an experiment",
        "source": "the source of the software",
        "maintainer": "its maintainers",
        "report": "a public report",
    }
)
SYMPTOMS: Phrases[Symptom] = Phrases(
    {
        "exception": "an error",
        "crash": "a crash",
        "crash-at-exit": "a crash when Python exits",
        "hang": "a hang",
        "no-device": "no device",
        "bad-file": "a file that does not open",
        "false-warning": "a false warning",
        "slow": "a slow profile",
        "much-memory": "high use of memory",
        "large-trace": "a very large trace",
        "no-kernels": "no kernels",
        "lost-kernels": "missing kernels",
        "no-operators": "missing operators",
        "no-stacks": "missing stacks",
        "no-shapes": "missing shapes",
        "no-memory": "missing memory events",
        "no-arrows": "missing arrows",
        "no-collectives": "missing collectives",
        "no-counters": "missing counters",
        "no-ranges": "missing ranges",
        "no-file": "a missing result",
        "wrong-times": "wrong times",
        "wrong-counts": "wrong counts",
        "wrong-names": "wrongly named or placed events",
        "ignored-setting": "a setting without effect",
    }
)
WITH_A_STAGE: tuple[Symptom, ...] = ("exception", "crash", "hang")
STAGES: Phrases[Stage] = Phrases(
    {
        "import": "at the import",
        "start": "when the profile starts",
        "recording": "while the profile records",
        "stop": "when the profile stops",
        "export": "at the export",
        "reading": "when the result is read",
    }
)
TRAITS: Phrases[Trait] = Phrases(
    {
        "schedule": "the profile has a schedule",
        "repeated-profiles": "one process records several times",
        "nested-profiles": "one profile is inside another",
        "long-profile": "the profile is long",
        "threads": "several threads run",
        "fork": "the process forks",
        "distributed": "the job is distributed",
        "compile": "the model is compiled",
        "graphs": "the program replays graphs",
    }
)


def conditions_in_words(when: When, keys: Collection[str] = When.__struct_fields__) -> str:
    """Clauses that fit after "if". It is empty if `when` has none of these keys."""
    clauses = {
        "devices": [tr("the device is {devices}", devices=list_of(when.devices, "or"))],
        "hardware": [tr("the hardware is {hardware}", hardware=list_of(when.hardware, "or"))],
        "software": [tr("{software} is used", software=list_of(when.software, "or"))],
        "options": [tr("{options} is on", options=list_of(when.options, "or"))],
        "all_options": [tr("{option} is on", option=option) for option in when.all_options],
        "variables": [_variable(*pair) for pair in when.variables.items()],
        "settings": [tr("{settings} is used", settings=list_of(when.settings, "or"))],
        "program": [TRAITS[trait] for trait in when.program],
        "text": [translated(when.text)],
        "machine": [translated(when.machine)],
    }
    given = [key for key in clauses if key in keys and getattr(when, key)]
    return joined(tr(", and "), (clause for key in given for clause in clauses[key]))


def symptoms_in_words(symptoms: Sequence[Symptom], stage: Stage | None) -> str:
    words = [SYMPTOMS[symptom] for symptom in symptoms if symptom not in WITH_A_STAGE]
    if failures := list_of([SYMPTOMS[each] for each in symptoms if each in WITH_A_STAGE], "or"):
        words.insert(0, at_stage(failures, stage))
    return joined(tr(", or "), words)


def at_stage(symptoms: str, stage: Stage | None) -> str:
    return tr("{symptoms} {stage}", symptoms=symptoms, stage=STAGES[stage]) if stage else symptoms


def releases_in_words(releases: Affected) -> str:
    return tr("{name}, {facts}", name=_name_in(releases), facts=_facts_in(releases))


def partner_in_words(releases: Affected) -> str:
    """A clause for a further package or component that the fault needs."""
    return tr(
        "you have an affected {name} ({facts})", name=_name_in(releases), facts=_facts_in(releases)
    )


def _name_in(releases: Affected) -> str:
    return (
        tr("{name} on {system}", name=releases.name, system=releases.system)
        if releases.system
        else releases.name
    )


def _facts_in(releases: Affected) -> str:
    facts = {
        later("from {releases}"): releases.introduced,
        later("seen in {releases}"): _spans(releases.seen_bad),
        later("not in {releases}"): _spans(releases.seen_good),
        later("fixed in {releases}"): releases.fixed_in,
    }
    return clauses_of(tr(words, releases=value) for words, value in facts.items() if value)


def _spans(releases: Sequence[str]) -> str:
    return tr(", ").join(releases).replace(SPAN, tr(" to "))


def _variable(name: str, pattern: str) -> str:
    if pattern == "*":
        return tr("{name} is set", name=name)
    return (
        tr("{name} is {pattern}", name=name, pattern=pattern)
        if pattern
        else tr("{name} is not set", name=name)
    )
