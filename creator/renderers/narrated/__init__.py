"""The `narrated` renderer, which makes a spoken video with pictures, captions and music.

Start at renderer.py, which runs the parts in order: the script, the speech, the pictures and the assembly.
"""

from collections.abc import Iterator
from typing import Literal

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import Content, MadeFrom
from creator.renderers.base import CreatorSettings, FontFile, Job, Output, Renderer, RendererCheck
from creator.renderers.narrated.settings import SCRIPT_HEADER, VOICE_HEADER, VideoSettings, cell_under


class NarratedSettings(CreatorSettings):
    renderer: Literal["narrated"]
    font: FontFile | None = None
    narrated: VideoSettings

    def open(self, context: AdapterContext) -> Renderer:
        return _LoadedOnFirstRender(self, context)

    def made_from(self) -> MadeFrom:
        return MadeFrom((Column.TOPIC, Column.LANGUAGE), (SCRIPT_HEADER, VOICE_HEADER), script_header=SCRIPT_HEADER)

    def objection(self, content: Content, context: AdapterContext) -> str:
        from creator.renderers.narrated.objections import RowCheck

        return RowCheck(content, self.narrated, context.folder, context.fetcher).objection()

    def takes_feedback(self, content: Content) -> bool:
        return self.narrated.writer is not None and not cell_under(SCRIPT_HEADER, content)

    def secret_names(self) -> frozenset[str]:
        services = self.narrated.writer, self.narrated.voice, self.narrated.pictures
        return super().secret_names() | {service.key_env for service in services if service}

    def checks(self, context: AdapterContext) -> Iterator[RendererCheck]:
        from creator.renderers.narrated.renderer import NarratedRenderer

        return NarratedRenderer(self.narrated, self.font, context).checks()


class _LoadedOnFirstRender:
    """A stand-in for the renderer, so that a pass that finds nothing to do loads neither PyAV nor Pillow."""

    def __init__(self, settings: NarratedSettings, context: AdapterContext) -> None:
        self._settings = settings
        self._context = context

    def render(self, job: Job) -> Output:
        from creator.renderers.narrated.renderer import NarratedRenderer

        renderer = NarratedRenderer(self._settings.narrated, self._settings.font, self._context)
        with self._settings.deadline(self._context.clock) as deadline:
            return renderer.render(job, deadline)
