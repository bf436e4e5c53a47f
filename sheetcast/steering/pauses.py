"""Pausing and resuming, everything or one lane."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, time, timedelta

from alerts.text import bulleted
from core.ledger.memos import PAUSES
from core.model.columns import Column
from core.model.failures import Misconfigured, NeedsPerson, Transient
from core.model.lanes import Pause
from core.queue.forecast import releases_ahead
from core.queue.lineup import day_of
from core.queue.state import Queue, is_for
from core.wording.common import when
from sheetcast.wiring import App
from sheets.cells.dates import Unreadable, read_coming
from sheets.views.renders import called, pauses_in_words


def pause(app: App, lane: str | None = None, until: datetime | None = None) -> str:
    new = Pause(until=until) if lane is None else Pause(lane, app.lane(lane).destination, until)
    pauses, queue = _change_pauses(app, lambda old: old.lane != new.lane, new)
    lines = [f"Paused: {pauses_in_words([new], app.settings.timezone)}{'' if until else ' until you resume'}."]
    if others := pauses_in_words(pauses[:-1], app.settings.timezone):
        lines.append(f"Paused already: {others}.")
    if queue is None:
        lines.append("The sheet can't be read just now, so look there for dated rows that fall in the pause.")
    elif hit := list(_dated_rows_in(queue, new, app.clock.now())):
        lines += [
            "These are dated in the pause, and won't go out on time:",
            *bulleted(hit),
            f"Give each a later {queue.names[Column.PUBLISH_AT]}, or clear it for the next slot.",
        ]
    return "\n".join(lines)


def resume(app: App, lane: str | None = None) -> str:
    """Without a lane, every pause ends."""
    rules = None if lane is None else app.routing.lanes[app.lane(lane).name]

    def stays(old: Pause) -> bool:
        return bool(rules and not (old.lane and is_for(rules, app.routing.siblings(rules), old.lane, old.destination)))

    if left := pauses_in_words(_change_pauses(app, stays)[0], app.settings.timezone):
        return f"{lane} has no pause of its own now. Still paused: {left}. Resume with no lane to end every pause."
    return "Resumed."


def read_end(app: App, text: str) -> datetime:
    """A date alone is the start of that day, and a time alone its next occurrence."""
    zone, now = app.settings.timezone, app.clock.now()
    today, example = now.astimezone(zone).date(), f"{now + timedelta(days=7):%Y-%m-%d}"
    try:
        day, clock, named = read_coming(text, today, zone)
    except Unreadable:
        raise Misconfigured(f'"{text[:60]}" is no clear date. Write it like {example} or {example} 15:00.') from None
    end = datetime.combine(day or today, clock or time(), named or zone)
    end += timedelta(days=day is None and end <= now)
    if end <= now:
        raise Misconfigured(f"{when(end, zone)} has passed. Give a time to come, like {example} 15:00.")
    return end


def _change_pauses(app: App, stays: Callable[[Pause], bool], *new: Pause) -> tuple[list[Pause], Queue | None]:
    with app.ledger.transaction():
        app.ledger.memos.lock(PAUSES)
        pauses = [*filter(stays, app.ledger.memos.pauses()), *new]
        app.ledger.memos.put(PAUSES, pauses)
    # The sheet's copy is for a lost ledger. A pause must work without it, and the next pass writes it too.
    with suppress(Transient, NeedsPerson, Misconfigured):
        return pauses, app.sheet.sync().queue
    return pauses, None


def _dated_rows_in(queue: Queue, pause: Pause, now: datetime) -> Iterator[str]:
    """Those whose time falls in it, and those for whose day the planner has no turn after it."""
    planned = {(turn.verdict, turn.lane.name) for turn in releases_ahead(queue, now)}
    lanes = [lane for lane in queue.lanes.values() if pause.lane in ("", lane.name)]
    for row in queue.verdicts:
        own_time = row.content.publish_at if row.content else None
        for lane in lanes:
            day = day_of(row, lane) if row.is_queued_on(lane.rules) else None
            if day is None or (not own_time and (row, lane.name) in planned):
                continue
            if lane.is_paused(own_time or lane.timetable.day(day).start):
                yield f"{called(row)}: {when(own_time, lane.timetable.zone) or f'{day:%a %d %b %Y}'}"
                break
