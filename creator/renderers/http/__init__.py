"""The `http` renderer, which drives a render service from the settings alone."""

from collections.abc import Iterator
from typing import Literal

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import Content, MadeFrom
from creator.renderers.base import CreatorSettings, Renderer, RendererCheck
from creator.renderers.http.settings import JobServiceSettings
from creator.renderers.http.templates import names_in


class HttpSettings(CreatorSettings):
    renderer: Literal["http"]
    http: JobServiceSettings

    def open(self, context: AdapterContext) -> Renderer:
        from creator.renderers.http.renderer import HttpRenderer

        return HttpRenderer(self.http, self, context)

    def made_from(self) -> MadeFrom:
        names = self._names_in_templates()
        # A blank title is the topic, so the topic counts whether or not a template names it.
        columns = (column for column in (Column.TITLE, Column.DESCRIPTION, Column.TAGS) if column in names)
        headers = (name.removeprefix("fields.").strip() for name in names if name.startswith("fields."))
        return MadeFrom((Column.TOPIC, *columns), tuple(headers))

    def takes_feedback(self, content: Content) -> bool:
        return "feedback" in self._names_in_templates()

    def secret_names(self) -> frozenset[str]:
        return super().secret_names() | {self.http.key_env}

    def checks(self, context: AdapterContext) -> Iterator[RendererCheck]:
        yield "renderer", self._check_key

    def _check_key(self) -> str:
        if not self.http.key:
            return f"http, at {self.http.url}"
        self.http.key.read(self.http.host)
        return f"http, at {self.http.url}, and its key is set"

    def _names_in_templates(self) -> list[str]:
        return names_in([self.http.start, self.http.body])
