"""The items that sources have held."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "source_items",
        sa.Column("row_id", sa.Text(), primary_key=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("source_text", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("words_hash", sa.Text(), nullable=False, index=True),
        sa.Column("found_at", sa.Double(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
    )
    op.create_index("source_items_by_state", "source_items", ["source", "state"])
