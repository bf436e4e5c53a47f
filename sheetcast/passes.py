"""The passes. Each does its work, mirrors it into the sheet, and only then delivers the alerts."""

import logging
import secrets
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from alerts.delivery import deliver
from core.model.alert import Alert, Kind
from core.model.failures import Failure, Invalid, LedgerUnavailable, Misconfigured, NeedsPerson, Transient
from core.model.report import Report
from creator.one_pass import CreatorPass
from publisher import forecast
from publisher import one_pass as publisher
from publisher.context import ConfiguredLane
from sheetcast.wiring import App
from sheets.board import Board

log = logging.getLogger("sheetcast")
LAST_PASS, NEXT_DATED = "last pass", "next dated release"
_SWEEP_EVERY = timedelta(days=1)
# Media that a worker has stored but not yet handed over is in no one's list, so it is never taken young.
_YOUNGEST_SWEPT = timedelta(hours=1)
_MAX_PREVIEW = 49_000_000  # Telegram takes 50 MB.


@contextmanager
def alerting(app: App) -> Iterator[None]:
    """Alerts go out however the pass ends. The heartbeat says that it ran and that a person can be reached."""
    if app.settings.telegram.chat:
        app.require_token()
    try:
        yield
    except (Failure, OSError) as failure:
        if not isinstance(failure, LedgerUnavailable):
            deliver_alerts(app)
        raise
    app.ledger.memos.put_moment(LAST_PASS, app.clock.now())
    if deliver_alerts(app):
        _ping(app.settings.watch.heartbeat)


def create(app: App, limit: int | None = None, pool: Executor | None = None) -> Report:
    with alerting(app):
        creator = CreatorPass(app.creator, limit, pool)
        told_before = app.ledger.outbox.open_problems([Kind.QUEUE_EMPTY])
        board = creator.run()
        _warn_of_supply(app, board, outdated=told_before if creator.report.done else [])
        return _with_held_rows(creator.report, board)


def publish(app: App, routes: list[ConfiguredLane], *, now: bool = False, then_at: datetime | None = None) -> Report:
    with alerting(app):
        request = _request(app, routes[0]) if now else None
        publisher.clear_former_lanes(app.ledger, app.routing)
        report = publisher.publish(app.publisher, routes, only_requests=now, then_at=then_at)
        if request and not report.done:
            app.ledger.releases.withdraw(request)
            log.warning("Nothing was released. `sheetcast status` says what each topic waits for.")
        board = app.sheet.latest()
        _note_next_dated(app, board)
        _sweep_media(app)
        return _with_held_rows(report, board)


def deliver_alerts(app: App) -> bool:
    return deliver(app.ledger, app.channel, lambda alert: _preview(app, alert))


def _request(app: App, route: ConfiguredLane) -> str:
    """Run again after a crash, `--now` finishes the release that it began, and doesn't add another."""
    stamps = app.ledger.releases
    if app.ledger.memos.is_paused():
        raise NeedsPerson("sheetcast is paused. Run `sheetcast resume` first.")
    open_requests = stamps.requested(route.destination, app.clock.now() - publisher.REQUEST_LIFE)
    key = next((key for key in open_requests if key.startswith("now ")), f"now {secrets.token_hex(4)}")
    stamps.request(route.destination, key)
    return key


def _with_held_rows(report: Report, board: Board) -> Report:
    if held := sum(bool(entry.problem) for entry in board.entries):
        log.warning("%d row(s) are held; the note on each says why.", held)
    report.trouble |= bool(held)
    return report


def _warn_of_supply(app: App, board: Board, *, outdated: list[Alert]) -> None:
    """`outdated` is a "queue empty" from before this pass found topics: the queue has run empty anew."""
    outbox, now = app.ledger.outbox, app.clock.now()
    if board.waiting or board.unexamined:
        low = [route for route in app.lanes.values() if forecast.runs_low(board, route, now)]
        current = [Alert(Kind.QUEUE_LOW, {"lane": route.name}, about=route.destination) for route in low]
    else:
        current = [Alert(Kind.QUEUE_EMPTY, about="queue")]
    with app.ledger.transaction():
        if any(outbox.get(alert.id) for alert in outdated):
            outbox.clear([Kind.QUEUE_EMPTY], "queue")
        outbox.replace_problems([Kind.QUEUE_LOW, Kind.QUEUE_EMPTY], current)


def _note_next_dated(app: App, board: Board) -> None:
    """So that `run` can wake for a row's own time, as it does for a slot."""
    times = (entry.publish_at for entry in board.open.values())
    if soonest := min((at for at in times if at and at > app.clock.now()), default=None):
        app.ledger.memos.put_moment(NEXT_DATED, soonest)


def _sweep_media(app: App) -> None:
    now, memos = app.clock.now(), app.ledger.memos
    if (last := memos.moment("swept")) and now - last < _SWEEP_EVERY:
        return
    cutoff = now - app.settings.media.keep
    try:
        if removed := app.store.sweep(app.ledger.topics.needed_media(cutoff), min(cutoff, now - _YOUNGEST_SWEPT)):
            log.info("Removed %d media file(s) that are no longer needed.", removed)
    except (Transient, NeedsPerson, Misconfigured) as failure:
        log.warning("Old media was not removed. %s", failure)
    else:
        memos.put_moment("swept", now)


@contextmanager
def _preview(app: App, alert: Alert) -> Iterator[Path | str]:
    topic = app.ledger.topics.get(alert.row_id)
    with ExitStack() as stack:
        shown: Path | str = ""
        try:
            if topic and topic.render:
                media = topic.render.media
                if media.size <= _MAX_PREVIEW and media.kind != "folder":
                    shown = stack.enter_context(app.store.checked(media))
                else:
                    shown = f"Too big to send. See: {topic.file if '://' in topic.file else app.store.link(media)}"
        except (Invalid, Transient, NeedsPerson, Misconfigured) as failure:
            shown = str(failure)
        yield shown


def _ping(url: str | None) -> None:
    if url:
        import requests

        from core.remote.http import send

        try:
            with requests.Session() as session:
                if not (response := send(session, "GET", url, timeout=10, allow_redirects=True)).ok:
                    log.warning("The heartbeat address answered HTTP %d.", response.status_code)
        except Transient as failure:
            log.warning("The heartbeat was not sent: %s", failure)
