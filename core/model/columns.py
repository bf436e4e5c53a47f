"""The columns and status words that sheetcast knows, and what one sheet calls them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Column(StrEnum):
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
    """Hidden. Each write leaves a token here, which shows where it landed."""


OURS = (Column.ROW_ID, Column.STATUS, Column.URL, Column.NOTE, Column.WRITE_TOKEN)


class Word(StrEnum):
    UNUSED = "unused"
    CLAIMED = "claimed"
    USED = "used"
    FAILED = "failed"
    REDO = "redo"
    KEEP = "keep"
    UPDATE = "update"
    HOLD = "hold"
    """And any word that we don't know."""


AT_REST = (Word.USED, Word.HOLD)
"""A row with one of these is not going anywhere."""


@dataclass(frozen=True)
class Names:
    """The editors' own headers and status words, for what is said to them: `names[Column.FILE]`, `names[Word.REDO]`."""

    headers: Mapping[Column, str] = field(default_factory=dict)
    """Of the columns that the sheet has."""
    words: Mapping[Word, str] = field(default_factory=dict)

    def __getitem__(self, ours: Column | Word) -> str:
        return (self.headers.get(ours) if isinstance(ours, Column) else self.words.get(ours)) or ours.value
