"""Topics: claiming one, and every other move of its state."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, bindparam, case, false, func, select, tuple_, update

from core.ledger.database import AnyRow, Database, batches
from core.ledger.history import History
from core.ledger.schema import render_steps, topics
from core.model.content import Media, Render
from core.model.failures import LeaseLost
from core.model.records import Claim, Topic
from core.model.states import OPEN_TOPICS, TOPIC_MOVES, TopicState

MAX_PICKUPS = 3
_FIELDS = [column for column in topics.c if column.name not in ("holder", "lease_until")]
_NAMED = topics.c.row_id.in_(bindparam("row_ids"))
_UNCHANGED = tuple_(topics.c.row_id, topics.c.version).in_(bindparam("versions"))
_MARK_SHOWN = update(topics).where(_NAMED, _UNCHANGED).values(shown_in_sheet=True)


def _render(stored: dict[str, Any] | None) -> Render | None:
    if stored is None:
        return None
    files = {name: Media(**stored[name]) for name in ("media", "thumbnail", "subtitles") if stored[name]}
    return Render(**{**stored, **files, "tags": tuple(stored["tags"])})


def _cells(claim: Claim) -> dict[str, Any]:
    return {"topic": claim.topic, "file": claim.file, "fingerprint": claim.fingerprint, "lanes": claim.lanes}


def _topic(row: AnyRow) -> Topic:
    fields = dict(zip(row._fields, row, strict=True))
    fields.update(state=TopicState(row.state), render=_render(row.render))
    return Topic(**fields)


class Topics:
    def __init__(self, db: Database, history: History) -> None:
        self._db, self._history = db, history
        has_lapsed = topics.c.holder.is_not(None) & (topics.c.lease_until <= db.lease_now)
        self._columns = (
            *_FIELDS,
            (topics.c.lease_until > db.lease_now).label("leased"),
            has_lapsed.label("has_lapsed"),
        )

    def get(self, row_id: str, *, lock: bool = False) -> Topic | None:
        """With `lock`, others who would change the topic or close an intent of it wait for this transaction."""
        return next(map(_topic, self._db.rows(self._locked if lock else self._among, row_ids=[row_id])), None)

    def among(self, row_ids: Sequence[str]) -> list[Topic]:
        return [_topic(row) for batch in batches(row_ids) for row in self._db.rows(self._among, row_ids=batch)]

    @cached_property
    def _among(self) -> Any:
        return select(*self._columns).where(_NAMED)

    @cached_property
    def _locked(self) -> Any:
        return self._among.with_for_update(key_share=True)

    def active(self) -> list[Topic]:
        """Open, or changed since the sheet last showed them. Finished history is never read."""
        return [_topic(row) for row in self._db.rows(self._active)]

    @cached_property
    def _active(self) -> Any:
        return select(*self._columns).where(topics.c.state.in_(OPEN_TOPICS) | (topics.c.shown_in_sheet == false()))

    def recently_changed(self, limit: int) -> list[Topic]:
        return [_topic(row) for row in self._db.rows(self._recent, most=limit)]

    @cached_property
    def _recent(self) -> Any:
        return select(*self._columns).order_by(topics.c.changed_at.desc()).limit(bindparam("most"))

    def needed_media(self, changed_since: datetime) -> set[str]:
        """Keys of the media and paid steps of every topic that is unfinished, or finished only lately."""
        needed = topics.c.state.in_((TopicState.WAITING, *OPEN_TOPICS)) | (topics.c.changed_at >= changed_since)
        renders = [topic.render for topic in self._where(needed)]
        steps = self._db.rows(select(render_steps.c.file).join(topics).where(needed))
        keys = {media.key for r in renders if r for media in (r.media, r.thumbnail, r.subtitles) if media}
        return keys | {step.file["key"] for step in steps if step.file}

    def claim(self, claim: Claim) -> Topic | None:
        """Take a topic that is waiting, or whose holder's lease has run out. None if someone else has it."""
        now = self._db.clock.now()
        with self._db.transaction() as connection:
            cells = _cells(claim)
            new = cells | {"row_id": claim.row_id, "claimed_at": now, "changed_at": now}
            row = connection.execute(self._claim_new, new).first() or self._claim_known(claim, cells)
            if row is None:
                return None
            self._history.add(claim.row_id, "Claimed for rendering.")
            return _topic(row)

    @cached_property
    def _claim_new(self) -> Any:
        statement = self._db.upsert(topics).values(state=TopicState.RENDERING, **self._db.held)
        return statement.on_conflict_do_nothing().returning(*self._columns)

    def _claim_known(self, claim: Claim, cells: dict[str, Any]) -> AnyRow | None:
        db, waiting = self._db, topics.c.state == TopicState.WAITING
        lapsed = (topics.c.state == TopicState.RENDERING) & (topics.c.lease_until <= db.lease_now)
        free = select(topics.c.row_id).where(topics.c.row_id == claim.row_id, waiting | lapsed)
        statement = (
            update(topics)
            .where(topics.c.row_id.in_(free.with_for_update(skip_locked=True)))
            .values(
                state=TopicState.RENDERING,
                reason="",
                # A render that is already paid for is kept only while it still fits the row.
                render=case((topics.c.fingerprint == claim.fingerprint, topics.c.render)),
                claimed_at=case((waiting, db.clock.now().timestamp()), else_=topics.c.claimed_at),
                **cells | db.held | self._changed(),
            )
        )
        with db.transaction() as connection:
            return connection.execute(statement.returning(*self._columns)).first()

    def enter(self, claim: Claim) -> Topic:
        """The topic, locked and ready for intents that were not made by a hand-over."""
        now = self._db.clock.now()
        new = self._db.upsert(topics).values(
            row_id=claim.row_id, state=TopicState.WAITING, claimed_at=now, changed_at=now
        )
        self._db.change(new.values(_cells(claim)).on_conflict_do_nothing())
        return self.enter_known(claim.row_id)

    def enter_known(self, row_id: str) -> Topic:
        topic = self.get(row_id, lock=True)
        assert topic
        return topic if topic.state is TopicState.RENDERED else self.move(topic, TopicState.RENDERED)

    def fence(self, topic: Topic) -> None:
        """Renew the claim just before acting under it, or raise `LeaseLost`."""
        mine = (topics.c.row_id == topic.row_id) & (topics.c.holder == self._db.me)
        if not self._db.change(update(topics).where(mine).values(self._db.held)):
            raise LeaseLost(f"Another worker has taken over {topic.row_id}.")

    def record_render(self, topic: Topic, render: Render) -> Topic:
        values = {"render": asdict(render), "take": topic.take + 1, "pickups": 0, "failed_at": None}
        return self.move(topic, TopicState.RENDERED, "Rendered.", render.media.sha256, mine=True, **values)

    def amend_render(self, topic: Topic, **fields: Any) -> Topic:
        return self.move(topic, topic.state, render=topic.render and asdict(replace(topic.render, **fields)))

    def give_back(self, topic: Topic, why: str) -> None:
        """Back to waiting, at no cost."""
        self.move(topic, TopicState.WAITING, why, mine=True)

    def fail_pickup(self, topic: Topic, reason: str, raw: str = "", *, mine: bool = True) -> Topic:
        """Spend one of the topic's pickups. Without `mine`, it is the pickup of a holder whose lease has lapsed."""
        pickups = topic.pickups + 1
        state = TopicState.FAILED if pickups >= MAX_PICKUPS else TopicState.WAITING
        values = {"pickups": pickups, "failed_at": self._db.clock.now(), "reason": reason}
        return self.move(topic, state, f"The render failed: {reason}", raw, mine=mine, **values)

    def refund_pickups(self, row_ids: Sequence[str]) -> None:
        spent = topics.c.row_id.in_(row_ids) & (topics.c.state == TopicState.WAITING) & (topics.c.pickups > 0)
        self._db.change(update(topics).where(spent).values(pickups=topics.c.pickups - 1))

    def approve(self, row_id: str, take: int) -> bool:
        same_take = (topics.c.row_id == row_id) & (topics.c.take == take) & (topics.c.state == TopicState.RENDERED)
        return bool(self._db.change(update(topics).where(same_take).values(approved=True)))

    def mark_shown(self, shown: Sequence[Topic]) -> None:
        for batch in batches([(topic.row_id, topic.version) for topic in shown]):
            self._db.change(_MARK_SHOWN, row_ids=[row_id for row_id, _ in batch], versions=batch)

    def mark_not_shown(self, row_ids: Sequence[str]) -> None:
        """What the sheet shows for these may be a late write of ours, not an editor's word."""
        for batch in batches(row_ids):
            self._db.change(update(topics).where(topics.c.row_id.in_(batch)).values(shown_in_sheet=False))

    def count_by_state(self) -> dict[str, int]:
        return {row[0]: row[1] for row in self._db.rows(select(topics.c.state, func.count()).group_by(topics.c.state))}

    def move(
        self, topic: Topic, /, to: TopicState, reading: str = "", raw: str = "", *, mine: bool = False, **values: Any
    ) -> Topic:
        """Guarded: the topic must be as it was read and, with `mine`, held by this worker; else held by nobody."""
        assert to is topic.state or to in TOPIC_MOVES[topic.state], f"{topic.state} -> {to}"
        with self._db.transaction() as connection:
            guard = {"was_row_id": topic.row_id, "was_version": topic.version}
            values |= {"state": to, "changed_at": self._db.clock.now()}
            row = connection.execute(self._move_mine if mine else self._move_free, guard | values).first()
            if row is None:
                raise LeaseLost(f"Another worker has {topic.row_id} in hand.")
            if reading:
                self._history.add(topic.row_id, reading, raw=raw)
            return _topic(row)

    @cached_property
    def _move_mine(self) -> Any:
        return self._move_if(topics.c.holder == self._db.me)

    @cached_property
    def _move_free(self) -> Any:
        return self._move_if(topics.c.lease_until <= self._db.lease_now)

    def _move_if(self, lease: ColumnElement[bool]) -> Any:
        as_read = (topics.c.row_id == bindparam("was_row_id")) & (topics.c.version == bindparam("was_version"))
        statement = update(topics).where(as_read, lease)
        return statement.values(version=topics.c.version + 1, shown_in_sheet=False, **self._db.freed).returning(
            *self._columns
        )

    def _changed(self) -> dict[str, Any]:
        return {"version": topics.c.version + 1, "shown_in_sheet": False, "changed_at": self._db.clock.now()}

    def _where(self, condition: ColumnElement[bool]) -> list[Topic]:
        return [_topic(row) for row in self._db.rows(select(*self._columns).where(condition))]
