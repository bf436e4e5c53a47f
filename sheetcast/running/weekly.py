"""The weekly watch as a pass: knowing when it is due, and sending its report and its chores once."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from alerts.wording import chores
from core.ledger.followups import Published
from core.ledger.memos import Memo, Moment
from core.model.alert import Alert, Kind
from core.model.columns import Column
from core.model.report import Report
from core.model.text import plain_word
from core.queue.account import stuck_claims
from core.queue.state import Queue
from core.queue.timetable import Timetable
from core.wording import weekly as wording
from core.wording.common import Today
from core.wording.overview import not_moving, pauses_now_and_planned
from core.wording.weekly import Sections, Video
from publisher.audit import look_back
from sheetcast.running.channels import TOLD_UNKNOWN, on_the_channels
from sheetcast.running.delivery import platforms
from sheetcast.running.passes import alerting
from sheetcast.wiring import App
from sheets.apply import FOREIGN_CLAIMS
from sheets.cells.rows import Sheet
from sheets.sync import LAST_WRITE, SHOWN_ALIVE_HOURS

_WEEK = timedelta(days=7)
# A report may come a little late or early, and still be last week's.
_LEEWAY = timedelta(days=3)
_MOST_RELEASES = 5000


class _Totals(NamedTuple):
    """The views that a report gave for each platform."""

    at: datetime
    views: dict[str, int]


class _Findings(NamedTuple):
    report: str
    chores: Sections
    needs_a_person: bool


_WATCHED = Moment("watched", None)
_REPORTED = Memo[list[_Totals]]("reported views", [])
_TOLD_DELETED = Memo[list[str]]("deleted rows", [])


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
        findings = _look_and_tell(app, last, now, only_if_due=only_if_due, is_first_round=is_first_round)
        if not only_if_due:
            show(findings.report)
            show("\n" + (chores(findings.chores) if findings.chores else wording.NOTHING_AMISS))
        return Report(trouble=findings.needs_a_person)


def _keep_the_sheet_current(app: App, unwritten_for: timedelta, has_counted: bool) -> None:
    """Renew the sheet's time of the last pass, and show the views that have just been counted."""
    if unwritten_for >= timedelta(hours=SHOWN_ALIVE_HOURS):
        app.sheet.sync(always_write=True)
    elif has_counted:
        app.sheet.sync()


def _look_and_tell(
    app: App, last: datetime | None, now: datetime, *, only_if_due: bool, is_first_round: bool
) -> _Findings:
    """Put the report and the chores in the outbox, unless another machine just has."""
    ledger, synced = app.ledger, app.sheet.sync()
    queue = synced.queue
    stuck = stuck_claims(queue, ledger.memos.get(FOREIGN_CLAIMS), app.settings.watch.stuck_after, now)
    channels = on_the_channels(app, synced.sheet)
    amiss = not_moving(queue, ledger.outbox.open_problems(), stuck, now) | channels.amiss
    deleted = {row_id: verdict.name for row_id, verdict in queue.open.items() if verdict.has_lost_its_row}
    remarks = _newly_deleted(app, deleted) | _endless_pauses(app, queue) | _unknown_statuses(synced.sheet)
    report, totals = _report(app, min(last or now, now - _WEEK), now)
    is_worth_sending = not is_first_round or bool(stuck or channels.amiss)
    findings = _Findings(report, amiss | remarks | channels.remarks, is_worth_sending and bool(amiss))
    with ledger.transaction():
        ledger.memos.lock(_WATCHED)
        if only_if_due and ledger.memos.past(_WATCHED) != last:
            return findings
        ledger.memos.put(_WATCHED, now)
        if not is_first_round:
            recent = [each for each in ledger.memos.get(_REPORTED) if timedelta(0) < now - each.at < _WEEK + _LEEWAY]
            ledger.memos.put(_REPORTED, [*recent, _Totals(now, totals)])
            ledger.outbox.add(Alert(Kind.WEEKLY, {"text": report}))
        if is_worth_sending and findings.chores:
            ledger.outbox.add(Alert(Kind.CHORES, {"sections": findings.chores}))
        if is_worth_sending:
            ledger.memos.put(TOLD_UNKNOWN, ledger.memos.get(TOLD_UNKNOWN) | channels.unknown)
            ledger.memos.put(_TOLD_DELETED, list(deleted))
            for verdict, claimed_at in stuck:  # Each carries the button that releases it.
                facts = {"topic": verdict.name[:200], "since": claimed_at.isoformat()}
                ledger.outbox.add(Alert(Kind.STUCK_CLAIM, facts, verdict.row_id))
    return findings


def _report(app: App, since: datetime, now: datetime) -> tuple[str, dict[str, int]]:
    """Return the report on the videos since then, and its totals.

    Last week's are as that week's report gave them, when its videos were as young as these are. If there was no such
    report, they are the views that those videos have now.
    """
    releases, names = app.ledger.followups.published(_MOST_RELEASES), platforms(app)
    videos = _videos([release for release in releases if release.at >= since], names)
    a_week_old = [each for each in app.ledger.memos.get(_REPORTED) if abs(now - _WEEK - each.at) <= _LEEWAY]
    if a_week_old:
        last_week = min(a_week_old, key=lambda each: abs(now - _WEEK - each.at)).views
    else:
        last_week = wording.view_totals(_videos([each for each in releases if since - _WEEK <= each.at < since], names))
    return wording.report(videos, last_week, since, Today(now, app.settings.timezone)), wording.view_totals(videos)


def _videos(releases: Sequence[Published], platform_of: Mapping[str, str]) -> list[Video]:
    """Gather each topic's releases, which come newest first, into one video."""
    videos: dict[str, Video] = {}
    for release in reversed(releases):
        video = videos.get(release.row_id, Video(release.topic, release.at, {}))
        platform = platform_of.get(release.lane, release.lane)
        videos[release.row_id] = video._replace(views={**video.views, platform: release.counts.views})
    return list(videos.values())


def _newly_deleted(app: App, deleted: Mapping[str, str]) -> Sections:
    told = app.ledger.memos.get(_TOLD_DELETED)
    topics = [topic[:80] for row_id, topic in deleted.items() if row_id not in told]
    return {wording.DELETED: topics} if topics else {}


def _endless_pauses(app: App, queue: Queue) -> Sections:
    endless, _ = pauses_now_and_planned([pause for pause in queue.pauses if pause.until is None], app.today())
    return {wording.STILL_PAUSED: [endless]} if endless else {}


def _unknown_statuses(sheet: Sheet) -> Sections:
    """Count the rows under each word that holds them only because it is not known, the commonest word first."""
    spellings: dict[str, str] = {}
    rows = Counter[str]()
    for text, number in Counter(sheet.text(row, Column.STATUS) for row in sheet.rows).items():
        if not sheet.words.is_known(text):
            rows[spellings.setdefault(plain_word(text), " ".join(text.split()))] += number
    return wording.unknown_statuses(dict(rows.most_common()), sheet.names)
