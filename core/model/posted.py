"""The cells that go out with a video, as text. An intent records them, and so knows which have changed since."""

from collections.abc import Mapping
from typing import NamedTuple

from core.model.columns import Column
from core.model.content import Content, Render

Cells = Mapping[Column, str]

TEXT = (Column.TITLE, Column.DESCRIPTION, Column.CAPTION, Column.TAGS)
DETAILS = (Column.CATEGORY, Column.LANGUAGE, Column.MADE_FOR_KIDS, Column.SYNTHETIC_MEDIA)
EXTRAS = (Column.THUMBNAIL, Column.SUBTITLES, Column.PLAYLIST)
"""A release doesn't wait for one of these that the platform refuses."""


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
    answers = {None: "", True: "yes", False: "no"}
    return {
        Column.TITLE: "" if untitled else content.title,
        Column.DESCRIPTION: content.description,
        Column.CAPTION: content.caption,
        Column.TAGS: "\n".join(content.tags),
        Column.CATEGORY: content.category,
        Column.LANGUAGE: content.language,
        Column.MADE_FOR_KIDS: answers[content.made_for_kids],
        Column.SYNTHETIC_MEDIA: answers[content.synthetic_media],
        Column.THUMBNAIL: content.thumbnail,
        Column.SUBTITLES: content.subtitles,
        Column.PLAYLIST: "\n".join(content.playlists),
        Column.PRIVACY: content.privacy,
    }
