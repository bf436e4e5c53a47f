"""What the sheet allows one intent at this moment. Nothing is uploaded or released without asking here."""

from core.model.columns import Column
from core.model.content import Render
from core.model.lanes import Slot
from core.queue.links import given_link
from core.queue.plan import Action, Attempts, Goal, slot_of, still_lets_go
from core.queue.state import longest_pause
from core.queue.verdict import RowAction, Verdict
from publisher.recheck import Recheck


class Permit:
    """A driver asks again before each step, since editors don't wait. Only `cleared` may cost a call."""

    def __init__(self, recheck: Recheck, action: Action, attempts: Attempts) -> None:
        self.recheck, self.goal = recheck, action.goal
        self._lane, self._intent, self._attempts = action.lane, action.intent, attempts

    @property
    def last_read(self) -> Verdict | None:
        return self.recheck.queue.open.get(self._intent.row_id)

    def cleared(self) -> Verdict | None:
        """The row as it reads now. None if it no longer lets this item go, or the lane is paused."""
        intent, lane = self._intent, self._lane
        verdict = self.recheck.fresh().open.get(intent.row_id)
        if verdict and (listed := verdict.intent_on(intent.destination)) and listed.going_out:
            verdict = self.recheck.judge_again().open.get(intent.row_id)  # It may have given its slot back since.
        may_go = verdict is not None and still_lets_go(verdict, lane, intent, self.recheck.clock.now())
        return verdict if may_go and not self.is_paused() else None

    def slot(self) -> Slot | None:
        """The slot that it may try to take."""
        if self.goal is not Goal.RELEASE:
            return None
        queue, now = self.recheck.queue, self.recheck.clock.now()
        return slot_of(queue, queue.lanes[self._lane.name], self._intent, now, self._attempts)

    def is_paused(self) -> bool:
        return longest_pause(self.recheck.ledger.memos.pauses(), self._lane.rules, self._lane.siblings) is not None

    def given_link(self) -> str:
        """The link that a person has put in the row, to say that it is out on this lane."""
        verdict, routing = self.last_read, self.recheck.queue.policy.routing
        return given_link(verdict.row, verdict.intents, routing, self._lane.rules) if verdict and verdict.row else ""

    def link_advice(self) -> str:
        """For a doubt that such a link would settle."""
        verdict, lane = self.last_read, self._lane.rules
        cell = verdict.row.lane_urls.get(lane.name) if verdict and verdict.row else None
        header = cell.header if cell else self.recheck.queue.names[Column.URL]
        return f" If it is out, paste its link into the row's {header} cell." if lane.owns_link else ""

    def unwanted_render(self) -> Render | None:
        """The render, if the row asks for another or has left this lane."""
        if not (verdict := self.last_read) or not verdict.topic:
            return None
        has_left = verdict.content is not None and self._intent.destination not in verdict.lanes
        return verdict.topic.render if has_left or verdict.action is RowAction.REDO else None
