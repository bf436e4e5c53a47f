"""Work on the ledger as a whole: moving it to another database, and undoing what a wrong clock left in it."""

from datetime import datetime, timedelta

from sqlalchemy import func, insert, select, update

from core.ledger import Ledger
from core.ledger.memos import Memo, Moment
from core.ledger.outbox import REMIND_AFTER
from core.ledger.schema import alerts, health, intents, locks, memos, metadata, requests, stamps, topics
from core.model.failures import NeedsPerson
from core.model.health import CLOCK, Condition, Trouble

MOVED = Memo[str]("moved", "")
"""The address of the ledger that has replaced this one."""
_ROWS_PER_INSERT = 1000
_LEASED_TABLES = (topics, intents, locks)

_LATEST = Moment("latest time", None)
# Under a day, so that a clock which was wrong once brings no reminder.
_SUSPECT_FOR = timedelta(hours=23)
_SLACK = timedelta(minutes=15)
# If it is this clock that is behind, a stamp that is moved could free a slot. For under a day, waiting is cheaper.
_STAMPS_KEPT_WITHIN = timedelta(days=1)


def move_ledger(source: Ledger, target: Ledger) -> dict[str, int]:
    """Copy a ledger whole, and return the number of rows in each table. It is safe to run again.

    The source is retired first, so two live copies never exist.
    """
    binding, place = source.memos.binding(), target.db.engine.url.render_as_string().partition("?")[0]
    with source.transaction():
        _require_no_worker(source)
        moved_to, copy = source.memos.get(MOVED), target.memos.binding()
        if moved_to not in ("", place):
            raise NeedsPerson(f"This ledger has already moved to {moved_to}.")
        is_copied = binding is not None and copy is not None and copy.ledger == binding.ledger
        if moved_to and is_copied:
            return _counts(target)
        if any(_counts(target).values()):
            raise NeedsPerson("The new database already holds a ledger. Give an empty one.")
        source.memos.put(MOVED, place)
    _copy_tables(source, target)
    return _counts(target)


def _require_no_worker(ledger: Ledger) -> None:
    for table in _LEASED_TABLES:
        if ledger.db.rows(select(table).where(table.c.lease_until > ledger.db.lease_now).limit(1)):
            raise NeedsPerson("A worker is still using this ledger. Stop it, wait for its lease and try again.")


def _copy_tables(source: Ledger, target: Ledger) -> None:
    with source.db.transaction() as old, target.db.transaction() as new:
        for table in metadata.sorted_tables:
            query = select(table).where(memos.c.key != MOVED.name) if table is memos else select(table)
            for rows in old.execute(query).mappings().partitions(_ROWS_PER_INSERT):
                new.execute(insert(table), [dict(row) for row in rows])
            if target.db.is_postgres and "id" in table.c:
                # SQLite may have given out alert ids beyond those still stored, and old buttons name them.
                sequence = func.pg_get_serial_sequence(table.name, "id")
                new.execute(select(func.setval(sequence, func.coalesce(func.max(table.c.id), 0) + 1_000_000)))


def _counts(ledger: Ledger) -> dict[str, int]:
    return {name: ledger.db.rows(select(func.count()).select_from(t))[0][0] for name, t in metadata.tables.items()}


def check_clock(ledger: Ledger) -> None:
    """Notice, at the start of a pass, that time has gone backwards since the last one, and put that right."""
    now = ledger.db.clock.now()
    with ledger.transaction():
        latest = ledger.memos.get(_LATEST)
        ledger.memos.put(_LATEST, now)
        if latest and latest - now > _SLACK:
            _bring_back_future_times(ledger, now)
            reason = f"Earlier, it said {latest:%d %b %Y %H:%M} UTC."
            ledger.health.put(Trouble(CLOCK, Condition.STOPPED, reason, until=now + _SUSPECT_FOR))


def _bring_back_future_times(ledger: Ledger, now: datetime) -> None:
    """Shorten the leases, waits and stamps that a clock which was ahead has left in the future."""
    db = ledger.db
    # A holder that is alive renews in time, and loses nothing.
    longest = db.held["lease_until"]
    for table in _LEASED_TABLES:
        db.change(update(table).where(table.c.lease_until > longest).values(lease_until=longest))
    for column, limit in (
        (intents.c.not_before, now),
        (intents.c.stalled_at, now),
        (health.c.until, now),
        (requests.c.asked_at, now),
        (stamps.c.stamped_at, now + _STAMPS_KEPT_WITHIN),
    ):
        db.change(update(column.table).where(column > limit).values({column: now}))
    waiting = (alerts.c.due_at > now + REMIND_AFTER) | ((alerts.c.due_at > now) & ~alerts.c.reminder)
    db.change(update(alerts).where(waiting).values(due_at=now, raised_at=now))
