"""A pass must not read more as the ledger grows. SQLite's plan for a query shows that without a long history."""

from datetime import timedelta

from sqlalchemy import event

from core.clock import Clock
from core.ledger.database import Database, open_engine
from core.ledger.memory import RowMemory


def test_a_remembered_row_is_looked_up_without_reading_every_release(tmp_path):
    engine, statements = open_engine("sqlite:///ledger.db", tmp_path), []
    database = Database(engine, Clock(), timedelta(0))
    database.migrate()

    @event.listens_for(engine, "before_cursor_execute")
    def keep(connection, cursor, statement, parameters, *_):
        statements.append((statement, parameters))

    RowMemory(database).among(["t1"])
    ((statement, parameters),) = (each for each in statements if "last_seen" in each[0])
    with engine.connect() as connection:
        steps = [row.detail for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters)]
    engine.dispose()
    reads = [step for step in steps if step.startswith(("SCAN", "SEARCH"))]
    assert len(reads) == 3 and all("(row_id=?)" in step for step in reads)
