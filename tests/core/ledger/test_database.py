"""Opening, migrating and moving a ledger."""

import sqlite3
import stat
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import timedelta
from multiprocessing import get_context

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import CheckConstraint, create_engine, inspect, select, text

from core.clock import Clock
from core.ledger import Ledger, schema
from core.ledger.upkeep import MOVED, move_ledger
from core.model.alert import Alert, Kind
from core.model.failures import LedgerUnavailable, Misconfigured, NeedsPerson
from tests.core.ledger.samples import LEASE, claim, open_and_count, rendered
from tests.support.clock import FakeClock
from tests.support.postgres import Postgres
from tests.support.project import topics


def test_a_ledger_that_is_locked_is_waited_for_and_not_called_damaged(tmp_path, monkeypatch):
    def impatient(url, *, connect_args, **options):
        return create_engine(url, connect_args=connect_args | {"timeout": 0}, **options)

    monkeypatch.setattr("core.ledger.database.create_engine", impatient)
    with closing(sqlite3.connect(tmp_path / "sheetcast.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(LedgerUnavailable):
            Ledger.open("sqlite:///sheetcast.db", tmp_path, Clock(), LEASE)


def test_the_migrations_build_the_schema(worker):
    with worker().db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == schema.REVISION
        for table in schema.metadata.tables.values():
            declared = {check.name for check in table.constraints if isinstance(check, CheckConstraint)}
            assert {check["name"] for check in inspect(connection).get_check_constraints(table.name)} == declared


def test_several_processes_can_migrate_at_once(empty_database_url, tmp_path):
    context = get_context("forkserver")  # The imports are paid for once, so the four also start closer together.
    context.set_forkserver_preload([open_and_count.__module__, "core.ledger.migrations", "psycopg"])
    with ProcessPoolExecutor(4, context) as pool:
        assert list(pool.map(open_and_count, [empty_database_url] * 4, [tmp_path] * 4)) == [{}] * 4


def test_a_ledger_from_a_later_release_is_refused_untouched(worker):
    ledger = worker()
    ledger.db.change(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(Misconfigured, match="Upgrade sheetcast"):
        worker().db.migrate()
    assert ledger.db.rows(text("SELECT version_num FROM alembic_version")) == [("9999",)]


def test_only_its_owner_can_read_a_sqlite_ledger(tmp_path):
    Ledger.open("sqlite:///state/sheetcast.db", tmp_path, Clock(), LEASE).close()

    assert stat.S_IMODE((tmp_path / "state/sheetcast.db").stat().st_mode) == 0o600


def test_on_postgres_a_machine_with_a_fast_clock_steals_no_lease(postgres, tmp_path):
    url, ahead = postgres.new_database(), FakeClock(Clock().now() + timedelta(days=1))
    holder, hasty = Ledger.open(url, tmp_path, Clock(), LEASE), Ledger.open(url, tmp_path, ahead, LEASE)

    assert holder.topics.claim(claim())
    assert hasty.topics.claim(claim()) is None
    holder.close(), hasty.close()


def test_on_postgres_a_claim_passes_over_a_locked_row_without_waiting(postgres, tmp_path):
    url = postgres.new_database()
    one, other = (Ledger.open(url, tmp_path, Clock(), LEASE) for _ in range(2))
    one.topics.give_back(one.topics.claim(claim()), "Given back.")

    with one.transaction():
        one.topics.get("t1", lock=True)
        assert other.topics.claim(claim()) is None
    assert other.topics.claim(claim())
    one.close(), other.close()


def test_a_server_restart_loses_only_the_open_transaction(postgres, tmp_path):
    with Postgres() as server:
        ledger = Ledger.open(server.new_database(), tmp_path, Clock(), LEASE)
        ledger.topics.claim(claim("t1"))

        with pytest.raises(LedgerUnavailable), ledger.transaction():
            ledger.topics.claim(claim("t2"))
            server.restart()

        assert [topic.row_id for topic in ledger.topics.active()] == ["t1"]
        ledger.close()


def contents(ledger):
    rows = {name: ledger.db.rows(select(table)) for name, table in schema.metadata.tables.items()}
    return {name: sorted(repr(row) for row in found if row[0] != MOVED.name) for name, found in rows.items()}


def test_a_ledger_moves_to_postgres_whole_and_the_channel_carries_on(start, postgres):
    project, url = start(topics("Moss", "Ferns", "Ivy"), lane={"slots": ["08:00", "12:00"]}), postgres.new_database()
    project.cycle()
    with project.worker() as app:
        source, target = app.open_ledger(app.settings.ledger.url), app.open_ledger(url)
        for _ in range(2):
            move_ledger(source, target)
            assert contents(target) == contents(source)
        source.close(), target.close()

    with pytest.raises(Misconfigured, match="has moved"):
        project.publish()
    project.configure(ledger={"url": url})
    project.cycle()
    assert project.public() == ["Moss"]
    project.clock.go_to(12)
    project.cycle()
    assert project.uploaded() == project.public() == ["Ferns", "Moss"]


def test_a_move_that_died_half_way_is_finished_by_the_next(tmp_path, postgres, monkeypatch):
    source = Ledger.open("sqlite:///old.db", tmp_path, Clock(), LEASE)
    target = Ledger.open(postgres.new_database(), tmp_path, Clock(), LEASE)
    rendered(source)
    source.outbox.show_only([Alert(Kind.QUEUE_EMPTY, about="queue")], [Kind.QUEUE_EMPTY])
    source.leases.free()

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(target.db.engine.dialect, "do_executemany", lambda *_: 1 / 0)
        move_ledger(source, target)
    assert not any(contents(target).values())

    move_ledger(source, target)
    assert contents(target) == contents(source)
    assert rendered(target, "t2")[0].id > source.intents.of(["t1"])[0].id
    source.close(), target.close()


@pytest.mark.parametrize("busy", ["source", "target"])
def test_a_ledger_in_use_is_neither_moved_nor_overwritten(tmp_path, busy):
    ledgers = {name: Ledger.open(f"sqlite:///{name}.db", tmp_path, Clock(), LEASE) for name in ("source", "target")}
    ledgers[busy].topics.claim(claim())

    with pytest.raises(NeedsPerson):
        move_ledger(**ledgers)

    assert ledgers["source"].memos.get(MOVED) == ""


def test_on_postgres_nothing_is_left_on_a_connection_that_a_pooler_may_pass_on(postgres, tmp_path):
    ledger = Ledger.open(postgres.new_database(), tmp_path, Clock(), LEASE)
    limit = text("SHOW idle_in_transaction_session_timeout")

    with ledger.transaction():
        for n in range(10):
            ledger.topics.claim(claim(f"t{n}"))
        assert ledger.db.rows(limit) == [("1min",)]

    assert ledger.db.rows(limit) == [("0",)]
    assert ledger.db.rows(text("SELECT name FROM pg_prepared_statements")) == []
    ledger.close()
