"""One database and one scratch folder, emptied and used again by history after history."""

import shutil
import tempfile
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from sqlalchemy import delete, event, insert, select

from core.clock import Clock
from core.ledger.database import Database, open_engine
from core.ledger.schema import metadata

_MEMORY = Path("/dev/shm")


class Bench:
    """Without a `url` the ledger is SQLite. No machine dies here, so nothing waits for the disk."""

    def __init__(self, url=None):
        self._root = tempfile.TemporaryDirectory(prefix="sheetcast-drill-", dir=_MEMORY if _MEMORY.is_dir() else None)
        self.engine = open_engine(url or "sqlite:///ledger.db", Path(self._root.name))
        if not url:
            quick = "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY"
            event.listen(self.engine, "connect", lambda connection, _: connection.executescript(quick))
        self._db = Database(self.engine, Clock(), timedelta(0))
        self._db.migrate()
        self.spare_ledgers = []
        self.is_postgres = bool(url)
        # With SQLite the workers take turns on one connection, which spares a third of each statement's cost.
        self.connection = None if url else self.engine.connect()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.connection:
            self.connection.close()
        self.engine.dispose()
        self._root.cleanup()

    @contextmanager
    def fresh_folder(self):
        self.restore({})
        (folder := Path(self._root.name, "project")).mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder)

    def backup(self):
        return {table: [row._asdict() for row in self._db.rows(select(table))] for table in metadata.sorted_tables}

    def restore(self, backup):
        with self._db.transaction() as connection:
            for table in reversed(metadata.sorted_tables):
                connection.execute(delete(table))
            for table, rows in backup.items():
                if rows:
                    connection.execute(insert(table), rows)
