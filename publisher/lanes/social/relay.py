"""The settings that the three relays share, for the platforms that take more than one text: YouTube and Pinterest."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, model_validator

from core.model.columns import Column
from core.model.content import Content
from core.model.objection import Objection
from publisher.lanes.base import Post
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
        return self.youtube_cells if self.platform == "youtube" else super().cells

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
