"""The queue at one moment, as plain values: every row's verdict, and how each lane stands."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cached_property

from core.model.columns import Names
from core.model.health import Condition, Trouble, serious_trouble
from core.model.lanes import LaneRules, Pause, Request, Slot, Stamp
from core.model.posted import Update
from core.model.records import Intent
from core.queue.facts import Policy
from core.queue.timetable import Timetable
from core.queue.verdict import Verdict


@dataclass(frozen=True)
class LaneState:
    """One lane's rules and timetable, with what has lately happened on it."""

    rules: LaneRules
    timetable: Timetable
    siblings: Sequence[str] = ()
    """The other lanes that go to its destination."""
    stamps: Sequence[Stamp] = ()
    """The recent releases that count for this lane."""
    requests: Sequence[Request] = ()
    pauses: Sequence[Pause] = ()
    """Its pauses that have not yet ended, planned ones included."""
    health: Sequence[Trouble] = ()
    """What is wrong with its destination."""
    leader: "LaneState | None" = None
    held_up: Collection[int] = ()
    """The ids of the intents that have had to wait for a follower that was paused or down."""

    @property
    def name(self) -> str:
        return self.rules.name

    @property
    def destination(self) -> str:
        return self.rules.destination

    def slot(self, key: str, now: datetime, at: datetime | None = None) -> Slot:
        day, most = self.timetable.day_of(now), self.rules.max_per_day
        return Slot(key, at, self.name, self.siblings, day, most, on_follower=self.leader is not None)

    def is_paused(self, moment: datetime) -> bool:
        return any(pause.covers(moment) for pause in self.pauses)

    def first_unpaused(self, moment: datetime) -> datetime | None:
        """Return this moment, or the end of the pauses that it falls in. None means that they have no end."""
        while pause := next((pause for pause in self.pauses if pause.covers(moment)), None):
            if pause.until is None:
                return None
            moment = pause.until
        return moment

    def trouble(self, *conditions: Condition) -> Trouble | None:
        return serious_trouble(self.health, self.destination, *conditions)

    def is_waiting(self, condition: Condition, now: datetime) -> bool:
        trouble = self.trouble(condition)
        return trouble is not None and trouble.is_waiting(now)


@dataclass(frozen=True)
class Queue:
    """What `judge` makes of the sheet and the ledger. The planner and every forecast work from this."""

    verdicts: Sequence[Verdict]
    """The verdicts on the rows examined, in sheet order, and then on the open topics that have no row."""
    lanes: Mapping[str, LaneState]
    policy: Policy
    names: Names = field(default_factory=Names)
    pauses: Sequence[Pause] = ()
    """The pauses that have not yet ended, planned ones included."""
    stalled: Collection[int] = ()
    """The intents whose trouble a person has been told of. They are still tried, but nothing counts on them."""
    unexamined: int = 0
    """How many waiting rows lie beyond the look-ahead."""
    updates: Sequence[Update] = ()
    health: Sequence[Trouble] = ()
    unexamined_in_question: Collection[str] = ()
    """The ids of the rows that a slip has changed, and that were too many to examine."""
    zone: tzinfo = UTC
    """The sheet's time zone."""

    @cached_property
    def open(self) -> dict[str, Verdict]:
        """Return the rows that are being rendered or are on their way out, by id."""
        return {verdict.row_id: verdict for verdict in self.verdicts if verdict.is_open}

    @cached_property
    def waiting(self) -> list[Verdict]:
        """Return the rows that may be claimed, now or once they have settled."""
        return [verdict for verdict in self.verdicts if verdict.claimable_at]

    def is_paused(self, moment: datetime) -> bool:
        """Say whether everything is paused, rendering included."""
        return any(pause.covers(moment) for pause in self.pauses if not pause.lane)

    def verdict_on(self, row_id: str) -> Verdict | None:
        """Return the verdict on this row. Where ids repeat, do so only if the ledger can tell which is meant."""
        found = [verdict for verdict in self.verdicts if verdict.row_id == row_id]
        return found[0] if len(found) == 1 else next((verdict for verdict in found if verdict.topic), None)

    def lane_of(self, verdict: Verdict, intent: Intent) -> LaneState | None:
        """Return the lane that its row names or, for an intent that must be seen through, any that goes there."""
        lane = verdict.lanes.get(intent.destination) or self.policy.routing.serving(intent.destination, intent.lane)
        return self.lanes[lane.name] if lane else None


def is_for(lane: LaneRules, siblings: Sequence[str], name: str, destination: str) -> bool:
    """Say whether a pause or request applies. One for a lane since renamed or merged holds for its destination."""
    return name == lane.name or (destination == lane.destination and name not in siblings)


def pauses_of(pauses: Sequence[Pause], lane: LaneRules, siblings: Sequence[str]) -> list[Pause]:
    """Return the pauses that hold for this lane: its own, and those of everything."""
    return [pause for pause in pauses if not pause.lane or is_for(lane, siblings, pause.lane, pause.destination)]
