"""Runs inside the target: the standard library only, Python 3.8 and later.

It records what happens and judges nothing. The doctor copies this folder into its workspace,
so a backend's probe can import `Probe` from here although profdoctor is not installed there.
"""

from .features import Probe

__all__ = ["Probe"]
