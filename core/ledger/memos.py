"""What outlives a pass and belongs to no topic: small facts called memos, and the journal of writes to the sheet."""

from datetime import datetime
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar, get_args

from pydantic import TypeAdapter
from sqlalchemy import bindparam, delete, func, insert, select

from core.ledger.database import Database
from core.ledger.schema import journals, memos
from core.model.lanes import LaneWork, Pause
from core.model.records import Binding

T = TypeVar("T")


class Memo(Generic[T]):
    """The name, type and default of a small fact, declared beside the code that uses it: `Memo[int]("tries", 0)`.

    A name with `{}` in it stands for one memo for each subject.
    """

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
        query = self._db.built_once(lambda: select(memos.c.value).where(memos.c.key == bindparam("key")))
        rows = self._db.rows(query, key=memo.name.format(subject))
        return memo.load(rows[0].value) if rows else memo.default

    def past(self, memo: Moment, subject: object = "") -> datetime | None:
        """Return when something last happened. A time to come was noted by a wrong clock, and counts as none."""
        moment = self.get(memo, subject)
        return moment if moment and moment <= self._db.clock.now() else None

    def put(self, memo: Memo[T], value: T, subject: object = "") -> None:
        def insert_or_replace() -> Any:
            new = self._db.upsert(memos)
            return new.on_conflict_do_update(index_elements=["key"], set_={"value": new.excluded.value})

        self._db.change(self._db.built_once(insert_or_replace), key=memo.name.format(subject), value=memo.dump(value))

    def update(self, memo: Memo[T], value: T, subject: object = "") -> None:
        """Store the value only if it has changed, since a write costs a commit."""
        if self.get(memo, subject) != value:
            self.put(memo, value, subject)

    def lock(self, memo: Memo[T], subject: object = "") -> None:
        """Make others who lock this memo wait until the caller's transaction ends."""
        with self._db.transaction() as connection:
            self._db.one_at_a_time(connection, memo.name.format(subject))

    def forget(self, memo: Memo[T], subject: object = "") -> None:
        statement = self._db.built_once(lambda: delete(memos).where(memos.c.key == bindparam("name")))
        self._db.change(statement, name=memo.name.format(subject))

    def binding(self) -> Binding | None:
        return self.get(BINDING)

    def ledger_id(self) -> str:
        """Return the ledger's id, which a rebuild changes. It is empty before the sheet is set up."""
        return binding.ledger if (binding := self.binding()) else ""

    def pauses(self) -> list[Pause]:
        """Return the pauses that have not yet ended, planned ones included."""
        return [pause for pause in self.get(PAUSES) if pause.until is None or self._db.clock.now() < pause.until]

    def is_anything_paused(self) -> bool:
        return any(pause.covers(self._db.clock.now()) for pause in self.get(PAUSES))


class JournalEntry(NamedTuple):
    token: str
    written_at: datetime
    body: bytes


class Journals:
    """What the sheet held before each write that has not yet been seen to land where it was aimed."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, token: str, body: bytes) -> None:
        statement = self._db.built_once(
            lambda: insert(journals).values(
                sequence=select(func.coalesce(func.max(journals.c.sequence), 0) + 1).scalar_subquery()
            )
        )
        self._db.change(statement, token=token, written_at=self._db.clock.now(), body=body)

    def newest_first(self) -> list[JournalEntry]:
        query = self._db.built_once(
            lambda: select(journals.c.token, journals.c.written_at, journals.c.body).order_by(
                journals.c.sequence.desc()
            )
        )
        return [JournalEntry(*row) for row in self._db.rows(query)]

    def discard(self, token: str) -> None:
        statement = self._db.built_once(lambda: delete(journals).where(journals.c.token == bindparam("token")))
        self._db.change(statement, token=token)
