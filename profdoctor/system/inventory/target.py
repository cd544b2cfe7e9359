"""Choose the interpreter to examine, and read what is installed in it."""

import ast
import importlib.util
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Literal

from ...errors import UsageError
from ...knowledge.machine import read_text
from ...language import tr
from ...model.system import Python, Shadow, Torch
from ...probe.protocol import Interpreter
from .packages import Distribution
from .reserved import is_for_a_tool, reserved_by


def choose_python(named: str | None) -> str:
    """Links are not resolved: a virtual environment's interpreter is a link to another."""
    if named is not None:
        path = os.path.expanduser(named)
        found = _python_in(path) if os.path.isdir(path) else shutil.which(path)
        if not found:
            raise UsageError(
                tr("{named} is not a Python interpreter: there is no such program", named=named)
            )
        return os.path.abspath(found)
    ours = importlib.util.find_spec("torch") if "torch" not in sys.modules else None
    if "torch" in sys.modules or (ours and ours.origin and _is_package(Path(ours.origin))):
        return sys.executable
    active = [_python_in(os.environ[v]) for v in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.getenv(v)]
    others = [*active, *(shutil.which(name, path=_users_path()) for name in ("python", "python3"))]
    return os.path.abspath(next((path for path in others if path), sys.executable))


def _users_path() -> str:
    """uvx puts the environment that it made for us first on PATH. No torch is there."""
    folders = os.get_exec_path()
    return os.pathsep.join(folder for folder in folders if not is_for_a_tool(Path(folder).parent))


def _python_in(prefix: str) -> str | None:
    paths = (os.path.join(prefix, n) for n in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((path for path in paths if os.path.isfile(path)), None)


def describe_python(executable: str, interpreter: Interpreter) -> Python:
    return Python(
        executable=executable,
        version=interpreter["version"],
        prefix=interpreter["prefix"],
        manager=_manager(Path(interpreter["prefix"]), interpreter["has_pip"]),
        import_path=[entry for entry in interpreter["import_path"] if os.path.isdir(entry)],
        reserved_by=reserved_by(Path(interpreter["prefix"]), interpreter["import_path"]),
    )


def _manager(prefix: Path, has_pip: bool) -> Literal["pip", "uv", "conda", "none"]:
    if re.search(r"^uv ?=", read_text(prefix / "pyvenv.cfg"), re.MULTILINE):
        return "uv"
    if not has_pip:
        return "uv" if shutil.which("uv") else "none"
    return "conda" if os.path.isdir(prefix / "conda-meta") else "pip"


def _is_package(origin: Path) -> bool:
    return origin.name == "__init__.py" and os.path.isfile(origin.with_name("version.py"))


def describe_torch(origin: str | None, installed: Distribution | None) -> Torch | None:
    if not origin or not _is_torch(Path(origin), installed):
        return None
    folder = Path(origin).parent
    build = _assignments(read_text(folder / "version.py"))
    owned = installed.files("torch/") if installed and installed.site == folder.parent else []
    return Torch(
        version=build.pop("__version__", installed.version if installed else ""),
        folder=str(folder),
        build=build,
        missing_files=[
            str(path)
            for path in owned
            if path.suffix in (".so", ".dll", ".pyd") and not path.exists()
        ],
    )


def _is_torch(origin: Path, installed: Distribution | None) -> bool:
    return _is_package(origin) or bool(installed and installed.site == origin.parent.parent)


def find_shadow(
    interpreter: Interpreter, installed: Distribution | None, python_path: str
) -> Shadow | None:
    """Trials run in an empty folder, so one in the working folder shows only here."""
    origin = interpreter["torch"]
    for name in (
        ("torch/__init__.py", "torch.py") if interpreter["imports_from_script_folder"] else ()
    ):
        if os.path.isfile(name) and not (origin and os.path.samefile(name, origin)):
            return Shadow(os.path.abspath(name.removesuffix("/__init__.py")), "working-folder")
    if origin and not _is_torch(Path(origin), installed):
        path = origin.removesuffix(f"{os.sep}__init__.py")
        entries = python_path.split(os.pathsep) if python_path else []
        leading = [entry for entry in entries if os.path.abspath(entry) == os.path.dirname(path)]
        return Shadow(path, "import-path", leading)
    return None


def _assignments(source: str) -> dict[str, str]:
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):
        return {}
    values = {}
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            name = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            value = statement.value
            if isinstance(name, ast.Name) and isinstance(value, ast.Constant) and value.value:
                values[name.id] = str(value.value)
    return values
