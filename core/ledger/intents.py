"""Intents: one for each topic and destination. Every move is guarded by state and lease, and leaves evidence."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, Update, bindparam, insert, select, update

from core.ledger.database import FREED, ME, AnyRow, Database, batches
from core.ledger.releases import Releases
from core.ledger.schema import intents
from core.ledger.topics import History, Topics
from core.model.failures import LeaseLost
from core.model.lanes import Slot
from core.model.posted import Cells
from core.model.records import Intent
from core.model.states import INTENT_MOVES, OPEN_INTENTS, IntentState, IntentTrouble, TopicState, topic_state_after

UNTROUBLED: dict[str, Any] = {"reason": "", "setbacks": 0, "stalled_at": None, "not_before": None, "trouble": None}
"""The values of an intent with which nothing is wrong."""
_IS_CURRENT = intents.c.state != IntentState.SUPERSEDED


class Intents:
    def __init__(self, db: Database, history: History, topics: Topics, releases: Releases) -> None:
        self._db, self._history, self._topics, self._releases = db, history, topics, releases

    def of(self, row_ids: Sequence[str]) -> list[Intent]:
        """Return these topics' intents, except those that have been superseded."""
        query = self._db.built_once(lambda: self._select(intents.c.row_id.in_(bindparam("row_ids")), _IS_CURRENT))
        return [intent for batch in batches(row_ids) for intent in self._read(query, row_ids=batch)]

    def ever_on(self, destination: str, row_id: str | None = None) -> list[Intent]:
        """Return a destination's intents, or one row's, including those that have been superseded."""
        query = self._select(intents.c.destination == destination)
        return self._read(query.where(intents.c.row_id == row_id) if row_id else query)

    def latest_released(self, destination: str, most: int) -> list[Intent]:
        query = self._select(intents.c.state == IntentState.RELEASED, intents.c.destination == destination)
        return self._read(query.order_by(None).order_by(intents.c.changed_at.desc()).limit(most))

    def with_media(self, hashes: Sequence[str]) -> list[Intent]:
        """Return the intents that are out with one of these files, or may yet go out with one."""
        query = self._db.built_once(
            lambda: self._select(
                intents.c.state.in_((*OPEN_INTENTS, IntentState.RELEASED)),
                intents.c.media_sha256.in_(bindparam("hashes")),
            )
        )
        return [intent for batch in batches(hashes) for intent in self._read(query, hashes=batch)]

    def in_trouble(self) -> list[Intent]:
        """Return the open intents that a person should know of."""
        query = self._db.built_once(lambda: self._select(intents.c.trouble.in_(list(IntentTrouble))))
        return [intent for intent in self._read(query) if intent.is_open]

    def excuse(self, destination: str, row_ids: Sequence[str]) -> None:
        """Record that these rows stalled because of their destination, which works again."""
        stalled = (intents.c.trouble == IntentTrouble.STALLED) & (intents.c.destination == destination)
        self._db.change(update(intents).where(stalled, intents.c.row_id.in_(row_ids)).values(trouble=None))

    def owner_of(self, destination: str, remote_id: str) -> str | None:
        """Return the row whose current intent has this id. Where a link stands for the id, its link will do."""
        is_it = (intents.c.remote_id == remote_id) | (intents.c.url == remote_id.partition("?")[0])
        owners = self._read(self._select(intents.c.destination == destination, is_it, _IS_CURRENT))
        return owners[0].row_id if owners else None

    def add(self, row_id: str, destination: str, lane: str, media_sha256: str | None) -> Intent:
        """Open a pending intent, as the row's next attempt at this destination."""
        with self._db.transaction():
            self.add_attempt(row_id, destination, lane, media_sha256, 1 + len(self.ever_on(destination, row_id)))
            return self.ever_on(destination, row_id)[-1]

    def add_attempt(self, row_id: str, destination: str, lane: str, media_sha256: str | None, attempt: int) -> None:
        """Open a pending intent whose number is known. Nothing is read, since every hand-over comes this way."""
        statement = self._db.built_once(lambda: insert(intents).values(state=IntentState.PENDING).inline())
        values = {"row_id": row_id, "destination": destination, "lane": lane, "attempt": attempt}
        self._db.change(statement, media_sha256=media_sha256, changed_at=self._db.clock.now(), **values)

    def assign_media(self, intent: Intent, media_sha256: str) -> None:
        """Give its media to an intent that was opened before the render. It can't be sent, so it needs no lease."""
        is_pending = (intents.c.id == intent.id) & (intents.c.state == IntentState.PENDING)
        self._db.change(update(intents).where(is_pending).values(media_sha256=media_sha256))

    def acquire(self, intent: Intent) -> Intent | None:
        """Take the lease and read the intent afresh. One that its last holder left executing is now uncertain."""

        def take_if_free() -> Update:
            is_free = intents.c.lease_until <= self._db.lease_now
            free = select(intents.c.id).where(intents.c.id == bindparam("was_id"), is_free)
            take = update(intents).where(intents.c.id.in_(free.with_for_update(skip_locked=True)))
            return take.values(self._db.held).returning(*self._columns())

        with self._db.transaction():
            row = self._db.change_one(self._db.built_once(take_if_free), was_id=intent.id)
            if row is None:
                return None
            if row.state == IntentState.EXECUTING:
                return self.doubt(_intent(row), "sheetcast was stopped while it was sending it.")
            return _intent(row)

    def let_go(self, intent: Intent) -> None:
        statement = self._db.built_once(
            lambda: update(intents).where(intents.c.id == bindparam("was_id"), intents.c.holder == ME).values(FREED)
        )
        self._db.change(statement, was_id=intent.id)

    def fence(self, intent: Intent) -> Intent:
        """Renew the lease just before a remote change, or raise `LeaseLost`."""
        return self.amend(intent)

    def begin(self, intent: Intent, handle: str, cells: Cells, declarations: Mapping[str, Any] | None = None) -> Intent:
        """Commit the handle of a new upload or post, with the cells and declarations that go with it."""
        carried: dict[str, Any] = {"cells_sent": dict(cells), "cells_changing": {}, "declarations": declarations or {}}
        return self.move(intent, IntentState.EXECUTING, "Sending began.", handle=handle, draft_digest="", **carried)

    def resume(self, intent: Intent) -> Intent:
        """Record that an upload which broke off goes on, under the handle that it has."""
        return self.move(intent, IntentState.EXECUTING, "Sending resumed.")

    def seal(self, intent: Intent) -> Intent:
        """Record that the step which can't be taken back is about to go."""
        return self.amend(intent, "The last step of sending is about to go.", sealed_at=self._db.clock.now())

    def take_slot(self, intent: Intent, slot: Slot) -> Intent | None:
        """Take the slot and mark the intent as going out, in one transaction. Return None if the slot is filled."""
        with self._db.transaction():
            if not self._releases.take(intent, slot):
                return None
            to = IntentState.RELEASING if intent.state is IntentState.VERIFIED else intent.state
            return self.move(intent, to, f"Took the slot {slot.key}.", going_out=True)

    def step_back(self, intent: Intent) -> Intent:
        """Call off a release whose row has changed. The slot stays filled, in case a late switch lands."""
        with self._db.transaction():
            self._releases.call_off(intent)
            summary = "The release is called off, as the row has changed."
            return self.move(intent, IntentState.VERIFIED, summary, going_out=False, **UNTROUBLED)

    def doubt(self, intent: Intent, why: str, raw: str = "") -> Intent:
        return self.move(intent, IntentState.UNCERTAIN, f"The outcome is unknown. {why}", raw)

    def record_receipt(self, intent: Intent, remote_id: str, url: str, raw: str, summary: str) -> Intent:
        """Save the id even if the lease is lost. It is written once: compare the result to spot a second one."""
        if_first = self._db.built_once(
            lambda: update(intents).where(
                intents.c.id == bindparam("was_id"), intents.c.state.in_(OPEN_INTENTS), intents.c.remote_id.is_(None)
            )
        )
        read_back = self._db.built_once(lambda: self._select(intents.c.id == bindparam("id")))
        values = {"state": IntentState.SUBMITTED, "remote_id": remote_id, "url": url, **UNTROUBLED}
        with self._db.transaction():
            self._db.change(if_first, was_id=intent.id, changed_at=self._db.clock.now(), **values)
            self._history.add(intent.row_id, f"{summary} Its id is {remote_id}.", lane=intent.lane, raw=raw)
            return self._read(read_back, id=intent.id)[0]

    def start_over(self, intent: Intent, why: str, raw: str = "") -> Intent:
        """Make the intent pending again. Call this only on proof that nothing arrived, or on a person's word."""
        with self._db.transaction():
            self._releases.free(intent)
            return self.move(intent, IntentState.PENDING, why, raw, handle=None, sealed_at=None, going_out=False)

    def record_change_under_way(self, intent: Intent, cells: Cells) -> Intent:
        """Record that these cells are about to be sent, each with all that the platform may then have for it."""
        return self.amend(intent, cells_changing={**intent.cells_changing, **cells})

    def record_cells(self, intent: Intent, cells: Cells, summary: str = "", **values: Any) -> Intent:
        """Record that the platform has been given these cells, which ends any change to them that was under way."""
        changing = {cell: text for cell, text in intent.cells_changing.items() if cell not in cells}
        return self.amend(intent, summary, cells_sent={**intent.cells_sent, **cells}, cells_changing=changing, **values)

    def verify(self, intent: Intent, raw: str) -> Intent:
        return self.move(intent, IntentState.VERIFIED, "Processed and checked.", raw, **UNTROUBLED)

    def release(self, intent: Intent, url: str, at: datetime | None, metadata: Mapping[str, Any], raw: str) -> Intent:
        """Record that it is out. Without `at`, it keeps the time at which it took its slot."""
        with self._db.transaction():
            values = {"url": url or intent.url, "metadata_seen": metadata, **UNTROUBLED}
            if at:
                values["changed_at"] = at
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
        if is_in_doubt or trouble is None:
            trouble = intent.trouble
        summary = reason if reason != intent.reason else ""
        return self.amend(intent, summary, raw, reason=reason, trouble=trouble, not_before=not_before, **values)

    def close(self, intent: Intent, to: IntentState, summary: str, raw: str = "", **values: Any) -> Intent:
        """End an intent, which may finish its topic too."""
        with self._db.transaction():
            self._topics.get(intent.row_id, lock=True)
            closed = self.move(intent, to, summary, raw, **values)
            self.settle_topic(intent.row_id)
            return closed

    def settle_topic(self, row_id: str) -> None:
        """Let a handed-over topic follow its intents."""
        topic = self._topics.get(row_id, lock=True)
        if topic and topic.state is TopicState.RENDERED:
            to = topic_state_after({intent.state for intent in self.of([row_id])}, has_render=bool(topic.render))
            if to is not topic.state:
                self._topics.move(topic, to)

    def amend(self, intent: Intent, summary: str = "", raw: str = "", **values: Any) -> Intent:
        return self.move(intent, intent.state, summary, raw, **values)

    def move(self, intent: Intent, to: IntentState, summary: str, raw: str = "", **values: Any) -> Intent:
        """Change an intent and renew its lease, or raise `LeaseLost`. A `summary` goes into the topic's history."""
        assert to is intent.state or to in INTENT_MOVES[intent.state], f"{intent.state} -> {to}"
        values |= {"was_id": intent.id, "was_state": intent.state, "state": to}
        if to is IntentState.SUPERSEDED:
            values["retired_as"] = intent.attempt
        if to not in OPEN_INTENTS:
            values["trouble"] = None
        if to is not intent.state:
            values.setdefault("changed_at", self._db.clock.now())
        with self._db.transaction():
            row = self._db.change_one(self._guarded_move(), **values)
            if row is None:
                raise LeaseLost(f"Another worker has {intent.row_id} in hand on {intent.lane}.")
            if summary:
                self._history.add(intent.row_id, summary, lane=intent.lane, raw=raw)
            return _intent(row)

    def _guarded_move(self) -> Update:
        """Return the statement that changes an intent only if this worker holds it, in the state that it last saw."""
        return self._db.built_once(
            lambda: (
                update(intents)
                .where(intents.c.id == bindparam("was_id"), intents.c.state == bindparam("was_state"))
                .where(intents.c.holder == ME)
                .values(self._db.held)
                .returning(*self._columns())
            )
        )

    def _read(self, query: Select[Any], **parameters: object) -> list[Intent]:
        return [_intent(row) for row in self._db.rows(query, **parameters)]

    def _select(self, *conditions: ColumnElement[bool]) -> Select[Any]:
        return select(*self._columns()).where(*conditions).order_by(intents.c.id)

    def _columns(self) -> list[Any]:
        """Return the columns from which an `Intent` is made."""
        stored = [column for column in intents.c if column.name not in ("retired_as", *FREED)]
        return [*stored, (intents.c.lease_until > self._db.lease_now).label("leased")]


def _intent(row: AnyRow) -> Intent:
    fields = dict(zip(row._fields, row, strict=True))
    fields.update(state=IntentState(row.state), trouble=IntentTrouble(row.trouble) if row.trouble else None)
    return Intent(**fields)
