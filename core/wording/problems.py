"""The reasons that alerts give for the open problems of the queue."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from core.model.columns import Names
from core.queue.verdict import Verdict
from core.wording.common import abridged, when
from core.wording.notes import worded

_ROWS_NAMED = 15


def deadline(verdict: Verdict, now: datetime, zone: tzinfo) -> str:
    """Return a sentence to follow a held row's problem, if the row has a time that is still to come."""
    at = verdict.row.content.publish_at if verdict.row and verdict.row.content else None
    return f" Do that before {when(at, zone)}, when it is due." if at and at > now else ""


def rows_in_doubt(asked: Sequence[Verdict], total: int, names: Names) -> str:
    named = [f"- {verdict.name[:60]} (row {verdict.number})" for verdict in asked[:_ROWS_NAMED]]
    first = worded(asked[0].problem, names) if asked[0].problem else ""
    last_line = f"The note on the first says: {first}" if total > 1 else first
    return "\n".join([*abridged(named, _ROWS_NAMED, of=total), last_line])


def approval_is_due(verdict: Verdict, at: datetime, zone: tzinfo) -> str:
    lost = "It will miss that time" if verdict.is_dated else "That slot stays empty"
    return f"It is due at {at.astimezone(zone):%H:%M on %a %d %b}. {lost} unless it is approved."


def limit_reached(rendered: Sequence[Verdict], next_row: Verdict) -> str:
    topics = "; ".join(abridged([verdict.name[:60] for verdict in rendered], 6))
    return (
        f"{len(rendered)} videos are rendered and can't go out yet: {topics}. "
        f"So {next_row.name[:60]} is not rendered, and nothing is ready to go out next."
    )
