"""Trouble is kept with the part or the intent that has it, and open alerts are derived from that.

Each open alert keeps its id, which its buttons name, and its cause is recorded so that it is derived again.
"""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_OPEN_INTENTS = ("pending", "executing", "uncertain", "submitted", "verified", "releasing")
_PARTS = {"render_outage": "renderer", "sheet_trouble": "sheet", "wrong_settings": "settings", "bot_unread": "bot"}
_WAIT = "wait "

alerts = sa.table(
    "alerts", *map(sa.column, ("id", "kind", "about", "row_id", "raised_at")), sa.column("facts", sa.JSON())
)
intents = sa.table("intents", *map(sa.column, ("id", "state", "trouble", "reason")))
memos = sa.table("memos", sa.column("key"), sa.column("value", sa.JSON()))


def upgrade() -> None:
    _rename_columns()
    _keep_trouble_with_its_cause()
    _name_the_occasions()
    _estimate_time_of_setup()


def _rename_columns() -> None:
    op.drop_index("ix_topics_mirrored", "topics")
    op.alter_column("topics", "mirrored", new_column_name="shown_in_sheet")
    op.create_index("ix_topics_shown_in_sheet", "topics", ["shown_in_sheet"])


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
