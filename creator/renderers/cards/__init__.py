"""The `cards` renderer, which makes a video of the row's title and description with no account or other program."""

from typing import Literal

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import MadeFrom
from creator.renderers.base import CreatorSettings, FontFile, Job, Output, Renderer


class CardsSettings(CreatorSettings):
    renderer: Literal["cards"]
    font: FontFile | None = None

    def open(self, context: AdapterContext) -> Renderer:
        return CardsRenderer(self, context)

    def made_from(self) -> MadeFrom:
        return MadeFrom((Column.TOPIC, Column.TITLE, Column.DESCRIPTION))


class CardsRenderer:
    def __init__(self, settings: CardsSettings, context: AdapterContext) -> None:
        self._settings = settings
        self._context = context

    def render(self, job: Job) -> Output:
        # Importing these here keeps PyAV and Pillow out of a pass that finds nothing to do.
        from creator.renderers.cards.design import design
        from creator.renderers.cards.video import encode

        progress = self._settings.deadline(self._context.clock).watching(job.progress)
        deck = design(job.content.title or job.content.topic, job.content.description, self._settings.font)
        encode(deck, job.output, progress)
        return Output(job.output)
