"""Topics: claiming one, every other move of its state, and its history."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Select, Update, bindparam, case, false, func, insert, select, tuple_, update

from core.ledger.database import FREED, ME, AnyRow, Database, batches
from core.ledger.schema import events, render_steps, topics
from core.model.content import Media, Render
from core.model.failures import LeaseLost
from core.model.records import BackCatalogue, Claim, Event, Topic
from core.model.states import OPEN_TOPICS, TOPIC_MOVES, TopicState

MAX_PICKUPS = 3
_LONGEST_RAW_REPLY = 20_000


class History:
    """What has happened to each topic, with the replies that show it. Nothing is ever changed or removed."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, row_id: str, summary: str, *, lane: str = "", raw: str = "") -> None:
        event = {"at": self._db.clock.now(), "lane": lane, "summary": summary, "raw": raw[:_LONGEST_RAW_REPLY]}
        self._db.change(self._db.built_once(lambda: insert(events)), row_id=row_id, **event)

    def of(self, row_id: str) -> list[Event]:
        query = select(events.c.at, events.c.lane, events.c.summary, events.c.raw).where(events.c.row_id == row_id)
        return [Event(*row) for row in self._db.rows(query.order_by(events.c.id))]


class Topics:
    def __init__(self, db: Database, history: History) -> None:
        self._db, self._history = db, history

    def get(self, row_id: str, *, lock: bool = False) -> Topic | None:
        """Return the topic. With `lock`, others who would change it or close an intent wait for this transaction."""
        if not lock:
            return next(iter(self.among([row_id])), None)
        query = self._db.built_once(
            lambda: self._select().where(topics.c.row_id == bindparam("row_id")).with_for_update(key_share=True)
        )
        return next(map(_topic, self._db.rows(query, row_id=row_id)), None)

    def among(self, row_ids: Sequence[str]) -> list[Topic]:
        query = self._db.built_once(lambda: self._select().where(topics.c.row_id.in_(bindparam("row_ids"))))
        return [_topic(row) for batch in batches(row_ids) for row in self._db.rows(query, row_ids=batch)]

    def active(self) -> list[Topic]:
        """Return the topics that are open, or have changed since the sheet last showed them."""
        query = self._db.built_once(
            lambda: self._select().where(topics.c.state.in_(OPEN_TOPICS) | (topics.c.shown_in_sheet == false()))
        )
        return [_topic(row) for row in self._db.rows(query)]

    def recently_changed(self, limit: int) -> list[Topic]:
        query = self._db.built_once(
            lambda: self._select().order_by(topics.c.changed_at.desc()).limit(bindparam("most"))
        )
        return [_topic(row) for row in self._db.rows(query, most=limit)]

    def count_by_state(self) -> dict[str, int]:
        query = select(topics.c.state, func.count()).group_by(topics.c.state)
        return {row[0]: row[1] for row in self._db.rows(query)}

    def needed_media(self, changed_since: datetime) -> set[str]:
        """Return the keys of the media and paid steps of every topic that is unfinished, or finished only lately."""

        def queries() -> tuple[Select[Any], Select[Any]]:
            is_unfinished = topics.c.state.in_((TopicState.WAITING, *OPEN_TOPICS))
            is_needed = is_unfinished | (topics.c.changed_at >= bindparam("since"))
            return select(topics.c.render).where(is_needed), select(render_steps.c.file).join(topics).where(is_needed)

        of_renders, of_steps = self._db.built_once(queries)
        renders = filter(None, (_render(row.render) for row in self._db.rows(of_renders, since=changed_since)))
        files = (media for render in renders for media in (render.media, render.thumbnail, render.subtitles))
        steps = self._db.rows(of_steps, since=changed_since)
        return {media.key for media in files if media} | {step.file["key"] for step in steps if step.file}

    def claim(self, claim: Claim) -> Topic | None:
        """Take a topic that is new or waiting, or whose holder's lease has run out. Return None if someone has it."""
        with self._db.transaction():
            row = self._claim_new(claim) or self._claim_known(claim)
            if row is None:
                return None
            self._history.add(claim.row_id, "Claimed for rendering.")
            return _topic(row)

    def _claim_new(self, claim: Claim) -> AnyRow | None:
        statement = self._db.built_once(
            lambda: (
                self._db.upsert(topics)
                .values(state=TopicState.RENDERING, **self._db.held)
                .on_conflict_do_nothing()
                .returning(*self._columns())
            )
        )
        now = self._db.clock.now()
        return self._db.change_one(statement, row_id=claim.row_id, claimed_at=now, changed_at=now, **_cells(claim))

    def _claim_known(self, claim: Claim) -> AnyRow | None:
        now, is_waiting = self._db.clock.now(), topics.c.state == TopicState.WAITING
        has_lapsed = (topics.c.state == TopicState.RENDERING) & (topics.c.lease_until <= self._db.lease_now)
        free = select(topics.c.row_id).where(topics.c.row_id == claim.row_id, is_waiting | has_lapsed)
        statement = (
            update(topics)
            .where(topics.c.row_id.in_(free.with_for_update(skip_locked=True)))
            .values(
                state=TopicState.RENDERING,
                reason="",
                # A render that is already paid for is kept only while it still fits the row.
                render=case((topics.c.fingerprint == claim.fingerprint, topics.c.render)),
                claimed_at=case((is_waiting, now.timestamp()), else_=topics.c.claimed_at),
                version=topics.c.version + 1,
                shown_in_sheet=False,
                changed_at=now,
                **_cells(claim),
                **self._db.held,
            )
        )
        return self._db.change_one(statement.returning(*self._columns()))

    def enter(self, claim: Claim) -> Topic:
        """Return the row's topic as `enter_known` does, and first make one if there is none."""
        now = self._db.clock.now()
        new = {"row_id": claim.row_id, "state": TopicState.WAITING, "claimed_at": now, "changed_at": now}
        self._db.change(self._db.upsert(topics).values(new | _cells(claim)).on_conflict_do_nothing())
        return self.enter_known(claim.row_id)

    def enter_known(self, row_id: str) -> Topic:
        """Lock the topic, and put it in the state in which it follows its intents."""
        topic = self.get(row_id, lock=True)
        assert topic
        return topic if topic.state is TopicState.RENDERED else self.move(topic, TopicState.RENDERED)

    def fence(self, topic: Topic) -> None:
        """Renew the claim just before acting under it, or raise `LeaseLost`."""
        statement = self._db.built_once(
            lambda: (
                update(topics).where(topics.c.row_id == bindparam("id"), topics.c.holder == ME).values(self._db.held)
            )
        )
        if not self._db.change(statement, id=topic.row_id):
            raise LeaseLost(f"Another worker has taken over {topic.row_id}.")

    def record_render(self, topic: Topic, render: Render) -> Topic:
        values = {"render": asdict(render), "take": topic.take + 1, "pickups": 0, "failed_at": None}
        return self.move(topic, TopicState.RENDERED, "Rendered.", render.media.sha256, mine=True, **values)

    def reopen_for(self, topic: Topic, row: Claim, added: Sequence[str], render: Render | None) -> Topic:
        """Put a topic that has gone out on its way again, to these destinations alone."""
        now = self._db.clock.now()
        first = topic.back_catalogue or BackCatalogue((), now, list(topic.lanes), topic.file, topic.render)
        still_wanted = [destination for destination in first.destinations if destination in row.lanes]
        stored = asdict(first) | {"destinations": [*still_wanted, *added], "asked_at": now.isoformat()}
        values: dict[str, Any] = {"back_catalogue": stored, "render": asdict(render) if render else None}
        summary = f"An editor asked for it to go out on {', '.join(row.lanes[each] for each in added)} too."
        return self.move(topic, TopicState.RENDERED, summary, **_cells(row), **values)

    def amend_render(self, topic: Topic, **fields: Any) -> Topic:
        render = asdict(replace(topic.render, **fields)) if topic.render else None
        return self.move(topic, topic.state, render=render)

    def give_back(self, topic: Topic, why: str) -> None:
        """Let a claimed topic wait again, without spending one of its pickups."""
        self.move(topic, TopicState.WAITING, why, mine=True)

    def hold_for_correction(self, topic: Topic, reason: str) -> None:
        """Let a claimed topic wait until its row changes or says redo, without spending one of its pickups."""
        self.move(topic, TopicState.WAITING, f"Held: {reason}", mine=True, failed_at=None, reason=reason)

    def fail_pickup(self, topic: Topic, reason: str, raw: str = "", *, mine: bool = True) -> Topic:
        """Spend one of the topic's pickups. Without `mine`, it is the pickup of a holder whose lease has lapsed."""
        pickups = topic.pickups + 1
        state = TopicState.FAILED if pickups >= MAX_PICKUPS else TopicState.WAITING
        values = {"pickups": pickups, "failed_at": self._db.clock.now(), "reason": reason}
        return self.move(topic, state, f"The render failed: {reason}", raw, mine=mine, **values)

    def refund_pickups(self, row_ids: Sequence[str]) -> None:
        has_spent_one = topics.c.row_id.in_(row_ids) & (topics.c.state == TopicState.WAITING) & (topics.c.pickups > 0)
        self._db.change(update(topics).where(has_spent_one).values(pickups=topics.c.pickups - 1))

    def approve(self, row_id: str, take: int) -> bool:
        """Approve this take, and return whether it is still the topic's."""
        same_take = (topics.c.row_id == row_id) & (topics.c.take == take) & (topics.c.state == TopicState.RENDERED)
        return bool(self._db.change(update(topics).where(same_take).values(approved=True)))

    def give_feedback(self, topic: Topic, feedback: str) -> None:
        """Keep an editor's words for the topic's next redo, unless that redo has already been made."""
        before_the_redo = (topics.c.row_id == topic.row_id) & (topics.c.redos == topic.redos)
        self._db.change(update(topics).where(before_the_redo).values(next_feedback=feedback))

    def mark_shown(self, shown: Sequence[Topic]) -> None:
        """Record that the sheet shows these topics, each unless it has changed since it was read."""
        statement = self._db.built_once(
            lambda: (
                update(topics)
                .where(topics.c.row_id.in_(bindparam("row_ids")))
                .where(tuple_(topics.c.row_id, topics.c.version).in_(bindparam("versions")))
                .values(shown_in_sheet=True)
            )
        )
        for batch in batches([(topic.row_id, topic.version) for topic in shown]):
            self._db.change(statement, row_ids=[row_id for row_id, _ in batch], versions=batch)

    def mark_not_shown(self, row_ids: Sequence[str]) -> None:
        """Have these topics written into the sheet again, whatever their rows say now."""
        for batch in batches(row_ids):
            self._db.change(update(topics).where(topics.c.row_id.in_(batch)).values(shown_in_sheet=False))

    def move(
        self, topic: Topic, /, to: TopicState, summary: str = "", raw: str = "", *, mine: bool = False, **values: Any
    ) -> Topic:
        """Change a topic and free its lease, or raise `LeaseLost`.

        The topic must be as it was read. With `mine` this worker must hold it, and otherwise nobody may.
        """
        assert to is topic.state or to in TOPIC_MOVES[topic.state], f"{topic.state} -> {to}"

        def if_as_read() -> Update:
            return (
                update(topics)
                .where(topics.c.row_id == bindparam("was_row_id"), topics.c.version == bindparam("was_version"))
                .values(version=topics.c.version + 1, shown_in_sheet=False, **FREED)
                .returning(*self._columns())
            )

        if mine:
            statement = self._db.built_once(lambda: if_as_read().where(topics.c.holder == ME))
        else:
            statement = self._db.built_once(lambda: if_as_read().where(topics.c.lease_until <= self._db.lease_now))
        with self._db.transaction():
            values |= {"state": to, "changed_at": self._db.clock.now()}
            row = self._db.change_one(statement, was_row_id=topic.row_id, was_version=topic.version, **values)
            if row is None:
                raise LeaseLost(f"Another worker has {topic.row_id} in hand.")
            if summary:
                self._history.add(topic.row_id, summary, raw=raw)
            return _topic(row)

    def _select(self) -> Select[Any]:
        return select(*self._columns())

    def _columns(self) -> list[Any]:
        """Return the columns from which a `Topic` is made."""
        stored = [column for column in topics.c if column.name not in FREED]
        is_leased = topics.c.lease_until > self._db.lease_now
        has_lapsed = topics.c.holder.is_not(None) & (topics.c.lease_until <= self._db.lease_now)
        return [*stored, is_leased.label("leased"), has_lapsed.label("has_lapsed")]


def _topic(row: AnyRow) -> Topic:
    fields = dict(zip(row._fields, row, strict=True))
    fields.update(state=TopicState(row.state), render=_render(row.render))
    fields.update(back_catalogue=_back_catalogue(row.back_catalogue))
    return Topic(**fields)


def _render(stored: dict[str, Any] | None) -> Render | None:
    if stored is None:
        return None
    files = {name: Media(**stored[name]) for name in ("media", "thumbnail", "subtitles") if stored[name]}
    return Render(**{**stored, **files, "tags": tuple(stored["tags"]), "chapters": tuple(stored.get("chapters", ()))})


def _back_catalogue(stored: dict[str, Any] | None) -> BackCatalogue | None:
    if stored is None:
        return None
    asked_at, first_render = datetime.fromisoformat(stored["asked_at"]), _render(stored["first_render"])
    return replace(BackCatalogue(**stored), asked_at=asked_at, first_render=first_render)


def _cells(claim: Claim) -> dict[str, Any]:
    return {"topic": claim.topic, "file": claim.file, "fingerprint": claim.fingerprint, "lanes": claim.lanes}
