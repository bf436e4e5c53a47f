"""The weekly watch as a pass: knowing when it is due, and sending its report once."""

from collections.abc import Callable
from datetime import timedelta

from alerts.watch import report, weekly_alert
from core.ledger.memos import Moment
from core.model.alert import Alert, Kind
from core.model.report import Report
from core.queue.timetable import Timetable
from publisher.followups import look_back
from sheetcast.running import findings
from sheetcast.running.passes import alerting
from sheetcast.wiring import App
from sheets.sync import LAST_WRITE, SHOWN_ALIVE_HOURS
from sheets.views.renders import pauses_in_words

_WATCHED = Moment("watched", None)


def watch(app: App, *, only_if_due: bool = False, show: Callable[[str], None] = lambda text: None) -> Report:
    """With `only_if_due` it also counts the views once a day, and renews the sheet's time of the last pass."""
    with alerting(app, "watch"):
        ledger, now, zone = app.ledger, app.clock.now(), app.settings.timezone
        last, is_first = ledger.memos.past(_WATCHED), ledger.memos.get(_WATCHED) is None
        # It looks backward, so a week is not skipped because the machine was off.
        timetable = Timetable([app.settings.watch.at], zone, timedelta(0))
        is_due = not only_if_due or last is None or timetable.coming(last, 1)[0] <= now
        counted = look_back(
            app.publisher, list(app.lanes.values()), only_if_due=only_if_due and (is_first or not is_due)
        )
        if not is_due:
            if now - (ledger.memos.past(LAST_WRITE) or last or now) >= timedelta(hours=SHOWN_ALIVE_HOURS):
                app.sheet.sync(always_write=True)
            elif counted:
                app.sheet.sync()
            return Report()
        queue = app.sheet.sync().queue
        stuck = list(findings.stuck_claims(app, queue, now))
        audits, remarks, unknown = findings.on_the_channels(app)
        if endless := pauses_in_words([pause for pause in queue.pauses if pause.until is None], zone):
            remarks = {"Still paused, until someone sends /resume": [endless], **remarks}
        amiss = findings.in_the_queue(app, queue, stuck, now) | audits
        since = min(last or now, now - timedelta(days=7))
        weekly = weekly_alert([r for r in ledger.followups.published() if r.at >= since], amiss, remarks, zone)
        # A project's first round has no week behind it, and its rows have just been told of.
        is_told = not (is_first and only_if_due) or bool(stuck or audits)
        with ledger.transaction():
            ledger.memos.lock(_WATCHED)
            if ledger.memos.past(_WATCHED) == last or not only_if_due:
                ledger.memos.put(_WATCHED, now)
                if is_told:
                    ledger.memos.put(findings.TOLD_UNKNOWN, ledger.memos.get(findings.TOLD_UNKNOWN) | unknown)
                    ledger.outbox.add(weekly)
                    for verdict, claimed_at in stuck:  # Each carries the button that releases it.
                        facts = {"topic": verdict.name[:200], "since": claimed_at.isoformat()}
                        ledger.outbox.add(Alert(Kind.STUCK_CLAIM, facts, verdict.row_id))
        if not only_if_due:
            show(report(weekly))
        return Report(trouble=is_told and bool(amiss))
