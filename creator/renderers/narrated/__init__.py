"""The `narrated` renderer, which makes a spoken video with pictures, captions and music.

Start at renderer.py, which runs the parts in order: the script, the speech, the pictures and the assembly.
"""

from collections.abc import Collection, Iterator
from typing import Any, Literal, Self

from pydantic import model_validator

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import Content, MadeFrom
from creator.renderers.base import CreatorSettings, FontFile, Job, KeyedService, Output, Renderer, RendererCheck
from creator.renderers.http.templates import cells_named, names_in, require_written
from creator.renderers.narrated.settings import (
    SCRIPT_HEADER,
    VOICE_HEADER,
    GeneratedPicturesSettings,
    VideoSettings,
    cell_under,
)


class NarratedSettings(CreatorSettings):
    renderer: Literal["narrated"]
    font: FontFile | None = None
    narrated: VideoSettings

    @model_validator(mode="after")
    def _check_written_words(self) -> Self:
        require_written(self._picture_templates, self.write)
        return self

    @property
    def video(self) -> VideoSettings:
        """`[creator.narrated]`, with `[creator.writer]` if it has no writer of its own."""
        return self.narrated.model_copy(update={"writer": self.narrated.writer or self.writer})

    @property
    def _picture_templates(self) -> list[Any]:
        pictures = self.narrated.pictures
        return pictures.templates if isinstance(pictures, GeneratedPicturesSettings) else []

    def open(self, context: AdapterContext) -> Renderer:
        return _LoadedOnFirstRender(self, context)

    def made_from(self) -> MadeFrom:
        named = cells_named(self._picture_templates)
        headers = (SCRIPT_HEADER, VOICE_HEADER, *(named.headers or ()))
        return MadeFrom((*named.columns, Column.LANGUAGE), headers, script_header=SCRIPT_HEADER)

    def objection(self, content: Content, context: AdapterContext) -> str:
        from creator.renderers.narrated.objections import RowCheck

        return RowCheck(content, self.video, context.folder, context.fetcher).objection()

    def takes_feedback(self, content: Content) -> bool:
        return self._writes_a_script(content) or "feedback" in names_in(self._picture_templates)

    def written_cells(self, content: Content) -> Collection[str]:
        return {*self.write, Column.TITLE} if self._writes_a_script(content) else self.write.keys()

    def _writes_a_script(self, content: Content) -> bool:
        return bool(self.narrated.writer or self.writer) and not (content.file or cell_under(SCRIPT_HEADER, content))

    def services(self) -> dict[str, KeyedService]:
        services = super().services()
        if self.narrated.writer:
            services["narrated.writer"] = self.narrated.writer
        return {**services, "narrated.voice": self.narrated.voice, "narrated.pictures": self.narrated.pictures}

    def checks(self, context: AdapterContext) -> Iterator[RendererCheck]:
        from creator.renderers.narrated.renderer import NarratedRenderer

        return NarratedRenderer(self.video, self.font, context).checks()


class _LoadedOnFirstRender:
    """A stand-in for the renderer, so that a pass that finds nothing to do loads neither PyAV nor Pillow."""

    def __init__(self, settings: NarratedSettings, context: AdapterContext) -> None:
        self._settings = settings
        self._context = context

    def check_row(self, job: Job) -> None:
        from creator.renderers.narrated.renderer import NarratedRenderer

        renderer = NarratedRenderer(self._settings.video, self._settings.font, self._context)
        with self._settings.deadline(self._context.clock) as deadline:
            renderer.check_row(job, deadline)

    def render(self, job: Job) -> Output:
        from creator.renderers.narrated.renderer import NarratedRenderer

        renderer = NarratedRenderer(self._settings.video, self._settings.font, self._context)
        with self._settings.deadline(self._context.clock) as deadline:
            return renderer.render(job, deadline)
