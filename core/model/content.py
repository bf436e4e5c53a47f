"""What a topic is made of: the editors' words and the rendered media."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Literal, NamedTuple, Protocol

from core.model.columns import Column

MediaKind = Literal["video", "audio", "folder", "attachment"]
Progress = Callable[[int, int], None]
"""A function that is told how much is done, and how much there is in all."""
_FIRST_CHAPTER = re.compile(r"^[^\w\n]*(?:0?0:)?0?0:00\b", re.MULTILINE)
_MOST_BYTES_WITH_CHAPTERS = 5000
"""This is YouTube's limit. Chapters give way to a description that an editor lengthens after the render."""
WORD_CELLS = (Column.TITLE, Column.DESCRIPTION, Column.CAPTION, Column.TAGS)
"""The cells that a writer's words stand in for while they are blank."""
_STILL_TO_BE_WRITTEN = "..."


def no_progress(done: int, total: int) -> None:
    pass


@dataclass(frozen=True, slots=True)
class Media:
    """A file or folder in the media store. A folder's hash is that of its manifest."""

    key: str
    sha256: str
    size: int
    kind: MediaKind
    duration: float | None = None
    """The length in seconds. This, the shape and the frame rate are None where they are not known."""
    width: int | None = None
    height: int | None = None
    frame_rate: float | None = None


@dataclass(frozen=True, slots=True)
class Render:
    """What a renderer made. Its words stand in wherever the editors left a cell blank."""

    media: Media
    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    thumbnail: Media | None = None
    subtitles: Media | None = None
    credits: str = ""
    """Text that goes out after any description or caption, even the editors' own."""
    chapters: tuple[str, ...] = ()
    """The forms in which a list of chapters may follow the description, the fullest first."""
    script: str = ""
    """What a writer wrote, as an editor would type it."""
    made_from: Mapping[str, str] = field(default_factory=dict)
    """A hash of each cell that the renderer read."""
    file_version: str | None = ""
    """The version of the row's `file` that was fetched.

    It is None if an editor has kept this render for another file, until that file's version is first seen.
    """
    caption: str = ""


class RendererWords(Protocol):
    """The words that a renderer offers for a video."""

    @property
    def title(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def caption(self) -> str: ...
    @property
    def tags(self) -> tuple[str, ...]: ...
    @property
    def credits(self) -> str: ...
    @property
    def chapters(self) -> tuple[str, ...]: ...


class LaneCaption(NamedTuple):
    """A row's filled cell in a `LANE_caption` column."""

    header: str
    text: str


@dataclass(frozen=True, slots=True)
class Content:
    """The editors' cells of one row. `fields` has every column of theirs, by its header."""

    topic: str
    title: str = ""
    description: str = ""
    caption: str = ""
    tags: tuple[str, ...] = ()
    file: str = ""
    thumbnail: str = ""
    subtitles: str = ""
    playlists: tuple[str, ...] = ()
    privacy: str = ""
    category: str = ""
    language: str = ""
    made_for_kids: bool | None = None
    synthetic_media: bool | None = None
    publish_at: datetime | None = None
    publish_on: date | None = None
    """A `publish_at` cell with no time of day."""
    series: str = ""
    lanes: tuple[str, ...] = ()
    fields: Mapping[str, str] = field(default_factory=dict)
    lane_captions: Mapping[str, LaneCaption] = field(default_factory=dict)
    """The texts that single lanes have for themselves, by lane."""

    def on_lane(self, lane: str) -> "Content":
        """Return the content with the lane's own text as its caption and description, still to be `completed`."""
        own = self.lane_captions.get(lane)
        return replace(self, caption=own.text, description=own.text) if own else self

    def completed(self, render: RendererWords | None) -> "Content":
        """Return the content as it would go out: the cell, else the renderer's words, else (for a title) the topic."""
        topic_as_title = " ".join(self.topic.split())
        if render is None:
            return replace(self, title=self.title or topic_as_title)
        caption = self.caption or render.caption
        return replace(
            self,
            title=self.title or render.title or topic_as_title,
            description=_with_chapters_and_credits(self.description or render.description, render),
            caption=_with_credits(caption, render.credits) if caption else "",
            tags=self.tags or render.tags,
        )

    def as_if_written(self, cells: Collection[str]) -> "Content":
        """Return the content to check while a writer has yet to fill these cells with words that are made to fit."""
        return replace(
            self,
            title=self.title or (_STILL_TO_BE_WRITTEN if Column.TITLE in cells else ""),
            caption=self.caption or (_STILL_TO_BE_WRITTEN if Column.CAPTION in cells else ""),
        )


def _with_chapters_and_credits(description: str, render: RendererWords) -> str:
    """Add the fullest list of chapters that there is room for, unless the description has its own."""
    if render.chapters and not _FIRST_CHAPTER.search(description):
        for chapters in render.chapters:
            whole = _with_credits(f"{description}\n\n{chapters}".lstrip(), render.credits)
            if len(whole.encode()) <= _MOST_BYTES_WITH_CHAPTERS:
                return whole
    return _with_credits(description, render.credits)


def _with_credits(text: str, credits: str) -> str:
    # Content that is completed again gets no second copy.
    if text.endswith(credits):
        return text
    return f"{text}\n\n{credits}".lstrip()


@dataclass(frozen=True, slots=True)
class MadeFrom:
    """The cells that a renderer reads. A change to one of them outdates the render."""

    columns: tuple[Column, ...] = (Column.TOPIC,)
    headers: tuple[str, ...] | None = ()
    """Further columns, by their headers. None stands for every column that sheetcast doesn't know, but formulas."""
    script_header: str = ""
    """The one of `headers` with a script, in which a correction leaves the rest of a render worth keeping."""


def split_list(text: str) -> tuple[str, ...]:
    """Return the items of a cell such as `tags`, separated by commas or line breaks, without repeats."""
    items = (item.strip() for item in text.replace("\n", ",").split(","))
    return tuple(dict.fromkeys(item for item in items if item))
