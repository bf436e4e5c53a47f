"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("about", sa.Text()),
        sa.Column("row_id", sa.Text(), nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("raised_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.Column("reminder", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("kind", "about", name="told_once"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_alerts_due_at", "alerts", ["due_at"])
    op.create_table(
        "events",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("row_id", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("reading", sa.Text(), nullable=False),
        sa.Column("raw", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_events_row_id", "events", ["row_id"])
    op.create_table(
        "journals",
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("written_at", sa.Double(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("token"),
    )
    op.create_table(
        "locks",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text()),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "memos",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "requests",
        sa.Column("slot", sa.Text(), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("asked_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("slot"),
    )
    op.create_index("ix_requests_asked_at", "requests", ["asked_at"])
    op.create_table(
        "topics",
        sa.Column("row_id", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("lanes", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("mirrored", sa.Boolean(), nullable=False),
        sa.Column("pickups", sa.Integer(), nullable=False),
        sa.Column("failed_at", sa.Double()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("remote_job", sa.Text()),
        sa.Column("render", sa.JSON(none_as_null=True)),
        sa.Column("take", sa.Integer(), nullable=False),
        sa.Column("approved", sa.Boolean(), nullable=False),
        sa.Column("claimed_at", sa.Double(), nullable=False),
        sa.Column("changed_at", sa.Double(), nullable=False),
        sa.Column("holder", sa.Text()),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.CheckConstraint("holder IS NULL OR state = 'rendering'", name="held_only_while_rendering"),
        sa.CheckConstraint(
            "state IN ('waiting', 'rendering', 'rendered', 'done', 'failed', 'closed')", name="topic_state"
        ),
        sa.PrimaryKeyConstraint("row_id"),
    )
    op.create_index("ix_topics_changed_at", "topics", ["changed_at"])
    op.create_index("ix_topics_fingerprint", "topics", ["fingerprint"])
    op.create_index("ix_topics_holder", "topics", ["holder"])
    op.create_index("ix_topics_mirrored", "topics", ["mirrored"])
    op.create_index("ix_topics_state", "topics", ["state"])
    op.create_table(
        "intents",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("row_id", sa.Text(), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("retired_as", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("media_sha256", sa.Text()),
        sa.Column("handle", sa.Text()),
        sa.Column("sealed_at", sa.Double()),
        sa.Column("going_out", sa.Boolean(), nullable=False),
        sa.Column("remote_id", sa.Text()),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("steps", sa.JSON(), nullable=False),
        sa.Column("sent", sa.JSON(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("setbacks", sa.Integer(), nullable=False),
        sa.Column("stalled_at", sa.Double()),
        sa.Column("not_before", sa.Double()),
        sa.Column("changed_at", sa.Double(), nullable=False),
        sa.Column("holder", sa.Text()),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.CheckConstraint("(state = 'superseded') = (retired_as <> 0)", name="only_superseded_retire"),
        sa.CheckConstraint("state <> 'executing' OR handle IS NOT NULL", name="executing_has_handle"),
        sa.CheckConstraint(
            "state <> 'pending' OR (remote_id IS NULL AND sealed_at IS NULL)", name="pending_sent_nothing"
        ),
        sa.CheckConstraint("state <> 'releasing' OR going_out", name="releasing_has_slot"),
        sa.CheckConstraint(
            "state IN ('pending', 'executing', 'uncertain', 'submitted', 'verified', "
            "'releasing', 'released', 'failed', 'dropped', 'superseded')",
            name="intent_state",
        ),
        sa.CheckConstraint(
            "state NOT IN ('submitted', 'verified', 'releasing', 'released') OR remote_id IS NOT NULL",
            name="submitted_has_id",
        ),
        sa.ForeignKeyConstraint(
            ["row_id"],
            ["topics.row_id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("row_id", "destination", "attempt", name="one_key_an_attempt"),
        sa.UniqueConstraint("row_id", "destination", "retired_as", name="one_intent"),
    )
    op.create_index("ix_intents_holder", "intents", ["holder"])
    op.create_index("ix_intents_remote_id", "intents", ["remote_id"])
    op.create_index("ix_intents_state", "intents", ["state"])
    op.create_table(
        "stamps",
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("slot", sa.Text(), nullable=False),
        sa.Column("intent_id", sa.Integer()),
        sa.Column("stamped_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["intent_id"],
            ["intents.id"],
        ),
        sa.PrimaryKeyConstraint("destination", "slot"),
        sa.UniqueConstraint("intent_id"),
    )
    op.create_index("stamps_by_time", "stamps", ["destination", "stamped_at"])
