"""What a person is told, as a kind and facts. The words are chosen at delivery."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple


class Kind(StrEnum):
    RENDER_FAILED = "render_failed"
    TOPIC_FAILED = "topic_failed"
    RENDER_OUTAGE = "render_outage"
    RENDER_LIMIT = "render_limit"
    QUEUE_LOW = "queue_low"
    QUEUE_EMPTY = "queue_empty"
    ROW_HELD = "row_held"
    APPROVAL = "approval"
    APPROVAL_DUE = "approval_due"
    RELEASED = "released"
    UNCERTAIN = "uncertain"
    REFUSED = "refused"
    STALLED = "stalled"
    EXTRA_REFUSED = "extra_refused"
    EXTRA_LEFT_OUT = "extra_left_out"
    NOT_UPDATED = "not_updated"
    SECOND_ID = "second_id"
    SLOTS_MISSED = "slots_missed"
    LANE_WAITING = "lane_waiting"
    LANE_STOPPED = "lane_stopped"
    SHEET_TROUBLE = "sheet_trouble"
    STUCK_CLAIM = "stuck_claim"
    OTHER_TOOL = "other_tool"
    CONFIRM = "confirm"
    SHEET_RESTORED = "sheet_restored"
    TOPICS_ENDED = "marked_used"
    ABOVE_HEADER = "above_header"
    WRONG_CLOCK = "wrong_clock"
    WRONG_SETTINGS = "wrong_settings"
    BOT_UNREAD = "bot_unread"
    UNFORESEEN = "unforeseen"
    ROWS_ADDED = "rows_added"
    IDEAS = "ideas"
    SOURCE_BROKEN = "source_broken"
    ITEMS_PASSED_OVER = "items_passed_over"
    WEEKLY = "weekly"
    CHORES = "chores"


class ButtonAction(StrEnum):
    """What a button under a message does. The values are in the buttons of old messages, so they never change."""

    UNCLAIM = "release"
    UNHOLD = "unhold"
    REDO = "redo"
    KEEP = "keep"
    APPROVE = "approve"
    CHANGE = "change"
    HOLD = "hold"
    ASK_RETRY = "retry?"
    RETRY = "retry"
    ASK_DROP = "drop?"
    DROP = "drop"
    CONFIRM = "confirm"


_LINGERS_FOR = {
    Kind.QUEUE_EMPTY: timedelta(days=3),
    Kind.QUEUE_LOW: timedelta(days=1),
    Kind.RENDER_LIMIT: timedelta(days=1),
}
"""The problems that come and go with each topic that is added or made. One that is back this soon is no news."""
_GONE_SINCE = "gone_since"


class MessageId(NamedTuple):
    chat: int
    number: int
    """In one chat, a later message has a higher number."""


class Subject(NamedTuple):
    """What a message is about: a row, and its render at the time."""

    row_id: str
    take: int = 0
    redos: int = 0
    is_preview: bool = False
    asks_for_feedback: bool = False
    """The message asks what should change, so a plain reply to it is the answer."""


@dataclass(frozen=True, slots=True)
class Alert:
    kind: Kind
    facts: Mapping[str, Any] = field(default_factory=dict)
    row_id: str = ""
    about: str | None = None
    """Names an open problem, which is told once and then daily until it ends. None for an event."""
    id: int = 0
    reminder: bool = False

    @property
    def is_lingering(self) -> bool:
        """Say whether its cause is gone, and it is kept only so that it won't be news if that is soon back."""
        return _GONE_SINCE in self.facts

    @property
    def is_worth_saying(self) -> bool:
        """Say whether it should be sent when it is due. An empty queue is not recalled while finished videos last."""
        is_covered = self.kind is Kind.QUEUE_EMPTY and self.reminder and self.facts.get("is_covered")
        return not (self.is_lingering or is_covered)

    def without_its_cause(self, now: datetime) -> "Alert | None":
        """Return what lingers of a problem whose cause is gone, or None if nothing does."""
        if self.kind not in _LINGERS_FOR or not self.reminder:
            return None
        since = self.facts.get(_GONE_SINCE, now.isoformat())
        if now - datetime.fromisoformat(since) >= _LINGERS_FOR[self.kind]:
            return None
        return replace(self, facts={_GONE_SINCE: since})

    def asks_more_than(self, earlier: "Alert") -> bool:
        """Say whether a problem that lasts is to be told anew: a row has another reason, or a question more in it."""
        if self.kind is not Kind.CONFIRM:
            return "code" in earlier.facts and self.facts.get("code") != earlier.facts["code"]
        lists_them_all = len(self.facts["ids"]) == self.facts["count"]
        has_others = not all(map(earlier.has_shown, self.facts["ids"], self.facts["changes"]))
        return bool(self.facts["count"] > earlier.facts["count"] or (lists_them_all and has_others))

    def has_shown(self, row_id: str, change: str) -> bool:
        """Say whether this question was about that change to that row. One from version 0.2.0 knows only the rows."""
        return change in self.facts["changes"] if "changes" in self.facts else row_id in self.facts["ids"]
