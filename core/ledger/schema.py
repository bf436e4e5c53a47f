"""The tables, with the invariants as constraints. A change here needs a migration and a new `REVISION`."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
)

from core.model.states import IntentState, TopicState

REVISION = "0009"


class EpochTime(TypeDecorator[datetime]):
    """An aware time, kept as seconds since the epoch so that both databases compare it alike."""

    impl = Double
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> float | None:
        return None if value is None else value.timestamp()

    def process_result_value(self, value: float | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


class Prose(TypeDecorator[str]):
    """Text from outside. PostgreSQL refuses NUL, and neither database takes half a surrogate pair."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "?").encode(errors="replace").decode()


def _one_of(states: type[TopicState] | type[IntentState]) -> str:
    return f"state IN ({', '.join(repr(state.value) for state in states)})"


metadata = MetaData()

topics = Table(
    "topics",
    metadata,
    Column("row_id", Text, primary_key=True),
    Column("topic", Prose, nullable=False),
    Column("file", Prose, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("lanes", JSON, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("version", Integer, nullable=False, default=0),
    Column("shown_in_sheet", Boolean, nullable=False, default=False, index=True),
    Column("pickups", Integer, nullable=False, default=0),
    Column("failed_at", EpochTime),
    Column("reason", Prose, nullable=False, default=""),
    Column("render", JSON(none_as_null=True)),
    Column("back_catalogue", JSON(none_as_null=True)),
    Column("take", Integer, nullable=False, default=0),
    Column("approved", Boolean, nullable=False, default=False),
    Column("feedback", Prose, nullable=False, default=""),
    Column("next_feedback", Prose, nullable=False, default=""),
    Column("redos", Integer, nullable=False, default=0),
    Column("claimed_at", EpochTime, nullable=False),
    Column("changed_at", EpochTime, nullable=False, index=True),
    Column("holder", Text, index=True),
    Column("lease_until", Double, nullable=False, default=0),
    CheckConstraint(_one_of(TopicState), name="topic_state"),
    CheckConstraint("holder IS NULL OR state = 'rendering'", name="held_only_while_rendering"),
)

render_steps = Table(
    "render_steps",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("row_id", ForeignKey("topics.row_id"), nullable=False),
    Column("name", Text, nullable=False),
    Column("input_hash", Text, nullable=False),
    # The topic's count when the step was first run.
    Column("redos", Integer, nullable=False),
    Column("unanswered", Integer, nullable=False, default=0),
    Column("remote_job", Prose),
    Column("done", Boolean, nullable=False, default=False),
    Column("data", JSON(none_as_null=True)),
    Column("file", JSON(none_as_null=True)),
    UniqueConstraint("row_id", "name", "input_hash", name="paid_once"),
)

intents = Table(
    "intents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("row_id", ForeignKey("topics.row_id"), nullable=False),
    Column("destination", Text, nullable=False),
    Column("lane", Text, nullable=False),
    Column("attempt", Integer, nullable=False),
    # 0, or the attempt once superseded. A partial index would load PostgreSQL's dialect on every start.
    Column("retired_as", Integer, nullable=False, default=0),
    Column("state", Text, nullable=False, index=True),
    Column("media_sha256", Text, index=True),
    Column("handle", Text),
    Column("sealed_at", EpochTime),
    Column("going_out", Boolean, nullable=False, default=False),
    Column("remote_id", Prose, index=True),
    Column("url", Prose, nullable=False, default=""),
    Column("cells_sent", JSON, nullable=False, default={}),
    Column("cells_changing", JSON, nullable=False, default={}),
    Column("declarations", JSON, nullable=False, default={}),
    Column("draft_digest", Text, nullable=False, default=""),
    Column("metadata_seen", JSON, nullable=False, default={}),
    Column("deleted_on_purpose", Boolean, nullable=False, default=False),
    Column("reason", Prose, nullable=False, default=""),
    Column("setbacks", Integer, nullable=False, default=0),
    Column("stalled_at", EpochTime),
    Column("not_before", EpochTime),
    Column("trouble", Text, index=True),
    Column("changed_at", EpochTime, nullable=False),
    Column("holder", Text, index=True),
    Column("lease_until", Double, nullable=False, default=0),
    UniqueConstraint("row_id", "destination", "attempt", name="one_key_an_attempt"),
    UniqueConstraint("row_id", "destination", "retired_as", name="one_intent"),
    CheckConstraint("(state = 'superseded') = (retired_as <> 0)", name="only_superseded_retire"),
    CheckConstraint(_one_of(IntentState), name="intent_state"),
    CheckConstraint("state <> 'executing' OR handle IS NOT NULL", name="executing_has_handle"),
    CheckConstraint(
        "state NOT IN ('submitted', 'verified', 'releasing', 'released') OR remote_id IS NOT NULL",
        name="submitted_has_id",
    ),
    CheckConstraint("state <> 'pending' OR (remote_id IS NULL AND sealed_at IS NULL)", name="pending_sent_nothing"),
    CheckConstraint("state <> 'releasing' OR going_out", name="releasing_has_slot"),
    Index("intents_by_time", "state", "changed_at"),
)

updates = Table(
    "updates",
    metadata,
    Column("intent_id", ForeignKey("intents.id"), primary_key=True, autoincrement=False),
    Column("cells", JSON, nullable=False),
)

counts = Table(
    "counts",
    metadata,
    Column("intent_id", ForeignKey("intents.id"), primary_key=True, autoincrement=False),
    Column("views", BigInteger),
    Column("likes", BigInteger),
    Column("comments", BigInteger),
)

stamps = Table(
    "stamps",
    metadata,
    Column("destination", Text, primary_key=True),
    Column("slot", Text, primary_key=True),
    # 0, or the time at which the release was called off. Its slot's key can then be taken again.
    Column("called_off_at", Double, primary_key=True, default=0),
    Column("intent_id", ForeignKey("intents.id"), unique=True),
    Column("stamped_at", EpochTime, nullable=False),
    Column("lane", Text, nullable=False, default=""),
    Column("siblings", JSON, nullable=False, default=[]),
    Column("is_release", Boolean, nullable=False, default=True),
    Index("stamps_by_time", "destination", "stamped_at"),
)

requests = Table(
    "requests",
    metadata,
    Column("slot", Text, primary_key=True),
    Column("destination", Text, nullable=False),
    Column("asked_at", EpochTime, nullable=False, index=True),
    Column("lane", Text, nullable=False, default=""),
    Column("row_id", Text),
    # The hash of a `--key` and its destination. It is the same for each lane that is given that key.
    Column("occasion", Text, index=True),
    # Whoever asked gave it a key, by which a second asking is known.
    Column("keyed", Boolean, nullable=False, default=True),
    Column("met_at", EpochTime),
)

last_seen = Table(
    "last_seen",
    metadata,
    Column("row_id", Prose, primary_key=True),
    Column("topic", Prose, nullable=False),
    Column("words", Text, nullable=False, index=True),
    Column("fingerprint", Text, nullable=False),
    Column("meant_topic", Prose, nullable=False),
    Column("link", Text, nullable=False, index=True),
    Column("private_at", Text, nullable=False),
    Column("cells", JSON, nullable=False),
    Column("meant", JSON, nullable=False),
    Column("checksum", BigInteger, nullable=False),
    Column("settles_at", EpochTime, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("in_sheet", Boolean, nullable=False),
    Column("is_partial", Boolean, nullable=False),
    Column("is_out", Boolean, nullable=False),
    Column("is_repeat", Boolean, nullable=False),
    Column("has_borrowed_link", Boolean, nullable=False),
    Column("approval_lapsed", Boolean, nullable=False),
    Column("needs_a_note", Boolean, nullable=False, index=True),
    # It holds all that a pass reads of the rows that haven't changed.
    Index("last_seen_in_sheet", "in_sheet", "row_id", "checksum"),
)

past_versions = Table(
    "past_versions",
    metadata,
    Column("words", Text, primary_key=True),
    Column("row_id", Prose, primary_key=True),
    Column("fingerprint", Text, primary_key=True, index=True),
    Column("topic", Prose, nullable=False),
    Column("cells", JSON, nullable=False),
    Column("is_partial", Boolean, nullable=False),
    Column("is_out", Boolean, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("row_id", Text, nullable=False, index=True),
    Column("at", EpochTime, nullable=False),
    Column("lane", Text, nullable=False),
    Column("summary", Prose, nullable=False),
    Column("raw", Prose, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("about", Text),
    Column("row_id", Text, nullable=False),
    Column("facts", JSON, nullable=False),
    Column("raised_at", EpochTime, nullable=False),
    Column("due_at", EpochTime, index=True),
    Column("reminder", Boolean, nullable=False, default=False),
    Column("video_tries", Integer, nullable=False, default=0),
    UniqueConstraint("kind", "about", name="told_once"),
    # Buttons in old messages name alerts by id, so an id is never used twice.
    sqlite_autoincrement=True,
)

messages = Table(
    "messages",
    metadata,
    Column("id", Integer, primary_key=True),
    # The ledger's id at the time. A rebuilt ledger counts takes afresh, so older messages mean nothing to it.
    Column("ledger", Text, nullable=False),
    Column("chat", BigInteger, nullable=False),
    Column("number", BigInteger, nullable=False),
    Column("row_id", Prose, nullable=False, index=True),
    Column("take", Integer, nullable=False),
    Column("redos", Integer, nullable=False),
    Column("is_preview", Boolean, nullable=False),
    Column("asks_for_feedback", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("ledger", "chat", "number", name="one_subject"),
)

cards = Table(
    "cards",
    metadata,
    Column("row_id", ForeignKey("topics.row_id"), primary_key=True),
    Column("take", Integer, primary_key=True, autoincrement=False),
    # Whether it may still change. A pass reads no other card.
    Column("is_followed", Boolean, nullable=False, index=True),
    Column("chat", BigInteger),
    Column("number", BigInteger),
    Column("has_video", Boolean, nullable=False),
    Column("remark", Prose, nullable=False),
    Column("title", Prose, nullable=False),
    Column("words", Prose, nullable=False),
    Column("words_chat", BigInteger),
    Column("words_number", BigInteger),
    Column("request", Integer),
    Column("has_buttons", Boolean, nullable=False),
    Column("shown", Text, nullable=False),
    Column("news", Text, nullable=False),
    Column("chosen_for", Integer),
    Column("choice", Text),
    Column("chosen_by", Prose, nullable=False, default=""),
)

health = Table(
    "health",
    metadata,
    Column("part", Text, primary_key=True),
    Column("condition", Text, primary_key=True),
    Column("reason", Prose, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("until", EpochTime),
    Column("rows", JSON, nullable=False),
    Column("settings", JSON, nullable=False),
)

source_items = Table(
    "source_items",
    metadata,
    Column("row_id", Text, primary_key=True),
    Column("source", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("topic", Prose, nullable=False),
    Column("file", Prose, nullable=False),
    Column("source_text", Prose, nullable=False),
    Column("version", Text, nullable=False),
    Column("words_hash", Text, nullable=False, index=True),
    Column("found_at", EpochTime, nullable=False),
    Column("position", Integer, nullable=False),
    Index("source_items_by_state", "source", "state"),
)

locks = Table(
    "locks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text),
    Column("lease_until", Double, nullable=False),
)

memos = Table(
    "memos",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

journals = Table(
    "journals",
    metadata,
    Column("token", Text, primary_key=True),
    Column("sequence", Integer, nullable=False),
    Column("written_at", EpochTime, nullable=False),
    Column("body", LargeBinary, nullable=False),
)
