"""The settings of a `youtube` lane."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, field_validator

from core.adapters import AdapterContext
from core.model.content import Content, Media
from core.model.problem import Problem
from core.settings import LocalPath
from publisher.lanes.base import Lane, LaneSettings
from publisher.lanes.youtube import rules


class YouTubeSettings(LaneSettings):
    kind: Literal["youtube"]
    credentials: LocalPath
    channel: str
    privacy: Literal["public", "unlisted", "private"]
    category: Annotated[str, BeforeValidator(rules.category_id)] = "22"
    language: str = "en"
    made_for_kids: bool = False
    synthetic_media: bool = False
    notify_subscribers: bool = True

    @field_validator("channel")
    @classmethod
    def _channel_id(cls, text: str) -> str:
        channel = text.strip().rstrip("/").rpartition("/")[2]
        if not channel.startswith("UC"):
            raise ValueError("should be the channel's id, which starts with UC; `sheetcast doctor` finds it")
        return channel

    @property
    def destination(self) -> str:
        return f"youtube:{self.channel}"

    def accepts(self) -> frozenset[str]:
        return frozenset({"video"})

    def check(self, content: Content, media: Media | None) -> Problem | None:
        return super().check(content, media) or rules.check(content)

    def open(self, name: str, context: AdapterContext) -> Lane:
        from publisher.lanes.youtube.lane import YouTubeLane

        return YouTubeLane(self, context.google(self.credentials, name), context.clock)
