"""What the rest of the product may know about lanes without reaching one."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from core.model.columns import Column
from core.model.content import Content, MadeFrom, Media
from core.model.objection import Objection

EARLY_STAMP = timedelta(minutes=10)
"""A release this long before a slot fills it."""
REQUEST_LIFE = timedelta(hours=3)
"""A manual request that could not be met in this time lapses, so it can't surprise anyone days later."""
CATCH_UP_PACE = timedelta(minutes=30)
"""A follower that is behind leaves this long between its posts, so that they don't reach its audience in a heap."""
AUDIENCES = ("private", "unlisted", "public")
"""Who can see a video, from the fewest people to the most."""


class KeyPrefix(StrEnum):
    """How the key of a release begins, for the kinds of release that later ones must be able to tell apart."""

    FOLLOWING = "following "
    CATCHING_UP = "catching up "
    BACK_CATALOGUE = "back catalogue "
    ROW = "row "
    """Someone asked for this very row to go out now."""


_OUTSIDE_A_FOLLOWERS_SLOTS = (KeyPrefix.FOLLOWING, KeyPrefix.CATCHING_UP)


@dataclass(frozen=True)
class LaneRules:
    name: str
    destination: str
    """The account. It outlives the lane's name, and several lanes may share it."""
    approval: bool
    catch_up: timedelta
    staged: bool
    """Whether it can hold a video that is not yet public."""
    check: Callable[[Content, Media | None], Objection | None]
    """Why the platform would refuse this. There is no media before the render."""
    cells: Collection[Column] = ()
    """The columns whose cells go out with a video here."""
    stage_ahead: timedelta = timedelta(0)
    max_per_day: int | None = None
    buffer: int | None = None
    owns_link: Callable[[str], bool] | None = None
    """A test for a link to one post on its platform. Only a lane where such a link settles a doubt has one."""
    youtube_channel: str | None = None
    """The id of its YouTube channel, a blank if a relay's is not stated, or None if it goes elsewhere."""
    written_cells: Callable[[Content], Collection[str]] = lambda content: ()
    """A function that names the cells for which a row's render will bring words that fit."""
    follows: str = ""
    """The name of its leader, if it releases whatever another lane has released."""
    has_timetable: bool = True
    """False for a follower with no `slots`, on which a row of its own needs a time or a request."""
    audience: Callable[[str], str] = lambda privacy: privacy or "public"
    """Which of `AUDIENCES` would see a video here, given the row's `privacy` cell."""
    video: str = ""
    """The kind of video that it wants, named for the first lane that wants it. Empty for what `[creator]` makes."""
    made_from: MadeFrom | None = None
    """The cells that its videos are made from, if it has a renderer of its own."""


class Stamp(NamedTuple):
    """When something went out on a destination."""

    at: datetime
    slot: str = ""
    lane: str = ""
    siblings: Sequence[str] = ()
    """The destination's other lanes at the time."""
    is_release: bool = True
    """Whether it counts toward a daily limit. A rebuild's stamp only fills the current slot."""

    def counts_for(self, lane: str, siblings: Sequence[str]) -> bool:
        """Say whether the stamp counts for this lane.

        Only lanes that were apart then and still are keep separate counts, so regrouping releases nothing extra.
        """
        return not (lane in self.siblings and self.lane in siblings)

    def fills(self, slot: datetime, *, on_follower: bool) -> bool:
        """Say whether this release takes the place of a slot of the timetable."""
        if on_follower and self.slot.startswith(_OUTSIDE_A_FOLLOWERS_SLOTS):
            return False
        if self.slot.startswith(KeyPrefix.ROW) and slot < self.at:
            return False
        return slot <= self.at + EARLY_STAMP


class Day(NamedTuple):
    start: datetime
    end: datetime

    def releases(self, stamps: Iterable[Stamp]) -> int:
        return sum(stamp.is_release and self.start <= stamp.at < self.end for stamp in stamps)


@dataclass(frozen=True)
class Slot:
    """The right to release one item."""

    key: str
    at: datetime | None = None
    """The time of a slot of the timetable, which any stamp from `EARLY_STAMP` before it fills."""
    lane: str = ""
    siblings: Sequence[str] = ()
    day: Day | None = None
    max_per_day: int | None = None
    on_follower: bool = False
    quiet_since: datetime | None = None
    """Set for a follower that is catching up, which must have posted nothing after this time."""


class Request(NamedTuple):
    """Someone asked for one release outside the timetable."""

    key: str
    destination: str
    lane: str
    row_id: str | None
    """The row that they were told of. No other will do."""

    @property
    def names_its_row(self) -> bool:
        """Say whether the person chose the row. It is then rendered first if need be, and its date doesn't count."""
        return self.key.startswith(KeyPrefix.ROW)


class Pause(NamedTuple):
    lane: str = ""
    """The lane's name. With none, everything is paused, rendering included."""
    destination: str = ""
    until: datetime | None = None
    since: datetime | None = None
    """When it begins, if it was planned ahead."""

    def covers(self, moment: datetime) -> bool:
        return (self.since is None or self.since <= moment) and (self.until is None or moment < self.until)


class LaneWork(NamedTuple):
    """What `run` needs to know to start a process in time."""

    due: Sequence[str]
    """A name for each thing to be done now, by which one that has been tried is known again."""
    next_at: datetime | None


@dataclass(frozen=True)
class Routing:
    lanes: Mapping[str, LaneRules]
    default: Sequence[str]

    def serving(self, destination: str, name: str = "") -> LaneRules | None:
        """Return the lane of this name if it goes there, else the first that does."""
        there = [lane for lane in self.lanes.values() if lane.destination == destination]
        return next((lane for lane in there if lane.name == name), there[0] if there else None)

    def followers(self, leader: LaneRules) -> list[LaneRules]:
        return [lane for lane in self.lanes.values() if lane.follows == leader.name]

    def siblings(self, lane: LaneRules) -> list[str]:
        return [name for name, other in self.lanes.items() if other.destination == lane.destination and other != lane]
