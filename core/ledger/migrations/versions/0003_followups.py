"""Updates that wait to be applied, and view counts."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "updates",
        sa.Column("intent_id", sa.Integer(), sa.ForeignKey("intents.id"), primary_key=True, autoincrement=False),
        sa.Column("cells", sa.JSON(), nullable=False),
    )
    op.create_table(
        "counts",
        sa.Column("intent_id", sa.Integer(), sa.ForeignKey("intents.id"), primary_key=True, autoincrement=False),
        sa.Column("views", sa.BigInteger()),
        sa.Column("likes", sa.BigInteger()),
        sa.Column("comments", sa.BigInteger()),
    )
    op.create_index("intents_by_time", "intents", ["state", "changed_at"])
