"""What the rules make of one row. A verdict is frozen: a later rule that has something to add returns a new one."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from core.model.columns import AT_REST, Column, Status
from core.model.content import Content
from core.model.health import FILES, renderer_of
from core.model.lanes import LaneRules
from core.model.memory import LastSeen
from core.model.posted import Cells
from core.model.records import Claim, Intent, Topic
from core.model.states import OPEN_TOPICS, IntentState, TopicState
from core.queue.facts import RowFacts
from core.queue.problems import Code, Problem

_KEEPS_ITS_TURN = (None, Code.NEEDS_APPROVAL, Code.EARLIER_PART, Code.WAITS_FOR_LEADER)
_AFTER_AN_EDIT = (
    Code.EDITED,
    Code.UPDATING,
    Code.UPDATE_SENDS_IT,
    Code.VIDEO_NOT_KEPT,
    Code.UNKNOWN_LANE_ADDED,
    Code.MAYBE_SAME_CHANNEL,
)


class RowAction(Enum):
    """What a row asks of the ledger."""

    REDO = auto()
    KEEP = auto()
    KEEP_PRIVATE = auto()
    """An editor has said that a private row with a time is to stay private."""
    CLOSE = auto()
    """An editor has marked it used before it went out."""
    REOPEN = auto()
    ABANDON = auto()
    """Its Creator has stopped, and the row no longer asks for that render."""
    FOLLOW = auto()
    """Its lanes or its wording have changed in a way that needs no new render."""
    ADD_LANES = auto()
    """It has gone out, and is to go to further lanes with the video that is kept."""
    ADD_LANES_FROM_FILE = auto()
    """The same, with the video that its `file` cell names."""


class Lead(NamedTuple):
    """How a row stands on the leader of one of its lanes."""

    lane: LaneRules
    destination: str
    out_at: datetime | None


@dataclass(frozen=True, slots=True, eq=False)
class Verdict:
    """The verdict on a row, on a topic that has lost its row, or on both together."""

    # What was judged.
    row: RowFacts | None
    topic: Topic | None = None
    intents: Sequence[Intent] = ()
    requested: Collection[str] = field(default=(), kw_only=True)
    """The destinations on which someone has asked for this row to go out now."""
    last_seen: LastSeen | None = field(default=None, kw_only=True)

    # Whether it may go, and where. Each mapping is by destination.
    problem: Problem | None = None
    """What is wrong with the row as a whole."""
    content: Content | None = None
    """The row as it would go out, or None if it may be neither claimed nor released."""
    lanes: Mapping[str, LaneRules] = field(default_factory=dict)
    """The lanes on which it is still to go out."""
    lane_problems: Mapping[str, Problem] = field(default_factory=dict)
    """What holds it on one lane alone."""
    leads: Mapping[str, Lead] = field(default_factory=dict)
    """The leader, for each of those lanes on which it goes out by following."""
    left_out: Sequence[tuple[LaneRules, Problem]] = ()
    """The lanes that go without it as things stand, each with the reason."""
    after: Mapping[str, int] = field(default_factory=dict)
    """The number of the row with the earlier part of its series, while that has yet to go out."""
    claimable_at: datetime | None = None
    """When a row that waits for its render may be claimed."""
    settles_at: datetime | None = None
    """Until when `run` leaves such a row alone, in case someone is still typing."""

    # What the ledger is to do.
    action: RowAction | None = None
    claim: Claim | None = None
    """The row as the ledger is to record it, for a claim or for the action."""
    updates: Sequence[tuple[Intent, Cells]] = ()
    """What its `update` asks for on each lane."""

    # What the sheet is to show.
    status_to_write: Status | None = None
    """What the status cell should say. None leaves it alone."""
    clear_approval: bool = False
    """Whether the row has a tick that was given for something else."""

    @property
    def row_id(self) -> str:
        if self.row:
            return self.row.id
        return self.topic.row_id if self.topic else ""

    @property
    def number(self) -> int | None:
        return self.row.number if self.row else None

    @property
    def name(self) -> str:
        if self.row and self.row.topic:
            return self.row.topic
        return self.topic.topic if self.topic else ""

    @property
    def is_open(self) -> bool:
        """Say whether it is being rendered, or is rendered and not yet out on all its lanes."""
        return self.topic is not None and self.topic.state in OPEN_TOPICS

    @property
    def is_rendering(self) -> bool:
        return self.topic is not None and self.topic.state is TopicState.RENDERING

    @property
    def is_rendered(self) -> bool:
        return self.topic is not None and self.topic.state is TopicState.RENDERED and self.action is not RowAction.REDO

    @property
    def rendered_by(self) -> str:
        """Return the part, in the sense of `core.model.health`, that makes its video."""
        if self.row and self.row.file:
            return FILES
        return renderer_of(next((lane.video for lane in self.lanes.values()), ""))

    @property
    def is_dated(self) -> bool:
        return bool(self.content and (self.content.publish_at or self.content.publish_on))

    def is_dated_on(self, destination: str) -> bool:
        """Say whether its date counts here. It doesn't where the row follows a leader, or has been asked for now."""
        return self.is_dated and destination not in self.leads and destination not in self.requested

    def awaits_leader(self, destination: str) -> bool:
        return destination in self.leads and self.leads[destination].out_at is None

    @property
    def leading_lanes(self) -> list[LaneRules]:
        """Return the lanes on which it is still to go out, less the followers whose leader it has yet to go out on."""
        return [lane for destination, lane in self.lanes.items() if not self.awaits_leader(destination)]

    @property
    def is_foreign_claim(self) -> bool:
        """Say whether the row says claimed, though not by us."""
        is_unclaimed = self.topic is None or self.topic.state is TopicState.WAITING
        says_claimed = self.row is not None and self.row.word is Status.CLAIMED
        return says_claimed and is_unclaimed and self.status_to_write is None

    @property
    def has_lost_its_row(self) -> bool:
        """Say whether its row was deleted, and nothing of it is on its way to a platform."""
        is_gone = self.problem is not None and self.problem.code is Code.ROW_GONE
        return is_gone and not any(intent.in_flight for intent in self.intents)

    @property
    def is_edited(self) -> bool:
        """Say whether it is out, and its cells are not as they went out."""
        problems = (self.problem, *self.lane_problems.values(), *(why for _, why in self.left_out))
        return any(problem.code in _AFTER_AN_EDIT for problem in problems if problem)

    @property
    def is_back_catalogue(self) -> bool:
        """Say whether it had gone out, and has been reopened for lanes that were added to its row."""
        return self.topic is not None and self.topic.back_catalogue is not None

    @property
    def needs_approval(self) -> bool:
        return any(problem.code is Code.NEEDS_APPROVAL for problem in self.lane_problems.values())

    @property
    def to_mend(self) -> Problem | None:
        """Return the first problem that a person is to be told of."""
        problems = (self.problem, *self.lane_problems.values())
        return next((problem for problem in problems if problem and problem.needs_a_person), None)

    @property
    def awaits_confirmation(self) -> bool:
        return self.problem is not None and self.problem.code is Code.SLIP

    @property
    def change_in_question(self) -> str:
        """Return a name for the row as a slip has left it. A yes covers only the changes that were shown."""
        past = self.last_seen
        cells = (
            sorted((str(cell), past.cells.get(cell)) for cell in past.meant if cell != Column.STATUS) if past else []
        )
        is_at_rest = self.row is not None and self.row.word in AT_REST
        return hashlib.blake2b(ascii([self.row_id, is_at_rest, cells]).encode(), digest_size=6).hexdigest()

    @property
    def revision(self) -> int:
        """Return how often the cells that an approval is for have changed."""
        return self.last_seen.revision if self.last_seen else 0

    def intent_on(self, destination: str) -> Intent | None:
        return next((intent for intent in self.intents if intent.destination == destination), None)

    def code_on(self, destination: str) -> Code | None:
        problem = self.lane_problems.get(destination)
        return problem.code if problem else None

    def may_go(self, destination: str) -> bool:
        """Say whether nothing in the sheet keeps it from this destination, be it rendered and due or not."""
        is_settled = self.content is not None and self.action in (None, RowAction.FOLLOW)
        is_held = destination in self.lane_problems or self.awaits_leader(destination)
        return is_settled and destination in self.lanes and not is_held

    def is_queued_on(self, lane: LaneRules) -> bool:
        """Say whether it waits for a turn on this lane, and at most for an approval or an earlier part besides."""
        if self.content is None or self.lanes.get(lane.destination) is not lane:
            return False
        if intent := self.intent_on(lane.destination):
            # One that a worker has in hand is uncertain only for the moment, and keeps its turn.
            is_in_doubt = intent.state is IntentState.UNCERTAIN and not intent.leased
            if intent.going_out or is_in_doubt:
                return False
        return self.code_on(lane.destination) in _KEEPS_ITS_TURN

    def held(self, problem: Problem | None) -> "Verdict":
        """Return this verdict for a row that may be neither claimed nor released."""
        return replace(self, problem=problem, content=None)

    def with_lane_problem(self, destination: str, problem: Problem) -> "Verdict":
        return replace(self, lane_problems={**self.lane_problems, destination: problem})
