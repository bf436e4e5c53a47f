"""Small facts that outlive a pass. Each is declared with its type, beside the code that uses it."""

from datetime import datetime
from functools import cached_property
from typing import Any, Generic, TypeVar, get_args

from pydantic import TypeAdapter
from sqlalchemy import bindparam, delete, select

from core.ledger.database import Database
from core.ledger.schema import memos
from core.model.lanes import LaneWork, Pause
from core.model.records import Binding

T = TypeVar("T")
_GET = select(memos.c.value).where(memos.c.key == bindparam("key"))


class Memo(Generic[T]):
    """`Memo[int]("name", 0)`. A name with `{}` in it stands for one memo for each subject."""

    __orig_class__: Any

    def __init__(self, name: str, default: T) -> None:
        self.name, self.default = name, default

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(get_args(self.__orig_class__)[0])

    def load(self, stored: object) -> T:
        return self._adapter.validate_python(stored)

    def dump(self, value: T) -> Any:
        return self._adapter.dump_python(value, mode="json")


Moment = Memo[datetime | None]
BINDING = Memo[Binding | None]("binding", None)
SET_UP_AT = Moment("set up", None)
"""When this ledger was first bound to its sheet, by `setup` or by `rebuild`."""
PAUSES = Memo[list[Pause]]("pauses", [])
AGENDA = Memo[dict[str, LaneWork]]("agenda", {})


class Memos:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, memo: Memo[T], subject: object = "") -> T:
        return next((memo.load(row[0]) for row in self._db.rows(_GET, key=memo.name.format(subject))), memo.default)

    def past(self, memo: Moment, subject: object = "") -> datetime | None:
        """When something last happened. A time to come was noted by a clock that was ahead, and says nothing."""
        moment = self.get(memo, subject)
        return moment if moment and moment <= self._db.clock.now() else None

    def put(self, memo: Memo[T], value: T, subject: object = "") -> None:
        self._db.change(self._put, key=memo.name.format(subject), value=memo.dump(value))

    def update(self, memo: Memo[T], value: T, subject: object = "") -> None:
        """For what seldom changes, since a write costs a commit."""
        if self.get(memo, subject) != value:
            self.put(memo, value, subject)

    def lock(self, memo: Memo[T], subject: object = "") -> None:
        """Inside a transaction: others who lock this memo wait for it to end."""
        with self._db.transaction() as connection:
            self._db.one_at_a_time(connection, memo.name.format(subject))

    def forget(self, memo: Memo[T], subject: object = "") -> None:
        self._db.change(delete(memos).where(memos.c.key == memo.name.format(subject)))

    def binding(self) -> Binding | None:
        return self.get(BINDING)

    def ledger_id(self) -> str:
        """A rebuild gives it a new one. Empty before the sheet is set up."""
        return binding.ledger if (binding := self.binding()) else ""

    def pauses(self) -> list[Pause]:
        """Those in force."""
        return [pause for pause in self.get(PAUSES) if pause.until is None or self._db.clock.now() < pause.until]

    @cached_property
    def _put(self) -> Any:
        new = self._db.upsert(memos)
        return new.on_conflict_do_update(index_elements=["key"], set_={"value": new.excluded.value})
