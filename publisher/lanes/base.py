"""What a lane is: its settings, what it is handed, and what it reports. A lane never touches the ledger."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field, field_validator

from core.adapters import AdapterContext
from core.model.content import Content, Media, Progress, Render
from core.model.failures import Failure, Misconfigured
from core.model.lanes import LaneRules
from core.model.problem import Problem
from core.queue.timetable import ASAP, check_spacing
from core.settings import Duration, PositiveDuration, Section

METADATA = "metadata"
"""The one step that a release can't do without. The others are extras."""


@dataclass(frozen=True)
class Item:
    row_id: str
    key: str
    """Names this attempt. It stays the same through every retry."""
    marker: str
    """Names the topic, on the platform."""
    content: Content
    render: Render | None


@dataclass(frozen=True)
class Trace:
    """What the ledger holds of an attempt whose outcome is unknown."""

    key: str
    marker: str
    handle: str | None
    sealed_at: datetime | None
    size: int | None
    earlier_ids: Collection[str]
    """Of attempts that were set aside; they carry the same marker."""
    thorough: bool = False


@dataclass(frozen=True)
class Receipt:
    id: str
    url: str
    raw: str = ""


class Outcome(Enum):
    ARRIVED = auto()
    UNFINISHED = auto()
    """The handle is alive, and sending can go on with it."""
    NEVER_ARRIVED = auto()
    """Proven. Not finding it is no proof."""
    UNKNOWN = auto()


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    reading: str
    raw: str = ""
    receipt: Receipt | None = None
    refusal: Failure | None = None
    """Why it never arrived, where the platform said."""


class Stage(Enum):
    MISSING = auto()
    PROCESSING = auto()
    READY = auto()
    LIVE = auto()
    REJECTED = auto()


@dataclass(frozen=True)
class RemoteStatus:
    """How something that has an id stands on the platform."""

    id: str
    stage: Stage
    detail: str = ""
    raw: str = ""
    url: str = ""
    at: datetime | None = None
    marker: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    switched: bool = False
    """It was made public by this very call."""
    attempt: int = 1
    """Where the platform knows it by a key: which attempt's key that is."""


class Lane(ABC):
    """Every method classes its own failures, and all but `submit` are safe to repeat."""

    public_on_submit = False
    """There is no private stage: the slot is taken before `submit`, and a review may follow it."""
    steps: Sequence[str] = ()
    """Of `metadata`, `thumbnail`, `subtitles` and `playlist`, those that it does between upload and release."""

    @abstractmethod
    def check_account(self) -> str:
        """Raises `NeedsPerson` unless it is signed in as the configured account. Returns a line for `doctor`."""

    @abstractmethod
    def prepare(self, item: Item, file: Path) -> str:
        """Returns a handle, to be committed before anything is sent. Nothing is public yet."""

    @abstractmethod
    def submit(
        self, item: Item, file: Path, handle: str, checkpoint: Callable[[], None], progress: Progress, *, resume: bool
    ) -> Receipt:
        """Call `checkpoint` just before the step that can't be taken back.

        Raises `Unknown` if it may have arrived. Any other failure vouches that it did not.
        """

    @abstractmethod
    def inspect(self, trace: Trace) -> Finding: ...

    @abstractmethod
    def look(self, key: str, remote_id: str, privacy: str) -> RemoteStatus:
        """`privacy` is the row's cell, and may be blank."""

    @abstractmethod
    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        """What is on the platform under these markers, oldest first. Where each costs a call, `sought` will do."""

    def do_step(self, step: str, item: Item, remote_id: str, file: Path | None) -> None:
        raise NotImplementedError

    def release(self, item: Item, remote_id: str, checkpoint: Callable[[], None]) -> RemoteStatus:
        """Make it public, calling `checkpoint` just before, and read it back."""
        raise NotImplementedError

    def parse_id(self, text: str) -> str:
        """The id in something that a person gave, which may be a URL."""
        link = re.match(r"(?:https?://|www\.)[^?#]*", text.strip())
        if not (remote_id := link[0].rstrip("/").rpartition("/")[2] if link else text.strip()):
            raise Misconfigured("The id is empty.")
        return remote_id


class LaneSettings(Section):
    """The keys that every lane has. Each kind adds its own, and says how it is opened."""

    staged: ClassVar[bool] = True

    slots: list[str]
    catch_up: PositiveDuration = timedelta(hours=3)
    stage_ahead: Duration = timedelta(0)
    processing_timeout: Duration = timedelta(minutes=10)
    approval: bool = False
    max_per_day: int | None = Field(default=None, ge=1)

    @field_validator("slots", mode="before")
    @classmethod
    def _timetable(cls, value: object) -> object:
        slots = [value] if isinstance(value, str) else value
        if slots == [ASAP]:
            return []
        if not slots or not isinstance(slots, list) or not all(isinstance(slot, str) for slot in slots):
            raise ValueError('should be "asap" or a list such as ["09:00", "mon-fri 15:00"]')
        check_spacing(slots)
        return slots

    @property
    @abstractmethod
    def destination(self) -> str: ...

    @abstractmethod
    def open(self, name: str, context: AdapterContext) -> Lane: ...

    def accepts(self) -> frozenset[str]:
        return frozenset({"video", "audio", "folder"})

    def check(self, content: Content, media: Media | None) -> Problem | None:
        """Pure. Why the platform would refuse this. There is no media before the render."""
        if media and media.kind not in self.accepts():
            return Problem(None, f"The media is {media.kind}, which this lane does not take.")
        return None

    def rules(self, name: str) -> LaneRules:
        return LaneRules(name, self.destination, self.approval, self.catch_up, self.staged, self.check)
