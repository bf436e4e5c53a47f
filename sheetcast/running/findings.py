"""What the weekly watch looks for, in sections with titles. `audit` prints the same sections."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from core.ledger.memos import Memo
from core.model.columns import Column, Word
from core.model.failures import Misconfigured, NeedsPerson, Transient, Wait
from core.model.states import IntentState, TopicState
from core.queue.state import Queue
from core.queue.verdict import Verdict
from core.wording.common import said_once
from publisher.audit import Findings, Remark, audit, auditable
from sheetcast.wiring import App
from sheets.apply import FOREIGN_CLAIMS
from sheets.views.renders import called, needs_a_person, why_held

Sections = dict[str, list[str]]
TOLD_UNKNOWN = Memo[dict[str, list[str]]]("unknown videos", {})
"""Their ids, by destination."""
_UNSETTLED = {
    IntentState.UNCERTAIN: "Uncertain whether it arrived (/why says what to do)",
    IntentState.SUBMITTED: "Uploaded, but the platform has not confirmed it",
    IntentState.RELEASING: "Uploaded, but the platform has not confirmed it",
}


def stuck_claims(app: App, queue: Queue, now: datetime) -> Iterator[tuple[Verdict, datetime]]:
    """A claim set by hand or by another tool is as old as our first sight of it."""
    sightings = app.ledger.memos.get(FOREIGN_CLAIMS)
    for verdict in queue.verdicts:
        ours = verdict.topic.claimed_at if verdict.topic and verdict.topic.state is TopicState.RENDERING else None
        since = sightings.get(verdict.row_id, now) if verdict.is_foreign_claim else ours
        if since and now - since >= app.settings.watch.stuck_after:
            yield verdict, since


def in_the_queue(app: App, queue: Queue, stuck: list[tuple[Verdict, datetime]], now: datetime) -> Sections:
    """What needs a person, just as `status` lists it, and then the other rows that are not moving."""
    names, needs = queue.names, needs_a_person(queue, app.ledger.outbox.open_problems())
    sections = defaultdict(list, {"Needs a person": list(map(str, needs))} if needs else {})
    for verdict, since in stuck:
        title = f"Claimed with no render (type {names[Word.UNUSED]} in its {names[Column.STATUS]} cell to release it)"
        sections[title].append(f"{called(verdict)}, for {(now - since).days} days")
    listed = {need.row_id for need in needs}
    for verdict in queue.open.values():
        intents = [intent for intent in verdict.intents if intent.is_open and verdict.row_id not in listed]
        for lanes, title in said_once((intent.lane, _UNSETTLED.get(intent.state, "")) for intent in intents):
            sections[title].append(f"{called(verdict)} on {lanes}")
        for lanes, held in said_once((intent.lane, why_held(verdict, intent, names)) for intent in intents):
            sections["Rendered but can't go out"].append(f"{called(verdict)} on {lanes}: {held}")
    return dict(sections)


def on_the_channels(app: App) -> tuple[Sections, Sections, dict[str, list[str]]]:
    """What is amiss, the unknown videos not yet told of, and the next `TOLD_UNKNOWN`.

    Each unknown video is told once: a channel's past would fill every report.
    """
    troubles: Sections = {}
    remarks: Sections = {}
    unknown, told = {}, app.ledger.memos.get(TOLD_UNKNOWN)
    for lane in auditable(app.lanes.values()):
        try:
            found = audit(app.publisher, lane)
        except (Transient, Wait, NeedsPerson, Misconfigured) as failure:
            troubles[f"The audit of {lane.name} could not run"] = [str(failure)]
            continue
        unknown[lane.destination] = [video.id for video in found.unknown]
        old = set(told.get(lane.destination, ()))
        found.unknown = [video for video in found.unknown if video.id not in old]
        troubles |= amiss(found)
        remarks |= not_ours(found)
    return troubles, remarks, unknown


def amiss(found: Findings) -> Sections:
    sections = {
        "Duplicates": [f"{d.title}: {d.extra} has {d.why} as {d.keep}" for d in found.duplicates],
        "Released but missing": _lines(found.missing),
        "Released but now private": _lines(found.private),
        "Changed since release": _lines(found.drifted),
    }
    return {f"{title} on {found.lane}": lines for title, lines in sections.items() if lines}


def not_ours(found: Findings) -> Sections:
    """A channel's past is worth a mention, and is nothing amiss."""
    return {f"Not put there by sheetcast on {found.lane}": _lines(found.unknown)} if found.unknown else {}


def _lines(videos: Sequence[Remark]) -> list[str]:
    return [f"{v.title} ({v.id}{f', row id {v.row_id}' * bool(v.row_id)}) {v.detail}".strip() for v in videos]
