"""The `[creator.http]` table: how to drive one render service."""

import ipaddress
import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, ValidationInfo, field_validator, model_validator

from core.settings import PositiveDuration, Section
from creator.renderers.base import CreatorSettings
from creator.renderers.presets import with_preset
from creator.renderers.templates import ROW_NAMES, require_known

_PLACEHOLDERS = {"headers": ("key",), "start": ROW_NAMES, "body": ROW_NAMES, "poll": ("id",), "result": ("id",)}


def _expression(text: str) -> str:
    import jmespath

    try:
        jmespath.compile(text)
    except jmespath.exceptions.JMESPathError as error:
        raise ValueError("should be a JMESPath expression, such as data.id or status == 'done'") from error
    return text


def _path(text: str) -> str:
    if not text.startswith("/"):
        raise ValueError('should be a path below `url`, starting with "/"')
    return text


Expression = Annotated[str, AfterValidator(_expression)]
ServicePath = Annotated[str, AfterValidator(_path)]


class ServiceSettings(Section):
    preset: str | None = None
    url: str
    key_env: str = "SHEETCAST_RENDER_KEY"
    headers: dict[str, str] = Field(default_factory=dict)
    start: ServicePath
    body: dict[str, JsonValue]
    id: Expression
    poll: ServicePath
    poll_every: PositiveDuration = timedelta(seconds=5)
    done: Expression
    failed: Expression
    error: Expression | None = None
    percent: Expression | None = None
    result: ServicePath | None = None
    file: Expression

    @property
    def needs_key(self) -> bool:
        return any("${key}" in value for value in self.headers.values())

    @model_validator(mode="before")
    @classmethod
    def _preset(cls, table: Any) -> Any:
        return with_preset(table) if isinstance(table, Mapping) else table

    @field_validator("url")
    @classmethod
    def _base(cls, url: str) -> str:
        if not re.fullmatch(r"https?://[^/\s@?#${}\\]+(/[^\s?#]*)?", url) or not urlsplit(url).hostname:
            raise ValueError(
                'should be the service\'s address with no password or query, such as "https://example.com"'
            )
        return url.rstrip("/")

    @field_validator("key_env")
    @classmethod
    def _variable(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("should be the name of an environment variable, in capitals, and not the key itself")
        return name

    @field_validator(*_PLACEHOLDERS)
    @classmethod
    def _placeholders(cls, template: Any, info: ValidationInfo) -> Any:
        require_known(template, _PLACEHOLDERS[str(info.field_name)])
        return template

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if "${id}" not in self.poll:
            raise ValueError("`poll` should contain ${id}, where the job's id goes")
        if self.needs_key and self.url.startswith("http://") and not _is_nearby(urlsplit(self.url).hostname or ""):
            raise ValueError("`url` should start with https://, or the key would cross the internet unencrypted")
        return self


class HttpSettings(CreatorSettings):
    renderer: Literal["http"]
    http: ServiceSettings


def _is_nearby(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".internal", ".localhost"))
