"""Makes a video of the row's title and description, with no account and no system program."""

from pathlib import Path
from typing import Literal

from pydantic import field_validator

from core.adapters import AdapterContext
from core.settings import LocalPath
from creator.renderers.base import CreatorSettings, Job, Output
from creator.renderers.deadline import Deadline


class CardsSettings(CreatorSettings):
    renderer: Literal["cards"]
    font: LocalPath | None = None

    @field_validator("font")
    @classmethod
    def _exists(cls, font: Path | None) -> Path | None:
        if font and not font.is_file():
            raise ValueError(f"should be the path of a .ttf, .otf or .ttc file, and there is none at {font}")
        return font


class CardsRenderer:
    def __init__(self, settings: CardsSettings, context: AdapterContext) -> None:
        self._settings, self._context = settings, context

    def render(self, job: Job) -> Output:
        from creator.renderers.cards.design import design
        from creator.renderers.cards.video import encode

        progress = Deadline(self._context.clock, self._settings.timeout).watching(job.progress)
        deck = design(job.content.title or job.content.topic, job.content.description, self._settings.font)
        encode(deck, job.output, progress)
        return Output(job.output)
