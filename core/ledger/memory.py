"""Every row that has been seen: how it last read, and all that it has said."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from itertools import chain
from typing import Any

from sqlalchemy import Column, bindparam, exists, select, true, update

from core.ledger.database import AnyRow, Database, batches
from core.ledger.schema import intents, sayings, seen_rows, topics
from core.model.columns import Status
from core.model.memory import Doubt, Remembered, Saying
from core.model.states import IntentState, TopicState

_NAMES = [field.name for field in fields(Remembered)]
_IN_SHEET = seen_rows.c.in_sheet == true()
_NAMED = seen_rows.c.row_id.in_(bindparam("row_ids"))
_CHECKSUMS = select(seen_rows.c.row_id, seen_rows.c.checksum).where(_IN_SHEET)
_AMONG = select(seen_rows).where(_NAMED)
_DOUBTED = select(seen_rows.c.row_id, seen_rows.c.in_sheet).where(seen_rows.c.doubt.in_([*Doubt]))
_PARTLY_OUT = exists().where(intents.c.row_id == topics.c.row_id, intents.c.state == IntentState.RELEASED)
_TAKEN = topics.c.state.not_in((TopicState.WAITING, TopicState.FAILED)) | _PARTLY_OUT
_SAID = (
    select(sayings.c.fingerprint, sayings.c.row_id, sayings.c.used, topics.c.topic)
    .select_from(sayings.outerjoin(topics, (topics.c.row_id == sayings.c.row_id) & _TAKEN))
    .where(sayings.c.fingerprint.in_(bindparam("fingerprints")))
)


def _remembered(row: AnyRow) -> Remembered:
    values = dict(zip(row._fields, row, strict=True))
    values.update(word=Status(row.word), doubt=row.doubt and Doubt(row.doubt))
    return Remembered(**values)


class RowMemory:
    def __init__(self, db: Database) -> None:
        self._db = db

    def checksums(self) -> dict[str, int]:
        """Of the rows that were in the sheet when it was last seen. Those removed cost a pass nothing."""
        with self._db.transaction(writing=False) as connection:
            # In parts, since holding a long sheet's rows all at once takes longer than reading them.
            return dict(chain.from_iterable(connection.execute(_CHECKSUMS).partitions(1000)))

    def among(self, row_ids: Sequence[str]) -> dict[str, Remembered]:
        return {r.row_id: _remembered(r) for batch in batches(row_ids) for r in self._db.rows(_AMONG, row_ids=batch)}

    def doubted(self) -> set[str]:
        return {row.row_id for row in self._db.rows(_DOUBTED) if row.in_sheet}

    def said(self, fingerprints: Sequence[str]) -> dict[str, list[Saying]]:
        found = defaultdict(list)
        for batch in batches(fingerprints):
            for fingerprint, *saying in self._db.rows(_SAID, fingerprints=batch):
                found[fingerprint].append(Saying(*saying))
        return found

    def claimed(self, row_ids: Sequence[str]) -> dict[str, tuple[str, TopicState]]:
        query = select(topics.c.row_id, topics.c.topic, topics.c.state)
        rows = (row for batch in batches(row_ids) for row in self._db.rows(query.where(topics.c.row_id.in_(batch))))
        return {row.row_id: (row.topic, TopicState(row.state)) for row in rows}

    def posted_as(self, remote_ids: Sequence[str]) -> dict[str, tuple[str, str]]:
        """The row id and topic that each of these ids on a platform belongs to."""
        return self._owners(intents.c.remote_id, remote_ids)

    def linked_as(self, links: Sequence[str]) -> dict[str, tuple[str, str]]:
        """The same by link, for a platform whose links don't hold its ids. No index helps here."""
        return self._owners(intents.c.url, links)

    def _owners(self, column: Column[str], values: Sequence[str]) -> dict[str, tuple[str, str]]:
        query = select(column, topics.c.row_id, topics.c.topic).join(topics)
        rows = (row for batch in batches(values) for row in self._db.rows(query.where(column.in_(batch))))
        return {value: (row_id, topic) for value, row_id, topic in rows}

    def record(self, rows: Sequence[Remembered], said: Sequence[tuple[str, str, bool]], gone: Sequence[str]) -> None:
        """`said` is row ids, each with a fingerprint and whether it was used."""
        with self._db.transaction() as connection:
            for batch in batches(rows):
                connection.execute(self._put, [{name: getattr(row, name) for name in _NAMES} for row in batch])
            for part in batches(said):
                connection.execute(self._say, [{"row_id": r, "fingerprint": f, "used": used} for r, f, used in part])
            self._set(gone, in_sheet=False)

    def confirm(self, row_ids: Sequence[str]) -> None:
        """A person says that these rows are to go out as they read now, whatever their past."""
        self._set(row_ids, doubt=None, used=False, confirmed=seen_rows.c.fingerprint)

    def keep_private(self, row_id: str, time: str) -> None:
        self._set([row_id], kept=time)

    def settle(self, row_ids: Sequence[str]) -> None:
        """These were typed whole, so they need not stand before they are claimed."""
        self._set(row_ids, settles_at=self._db.clock.now())

    def _set(self, row_ids: Sequence[str], **values: object) -> None:
        for batch in batches(row_ids):
            self._db.change(update(seen_rows).where(seen_rows.c.row_id.in_(batch)).values(values))

    @cached_property
    def _put(self) -> Any:
        new = self._db.upsert(seen_rows)
        return new.on_conflict_do_update(index_elements=["row_id"], set_={n: new.excluded[n] for n in _NAMES[1:]})

    @cached_property
    def _say(self) -> Any:
        new = self._db.upsert(sayings)
        used = {"used": sayings.c.used | new.excluded.used}
        return new.on_conflict_do_update(index_elements=["fingerprint", "row_id"], set_=used)
