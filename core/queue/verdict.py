"""What the rules make of one row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from core.model.columns import Word
from core.model.content import Content
from core.model.health import FILES, RENDERER
from core.model.lanes import LaneRules
from core.model.posted import Cells
from core.model.problem import Code, Problem
from core.model.records import Claim, Intent, Topic
from core.model.states import OPEN_TOPICS, IntentState, TopicState
from core.queue.facts import RowFacts


class RowAction(Enum):
    """What a row asks of the ledger."""

    REDO = auto()
    KEEP = auto()
    KEEP_PRIVATE = auto()
    CLOSE = auto()
    REOPEN = auto()
    ABANDON = auto()
    FOLLOW = auto()
    """Its lanes or its wording have changed in a way that needs no new render."""


@dataclass(slots=True, eq=False)
class Verdict:
    """On a row, on a topic that has lost its row, or on both together."""

    row: RowFacts | None
    topic: Topic | None = None
    intents: Sequence[Intent] = ()
    content: Content | None = None
    """As it would go out. None if the row may be neither claimed nor released."""
    lanes: dict[str, LaneRules] = field(default_factory=dict)
    """Where it is still to go, by destination."""
    problem: Problem | None = None
    lane_problems: dict[str, Problem] = field(default_factory=dict)
    """By destination: what holds it there alone."""
    after: dict[str, "Verdict"] = field(default_factory=dict)
    """By destination: the earlier part of its series that has yet to go out."""
    claimable_at: datetime | None = None
    """Set for a row that is waiting to be claimed."""
    claim: Claim | None = None
    action: RowAction | None = None
    status: Word | None = None
    """What its status should say. None leaves the cell alone."""
    clear_approval: bool = False
    updates: list[tuple[Intent, Cells]] = field(default_factory=list)
    """What its `update` asks the ledger to note for each lane."""

    @property
    def row_id(self) -> str:
        return self.row.id if self.row else self.topic.row_id if self.topic else ""

    @property
    def name(self) -> str:
        return (self.row.topic if self.row else "") or (self.topic.topic if self.topic else "")

    @property
    def is_open(self) -> bool:
        return self.topic is not None and self.topic.state in OPEN_TOPICS

    @property
    def is_rendered(self) -> bool:
        return self.topic is not None and self.topic.state is TopicState.RENDERED and self.action is not RowAction.REDO

    @property
    def rendered_by(self) -> str:
        """Return the part, in the sense of `core.model.health`, that makes its video."""
        return FILES if self.row and self.row.file else RENDERER

    @property
    def is_dated(self) -> bool:
        return bool(self.content and (self.content.publish_at or self.content.publish_on))

    @property
    def is_foreign_claim(self) -> bool:
        """It says claimed, though not by us."""
        unclaimed = self.topic is None or self.topic.state is TopicState.WAITING
        return bool(self.row and self.row.word is Word.CLAIMED and unclaimed and self.status is None)

    @property
    def is_edited(self) -> bool:
        return any(problem.code is Code.EDITED for problem in self.lane_problems.values())

    @property
    def needs_approval(self) -> bool:
        return any(problem.code is Code.APPROVAL for problem in self.lane_problems.values())

    @property
    def to_mend(self) -> Problem | None:
        """What a person is to be told."""
        problems = (self.problem, *self.lane_problems.values())
        return next((problem for problem in problems if problem and problem.code in (Code.MEND, Code.CONFIRM)), None)

    def intent_on(self, destination: str) -> Intent | None:
        return next((intent for intent in self.intents if intent.destination == destination), None)

    def code_on(self, destination: str) -> Code | None:
        return problem.code if (problem := self.lane_problems.get(destination)) else None

    def may_go(self, destination: str) -> bool:
        """Nothing in the sheet keeps it from this destination, whether or not it is rendered or due."""
        is_settled = self.content is not None and self.action in (None, RowAction.FOLLOW)
        return is_settled and destination in self.lanes and destination not in self.lane_problems

    def is_queued_on(self, lane: LaneRules) -> bool:
        """It waits for a turn on this lane, and at most for an approval or an earlier part besides."""
        intent = self.intent_on(lane.destination)
        # One that a worker has in hand is uncertain only for the moment, and keeps its turn.
        if intent and (intent.going_out or (intent.state is IntentState.UNCERTAIN and not intent.leased)):
            return False
        on_it = self.content is not None and self.lanes.get(lane.destination) is lane
        return on_it and self.code_on(lane.destination) in (None, Code.APPROVAL, Code.SERIES)
