"""Ledgers for tests. Migrating a new one and compiling its statements would be most of a test's time."""

import sqlite3
import tempfile
from collections import namedtuple
from contextlib import closing, suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import ClassVar
from weakref import WeakKeyDictionary

from sqlalchemy import Select, event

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


class QuickDatabase(Database):
    """Sends repeated reads straight to SQLite. Writes go the real way, and so does all that the ledger's tests do."""

    def rows(self, query, **parameters):
        compiled = None if self.is_postgres else CompiledSelect.of(query, self.engine.dialect)
        if compiled:
            with suppress(sqlite3.Error), self.acting():  # A failure is met again below, and classed there.
                if outer := getattr(self._local, "connection", None):
                    return compiled.run(outer.connection.driver_connection, parameters)
                with closing(self.engine.raw_connection()) as pooled:
                    return compiled.run(pooled.driver_connection, parameters)
        return super().rows(query, **parameters)


class CompiledSelect:
    """The same SQL, sent straight to SQLite. Reads are most of a test's statements, and this halves their cost."""

    _known: ClassVar = WeakKeyDictionary()

    def __init__(self, query, dialect):
        self._compiled = compiled = query.compile(dialect=dialect)
        self._to_sql = {n: b.type.dialect_impl(dialect).bind_processor(dialect) for b, n in compiled.bind_names.items()}
        columns = query.selected_columns
        self._from_sql = [column.type.dialect_impl(dialect).result_processor(dialect, None) for column in columns]
        self._row = namedtuple("Row", columns.keys(), rename=True)
        self._row._mapping = property(self._row._asdict)

    @classmethod
    def of(cls, query, dialect):
        """Return None the first time, since many queries are built to be used once."""
        if query not in cls._known:
            cls._known[query] = None
        elif cls._known[query] is None and isinstance(query, Select):
            cls._known[query] = cls(query, dialect)
        return cls._known[query]

    def run(self, sqlite, parameters):
        compiled = self._compiled
        sql, given, values = compiled.string, compiled.construct_params(parameters), []
        for name in compiled.positiontup:
            value, convert = given[name], self._to_sql[name]
            if is_list := (place := f"__[POSTCOMPILE_{name}]") in sql:
                sql = sql.replace(place, ",".join("?" * len(value)), 1)
            values += [convert(each) if convert else each for each in (value if is_list else [value])]
        return [
            self._row._make(
                convert(value) if convert else value for convert, value in zip(self._from_sql, row, strict=True)
            )
            for row in sqlite.execute(sql, values)
        ]
