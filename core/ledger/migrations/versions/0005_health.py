"""Each stored fact gets a field of its own, and trouble is kept with the part or the intent that has it.

Open alerts are now derived from that trouble. Each open alert keeps its id, which its buttons name, and its
cause is recorded so that it is derived again.
"""

import re
from ast import literal_eval
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_OPEN_INTENTS = ("pending", "executing", "uncertain", "submitted", "verified", "releasing")
_PARTS = {"render_outage": "renderer", "sheet_trouble": "sheet", "wrong_settings": "settings", "bot_unread": "bot"}
_WAIT = "wait "
_DECLARED_IN_ORDER = ("category", "language", "made_for_kids", "synthetic_media")
_JSON_OF_INTENTS = ("cells_sent", "metadata_seen", "cells_changing", "declarations")

alerts = sa.table(
    "alerts", *map(sa.column, ("id", "kind", "about", "row_id", "raised_at")), sa.column("facts", sa.JSON())
)
intents = sa.table("intents", *map(sa.column, ("id", "state", "trouble", "reason")))
memos = sa.table("memos", sa.column("key"), sa.column("value", sa.JSON()))


def upgrade() -> None:
    _rename_columns()
    _keep_trouble_with_its_cause()
    _name_what_intents_hid()
    _name_called_off_stamps()
    _move_feedback_to_topics()
    _move_messages_to_a_table()
    _name_the_occasions()
    _estimate_time_of_setup()


def _rename_columns() -> None:
    op.drop_index("ix_topics_mirrored", "topics")
    op.alter_column("topics", "mirrored", new_column_name="shown_in_sheet")
    op.create_index("ix_topics_shown_in_sheet", "topics", ["shown_in_sheet"])
    op.alter_column("events", "reading", new_column_name="summary")
    op.alter_column("intents", "steps", new_column_name="cells_sent")
    op.alter_column("intents", "sent", new_column_name="metadata_seen")


