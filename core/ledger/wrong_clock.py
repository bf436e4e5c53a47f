"""Undoing what a clock that was ahead left in the ledger: leases, waits and stamps that lie in the future."""

from datetime import timedelta

from sqlalchemy import update

from core.ledger import Ledger
from core.ledger.memos import Moment
from core.ledger.outbox import REMIND_AFTER
from core.ledger.schema import alerts, health, intents, locks, requests, stamps, topics
from core.model.health import CLOCK, Condition, Trouble

_LATEST = Moment("latest time", None)
# Under a day, so that a clock which was wrong once brings no reminder.
_SUSPECT_FOR = timedelta(hours=23)
_SLACK = timedelta(minutes=15)
# If it is this clock that is behind, a stamp that is moved could free a slot. For under a day, waiting is cheaper.
_STAMPS_KEPT_WITHIN = timedelta(days=1)


def check_clock(ledger: Ledger) -> None:
    """At the start of a pass: time must not have gone backwards since the last one."""
    db, now = ledger.db, ledger.db.clock.now()
    with ledger.transaction():
        latest = ledger.memos.get(_LATEST)
        ledger.memos.put(_LATEST, now)
        if latest and latest - now > _SLACK:
            # A holder that is alive renews in time, and loses nothing.
            longest = db.held["lease_until"]
            for table in (topics, intents, locks):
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
            reason = f"Earlier, it said {latest:%d %b %Y %H:%M} UTC."
            ledger.health.put(Trouble(CLOCK, Condition.STOPPED, reason, until=now + _SUSPECT_FOR))
