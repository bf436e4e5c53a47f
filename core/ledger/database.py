"""Connections, transactions and the clock that leases run on."""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    CursorResult,
    Double,
    Engine,
    Executable,
    Row,
    Table,
    Text,
    bindparam,
    create_engine,
    event,
    func,
    inspect,
    literal_column,
    make_url,
    select,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from core.clock import Clock
from core.interrupts import hold_off
from core.ledger.schema import REVISION
from core.model.failures import LedgerUnavailable, Misconfigured

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]
_IDS_PER_QUERY = 5000
# A server that goes silent is given up within about a minute, where the system would wait for a quarter of an hour.
_POSTGRES_PATIENCE = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "tcp_user_timeout": 60_000,
}
_ADVISORY_LOCK = select(func.pg_advisory_xact_lock(func.hashtext(bindparam("name", type_=Text))))

_statements: dict[tuple[CodeType, bool, bool], Any] = {}
# A statement is built once for all workers, so it asks which of them is running it.
_worker: ContextVar["Database"] = ContextVar("worker")
_SERVER_TIME = literal_column("date_part('epoch', clock_timestamp())", Double)
_WORKER_TIME = bindparam(None, callable_=lambda: _worker.get().clock.now().timestamp(), type_=Double)
_LEASE_SECONDS = bindparam(None, callable_=lambda: _worker.get().lease.total_seconds(), type_=Double)
ME = bindparam(None, callable_=lambda: _worker.get().holder, type_=Text)
"""In a statement, the name of the worker that runs it."""
FREED: dict[str, Any] = {"holder": None, "lease_until": 0}
"""The values that give up a row's lease."""


def open_engine(url: str, folder: Path) -> Engine:
    """Return the engine for a ledger's url. A relative SQLite path starts at `folder`."""
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = URL.create("unreadable")
    if address.get_backend_name() in ("postgresql", "postgres"):
        return _postgres(address)
    if address.drivername == "sqlite" and address.database and address.database != ":memory:":
        return _sqlite(folder / address.database)
    raise Misconfigured('The ledger\'s url should read "sqlite:///sheetcast.db" or "postgresql://user@host/name".')


def _postgres(address: URL) -> Engine:
    try:
        return create_engine(
            address.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            max_overflow=-1,
            hide_parameters=True,
            # A pooler in transaction mode, such as PgBouncer, may not keep a prepared statement.
            connect_args={"prepare_threshold": None, **_POSTGRES_PATIENCE},
        )
    except ImportError as error:
        raise Misconfigured("A PostgreSQL ledger needs sheetcast installed with its `postgres` extra.") from error


def _sqlite(path: Path) -> Engine:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)  # It holds upload sessions, which grant access.
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        max_overflow=-1,
        hide_parameters=True,
        connect_args={"timeout": 30, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def make_durable(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")

    return engine


def is_locked(failure: Exception) -> bool:
    """Say whether another process has kept a SQLite ledger to itself."""
    cause = failure.__cause__
    return isinstance(cause, DBAPIError) and getattr(cause.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def batches(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split values into pieces small enough for one IN clause."""
    return (values[start : start + _IDS_PER_QUERY] for start in range(0, len(values), _IDS_PER_QUERY))


class Database:
    """One worker's use of the ledger. `holder` names the worker in every lease that it takes."""

    def __init__(self, engine: Engine, clock: Clock, lease: timedelta, *, server_clock: bool = True) -> None:
        self.engine = engine
        self.clock: Clock = clock
        self.lease: timedelta = lease
        self.holder: str = secrets.token_hex(8)
        self.is_postgres = engine.dialect.name == "postgresql"
        self._local = threading.local()
        # Machines disagree about the time, so with PostgreSQL its clock is the one that counts.
        self._uses_server_clock = self.is_postgres and server_clock
        self.lease_now: ColumnElement[float] = _SERVER_TIME if self._uses_server_clock else _WORKER_TIME
        """The time by which leases are judged, in seconds, for use in a statement."""
        self.held = {"holder": ME, "lease_until": self.lease_now + _LEASE_SECONDS}
        """The values that give a row's lease to this worker, or renew it."""

    def built_once(self, build: Callable[[], T]) -> T:
        """Return the statement that `build` makes, which is called only the first time.

        Building a statement costs several times as much as running it, so every pass's statements come through here.
        Whatever differs from call to call must therefore be a `bindparam`.
        """
        key = build.__code__, self.is_postgres, self._uses_server_clock
        if key not in _statements:
            _statements[key] = build()
        return _statements[key]  # type: ignore[no-any-return]

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[Connection]:
        """Commit at the end of the outermost block, so that changes which belong together can be nested in one."""
        if (outer := getattr(self._local, "connection", None)) is not None:
            yield outer
            return
        try:
            with hold_off(), self.engine.begin() as connection:
                if not self.is_postgres:
                    # Take the write lock first: a reader that upgrades later fails instead of waiting.
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
                elif writing:
                    # A frozen worker must not keep its row locks. LOCAL, or a pooler would pass it to other clients.
                    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
                self._local.connection = connection
                try:
                    yield connection
                finally:
                    self._local.connection = None
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise LedgerUnavailable(f"The ledger did not answer: {str(error.orig).strip().splitlines()[0]}") from error

    def rows(self, query: Executable, **parameters: object) -> Sequence[AnyRow]:
        with self.transaction(writing=False) as connection:
            return self._execute(connection, query, parameters).all()

    def change(self, statement: Executable, **parameters: object) -> int:
        """Run a statement, and return how many rows it changed."""
        with self.transaction() as connection:
            return self._execute(connection, statement, parameters, preserve_rowcount=True).rowcount

    def change_one(self, statement: Executable, **parameters: object) -> AnyRow | None:
        """Run a statement that has RETURNING, and return the row that it changed, if any."""
        with self.transaction() as connection:
            return self._execute(connection, statement, parameters).first()

    def _execute(
        self, connection: Connection, statement: Executable, parameters: dict[str, object], **options: object
    ) -> CursorResult[Any]:
        with self.acting():
            return connection.execute(statement, parameters, execution_options=options)

    @contextmanager
    def acting(self) -> Iterator[None]:
        """Make this the worker whose name, clock and lease the statements that run inside are given."""
        token = _worker.set(self)
        try:
            yield
        finally:
            _worker.reset(token)

    def upsert(self, table: Table) -> Any:
        """Return an INSERT that has `on_conflict_...`, which the two databases spell alike."""
        if self.is_postgres:
            from sqlalchemy.dialects import postgresql

            return postgresql.insert(table)
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)

    def one_at_a_time(self, connection: Connection, name: str) -> None:
        """Make other transactions that give this name wait for this one. SQLite's writers always do."""
        if self.is_postgres:
            connection.execute(_ADVISORY_LOCK, {"name": f"sheetcast {name}"})

    def migrate(self) -> None:
        """Bring the tables up to date, safely even if several processes start at once."""
        with self.transaction(writing=False) as connection:
            if _revision(connection) == REVISION:
                return
        # Alembic is slow to load, so that waits until there is work for it.
        from core.ledger.migrations import upgrade

        with self.transaction() as connection:
            self.one_at_a_time(connection, "migration")
            upgrade(connection, _revision(connection))


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]
