"""Replace names, addresses and secrets in plain data. Only complete tokens are replaced."""

import re
from collections.abc import Iterator
from typing import Any

from ..model.catalogue import Catalogue
from ..model.snapshot import Snapshot
from ..probe.features import CELLS
from . import addresses, secrets
from .commands import harmless_line
from .fields import COMMAND, is_free_form, is_identifier, is_version
from .names import spellings
from .secrets import SECRET

USER, HOST = "REDACTED_USER", "REDACTED_HOST"

# Account and host names that identify nobody, and words that are common in paths and messages.
COMMON = frozenset(
    """
    root user users ubuntu admin test runner localhost nobody home local lib bin usr opt tmp var
    etc dev sys env venv conda python torch pytorch site packages linux windows public shared
    default latest compiler tools toolkit stubs driver render video redacted workspace
    """.split()
)

# A name may follow a letter of another script, a %20, or the \n of an escaped text.
_BEFORE, _AFTER = r"(?:(?<![A-Za-z0-9])|(?<=%2[0F])|(?<=\\[nt]))", r"(?![A-Za-z0-9])"


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from strings_in(item)


class Redactor:
    def __init__(
        self, seen: Snapshot, catalogue: Catalogue, users: list[str], hosts: list[str]
    ) -> None:
        known_names = [*catalogue.messages(), *catalogue.checks, *CELLS, *seen.packages]
        known_names += catalogue.listed("packages", "libraries", "variables", "features")
        self._vocabulary = COMMON | set(re.findall(r"[^\W_]+", " ".join(known_names).lower()))
        self._package_prefixes = tuple(
            name.partition("-")[0] + "-" for name in catalogue.listed("packages")
        )
        host, home = seen.host, seen.host.home.rstrip("/\\")
        hosts = [*hosts, host.name, seen.task.node if seen.task else ""]
        hosts += [name.partition(".")[0] for name in hosts]
        # Each word of a name is hidden separately, because a surname can appear alone.
        full_names = [host.user, re.split(r"[/\\]", home)[-1], *users]
        users = " ".join(full_names).split()
        homes = dict.fromkeys([home, home.replace("\\", "/"), home.replace("\\", "\\\\")])
        self._rules = [
            *((rf"(?<![\w.~-]){re.escape(h)}(?![\w-]|\.\w)", "~") for h in homes if len(h) > 3),
            *((rf"{re.escape(n)}(?=[/\\'\"]|$)", USER) for n in full_names if " " in n.strip()),
            *self._name_rules({**dict.fromkeys(users, USER), **dict.fromkeys(hosts, HOST)}),
            (rf"{USER}(?:(?: |%20){USER})+", USER),
        ]

    def _name_rules(self, placeholders: dict[str, str]) -> Iterator[tuple[str, str]]:
        for name in sorted(placeholders, key=len, reverse=True):
            word = "(?:" + "|".join(map(re.escape, spellings(name))) + ")"
            placeholder = placeholders[name]
            if not name or name.lower() in COMMON or name.startswith(("~", SECRET)):
                continue
            if not name.isascii():  # some languages use no spaces, so match inside words too
                yield f"(?i){word}", placeholder
            elif name.lower() in self._vocabulary or not re.search(r"[^\W\d_]", name):
                yield rf"((?:/home|[/\\]Users)[/\\]+){word}(?![\w.-])", rf"\1{placeholder}"
            elif len(name) <= 2:  # so short that it could be part of a file name
                yield rf"(?<![^\W_])(?<![.-]){word}(?:(?![\w-]|\.\w)|(?=_\d))", placeholder
            else:
                yield f"(?i){_BEFORE}{word}{_AFTER}", placeholder

    def clean(self, value: Any, path: str) -> Any:
        """`path` is the place of the value in a report, such as `snapshot.trials.output`."""
        if isinstance(value, dict):
            return dict(self._clean_item(str(key), item, path) for key, item in value.items())
        if isinstance(value, list | tuple):
            return [self.clean(item, path) for item in value]
        if not isinstance(value, str) or is_identifier(path, value):
            return value
        if path == COMMAND:
            value, rules = harmless_line(value), self._rules
        else:
            rules = [*secrets.RULES, *addresses.RULES, *self._rules]
        for pattern, placeholder in rules:
            value = re.sub(pattern, placeholder, value)
        return (
            value
            if is_version(path)
            else addresses.without_addresses(value, self._package_prefixes)
        )

    def _clean_item(self, key: str, item: Any, path: str) -> tuple[str, Any]:
        if not is_free_form(path):
            return key, self.clean(item, f"{path}.{key}")
        is_secret = secrets.names_a_secret(key) and isinstance(item, str)
        clean = SECRET if is_secret else self.clean(item, f"{path}.{key}")
        # A field of a backend's record must keep its name.
        is_a_field = re.fullmatch("[a-z_]+", key)
        return key if is_a_field else self.clean(key, path), clean
