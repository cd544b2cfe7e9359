"""Recognise network addresses by their form."""

import ipaddress
import re

ADDRESS = "REDACTED_IP"

RULES = [
    (r"(?i)(?<![\w-])(?<![0-9a-f]{2}:)(?:[0-9a-f]{2}:){5}[0-9a-f]{2}(?!\w|:\w)", ADDRESS),
    (r"(?i)(?<![^\W_])(?<!\d-)(?:[0-9a-f]{2}-){5}[0-9a-f]{2}(?![^\W_]|-\d)", ADDRESS),
    (r"(?i)\b(?:ip|ec2)(?:-\d{1,3}){4}\b", ADDRESS),  # cloud hosts are named after their address
]
_IPV4 = re.compile(r"(?<![^\W_])(?<!\w\.)\d{1,3}(?:\.\d{1,3}){3}(?![^\W_]|\+|\.\w)")
_IPV6 = re.compile(r"(?i)(?<![\w:.])(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}(?![\w:(]|\.\w)")
_BEFORE_ADDRESS = re.compile(r"(?i)(//|@|(\bip|addr\w*|host|server|from|to)\W{1,3})$")
_BEFORE_VERSION = re.compile(r"(?i)(==|[>~]=|(version|driver)\W{1,3}|\w/|\\)$")


def without_addresses(text: str, packages: tuple[str, ...]) -> str:
    """A number that follows the name of one of these packages is a version."""
    return _IPV6.sub(_ipv6, _IPV4.sub(lambda found: _ipv4(found, packages), text))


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
    return ADDRESS if has_port or numbers[0] == 10 or max(numbers[:2]) > 31 else found[0]


def _ipv6(found: re.Match[str]) -> str:
    try:
        address = ipaddress.IPv6Address(found[0])
    except ValueError:
        return found[0]
    return ADDRESS if address.packed[0] >= 0x20 and re.search(r"\d", found[0]) else found[0]
