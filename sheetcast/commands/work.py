"""`create`, `publish`, `watch` and `run`."""

import logging
from datetime import datetime

from core.model.report import Report
from publisher import forecast
from publisher.context import ConfiguredLane
from sheetcast import passes
from sheetcast.terminal import say
from sheetcast.wiring import App
from sheets.renders import STATE_WORDS, when

log = logging.getLogger("sheetcast")


def create(app: App, limit: int | None) -> int:
    return _ended(app, passes.create(app, limit), "Creator", "rendered")


def publish(app: App, lane: str | None, *, now: bool, dry_run: bool, then_at: str | None) -> int:
    routes = [app.lane(lane)] if now else app.chosen_lanes(lane)
    if dry_run:
        _rehearse(app, routes, now)
        return 0
    report = passes.publish(app, routes, now=now, then_at=datetime.fromisoformat(then_at) if then_at else None)
    return _ended(app, report, "Publisher", "released")


def watch(app: App, if_due: bool) -> int:
    from sheetcast import weekly

    return int(weekly.watch(app, only_if_due=if_due).trouble)


def run(app: App, once: bool) -> int:
    from sheetcast import loop

    if app.settings.telegram.chat:
        app.require_token()
    if once:
        return loop.run_once(app)
    loop.Loop(app).run()
    return 0


def _ended(app: App, report: Report, who: str, verb: str) -> int:
    log.info("%s: %d %s%s.", who, report.done, verb, " (paused)" * app.ledger.memos.is_paused())
    return int(report.trouble)


def _rehearse(app: App, routes: list[ConfiguredLane], at_once: bool) -> None:
    board, now = app.sheet.peek(), app.clock.now()
    if app.ledger.memos.is_paused():
        say("Paused: nothing would be released.")
        return
    for route in routes:
        for entry in board.open.values():
            if (intent := entry.intent_on(route.destination)) and intent.in_flight:
                say(f"{route.name}: would look into {entry.name} ({entry.row_id}): {STATE_WORDS[intent.state]}.")
        planned = forecast.plan(board, route, now, app.ledger.releases.is_free)
        due = forecast.queued(board, route)[:1] if at_once else [entry for at, entry in planned if not at or at <= now]
        if (most := route.settings.max_per_day) is not None:
            used = len(app.ledger.releases.since(route.destination, route.timetable.day_start(now)))
            due = due[: max(0, most - used)]
        for entry in due:
            say(f"{route.name}: would release {entry.name} ({entry.row_id}).")
        if not due:
            later = next((f" Next: {e.name}, {when(at, route.timetable.zone)}." for at, e in planned if at), "")
            say(f"{route.name}: would release nothing.{later}")
