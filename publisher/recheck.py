"""What the sheet allows at this moment. Nothing is uploaded or released without asking here."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

from core.clock import Clock
from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.columns import Column, Names
from core.model.content import Content, Render
from core.model.failures import Failure, Misconfigured, NeedsPerson, Transient
from core.model.lanes import Slot
from core.model.records import Binding, Intent
from core.queue.lineup import day_of
from core.queue.links import given_link
from core.queue.plan import Action, Goal, slot_of
from core.queue.state import Queue, longest_pause
from core.queue.verdict import RowAction
from sheets.sync import SheetSync

T = TypeVar("T")
BATCH = Memo[list[str]]("batch {}", [])
"""For each destination, the rows that a pass may send without raising the counter again. It ends with the pass."""
_RAISES_A_MINUTE = 5
"""More sends than this are a batch, for which Sheets' quota doesn't allow a write each."""
_BATCH_SIZE = 50


class SheetUnreadable(Failure):
    """The sheet's trouble, which is no item's or lane's fault. It ends the pass."""


class Recheck:
    """One pass's view of the sheet."""

    def __init__(self, sheet: SheetSync, ledger: Ledger, clock: Clock) -> None:
        self.sheet, self.ledger, self.clock = sheet, ledger, clock
        self._reading = sheet.sync()
        self.binding = self._reading.binding
        self._raised_at: list[datetime] = []
        self._batches: dict[str, list[str]] = {}

    @property
    def queue(self) -> Queue:
        return self._reading.queue

    def fresh(self) -> Queue:
        self._reading = self.guarded(self.sheet.fresh)
        return self.queue

    def judge_again(self) -> Queue:
        self._reading = self.guarded(self.sheet.judge_again)
        return self.queue

    def sync(self, *, always_write: bool = False) -> None:
        self._reading = self.guarded(lambda: self.sheet.sync(always_write=always_write))

    def vouch(self) -> bool:
        """Raise the sheet's counter, unless this pass has. Returns whether it did so now."""
        if self._raised_at:
            return False
        self._raise_counter()
        return True

    def sealed(self, intent: Intent, searchable: bool) -> None:
        """After this, any backup of the ledger holds the seal, is refused, or knows to look for the item first."""
        where, memos, now = intent.destination, self.ledger.memos, self.clock.now()
        if intent.row_id in self._batches.get(where, ()) and intent.row_id in memos.get(BATCH, where):
            return
        if searchable and sum(abs(now - at) < timedelta(minutes=1) for at in self._raised_at) >= _RAISES_A_MINUTE - 1:
            intents = (verdict.intent_on(where) for verdict in self.queue.open.values() if verdict.may_go(where))
            others = [other.row_id for other in intents if other and other.is_open and not other.remote_id]
            batch = others[others.index(intent.row_id) if intent.row_id in others else 0 :][:_BATCH_SIZE]
            memos.put(BATCH, batch, where)
            self._batches[where] = batch
        self._raise_counter()

    def end_batches(self) -> None:
        for destination in self._batches:
            self.ledger.memos.forget(BATCH, destination)

    def _raise_counter(self) -> None:
        self.sync(always_write=True)
        self._raised_at = [*self._raised_at[-_RAISES_A_MINUTE:], self.clock.now()]

    @staticmethod
    def guarded(read: Callable[[], T]) -> T:
        try:
            return read()
        except (Transient, NeedsPerson, Misconfigured) as failure:
            raise SheetUnreadable(str(failure)) from failure


class Cleared(NamedTuple):
    content: Content
    """As it would go out."""
    render: Render | None


@dataclass(frozen=True)
class Permit:
    """What a driver may do with one intent. It asks again before each step, since editors don't wait."""

    _recheck: Recheck
    _action: Action
    _skip: Collection[int] = ()

    @property
    def goal(self) -> Goal:
        return self._action.goal

    @property
    def binding(self) -> Binding:
        return self._recheck.binding

    @property
    def names(self) -> Names:
        return self._recheck.queue.names

    def row(self) -> Cleared | None:
        """The row as it reads now. None if it no longer lets this item go, or the lane is paused."""
        intent, lane = self._action.intent, self._action.lane
        verdict = self._recheck.fresh().open.get(intent.row_id)
        if verdict and (listed := verdict.intent_on(intent.destination)) and listed.going_out:
            verdict = self._recheck.judge_again().open.get(intent.row_id)  # It may have given its slot back since.
        listed = verdict.intent_on(intent.destination) if verdict else None
        if not (verdict and verdict.topic and verdict.content and listed and listed.id == intent.id):
            return None
        now, at, day = self._recheck.clock.now(), verdict.content.publish_at, day_of(verdict, lane)
        postponed = listed.going_out and day is not None and (at or lane.timetable.day(day).start) > now
        if postponed or not verdict.may_go(intent.destination) or self.is_paused():
            return None
        return Cleared(verdict.content, verdict.topic.render)

    def last_read(self) -> Content | None:
        """The row as it last read, whether or not it may go. This costs no call."""
        verdict = self._recheck.queue.open.get(self._action.intent.row_id)
        return verdict.content if verdict else None

    def given_link(self) -> str:
        """The link that a person has put in the row, to say that it is out on this lane. This costs no call."""
        queue = self._recheck.queue
        verdict, lane = queue.open.get(self._action.intent.row_id), self._action.lane.rules
        return given_link(verdict.row, verdict.intents, queue.policy.routing, lane) if verdict and verdict.row else ""

    def link_advice(self) -> str:
        """For a doubt that such a link would settle."""
        verdict, lane = self._recheck.queue.open.get(self._action.intent.row_id), self._action.lane.rules
        cell = verdict.row.lane_urls.get(lane.name) if verdict and verdict.row else None
        advice = f" If it is out, paste its link into the row's {cell.header if cell else self.names[Column.URL]} cell."
        return advice if lane.owns_link else ""

    def unwanted_render(self) -> Render | None:
        """The render, if the row as it last read asks for another or has left this lane. This costs no call."""
        intent = self._action.intent
        if not (verdict := self._recheck.queue.open.get(intent.row_id)) or not verdict.topic:
            return None
        has_left = verdict.content is not None and intent.destination not in verdict.lanes
        return verdict.topic.render if has_left or verdict.action is RowAction.REDO else None

    def is_paused(self) -> bool:
        lane = self._action.lane
        return longest_pause(self._recheck.ledger.memos.pauses(), lane.rules, lane.siblings) is not None

    def slot(self) -> Slot | None:
        """The slot that it may try to take, going by the last `row()`. It calls nothing, so a transaction may ask."""
        queue, action = self._recheck.queue, self._action
        if action.goal is not Goal.RELEASE:
            return None
        return slot_of(queue, queue.lanes[action.lane.name], action.intent, self._recheck.clock.now(), self._skip)

    def vouch(self) -> bool:
        """Call it before a slot is taken for a switch. Returns whether that took a write to the sheet."""
        return self._recheck.vouch()

    def sealed(self, searchable: bool) -> None:
        """Call it between committing the seal and the step that can't be taken back, outside any transaction."""
        self._recheck.sealed(self._action.intent, searchable)
