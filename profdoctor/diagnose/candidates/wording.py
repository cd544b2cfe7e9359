"""Make a candidate from a match: why it fits, the test that decides it, and its fixes."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...cases.case import Case
from ...cases.kinds import LogCase
from ...knowledge.catalogue import Catalogue
from ...knowledge.check import Check
from ...knowledge.deciding import deciding_step
from ...knowledge.entries import When
from ...knowledge.fixes import remedies_for
from ...knowledge.remedies.shell import with_commands
from ...knowledge.sentences import SYMPTOMS, at_stage, conditions_in_words, partner_in_words
from ...knowledge.versions import installed_for
from ...language import tr
from ...model.report import Candidate
from ...model.symptoms import similar_to
from ...text.phrases import list_of
from .question import Question
from .signs import Match

WORDS_SHOWN, TELLING_SCORE = 6, 2.5


def candidate_of(match: Match, question: Question, catalogue: Catalogue) -> Candidate:
    seen = question.seen
    check, is_affected = catalogue.checks[match.entry.id], match.signs.get("versions") == "met"
    return replace(
        _candidate(check, seen, is_affected, catalogue),
        fits=list(_reasons(match, question)),
        evidence=list(_open_conditions(match)),
        cases=[seen.name] if seen.name else [],
    )


def saved_candidate(check: Check, catalogue: Catalogue) -> Candidate:
    """Anyone may have written a saved report, so its reasons are not repeated."""
    return replace(
        _candidate(check, Case(), False, catalogue), fits=[tr("the saved report names it")]
    )


def _candidate(check: Check, seen: Case, is_affected: bool, catalogue: Catalogue) -> Candidate:
    entry, backends = check.entry, catalogue.backends
    assert entry
    is_sure = not isinstance(seen, LogCase)  # a version in a text is too unsure for pip
    installed = installed_for(entry, seen, backends)
    fixes = remedies_for(entry, seen, installed, backends, may_install=is_sure)
    test = deciding_step(check, seen, is_affected, backends)
    return Candidate(
        id=check.id,
        severity="note",
        title=tr(check.title),
        explanation=tr(check.explanation),
        references=entry.references,
        remedies=with_commands([test, *(fix for fix in fixes if fix.kind != "next")], seen.host),
    )


def _reasons(match: Match, question: Question) -> Iterator[str]:
    entry, signs = match.entry, match.signs
    same = [each for each in question.symptoms if each in entry.symptoms]
    similar = [each for each in question.symptoms if set(similar_to(each)) & set(entry.symptoms)]
    if symptoms := list_of([SYMPTOMS[each] for each in same or similar]):
        seen = at_stage(symptoms, entry.stage if signs.get("stage") == "met" else None)
        yield (
            tr("you see {seen}", seen=seen)
            if same
            else tr("it can look like {symptoms}", symptoms=symptoms)
        )
    if signs.get("message") == "met":
        yield str(question.seen.find(*entry.vague_messages)[0])
    if signs.get("devices") == "met" and not entry.when.devices:
        yield tr("the device is {area}", area=entry.area)
    if signs.get("package") == "met" and not entry.when.software:
        used = [name for name in match.installed if name in question.statement.software]
        yield from (tr("{name} is used", name=name) for name in used[:1] if name != "torch")
    if met := conditions_in_words(_as_stated(entry.when, question), _keys(match, True)):
        yield met
    for each in match.installed.values():
        if each.status == "affected":
            yield tr("{name} {version} can have this fault", name=each.name, version=each.version)
    # A pair of Chinese characters is often no word.
    by_word = {word: score for word, score in match.words.by_word.items() if word.isascii()}
    telling = [w for w in question.statement.words if by_word.get(w, 0) >= TELLING_SCORE]
    if words := sorted(telling, key=lambda word: -by_word[word])[:WORDS_SHOWN]:
        yield tr("words in common: {words}", words=", ".join(words))


def _as_stated(when: When, question: Question) -> When:
    """Of the alternatives in each condition, only those that the text names."""
    said = question.statement
    named = {*said.settings, *said.software, *said.hardware, *(question.devices or ())}
    lists = {
        key: getattr(when, key)
        for key in ("devices", "hardware", "software", "options", "settings")
    }
    return replace(
        when, **{k: [n for n in names if n in named] or names for k, names in lists.items()}
    )


def _open_conditions(match: Match) -> Iterator[str]:
    if match.signs.get("devices") == "unknown" and not match.entry.when.devices:
        yield tr("only if the device is {area}", area=match.entry.area)
    if unseen := conditions_in_words(match.entry.when, _keys(match, False)):
        yield tr("only if {unseen}", unseen=unseen)
    for each in match.installed.values():
        if each.status != "affected":
            yield tr("only if {partner}", partner=partner_in_words(each.releases))


def _keys(match: Match, is_met: bool) -> list[str]:
    return [key for key, degree in match.signs.items() if (degree == "met") == is_met]
