"""The remedy that installs torch itself. It has a command only where that can succeed."""

import re
import time

from ...cases.case import Case
from ...language import later, tr
from ...model.releases import release_of
from ...model.report import Remedy
from ...text.phrases import list_of
from .installs import conda_install, conda_owns, is_without_torch, pip, replaces_torch
from .releases import good_releases, is_in_range
from .torch_builds import (
    COMPANIONS,
    NIGHTLIES_KEPT,
    companions_of,
    index_of,
    official_variant,
    releases_for,
)

OTHER_BUILDS = "https://pytorch.org/get-started/previous-versions/"
USE_THE_SAME_SOURCE = later(
    "Install it from the same source as your current build, to get the same variant."
)
WHY_TWO_COMMANDS = later(
    "The first install changes only the build, and the second adds the packages that it needs."
)
DAY_S = 24 * 60 * 60


def install_torch(seen: Case, text: str, wanted: str = "", variant: str = "") -> Remedy:
    """Install torch again, or another release in the range `wanted` (">=2.7"), or another variant.

    A build that is not PyTorch's own gets no command unless `variant` is given: a plain
    `pip install torch` would replace it with a different build.
    """
    official = official_variant(seen)
    good = _without_known_faults(seen, wanted, variant or official)
    if good != wanted:
        text, wanted = (
            tr("{text} To avoid other known faults, use torch{good}.", text=text, good=good),
            good,
        )
    if conda_owns(seen, "torch") and not variant:
        return _with_conda(seen, text, wanted)
    if not variant and not official:
        return Remedy(f"{text} {tr(USE_THE_SAME_SOURCE)}")
    if variant in ("", official):
        return (
            _other_release(seen, text, wanted, official)
            if wanted
            else _reinstall(seen, text, official)
        )
    return _other_variant(seen, text, wanted, variant)


def _without_known_faults(seen: Case, wanted: str, variant: str) -> str:
    """If no such release is built for this system and Python, another is better than none."""
    lowest = re.fullmatch(r">=([\d.]+)", wanted)
    if not lowest:
        return wanted
    good = good_releases(seen, "torch", lowest[1])
    return good if not variant or _releases(seen, good, variant) else wanted


def _installed(seen: Case) -> str:
    return (seen.version("torch") or "").partition("+")[0]


def _with_conda(seen: Case, text: str, wanted: str) -> Remedy:
    if not wanted:
        return conda_install(seen, text, "--force-reinstall", f"pytorch=={_installed(seen)}")
    if is_in_range(wanted, _installed(seen)):
        return Remedy(
            tr(
                "{text} The new version must be later than {installed}.",
                text=text,
                installed=_installed(seen),
            )
        )
    return conda_install(seen, f"{text} {replaces_torch(seen)}", f"pytorch{wanted}")


def _reinstall(seen: Case, text: str, variant: str) -> Remedy:
    index = index_of(variant)
    day = _installed(seen).partition(".dev")[2]
    if day:
        oldest_s = max(seen.setup.observed_at_s - NIGHTLIES_KEPT * DAY_S, 0)
        if not oldest_s or day <= time.strftime("%Y%m%d", time.gmtime(oldest_s)):
            return Remedy(
                tr(
                    "{text} PyTorch keeps a nightly for about {days} days. If yours is no "
                    "longer there, install a later build.",
                    text=text,
                    days=NIGHTLIES_KEPT,
                )
            )
        index = index_of(f"nightly/{variant}")
    again = ["--force-reinstall", "--no-deps", f"torch=={_installed(seen)}", "--index-url", index]
    return pip(seen, text, ["install", *again])


def _other_release(seen: Case, text: str, wanted: str, variant: str) -> Remedy:
    releases, installed = _releases(seen, wanted, variant), _installed(seen)
    would_keep_it = is_in_range(wanted, f"{installed}+{variant}")
    if would_keep_it:  # pip would do nothing, and an earlier release cannot have the fix
        releases = [release for release in releases if is_in_range(f">{installed}", release)]
        wanted = f">{installed}"
    if not releases:
        return _without_command(text, wanted, variant)
    is_exact = would_keep_it or _companions(seen)
    arguments = _exact_requirements(seen, releases[-1]) if is_exact else [f"torch{wanted}"]
    line = ["install", *arguments, "--index-url", index_of(variant)]
    return pip(seen, f"{text} {_consequences(seen)}", line)


def _other_variant(seen: Case, text: str, wanted: str, variant: str) -> Remedy:
    releases = _releases(seen, wanted, variant)
    if not releases:
        return _without_command(text, wanted, variant)
    if _installed(seen) in releases:  # other packages may depend on this release
        arguments = _exact_requirements(seen, _installed(seen))
    else:
        arguments = (
            _exact_requirements(seen, releases[-1]) if _companions(seen) else [f"torch{wanted}"]
        )
    plain = ["install", *arguments, "--index-url", index_of(variant)]
    if is_without_torch(seen):
        return pip(seen, text, plain)
    text = f"{text} {_consequences(seen)}"
    if _is_outside(seen, wanted) and not _companions(seen):
        return pip(seen, text, plain)
    # pip treats all variants of a release as equal, so the install must be forced. Forcing the
    # dependencies would also replace NumPy and others.
    forced = ["install", "--force-reinstall", "--no-deps", *plain[1:]]
    if variant == "cpu" and _installed(seen) in releases:  # it needs no further package
        return pip(seen, text, forced)
    return pip(seen, f"{text} {tr(WHY_TWO_COMMANDS)}", forced, plain)


def _is_outside(seen: Case, wanted: str) -> bool:
    """Whether the installed torch is certainly outside this range. pip then needs no force."""
    is_plain = re.fullmatch(r"\d+\.\d+\.\d+", _installed(seen))
    return bool(is_plain) and not is_in_range(wanted, seen.version("torch") or "")


def _releases(seen: Case, wanted: str, variant: str) -> list[str]:
    named = [".".join(map(str, (*release_of(v), 0)[:3])) for v in re.findall(r"==([\d.]+)", wanted)]
    known = releases_for(seen, variant, [_installed(seen), *named])
    return [release for release in known if is_in_range(wanted, f"{release}+{variant}")]


def _companions(seen: Case) -> list[str]:
    # These packages are always collected, so the calling check need not declare them.
    return [name for name in seen.packages if name in COMPANIONS]


def _exact_requirements(seen: Case, release: str) -> list[str]:
    versions = companions_of(release)
    return [f"torch=={release}", *(name + versions[name] for name in _companions(seen))]


def _consequences(seen: Case) -> str:
    if companions := _companions(seen):
        return tr(
            "{text} It also installs the matching {companions}.",
            text=replaces_torch(seen),
            companions=list_of(companions),
        )
    if seen.is_trial:
        return replaces_torch(seen)
    return tr(
        "{text} If you use {companions}, replace that too.",
        text=replaces_torch(seen),
        companions=list_of(COMPANIONS, "or"),
    )


def _without_command(text: str, wanted: str, variant: str) -> Remedy:
    return Remedy(
        tr(
            "{text} profdoctor knows of no {variant} build of torch{wanted} for this system and "
            "Python. See {link}",
            text=text,
            variant=variant,
            wanted=wanted,
            link=OTHER_BUILDS,
        )
    )
