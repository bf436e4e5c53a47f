"""The settings of a `youtube` lane."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import Content, Media
from core.model.objection import Objection
from core.model.posted import DETAILS, EXTRAS
from core.settings import LocalPath
from publisher.lanes.base import Post
from publisher.lanes.protocols import Lane
from publisher.lanes.settings import GoogleSignIn, LaneSettings, wrong_kind, wrong_privacy
from publisher.lanes.youtube import rules

NO_CHANNEL = "UC-filled-in-by-login"
"""The channel of a lane that names none yet, so that `login` and `doctor` can open the lane and find it."""
_CHANNEL = "the channel's id, which starts with UC; `sheetcast doctor` finds it"
_SCOPES = ("https://www.googleapis.com/auth/youtube.force-ssl",)


class YouTubeSettings(LaneSettings):
    staged = True

    kind: Literal["youtube"]
    credentials: LocalPath = Field(description='the file that `sheetcast login` writes, such as "youtube.json"')
    channel: str = Field(description=_CHANNEL)
    privacy: Literal["public", "unlisted", "private"] = Field(description='"public", "unlisted" or "private"')
    category: Annotated[str, BeforeValidator(rules.category_id)] = "22"
    language: Annotated[str, AfterValidator(rules.language_code)] = ""
    made_for_kids: bool = False
    synthetic_media: bool = False
    notify_subscribers: bool = True

    @field_validator("channel")
    @classmethod
    def _check_channel(cls, text: str) -> str:
        try:
            return rules.channel_id(text)
        except ValueError:
            raise ValueError(f"should be {_CHANNEL}") from None

    @classmethod
    def stand_ins(cls, table: Mapping[str, Any]) -> Mapping[str, str]:
        return {} if "UC" in str(table.get("channel")) else {"channel": NO_CHANNEL}

    @property
    def destination(self) -> str:
        return f"youtube:{self.channel}"

    @property
    def cells(self) -> Collection[Column]:
        return (*super().cells, *DETAILS, *EXTRAS)

    @property
    def youtube_channel(self) -> str:
        return self.channel

    def google_sign_in(self) -> GoogleSignIn:
        return GoogleSignIn(self.credentials, _SCOPES)

    def fit(self, content: Content, media: Media | None) -> Post | Objection:
        defaults = Post(
            privacy=self.privacy,
            category=self.category,
            language=self.language,
            made_for_kids=self.made_for_kids,
            synthetic_media=self.synthetic_media,
        )
        problem = wrong_kind(media, ["video"]) or wrong_privacy(content.privacy, rules.PRIVACIES)
        return problem or rules.as_post(content, defaults)

    def open(self, name: str, context: AdapterContext) -> Lane:
        # Imported here, so that reading the settings loads none of Google's libraries.
        from publisher.lanes.youtube.lane import ChannelOptions, YouTubeLane

        channel_id = None if self.channel.startswith(NO_CHANNEL) else self.channel
        options = ChannelOptions(channel_id, self.privacy, self.language, self.notify_subscribers, self.cells)
        return YouTubeLane(name, options, context.google(self.credentials, name), context.clock)
