"""The real ledger, with a point before and after each transaction and, on PostgreSQL, between its statements."""

from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import event

from core.ledger.database import Database
from core.model.failures import LedgerUnavailable
from tests.support.engines import CompiledStatement

LEASE = timedelta(minutes=2)
_WAITS_TO_A_DEADLOCK = 200


class WatchedDatabase(Database):
    """A worker that stops just before a transaction leaves what one that dies inside it would."""

    def __init__(self, world):
        super().__init__(world.bench.engine, world.clock, LEASE, server_clock=False)
        self.world, self.open = world, None

    def transaction(self, *, writing=True):
        return _Inside(self.open) if self.open else self._outermost(writing)

    def rows(self, query, **parameters):
        if self.is_postgres or (compiled := CompiledStatement.of(query, self.engine.dialect)) is None:
            return super().rows(query, **parameters)
        if not self.open and self.world.point("ledger", "read", "before"):
            raise LedgerUnavailable("The ledger did not answer.")
        with self.acting():
            return compiled.run(self.world.bench.connection.connection.driver_connection, parameters)

    @contextmanager
    def _outermost(self, writing):
        world, name = self.world, "commit" if writing else "read"
        if world.point("ledger", name, "before"):
            raise LedgerUnavailable("The ledger did not answer.")
        try:
            with super().transaction(writing=writing) if self.is_postgres else self._on_sqlite(writing) as self.open:
                yield self.open
        finally:
            self.open = None
        if writing and world.point("ledger", name, "after"):
            raise LedgerUnavailable("The ledger did not answer.")

    @contextmanager
    def _on_sqlite(self, writing):
        connection = self.world.bench.connection
        with connection.connection.driver_connection as sqlite:
            if writing:
                sqlite.execute("BEGIN IMMEDIATE")
            yield connection


class _Inside:
    def __init__(self, connection):
        self._connection = connection

    def __enter__(self):
        return self._connection

    def __exit__(self, *_):
        return False


@contextmanager
def interleaved(world):
    """Workers switch inside their transactions. One that meets a lock gives way, and asks again."""
    import psycopg

    clock = world.clock

    def execute(cursor, statement, parameters, _context):
        if clock.current is None or len(clock.actors) < 2:
            return False
        world.between_statements()
        if not any(actor.app.ledger.db.open for actor in clock.actors if actor is not clock.current):
            return False
        for _ in range(_WAITS_TO_A_DEADLOCK):
            cursor.connection.execute("SET LOCAL lock_timeout = '1ms'; SAVEPOINT waiting")
            try:
                cursor.execute(statement, parameters)
            except psycopg.errors.LockNotAvailable:
                cursor.connection.execute("ROLLBACK TO waiting")
                world.lock_waits += 1
                clock.give_way()
            else:
                cursor.connection.execute("SET LOCAL lock_timeout = 0")
                return True
        world.deadlocks += 1
        raise psycopg.errors.DeadlockDetected("deadlock detected")

    def execute_many(cursor, statement, each, context):
        if clock.current is None or len(clock.actors) < 2:
            return False
        for parameters in each:
            if not execute(cursor, statement, parameters, context):
                cursor.execute(statement, parameters)
        return True

    listeners = {"do_execute": execute, "do_executemany": execute_many}
    for name, listener in listeners.items():
        event.listen(world.bench.engine, name, listener)
    try:
        yield
    finally:
        for name, listener in listeners.items():
            event.remove(world.bench.engine, name, listener)
