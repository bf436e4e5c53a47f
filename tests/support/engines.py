"""Ledgers for tests. Migrating one, connecting to it and compiling its statements would be most of a test's time."""

import os
import sqlite3
import tempfile
from collections import namedtuple
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import ClassVar
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Select, Text, UpdateBase, column, event, select, table

from core.clock import Clock
from core.ledger.database import Database, open_engine
from core.ledger.schema import REVISION

# A crash in this process can't lose what has yet to reach the disk.
_NO_FSYNC = "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY"
_VERSION = select(table("alembic_version", column("version_num", Text)))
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


class KeptEngine:
    """Stands for the engine of a SQLite ledger, and keeps its connections open from one worker to the next.

    A new connection must parse the schema and prepare every statement again, which costs more than running them.
    No two transactions share a connection, so workers still lock each other out.
    """

    _latest = None

    def __init__(self, url, folder):
        self._engine = quick_engine(url, folder)
        self.name, self.url, self.dialect = self._engine.name, self._engine.url, self._engine.dialect
        self._asked_for, self._file = (url, folder), Path(self.url.database)
        self._opened_as = self._file.stat()
        self._idle = []

    @classmethod
    def of(cls, url, folder):
        if cls._latest and cls._latest._is_for(url, folder):
            # A test may have copied a backup over the file, so every page is read afresh.
            for connection in list(cls._latest._idle):
                connection.sqlite.execute("PRAGMA shrink_memory")
        else:
            cls.close_latest()
            cls._latest = cls(url, folder)
        return cls._latest

    @classmethod
    def close_latest(cls):
        if latest := cls._latest:
            cls._latest = None
            while latest._idle:
                latest._idle.pop().close()
            latest._engine.dispose()

    def _is_for(self, url, folder):
        if self._asked_for != (url, folder) or not self._file.exists():
            return False
        return os.path.samestat(self._file.stat(), self._opened_as)

    def borrow(self):
        try:
            return self._idle.pop()
        except IndexError:
            return _KeptConnection(self._engine)

    def give_back(self, connection):
        self._idle.append(connection)

    @contextmanager
    def begin(self):
        connection = self.borrow()
        try:
            with connection.sqlite:
                yield connection
        finally:
            self.give_back(connection)

    def dispose(self):
        """The next worker will use the connections."""


class _KeptConnection(Connection):
    def __init__(self, engine):
        super().__init__(engine)
        self.sqlite = self.connection.driver_connection

    def exec_driver_sql(self, statement, *arguments, **options):
        if statement.startswith("BEGIN"):
            try:
                return self.sqlite.execute(statement)
            except sqlite3.Error:
                pass
        return super().exec_driver_sql(statement, *arguments, **options)


class QuickDatabase(Database):
    """Sends repeated statements straight to SQLite, inside the real transactions. The ledger's tests don't use it.

    A statement that fails changes nothing, so it is sent again the real way, which classes the failure.
    These methods run so often that even `suppress` would cost the suite seconds.
    """

    @classmethod
    def open(cls, url, folder, clock, lease):
        """Leases run on the test's clock, on PostgreSQL too."""
        engine = KeptEngine.of(url, folder) if url.startswith("sqlite") else open_engine(url, folder)
        db = cls(engine, clock, lease, server_clock=False)
        if db.is_postgres or db.rows(_VERSION) != [(REVISION,)]:
            db.migrate()
        return db

    def rows(self, query, **parameters):
        if compiled := self._compiled(query):
            outer = getattr(self._local, "connection", None)
            connection = outer or self.engine.borrow()
            try:
                return compiled.run(connection.sqlite, parameters, self)
            except sqlite3.Error:
                pass
            finally:
                if not outer:
                    self.engine.give_back(connection)
        return super().rows(query, **parameters)

    def change(self, statement, **parameters):
        if (connection := getattr(self._local, "connection", None)) is None:
            with self.transaction():
                return self.change(statement, **parameters)
        if compiled := self._compiled(statement, *parameters):
            try:
                cursor = compiled.execute(connection.sqlite, parameters, self)
                cursor.fetchall()
                return cursor.rowcount
            except sqlite3.Error:
                pass
        return super().change(statement, **parameters)

    def change_one(self, statement, **parameters):
        with self.transaction() as connection:
            if compiled := self._compiled(statement, *parameters):
                try:
                    return next(iter(compiled.run(connection.sqlite, parameters, self)), None)
                except sqlite3.Error:
                    pass
            return super().change_one(statement, **parameters)

    def _compiled(self, statement, *given):
        return None if self.is_postgres else CompiledStatement.of(statement, self.engine.dialect, given)


class CompiledStatement:
    """The same SQL, sent straight to SQLite, which halves its cost."""

    _known: ClassVar = WeakKeyDictionary()

    def __init__(self, statement, compiled, dialect):
        self._sql, self._binds, self._asks_the_worker = compiled.string, [], False
        for name in compiled.positiontup:
            bind = compiled.binds[name]
            convert = bind.type.dialect_impl(dialect).bind_processor(dialect)
            marker = f"__[POSTCOMPILE_{name}]" if bind.expanding else None
            self._binds.append((name, bind.required, bind.value, bind.callable, convert, marker))
            self._asks_the_worker |= bool(bind.callable)
        columns = statement.exported_columns
        converters = (each.type.dialect_impl(dialect).result_processor(dialect, None) for each in columns)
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

    def execute(self, sqlite, parameters, worker=None):
        """Without a `worker`, the caller is inside `Database.acting`."""
        if worker and self._asks_the_worker:
            with worker.acting():
                return self.execute(sqlite, parameters)
        sql, values = self._sql, []
        for name, is_required, value, ask, convert, list_marker in self._binds:
            if is_required or name in parameters:
                value = parameters[name]
            elif ask:
                value = ask()
            if list_marker:
                sql = sql.replace(list_marker, ",".join("?" * len(value)), 1)
                values += map(convert, value) if convert else value
            else:
                values.append(convert(value) if convert else value)
        return sqlite.execute(sql, values)

    def run(self, sqlite, parameters, worker=None):
        rows = []
        for row in map(list, self.execute(sqlite, parameters, worker)):
            for place, convert in self._from_sql:
                row[place] = convert(row[place])
            rows.append(self._row._make(row))
        return rows
