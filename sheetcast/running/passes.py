"""The passes. Each does its work, writes it into the sheet, and only then delivers the alerts."""

import hashlib
import logging
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime, timedelta

from core.ledger.memos import Moment
from core.ledger.upkeep import check_clock
from core.model import health
from core.model.failures import Failure, LedgerUnavailable, Misconfigured, NeedsPerson, Transient
from core.model.lanes import Request
from core.model.objection import unforeseen
from core.model.report import Report
from core.queue.state import LaneState, Queue, pauses_of
from core.wording.steering import daily_limit_is_reached
from publisher.context import ConfiguredLane
from sheetcast.running.delivery import deliver_alerts
from sheetcast.running.last_resort import is_a_pass_being_killed
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")
LAST_PASS = Moment("last pass", None)
_SWEPT = Moment("swept", None)
_SWEEP_EVERY = timedelta(days=1)
# Media that a worker has stored but not yet handed over is in no one's list, so it is never taken young.
_YOUNGEST_SWEPT = timedelta(hours=1)


@contextmanager
def alerting(app: App, name: str) -> Iterator[None]:
    """Run a pass and send the alerts, however it ends. Ping the heartbeat if it ran and a person can be reached."""
    if app.settings.telegram.chat:
        app.require_token()
    check_clock(app.ledger)
    try:
        yield
    except LedgerUnavailable:
        raise
    except Failure:
        deliver_alerts(app)
        raise
    except Exception as error:
        log.exception("The pass met something that was not foreseen.")
        app.ledger.health.record_stop(health.PASS + name, unforeseen(error).text)
        deliver_alerts(app)
        raise NeedsPerson(unforeseen(error).text) from error
    with app.ledger.transaction():
        app.ledger.health.record_working(health.PASS + name)
        app.ledger.health.record_working(health.SETTINGS)
        if not app.settings.telegram.operators:  # Nothing polls the bot any more, to find it mended.
            app.ledger.health.record_working(health.BOT)
        app.ledger.memos.put(LAST_PASS, app.clock.now())
    if deliver_alerts(app) and not is_a_pass_being_killed(app.ledger):
        _ping(app.settings.watch.heartbeat)


def create(app: App, limit: int | None = None, pool: Executor | None = None) -> Report:
    from creator.intake.one_pass import IntakePass
    from creator.one_pass import CreatorPass

    with alerting(app, "create"):
        creator = CreatorPass(app.creator, limit, pool)
        creator.report.trouble = IntakePass(app.ledger, app.sheet, app.settings.sources, app.source_context).run()
        queue = creator.run()
        return _with_held_rows(creator.report, queue)


def publish(
    app: App,
    lanes: list[ConfiguredLane],
    *,
    now: bool = False,
    key: str | None = None,
    then_at: datetime | None = None,
    only_requests: bool = False,
    working_on: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> Report:
    """Run one Publisher pass. With no lanes it uploads nothing: it applies updates, and tells `run` what is due."""
    from publisher.one_pass import PublisherPass

    with alerting(app, "publish"):
        requests = _requests(app, lanes, key) if now else {}
        working = _with_followers(app, lanes) or app.chosen_lanes(None)
        publisher = PublisherPass(app.publisher, working, only_requests=now or only_requests, working_on=working_on)
        report = publisher.run(then_at) if lanes else publisher.apply_updates_only()
        for name, request in requests.items():
            if not (report.done and app.ledger.releases.is_met(request)):
                _explain_no_release(app, name, request, report)
        _sweep_media(app)
        return _with_held_rows(report, app.sheet.latest().queue)


def _with_followers(app: App, lanes: list[ConfiguredLane]) -> list[ConfiguredLane]:
    """Add the lanes' followers. Under `run` the loop starts them, so that a slow one delays nobody."""
    names = {lane.name for lane in lanes}
    followers = [each for each in app.lanes.values() if each.settings.follows in names and each.name not in names]
    return lanes if app.under_run else [*lanes, *followers]


def keyed_slot(app: App, lane: ConfiguredLane, key: str) -> str:
    """Return the slot that `--key` stands for on this lane. It stays the same when the lane is renamed."""
    siblings = app.routing.siblings(app.routing.lanes[lane.name])
    earlier = app.ledger.releases.request_for(_hashed(lane.destination, key), lane.name, siblings)
    return earlier or _hashed(lane.destination, key, lane.name)


def _hashed(*parts: str) -> str:
    return "key " + hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _requests(app: App, lanes: list[ConfiguredLane], key: str | None) -> dict[str, str]:
    """Ask for one release on each lane, or on none if one is paused. Return the slots, by lane."""
    with app.ledger.transaction():
        return {lane.name: _request(app, lane, key) for lane in lanes}


def _request(app: App, lane: ConfiguredLane, key: str | None) -> str:
    """Ask for one release, and return its slot. After a crash, `--now` finishes the one that it began."""
    releases, rules = app.ledger.releases, app.routing.lanes[lane.name]
    if key:
        slot, occasion = keyed_slot(app, lane, key), _hashed(lane.destination, key)
    else:
        slot, occasion = releases.unfinished_request(lane.name) or f"now {secrets.token_hex(4)}", None
    pauses = pauses_of(app.ledger.memos.pauses(), rules, app.routing.siblings(rules))
    if any(pause.covers(app.clock.now()) for pause in pauses) and not releases.is_met(slot):
        raise NeedsPerson(f"{lane.name} is paused. Run `sheetcast resume` first.")
    releases.request(Request(slot, lane.destination, lane.name, None), keyed=key is not None, occasion=occasion)
    return slot


def _explain_no_release(app: App, name: str, request: str, report: Report) -> None:
    if app.ledger.releases.is_met(request):
        log.info("This request has had its release.")
    elif report.under_way:
        log.info("The release is under way. If this was the only pass at it, the next one finishes it.")
    else:
        app.ledger.releases.withdraw(request)
        why = daily_limit(app, app.sheet.latest().queue.lanes[name], request)
        log.warning("Nothing was released. %s", why or "`sheetcast status` says what each topic waits for.")


def daily_limit(app: App, lane: LaneState, request: str) -> str:
    """Return why the lane has no room for this request today, or an empty text if it has."""
    has_room = app.ledger.releases.is_free(lane.destination, lane.slot(request, app.clock.now()))
    return "" if has_room else daily_limit_is_reached(lane.name)


def _with_held_rows(report: Report, queue: Queue) -> Report:
    if held := sum(verdict.to_mend is not None for verdict in queue.verdicts):
        log.warning("%d row(s) are held; the note on each says why.", held)
    report.trouble |= bool(held)
    return report


def _sweep_media(app: App) -> None:
    now, memos = app.clock.now(), app.ledger.memos
    if (last := memos.past(_SWEPT)) and now - last < _SWEEP_EVERY:
        return
    cutoff = now - app.settings.media.keep
    try:
        if removed := app.store.sweep(app.ledger.topics.needed_media(cutoff), min(cutoff, now - _YOUNGEST_SWEPT)):
            log.info("Removed %d media file(s) that are no longer needed.", removed)
    except (Transient, NeedsPerson, Misconfigured) as failure:
        log.warning("Old media was not removed. %s", failure)
    else:
        memos.put(_SWEPT, now)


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
