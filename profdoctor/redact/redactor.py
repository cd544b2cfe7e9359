"""Replace names, addresses and secrets in plain data: values only, and by whole token."""

import ipaddress
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..model.catalogue import Catalogue
from ..model.snapshot import Snapshot
from ..probe.features import CELLS

USER, HOST, ADDRESS, SECRET = "REDACTED_USER", "REDACTED_HOST", "REDACTED_IP", "REDACTED"

# Their values are our own identifiers.
OURS = frozenset(
    """
    source backend device purpose outcome stage action variable kind status state access through
    shell manager system machine named ignore signal installer package_manager launcher type
    container id verdict severity proof explains folded references
    """.split()
)
VERSIONS = frozenset({"version", "versions", "requires", "release", "build", "profdoctor"})
# Accounts and hosts that name nobody, and words that paths and messages are made of.
COMMON = frozenset(
    """
    root user users ubuntu admin test runner localhost nobody home local lib bin usr opt tmp var
    etc dev sys env venv conda python torch pytorch site packages linux windows public shared
    default latest compiler tools toolkit stubs driver render video redacted workspace
    """.split()
)

_BEFORE, _AFTER = r"(?<![^\W_])", r"(?![^\W_])"
_HOMES = re.compile(
    r"(?:/home\d?|/Users)/(?:users?/)?([\w.@-]{1,64})"
    r"|\\Users\\{1,2}([\w.@ -]{1,64}(?=\\)|[\w.@-]{1,64})"
)
_SECRETS = [
    (r"(?<=://)[^\s/'\"]{1,512}(?=@)", SECRET),
    (r"\b(?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[abprs]-|pypi-|AKIA)[\w-]{16,255}", SECRET),
    (r"\beyJ[\w-]{8,2000}\.[\w-]{8,4000}\.[\w-]{0,2000}", SECRET),
    (r"(?i)\b((?:bearer|authorization: ?basic) )[\w.~+/=-]{8,2000}", rf"\1{SECRET}"),
    (
        r"(?i)((?:token|secret|passw(?:or)?d|(?:api|access|private)[_-]?key|credentials?|signature"
        r"|\bsig)[\"']? {0,8}[=:] {0,8}[\"']?)[^\s\"'&,;]{1,2000}",
        rf"\1{SECRET}",
    ),
    (r"(?i)(--(?:[\w-]{0,20}-)?(?:token|password|api-key) )[^\s\"']{1,2000}", rf"\1{SECRET}"),
    (r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,6}[A-Za-z]{2,24}\b(?![./-]\w)", SECRET),
    (r"(?i)(?<![\w:])(?:[0-9a-f]{2}:){5}[0-9a-f]{2}(?![\w:])", ADDRESS),
]
_IPV4 = re.compile(r"(?<![^\W_])(?<!\w\.)\d{1,3}(?:\.\d{1,3}){3}(?![^\W_]|\+|\.\w)")
_IPV6 = re.compile(r"(?i)(?<![\w:.])(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}(?![\w:(]|\.\w)")
_BEFORE_ADDRESS = re.compile(r"(?i)(//|@|(\bip|addr\w*|host|server|from|to)\W{1,3})$")
_BEFORE_VERSION = re.compile(r"(?i)(==|[>~]=|(version|driver)\W{1,3}|\w/|\\)$")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def owners_of_homes(plain: Any) -> list[str]:
    """A log comes from another machine, whose user shows only in its paths."""
    return sorted(
        {name for text in _strings(plain) for pair in _HOMES.findall(text) for name in pair if name}
    )[:64]


class Redactor:
    def __init__(
        self, seen: Snapshot, catalogue: Catalogue, users: list[str], hosts: list[str]
    ) -> None:
        ours = [*catalogue.messages(), *catalogue.checks, *CELLS, *seen.packages]
        ours += catalogue.listed("packages", "libraries", "variables", "features")
        self._vocabulary = COMMON | set(re.findall(r"[^\W_]+", " ".join(ours).lower()))
        makers = tuple(name.partition("-")[0] + "-" for name in catalogue.listed("packages"))
        self._ipv4 = partial(_ipv4, packages=makers)
        host, home = seen.host, seen.host.home.rstrip("/\\")
        hosts = [*hosts, host.name, seen.task.node if seen.task else ""]
        hosts += [name.partition(".")[0] for name in hosts]
        users = [host.user, re.split(r"[/\\]", home)[-1], *users]
        homes = dict.fromkeys([home, home.replace("\\", "/"), home.replace("\\", "\\\\")])
        self._rules = [
            *_SECRETS,
            *((rf"(?<![\w.~-]){re.escape(h)}(?![\w-]|\.\w)", "~") for h in homes if len(h) > 3),
            *self._name_rules({**dict.fromkeys(users, USER), **dict.fromkeys(hosts, HOST)}),
        ]

    def _name_rules(self, stand_ins: dict[str, str]) -> Iterator[tuple[str, str]]:
        for name in sorted(stand_ins, key=len, reverse=True):
            word = re.escape(name)
            if not name or name.lower() in COMMON or name.startswith(("~", SECRET)):
                continue
            if name.lower() in self._vocabulary or not re.search(r"[^\W\d_]", name):
                yield rf"((?:/home|[/\\]Users)[/\\]+){word}(?![\w.-])", rf"\1{stand_ins[name]}"
            elif len(name) <= 2:  # too short to tell from a piece of a file's name
                yield rf"(?<![\w.-]){word}(?:(?![\w-]|\.\w)|(?=_\d))", stand_ins[name]
            else:
                yield f"(?i){_BEFORE}{word}{_AFTER}", stand_ins[name]

    def clean(self, value: Any, key: str = "", is_version: bool = False) -> Any:
        is_version = is_version or key in VERSIONS or key.startswith("version.")
        if isinstance(value, dict):
            return {name: self.clean(item, str(name), is_version) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.clean(item, key, is_version) for item in value]
        if not isinstance(value, str) or key == "references":
            return value
        if key in OURS and re.fullmatch(r"[\w.-]*", value):
            return value
        if is_version and re.fullmatch(r"\d[\w.+-]*", value):
            return value
        for pattern, stand_in in self._rules:
            value = re.sub(pattern, stand_in, value)
        return _IPV6.sub(_ipv6, value if is_version else _IPV4.sub(self._ipv4, value))


def _ipv4(found: re.Match[str], packages: tuple[str, ...]) -> str:
    """Accelerator stacks are full of four-part versions, so the context decides."""
    numbers = [int(part) for part in found[0].split(".")]
    before = found.string[max(0, found.start() - 32) : found.start()]
    if max(numbers) > 255 or numbers[0] in (0, 127):
        return found[0]
    if _BEFORE_ADDRESS.search(before):
        return ADDRESS
    is_private = numbers[0] in (172, 192)
    names_a_package = re.split(r"[^\w-]", before.rstrip())[-1].startswith(packages)
    if (names_a_package or _BEFORE_VERSION.search(before)) and not is_private:
        return found[0]
    has_port = re.match(r":\d{2,5}(?![\d.])", found.string[found.end() : found.end() + 8])
    return ADDRESS if has_port or numbers[0] == 10 or numbers[0] > 31 else found[0]


def _ipv6(found: re.Match[str]) -> str:
    try:
        address = ipaddress.IPv6Address(found[0])
    except ValueError:
        return found[0]
    return ADDRESS if address.packed[0] >= 0x20 and re.search(r"\d", found[0]) else found[0]
