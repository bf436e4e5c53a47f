"""The weekly watch as a pass: gathering what it looks at, and knowing when it is due."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from alerts.watch import Claimed, Underway, findings
from core.model.failures import Misconfigured, NeedsPerson, Transient, Wait
from core.model.report import Report
from core.model.states import TopicState
from core.queue.timetable import Timetable
from publisher.audit import Findings, audit, auditable
from sheetcast.passes import alerting
from sheetcast.wiring import App
from sheets.board import Board
from sheets.renders import why_held
from sheets.sync import LAST_WRITE, SHOWN_ALIVE_HOURS

_WATCHED = "watched"
_UNKNOWN = "unknown videos"
UNKNOWN_TITLE = "Not in the ledger"


def watch(app: App, *, only_if_due: bool = False) -> Report:
    """With `only_if_due` it also renews the sheet's time of the last pass, which idle passes leave alone."""
    with alerting(app):
        ledger, now = app.ledger, app.clock.now()
        last = ledger.memos.moment(_WATCHED)
        timetable = Timetable([app.settings.watch.at], app.settings.timezone, timedelta(0))
        # It looks backward, so a week is not skipped because the machine was off.
        if only_if_due and last and timetable.coming(last, 1)[0] > now:
            if now - (ledger.memos.moment(LAST_WRITE) or last) >= timedelta(hours=SHOWN_ALIVE_HOURS):
                app.sheet.sync(always_write=True)
            return Report()
        board = app.sheet.sync()
        audits, unknown = _audits(app)
        claims, stuck_after = list(_claims(app, board)), app.settings.watch.stuck_after
        alerts = findings(claims, list(_underway(board)), audits, stuck_after=stuck_after, now=now)
        # A channel's past is worth a mention, and is nothing amiss.
        found = any(not title.startswith(UNKNOWN_TITLE) for title in alerts[0].facts["sections"])
        with ledger.transaction():
            ledger.memos.lock(_WATCHED)
            if ledger.memos.moment(_WATCHED) == last or not only_if_due:
                ledger.memos.put_moment(_WATCHED, now)
                if found or last or not only_if_due:
                    ledger.memos.put(_UNKNOWN, ledger.memos.get(_UNKNOWN, {}) | unknown)
                    for alert in alerts:
                        ledger.outbox.add(alert)
        return Report(trouble=found)


def audit_sections(found: Findings) -> dict[str, list[str]]:
    sections = {"Duplicates": [f"{d.title}: {d.extra} has {d.why} as {d.keep}" for d in found.duplicates]}
    titles = {
        "missing": "Released but missing",
        "private": "Released but now private",
        "drifted": "Changed since release",
    }
    for name, title in (*titles.items(), ("unknown", UNKNOWN_TITLE)):
        sections[title] = [
            " ".join(filter(None, (r.title, f"({r.id}{', row ' + r.row_id if r.row_id else ''})", r.detail)))
            for r in getattr(found, name)
        ]
    return {f"{title} on {found.lane}": lines for title, lines in sections.items() if lines}


def _audits(app: App) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Videos that the ledger doesn't know are told once: a channel's past would fill every report."""
    sections: dict[str, list[str]] = {}
    unknown, told = {}, app.ledger.memos.get(_UNKNOWN, {})
    for route in auditable(app.lanes.values()):
        try:
            found = audit(app.publisher, route)
        except (Transient, Wait, NeedsPerson, Misconfigured) as failure:
            sections[f"The audit of {route.name} could not run"] = [str(failure)]
            continue
        unknown[route.destination] = [video.id for video in found.unknown]
        old = set(told.get(route.destination, ()))
        found.unknown = [video for video in found.unknown if video.id not in old]
        sections |= audit_sections(found)
    return sections, unknown


def _claims(app: App, board: Board) -> Iterator[Claimed]:
    sightings = app.ledger.memos.get("sightings", {})
    for row in board.foreign:
        since = datetime.fromisoformat(sightings[row.id]) if row.id in sightings else app.clock.now()
        yield Claimed(row.id, row.topic, since)
    for entry in board.open.values():
        if entry.topic and entry.topic.state is TopicState.RENDERING:
            yield Claimed(entry.row_id, entry.name, entry.topic.claimed_at)


def _underway(board: Board) -> Iterator[Underway]:
    for entry in board.open.values():
        for intent in entry.intents:
            if intent.is_open:
                yield Underway(entry.row_id, entry.name, intent.lane, intent.state, why_held(board, entry, intent))
