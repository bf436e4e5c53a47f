"""Every item that a source has held. A record outlives its row, so that a deleted row does not come back."""

from collections.abc import Sequence
from dataclasses import asdict, fields

from sqlalchemy import delete, select, union, update

from core.ledger.database import AnyRow, Database, batches
from core.ledger.schema import last_seen, source_items, topics
from core.model.items import ItemState, KnownItem

_CHANGEABLE = [field.name for field in fields(KnownItem) if field.name != "row_id"]


def _known_item(row: AnyRow) -> KnownItem:
    return KnownItem(**{**row._asdict(), "state": ItemState(row.state)})


class SourceItems:
    def __init__(self, db: Database) -> None:
        self._db = db

    def among(self, row_ids: Sequence[str]) -> dict[str, KnownItem]:
        queries = (select(source_items).where(source_items.c.row_id.in_(batch)) for batch in batches(row_ids))
        return {row.row_id: _known_item(row) for query in queries for row in self._db.rows(query)}

    def of(self, source: str, *states: ItemState, most: int | None = None) -> list[KnownItem]:
        """Return a source's items that are in these states, the oldest first."""
        query = select(source_items).where(source_items.c.source == source, source_items.c.state.in_(states))
        in_order = query.order_by(source_items.c.found_at, source_items.c.position).limit(most)
        return [_known_item(row) for row in self._db.rows(in_order)]

    def known_words(self, hashes: Sequence[str]) -> set[str]:
        """Return those of these hashes that some item has."""
        column = source_items.c.words_hash
        return {row[0] for batch in batches(hashes) for row in self._db.rows(select(column).where(column.in_(batch)))}

    def every_topic(self) -> list[str]:
        """Return each topic that has been in the sheet, been claimed or been proposed."""
        offered = select(source_items.c.topic).where(source_items.c.state != ItemState.PASSED_OVER)
        return [row[0] for row in self._db.rows(union(select(topics.c.topic), select(last_seen.c.topic), offered))]

    def put(self, items: Sequence[KnownItem]) -> None:
        """Store these records. One whose row has been added stays as it is."""
        new = self._db.upsert(source_items)
        statement = new.on_conflict_do_update(
            index_elements=["row_id"],
            set_={name: new.excluded[name] for name in _CHANGEABLE},
            where=source_items.c.state != ItemState.ADDED,
        )
        with self._db.transaction() as connection:
            for batch in batches(items):
                connection.execute(statement, [asdict(item) for item in batch])

    def forget(self, row_ids: Sequence[str]) -> None:
        """Forget items that left their source before they got a row."""
        is_open = source_items.c.state.in_((ItemState.ARRIVING, ItemState.DUE))
        for batch in batches(row_ids):
            self._db.change(delete(source_items).where(is_open, source_items.c.row_id.in_(batch)))

    def mark_added(self, row_id: str) -> bool:
        """Record that the item has its row, and return False if another worker has recorded that already."""
        this = (source_items.c.row_id == row_id) & (source_items.c.state != ItemState.ADDED)
        return self._db.change(update(source_items).where(this).values(state=ItemState.ADDED)) == 1
