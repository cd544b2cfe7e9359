"""Tell each profile what the other profiles of its line recorded."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from ..model.program import Profile


def with_siblings(profiles: Sequence[Profile]) -> list[Profile]:
    repeats: Counter[tuple[str, str]] = Counter()
    with_events: Counter[tuple[str, str]] = Counter()
    for profile in profiles:
        repeats[profile.place, profile.rank] += profile.count
        if profile.events:
            with_events[profile.place, profile.rank] += profile.count
    working_places = {place for place, _ in with_events}
    has_working_test = any(profile.test and profile.events for profile in profiles)
    return [
        replace(
            profile,
            repeats=repeats[profile.place, profile.rank],
            repeats_with_events=with_events[profile.place, profile.rank],
            has_working_sibling=profile.place in working_places,
            is_beside_a_working_test=bool(profile.test and has_working_test),
        )
        for profile in profiles
    ]
