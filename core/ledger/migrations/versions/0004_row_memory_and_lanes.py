"""A memory of every row, and releases, requests and pauses that know their lane."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _remember_rows()
    _give_releases_lanes()
    memos = sa.table("memos", sa.column("key"), sa.column("value", sa.JSON()))
    if op.get_bind().scalar(sa.select(memos.c.value).where(memos.c.key == "paused")):
        op.bulk_insert(memos, [{"key": "pauses", "value": [["", "", None]]}])
    op.execute(memos.delete().where(memos.c.key.in_(["paused", "next dated release"])))


def _remember_rows() -> None:
    op.create_table(
        "seen_rows",
        sa.Column("row_id", sa.Text(), primary_key=True),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("word", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        sa.Column("settles_at", sa.Double(), nullable=False),
        sa.Column("used", sa.Boolean(), nullable=False),
        sa.Column("doubt", sa.Text()),
        sa.Column("confirmed", sa.Text(), nullable=False),
        sa.Column("kept", sa.Text(), nullable=False),
        sa.Column("in_sheet", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_seen_rows_doubt", "seen_rows", ["doubt"])
    op.create_index("seen_rows_in_sheet", "seen_rows", ["in_sheet", "row_id", "checksum"])
    op.create_table(
        "sayings",
        sa.Column("fingerprint", sa.Text(), primary_key=True),
        sa.Column("row_id", sa.Text(), primary_key=True),
        sa.Column("used", sa.Boolean(), nullable=False),
    )
    op.execute("INSERT INTO sayings (fingerprint, row_id, used) SELECT fingerprint, row_id, false FROM topics")
    op.drop_index("ix_topics_fingerprint", "topics")
    op.create_index("ix_intents_media_sha256", "intents", ["media_sha256"])


def _give_releases_lanes() -> None:
    op.add_column("stamps", sa.Column("lane", sa.Text(), nullable=False, server_default=""))
    op.add_column("stamps", sa.Column("siblings", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("stamps", sa.Column("is_release", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.execute("UPDATE stamps SET is_release = false WHERE substr(slot, 1, 7) = 'rebuild'")
    op.add_column("requests", sa.Column("lane", sa.Text(), nullable=False, server_default=""))
    op.add_column("requests", sa.Column("row_id", sa.Text()))
    op.add_column("requests", sa.Column("keyed", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.add_column("requests", sa.Column("met_at", sa.Double()))
    # A stamp whose item was refused has had words added to its key, and met its request all the same.
    op.execute(
        "UPDATE requests SET keyed = (substr(slot, 1, 4) <> 'now '), met_at = (SELECT min(stamped_at) FROM stamps "
        "WHERE stamps.destination = requests.destination AND (stamps.slot = requests.slot "
        "OR substr(stamps.slot, 1, length(requests.slot) + 1) = requests.slot || ' '))"
    )
