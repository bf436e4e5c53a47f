"""Paid steps in a table of their own, and the feedback given with a redo."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "render_steps",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("row_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("input_hash", sa.Text(), nullable=False),
        sa.Column("redos", sa.Integer(), nullable=False),
        sa.Column("unanswered", sa.Integer(), nullable=False),
        sa.Column("remote_job", sa.Text()),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column("data", sa.JSON()),
        sa.Column("file", sa.JSON()),
        sa.PrimaryKeyConstraint("id"),
        sa.ForeignKeyConstraint(["row_id"], ["topics.row_id"]),
        sa.UniqueConstraint("row_id", "name", "input_hash", name="paid_once"),
    )
    # Such a job's inputs were its whole row, so the row's fingerprint is their hash.
    op.execute(
        "INSERT INTO render_steps (row_id, name, input_hash, redos, unanswered, remote_job, done) "
        "SELECT row_id, 'render', fingerprint, 0, 0, remote_job, false FROM topics WHERE remote_job IS NOT NULL"
    )
    op.drop_column("topics", "remote_job")
    op.add_column("topics", sa.Column("feedback", sa.Text(), nullable=False, server_default=""))
    op.add_column("topics", sa.Column("redos", sa.Integer(), nullable=False, server_default="0"))
