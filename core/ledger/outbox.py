"""Alerts waiting to be delivered. One is stored with the change that caused it, and marked only once sent."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import bindparam, delete, exists, false, insert, select, update

from core.ledger.database import AnyRow, Database, batches
from core.ledger.schema import alerts, topics
from core.model.alert import Alert, Kind

REMIND_AFTER = timedelta(days=1)
# Long enough for the sheet to catch up; if it can't, the alert goes anyway.
_RESET_PATIENCE = timedelta(minutes=10)
# A range, since for IS NOT NULL SQLite would read every alert that was ever sent.
_OPEN = select(alerts).where(alerts.c.due_at >= datetime.fromtimestamp(0, UTC), alerts.c.about.is_not(None))
_UNSHOWN = exists().where(topics.c.row_id == alerts.c.row_id, topics.c.shown_in_sheet == false())
_EARLY = (alerts.c.kind == Kind.RENDER_FAILED) & (alerts.c.raised_at > bindparam("patient_since")) & _UNSHOWN
_DUE = select(alerts).where(alerts.c.due_at <= bindparam("now"), ~_EARLY)


def _alert(row: AnyRow) -> Alert:
    return Alert(Kind(row.kind), row.facts, row.row_id, row.about, row.id, row.reminder)


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, event: Alert) -> None:
        """Store something that has happened, in the transaction that records it. A lasting problem is never added."""
        assert event.about is None
        self._insert(event)

    def show_only(self, problems: Sequence[Alert], kinds: Sequence[Kind]) -> None:
        """Make these the only open problems of these kinds. One that lasts keeps its id, which its buttons name."""
        current = {(alert.kind, alert.about): alert for alert in problems}
        with self._db.transaction():
            ended = []
            for old in self.open_problems(kinds):
                new = current.get((old.kind, old.about))
                if new is None or new.asks_more_than(old):
                    ended.append(old.id)
                    continue
                del current[old.kind, old.about]
                if new.facts != old.facts:
                    self._db.change(update(alerts).where(alerts.c.id == old.id).values(facts=dict(new.facts)))
            for batch in batches(ended):
                self._db.change(delete(alerts).where(alerts.c.id.in_(batch)))
            for alert in current.values():
                self._insert(alert)

    def _insert(self, alert: Alert) -> None:
        now = self._db.clock.now()
        names = {"kind": alert.kind, "about": alert.about, "row_id": alert.row_id}
        self._db.change(insert(alerts), facts=dict(alert.facts), raised_at=now, due_at=now, **names)

    def open_problems(self, kinds: Sequence[Kind] = tuple(Kind)) -> list[Alert]:
        rows = self._db.rows(_OPEN)
        return sorted((_alert(row) for row in rows if row.kind in kinds), key=lambda alert: alert.id)

    def due(self) -> list[Alert]:
        """Reset first, alert second: a failed render is held back until the sheet shows the reset."""
        now = self._db.clock.now()
        rows = self._db.rows(_DUE, now=now, patient_since=now - _RESET_PATIENCE)
        return sorted(map(_alert, rows), key=lambda alert: alert.id)

    def mark_sent(self, sent: Sequence[Alert]) -> None:
        reminder_at = self._db.clock.now() + REMIND_AFTER
        with self._db.transaction():
            for batch in batches(sent):
                these = update(alerts).where(alerts.c.id.in_([alert.id for alert in batch]))
                self._db.change(these.where(alerts.c.about.is_(None)).values(due_at=None))
                self._db.change(these.where(alerts.c.about.is_not(None)).values(due_at=reminder_at, reminder=True))

    def ask_again(self, alert: Alert) -> None:
        """Have it sent once more, as it was the first time."""
        self._db.change(
            update(alerts).where(alerts.c.id == alert.id).values(due_at=self._db.clock.now(), reminder=False)
        )

    def withdraw(self, kind: Kind, row_ids: Sequence[str]) -> None:
        """Drop events not yet sent, because another alert now says it better."""
        unsent = (alerts.c.kind == kind) & alerts.c.due_at.is_not(None)
        self._db.change(delete(alerts).where(unsent, alerts.c.row_id.in_(row_ids)))

    def get(self, alert_id: int) -> Alert | None:
        return next(map(_alert, self._db.rows(select(alerts).where(alerts.c.id == alert_id))), None)
