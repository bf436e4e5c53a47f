"""What follows a release: the updates that editors have asked for, and how each video has done."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, delete, select

from core.ledger.database import Database
from core.ledger.history import History
from core.ledger.schema import counts, intents, topics, updates
from core.model.columns import Column
from core.model.posted import Cells, Counts, Update
from core.model.records import Intent
from core.model.states import IntentState

# An outer join, so that SQLite starts from the few updates and not from every intent.
_WAITING = select(intents.c.row_id, intents.c.destination, updates.c.cells).outerjoin_from(updates, intents)
_FACTS = (intents.c.row_id, topics.c.topic, intents.c.lane, intents.c.changed_at, intents.c.url)
_LATEST = (
    select(*_FACTS, counts.c.views, counts.c.likes, counts.c.comments)
    .select_from(intents.join(topics).outerjoin(counts))
    .where(intents.c.state == IntentState.RELEASED)
    .order_by(intents.c.changed_at.desc(), intents.c.id.desc())
    .limit(bindparam("most"))
)
LATEST = 500
"""This many releases are counted and shown."""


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
        """It replaces one that is still waiting."""
        new = self._db.upsert(updates).values(intent_id=intent.id, cells=dict(cells))
        with self._db.transaction():
            self._db.change(new.on_conflict_do_update(index_elements=["intent_id"], set_={"cells": new.excluded.cells}))
            self._history.add(intent.row_id, "An editor asked for an update.", lane=intent.lane)

    def waiting(self) -> list[Update]:
        rows = self._db.rows(_WAITING)
        return [Update(row[0], row[1], {Column(cell): text for cell, text in row[2].items()}) for row in rows]

    def finish_update(self, intent: Intent, cells: Cells) -> None:
        """One that has been asked for again since, with other cells, keeps waiting."""
        this = updates.c.intent_id == intent.id
        with self._db.transaction():
            if any(row[0] == cells for row in self._db.rows(select(updates.c.cells).where(this).with_for_update())):
                self._db.change(delete(updates).where(this))

    def record_counts(self, released: Sequence[Intent], by_remote_id: Mapping[str, Counts]) -> None:
        new = self._db.upsert(counts)
        put = new.on_conflict_do_update(index_elements=["intent_id"], set_={n: new.excluded[n] for n in Counts._fields})
        with self._db.transaction():
            for intent in released:
                if found := by_remote_id.get(intent.remote_id or ""):
                    self._db.change(put, intent_id=intent.id, **found._asdict())

    def published(self, most: int = LATEST) -> list[Published]:
        """The newest first."""
        return [Published(*row[:5], Counts(*row[5:])) for row in self._db.rows(_LATEST, most=most)]  # type: ignore[call-arg]
