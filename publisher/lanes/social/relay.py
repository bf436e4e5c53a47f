"""The settings that the three relays share, for the platforms that take more than one text: YouTube and Pinterest."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, model_validator

from core.media.covers import as_jpeg
from core.model.columns import Column
from core.model.content import Content
from core.model.failures import Invalid
from core.model.objection import Objection
from core.model.posted import EXTRAS, Cells, items_of
from publisher.lanes.base import Item, Post
from publisher.lanes.social.settings import SocialSettings
from publisher.lanes.youtube import rules as youtube

ON_YOUTUBE_THROUGH_ANY_RELAY = (Column.TITLE, Column.DESCRIPTION, Column.PRIVACY, Column.MADE_FOR_KIDS)


class RelaySettings(SocialSettings):
    youtube_cells: ClassVar[Collection[Column]]
    """The cells for which the relay has a field on YouTube."""
    board_field: ClassVar[str]
    """The option that names a board on Pinterest."""

    channel: Annotated[str, AfterValidator(youtube.channel_id)] | None = None
    made_for_kids: bool = False

    @model_validator(mode="after")
    def _suits_the_platform(self) -> Self:
        if self.platform != "youtube" and (given := {"channel", "made_for_kids"} & self.model_fields_set):
            raise ValueError(f"`{min(given)}` is only for YouTube")
        if taken := [name for name in self.options if name in self.own_fields(Post())]:
            raise ValueError(f"`options` can't have {', '.join(taken)}: the row, or the lane's own keys, decide that")
        return self

    @abstractmethod
    def own_fields(self, post: Post) -> dict[str, Any]:
        """Return the relay's fields for what a post has besides its text, such as a title."""

    @property
    def cells(self) -> Collection[Column]:
        if self.platform != "youtube":
            return super().cells
        # An extra that the relay can't set counts too, so that an edit to it after the release gets its note.
        return tuple(dict.fromkeys([*self.youtube_cells, *EXTRAS]))

    @property
    def youtube_channel(self) -> str | None:
        return (self.channel or "") if self.platform == "youtube" else None

    @property
    def board(self) -> str:
        """The id of the lane's board on Pinterest. It is blank on other platforms, and until it is chosen."""
        return str(self.options.get(self.board_field, "")) if self.platform == "pinterest" else ""

    def fields(self, post: Post, defaults: Mapping[str, Any]) -> dict[str, Any]:
        board = {self.board_field: self.board} if self.board else {}
        return super().fields(post, defaults) | board | self.own_fields(post)

    def playlist_ids(self, item: Item) -> list[str]:
        """Return the ids of the YouTube playlists that the row gives by link or by id. No relay looks a name up."""
        if self.platform != "youtube":
            return []
        ids = map(youtube.playlist_id, items_of(item.cells.get(Column.PLAYLIST, "")))
        return list(dict.fromkeys(filter(None, ids)))

    def thumbnail(self, item: Item) -> bytes | None:
        """Return the picture that the row names for YouTube, as a JPEG.

        A renderer's own is not sent: a channel that isn't verified refuses it, and a relay may then report an error
        for every video.
        """
        if self.platform != "youtube" or not item.cells.get(Column.THUMBNAIL):
            return None
        with _blaming(Column.THUMBNAIL):
            picture = item.files(Column.THUMBNAIL)
            return as_jpeg(picture.read_bytes()) if picture else None

    def subtitles(self, item: Item) -> Path | None:
        """Return the subtitles that the row names for YouTube."""
        if self.platform != "youtube" or not item.cells.get(Column.SUBTITLES):
            return None
        with _blaming(Column.SUBTITLES):
            return item.files(Column.SUBTITLES)

    def extras_left_out(self, cells: Cells) -> list[Objection]:
        if self.platform != "youtube":
            return []
        no_field = [cell for cell in EXTRAS if cells.get(cell) and cell not in self.youtube_cells]
        left_out = [Objection(cell, f"asks for what {self.service} can't set.") for cell in no_field]
        names = [text[:80] for text in items_of(cells.get(Column.PLAYLIST, "")) if not youtube.playlist_id(text)]
        if names and Column.PLAYLIST not in no_field:
            why = f"names {', '.join(names)}, and {self.service} takes a playlist only by its link."
            left_out.append(Objection(Column.PLAYLIST, f"{why} Give the link in other rows."))
        return left_out

    def as_post(self, content: Content) -> Post | Objection:
        if self.platform != "youtube":
            return super().as_post(content)
        cells = self.youtube_cells
        carried = replace(
            content,
            tags=content.tags if Column.TAGS in cells else (),
            category=content.category if Column.CATEGORY in cells else "",
            language=content.language if Column.LANGUAGE in cells else "",
        )
        defaults = Post(privacy=self.privacy, made_for_kids=self.made_for_kids, synthetic_media=self.synthetic_media)
        return youtube.as_post(carried, defaults, has_marker=False)


@contextmanager
def _blaming(cell: Column) -> Iterator[None]:
    """Name the cell in a refusal of its file, which would otherwise read as one of the video."""
    try:
        yield
    except Invalid as why:
        if why.objection.cell:
            raise
        raise Invalid(f"can't be used. {why}", cell=cell) from why
