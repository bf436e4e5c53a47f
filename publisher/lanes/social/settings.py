"""The settings that the relays and Instagram share, and the way in which a row becomes a post."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from core.model.columns import Column
from core.model.content import Content, Media
from core.model.lanes import LaneRules
from core.model.objection import Objection
from core.model.posted import TEXT
from core.remote.service_settings import KeyVariable, ServiceUrl, require_safe_for_a_key
from core.settings import PositiveDuration
from publisher.lanes.base import Post
from publisher.lanes.settings import LaneSettings, wrong_kind, wrong_privacy
from publisher.lanes.social.platforms import PLATFORMS, Platform

NOT_CHOSEN = "not-chosen"
"""The account of a lane that names none yet, so that `doctor` can open the lane and list the choices."""
_EVERYONE = "PUBLIC_TO_EVERYONE"


def _check_account(value: object) -> str:
    if type(value) not in (str, int) or not str(value).strip():
        raise ValueError("should name the account; leave it out, and `sheetcast doctor` lists them")
    return str(value).strip()


def _check_platform(value: object) -> str:
    name = str(value).strip().casefold()
    if name == "twitter":
        return "x"
    if name not in PLATFORMS:
        raise ValueError(f"should be one of: {', '.join(PLATFORMS)}")
    return name


AccountName = Annotated[
    str, BeforeValidator(_check_account), Field(description="`sheetcast doctor` lists the accounts")
]
PlatformName = Annotated[str, BeforeValidator(_check_platform), Field(description=f"one of {', '.join(PLATFORMS)}")]


class SocialSettings(LaneSettings):
    """The settings of a lane to one account on one platform. Each service fills in the class variables."""

    staged = False

    service: ClassVar[str]
    """The service's name, as messages give it."""
    account_key: ClassVar[str]
    """The setting that names the account."""
    ai_labels: ClassVar[Mapping[str, str]]
    """The field for the AI label, by platform, where the service has one."""
    privacy_field: ClassVar[str] = "privacy_level"
    """The field that says who may see a post on TikTok."""
    reserved: ClassVar[Collection[str]]
    """The fields that `options` may not have, since they change what goes out, where or when, or publish nothing."""

    platform: PlatformName
    privacy: Literal["public", "unlisted", "private"] = Field(
        description='"public"; on TikTok or YouTube, "private"; or on YouTube, "unlisted"'
    )
    key_env: KeyVariable
    url: ServiceUrl
    synthetic_media: bool = False
    allow_unlabelled: bool = False
    options: dict[str, JsonValue] = Field(default_factory=dict)
    timeout: PositiveDuration = timedelta(minutes=5)

    @model_validator(mode="after")
    def _can_be_honoured(self) -> Self:
        require_safe_for_a_key(self.url)
        if self.privacy not in self.limits.privacies:
            raise ValueError(f'{self.limits.name} has no {self.privacy} posts, so `privacy` should be "public"')
        if self.synthetic_media and not self._takes_synthetic_media:
            raise ValueError(f"{self._why_no_label}. Remove `synthetic_media`, or set `allow_unlabelled = true`")
        if taken := [name for name in self.options if name in self.reserved]:
            raise ValueError(f"`options` can't have {', '.join(taken)}: that is sheetcast's to decide")
        return self

    @classmethod
    def stand_ins(cls, table: Mapping[str, Any]) -> Mapping[str, str]:
        return {} if table.get(cls.account_key) else {cls.account_key: NOT_CHOSEN}

    @property
    def cells(self) -> Collection[Column]:
        return (*TEXT, Column.PRIVACY, Column.SYNTHETIC_MEDIA)

    @property
    def limits(self) -> Platform:
        """The platform's limits, together with any that the service adds."""
        return PLATFORMS[self.platform]

    @abstractmethod
    def authorization(self, key: str) -> Mapping[str, str]:
        """Return the header that carries the key."""

    def secret_variables(self) -> Collection[str]:
        return (self.key_env,)

    def rules(self, name: str) -> LaneRules:
        return replace(super().rules(name), owns_link=self.limits.is_post)

    def fit(self, content: Content, media: Media | None) -> Post | Objection:
        if self._is_synthetic(content) and not self._takes_synthetic_media:
            advice = "Leave this lane out of the row's lanes, or have `allow_unlabelled = true` set for it."
            return Objection(Column.SYNTHETIC_MEDIA, f"asks for an AI label, and {self._why_no_label}. {advice}")
        limits, post = self.limits, self.as_post(content)
        problem = wrong_kind(media, ["video"]) or wrong_privacy(content.privacy, limits.privacies)
        if isinstance(post, Objection):
            return problem or post
        return problem or limits.title_problem(post.title) or limits.media_problem(media) or post

    def as_post(self, content: Content) -> Post | Objection:
        """Return the row's words as the platform takes them, or why it would refuse them."""
        text = self.limits.text_of(content)
        privacy, is_synthetic = content.privacy or self.privacy, self._is_synthetic(content)
        post = Post(content.title, text, privacy=privacy, synthetic_media=is_synthetic)
        return self.limits.text_problem(text, content) or post

    def fields(self, post: Post, defaults: Mapping[str, Any]) -> dict[str, Any]:
        """Return a post's further fields. `options` may narrow who sees a public row, but never undo a row's wish."""
        fields = {**defaults, **self.options}
        if self.platform == "tiktok":
            fields[self.privacy_field] = self._tiktok_audience(post.privacy)
        if post.synthetic_media and self.platform in self.ai_labels:
            fields[self.ai_labels[self.platform]] = True
        return fields

    def audience(self, privacy: str) -> str:
        # A TikTok post that only friends or followers can see is neither private nor public.
        usual = super().audience(privacy)
        return "unlisted" if usual == "public" and self.limits_audience(usual) else usual

    def limits_audience(self, privacy: str) -> bool:
        """Tell whether a post with this privacy is meant for fewer people than everyone."""
        return self.platform == "tiktok" and self._tiktok_audience(privacy) != _EVERYONE

    def _is_synthetic(self, content: Content) -> bool:
        return self.synthetic_media if content.synthetic_media is None else content.synthetic_media

    def _tiktok_audience(self, privacy: str) -> JsonValue:
        if privacy == "public":
            return self.options.get(self.privacy_field, _EVERYONE)
        return "SELF_ONLY"

    @property
    def _takes_synthetic_media(self) -> bool:
        return self.allow_unlabelled or self.platform in self.ai_labels

    @property
    def _why_no_label(self) -> str:
        return f"{self.service} can set no AI label on {self.limits.name}"
