"""Pausing and resuming, everything or some lanes, at once or from a day to come."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta

from core.ledger.memos import PAUSES, Memo
from core.model.columns import Names
from core.model.failures import Misconfigured, NeedsPerson, Transient
from core.model.lanes import Pause
from core.queue.forecast import dated_rows_in_pause
from core.queue.state import Queue, pauses_of
from core.wording import steering as wording
from sheetcast.wiring import App
from sheets.cells.dates import Unreadable, read_coming

_LAST_RESUME = Memo[str]("last resume", "")
"""The message that last asked to resume. Carried out twice, it would go on to erase a planned pause."""


def pause(app: App, lanes: str | None = None, until: datetime | None = None, since: datetime | None = None) -> str:
    """Pause the lanes that these words name or, with none, everything.

    A pause that begins at once replaces an earlier one of that kind. One that was planned with `since` stands apart.
    """
    if lanes is None:
        new = [Pause(until=until, since=since)]
    else:
        new = [Pause(lane.name, lane.destination, until, since) for lane in app.chosen_lanes(lanes)]
    replaced = {each.lane for each in new if each.since is None}

    def with_new(earlier: list[Pause]) -> list[Pause]:
        return [*(old for old in earlier if old not in new and (old.since or old.lane not in replaced)), *new]

    _, pauses = _change_pauses(app, with_new)
    queue = _show_in_sheet(app)
    hit = dated_rows_in_pause(queue, new, app.clock.now()) if queue else None
    others = [each for each in pauses if each not in new]
    return wording.paused(new, others, hit, queue.names if queue else Names(), app.today())


def resume(app: App, lanes: str | None = None, occasion: str = "") -> str:
    """End the pauses of the lanes that these words name, or with none all pauses.

    Planned pauses are erased only if nothing that is meant is paused now. The same `occasion` again does nothing.
    """
    now, memos = app.clock.now(), app.ledger.memos
    names = [] if lanes is None else [lane.name for lane in app.chosen_lanes(lanes)]

    def without_ended(earlier: list[Pause]) -> list[Pause]:
        meant = _holding_for(app, names, earlier) if names else earlier
        ending = [each for each in meant if each.covers(now)] or meant
        # One lane can't be taken out of a pause of everything.
        return [each for each in earlier if each not in ending or (names and not each.lane)]

    with app.ledger.transaction():
        if occasion and memos.get(_LAST_RESUME) == occasion:
            return wording.SETTLED
        memos.put(_LAST_RESUME, occasion)
        before, left = _change_pauses(app, without_ended)
    _show_in_sheet(app)
    erased = [each for each in before if each not in left and not each.covers(now)]
    return wording.resumed(names, erased, left, app.today())


def _holding_for(app: App, names: Sequence[str], pauses: Sequence[Pause]) -> list[Pause]:
    lanes = (app.routing.lanes[name] for name in names)
    return [each for lane in lanes for each in pauses_of(pauses, lane, app.routing.siblings(lane))]


def read_span(app: App, start: str | None, end: str | None) -> tuple[datetime | None, datetime | None]:
    """Read when a pause begins and ends. A date alone is the start of that day, and a time alone its next occurrence.

    An end that would come before the beginning is counted from there, so "from Friday until Monday" is one weekend.
    """
    zone, now = app.settings.timezone, app.clock.now()
    example = now + timedelta(days=7)
    since = None if start is None else _read_moment(app, start, now)
    if since and since.astimezone(zone).date() < now.astimezone(zone).date():
        raise Misconfigured(wording.time_has_passed(since, app.today(), example))
    until = None if end is None else _read_moment(app, end, now)
    if end and since and until and now < until <= since:
        until = _read_moment(app, end, since)
    if until and until <= now:
        raise Misconfigured(wording.time_has_passed(until, app.today(), example))
    if since and until and until <= since:
        raise Misconfigured(wording.pause_ends_before_it_begins(since, until, app.today()))
    return since, until


def _read_moment(app: App, text: str, after: datetime) -> datetime:
    zone = app.settings.timezone
    today = after.astimezone(zone).date()
    try:
        day, clock, named = read_coming(text.strip(), today, zone)
    except Unreadable:
        raise Misconfigured(wording.no_clear_date(text.strip(), after + timedelta(days=7))) from None
    moment = datetime.combine(day or today, clock or time(), named or zone)
    return moment + timedelta(days=1) if day is None and moment <= after else moment


def _change_pauses(app: App, change: Callable[[list[Pause]], list[Pause]]) -> tuple[list[Pause], list[Pause]]:
    """Return the pauses as they were, and as they are now."""
    with app.ledger.transaction():
        app.ledger.memos.lock(PAUSES)
        before = app.ledger.memos.pauses()
        after = change(before)
        app.ledger.memos.put(PAUSES, after)
    return before, after


def _show_in_sheet(app: App) -> Queue | None:
    """Write the sheet's copy, which is for a lost ledger. A pause works without it, and the next pass writes it too."""
    with suppress(Transient, NeedsPerson, Misconfigured):
        return app.sheet.sync().queue
    return None
