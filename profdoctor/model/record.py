"""The base of everything that a snapshot stores."""

import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """Defaults are left out of the JSON to keep reports short, so a default never changes."""
