"""What the weekly watch looks for in the queue, in sections with titles."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from core.model.columns import Column, Word
from core.model.states import IntentState, TopicState
from core.queue.state import Queue
from core.queue.verdict import Verdict
from core.wording.common import said_once
from sheetcast.wiring import App
from sheets.apply import FOREIGN_CLAIMS
from sheets.views.renders import called, needs_a_person, why_held

Sections = dict[str, list[str]]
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
