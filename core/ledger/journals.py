"""What the sheet held before each write that has not yet been seen to land where it was aimed."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select

from core.ledger.database import Database
from core.ledger.schema import journals

_NEWEST_FIRST = select(journals.c.token, journals.c.written_at, journals.c.body).order_by(journals.c.sequence.desc())
_NEXT = select(func.coalesce(func.max(journals.c.sequence), 0) + 1).scalar_subquery()
_ADD = insert(journals).values(sequence=_NEXT)
_DISCARD = delete(journals).where(journals.c.token == bindparam("token"))


class Journal(NamedTuple):
    token: str
    written_at: datetime
    body: bytes


class Journals:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, token: str, body: bytes) -> None:
        self._db.change(_ADD, token=token, written_at=self._db.clock.now(), body=body)

    def newest_first(self) -> list[Journal]:
        return [Journal(*row) for row in self._db.rows(_NEWEST_FIRST)]

    def discard(self, token: str) -> None:
        self._db.change(_DISCARD, token=token)
