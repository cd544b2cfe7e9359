"""Mark each remedy with the result of the trial that tried it."""

from msgspec.structs import replace

from ..knowledge.catalogue import Catalogue
from ..knowledge.check import Draft
from ..language import tr
from ..model.report import Finding, Proof, Remedy
from ..model.snapshot import Snapshot
from ..model.trial import Trial
from ..text.phrases import clauses_of, ending_of


def add_proofs(seen: Snapshot, found: list[Draft], catalogue: Catalogue) -> list[Draft]:
    for control in (t for t in seen.trials if t.purpose == "control" and t.failed):
        attempts = _attempts_after(control, seen)
        recipe = min((a for a in attempts if a.passed), key=lambda a: len(a.changes), default=None)
        found = [
            _with_proofs(f, control, attempts, recipe) if is_tried_on(f, control, catalogue) else f
            for f in found
        ]
        if recipe:
            found = _add_recipe(recipe, attempts, found, catalogue)
    return found


def is_tried_on(finding: Finding, trial: Trial, catalogue: Catalogue) -> bool:
    """Whether the finding's remedies are tried on the device of this trial."""
    if finding.cases and trial.label not in finding.cases:
        return False
    # A vendor's profiler can fail in the CPU's trial alone. Its fix must then be tried there.
    excuses_the_cpu = finding.leaves and finding.explains == ["cpu"] and trial.backend == "cpu"
    if finding.area in catalogue.backends and not excuses_the_cpu:
        return finding.area == trial.backend and bool(finding.explains)
    return trial.backend in finding.explains


def _attempts_after(control: Trial, seen: Snapshot) -> list[Trial]:
    return [
        attempt
        for attempt in seen.trials_of(control.backend, "attempt")
        if attempt.index == control.index
        and attempt.outcome != "skipped"
        and not attempt.is_foreign
    ]


def _with_proofs(
    finding: Draft, control: Trial, attempts: list[Trial], recipe: Trial | None
) -> Draft:
    remedies = [_prove(remedy, control, attempts, recipe) for remedy in finding.remedies]
    return replace(finding, remedies=_best_first(remedies))


def _best_first(remedies: list[Remedy]) -> list[Remedy]:
    order = ("verified", "helped", "untried", "no-effect")
    return sorted(remedies, key=lambda remedy: order.index(remedy.proof))


def _prove(remedy: Remedy, control: Trial, attempts: list[Trial], recipe: Trial | None) -> Remedy:
    attempt = next((a for a in attempts if a.changes == remedy.changes), None)
    if attempt is None:
        return remedy
    if attempt.passed:
        return replace(remedy, proof="verified", result=ending_of(attempt))
    proof: Proof = "helped" if attempt.progress > control.progress else "no-effect"
    if proof == "no-effect" and recipe and set(remedy.changes) <= set(recipe.changes):
        return remedy  # it is needed, but another fault hid its effect
    return replace(remedy, proof=proof, result=ending_of(attempt))


def _add_recipe(
    recipe: Trial, attempts: list[Trial], found: list[Draft], catalogue: Catalogue
) -> list[Draft]:
    """Add a recipe (the changes of a passed attempt) as a remedy, if no remedy equals it.

    It goes to the finding that proposed its first change.
    """
    related = [finding for finding in found if is_tried_on(finding, recipe, catalogue)]
    if not related or any(r.changes == recipe.changes for f in related for r in f.remedies):
        return found
    owners = [f for f in related if any(recipe.changes[0] in r.changes for r in f.remedies)]
    owner = owners[0] if owners else related[0]
    steps = [a.name for a in attempts if set(a.changes) & set(recipe.changes)]
    hidden = [
        f"{tr(catalogue.checks[name].title)} ({name})"
        for name in dict.fromkeys(steps)
        if name != owner.id and name in catalogue.checks
    ]
    text = tr("Take these steps together.")
    if hidden:
        text += tr(
            " They also fix the faults that this one hides: {clauses}.", clauses=clauses_of(hidden)
        )
    if any(change.action == "start-device-first" for change in recipe.changes):
        text += tr(" In your script, use the device before you start the profiler.")
    combined = Remedy(text, proof="verified", changes=recipe.changes, result=ending_of(recipe))
    others = [
        r for r in owner.remedies if not (r.changes and set(r.changes) <= set(combined.changes))
    ]
    return [replace(f, remedies=[combined, *others]) if f is owner else f for f in found]
