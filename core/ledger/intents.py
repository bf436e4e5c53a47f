"""Intents: one for each topic and destination. Every move is guarded by state and lease, and leaves evidence."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, bindparam, insert, select, update

from core.ledger.database import AnyRow, Database, batches
from core.ledger.history import History
from core.ledger.releases import Releases
from core.ledger.schema import intents
from core.ledger.topics import Topics
from core.model.failures import LeaseLost
from core.model.lanes import Slot
from core.model.posted import Cells
from core.model.records import Intent
from core.model.states import INTENT_MOVES, OPEN_INTENTS, IntentState, IntentTrouble, TopicState, topic_state_after

_FIELDS = [column for column in intents.c if column.name not in ("retired_as", "holder", "lease_until")]
UNTROUBLED: dict[str, Any] = {"reason": "", "setbacks": 0, "stalled_at": None, "not_before": None, "trouble": None}
_WITHOUT_ID = intents.c.state.in_(OPEN_INTENTS) & intents.c.remote_id.is_(None)
_CURRENT = intents.c.state != IntentState.SUPERSEDED
_THIS = intents.c.id == bindparam("was_id")
_ADD = insert(intents).values(state=IntentState.PENDING).inline()


def _intent(row: AnyRow) -> Intent:
    fields = dict(zip(row._fields, row, strict=True))
    fields.update(state=IntentState(row.state), trouble=row.trouble and IntentTrouble(row.trouble))
    return Intent(**fields)


class Intents:
    def __init__(self, db: Database, history: History, topics: Topics, releases: Releases) -> None:
        self._db, self._history, self._topics, self._releases = db, history, topics, releases
        self._columns = (*_FIELDS, (intents.c.lease_until > db.lease_now).label("leased"))

    def of(self, row_ids: Sequence[str]) -> list[Intent]:
        """The current intents of these topics."""
        return [_intent(row) for batch in batches(row_ids) for row in self._db.rows(self._of, row_ids=batch)]

    @cached_property
    def _of(self) -> Any:
        return self._select(intents.c.row_id.in_(bindparam("row_ids")), _CURRENT)

    def ever_on(self, destination: str, row_id: str | None = None) -> list[Intent]:
        """Superseded ones included."""
        return self._where(intents.c.destination == destination, *([intents.c.row_id == row_id] if row_id else []))

    def latest_released(self, destination: str, most: int) -> list[Intent]:
        query = self._select(intents.c.state == IntentState.RELEASED, intents.c.destination == destination)
        newest_first = query.order_by(None).order_by(intents.c.changed_at.desc())
        return [_intent(row) for row in self._db.rows(newest_first.limit(most))]

    def with_media(self, hashes: Sequence[str]) -> list[Intent]:
        """Those that are out with one of these files, or may yet go out."""
        live = intents.c.state.in_((*OPEN_INTENTS, IntentState.RELEASED))
        return [intent for batch in batches(hashes) for intent in self._where(live, intents.c.media_sha256.in_(batch))]

    def in_trouble(self) -> list[Intent]:
        """Return the open intents that a person should know of."""
        return [intent for intent in self._where(intents.c.trouble.in_(list(IntentTrouble))) if intent.is_open]

    def excuse(self, destination: str, row_ids: Sequence[str]) -> None:
        """Record that these rows stalled because of their destination, which works again."""
        stalled = (intents.c.trouble == IntentTrouble.STALLED) & (intents.c.destination == destination)
        self._db.change(update(intents).where(stalled, intents.c.row_id.in_(row_ids)).values(trouble=None))

    def owner_of(self, destination: str, remote_id: str) -> str | None:
        """The row whose current intent has this id. Where a link stands for the id, its link will do."""
        is_it = (intents.c.remote_id == remote_id) | (intents.c.url == remote_id.partition("?")[0])
        owners = self._where(intents.c.destination == destination, is_it, _CURRENT)
        return owners[0].row_id if owners else None

    def add_first(self, row_id: str, destination: str, lane: str, media_sha256: str | None) -> None:
        """For a topic that has had none. Nothing is looked up or read back, as this is every hand-over's path."""
        self._insert(row_id, destination, lane, media_sha256, attempt=1)

    def add(self, row_id: str, destination: str, lane: str, media_sha256: str | None) -> Intent:
        """A new pending intent, as the next attempt."""
        with self._db.transaction():
            self._insert(row_id, destination, lane, media_sha256, attempt=1 + len(self.ever_on(destination, row_id)))
            return self.ever_on(destination, row_id)[-1]

    def _insert(self, row_id: str, destination: str, lane: str, media_sha256: str | None, *, attempt: int) -> None:
        values = {"row_id": row_id, "destination": destination, "lane": lane, "attempt": attempt}
        self._db.change(_ADD, media_sha256=media_sha256, changed_at=self._db.clock.now(), **values)

    def assign_media(self, intent: Intent, media_sha256: str) -> None:
        """For one that was opened before its topic had a render. Nothing can be sent for it, so no lease is needed."""
        pending = (intents.c.id == intent.id) & (intents.c.state == IntentState.PENDING)
        self._db.change(update(intents).where(pending).values(media_sha256=media_sha256))

    def acquire(self, intent: Intent) -> Intent | None:
        """Take the lease and read the intent afresh. One that its last holder left executing is now uncertain."""
        with self._db.transaction() as connection:
            row = connection.execute(self._acquire, {"was_id": intent.id}).first()
            if row is None:
                return None
            if row.state == IntentState.EXECUTING:
                return self.doubt(_intent(row), "sheetcast was stopped while it was sending it.")
            return _intent(row)

    @cached_property
    def _acquire(self) -> Any:
        free = select(intents.c.id).where(_THIS, intents.c.lease_until <= self._db.lease_now)
        take = update(intents).where(intents.c.id.in_(free.with_for_update(skip_locked=True)))
        return take.values(self._db.held).returning(*self._columns)

    def let_go(self, intent: Intent) -> None:
        self._db.change(self._let_go, was_id=intent.id)

    @cached_property
    def _let_go(self) -> Any:
        return update(intents).where(_THIS, intents.c.holder == self._db.me).values(self._db.freed)

    def fence(self, intent: Intent) -> Intent:
        """Renew the lease just before a remote change, or raise `LeaseLost`."""
        return self.amend(intent)

    def begin(self, intent: Intent, handle: str, carried: Cells | Mapping[str, str]) -> Intent:
        """`carried` are the cells that go with it."""
        reading = "Sending began." if intent.state is IntentState.PENDING else "Sending resumed."
        return self.move(intent, IntentState.EXECUTING, reading, handle=handle, steps=dict(carried))

    def seal(self, intent: Intent) -> Intent:
        return self.amend(intent, "The last step of sending is about to go.", sealed_at=self._db.clock.now())

    def take_slot(self, intent: Intent, slot: Slot) -> Intent | None:
        """Check the stamps, take the slot and mark the intent as going out, all or nothing. None if it is filled."""
        with self._db.transaction():
            if not self._releases.take(intent, slot):
                return None
            to = IntentState.RELEASING if intent.state is IntentState.VERIFIED else intent.state
            return self.move(intent, to, f"Took the slot {slot.key}.", going_out=True)

    def step_back(self, intent: Intent) -> Intent:
        """The row changed before the switch went through. The slot stays filled, in case a late switch lands."""
        with self._db.transaction():
            self._releases.detach(intent)
            reading = "The release is called off, as the row has changed."
            return self.move(intent, IntentState.VERIFIED, reading, going_out=False, **UNTROUBLED)

    def doubt(self, intent: Intent, why: str, raw: str = "") -> Intent:
        return self.move(intent, IntentState.UNCERTAIN, f"The outcome is unknown. {why}", raw)

    def record_receipt(self, intent: Intent, remote_id: str, url: str, raw: str, reading: str) -> Intent:
        """Save the id even if the lease is lost. It is written once: compare the result to spot a second one."""
        first = update(intents).where(intents.c.id == intent.id, _WITHOUT_ID)
        values = {"state": IntentState.SUBMITTED, "remote_id": remote_id, "url": url, **UNTROUBLED}
        with self._db.transaction():
            self._db.change(first.values(changed_at=self._db.clock.now(), **values))
            self._history.add(intent.row_id, f"{reading} Its id is {remote_id}.", lane=intent.lane, raw=raw)
            return self._where(intents.c.id == intent.id)[0]

    def start_over(self, intent: Intent, why: str, raw: str = "") -> Intent:
        """Only for a proven non-event, or on a person's word."""
        with self._db.transaction():
            self._releases.free(intent)
            return self.move(intent, IntentState.PENDING, why, raw, handle=None, sealed_at=None, going_out=False)

    def record_cells(self, intent: Intent, cells: Cells, reading: str = "", **values: Any) -> Intent:
        """The platform has been given these."""
        return self.amend(
            intent, reading, steps={**intent.steps, **{cell.value: cells[cell] for cell in cells}}, **values
        )

    def verify(self, intent: Intent, raw: str) -> Intent:
        return self.move(intent, IntentState.VERIFIED, "Processed and checked.", raw, **UNTROUBLED)

    def release(self, intent: Intent, url: str, at: datetime | None, sent: Mapping[str, Any], raw: str) -> Intent:
        with self._db.transaction():
            values = {"url": url or intent.url, "sent": sent, **UNTROUBLED}
            values |= {"changed_at": at} if at else {}
            released = self.close(intent, IntentState.RELEASED, "Released.", raw, **values)
            if at:
                self._releases.confirm(intent, at)
            return released

    def set_back(
        self,
        intent: Intent,
        reason: str,
        raw: str = "",
        *,
        trouble: IntentTrouble | None = None,
        not_before: datetime | None = None,
    ) -> Intent:
        """Record that it could not go on this time. The same reason is kept as evidence once, not on every pass."""
        values = {"setbacks": intent.setbacks + 1, "stalled_at": intent.stalled_at or self._db.clock.now()}
        # While a doubt is open it is the greater trouble, whatever else goes wrong.
        is_in_doubt = intent.state is IntentState.UNCERTAIN and intent.trouble is IntentTrouble.UNCERTAIN
        trouble = intent.trouble if is_in_doubt else trouble or intent.trouble
        reading = reason if reason != intent.reason else ""
        return self.amend(intent, reading, raw, reason=reason, trouble=trouble, not_before=not_before, **values)

    def close(self, intent: Intent, to: IntentState, reading: str, raw: str = "", **values: Any) -> Intent:
        """A move that may finish the topic too."""
        with self._db.transaction():
            self._topics.get(intent.row_id, lock=True)
            closed = self.move(intent, to, reading, raw, **values)
            self.settle_topic(intent.row_id)
            return closed

    def settle_topic(self, row_id: str) -> None:
        """Let a handed-over topic follow its intents."""
        topic = self._topics.get(row_id, lock=True)
        if topic and topic.state is TopicState.RENDERED:
            to = topic_state_after({intent.state for intent in self.of([row_id])}, has_render=bool(topic.render))
            if to is not topic.state:
                self._topics.move(topic, to)

    def amend(self, intent: Intent, reading: str = "", raw: str = "", **values: Any) -> Intent:
        return self.move(intent, intent.state, reading, raw, **values)

    def move(self, intent: Intent, to: IntentState, reading: str, raw: str = "", **values: Any) -> Intent:
        """Guarded: this worker must hold the intent, in the state that it last saw."""
        assert to is intent.state or to in INTENT_MOVES[intent.state], f"{intent.state} -> {to}"
        values |= {"was_id": intent.id, "was_state": intent.state, "state": to}
        if to is IntentState.SUPERSEDED:
            values["retired_as"] = intent.attempt
        if to not in OPEN_INTENTS:
            values["trouble"] = None
        if to is not intent.state:
            values.setdefault("changed_at", self._db.clock.now())
        with self._db.transaction() as connection:
            row = connection.execute(self._move, values).first()
            if row is None:
                raise LeaseLost(f"Another worker has {intent.row_id} in hand on {intent.lane}.")
            if reading:
                self._history.add(intent.row_id, reading, lane=intent.lane, raw=raw)
            return _intent(row)

    @cached_property
    def _move(self) -> Any:
        as_seen = _THIS & (intents.c.state == bindparam("was_state"))
        mine = intents.c.holder == self._db.me
        return update(intents).where(as_seen, mine).values(self._db.held).returning(*self._columns)

    def _where(self, *conditions: ColumnElement[bool]) -> list[Intent]:
        return [_intent(row) for row in self._db.rows(self._select(*conditions))]

    def _select(self, *conditions: ColumnElement[bool]) -> Any:
        return select(*self._columns).where(*conditions).order_by(intents.c.id)
