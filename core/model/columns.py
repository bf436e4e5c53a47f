"""The columns and status words that sheetcast knows, and what one sheet calls them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from core.model.cell_types import CellType, DateOrTime, LaneNames, Language, Link, Playlists, Privacy, Tags, Text, Tick


class Column(StrEnum):
    """A column that sheetcast knows, by its usual header. `COLUMNS` says what each one is like."""

    TOPIC = "topic"
    TITLE = "title"
    DESCRIPTION = "description"
    CAPTION = "caption"
    TAGS = "tags"
    FILE = "file"
    THUMBNAIL = "thumbnail"
    SUBTITLES = "subtitles"
    PLAYLIST = "playlist"
    PRIVACY = "privacy"
    CATEGORY = "category"
    LANGUAGE = "language"
    MADE_FOR_KIDS = "made_for_kids"
    SYNTHETIC_MEDIA = "synthetic_media"
    PUBLISH_AT = "publish_at"
    PUBLISH_TIME = "publish_time"
    TIMEZONE = "timezone"
    SERIES = "series"
    LANES = "lanes"
    APPROVED = "approved"
    ROW_ID = "row_id"
    STATUS = "status"
    URL = "url"
    NOTE = "note"
    WRITE_TOKEN = "sheetcast"
    """A hidden column. Each write leaves a token in it, which shows where the write landed."""


class SentWith(Enum):
    """The groups in which cells go out with a video."""

    TEXT = auto()
    DETAILS = auto()
    """The facts about a video that are sent along with its upload."""
    EXTRAS = auto()
    """What is added after the upload. A release doesn't wait for an extra that the platform refuses."""
    RELEASE = auto()


@dataclass(frozen=True)
class ColumnSpec:
    """Everything that sheetcast needs to know about one column."""

    type: CellType
    fills: str = ""
    """The field of `Content` that takes the cell's value. Columns with none are read by code of their own."""
    sent_with: SentWith | None = None
    """The group in which the cell goes out. An intent records such a cell, and an `update` can change it."""
    is_ours: bool = False
    """Whether sheetcast writes the column."""
    says: str = ""
    """What the column tells, in words that can follow "This column seems to say"."""


COLUMNS: Mapping[Column, ColumnSpec] = {
    Column.TOPIC: ColumnSpec(Text()),
    Column.TITLE: ColumnSpec(Text(one_line=True), "title", SentWith.TEXT),
    Column.DESCRIPTION: ColumnSpec(Text(), "description", SentWith.TEXT),
    Column.CAPTION: ColumnSpec(Text(), "caption", SentWith.TEXT),
    Column.TAGS: ColumnSpec(Tags(), "tags", SentWith.TEXT),
    # A row with no file gets a render, which someone who typed "n/a" or "not yet" is not asking for.
    Column.FILE: ColumnSpec(Link(may_say_nothing=False), "file", says="which file goes out"),
    Column.THUMBNAIL: ColumnSpec(Link(), "thumbnail", SentWith.EXTRAS),
    Column.SUBTITLES: ColumnSpec(Link(), "subtitles", SentWith.EXTRAS),
    Column.PLAYLIST: ColumnSpec(Playlists(), "playlists", SentWith.EXTRAS),
    Column.PRIVACY: ColumnSpec(Privacy(), "privacy", SentWith.RELEASE, says="who may see a video"),
    Column.CATEGORY: ColumnSpec(Text(may_say_nothing=True), "category", SentWith.DETAILS),
    Column.LANGUAGE: ColumnSpec(Language(), "language", SentWith.DETAILS),
    Column.MADE_FOR_KIDS: ColumnSpec(
        Tick(), "made_for_kids", SentWith.DETAILS, says="whether a video is made for kids"
    ),
    Column.SYNTHETIC_MEDIA: ColumnSpec(
        Tick(), "synthetic_media", SentWith.DETAILS, says="whether a video needs the AI label"
    ),
    Column.PUBLISH_AT: ColumnSpec(DateOrTime(), says="when a video goes out"),
    Column.PUBLISH_TIME: ColumnSpec(DateOrTime(), says="at what time a video goes out"),
    Column.TIMEZONE: ColumnSpec(Text(may_say_nothing=True)),
    Column.SERIES: ColumnSpec(Text(one_line=True, may_say_nothing=True), "series"),
    Column.LANES: ColumnSpec(LaneNames(), "lanes", says="where a video goes"),
    Column.APPROVED: ColumnSpec(Tick(), says="whether a row is approved"),
    Column.ROW_ID: ColumnSpec(Text(), is_ours=True),
    Column.STATUS: ColumnSpec(Text(), is_ours=True, says="whether a row is still to go out"),
    Column.URL: ColumnSpec(Link(), is_ours=True, says="where a video has already gone out"),
    Column.NOTE: ColumnSpec(Text(), is_ours=True),
    Column.WRITE_TOKEN: ColumnSpec(Text(), is_ours=True),
}
"""The one table of columns. Every list of columns elsewhere is derived from it."""

OURS = tuple(column for column, spec in COLUMNS.items() if spec.is_ours)


def columns_sent_with(group: SentWith) -> tuple[Column, ...]:
    return tuple(column for column, spec in COLUMNS.items() if spec.sent_with is group)


class Status(StrEnum):
    """A word that the status column can hold."""

    UNUSED = "unused"
    CLAIMED = "claimed"
    USED = "used"
    FAILED = "failed"
    REDO = "redo"
    KEEP = "keep"
    UPDATE = "update"
    HOLD = "hold"
    """Any word that sheetcast doesn't know counts as this one too."""


AT_REST = (Status.USED, Status.HOLD)
"""A row with one of these is not going anywhere."""


@dataclass(frozen=True)
class Names:
    """The editors' own headers and status words, as in `names[Column.FILE]` and `names[Status.REDO]`."""

    headers: Mapping[Column, str] = field(default_factory=dict)
    """The headers of the columns that the sheet has."""
    words: Mapping[Status, str] = field(default_factory=dict)

    def __getitem__(self, ours: Column | Status) -> str:
        theirs = self.headers.get(ours) if isinstance(ours, Column) else self.words.get(ours)
        return theirs or ours.value
