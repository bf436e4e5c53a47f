"""Changes to a topic and its intents together: the hand-over, and what people ask for afterwards."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from core.ledger.database import Database
from core.ledger.intents import UNTROUBLED, Intents
from core.ledger.releases import Releases
from core.ledger.render_steps import forget_steps
from core.ledger.topics import Topics
from core.model.content import Render
from core.model.failures import LeaseLost
from core.model.memory import is_same_topic
from core.model.records import Claim, Intent, Topic
from core.model.states import IntentState, TopicState


class Handover:
    def __init__(self, db: Database, topics: Topics, intents: Intents, releases: Releases) -> None:
        self._db, self._topics, self._intents, self._releases = db, topics, intents, releases

    def hand_over(self, topic: Topic, render: Render) -> Topic:
        """Record the media and open an intent for each of the topic's lanes."""
        sha256 = render.media.sha256
        with self._db.transaction():
            rendered = self._topics.record_render(topic, render)
            # A topic in its first claim has no past to look up.
            is_first = topic.version == 0
            earlier = [] if is_first else self._intents.of([topic.row_id])
            for destination, lane in topic.lanes.items():
                if is_first:
                    self._intents.add_attempt(topic.row_id, destination, lane, sha256, attempt=1)
                elif all(intent.destination != destination for intent in earlier):
                    self._intents.add(topic.row_id, destination, lane, sha256)
            for intent in earlier:
                if intent.state is IntentState.PENDING:
                    self._intents.assign_media(intent, sha256)
            if earlier:
                self._intents.settle_topic(topic.row_id)
            return rendered

    def redo(self, topic: Topic, feedback: str = "", *, is_correction: bool = False) -> None:
        """Forget the render and all that has not gone out. Raises `LeaseLost` while any of it is in flight.

        With feedback, or after a correction of the script, the paid steps stay, so that only what changes is paid for.
        """
        feedback = feedback.strip()
        fresh: dict[str, Any] = {"render": None, "approved": False, "pickups": 0, "failed_at": None, "reason": ""}
        fresh |= {"feedback": feedback, "next_feedback": "", "redos": topic.redos + 1}
        asked = "An editor asked for it to be rendered again"
        summary = f"{asked}: {feedback}" if feedback else f"{asked}."
        with self._db.transaction():
            self._topics.move(topic, TopicState.WAITING, summary, **fresh)
            if not (feedback or is_correction):
                forget_steps(self._db, topic.row_id)
            for intent in self._intents.of([topic.row_id]):
                if intent.state is not IntentState.RELEASED:
                    with self._at_rest(intent) as held:
                        self._intents.move(held, IntentState.SUPERSEDED, "Set aside for a new render.")

    def keep(self, topic: Topic, row: Claim) -> None:
        """Let the render go out for the row as it reads now, and try again wherever it was refused."""
        cells: dict[str, Any] = {"topic": row.topic, "file": row.file, "fingerprint": row.fingerprint}
        cells["approved"] = topic.approved and is_same_topic(row.topic, topic.topic)
        with self._db.transaction():
            kept = self._topics.move(topic, TopicState.RENDERED, "An editor chose to keep the render.", **cells)
            other_file = {"file_version": None} if row.file != topic.file else {}
            self._topics.amend_render(kept, made_from=row.made_from, **other_file)
            for intent in self._intents.of([topic.row_id]):
                if intent.state is IntentState.FAILED:
                    with self.holding(intent) as held:
                        self.revive(held)
            self._intents.settle_topic(topic.row_id)

    def revive(self, intent: Intent) -> Intent:
        """Reopen a refused intent. One with an id is looked at again, and only one without is sent again."""
        self._releases.call_off(intent)
        to = IntentState.SUBMITTED if intent.remote_id else IntentState.PENDING
        return self._intents.move(intent, to, "To be tried again.", sealed_at=None, going_out=False, **UNTROUBLED)

    def close(self, topic: Topic) -> None:
        """Record that a person marked the row used. Raise `LeaseLost` while anything of it is in flight."""
        with self._db.transaction():
            self._topics.move(topic, TopicState.CLOSED, "Marked as used in the sheet.")
            for intent in self._intents.of([topic.row_id]):
                with self._at_rest(intent):
                    pass

    def reopen(self, topic: Topic) -> None:
        self._topics.move(topic, TopicState.RENDERED, "No longer marked as used in the sheet.")

    def follow(self, topic: Topic, row: Claim) -> None:
        """Take the row's wording and lanes as they are now. The render stays, and so does all that has been sent."""
        with self._db.transaction():
            to = topic.state if topic.state is TopicState.DONE else TopicState.RENDERED
            summary = f"Its lanes are now: {', '.join(row.lanes.values())}." if row.lanes != topic.lanes else ""
            self._topics.move(topic, to, summary, topic=row.topic, lanes=row.lanes)
            if to is TopicState.RENDERED:
                self._follow_lanes(topic, row.lanes)
                self._intents.settle_topic(topic.row_id)

    def add_lanes(self, topic: Topic, row: Claim, *, from_file: bool) -> None:
        """Reopen a topic that has gone out, for the row's lanes that have no intent. `from_file` has it fetched."""
        render = replace(topic.render, made_from=row.made_from) if topic.render and not from_file else None
        with self._db.transaction():
            served = {intent.destination for intent in self._intents.of([topic.row_id])}
            added = [destination for destination in row.lanes if destination not in served]
            self._follow_lanes(self._topics.reopen_for(topic, row, added, render), row.lanes)
            self._intents.settle_topic(topic.row_id)

    def _follow_lanes(self, topic: Topic, lanes: Mapping[str, str]) -> None:
        intents = {intent.destination: intent for intent in self._intents.of([topic.row_id])}
        for destination, lane in lanes.items():
            if (intent := intents.get(destination)) is None:
                self._intents.add(topic.row_id, destination, lane, topic.render.media.sha256 if topic.render else None)
            elif intent.is_open and intent.lane != lane:
                with self.holding(intent) as held:
                    self._intents.amend(held, lane=lane)
        all_out = all(destination in intents and not intents[destination].is_open for destination in lanes)
        for destination, intent in intents.items():
            # An upload is kept for as long as the row could name its lane again, so that it is not made twice.
            can_be_set_aside = intent.state is not IntentState.RELEASED and not intent.in_flight
            if destination not in lanes and can_be_set_aside and (all_out or intent.state is IntentState.PENDING):
                with self._at_rest(intent) as held:
                    self._intents.move(held, IntentState.SUPERSEDED, "The row no longer names this lane.")

    def replace(self, intent: Intent, topic: Topic, why: str) -> Intent:
        """Set a held intent aside, and open a new attempt in its place."""
        self._intents.move(intent, IntentState.SUPERSEDED, why)
        sha256 = topic.render.media.sha256 if topic.render else None
        return self._intents.add(topic.row_id, intent.destination, intent.lane, sha256)

    @contextmanager
    def holding(self, intent: Intent) -> Iterator[Intent]:
        """Hold an intent for one transaction, or raise `LeaseLost`."""
        with self._db.transaction():
            held = self._intents.acquire(intent)
            if held is None:
                raise LeaseLost(
                    f"sheetcast is working on {intent.row_id} on {intent.lane}. Try again in a few minutes."
                )
            yield held
            self._intents.let_go(held)

    @contextmanager
    def _at_rest(self, intent: Intent) -> Iterator[Intent]:
        """Hold an intent as `holding` does, and also raise `LeaseLost` if it has moved on or is in flight."""
        with self.holding(intent) as held:
            if held.in_flight or held.state is not intent.state:
                raise LeaseLost(f"{intent.row_id} is on its way out on {intent.lane}.")
            yield held
