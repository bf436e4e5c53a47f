"""Each topic's history and evidence. It is only ever added to."""

from sqlalchemy import insert, select

from core.ledger.database import Database
from core.ledger.schema import events
from core.model.records import Event

_MAX_RAW = 20_000
_ADD = insert(events)


class History:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, row_id: str, reading: str, *, lane: str = "", raw: str = "") -> None:
        self._db.change(_ADD, row_id=row_id, at=self._db.clock.now(), lane=lane, reading=reading, raw=raw[:_MAX_RAW])

    def of(self, row_id: str) -> list[Event]:
        query = select(events.c.at, events.c.lane, events.c.reading, events.c.raw).where(events.c.row_id == row_id)
        return [Event(*row) for row in self._db.rows(query.order_by(events.c.id))]
