"""What the sheet allows at this moment. Nothing is uploaded or released without asking here."""

from collections.abc import Iterator
from contextlib import contextmanager

from core.model.columns import Column
from core.model.content import Render
from core.model.failures import Failure, Misconfigured, NeedsPerson, Transient
from core.model.lanes import Slot
from core.queue.links import given_link
from core.queue.plan import Action, Attempts, Goal, slot_of, still_lets_go
from core.queue.state import Queue, pauses_of
from core.queue.verdict import RowAction, Verdict
from core.wording import delivery as wording
from publisher.context import PublisherContext


class SheetUnreadable(Failure):
    """Trouble with the sheet, which is no item's or lane's fault. It ends the pass."""


@contextmanager
def using_the_sheet() -> Iterator[None]:
    """Raise the sheet's failures as `SheetUnreadable`, so that no lane is blamed for them."""
    try:
        yield
    except (Transient, NeedsPerson, Misconfigured) as failure:
        raise SheetUnreadable(str(failure)) from failure


class Permit:
    """One pass's view of the sheet. A driver asks it again before each step, since editors don't wait."""

    def __init__(self, context: PublisherContext, attempts: Attempts) -> None:
        self._sheet, self._ledger, self._clock, self._attempts = context.sheet, context.ledger, context.clock, attempts
        state = self._sheet.sync()
        self.binding = state.binding
        self.queue: Queue = state.queue
        """The queue as it was last judged."""
        self._has_raised_counter = False

    def read_if_stale(self) -> None:
        """Read the sheet again, unless the last read is new enough for a release to rest on."""
        with using_the_sheet():
            self.queue = self._sheet.fresh().queue

    def judge_again(self) -> None:
        """Judge the last read against the ledger as it is now, which costs no call."""
        with using_the_sheet():
            self.queue = self._sheet.judge_again().queue

    def sync(self, *, always_write: bool = False) -> None:
        with using_the_sheet():
            self.queue = self._sheet.sync(always_write=always_write).queue

    def raise_counter_once(self) -> bool:
        """Raise the sheet's counter before a slot is taken, unless this pass has. Return whether it did so now."""
        if self._has_raised_counter:
            return False
        self.sync(always_write=True)
        self._has_raised_counter = True
        return True

    def raise_counter(self, row_id: str) -> None:
        """Raise the counter between committing a seal and the step that can't be taken back, in no transaction.

        After that, any backup of the ledger either holds the seal or is refused.
        """
        with using_the_sheet():
            self.queue = self._sheet.raise_counter(row_id).queue
        self._has_raised_counter = True

    def last_verdict(self, action: Action) -> Verdict | None:
        return self.queue.open.get(action.intent.row_id)

    def verdict_if_allowed(self, action: Action) -> Verdict | None:
        """Return the row as it reads now, or None if it no longer lets this item go or the lane is paused."""
        self.read_if_stale()
        verdict = self.last_verdict(action)
        as_judged = verdict.intent_on(action.intent.destination) if verdict else None
        if as_judged and as_judged.going_out:  # It may have given its slot back since.
            self.judge_again()
            verdict = self.last_verdict(action)
        may_go = verdict is not None and still_lets_go(verdict, action.lane, action.intent, self._clock.now())
        return verdict if may_go and not self.is_paused(action) else None

    def slot(self, action: Action) -> Slot | None:
        """Return the slot that this item may try to take."""
        if action.goal is not Goal.RELEASE:
            return None
        lane = self.queue.lanes[action.lane.name]
        return slot_of(self.queue, lane, action.intent, self._clock.now(), self._attempts)

    def is_paused(self, action: Action) -> bool:
        pauses = pauses_of(self._ledger.memos.pauses(), action.lane.rules, action.lane.siblings)
        return any(pause.covers(self._clock.now()) for pause in pauses)

    def given_link(self, action: Action) -> str:
        """Return the link that a person has put in the row, to say that it is out on this lane."""
        verdict = self.last_verdict(action)
        if verdict is None or verdict.row is None:
            return ""
        return given_link(verdict.row, verdict.intents, self.queue.policy.routing, action.lane.rules)

    def with_link_advice(self, action: Action, doubt: str) -> str:
        """Add to the words of a doubt where to paste the post's link, on a lane where that would settle it."""
        verdict, lane = self.last_verdict(action), action.lane.rules
        if not lane.owns_link:
            return doubt
        own_cell = verdict.row.lane_urls.get(lane.name) if verdict and verdict.row else None
        header = own_cell.header if own_cell else self.queue.names[Column.URL]
        return f"{doubt} {wording.paste_its_link(header)}"

    def unwanted_render(self, action: Action) -> Render | None:
        """Return the row's render if the row now asks for another, or has left this lane."""
        verdict = self.last_verdict(action)
        if verdict is None or verdict.topic is None:
            return None
        has_left = verdict.content is not None and action.intent.destination not in verdict.lanes
        return verdict.topic.render if has_left or verdict.action is RowAction.REDO else None
