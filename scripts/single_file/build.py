"""Build one .pyz for each platform. Run it through scripts/bundle, which has the tools."""

import argparse
import filecmp
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

from _launcher import GLIBC, NEWEST, OLDEST
from shiv.bootstrap.environment import Environment
from shiv.builder import create_archive

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
SOURCES = ("setup.py", "setup.cfg", "pyproject.toml", "README.md")
FOLDERS = ("profdoctor", "checks", "translations")
MANYLINUX = f"manylinux_{GLIBC[0]}_{GLIBC[1]}"
PLATFORMS = {  # with the names that uv has for them
    "linux-x86_64": f"x86_64-{MANYLINUX}",
    "linux-aarch64": f"aarch64-{MANYLINUX}",
    "windows-amd64": "x86_64-pc-windows-msvc",
}
# msgspec and rich import these where they find them, and must not find the user's.
OPTIONAL_IMPORTS = ("typing-extensions", "attrs")
LOCK = HERE / "locked.txt"
LOCK_HEADER = (
    "# All that the single files contain. `scripts/bundle --update-lock` writes this file.\n"
)
LARGEST_BYTES = 15_000_000
# The same for every build, so that the same contents give the same file.
DATE = (2020, 1, 1, 0, 0, 0)


def uv(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "uv", "--quiet", *arguments, "--python", sys.executable]
    if subprocess.run(command).returncode:
        sys.exit("bundle: uv failed, for the reason above")


def build_wheel(folder: Path) -> Path:
    """From a copy: setuptools would add whatever an earlier build has left in the clone."""
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in SOURCES:
        shutil.copy(ROOT / name, folder)
    uv("build", "--wheel", folder, "--build-constraint", HERE / "requirements.txt")
    return next(folder.glob("dist/*.whl"))


def install_for_every_python(wheel: Path, platform: str, folder: Path, pins: set[str]) -> Path:
    """One tree serves them all, as a compiled module has its Python's version in its name.

    It adds to `pins` each package that they did not name.
    """
    merged, constraints = folder / "merged", folder / "pins.txt"
    merged.mkdir(parents=True)
    for minor in range(OLDEST[1], NEWEST[1] + 1):
        constraints.write_text(as_lines(pins))
        site = folder / f"3.{minor}"
        uv(
            *("pip", "install", wheel, *OPTIONAL_IMPORTS, "--constraint", constraints),
            *("--target", site),
            *("--python-version", f"3.{minor}", "--python-platform", PLATFORMS[platform]),
            *("--only-binary", ":all:", "--link-mode", "copy"),
        )
        merge(site, merged)
        chosen = metadata.distributions(path=[str(site)])
        pins.update(f"{each.name}=={each.version}" for each in chosen if each.name != "profdoctor")
    # Without this file it is a namespace, and a `backports` package of the user's would win.
    (merged / "backports" / "__init__.py").touch()
    return merged


def as_lines(pins: set[str]) -> str:
    return "".join(f"{pin}\n" for pin in sorted(pins, key=str.lower))


def merge(site: Path, merged: Path) -> None:
    for source in site.rglob("*"):
        name = source.relative_to(site)
        if source.is_dir() or not is_needed(name):
            continue
        if not (merged / name).exists():
            (merged / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, merged / name)
        elif name.name != "METADATA" and not filecmp.cmp(source, merged / name, shallow=False):
            sys.exit(f"bundle: {name} for Python {site.name} differs from that for an older one")


def is_needed(name: Path) -> bool:
    """Commands and the installer's own records are not. Licences are."""
    if name.parts[0].endswith(".dist-info"):
        return name.name not in ("RECORD", "WHEEL", "direct_url.json", "uv_cache.json")
    return name.parts[0] not in ("bin", "Scripts", ".lock")


def write_archive(site: Path, platform: str, file: Path) -> None:
    settings = Environment("{}-{}-{} {}:{}:{}".format(*DATE), metadata.version("shiv"))
    create_archive([site], file, "/usr/bin/env python3", "_launcher:main", settings)
    launcher = {path.name: path.read_text("utf-8") for path in HERE.glob("_launcher/*.py")}
    launcher["built_for.py"] = f'PLATFORM = "{platform}"\n'
    with zipfile.ZipFile(file, "a") as archive:
        for name, text in sorted(launcher.items()):
            archive.writestr(zipfile.ZipInfo(f"_launcher/{name}", DATE), text)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bundle", description="Build the single files.")
    parser.add_argument("platforms", nargs="*", metavar="PLATFORM", help=", ".join(PLATFORMS))
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="FOLDER")
    parser.add_argument("--update-lock", action="store_true", help="take the newest packages")
    options = parser.parse_args()
    if options.update_lock and options.platforms:
        parser.error("--update-lock needs every platform, so name none")
    if unknown := sorted(set(options.platforms) - set(PLATFORMS)):
        parser.error(f"no such platform: {', '.join(unknown)}; there are {', '.join(PLATFORMS)}")
    options.output.mkdir(parents=True, exist_ok=True)
    locked = set(LOCK.read_text().removeprefix(LOCK_HEADER).split())
    pins = set() if options.update_lock else set(locked)
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        wheel = build_wheel(work / "source")
        for platform in dict.fromkeys(options.platforms or PLATFORMS):
            file = work / f"profdoctor-{platform}.pyz"
            site = install_for_every_python(wheel, platform, work / platform, pins)
            if pins != locked and not options.update_lock:
                sys.exit(f"bundle: not locked: {', '.join(pins - locked)}. Use --update-lock.")
            write_archive(site, platform, file)
            size = file.stat().st_size
            if size >= LARGEST_BYTES:
                sys.exit(f"bundle: {file.name} has {size:,} bytes; the limit is {LARGEST_BYTES:,}")
            shutil.copy(file, options.output)
            print(f"{options.output / file.name}  {size / 1e6:.1f} MB", flush=True)
    if options.update_lock:
        LOCK.write_text(LOCK_HEADER + as_lines(pins))


if __name__ == "__main__":
    main()
