"""One card in the chat for each take, and messages that ask what should change."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "cards",
        sa.Column("row_id", sa.Text(), sa.ForeignKey("topics.row_id"), primary_key=True),
        sa.Column("take", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("is_followed", sa.Boolean(), nullable=False, index=True),
        sa.Column("chat", sa.BigInteger()),
        sa.Column("number", sa.BigInteger()),
        sa.Column("has_video", sa.Boolean(), nullable=False),
        sa.Column("remark", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("words_chat", sa.BigInteger()),
        sa.Column("words_number", sa.BigInteger()),
        sa.Column("request", sa.Integer()),
        sa.Column("has_buttons", sa.Boolean(), nullable=False),
        sa.Column("shown", sa.Text(), nullable=False),
        sa.Column("news", sa.Text(), nullable=False),
        sa.Column("chosen_for", sa.Integer()),
        sa.Column("choice", sa.Text()),
        sa.Column("chosen_by", sa.Text(), nullable=False),
    )
    op.add_column("messages", sa.Column("asks_for_feedback", sa.Boolean(), nullable=False, server_default=sa.false()))
