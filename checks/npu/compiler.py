"""CANN's operator compiler, which runs in the user's Python."""

from profdoctor.extend import Finding, Remedy, Snapshot, error, install, release_of, rule, warning

from .facts import PAIRINGS_PAGE, cann_version

NOT_STARTED = (
    "[Init][Env]init env failed",
    "build op model failed, result = 500001",
    "EC0010 ... Failed to import Python module",
    "No module named 'tbe",
    "ACL_PRECISION_MODE ... error code is 500001",  # the first call that starts the compiler
)
NO_MODULE = ("Failed to import Python module ... No module named", "No module named 'tbe")
REMOVED = "was removed in the NumPy 2.0 release"
REMOVED_IN_CANN = tuple(
    f"{sign} ... {REMOVED}" for sign in ("Failed to import Python module", "/tbe/", "[CANNKB]")
)
# SciPy is in the same command, so that pip chooses a SciPy release that accepts NumPy 1.
OLD_NUMPY = ("numpy<2", "scipy")
OTHER_PACKAGES = ("decorator", "sympy", "cffi", "protobuf", "attrs", "psutil")
FIRST_CANN_FOR_NUMPY_2 = (9,)
LAST_PYTHON_FOR_NUMPY_1 = (3, 12)


def _cann_needs_old_numpy(seen: Snapshot) -> bool:
    cann = release_of(cann_version(seen))
    return bool(cann) and cann < FIRST_CANN_FOR_NUMPY_2


def _python_supports_old_numpy(seen: Snapshot) -> bool:
    return release_of(seen.python.version)[:2] <= LAST_PYTHON_FOR_NUMPY_1


def _install_with_old_numpy(seen: Snapshot, text: str, *others: str) -> Remedy:
    if _python_supports_old_numpy(seen):
        return install(seen, text, *OLD_NUMPY, *others)
    return Remedy(
        "Use Python 3.12 or older. CANN before 9.0 needs NumPy 1, which has no wheel for Python "
        f"{seen.python.version}."
    )


def _install_packages(seen: Snapshot) -> Remedy:
    if _cann_needs_old_numpy(seen):
        return _install_with_old_numpy(
            seen, "Install the packages that CANN needs. This CANN needs NumPy 1.", *OTHER_PACKAGES
        )
    if not cann_version(seen) and _python_supports_old_numpy(seen):
        text = "Install the packages that CANN needs. With CANN 9.0 or later, leave out numpy<2."
        return _install_with_old_numpy(seen, text, *OTHER_PACKAGES)
    return install(seen, "Install the packages that CANN needs.", "scipy", *OTHER_PACKAGES)


@rule("npu.cann-python-packages", messages=NOT_STARTED)
def python_packages(seen: Snapshot) -> Finding | None:
    quotes = seen.find(*NOT_STARTED)
    source_script = Remedy(
        "Source CANN's set_env.sh, which puts CANN's `tbe` package on PYTHONPATH. Make sure that "
        "no other package has that name."
    )
    return error(quotes, [_install_packages(seen), source_script]) if quotes else None


@rule(
    "npu.numpy-too-new",
    messages=[*REMOVED_IN_CANN, REMOVED, *NO_MODULE, *NOT_STARTED],
    packages=["numpy"],
)
def numpy_too_new(seen: Snapshot) -> Finding | None:
    is_too_new = _cann_needs_old_numpy(seen) and seen.release("numpy") >= (2,)
    versions = f"NumPy {seen.version('numpy')} is installed with CANN {cann_version(seen)}"
    evidence = [versions] if is_too_new else []
    remedies = [
        _install_with_old_numpy(seen, "Downgrade to NumPy 1, with a SciPy that works with it."),
        Remedy(f"Use CANN 9.0 or later, with the torch_npu that {PAIRINGS_PAGE} lists for it."),
    ]
    failed_starts = seen.find(*NOT_STARTED)
    quotes = seen.find(REMOVED) if failed_starts else seen.find(*REMOVED_IN_CANN)
    if quotes:
        return error([*quotes, *evidence], remedies)
    if is_too_new and failed_starts and not seen.find(*NO_MODULE):
        return error([*evidence, *failed_starts], remedies)
    will_fail = is_too_new and seen.request.quick and seen.inventory("npu").built
    return warning(evidence, remedies) if will_fail else None
