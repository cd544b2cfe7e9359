"""The single files, and the Pythons to run them on."""

import fcntl
import hashlib

from ..tools import HERE, RIGS, conda_create, run

ROOT = HERE.parent.parent
SOURCES = (
    "profdoctor/**/*",
    "checks/**/*",
    "translations/**/*",
    "scripts/single_file/**/*",
    "scripts/bundle",
)
SETTINGS = ("setup.py", "setup.cfg", "pyproject.toml")
PYTHONS = {
    "2.7": "python=2.7",
    "3.10": "python=3.10",
    "3.14": "python=3.14.*=*_cp314",
    "3.14t": "python=3.14.*=*_cp314t",
}


def build_pythons(folder):
    for name, package in PYTHONS.items():
        conda_create(folder / name, package)


def build_bundle(folder):
    """It does nothing if the files were built from the source as it is now."""
    stamp = folder / "source.sha256"
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run in several processes
        source = _hash_of_source()
        if not stamp.exists() or stamp.read_text() != source:
            stamp.unlink(missing_ok=True)
            run(ROOT / "scripts" / "bundle", "--output", folder)
            stamp.write_text(source)


def single_file(platform):
    """Take a file only from here, and it is never older than the source."""
    build_bundle(RIGS / "bundle")
    return RIGS / "bundle" / f"profdoctor-{platform}.pyz"


def _hash_of_source():
    digest = hashlib.sha256()
    for path in sorted(path for pattern in (*SOURCES, *SETTINGS) for path in ROOT.glob(pattern)):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(bytes(path.relative_to(ROOT)) + b"\0" + path.read_bytes())
    return digest.hexdigest()
