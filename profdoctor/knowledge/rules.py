"""A rule: the logic of an entry whose fault no message or release shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..model.system import canonical
from .authoring import unique_list
from .check import Judge


@dataclass(frozen=True)
class Rule:
    id: str
    judge: Judge
    messages: Sequence[str]
    variables: Sequence[str]
    packages: Sequence[str]
    across_cases: bool
    with_backends: bool


def rule(
    id: str,
    *,
    messages: Sequence[str] = (),
    variables: Sequence[str] = (),
    packages: Sequence[str] = (),
    across_cases: bool = False,
    with_backends: bool = False,
) -> Callable[[Judge], Rule]:
    """Like `check`, but the title, the explanation and the rest are in the entry with this id."""
    distinct, names = unique_list(messages), unique_list(map(canonical, packages))
    return lambda judge: Rule(id, judge, distinct, variables, names, across_cases, with_backends)
