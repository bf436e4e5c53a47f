"""Pausing and resuming, everything or one lane."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, time, timedelta

from core.ledger.memos import PAUSES
from core.model.columns import Names
from core.model.failures import Misconfigured, NeedsPerson, Transient
from core.model.lanes import Pause
from core.queue.forecast import dated_rows_in_pause
from core.queue.state import Queue, is_for
from core.wording import steering as wording
from sheetcast.wiring import App
from sheets.cells.dates import Unreadable, read_coming


def pause(app: App, lane: str | None = None, until: datetime | None = None) -> str:
    """Pause one lane or, with none, everything. It replaces an earlier pause of the same."""
    new = Pause(until=until) if lane is None else Pause(lane, app.lane(lane).destination, until)
    pauses, queue = _change_pauses(app, lambda old: old.lane != new.lane, new)
    hit = list(dated_rows_in_pause(queue, new, app.clock.now())) if queue else None
    return wording.paused(new, pauses[:-1], hit, queue.names if queue else Names(), app.settings.timezone)


def resume(app: App, lane: str | None = None) -> str:
    """End one lane's pause or, with no lane, every pause."""
    if lane is None:
        _change_pauses(app, lambda old: False)
        return wording.RESUMED
    rules = app.routing.lanes[app.lane(lane).name]

    def stays(old: Pause) -> bool:
        return not old.lane or not is_for(rules, app.routing.siblings(rules), old.lane, old.destination)

    left, _ = _change_pauses(app, stays)
    return wording.still_paused(lane, left, app.settings.timezone) if left else wording.RESUMED


def read_end(app: App, text: str) -> datetime:
    """Read when a pause ends. A date alone is the start of that day, and a time alone its next occurrence."""
    zone, now = app.settings.timezone, app.clock.now()
    today, example = now.astimezone(zone).date(), now + timedelta(days=7)
    try:
        day, clock, named = read_coming(text, today, zone)
    except Unreadable:
        raise Misconfigured(wording.no_clear_date(text, example)) from None
    end = datetime.combine(day or today, clock or time(), named or zone)
    if day is None and end <= now:
        end += timedelta(days=1)
    if end <= now:
        raise Misconfigured(wording.time_has_passed(end, zone, example))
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
