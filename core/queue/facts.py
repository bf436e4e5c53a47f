"""What the queue's rules are given: the rows as read, what the ledger holds on them, and the settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from core.model.columns import Word
from core.model.content import Content, MadeFrom
from core.model.lanes import Routing
from core.model.memory import Remembered, Saying
from core.model.posted import Update
from core.model.problem import Problem
from core.model.records import Intent, Topic
from core.queue.timetable import Timetable


class LaneCell(NamedTuple):
    """A row's cell in a `LANE_url` column."""

    header: str
    text: str


@dataclass(frozen=True, slots=True)
class RowFacts:
    number: int
    """As the sheet shows it."""
    id: str
    topic: str
    word: Word
    status: str = ""
    """As typed."""
    fingerprint: str = ""
    recomputed: bool = False
    """Its fingerprint may change with nobody typing."""
    file: str = ""
    url: str = ""
    lane_urls: Mapping[str, LaneCell] = field(default_factory=dict)
    """By lane."""
    lanes: tuple[str, ...] = ()
    series: str = ""
    approved: bool | None = None
    """None where the sheet has no such column."""
    content: Content | None = None
    """None if a cell can't be read, and for a row that is on hold, or used and not edited lately."""
    problem: Problem | None = None
    """What is wrong with its cells."""
    source_problem: Problem | None = None
    """Why it could not be claimed, though it could still go out if it had been."""
    typed_headers: Sequence[str] = ()
    """Of the columns that sheetcast doesn't know, those in which this row has no formula."""
    first_names: Mapping[str, str] = field(default_factory=dict)
    """What each header was called when it was first seen."""


@dataclass(frozen=True)
class Known:
    """What the ledger holds on the rows examined, and on every open topic."""

    topics: Mapping[str, Topic] = field(default_factory=dict)
    intents: Mapping[str, Sequence[Intent]] = field(default_factory=dict)
    """By row id."""
    memory: Mapping[str, Remembered] = field(default_factory=dict)
    sayings: Mapping[str, Sequence[Saying]] = field(default_factory=dict)
    """By fingerprint."""
    same_media: Sequence[Intent] = ()
    """Of any topic, those with the media of an open topic that has a `file`."""
    numbers: Mapping[str, int] = field(default_factory=dict)
    """Where each id that is mentioned here stands in the sheet, if it does."""
    updates: Sequence[Update] = ()


@dataclass(frozen=True)
class Policy:
    routing: Routing
    timetables: Mapping[str, Timetable]
    """By lane."""
    made_from: MadeFrom = field(default_factory=MadeFrom)
    buffer: int = 3
    allow_repeats: bool = False
    settle: timedelta = timedelta(0)
    """How long a new or changed row must stand before it is claimed."""
