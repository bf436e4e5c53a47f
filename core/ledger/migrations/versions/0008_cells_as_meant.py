"""A memory of each topic's cells as they were last meant, in place of fingerprints and doubts."""

import hashlib
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from core.model.text import plain_word

revision = "0008"
down_revision = "0007"

memos = sa.table("memos", sa.column("key"), sa.column("value", sa.JSON()))
_TAKEN = (
    "(topics.state NOT IN ('waiting', 'failed') "
    "OR EXISTS (SELECT 1 FROM intents WHERE intents.row_id = topics.row_id AND intents.state = 'released'))"
)
_BATCH = 5000


def upgrade() -> None:
    last_seen, past_versions = _create_tables()
    _insert(last_seen, list(_rows_as_last_seen()))
    _insert(past_versions, list(_past_versions()))
    op.drop_table("seen_rows")
    op.drop_table("sayings")
    _join_the_memos()


def _create_tables() -> tuple[sa.Table, sa.Table]:
    last_seen = op.create_table(
        "last_seen",
        sa.Column("row_id", sa.Text(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("topic", "words", "fingerprint")),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("meant_topic", "link", "private_at")),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("cells", "meant")),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        sa.Column("settles_at", sa.Double(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("in_sheet", "is_partial", "is_out", "is_repeat")),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("has_borrowed_link", "approval_lapsed")),
        sa.Column("needs_a_note", sa.Boolean(), nullable=False),
    )
    for name in ("words", "link", "needs_a_note"):
        op.create_index(f"ix_last_seen_{name}", "last_seen", [name])
    op.create_index("last_seen_in_sheet", "last_seen", ["in_sheet", "row_id", "checksum"])
    past_versions = op.create_table(
        "past_versions",
        *(sa.Column(name, sa.Text(), primary_key=True) for name in ("words", "row_id", "fingerprint")),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("cells", sa.JSON(), nullable=False),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("is_partial", "is_out")),
    )
    op.create_index("ix_past_versions_fingerprint", "past_versions", ["fingerprint"])
    return last_seen, past_versions


def _insert(table: sa.Table, rows: list[dict[str, Any]]) -> None:
    for start in range(0, len(rows), _BATCH):
        op.get_bind().execute(table.insert(), rows[start : start + _BATCH])


def _words(topic: str) -> str:
    """Return what a topic is known by, in the form that it had at this revision."""
    words = plain_word(topic).rstrip(".。 ") or plain_word(topic)
    if len(words) <= 40 and words.isprintable():
        return words
    return "…" + hashlib.blake2b(words.encode(errors="replace"), digest_size=12).hexdigest()


def _rows_as_last_seen() -> Iterator[dict[str, Any]]:
    """Each row has no checksum, so the next pass reads it and takes the cells that were not kept as they stand."""
    query = sa.text(
        "SELECT *, EXISTS (SELECT 1 FROM sayings WHERE sayings.fingerprint = seen_rows.fingerprint "
        "AND sayings.row_id <> seen_rows.row_id) AS has_a_double FROM seen_rows"
    )
    for row in op.get_bind().execute(query):
        words = _words(row.topic)
        cells = {"row_id": row.row_id, "topic": words} | ({} if row.word == "unused" else {"status": row.word})
        yield {
            "row_id": row.row_id,
            "topic": row.topic,
            "words": words,
            "fingerprint": row.fingerprint,
            "cells": cells,
            "meant": _meant(row.doubt),
            "meant_topic": "",
            "link": "",
            "private_at": row.kept,
            "checksum": 0,
            "settles_at": row.settles_at,
            "revision": 0,
            "in_sheet": bool(row.in_sheet),
            "is_partial": True,
            "is_out": bool(row.used),
            "is_repeat": bool(row.has_a_double) and not row.used and row.confirmed != row.fingerprint,
            "has_borrowed_link": row.doubt == "borrowed_link",
            "approval_lapsed": False,
            "needs_a_note": row.doubt is not None,
        }


def _meant(doubt: str | None) -> dict[str, str]:
    """Keep an open question open. Only of a status that was cleared is it known what the cell said before."""
    if doubt == "blanked":
        return {"status": "hold"}
    return {"past": "yes"} if doubt in ("filled_down", "moved", "restored", "column_lost") else {}


def _past_versions() -> Iterator[dict[str, Any]]:
    """Yield all that was said by a row that was used or taken, other than what it said last."""
    query = sa.text(
        "SELECT sayings.row_id, sayings.fingerprint, sayings.used, coalesce(topics.topic, seen_rows.topic) AS topic "
        f"FROM sayings LEFT JOIN topics ON topics.row_id = sayings.row_id AND {_TAKEN} "
        "LEFT JOIN seen_rows ON seen_rows.row_id = sayings.row_id "
        "WHERE (sayings.used OR topics.topic IS NOT NULL) "
        "AND (seen_rows.row_id IS NULL OR seen_rows.fingerprint <> sayings.fingerprint)"
    )
    for row in op.get_bind().execute(query):
        words = _words(row.topic or "")
        names = {"words": words, "row_id": row.row_id, "fingerprint": row.fingerprint, "topic": row.topic or ""}
        yield names | {"cells": {"topic": words}, "is_partial": True, "is_out": bool(row.used)}


def _join_the_memos() -> None:
    kept = {"first names": "first_names", "formula columns": "formula_columns", "above the header": "above_header"}
    dropped = ["lost columns", "steering columns", "unapproved rows"]
    stored = op.get_bind().execute(sa.select(memos).where(memos.c.key.in_([*kept, *dropped])))
    old = {row.key: row.value for row in stored}
    if not old:
        return
    joined = {name: old[key] for key, name in kept.items() if key in old}
    joined |= {"columns": list(old.get("steering columns", {})), "missing_columns": old.get("lost columns", [])}
    op.execute(memos.delete().where(memos.c.key.in_(list(old))))
    op.bulk_insert(memos, [{"key": "sheet", "value": joined}])
