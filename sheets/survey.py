"""The verdict on each row, from its status word and its topic's state. Pure: the mirror acts on it.

The ledger wins on what has happened. People win on what hasn't.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from core.model.columns import Column, Word
from core.model.content import Content
from core.model.failures import Invalid
from core.model.lanes import LaneRules, Routing
from core.model.records import Claim, Intent, Topic
from core.model.states import OPEN_TOPICS, IntentState, TopicState
from sheets.board import AWAITING_APPROVAL, Board, Entry, Order
from sheets.identity import Identities, Known
from sheets.notes import Notes
from sheets.rows import Row

_WRITTEN_BY_US = (Word.UNUSED, Word.CLAIMED, Word.FAILED)


@dataclass(frozen=True)
class Policy:
    routing: Routing
    allow_repeats: bool
    check_source: Callable[[Content], str | None]
    """Why the row could not be rendered or fetched, naming the cell."""


class Survey:
    def __init__(self, board: Board, focus: Sequence[Row], known: Known, policy: Policy, now: datetime) -> None:
        self._board, self._focus, self._known, self._policy, self._now = board, focus, known, policy, now
        self._sheet, self._notes = board.sheet, Notes(board.sheet.words)
        self._intents: dict[str, list[Intent]] = defaultdict(list)
        for intent in known.intents:
            self._intents[intent.row_id].append(intent)
        self._identities = Identities(board.sheet, focus, known, self._notes)

    def fill(self) -> Board:
        board = self._board
        board.entries = [self._judge(row) for row in self._focus if row.id]
        placed = {entry.topic.row_id for entry in board.entries if entry.topic}
        for topic in self._known.topics.values():
            if topic.state in OPEN_TOPICS and topic.row_id not in placed:
                lapsed = topic.state is TopicState.RENDERING and not topic.leased
                entry = Entry(None, topic, self._intents[topic.row_id], order=Order.ABANDON if lapsed else None)
                board.entries.append(entry)
        board.open = {e.row_id: e for e in board.entries if e.topic and e.topic.state in OPEN_TOPICS}
        examined, sheet = {row.at for row in self._focus if row.id}, self._sheet
        board.unexamined = sum(
            r.word is Word.UNUSED and r.at not in examined and not sheet.links(r) for r in sheet.rows
        )
        return board

    def _judge(self, row: Row) -> Entry:
        topic = self._known.topics.get(row.id)
        if (twins := self._sheet.repeats.get(row.id)) and row is not self._identities.owner(twins, topic):
            entry = Entry(row, None)
            # A finished row is worth a word only if it has been made into a topic that would never go out.
            if row.word not in (Word.USED, Word.HOLD) or (topic and row.topic != topic.topic):
                self._hold(entry, self._notes.repeated_id([twins[0], *(twins[1:] if row is twins[0] else [row])]))
            return entry
        entry = Entry(row, topic, self._intents.get(row.id, ()))
        if topic is None or topic.state is TopicState.WAITING:
            self._waiting(entry, row)
        elif topic.state is TopicState.RENDERING:
            self._rendering(entry, row, topic)
        elif topic.state is TopicState.FAILED:
            self._failed(entry, row, topic)
        elif row.topic != topic.topic and (
            row.word is Word.UNUSED or (row.word is Word.REDO and topic.state is TopicState.DONE)
        ):
            self._hold(entry, self._notes.reused_id(topic, out=topic.state is TopicState.DONE))
        elif topic.state is TopicState.RENDERED:
            self._rendered(entry, row, topic)
        elif topic.state is TopicState.DONE:
            self._done(entry, row, topic)
        elif row.word not in (Word.USED, Word.HOLD):
            if not self._used_by_link(entry, row):
                entry.order = Order.REOPEN
        elif not topic.mirrored:
            entry.note = ""
        return entry

    def _waiting(self, entry: Entry, row: Row) -> None:
        topic, word = entry.topic, row.word
        if topic and not topic.mirrored and word in _WRITTEN_BY_US:
            entry.status = word = Word.UNUSED
        if word is Word.CLAIMED:
            self._board.foreign.append(row)
            if lost := self._identities.rowless.get(row.topic):
                self._hold(entry, self._notes.lost_its_id(lost))
        elif word is Word.KEEP:
            self._hold(entry, self._notes.nothing_to_keep)
        elif word in (Word.UNUSED, Word.REDO) and not self._used_by_link(entry, row):
            if word is Word.REDO:
                # Claimed only once this write has cleared the approval.
                entry.status, entry.note, entry.clear_approval = Word.UNUSED, "", True
            elif self._admit(entry, row):
                entry.note = self._notes.render_failed(topic) if topic and topic.reason else ""

    def _rendering(self, entry: Entry, row: Row, topic: Topic) -> None:
        if topic.leased:
            if row.word in (Word.UNUSED, Word.CLAIMED) and (row.topic == topic.topic or row.word is Word.CLAIMED):
                entry.status, entry.note = Word.CLAIMED, ""
                entry.unapproved = self._lacks_approval(row, topic, self._lanes_of(topic))
                entry.content = self._content(row, topic)
        elif (
            row.word not in (Word.UNUSED, Word.CLAIMED) or self._used_by_link(entry, row) or not self._admit(entry, row)
        ):
            entry.order = Order.ABANDON

    def _rendered(self, entry: Entry, row: Row, topic: Topic) -> None:
        entry.url = self._urls(entry) or None
        changed = (row.topic, self._sheet.cells.link(row, Column.FILE)) != (topic.topic, topic.file)
        if row.word is Word.USED or (row.word is not Word.HOLD and self._used_by_link(entry, row)):
            entry.url = None
            entry.order = None if any(intent.in_flight for intent in entry.intents) else Order.CLOSE
        elif row.word is Word.REDO:
            entry.order, entry.note = Order.REDO, self._notes.redo_waits
        elif row.word is Word.KEEP and (changed or any(i.state is IntentState.FAILED for i in entry.intents)):
            entry.order, entry.claim = Order.KEEP, self._claim(row, ())
        elif row.word is not Word.HOLD and (row.word is not Word.FAILED or not topic.mirrored):
            entry.status = Word.CLAIMED
            if changed:
                self._hold(entry, self._notes.changed)
            else:
                self._clear_for_release(entry, row, topic)

    def _failed(self, entry: Entry, row: Row, topic: Topic) -> None:
        if row.word is Word.REDO or (row.word is Word.UNUSED and topic.mirrored and not entry.intents):
            entry.order = Order.REDO
        elif row.word is Word.KEEP and any(intent.state is IntentState.FAILED for intent in entry.intents):
            entry.order, entry.claim = Order.KEEP, self._claim(row, ())
        elif row.word not in (Word.USED, Word.HOLD):
            entry.status, entry.note = Word.FAILED, self._notes.failed(topic, entry.intents)
            entry.url = self._urls(entry) or None

    def _done(self, entry: Entry, row: Row, topic: Topic) -> None:
        if not topic.mirrored or row.word not in (Word.USED, Word.HOLD):
            entry.status, entry.url = Word.USED, None if self._links_to_all(entry, row) else self._urls(entry) or None
            entry.note = self._notes.already_out if topic.mirrored or row.word is Word.REDO else ""

    def _links_to_all(self, entry: Entry, row: Row) -> bool:
        """An adopted row's own link or label is as good as ours."""
        links = " ".join(self._sheet.links(row))
        out = [(i.remote_id or "", i.url) for i in entry.intents if i.state is IntentState.RELEASED]
        return all(remote_id in links and remote_id in url for remote_id, url in out)

    def _admit(self, entry: Entry, row: Row) -> bool:
        """Put the row among those that may be claimed, or hold it with the reason."""
        render = entry.topic.render if entry.topic and entry.topic.topic == row.topic else None
        try:
            self._identities.require_fixed(row)
            if not entry.intents:
                self._identities.require_no_past(row)
            if not self._policy.allow_repeats:
                self._identities.require_unique(row)
            content = self._sheet.cells.content(row).completed(render)
            lanes = self._policy.routing.chosen(content.lanes)
            reasons = (self._obstacle(content, lane) for lane in lanes)
            if problem := self._policy.check_source(content) or next(filter(None, reasons), None):
                raise Invalid(problem)
        except Invalid as problem:
            self._hold(entry, str(problem))
            return False
        entry.content, entry.lanes, entry.claim = content, lanes, self._claim(row, lanes)
        entry.unapproved = self._lacks_approval(row, None, lanes)
        self._board.waiting.append(entry)
        return True

    def _content(self, row: Row, topic: Topic) -> Content | None:
        try:
            return self._sheet.cells.content(row).completed(topic.render)
        except Invalid:
            return None

    def _clear_for_release(self, entry: Entry, row: Row, topic: Topic) -> None:
        try:
            entry.content = content = self._sheet.cells.content(row).completed(topic.render)
        except Invalid as invalid:
            self._hold(entry, str(invalid))
            return
        for intent in entry.intents:
            if not intent.is_open:
                continue
            lane = self._policy.routing.serving(intent.destination)
            if lane is None:
                problem = (
                    f"No lane goes to {intent.destination} any more. Put it back, or run `sheetcast resolve --drop`."
                )
                if intent.state is IntentState.PENDING and intent.lane in self._policy.routing.lanes:
                    entry.order = Order.REDIRECT
            else:
                problem = self._obstacle(content, lane, on_its_way=intent.going_out) or ""
            if problem:
                entry.obstacles[intent.destination] = entry.problem = self._in_their_words(problem)
            elif lane and self._lacks_approval(row, topic, [lane]):
                entry.obstacles[intent.destination], entry.unapproved = AWAITING_APPROVAL, True
            elif topic.render is None and intent.state is IntentState.PENDING:
                entry.obstacles[intent.destination] = "Waiting for a new render."
        notes = (
            self._notes.on_lane(i, len(entry.intents), entry.obstacles.get(i.destination, "")) for i in entry.intents
        )
        entry.note = " ".join(filter(None, notes))

    def _obstacle(self, content: Content, lane: LaneRules, *, on_its_way: bool = False) -> str | None:
        if content.publish_at and self._now - content.publish_at > lane.catch_up and not on_its_way:
            return "The publish_at cell names a time that has passed. Give a new time, or clear it for the next slot."
        problem = lane.check(content, None)
        return problem.worded() if problem else None

    def _lacks_approval(self, row: Row, topic: Topic | None, lanes: Sequence[LaneRules]) -> bool:
        if Column.APPROVED in self._sheet.layout.at:
            return not self._sheet.cells.is_approved(row)
        return any(lane.approval for lane in lanes) and not (topic and topic.approved)

    def _used_by_link(self, entry: Entry, row: Row) -> bool:
        ours = self._urls(entry).split()
        if all(link in ours for link in self._sheet.links(row)):
            return False
        if entry.topic is None and (original := self._identities.link_copied_from(row)):
            self._hold(entry, self._notes.copied_link(original))
        else:
            entry.status, entry.note = Word.USED, self._notes.has_link
        return True

    def _hold(self, entry: Entry, why: str) -> None:
        entry.note = entry.problem = self._in_their_words(why)

    def _in_their_words(self, text: str) -> str:
        if Column.TITLE not in self._sheet.layout.at and text.startswith("The title cell"):
            topic = self._sheet.layout.name(Column.TOPIC)
            return f"{text} The title is the {topic} cell, or the renderer's; a title column would replace it."
        match = re.match(r"The (\w+) cell", text)
        if not match or match[1] not in self._sheet.layout.at:
            return text
        return f"The {self._sheet.layout.name(Column(match[1]))} cell{text[match.end() :]}"

    def _claim(self, row: Row, lanes: Sequence[LaneRules]) -> Claim:
        file, names = self._sheet.cells.link(row, Column.FILE), {lane.destination: lane.name for lane in lanes}
        return Claim(row.id, row.topic, file, self._known.fingerprints[row.at], names)

    def _lanes_of(self, topic: Topic) -> list[LaneRules]:
        return [lane for lane in self._policy.routing.lanes.values() if lane.destination in topic.lanes]

    @staticmethod
    def _urls(entry: Entry) -> str:
        return " ".join(i.url for i in entry.intents if i.state is IntentState.RELEASED and i.url)
