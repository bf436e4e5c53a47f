"""Makes a video of the row's title and description, with no account and no system program."""

from typing import Literal

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import MadeFrom
from core.remote.deadline import Deadline
from creator.renderers.base import CreatorSettings, Job, Output, Renderer
from creator.renderers.text import FontFile


class CardsSettings(CreatorSettings):
    renderer: Literal["cards"]
    font: FontFile | None = None

    def open(self, context: AdapterContext) -> Renderer:
        return CardsRenderer(self, context)

    def made_from(self) -> MadeFrom:
        return MadeFrom((Column.TOPIC, Column.TITLE, Column.DESCRIPTION))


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
