"""The answers to someone who steers a row or a lane, in the chat or at a terminal."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from core.model.columns import Column, Names
from core.model.lanes import Pause
from core.queue.verdict import Verdict
from core.wording.common import Today, abridged, listed
from core.wording.overview import pauses_in_words, pauses_now_and_planned
from core.wording.rows import called

SETTLED = "Nothing was done: that is settled, or has changed since. /status says what is open."
OTHER_TAKE = "Nothing was done: that was about an earlier take. Use the latest video."
NOTHING_TO_CONFIRM = "No row is waiting for that confirmation."
NO_COLUMN_FOR_LANES = "The sheet has no column for lanes. Add one headed lanes, and send this again."

# Each of these is followed by the row's name, and by how it stands now.
APPROVED = "Approved"
NOT_WAITING_FOR_APPROVAL = "Not waiting for approval"
CHANGED_SINCE_SHOWN = "Not approved, since it has changed. A new request follows"
RENDERED_AGAIN = "To be rendered again"
RENDERED_AGAIN_WITH_FEEDBACK = "To be rendered again with your words"
NOT_RENDERED_AGAIN = "Not rendered again"
HELD = "Held"
TOO_LATE_TO_HOLD = "Too late to hold"
NO_LONGER_ON_HOLD = "No longer on hold"
NOT_ON_HOLD = "Not on hold"
NOT_RELEASED = "Not released"


def set_to(status: str) -> str:
    return f"Set to {status}"


def confirmed(rows: int, still_asked: str = "") -> str:
    """Return how many rows were confirmed, and list those that had changed since the question was put."""
    lines = []
    if rows:
        lines.append(
            "Confirmed: the row counts as it reads." if rows == 1 else f"Confirmed: {rows:,} rows count as they read."
        )
    if still_asked:
        lines.append("Nobody had been asked about these yet, so they still wait. Look at them, and confirm again.")
        lines.append(still_asked)
    return "\n".join(lines) or NOTHING_TO_CONFIRM


def feedback_changes_nothing(row: str) -> str:
    return (
        f"{row} is made from its cells alone, so your words would change nothing. "
        "Change the cells or the file, then send /redo alone."
    )


ROW_IS_GONE = "That row has been deleted or copied. Look for it in the sheet."


def no_row_fits(words: str) -> str:
    return f'No row fits "{words[:60]}". Give words from its topic, or "row" and its number.'


def several_rows_fit(words: str, first: Sequence[tuple[str, str]], total: int, *, example: int) -> str:
    """List the first of the rows, each by its name and its status."""
    lines = abridged([f"- {name}: {status}" for name, status in first], len(first), of=total)
    advice = f'Say which, with more words or like this: "row {example}".'
    return "\n".join([f'{total:,} rows fit "{words[:60]}":', *lines, advice])


def lane_is_paused(lane: str) -> str:
    return f"{lane} is paused. Send /resume first."


def daily_limit_is_reached(lane: str) -> str:
    return f"{lane} has had as many releases as its max_per_day allows today."


def releasing_row(verdict: Verdict, name: str, lanes: Sequence[str], lapses_at: datetime, zone: tzinfo) -> str:
    """Answer someone who has asked for this row to go out now."""
    steps = [] if verdict.is_rendered else ["rendered"]
    if verdict.needs_approval:
        steps.append("approved")
    lines = [f"Releasing on {listed(lanes)}: {name}"]
    if steps:
        by = f"{lapses_at.astimezone(zone):%H:%M}"
        lines.append(f"It goes out as soon as it is {listed(steps)}. If that is after {by}, it waits for its turn.")
    return "\n".join(lines)


def paused(
    new: Sequence[Pause], others: Sequence[Pause], hit: Sequence[Verdict] | None, names: Names, today: Today
) -> str:
    """Answer a pause. `hit` is the rows that are dated in it, or None if the sheet could not be read."""
    end = "" if new[0].until else " until you resume"
    lines = [f"{'Pause planned' if new[0].since else 'Paused'}: {pauses_in_words(new, today)}{end}."]
    begun, planned = pauses_now_and_planned(others, today)
    if begun:
        lines.append(f"Paused already: {begun}.")
    if planned:
        lines.append(f"Planned already: {planned}.")
    if hit is None:
        lines.append("The sheet can't be read just now, so look there for dated rows that fall in the pause.")
    elif hit:
        lines.append("These are dated in the pause, and won't go out on time:")
        lines += abridged([f"- {called(row)}: {_date_of(row, today)}" for row in hit], 15)
        lines.append(f"Give each a later {names[Column.PUBLISH_AT]}, or clear it for the next slot.")
    return "\n".join(lines)


def _date_of(row: Verdict, today: Today) -> str:
    assert row.content
    if row.content.publish_at:
        return today.time(row.content.publish_at)
    return today.day(row.content.publish_on or today.now)


def resumed(lanes: Sequence[str], erased: Sequence[Pause], left: Sequence[Pause], today: Today) -> str:
    """Answer a resume. `erased` is the planned pauses that it has called off, and `left` the pauses that stand."""
    in_force = [pause for pause in left if pause.covers(today.now)]
    planned = [pause for pause in left if not pause.covers(today.now)]
    if erased:
        lines = [f"Called off the planned pause: {pauses_in_words(erased, today)}."]
    else:
        lines = [f"No pause of its own is left on {listed(lanes)}." if in_force else "Resumed."]
    if in_force:
        lines.append(f"Still paused: {pauses_in_words(in_force, today)}. Resume with no lane to end every pause.")
    if planned:
        lines.append(
            f"Still planned: {pauses_in_words(planned, today)}. Resume while nothing is paused to call it off."
        )
    return "\n".join(lines)


def pause_ends_before_it_begins(since: datetime, until: datetime, today: Today) -> str:
    return f"That would begin on {today.time(since)} and end on {today.time(until)}. Give a later end."


def no_clear_date(text: str, example: datetime) -> str:
    return f'"{text[:60]}" is no clear date. Write it like {example:%Y-%m-%d} or {example:%Y-%m-%d} 15:00.'


def time_has_passed(moment: datetime, today: Today, example: datetime) -> str:
    return f"{today.time(moment)} has passed. Give a time to come, like {example:%Y-%m-%d} 15:00."
