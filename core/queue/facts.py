"""What the queue's rules are given: the sheet as it was read, what the ledger holds, and the settings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, timedelta, tzinfo
from typing import NamedTuple

from core.model.columns import Names, Status
from core.model.content import Content, MadeFrom
from core.model.health import Trouble
from core.model.lanes import Pause, Request, Routing, Stamp
from core.model.memory import LastSeen, Marks
from core.model.posted import Update
from core.model.records import Intent, Topic
from core.queue.problems import Problem
from core.queue.timetable import Timetable

MAX_ROW_ID = 100
"""A row's id may have this many characters."""


class LaneCell(NamedTuple):
    """A row's cell in a `LANE_url` column."""

    header: str
    text: str


@dataclass(frozen=True, slots=True)
class RowFacts:
    """One row, with its cells read."""

    number: int
    """The row's number as the sheet shows it."""
    id: str
    topic: str
    word: Status
    status_text: str = ""
    """The status as it was typed, of which `word` is the meaning."""
    fingerprint: str = ""
    """A hash of all the editors' cells."""
    recomputed: bool = False
    """The fingerprint takes in a formula, and so may change with nobody typing."""
    file: str = ""
    url: str = ""
    lane_urls: Mapping[str, LaneCell] = field(default_factory=dict)
    """The cells of the `LANE_url` columns, by lane."""
    lanes: tuple[str, ...] = ()
    lane_words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each word in the `lanes` cell, with the lanes that it stands for."""
    series: str = ""
    approved: bool | None = None
    """Whether the row is ticked, or None where the sheet has no such column."""
    content: Content | None = None
    """The editors' cells. They are None if one can't be read, and for a row on hold, or used and not edited lately."""
    problem: Problem | None = None
    """What is wrong with the cells."""
    source_problem: Problem | None = None
    """Why the row could not be claimed, though it could still go out if it had been."""
    typed_headers: Sequence[str] = ()
    """The headers of the editors' own columns in which this row has no formula."""
    first_names: Mapping[str, str] = field(default_factory=dict)
    """What each header was called when it was first seen."""


@dataclass(frozen=True)
class SheetFacts:
    """The rows that a pass examines, and what is known of the rest."""

    rows: Sequence[RowFacts]
    names: Names = field(default_factory=Names)
    zone: tzinfo = UTC
    unexamined: int = 0
    """How many waiting rows lie beyond the look-ahead."""
    unexamined_in_question: Collection[str] = ()
    """The ids of the rows that a slip has changed, and that were too many to examine."""
    marks: Marks = field(default_factory=Marks)


@dataclass(frozen=True)
class LedgerFacts:
    """What the ledger holds on the rows examined, on every open topic, and on the lanes."""

    topics: Mapping[str, Topic] = field(default_factory=dict)
    """The topics, by row id. The intents and the memory are by row id too."""
    intents: Mapping[str, Sequence[Intent]] = field(default_factory=dict)
    memory: Mapping[str, LastSeen] = field(default_factory=dict)
    namesakes: Sequence[LastSeen] = ()
    """All that is remembered with the words of the rows that came as repeats."""
    same_media: Sequence[Intent] = ()
    """The intents, of any topic, that have the same media as an open topic with a `file`."""
    numbers: Mapping[str, int] = field(default_factory=dict)
    """Where each id that is mentioned here stands in the sheet, if it does."""
    updates: Sequence[Update] = ()
    stamps: Mapping[str, Sequence[Stamp]] = field(default_factory=dict)
    """The recent releases on each lane's destination, by lane."""
    requests: Sequence[Request] = ()
    requested: Mapping[str, Collection[str]] = field(default_factory=dict)
    """The destinations on which each row has been asked for by name and is not yet out, by row id."""
    media_gone: Collection[str] = ()
    """The ids of the finished topics whose video is no longer kept, among those whose row names a new lane."""
    held_up: Collection[int] = ()
    """The ids of the intents that have had to wait for a follower that was paused or down."""
    pauses: Sequence[Pause] = ()
    health: Sequence[Trouble] = ()


@dataclass(frozen=True)
class Policy:
    """The settings that the rules depend on."""

    routing: Routing
    timetables: Mapping[str, Timetable]
    """The timetable of each lane, by its name."""
    made_from: MadeFrom = field(default_factory=MadeFrom)
    buffer: int = 3
    allow_repeats: bool = False
    settle: timedelta = timedelta(0)
    """How long a new or changed row must stand before it is claimed."""

    @property
    def renderers(self) -> list[MadeFrom]:
        """Return what each of the renderers reads."""
        return [self.made_from, *(lane.made_from for lane in self.routing.lanes.values() if lane.made_from)]

    @property
    def zone(self) -> tzinfo:
        """Return the time zone of the slots, which all lanes share."""
        return next((timetable.zone for timetable in self.timetables.values()), UTC)

    @property
    def rendered_headers(self) -> list[str]:
        """Return the editors' own columns that any of the renderers names."""
        return [header for made_from in self.renderers for header in made_from.headers or ()]
