"""The `[creator.http]` table: how to drive one render service."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, ValidationInfo, field_validator, model_validator

from core.remote.service_settings import KeyVariable, ServiceKey, ServiceUrl, require_safe_for_a_key
from core.settings import PositiveDuration, Section
from creator.renderers.http.presets import with_preset
from creator.renderers.http.templates import ROW_NAMES, fill, require_known

_ALLOWED_PLACEHOLDERS = {"headers": ("key",), "start": ROW_NAMES, "body": ROW_NAMES, "poll": ("id",), "result": ("id",)}


def _check_expression(text: str) -> str:
    import jmespath

    try:
        jmespath.compile(text)
    except jmespath.exceptions.JMESPathError as error:
        raise ValueError("should be a JMESPath expression, such as data.id or status == 'done'") from error
    return text


def _check_path(text: str) -> str:
    if not text.startswith("/"):
        raise ValueError('should be a path below `url`, starting with "/"')
    return text


Expression = Annotated[str, AfterValidator(_check_expression)]
ServicePath = Annotated[str, AfterValidator(_check_path)]


class JobServiceSettings(Section):
    """A render service's address and calls. docs/renderers.md explains each key."""

    preset: str | None = None
    url: ServiceUrl
    key_env: KeyVariable = "SHEETCAST_RENDER_KEY"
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
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def key(self) -> ServiceKey | None:
        """The service's key, or None if no header asks for one."""
        if not any("${key}" in value for value in self.headers.values()):
            return None
        # The variable may hold a whole header, such as "Basic abc", so a space is allowed.
        return ServiceKey(self.key_env, lambda key: fill(self.headers, lambda name: key), pattern="[ -~]+")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, table: Any) -> Any:
        return with_preset(table) if isinstance(table, Mapping) else table

    @field_validator(*_ALLOWED_PLACEHOLDERS)
    @classmethod
    def _check_placeholders(cls, template: Any, info: ValidationInfo) -> Any:
        require_known(template, _ALLOWED_PLACEHOLDERS[str(info.field_name)])
        return template

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if "${id}" not in self.poll:
            raise ValueError("`poll` should contain ${id}, where the job's id goes")
        if self.key:
            require_safe_for_a_key(self.url)
        return self
