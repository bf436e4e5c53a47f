"""The sheet and the ledger, read together: what the Creator, the Publisher and the watch decide from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from core.model.columns import Word
from core.model.content import Content
from core.model.lanes import LaneRules
from core.model.records import Binding, Claim, Intent, Topic
from core.model.states import IntentState, TopicState
from sheets.rows import Row, Sheet

AWAITING_APPROVAL = "Waiting for approval."


class Order(Enum):
    """What a row asks of the ledger."""

    REDO = auto()
    KEEP = auto()
    CLOSE = auto()
    REOPEN = auto()
    ABANDON = auto()
    REDIRECT = auto()


@dataclass(slots=True)
class Entry:
    """One row, one topic, or both, and the verdict on them."""

    row: Row | None
    topic: Topic | None
    intents: Sequence[Intent] = ()
    content: Content | None = None
    """As it would go out. None if the row may not be taken or released."""
    claim: Claim | None = None
    lanes: Sequence[LaneRules] = ()
    unapproved: bool = False
    obstacles: dict[str, str] = field(default_factory=dict)
    """By destination: why it may not go out there."""
    status: Word | None = None
    """To be written; None leaves the cell alone. So with `url` and `note`."""
    url: str | None = None
    note: str | None = None
    problem: str = ""
    """What a person is to be told."""
    clear_approval: bool = False
    order: Order | None = None

    @property
    def row_id(self) -> str:
        return self.row.id if self.row else self.topic.row_id if self.topic else ""

    @property
    def name(self) -> str:
        return (self.row.topic if self.row else "") or (self.topic.topic if self.topic else "")

    @property
    def publish_at(self) -> datetime | None:
        return self.content.publish_at if self.content else None

    def intent_on(self, destination: str) -> Intent | None:
        return next((intent for intent in self.intents if intent.destination == destination), None)

    def may_go(self, destination: str) -> bool:
        return self.content is not None and destination not in self.obstacles

    def is_releasable(self, destination: str) -> bool:
        """Rendered, allowed out, and not already on its way."""
        intent = self.intent_on(destination)
        if intent is None or not intent.is_open or intent.going_out or intent.state is IntentState.UNCERTAIN:
            return False
        return self.may_go(destination)

    def is_coming(self, destination: str) -> bool:
        """Being rendered, releasable, or only waiting for approval."""
        if self.topic and self.topic.state is TopicState.RENDERING:
            return self.topic.leased and self.content is not None and destination in self.topic.lanes
        return self.is_releasable(destination) or self.obstacles.get(destination) == AWAITING_APPROVAL


@dataclass
class Board:
    sheet: Sheet
    binding: Binding
    read_at: datetime
    entries: list[Entry] = field(default_factory=list)
    """Every row examined, in sheet order; then the open topics that have no row."""
    waiting: list[Entry] = field(default_factory=list)
    """Those that may be claimed."""
    open: dict[str, Entry] = field(default_factory=dict)
    """Those being rendered or on their way out, by id."""
    foreign: list[Row] = field(default_factory=list)
    """Rows that say claimed, though not by us."""
    unexamined: int = 0
    """Waiting rows beyond the look-ahead."""

    def waiting_on(self, destination: str) -> list[Entry]:
        return [entry for entry in self.waiting if any(lane.destination == destination for lane in entry.lanes)]

    def row(self, row_id: str) -> Row | None:
        """The row with this id. Where ids repeat, only if the ledger can tell which is meant."""
        if row_id not in self.sheet.repeats:
            return self.sheet.by_id.get(row_id)
        return next((entry.row for entry in self.entries if entry.topic and entry.row_id == row_id), None)
