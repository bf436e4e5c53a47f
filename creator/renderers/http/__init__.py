"""The `http` renderer, which drives render services from the settings alone."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

from core.adapters import AdapterContext
from core.model.content import Content, MadeFrom
from creator.renderers.base import CreatorSettings, KeyedService, Renderer, RendererCheck
from creator.renderers.http.chain import ChainSettings
from creator.renderers.http.settings import JobServiceSettings
from creator.renderers.http.templates import cells_named, names_in, require_written


class HttpSettings(CreatorSettings):
    renderer: Literal["http"]
    http: JobServiceSettings | ChainSettings

    @field_validator("http", mode="plain")
    @classmethod
    def _read_one_job_or_a_chain(cls, table: Any, info: ValidationInfo) -> JobServiceSettings | ChainSettings:
        model = ChainSettings if isinstance(table, dict) and "steps" in table else JobServiceSettings
        return model.model_validate(table, context=info.context)

    @model_validator(mode="after")
    def _check_written_words(self) -> Self:
        require_written(self.http.templates, self.write)
        return self

    def open(self, context: AdapterContext) -> Renderer:
        from creator.renderers.http.renderer import ChainRenderer, HttpRenderer

        if isinstance(self.http, ChainSettings):
            return ChainRenderer(self.http, self, context)
        return HttpRenderer(self.http, self, context)

    def made_from(self) -> MadeFrom:
        return cells_named(self.http.templates)

    def takes_feedback(self, content: Content) -> bool:
        return "feedback" in names_in(self.http.templates)

    def services(self) -> dict[str, KeyedService]:
        if isinstance(self.http, ChainSettings):
            return {**super().services(), **{f"http.steps.{name}": step for name, step in self.http.steps.items()}}
        return {**super().services(), "http": self.http}

    def checks(self, context: AdapterContext) -> Iterator[RendererCheck]:
        if isinstance(self.http, ChainSettings):
            yield from ((f"step {name}", step.check) for name, step in self.http.steps.items())
        else:
            yield "renderer", self.http.check
