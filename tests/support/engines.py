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

from sqlalchemy import Select, UpdateBase, event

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
    """Sends repeated statements straight to SQLite, inside the real transactions. The ledger's tests don't use it.

    A statement that fails changes nothing, so it is sent again the real way, which classes the failure.
    """

    def rows(self, query, **parameters):
        if compiled := self._compiled(query):
            with suppress(sqlite3.Error), self.acting():
                if outer := getattr(self._local, "connection", None):
                    return compiled.run(outer.connection.driver_connection, parameters)
                with closing(self.engine.raw_connection()) as pooled:
                    return compiled.run(pooled.driver_connection, parameters)
        return super().rows(query, **parameters)

    def change(self, statement, **parameters):
        with self.transaction() as connection:
            if compiled := self._compiled(statement, *parameters):
                with suppress(sqlite3.Error), self.acting():
                    cursor = compiled.execute(connection.connection.driver_connection, parameters)
                    cursor.fetchall()
                    return cursor.rowcount
            return super().change(statement, **parameters)

    def change_one(self, statement, **parameters):
        with self.transaction() as connection:
            if compiled := self._compiled(statement, *parameters):
                with suppress(sqlite3.Error), self.acting():
                    return next(iter(compiled.run(connection.connection.driver_connection, parameters)), None)
            return super().change_one(statement, **parameters)

    def _compiled(self, statement, *given):
        return None if self.is_postgres else CompiledStatement.of(statement, self.engine.dialect, given)


class CompiledStatement:
    """The same SQL, sent straight to SQLite, which halves its cost."""

    _known: ClassVar = WeakKeyDictionary()

    def __init__(self, statement, compiled, dialect):
        self._sql = compiled.string
        binds = [(name, compiled.binds[name]) for name in compiled.positiontup]
        self._binds = [(name, bind, bind.type.dialect_impl(dialect).bind_processor(dialect)) for name, bind in binds]
        columns = statement.exported_columns
        converters = (column.type.dialect_impl(dialect).result_processor(dialect, None) for column in columns)
        self._from_sql = [(place, convert) for place, convert in enumerate(converters) if convert]
        self._row = namedtuple("Row", columns.keys(), rename=True)
        self._row._mapping = property(self._row._asdict)

    @classmethod
    def of(cls, statement, dialect, given=()):
        """Return None the first time, since many statements are built to be used once.

        `given` names the parameters of a write, which decide the columns that it sets.
        """
        if (forms := cls._known.get(statement)) is None:
            cls._known[statement] = {}
            return None
        if given not in forms:
            forms[given] = cls._compile(statement, dialect, given)
        return forms[given]

    @classmethod
    def _compile(cls, statement, dialect, given):
        if not isinstance(statement, Select | UpdateBase):
            return None
        compiled = statement.compile(dialect=dialect, column_keys=sorted(given))
        # Only SQLAlchemy can fill in a column's default.
        return None if compiled.prefetch else cls(statement, compiled, dialect)

    def execute(self, sqlite, parameters):
        sql, values = self._sql, []
        for name, bind, convert in self._binds:
            value = parameters[name] if bind.required or name in parameters else bind.effective_value
            if bind.expanding:
                sql = sql.replace(f"__[POSTCOMPILE_{name}]", ",".join("?" * len(value)), 1)
                values += map(convert, value) if convert else value
            else:
                values.append(convert(value) if convert else value)
        return sqlite.execute(sql, values)

    def run(self, sqlite, parameters):
        rows = []
        for row in map(list, self.execute(sqlite, parameters)):
            for place, convert in self._from_sql:
                row[place] = convert(row[place])
            rows.append(self._row._make(row))
        return rows
