"""What the attempts prove about each remedy, live and in a saved report."""

import pytest

from profdoctor.diagnose.saved import diagnose_again
from profdoctor.extend import check, error, unset
from profdoctor.knowledge.catalogue import Catalogue
from profdoctor.model.trial import Change, Trial

from ..snapshots import PASSED, raised
from .made_up import BACKENDS, always, answer, devices

AT_START, AT_STOP = raised("no"), raised("no", "stop")
CONTROL = Trial("toy", "toy", "control", **AT_START)
A, B = always("site.a", remedies=[unset("A")]), always("site.b", remedies=[unset("B")])


def attempt(variables, ending, **fields):
    changes = [Change("unset", name) for name in variables]
    name = f"site.{variables[-1].lower()}"
    return Trial("toy", "toy", "attempt", name, changes=changes, **ending | fields)


def proofs(report):
    return {f.id: [(r.proof, r.commands) for r in f.remedies] for f in report.findings}


@pytest.mark.parametrize(
    ("tried", "proof", "result"),
    [
        (attempt("A", PASSED), "verified", "9 kernels recorded"),
        (attempt("A", AT_STOP), "helped", "failed while stopping the profiler"),
        (attempt("A", AT_START), "no-effect", "failed while starting the profiler"),
        (attempt("A", {"outcome": "skipped"}), "untried", ""),
        (attempt("A", PASSED, index=1), "untried", ""),
        (attempt("A", PASSED, is_foreign=True), "untried", ""),
    ],
)
def test_one_attempt(tried, proof, result):
    [remedy] = answer(devices(AT_START, more=[CONTROL, tried]), A).findings[0].remedies
    assert (remedy.proof, remedy.result) == (proof, result)


def test_nothing_is_proven_without_a_control_that_failed():
    passed = Trial("toy", "toy", "control", **PASSED)
    report = answer(devices(AT_START, more=[passed, attempt("A", PASSED)]), A)
    assert proofs(report) == {"site.a": [("untried", ["unset A"])]}


def test_an_attempt_proves_nothing_for_a_finding_about_something_else():
    others = [always(id, explains=["cpu"], remedies=[unset("A")]) for id in ("site.c", "other.c")]
    report = answer(devices(AT_START, more=[CONTROL, attempt("A", PASSED)]), A, *others)
    assert [f.remedies[0].proof for f in report.findings] == ["verified", "untried", "untried"]


def test_a_recipe_of_several_steps_goes_to_the_finding_behind_its_first():
    tried = [attempt("A", AT_START), attempt("C", AT_START), attempt("B", AT_STOP)]
    seen = devices(AT_START, more=[CONTROL, *tried, attempt("BA", PASSED)])
    report = answer(seen, A, B, always("site.c", remedies=[unset("C")]))
    assert proofs(report) == {
        "site.b": [("verified", ["unset B", "unset A"])],
        "site.a": [("untried", ["unset A"])],  # it is needed, so it is not said to have no effect
        "site.c": [("no-effect", ["unset C"])],
    }
    assert report.findings[0].remedies[0].text == (
        "Take these steps together. They also fix the faults that this one hides: site.a (site.a)."
    )


def test_a_saved_recipe_counts_only_if_the_checks_propose_each_step():
    later = check("site.b")(
        lambda seen: error([], [unset("B")]) if seen.failure("toy").stage == "stop" else None
    )
    seen = devices(AT_START, more=[CONTROL, attempt("A", AT_STOP), attempt("AB", PASSED)])
    saved = answer(seen, A)
    first_proofs = [
        diagnose_again(saved, Catalogue(BACKENDS, {c.id: c for c in checks}))
        .findings[0]
        .remedies[0]
        .proof
        for checks in ([A, later], [A])
    ]
    assert first_proofs == ["verified", "helped"]


def test_the_shortest_recipe_that_passed_is_given():
    tried = [attempt("ABC", PASSED), attempt("AB", PASSED), attempt("CAB", PASSED)]
    [remedy] = answer(devices(AT_START, more=[CONTROL, *tried]), A).findings[0].remedies
    assert (remedy.commands, remedy.result) == (["unset A", "unset B"], "9 kernels recorded")
