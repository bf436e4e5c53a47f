"""Ledgers for tests. Migrating a new one and compiling its statements would be most of a test's time."""

import tempfile
from datetime import timedelta
from functools import cache
from pathlib import Path

from sqlalchemy import event

from core.clock import Clock
from core.ledger.database import Database, open_engine

# A crash in this process can't lose what has yet to reach the disk.
_NO_FSYNC = "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY"
_compiled = {}


@cache
def _first():
    """The bytes of an empty ledger, and the dialect that every statement is compiled for."""
    with tempfile.TemporaryDirectory() as folder:
        engine = open_engine("sqlite:///empty.db", Path(folder))
        Database(engine, Clock(), timedelta(0)).migrate()
        engine.dispose()
        return Path(folder, "empty.db").read_bytes(), engine.dialect


def quick_engine(url, folder):
    engine = open_engine(url, folder)
    if engine.name == "sqlite":
        empty, engine.dialect = _first()
        if not (file := Path(engine.url.database)).stat().st_size:
            file.write_bytes(empty)
        engine.update_execution_options(compiled_cache=_compiled)
        event.listen(engine, "connect", lambda connection, _: connection.executescript(_NO_FSYNC))
    return engine