def _keep_trouble_with_its_cause() -> None:
    health = op.create_table(
        "health",
        sa.Column("part", sa.Text(), primary_key=True),
        sa.Column("condition", sa.Text(), primary_key=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("until", sa.Double()),
        sa.Column("rows", sa.JSON(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
    )
    op.add_column("intents", sa.Column("trouble", sa.Text()))
    op.create_index("ix_intents_trouble", "intents", ["trouble"])
    open_alerts = op.get_bind().execute(sa.select(alerts).where(alerts.c.about.is_not(None))).all()
    troubles = [*_lane_waits(), *filter(None, map(_trouble_of_part, open_alerts))]
    op.bulk_insert(health, list({(each["part"], each["condition"]): each for each in troubles}.values()))
    op.execute(memos.delete().where(memos.c.key.startswith(_WAIT) | memos.c.key.startswith("batch ")))
    op.execute(alerts.delete().where(alerts.c.kind == "wrong_clock"))
    for kind in ("stalled", "uncertain"):  # Where an intent has both, the doubt counts.
        for alert in open_alerts:
            if alert.kind == kind:
                _mark_intent(alert)
    _remember_noted_rows(open_alerts)


def _trouble(part: str, condition: str, reason: str, tries: int = 0, until: float | None = None) -> dict[str, Any]:
    values = {"part": part, "condition": condition, "reason": reason, "tries": tries, "until": until}
    return values | {"rows": [], "settings": []}


def _lane_waits() -> list[dict[str, Any]]:
    waits = []
    for key, stored in op.get_bind().execute(sa.select(memos).where(memos.c.key.startswith(_WAIT))):
        if isinstance(stored, dict):  # The first release stored names with the values.
            stored = [stored[name] for name in ("tries", "until", "uploads_only", "reason")]
        if stored:
            tries, until, uploads_only, reason = stored
            condition = "uploads waiting" if uploads_only else "waiting"
            end = datetime.fromisoformat(until).timestamp()
            waits.append(_trouble(key.removeprefix(_WAIT), condition, reason, tries, end))
    return waits


def _trouble_of_part(alert: Any) -> dict[str, Any] | None:
    part = _PARTS.get(alert.kind)
    if alert.kind == "lane_stopped":
        part = alert.about
    elif alert.kind == "unforeseen" and "lane" not in alert.facts:
        part = f"pass {alert.about}"
    return _trouble(part, "stopped", alert.facts.get("reason", "")) if part else None


def _mark_intent(alert: Any) -> None:
    """The alert of an intent that has since been closed gets no cause, so the next pass drops it."""
    is_it = (intents.c.id == int(alert.about)) & intents.c.state.in_(_OPEN_INTENTS)
    reason = sa.func.coalesce(sa.func.nullif(intents.c.reason, ""), alert.facts.get("reason", ""))
    op.get_bind().execute(intents.update().where(is_it).values(trouble=alert.kind, reason=reason))


def _remember_noted_rows(open_alerts: Any) -> None:
    """Passes used to learn from the alerts which rows have a note that they must keep up to date."""
    row_ids = [alert.row_id for alert in open_alerts if alert.kind == "row_held"]
    row_ids += [row_id for alert in open_alerts if alert.kind == "confirm" for row_id in alert.facts["ids"]]
    if row_ids:
        op.bulk_insert(memos, [{"key": "noted rows", "value": row_ids}])


def _name_the_occasions() -> None:
    """A request with a `--key` was known by the key's hash alone, whichever lane it was for."""
    op.add_column("requests", sa.Column("occasion", sa.Text()))
    op.create_index("ix_requests_occasion", "requests", ["occasion"])
    op.execute("UPDATE requests SET occasion = slot WHERE substr(slot, 1, 4) = 'key '")


def _estimate_time_of_setup() -> None:
    """No release recorded it, so the oldest time in the ledger stands for it."""
    if not op.get_bind().scalar(sa.select(memos.c.key).where(memos.c.key == "binding")):
        return
    columns = {"seen_rows": "settles_at", "topics": "claimed_at", "alerts": "raised_at"}
    oldest = [op.get_bind().scalar(sa.text(f"SELECT min({column}) FROM {table}")) for table, column in columns.items()]
    seconds = min(filter(None, oldest), default=datetime.now(UTC).timestamp())
    op.bulk_insert(memos, [{"key": "set up", "value": datetime.fromtimestamp(seconds, UTC).isoformat()}])


def _name_what_intents_hid() -> None:
    op.add_column("intents", sa.Column("cells_changing", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("intents", sa.Column("declarations", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("intents", sa.Column("draft_digest", sa.Text(), nullable=False, server_default=""))
    op.add_column("intents", sa.Column("deleted_on_purpose", sa.Boolean(), nullable=False, server_default=sa.false()))
    columns = [sa.column(name, sa.JSON()) for name in _JSON_OF_INTENTS]
    table = sa.table("intents", *map(sa.column, ("id", "draft_digest", "deleted_on_purpose")), *columns)
    stored = op.get_bind().execute(sa.select(table.c.id, table.c.cells_sent, table.c.metadata_seen)).all()
    if values := [{"which": intent_id, **_named_fields(steps, sent)} for intent_id, steps, sent in stored]:
        op.get_bind().execute(table.update().where(table.c.id == sa.bindparam("which")), values)


def _named_fields(steps: dict[str, str], sent: dict[str, Any]) -> dict[str, Any]:
    digest, declared, is_gone = steps.pop("draft", ""), steps.pop("declared", "[]"), sent.pop("gone", False)
    # A change under way was recorded as the items of both values, with a line break before and after.
    changing = {cell: text[1:-1] for cell, text in steps.items() if text.startswith("\n") and text.endswith("\n")}
    return {
        "cells_sent": {cell: text for cell, text in steps.items() if cell not in changing},
        "cells_changing": changing,
        "declarations": dict(zip(_DECLARED_IN_ORDER, literal_eval(declared), strict=False)),
        "draft_digest": digest,
        "metadata_seen": sent,
        "deleted_on_purpose": bool(is_gone),
    }


def _name_called_off_stamps() -> None:
    """The time at which a release was called off stood at the end of its slot's key. It joins the primary key."""
    names = ("destination", "slot", "intent_id", "stamped_at", "lane")
    old = sa.table(
        "stamps", *map(sa.column, names), sa.column("siblings", sa.JSON()), sa.column("is_release", sa.Boolean())
    )
    rows = [dict(row) for row in op.get_bind().execute(sa.select(old)).mappings()]
    for row in rows:
        spent = re.fullmatch(r"(.*) spent (\d+\.?\d*)", row["slot"]) if row["intent_id"] is None else None
        row |= {"slot": spent[1], "called_off_at": float(spent[2])} if spent else {"called_off_at": 0}
    op.drop_table("stamps")
    stamps = op.create_table(
        "stamps",
        sa.Column("destination", sa.Text(), primary_key=True),
        sa.Column("slot", sa.Text(), primary_key=True),
        sa.Column("called_off_at", sa.Double(), primary_key=True),
        sa.Column("intent_id", sa.Integer(), sa.ForeignKey("intents.id"), unique=True),
        sa.Column("stamped_at", sa.Double(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("siblings", sa.JSON(), nullable=False),
        sa.Column("is_release", sa.Boolean(), nullable=False),
    )
    op.create_index("stamps_by_time", "stamps", ["destination", "stamped_at"])
    op.bulk_insert(stamps, rows)


def _take_memos(prefix: str) -> dict[str, Any]:
    """Remove the memos whose keys start so, and return their values by the rest of their keys."""
    has_prefix = memos.c.key.startswith(prefix)
    found = op.get_bind().execute(sa.select(memos).where(has_prefix)).all()
    op.execute(memos.delete().where(has_prefix))
    return {key.removeprefix(prefix): value for key, value in found if value}


def _move_feedback_to_topics() -> None:
    op.add_column("topics", sa.Column("next_feedback", sa.Text(), nullable=False, server_default=""))
    topics = sa.table("topics", *map(sa.column, ("row_id", "redos", "next_feedback")))
    for row_id, (redos, text) in _take_memos("feedback ").items():
        is_still_to_come = (topics.c.row_id == row_id) & (topics.c.redos == redos)
        op.get_bind().execute(topics.update().where(is_still_to_come).values(next_feedback=_storable(text)))


def _storable(text: str) -> str:
    """JSON could hold NUL and half a surrogate pair, which a text column can't."""
    return text.replace("\0", "?").encode(errors="replace").decode()


def _move_messages_to_a_table() -> None:
    op.add_column("alerts", sa.Column("video_tries", sa.Integer(), nullable=False, server_default="0"))
    counted = sa.table("alerts", sa.column("id"), sa.column("video_tries"))
    for alert_id, tries in _take_memos("tries of the video for alert ").items():
        op.get_bind().execute(counted.update().where(counted.c.id == int(alert_id)).values(video_tries=tries))
    messages = op.create_table(
        "messages",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("ledger", sa.Text(), nullable=False),
        sa.Column("chat", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("row_id", sa.Text(), nullable=False, index=True),
        sa.Column("take", sa.Integer(), nullable=False),
        sa.Column("redos", sa.Integer(), nullable=False),
        sa.Column("is_preview", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("ledger", "chat", "number", name="one_subject"),
    )
    rows = []
    for key, (row_id, take, redos, is_preview) in _take_memos("message ").items():
        ledger, chat, number = key.split(" ")
        message = {"ledger": ledger, "chat": int(chat), "number": int(number)}
        rows.append(message | {"row_id": _storable(row_id), "take": take, "redos": redos, "is_preview": is_preview})
    # A take's first preview is now the one with the lowest id.
    first_previews = {tuple(message) for message in _take_memos("preview ").values()}
    rows.sort(key=lambda row: (row["chat"], row["number"]) not in first_previews)
    op.bulk_insert(messages, rows)
