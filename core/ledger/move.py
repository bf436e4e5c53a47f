"""Moving a ledger whole into another database."""

from sqlalchemy import func, insert, select

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.ledger.schema import intents, locks, memos, metadata, topics
from core.model.failures import NeedsPerson

MOVED = Memo[str]("moved", "")
_ROWS_PER_INSERT = 1000


def move_ledger(source: Ledger, target: Ledger) -> dict[str, int]:
    """Returns the rows in each table. The source is retired first, so two live copies never exist. Repeatable."""
    binding, place = source.memos.binding(), target.db.engine.url.render_as_string().partition("?")[0]
    with source.transaction():
        for table in (topics, intents, locks):
            if source.db.rows(select(table).where(table.c.lease_until > source.db.lease_now).limit(1)):
                raise NeedsPerson("A worker is still using this ledger. Stop it, wait for its lease and try again.")
        if source.memos.get(MOVED) not in ("", place):
            raise NeedsPerson(f"This ledger has already moved to {source.memos.get(MOVED)}.")
        if source.memos.get(MOVED) and binding and (copy := target.memos.binding()) and copy.ledger == binding.ledger:
            return _counts(target)
        if any(_counts(target).values()):
            raise NeedsPerson("The new database already holds a ledger. Give an empty one.")
        source.memos.put(MOVED, place)
    with source.db.transaction() as old, target.db.transaction() as new:
        for table in metadata.sorted_tables:
            query = select(table).where(memos.c.key != MOVED.name) if table is memos else select(table)
            for rows in old.execute(query).mappings().partitions(_ROWS_PER_INSERT):
                new.execute(insert(table), [dict(row) for row in rows])
            if target.db.is_postgres and "id" in table.c:
                # SQLite may have given out alert ids beyond those still stored, and old buttons name them.
                sequence = func.pg_get_serial_sequence(table.name, "id")
                new.execute(select(func.setval(sequence, func.coalesce(func.max(table.c.id), 0) + 1_000_000)))
    return _counts(target)


def _counts(ledger: Ledger) -> dict[str, int]:
    return {name: ledger.db.rows(select(func.count()).select_from(t))[0][0] for name, t in metadata.tables.items()}
