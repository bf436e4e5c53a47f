"""What a lane is handed, and what it reports."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from pathlib import Path
from typing import Any

from core.model.columns import Column
from core.model.content import Render
from core.model.failures import Failure
from core.model.posted import Cells

Files = Callable[[Column], Path | None]
"""Gets the media (`Column.FILE`), the thumbnail or the subtitles. None if the row has none."""


@dataclass(frozen=True)
class Post:
    """A row in one lane's own words, with the lane's settings where a cell is blank."""

    title: str = ""
    description: str = ""
    """On a platform that takes one text, all of it."""
    tags: tuple[str, ...] = ()
    privacy: str = ""
    category: str = ""
    language: str = ""
    made_for_kids: bool = False
    synthetic_media: bool = False

    def as_json(self) -> dict[str, Any]:
        """For a program of the user's."""
        return {"title": self.title, "description": self.description, "tags": self.tags, "privacy": self.privacy}


@dataclass(frozen=True)
class Item:
    """Two are equal unless an edit between them changes what goes out."""

    row_id: str
    key: str
    """Names this attempt. It stays the same through every retry."""
    marker: str
    """Names the topic, on the platform."""
    post: Post
    cells: Cells
    render: Render | None
    fields: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Every cell of the editors', by header. Some change by themselves."""


@dataclass(frozen=True)
class Ref:
    """Something that has an id on the platform. Where a person gave the id, the rest may be blank."""

    id: str
    key: str = ""
    handle: str | None = None
    sealed_at: datetime | None = None
    privacy: str = ""
    """The row's cell."""
    url: str = ""


@dataclass(frozen=True)
class Trace:
    """What the ledger holds of an attempt whose outcome is unknown. After a rebuild there is no handle."""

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
    """The handle is alive, and an upload can go on with it."""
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
    """It waits only for us to make it public."""
    LIVE = auto()
    REJECTED = auto()
    """Proven not to be out."""
    DOUBTFUL = auto()
    """A direct lane's post that was accepted, and then met an error that may hide a live post."""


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
    """For the audit: its title, description, tags and privacy."""
    attempt: int = 1
    """Where the platform knows it by a key: which attempt's key that is."""
    size: int | None = None
    """Where the platform says how many bytes it has. An upload that was cut off may be listed with fewer."""


def operation_key(marker: str, attempt: int) -> str:
    """The first attempt's key is the marker itself, so that a rebuilt ledger can work it out."""
    return marker if attempt == 1 else f"{marker}-{attempt}"
