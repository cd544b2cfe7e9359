"""Apply the trials with a profile's own options to the findings about that profile."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..cases.kinds import ProfileCase
from ..cases.options import OptionTrials, devices_to_try, fails_like
from ..cases.quotes import Texts
from ..knowledge.backend import has_own_profiler
from ..knowledge.catalogue import Catalogue
from ..knowledge.check import Draft
from ..knowledge.remedies.options import tried_without
from ..language import tr
from ..model.program import Profile
from ..model.snapshot import Excerpt
from ..text.phrases import ending_of
from .running import run_checks

# These usually are mistakes of the program. But an option can have the same effect.
MAY_BE_AN_OPTION = ("profile.killed", "profile.no-work")


def is_like_a_trial(profile: Profile, catalogue: Catalogue) -> bool:
    """Whether the trial of its device uses the same profiler: torch's, or the device's own."""
    backend = catalogue.backend(catalogue.owner(devices_to_try(profile)[0], {}))
    return has_own_profiler(backend) == (profile.package != "torch")


def may_be_from_an_option(finding: Draft, catalogue: Catalogue) -> bool:
    """Whether a trial with the profile's options can tell more about this finding."""
    if finding.severity != "error" or not finding.explains:
        return False
    checks = [catalogue.checks[id] for id in (finding.id, *finding.folded)]
    mistakes = [check for check in checks if check.finds_a_mistake]
    return all(c.id in MAY_BE_AN_OPTION or (c.entry and c.entry.related_options) for c in mistakes)


def causes_in_the_trial(case: ProfileCase, catalogue: Catalogue) -> list[Draft]:
    """The program's output is not read. A trial that failed like it may have printed the cause."""
    if not case.tried.is_reproduced:
        return []
    printed = replace(case, texts=Texts([Excerpt(0, case.tried.with_all[0].text)]), incidents=[])
    checks = [check for check in catalogue.for_each_case() if check.messages]
    found = run_checks(printed, checks, catalogue)
    return [f for f in found if f.quoted and may_be_from_an_option(f, catalogue)]


def without_refuted(found: Iterable[Draft], case: ProfileCase, catalogue: Catalogue) -> list[Draft]:
    """A release is not blamed for a bug that has nothing to do with the options that fail."""

    def is_refuted(finding: Draft) -> bool:
        entry = catalogue.checks[finding.id].entry
        return bool(
            entry and finding.is_by_release and not entry.may_come_from(case.tried.culprits)
        )

    return [finding for finding in found if not is_refuted(finding)]


def with_option_trials(finding: Draft, case: ProfileCase, catalogue: Catalogue) -> Draft:
    """A finding about the failure gets the fixes that were tried, or else what the trial showed."""
    tried = case.tried
    if not (tried.with_all and may_be_from_an_option(finding, catalogue)):
        return finding
    if not tried.fixes:
        first, *others = finding.evidence
        return replace(finding, evidence=[first, _result_of(tried, case.profile), *others])
    if "feature.breaks-profile" not in (finding.id, *finding.folded):
        return finding
    untried = [r for r in finding.remedies if all(c.action != "turn-off" for c in r.changes)]
    return replace(finding, remedies=[*tried_without(case), *untried])


def _result_of(tried: OptionTrials, profile: Profile) -> str:
    first, last = tried.with_all[0], tried.with_all[-1]
    trial, ending = (
        tr(
            "{label}: a trial with your options ({options})",
            label=first.label,
            options=", ".join(tried.options),
        ),
        ending_of(first),
    )
    if first.outcome == "skipped":
        return tr("{trial} gave no result, so they were not tested", trial=trial)
    if first.passed:
        return tr("{trial} passed too, so they alone are not the cause", trial=trial)
    if not fails_like(first, profile):
        return tr("{trial} failed too, but in another way: {ending}", trial=trial, ending=ending)
    if last.passed:
        return tr(
            "{trial} failed once ({ending}) and then passed, so the fault comes and goes",
            trial=trial,
            ending=ending,
        )
    return tr(
        "{trial} failed in the same way ({ending}), but no fix was confirmed",
        trial=trial,
        ending=ending,
    )
