"""What follows a release: the updates that editors have asked for, and how each video has done."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, delete, select

from core.ledger.database import Database
from core.ledger.schema import counts, intents, topics, updates
from core.ledger.topics import History
from core.model.posted import Cells, Counts, Update, stored_cells
from core.model.records import Intent
from core.model.states import IntentState

LATEST = 500
"""The number of releases that are counted and shown."""


class Published(NamedTuple):
    row_id: str
    topic: str
    lane: str
    at: datetime
    url: str
    counts: Counts


class Followups:
    def __init__(self, db: Database, history: History) -> None:
        self._db, self._history = db, history

    def ask_update(self, intent: Intent, cells: Cells) -> None:
        """Record that an editor wants these cells applied, in place of any update that is still waiting."""
        new = self._db.upsert(updates).values(intent_id=intent.id, cells=dict(cells))
        with self._db.transaction():
            self._db.change(new.on_conflict_do_update(index_elements=["intent_id"], set_={"cells": new.excluded.cells}))
            self._history.add(intent.row_id, "An editor asked for an update.", lane=intent.lane)

    def waiting(self) -> list[Update]:
        # An outer join, so that SQLite starts from the few updates and not from every intent.
        query = self._db.built_once(
            lambda: select(intents.c.row_id, intents.c.destination, updates.c.cells).outerjoin_from(updates, intents)
        )
        return [Update(row.row_id, row.destination, stored_cells(row.cells)) for row in self._db.rows(query)]

    def finish_update(self, intent: Intent, cells: Cells) -> None:
        """Remove an update that has been applied, unless it has since been asked for again with other cells."""
        this = updates.c.intent_id == intent.id
        with self._db.transaction():
            rows = self._db.rows(select(updates.c.cells).where(this).with_for_update())
            if any(stored_cells(row.cells) == stored_cells(cells) for row in rows):
                self._db.change(delete(updates).where(this))

    def record_counts(self, released: Sequence[Intent], by_remote_id: Mapping[str, Counts]) -> None:
        new = self._db.upsert(counts)
        put = new.on_conflict_do_update(index_elements=["intent_id"], set_={n: new.excluded[n] for n in Counts._fields})
        with self._db.transaction():
            for intent in released:
                if found := by_remote_id.get(intent.remote_id or ""):
                    self._db.change(put, intent_id=intent.id, **found._asdict())

    def published(self, most: int = LATEST) -> list[Published]:
        """Return the latest releases with their counts, the newest first."""
        query = self._db.built_once(
            lambda: (
                select(intents.c.row_id, topics.c.topic, intents.c.lane, intents.c.changed_at, intents.c.url)
                .add_columns(counts.c.views, counts.c.likes, counts.c.comments)
                .select_from(intents.join(topics).outerjoin(counts))
                .where(intents.c.state == IntentState.RELEASED)
                .order_by(intents.c.changed_at.desc(), intents.c.id.desc())
                .limit(bindparam("most"))
            )
        )
        return [
            Published(row_id, topic, lane, at, url, Counts(*numbers))
            for row_id, topic, lane, at, url, *numbers in self._db.rows(query, most=most)
        ]
