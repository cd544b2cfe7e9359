"""Read the SQLite database that torch_npu's profiler writes."""

import contextlib
from pathlib import Path

from profdoctor.extend import Trace

OPERATOR_API, QUEUE_API = 50001, 50002  # in the database's ENUM_API_TYPE


def read_database(path: Path) -> Trace | None:
    """With export_type=Db this is the only output. Its kernels are counted, but not analysed."""
    if path.suffix != ".db" or not path.name.startswith(("ascend_pytorch_profiler", "msprof")):
        return None
    import sqlite3

    # `immutable` prevents SQLite from creating lock or journal files next to the database.
    address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
    try:
        with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            tables = {name for (name,) in listed}

            def rows(table: str, condition: str = "1") -> int:
                query = f"SELECT count(*) FROM {table} WHERE {condition}"
                return int(database.execute(query).fetchone()[0]) if table in tables else 0

            return Trace(
                path.name,
                "whole" if tables else "empty",
                operators=rows("PYTORCH_API", f"type = {OPERATOR_API}"),
                kernels=rows("COMPUTE_TASK_INFO"),
                # Each launch has two rows: it enters the queue, and it leaves the queue.
                launches=rows("PYTORCH_API", f"type = {QUEUE_API}") // 2,
                tasks=rows("TASK"),
            )
    except sqlite3.Error as error:
        raise OSError(f"SQLite cannot read it: {error}") from error
