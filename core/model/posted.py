"""The cells that go out with a video, as text. An intent records them, and so knows which have changed since."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from core.model.columns import Column
from core.model.content import Content, Render
from core.model.records import MARKER_PREFIX, Intent

Cells = Mapping[Column, str]

TEXT = (Column.TITLE, Column.DESCRIPTION, Column.CAPTION, Column.TAGS)
DETAILS = (Column.CATEGORY, Column.LANGUAGE, Column.MADE_FOR_KIDS, Column.SYNTHETIC_MEDIA)
EXTRAS = (Column.THUMBNAIL, Column.SUBTITLES, Column.PLAYLIST)
"""A release doesn't wait for one of these that the platform refuses."""
_ANSWERS = {None: "", True: "yes", False: "no"}
_MOST_HIDDEN_FIRST = ("private", "unlisted", "public")


class Update(NamedTuple):
    """One that an editor has asked for, and that has yet to be applied."""

    row_id: str
    destination: str
    cells: Cells
    """As they read when it was asked for."""


class Counts(NamedTuple):
    """How a video has done. None is a count that the platform doesn't give."""

    views: int | None = None
    likes: int | None = None
    comments: int | None = None


def cells_of(content: Content, render: Render | None) -> Cells:
    """The renderer's words fill the blanks. A list has an item a line."""
    content = content.completed(render)
    # With no render on record the video may have a title that we never saw, which the topic must not replace.
    untitled = render is None and content.title == " ".join(content.topic.split())
    return {
        Column.TITLE: "" if untitled else content.title,
        Column.DESCRIPTION: content.description,
        Column.CAPTION: content.caption,
        Column.TAGS: "\n".join(content.tags),
        Column.CATEGORY: content.category,
        Column.LANGUAGE: content.language,
        Column.MADE_FOR_KIDS: _ANSWERS[content.made_for_kids],
        Column.SYNTHETIC_MEDIA: _ANSWERS[content.synthetic_media],
        Column.THUMBNAIL: content.thumbnail,
        Column.SUBTITLES: content.subtitles,
        Column.PLAYLIST: "\n".join(content.playlists),
        Column.PRIVACY: content.privacy,
    }


def content_of(topic: str, cells: Cells) -> Content:
    said, answers = dict.fromkeys(Column, "") | dict(cells), {text: answer for answer, text in _ANSWERS.items()}
    return Content(
        topic,
        title=said[Column.TITLE],
        description=said[Column.DESCRIPTION],
        caption=said[Column.CAPTION],
        tags=items_of(said[Column.TAGS]),
        category=said[Column.CATEGORY],
        language=said[Column.LANGUAGE],
        made_for_kids=answers[said[Column.MADE_FOR_KIDS]],
        synthetic_media=answers[said[Column.SYNTHETIC_MEDIA]],
        thumbnail=said[Column.THUMBNAIL],
        subtitles=said[Column.SUBTITLES],
        playlists=items_of(said[Column.PLAYLIST]),
        privacy=said[Column.PRIVACY],
    )


def items_of(text: str) -> tuple[str, ...]:
    return tuple(filter(None, text.split("\n")))


def either(old: str, new: str) -> str:
    """What is recorded while a change is under way. No cell equals it, and as a list it has the items of both."""
    return "\n".join(["", *dict.fromkeys(items_of(old) + items_of(new)), ""])


def has_record(intent: Intent) -> bool:
    """One that was adopted, rebuilt, or released by version 0.1 has none."""
    return Column.TITLE in intent.steps


def changed(intent: Intent, cells: Cells, among: Collection[Column]) -> Cells:
    """Those that differ from the record, each with what it said there."""
    if Column.CAPTION in among and cells[Column.CAPTION]:  # It is then the lane's whole text.
        among = [cell for cell in among if cell is Column.CAPTION or cell not in TEXT]
    said = {cell: intent.steps.get(cell, "") for cell in among} if has_record(intent) else {}
    return {cell: text for cell, text in said.items() if text != cells[cell]}


def assumed(intent: Intent, cells: Cells) -> Cells:
    """In place of a record: a filled cell has changed unless the platform was seen to have what it says."""
    seen_tags = {tag for tag in intent.sent.get(Column.TAGS, ()) if not tag.startswith(MARKER_PREFIX)}
    same = {cell for cell in cells if intent.sent.get(cell) == cells[cell]}
    same |= {Column.TAGS} if seen_tags == set(items_of(cells[Column.TAGS])) else set()
    same |= {Column.PRIVACY} if would_show_more(intent, cells) else set()
    return {cell: text if cell in same else "" for cell, text in cells.items()}


def would_show_more(intent: Intent, cells: Cells) -> bool:
    seen, wanted = intent.sent.get(Column.PRIVACY), cells[Column.PRIVACY]
    return seen in _MOST_HIDDEN_FIRST and wanted in _MOST_HIDDEN_FIRST[_MOST_HIDDEN_FIRST.index(seen) + 1 :]
