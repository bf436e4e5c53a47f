"""The values that a lane is handed, and those that it reports back."""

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
"""A function that gets the media (`Column.FILE`), the thumbnail or the subtitles, or None if the row has none."""


@dataclass(frozen=True)
class Post:
    """A row in one lane's own words, with the lane's settings where a cell is blank."""

    title: str = ""
    description: str = ""
    """The description, or the whole text on a platform that takes only one."""
    tags: tuple[str, ...] = ()
    privacy: str = ""
    category: str = ""
    language: str = ""
    made_for_kids: bool = False
    synthetic_media: bool = False

    def as_json(self) -> dict[str, Any]:
        """Return the fields that a user's own program is given."""
        return {"title": self.title, "description": self.description, "tags": self.tags, "privacy": self.privacy}


@dataclass(frozen=True)
class Item:
    """One row as it is to go out on one lane. Two items are equal unless an edit has changed what goes out."""

    row_id: str
    key: str
    """The name of this attempt, which stays the same through every retry."""
    marker: str
    """The name of the topic on the platform, such as the tag on a YouTube video."""
    post: Post
    cells: Cells
    render: Render | None
    fields: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Every cell of the editors', by header. These are not compared, since a formula may change by itself."""
    files: Files = field(default=lambda cell: None, compare=False)
    """A direct lane's way to the thumbnail and the subtitles, while it drafts and posts. Each is fetched once."""


@dataclass(frozen=True)
class Ref:
    """A video or post that has an id on the platform. Where a person gave the id, the other fields may be blank."""

    id: str
    key: str = ""
    handle: str | None = None
    """The upload session or draft that it was sent through."""
    sealed_at: datetime | None = None
    """The moment just before the last step of sending it."""
    privacy: str = ""
    """The row's privacy cell."""
    url: str = ""


@dataclass(frozen=True)
class OwnTracks:
    """The subtitle tracks that sheetcast has added to one video. Any other track is a person's."""

    ids: Mapping[str, str] = field(default_factory=dict)
    """Each track's id by its language. The id is blank where a track may have been added and no answer was kept."""
    record: Callable[[Mapping[str, str]], None] = lambda ids: None
    """A function that commits new ids, and raises if another worker has taken the video over."""


@dataclass(frozen=True)
class Trace:
    """The ledger's facts about an attempt whose outcome is unknown. After a rebuild there is no handle."""

    key: str
    marker: str
    handle: str | None
    sealed_at: datetime | None
    size: int | None
    earlier_ids: Collection[str]
    """The ids of attempts that were set aside, which carry the same marker."""
    thorough: bool = False
    """Whether to search the whole account, and not only its recent uploads."""


@dataclass(frozen=True)
class Receipt:
    """The platform's word that something has arrived. `raw` is its answer, which is kept as evidence."""

    id: str
    url: str
    raw: str = ""


class Outcome(Enum):
    """The ways in which an attempt whose reply was lost may have ended."""

    ARRIVED = auto()
    UNFINISHED = auto()
    """The handle still works, and the upload can go on with it."""
    NEVER_ARRIVED = auto()
    """The platform has proved that nothing arrived. Failing to find it is no proof."""
    UNKNOWN = auto()


@dataclass(frozen=True)
class Finding:
    """A platform's answer about an attempt whose reply was lost."""

    outcome: Outcome
    reading: str
    """The answer as a sentence for a person."""
    raw: str = ""
    receipt: Receipt | None = None
    refusal: Failure | None = None
    """The reason why it never arrived, where the platform gave one."""


class Stage(Enum):
    """The states of a video or post on the platform."""

    MISSING = auto()
    PROCESSING = auto()
    READY = auto()
    """The video waits only for sheetcast to make it public."""
    LIVE = auto()
    REJECTED = auto()
    """The platform has proved that it is not out."""
    DOUBTFUL = auto()
    """A direct lane's post was accepted, and then met a delay or an error that may hide a live post."""


@dataclass(frozen=True)
class RemoteStatus:
    """The present state of a video or post that has an id on the platform."""

    id: str
    stage: Stage
    detail: str = ""
    raw: str = ""
    url: str = ""
    at: datetime | None = None
    marker: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """The title, description, tags and privacy, which the audit compares."""
    attempt: int = 1
    """The number of the attempt whose key found it, on a platform that is asked by key."""
    is_queued: bool = False
    """Whether a relay still means to post it. Not even a person may then send it again or drop it."""


def operation_key(marker: str, attempt: int) -> str:
    """Return an attempt's key. The first is the marker itself, so that a rebuilt ledger can work it out."""
    return marker if attempt == 1 else f"{marker}-{attempt}"
