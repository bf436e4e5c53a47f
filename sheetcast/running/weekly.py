"""The weekly watch as a pass: gathering what it looks at, and knowing when it is due."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from alerts.watch import report, weekly_alert
from core.ledger.memos import Memo, Moment
from core.model.alert import Alert, Kind
from core.model.columns import Column, Word
from core.model.failures import Misconfigured, NeedsPerson, Transient, Wait
from core.model.report import Report
from core.model.states import IntentState, TopicState
from core.queue.notes import said_once
from core.queue.state import Queue
from core.queue.timetable import Timetable
from core.queue.verdict import Verdict
from publisher.audit import Findings, audit, auditable
from publisher.followups import look_back
from sheetcast.running.passes import alerting
from sheetcast.wiring import App
from sheets.apply import FOREIGN_CLAIMS
from sheets.sync import LAST_WRITE, SHOWN_ALIVE_HOURS
from sheets.views.renders import called, needs_a_person, pauses_in_words, why_held

_WATCHED = Moment("watched", None)
_UNKNOWN = Memo[dict[str, list[str]]]("unknown videos", {})
UNKNOWN_TITLE = "Not put there by sheetcast"
_UNSETTLED = {
    IntentState.UNCERTAIN: "Uncertain whether it arrived (/why says what to do)",
    IntentState.SUBMITTED: "Uploaded, but the platform has not confirmed it",
    IntentState.RELEASING: "Uploaded, but the platform has not confirmed it",
}

Sections = dict[str, list[str]]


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
        stuck, (audits, unknown) = list(_stuck_claims(app, queue, now)), _audits(app)
        # A channel's past is worth a mention, and is nothing amiss.
        remarks = {title: audits.pop(title) for title in list(audits) if title.startswith(UNKNOWN_TITLE)}
        if endless := pauses_in_words([pause for pause in queue.pauses if pause.until is None], zone):
            remarks = {"Still paused, until someone sends /resume": [endless], **remarks}
        findings = _findings(app, queue, stuck, now) | audits
        since = min(last or now, now - timedelta(days=7))
        weekly = weekly_alert([r for r in ledger.followups.published() if r.at >= since], findings, remarks, zone)
        # A project's first round has no week behind it, and its rows have just been told of.
        is_told = not (is_first and only_if_due) or bool(stuck or audits)
        with ledger.transaction():
            ledger.memos.lock(_WATCHED)
            if ledger.memos.past(_WATCHED) == last or not only_if_due:
                ledger.memos.put(_WATCHED, now)
                if is_told:
                    ledger.memos.put(_UNKNOWN, ledger.memos.get(_UNKNOWN) | unknown)
                    ledger.outbox.add(weekly)
                    for verdict, claimed_at in stuck:  # Each carries the button that releases it.
                        facts = {"topic": verdict.name[:200], "since": claimed_at.isoformat()}
                        ledger.outbox.add(Alert(Kind.STUCK_CLAIM, facts, verdict.row_id))
        if not only_if_due:
            show(report(weekly))
        return Report(trouble=is_told and bool(findings))


def audit_sections(found: Findings) -> Sections:
    sections = {"Duplicates": [f"{d.title}: {d.extra} has {d.why} as {d.keep}" for d in found.duplicates]}
    titles = {
        "missing": "Released but missing",
        "private": "Released but now private",
        "drifted": "Changed since release",
    }
    for name, title in (*titles.items(), ("unknown", UNKNOWN_TITLE)):
        sections[title] = [
            " ".join(filter(None, (r.title, f"({r.id}{', row id ' + r.row_id if r.row_id else ''})", r.detail)))
            for r in getattr(found, name)
        ]
    return {f"{title} on {found.lane}": lines for title, lines in sections.items() if lines}


def _audits(app: App) -> tuple[Sections, dict[str, list[str]]]:
    """Videos that the ledger doesn't know are told once: a channel's past would fill every report."""
    sections: Sections = {}
    unknown, told = {}, app.ledger.memos.get(_UNKNOWN)
    for lane in auditable(app.lanes.values()):
        try:
            found = audit(app.publisher, lane)
        except (Transient, Wait, NeedsPerson, Misconfigured) as failure:
            sections[f"The audit of {lane.name} could not run"] = [str(failure)]
            continue
        unknown[lane.destination] = [video.id for video in found.unknown]
        old = set(told.get(lane.destination, ()))
        found.unknown = [video for video in found.unknown if video.id not in old]
        sections |= audit_sections(found)
    return sections, unknown


def _stuck_claims(app: App, queue: Queue, now: datetime) -> Iterator[tuple[Verdict, datetime]]:
    """A claim set by hand or by another tool is as old as our first sight of it."""
    sightings = app.ledger.memos.get(FOREIGN_CLAIMS)
    for verdict in queue.verdicts:
        ours = verdict.topic.claimed_at if verdict.topic and verdict.topic.state is TopicState.RENDERING else None
        since = sightings.get(verdict.row_id, now) if verdict.is_foreign_claim else ours
        if since and now - since >= app.settings.watch.stuck_after:
            yield verdict, since


def _findings(app: App, queue: Queue, stuck: list[tuple[Verdict, datetime]], now: datetime) -> Sections:
    names, sections, listed = queue.names, defaultdict[str, list[str]](list), set[str]()
    for verdict, since in stuck:
        title = f"Claimed with no render (type {names[Word.UNUSED]} in its {names[Column.STATUS]} cell to release it)"
        sections[title].append(f"{called(verdict)}, for {(now - since).days} days")
    for verdict in queue.open.values():
        intents = [intent for intent in verdict.intents if intent.is_open]
        for lanes, title in said_once((intent.lane, _UNSETTLED.get(intent.state, "")) for intent in intents):
            sections[title].append(f"{called(verdict)} on {lanes}")
            listed.add(verdict.row_id)
        for lanes, held in said_once((intent.lane, why_held(verdict, intent, names)) for intent in intents):
            sections["Rendered but can't go out"].append(f"{called(verdict)} on {lanes}: {held}")
            listed.add(verdict.row_id)
    for need in needs_a_person(queue, app.ledger.outbox.open_problems()):
        if need.row_id not in listed:
            sections["Needs a person"].append(str(need))
    return dict(sections)
