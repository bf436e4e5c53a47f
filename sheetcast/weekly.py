"""The weekly watch as a pass: gathering what it looks at, and knowing when it is due."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from alerts.watch import Claimed, Underway, findings
from alerts.wording import messages
from core.ledger.memos import Memo, Moment
from core.model.failures import Misconfigured, NeedsPerson, Transient, Wait
from core.model.report import Report
from core.model.states import TopicState
from core.queue.state import Queue
from core.queue.timetable import Timetable
from publisher.audit import Findings, audit, auditable
from publisher.followups import look_back
from sheetcast.passes import alerting
from sheetcast.wiring import App
from sheets.apply import FOREIGN_CLAIMS
from sheets.sync import LAST_WRITE, SHOWN_ALIVE_HOURS
from sheets.views.renders import why_held

_WATCHED = Moment("watched", None)
_UNKNOWN = Memo[dict[str, list[str]]]("unknown videos", {})
UNKNOWN_TITLE = "Not in the ledger"


def watch(app: App, *, only_if_due: bool = False, show: Callable[[str], None] = lambda text: None) -> Report:
    """With `only_if_due` it also renews the sheet's time of the last pass, which idle passes leave alone."""
    with alerting(app, "watch"):
        ledger, now = app.ledger, app.clock.now()
        counted = look_back(app.publisher, list(app.lanes.values()), only_if_due=only_if_due)
        last = ledger.memos.past(_WATCHED)
        timetable = Timetable([app.settings.watch.at], app.settings.timezone, timedelta(0))
        # It looks backward, so a week is not skipped because the machine was off.
        if only_if_due and last and timetable.coming(last, 1)[0] > now:
            if now - (ledger.memos.past(LAST_WRITE) or last) >= timedelta(hours=SHOWN_ALIVE_HOURS):
                app.sheet.sync(always_write=True)
            elif counted:
                app.sheet.sync()
            return Report()
        queue = app.sheet.sync().queue
        audits, unknown = _audits(app)
        claims, stuck_after = list(_claims(app, queue)), app.settings.watch.stuck_after
        alerts = findings(claims, list(_underway(queue)), audits, stuck_after=stuck_after, now=now)
        # A channel's past is worth a mention, and is nothing amiss.
        found = any(not title.startswith(UNKNOWN_TITLE) for title in alerts[0].facts["sections"])
        with ledger.transaction():
            ledger.memos.lock(_WATCHED)
            if ledger.memos.past(_WATCHED) == last or not only_if_due:
                ledger.memos.put(_WATCHED, now)
                if found or last or not only_if_due:
                    ledger.memos.put(_UNKNOWN, ledger.memos.get(_UNKNOWN) | unknown)
                    for alert in alerts:
                        ledger.outbox.add(alert)
        if not only_if_due:
            show(next(messages(alerts[:1])).text)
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
    unknown, told = {}, app.ledger.memos.get(_UNKNOWN)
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


def _claims(app: App, queue: Queue) -> Iterator[Claimed]:
    sightings = app.ledger.memos.get(FOREIGN_CLAIMS)
    for verdict in queue.verdicts:
        if verdict.is_foreign_claim:
            yield Claimed(verdict.row_id, verdict.name, sightings.get(verdict.row_id, app.clock.now()))
        elif verdict.topic and verdict.topic.state is TopicState.RENDERING:
            yield Claimed(verdict.row_id, verdict.name, verdict.topic.claimed_at)


def _underway(queue: Queue) -> Iterator[Underway]:
    for verdict in queue.open.values():
        for intent in verdict.intents:
            if intent.is_open:
                held = why_held(verdict, intent, queue.names)
                yield Underway(verdict.row_id, verdict.name, intent.lane, intent.state, held)
