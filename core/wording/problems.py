"""The reasons that alerts give for the open problems of the queue."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from core.model.columns import Names, Status
from core.queue.verdict import Verdict
from core.wording.common import Today, abridged, listed, said_once
from core.wording.notes import what_changed

_ROWS_NAMED = 15


def deadline(verdict: Verdict, today: Today) -> str:
    """Return a sentence to follow a held row's problem, if the row has a time that is still to come."""
    at = verdict.row.content.publish_at if verdict.row and verdict.row.content else None
    return f" Do that before {today.time(at)}, when it is due." if at and at > today.now else ""


def rows_in_question(asked: Sequence[Verdict], total: int, names: Names) -> str:
    """Return a line for each row that a slip has changed, with what its cells said before."""
    lines = [
        f"- {verdict.name[:60]} (row {verdict.number}): {what_changed(verdict.problem, names)}"
        for verdict in asked[:_ROWS_NAMED]
        if verdict.problem
    ]
    return "\n".join(abridged(lines, _ROWS_NAMED, of=total))


def topics_that_have_ended(lost: Sequence[str], marked_used: Sequence[str], names: Names) -> str:
    """Return a line for the waiting topics that have left the sheet, and one for those that were marked used."""
    groups = {"No longer in the sheet": lost, f"Marked {names[Status.USED]}": marked_used}
    return "\n".join(f"{how}: {_topics(topics)}." for how, topics in groups.items() if topics)


def above_header(topics: Sequence[str], header_number: int) -> str:
    return f"These stand above the header (row {header_number}): {_topics(topics)}."


def _topics(topics: Sequence[str]) -> str:
    return "; ".join(topic[:60] for topic in abridged(topics, _ROWS_NAMED))


def approval_is_due(verdict: Verdict, at: datetime, today: Today) -> str:
    lost = "It will miss that time" if verdict.is_dated else "That slot stays empty"
    return f"It is due {today.time(at)}. {lost} unless it is approved."


def how_long_they_last(last: Mapping[str, datetime | None], today: Today, *, has_finished_ones: bool) -> str:
    """Say until when the finished videos fill the slots. `last` has each lane's last release, if it has any to come."""
    days = said_once((lane, today.day(at)) for lane, at in last.items() if at)
    if not days:
        return "The finished videos still go out." if has_finished_ones else "No finished video is left either."
    without = [lane for lane, at in last.items() if at is None]
    if len(days) == 1 and not without:
        return f"The finished videos last until {days[0][1]}."
    sentence = f"The finished videos last until {listed([f'{day} on {lanes}' for lanes, day in days])}."
    return f"{sentence} None is left for {listed(without)}." if without else sentence


def limit_reached(rendered: Sequence[Verdict], next_row: Verdict) -> str:
    topics = "; ".join(abridged([verdict.name[:60] for verdict in rendered], 6))
    return (
        f"{len(rendered)} videos are rendered and can't go out yet: {topics}. "
        f"So {next_row.name[:60]} is not rendered, and nothing is ready to go out next."
    )
