"""The errors that callers are meant to catch."""


class ProfdoctorError(Exception):
    """The base of every error that profdoctor raises on purpose."""


class UsageError(ProfdoctorError, ValueError):
    """An argument is wrong, such as a `python` that is not an interpreter."""


class InputError(ProfdoctorError):
    """A log, trace or report cannot be read."""
