"""The alerts that wait to be delivered, and what each message in the chat is about."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, delete, exists, false, insert, select, update

from core.ledger.database import AnyRow, Database, batches
from core.ledger.schema import alerts, messages, topics
from core.model.alert import Alert, Kind, MessageId, Subject

REMIND_AFTER = timedelta(days=1)
# Long enough for the sheet to catch up; if it can't, the alert goes anyway.
_RESET_PATIENCE = timedelta(minutes=10)


def _alert(row: AnyRow) -> Alert:
    return Alert(Kind(row.kind), row.facts, row.row_id, row.about, row.id, row.reminder)


class Outbox:
    """An alert is stored with the change that caused it, and is marked only once it has been sent."""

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
            for old in self._open_or_lingering(kinds):
                new = current.get((old.kind, old.about)) or old.without_its_cause(self._db.clock.now())
                if new is None or new.asks_more_than(old):
                    ended.append(old.id)
                    continue
                current.pop((old.kind, old.about), None)
                if new.facts != old.facts:
                    self._db.change(update(alerts).where(alerts.c.id == old.id).values(facts=dict(new.facts)))
            for batch in batches(ended):
                self._db.change(delete(alerts).where(alerts.c.id.in_(batch)))
            for alert in current.values():
                self._insert(alert)

    def _insert(self, alert: Alert) -> None:
        now = self._db.clock.now()
        names = {"kind": alert.kind, "about": alert.about, "row_id": alert.row_id}
        statement = self._db.built_once(lambda: insert(alerts))
        self._db.change(statement, facts=dict(alert.facts), raised_at=now, due_at=now, **names)

    def open_problems(self, kinds: Sequence[Kind] = tuple(Kind)) -> list[Alert]:
        return [alert for alert in self._open_or_lingering(kinds) if not alert.is_lingering]

    def _open_or_lingering(self, kinds: Sequence[Kind]) -> list[Alert]:
        # A range of times, since for IS NOT NULL SQLite would read every alert that was ever sent.
        query = self._db.built_once(
            lambda: select(alerts).where(alerts.c.due_at >= datetime.fromtimestamp(0, UTC), alerts.c.about.is_not(None))
        )
        rows = self._db.rows(query)
        return sorted((_alert(row) for row in rows if row.kind in kinds), key=lambda alert: alert.id)

    def due(self) -> list[Alert]:
        """Return the alerts to send now. That of a failed render waits until the sheet shows the row's reset."""

        def query() -> Select[Any]:
            is_unshown = exists().where(topics.c.row_id == alerts.c.row_id, topics.c.shown_in_sheet == false())
            is_new_failure = (alerts.c.kind == Kind.RENDER_FAILED) & (alerts.c.raised_at > bindparam("patient_since"))
            return select(alerts).where(alerts.c.due_at <= bindparam("now"), ~(is_new_failure & is_unshown))

        now = self._db.clock.now()
        rows = self._db.rows(self._db.built_once(query), now=now, patient_since=now - _RESET_PATIENCE)
        worth_saying = (alert for alert in map(_alert, rows) if alert.is_worth_saying)
        return sorted(worth_saying, key=lambda alert: alert.id)

    def mark_sent(self, sent: Sequence[Alert]) -> None:
        """Record that these alerts were sent. An event is then over, and an open problem is due again in a day."""
        statement = self._db.built_once(lambda: update(alerts).where(alerts.c.id.in_(bindparam("ids"))))
        reminder_at = self._db.clock.now() + REMIND_AFTER
        with self._db.transaction():
            for ids in batches([alert.id for alert in sent if alert.about is None]):
                self._db.change(statement, ids=ids, due_at=None)
            for ids in batches([alert.id for alert in sent if alert.about is not None]):
                self._db.change(statement, ids=ids, due_at=reminder_at, reminder=True)

    def count_video_try(self, alert: Alert) -> int:
        """Record that the video for this alert could not be sent, and return how often that has happened."""
        statement = update(alerts).where(alerts.c.id == alert.id).values(video_tries=alerts.c.video_tries + 1)
        row = self._db.change_one(statement.returning(alerts.c.video_tries))
        return row.video_tries if row else 0

    def forget_video_tries(self, alert: Alert) -> None:
        self._db.change(update(alerts).where(alerts.c.id == alert.id).values(video_tries=0))

    def ask_again(self, alert: Alert) -> None:
        """Have an alert sent once more, as it was the first time."""
        self._db.change(
            update(alerts).where(alerts.c.id == alert.id).values(due_at=self._db.clock.now(), reminder=False)
        )

    def withdraw(self, kind: Kind, row_ids: Sequence[str]) -> None:
        """Drop events not yet sent, because another alert now says it better."""
        unsent = (alerts.c.kind == kind) & alerts.c.due_at.is_not(None)
        self._db.change(delete(alerts).where(unsent, alerts.c.row_id.in_(row_ids)))

    def get(self, alert_id: int) -> Alert | None:
        return next(map(_alert, self._db.rows(select(alerts).where(alerts.c.id == alert_id))), None)


class Messages:
    """The row and take that each message in the chat is about."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def record(self, ledger_id: str, message: MessageId, subject: Subject) -> None:
        new = self._db.upsert(messages).values(ledger=ledger_id, **message._asdict(), **subject._asdict())
        self._db.change(new.on_conflict_do_update(index_elements=["ledger", "chat", "number"], set_=subject._asdict()))

    def subject_of(self, ledger_id: str, message: MessageId) -> Subject | None:
        query = select(*(messages.c[name] for name in Subject._fields)).where(
            messages.c.ledger == ledger_id, messages.c.chat == message.chat, messages.c.number == message.number
        )
        return next((Subject(*row) for row in self._db.rows(query)), None)

    def first_preview(self, subject: Subject) -> MessageId | None:
        """Return the message in which this take of the row was first shown."""
        return self._preview(subject, messages.c.id)

    def last_preview(self, subject: Subject) -> MessageId | None:
        return self._preview(subject, messages.c.number.desc())

    def _preview(self, subject: Subject, order: ColumnElement[Any]) -> MessageId | None:
        shows_it = (messages.c.row_id == subject.row_id) & (messages.c.take == subject.take) & messages.c.is_preview
        query = select(messages.c.chat, messages.c.number).where(shows_it).order_by(order).limit(1)
        return next((MessageId(*row) for row in self._db.rows(query)), None)
