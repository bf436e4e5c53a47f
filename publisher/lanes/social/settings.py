"""The keys that these lanes share, and how a row becomes a post."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from core.model.columns import Column
from core.model.content import Content, Media
from core.model.lanes import LaneRules
from core.model.posted import TEXT
from core.model.problem import Problem
from core.remote.service_settings import KeyVariable, ServiceUrl, require_safe_for_a_key
from core.settings import PositiveDuration
from publisher.lanes.base import Post
from publisher.lanes.settings import LaneSettings, wrong_kind, wrong_privacy
from publisher.lanes.social.platforms import PLATFORMS, Platform, text_of

NOT_CHOSEN = "not-chosen"


def _account(value: object) -> str:
    if type(value) not in (str, int) or not str(value).strip():
        raise ValueError("should name the account; leave it out, and `sheetcast doctor` lists them")
    return str(value).strip()


def _platform(value: object) -> str:
    name = str(value).strip().casefold()
    if (name := "x" if name == "twitter" else name) not in PLATFORMS:
        raise ValueError(f"should be one of: {', '.join(PLATFORMS)}")
    return name


AccountName = Annotated[str, BeforeValidator(_account), Field(description="`sheetcast doctor` lists the accounts")]
PlatformName = Annotated[str, BeforeValidator(_platform), Field(description=f"one of {', '.join(PLATFORMS)}")]


class SocialSettings(LaneSettings):
    staged = False
    cells = (*TEXT, Column.PRIVACY, Column.SYNTHETIC_MEDIA)

    service: ClassVar[str]
    account_key: ClassVar[str]
    """The setting that names the account."""
    ai_labels: ClassVar[Mapping[str, str]]
    """The field for the AI label, by platform, where the service has one."""
    reserved: ClassVar[Collection[str]]
    """Fields that would change what goes out, where or when, or would publish nothing."""

    platform: PlatformName
    privacy: Literal["public", "private"] = Field(description='"public" or, on TikTok, "private"')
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
            raise ValueError(f'{self.limits.name} has no private posts, so `privacy` should be "public"')
        if self.synthetic_media and not self._may_carry_synthetic:
            raise ValueError(f"{self._no_label}. Remove `synthetic_media`, or set `allow_unlabelled = true`")
        if taken := [name for name in self.options if name in self.reserved]:
            raise ValueError(f"`options` can't have {', '.join(taken)}: that is sheetcast's to decide")
        return self

    @classmethod
    def stand_ins(cls, table: Mapping[str, Any]) -> Mapping[str, str]:
        return {} if table.get(cls.account_key) else {cls.account_key: NOT_CHOSEN}

    @property
    def limits(self) -> Platform:
        return PLATFORMS[self.platform]

    @abstractmethod
    def authorization(self, key: str) -> Mapping[str, str]:
        """The header that carries the key."""

    def secret_variables(self) -> Collection[str]:
        return (self.key_env,)

    def rules(self, name: str) -> LaneRules:
        return replace(super().rules(name), owns_link=self.limits.is_post)

    def fit(self, content: Content, media: Media | None) -> Post | Problem:
        limits, text = self.limits, text_of(content)
        is_synthetic = self.synthetic_media if content.synthetic_media is None else content.synthetic_media
        if is_synthetic and not self._may_carry_synthetic:
            advice = "Leave this lane out of the row's lanes, or have `allow_unlabelled = true` set for it."
            return Problem(Column.SYNTHETIC_MEDIA, f"asks for an AI label, and {self._no_label}. {advice}")
        return (
            wrong_kind(media, ["video"])
            or wrong_privacy(content.privacy, limits.privacies)
            or limits.text_problem(text, content)
            or limits.media_problem(media)
            or Post(content.title, text, privacy=content.privacy or self.privacy, synthetic_media=is_synthetic)
        )

    def fields(self, post: Post, defaults: Mapping[str, Any], privacy_field: str = "") -> dict[str, Any]:
        """`options` over the defaults. They can narrow who sees a public row, and never undo what a row asks for."""
        fields = {**defaults, **self.options}
        if self.platform == "tiktok":
            is_public = post.privacy == "public"
            fields[privacy_field] = fields.get(privacy_field, "PUBLIC_TO_EVERYONE") if is_public else "SELF_ONLY"
        if post.synthetic_media and self.platform in self.ai_labels:
            fields[self.ai_labels[self.platform]] = True
        return fields

    @property
    def _may_carry_synthetic(self) -> bool:
        return self.allow_unlabelled or self.platform in self.ai_labels

    @property
    def _no_label(self) -> str:
        return f"{self.service} can set no AI label on {self.limits.name}"
