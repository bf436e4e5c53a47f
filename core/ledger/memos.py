"""Small facts that outlive a pass: the binding, the pause switch, how far the bot has read."""

from dataclasses import asdict
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import bindparam, delete, select

from core.ledger.database import Database
from core.ledger.schema import memos
from core.model.records import Binding

_GET = select(memos.c.value).where(memos.c.key == bindparam("key"))


class Memos:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str, default: Any = None) -> Any:
        return next((row[0] for row in self._db.rows(_GET, key=key)), default)

    def put(self, key: str, value: object) -> None:
        self._db.change(self._put, key=key, value=value)

    def lock(self, key: str) -> None:
        """Inside a transaction: others who lock this key wait for it to end."""
        with self._db.transaction() as connection:
            self._db.one_at_a_time(connection, key)

    def forget(self, key: str) -> None:
        self._db.change(delete(memos).where(memos.c.key == key))

    def moment(self, key: str) -> datetime | None:
        return datetime.fromisoformat(text) if (text := self.get(key)) else None

    def put_moment(self, key: str, moment: datetime) -> None:
        self.put(key, moment.isoformat())

    def binding(self) -> Binding | None:
        return Binding(**stored) if (stored := self.get("binding")) else None

    def bind(self, binding: Binding) -> None:
        self.put("binding", asdict(binding))

    def is_paused(self) -> bool:
        return bool(self.get("paused"))

    def set_paused(self, paused: bool) -> None:
        self.put("paused", paused)

    @cached_property
    def _put(self) -> Any:
        new = self._db.upsert(memos)
        return new.on_conflict_do_update(index_elements=["key"], set_={"value": new.excluded.value})
