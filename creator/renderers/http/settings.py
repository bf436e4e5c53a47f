"""The `[creator.http]` table: how to drive one render service."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, ValidationInfo, field_validator, model_validator

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import Content, MadeFrom
from core.model.failures import NeedsPerson
from core.remote.service_settings import KeyVariable, ServiceUrl, require_safe_for_a_key
from core.settings import PositiveDuration, Section
from creator.renderers.base import CreatorSettings, Renderer
from creator.renderers.http.presets import with_preset
from creator.renderers.http.templates import ROW_NAMES, names_in, require_known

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
    def needs_key(self) -> bool:
        return any("${key}" in value for value in self.headers.values())

    def key(self) -> str:
        key = os.environ.get(self.key_env, "").strip() if self.needs_key else ""
        if self.needs_key and not re.fullmatch(r"[ -~]+", key):
            host = urlsplit(self.url).hostname
            raise NeedsPerson(f"Set the environment variable {self.key_env} to the key for {host}.")
        return key

    @model_validator(mode="before")
    @classmethod
    def _preset(cls, table: Any) -> Any:
        return with_preset(table) if isinstance(table, Mapping) else table

    @field_validator(*_PLACEHOLDERS)
    @classmethod
    def _placeholders(cls, template: Any, info: ValidationInfo) -> Any:
        require_known(template, _PLACEHOLDERS[str(info.field_name)])
        return template

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if "${id}" not in self.poll:
            raise ValueError("`poll` should contain ${id}, where the job's id goes")
        if self.needs_key:
            require_safe_for_a_key(self.url)
        return self


class HttpSettings(CreatorSettings):
    renderer: Literal["http"]
    http: ServiceSettings

    def open(self, context: AdapterContext) -> Renderer:
        from creator.renderers.http.renderer import HttpRenderer

        return HttpRenderer(self, context)

    def made_from(self) -> MadeFrom:
        names = self._names_in_templates()
        # A blank title is the topic, so the topic counts whether or not a template names it.
        columns = (column for column in (Column.TITLE, Column.DESCRIPTION, Column.TAGS) if column in names)
        headers = (name.removeprefix("fields.").strip() for name in names if name.startswith("fields."))
        return MadeFrom((Column.TOPIC, *columns), tuple(headers))

    def takes_feedback(self, content: Content) -> bool:
        return "feedback" in self._names_in_templates()

    def secret_names(self) -> frozenset[str]:
        return frozenset({self.http.key_env})

    def checks(self, context: AdapterContext) -> Iterator[tuple[str, Callable[[], str]]]:
        yield "renderer", lambda: f"http, at {self.http.url}" + ", and its key is set" * bool(self.http.key())

    def _names_in_templates(self) -> list[str]:
        return names_in([self.http.start, self.http.body])
