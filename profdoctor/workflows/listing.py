"""`list`: the checks that are loaded."""

from collections.abc import Sequence

from ..knowledge.catalogue import Catalogue
from ..knowledge.check import Check


def listed_checks(catalogue: Catalogue, ignore: Sequence[str]) -> list[Check]:
    catalogue.refuse_unknown_ids(ignore)
    return [check for id, check in sorted(catalogue.checks.items()) if id not in ignore]
