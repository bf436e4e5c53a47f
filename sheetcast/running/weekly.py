"""The weekly watch as a pass: knowing when it is due, and sending its report once."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta

from alerts.wording import report, weekly_alert
from core.ledger.memos import Moment
from core.model.alert import Alert, Kind
from core.model.columns import Column
from core.model.report import Report
from core.model.text import plain_word
from core.queue.account import stuck_claims
from core.queue.state import Queue
from core.queue.timetable import Timetable
from core.wording import alerts as wording
from core.wording.alerts import Sections
from core.wording.overview import not_moving, pauses_in_words
from publisher.audit import look_back
from sheetcast.running.channels import TOLD_UNKNOWN, on_the_channels
from sheetcast.running.passes import alerting
from sheetcast.wiring import App
from sheets.apply import FOREIGN_CLAIMS
from sheets.cells.rows import Sheet
from sheets.sync import LAST_WRITE, SHOWN_ALIVE_HOURS

_WATCHED = Moment("watched", None)


def watch(app: App, *, only_if_due: bool = False, show: Callable[[str], None] = lambda text: None) -> Report:
    """Send the weekly report. With `only_if_due`, count the views once a day and report only if a report is owed."""
    with alerting(app, "watch"):
        now, last = app.clock.now(), app.ledger.memos.past(_WATCHED)
        # A project's first round has no week behind it, and its rows have just been told of.
        is_first_round = only_if_due and app.ledger.memos.get(_WATCHED) is None
        # It looks backward, so a week is not skipped because the machine was off.
        timetable = Timetable([app.settings.watch.at], app.settings.timezone, timedelta(0))
        is_due = not only_if_due or last is None or timetable.coming(last, 1)[0] <= now
        has_counted = look_back(app.publisher, list(app.lanes.values()), only_if_due=is_first_round or not is_due)
        if not is_due:
            _keep_the_sheet_current(app, now - (app.ledger.memos.past(LAST_WRITE) or last or now), has_counted)
            return Report()
        weekly, is_sent = _queue_report(app, last, now, only_if_due=only_if_due, is_first_round=is_first_round)
        if not only_if_due:
            show(report(weekly))
        return Report(trouble=is_sent and not weekly.facts["all_well"])


def _keep_the_sheet_current(app: App, unwritten_for: timedelta, has_counted: bool) -> None:
    """Renew the sheet's time of the last pass, and show the views that have just been counted."""
    if unwritten_for >= timedelta(hours=SHOWN_ALIVE_HOURS):
        app.sheet.sync(always_write=True)
    elif has_counted:
        app.sheet.sync()


def _queue_report(
    app: App, last: datetime | None, now: datetime, *, only_if_due: bool, is_first_round: bool
) -> tuple[Alert, bool]:
    """Put the report in the outbox, unless another machine just has. Return it, and whether it is worth sending."""
    ledger, synced = app.ledger, app.sheet.sync()
    stuck = stuck_claims(synced.queue, app.ledger.memos.get(FOREIGN_CLAIMS), app.settings.watch.stuck_after, now)
    channels = on_the_channels(app, synced.sheet)
    amiss = not_moving(synced.queue, app.ledger.outbox.open_problems(), stuck, now) | channels.amiss
    remarks = _endless_pauses(app, synced.queue) | _unknown_statuses(synced.sheet) | channels.remarks
    since = min(last or now, now - timedelta(days=7))
    released = [release for release in ledger.followups.published() if release.at >= since]
    weekly = weekly_alert(released, amiss, remarks, app.settings.timezone)
    is_worth_sending = not is_first_round or bool(stuck or channels.amiss)
    with ledger.transaction():
        ledger.memos.lock(_WATCHED)
        if only_if_due and ledger.memos.past(_WATCHED) != last:
            return weekly, is_worth_sending
        ledger.memos.put(_WATCHED, now)
        if is_worth_sending:
            ledger.memos.put(TOLD_UNKNOWN, ledger.memos.get(TOLD_UNKNOWN) | channels.unknown)
            ledger.outbox.add(weekly)
            for verdict, claimed_at in stuck:  # Each carries the button that releases it.
                facts = {"topic": verdict.name[:200], "since": claimed_at.isoformat()}
                ledger.outbox.add(Alert(Kind.STUCK_CLAIM, facts, verdict.row_id))
    return weekly, is_worth_sending


def _endless_pauses(app: App, queue: Queue) -> Sections:
    endless = pauses_in_words([pause for pause in queue.pauses if pause.until is None], app.settings.timezone)
    return {wording.STILL_PAUSED: [endless]} if endless else {}


def _unknown_statuses(sheet: Sheet) -> Sections:
    """Count the rows under each word that holds them only because it is not known, the commonest word first."""
    spellings: dict[str, str] = {}
    rows = Counter[str]()
    for text, number in Counter(sheet.text(row, Column.STATUS) for row in sheet.rows).items():
        if not sheet.words.is_known(text):
            rows[spellings.setdefault(plain_word(text), " ".join(text.split()))] += number
    return wording.unknown_statuses(dict(rows.most_common()), sheet.names)
