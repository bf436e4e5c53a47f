"""The fetching of finished media that a row names in its `file` cell, which takes the place of a render."""

from typing import Literal

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import MadeFrom
from core.model.failures import Invalid
from creator.renderers.base import ChecksRowFirst, CreatorSettings, Job, Output, Renderer


class FileSettings(CreatorSettings):
    renderer: Literal["file"]

    def open(self, context: AdapterContext) -> Renderer:
        return _NoRenderer()

    def made_from(self) -> MadeFrom:
        return MadeFrom((Column.FILE,))


class _NoRenderer:
    def render(self, job: Job) -> Output:
        raise Invalid("is blank. Give a file in the inbox, a Drive link or an https:// link.", cell=Column.FILE)


class FileRenderer:
    """A renderer that fetches the `file` cell, and hands rows without one to `otherwise`."""

    def __init__(self, settings: CreatorSettings, context: AdapterContext, otherwise: Renderer) -> None:
        self._settings = settings
        self._context = context
        self._otherwise = otherwise

    def check_row(self, job: Job) -> None:
        if not job.content.file and isinstance(self._otherwise, ChecksRowFirst):
            self._otherwise.check_row(job)

    def render(self, job: Job) -> Output:
        cell = job.content.file.strip()
        if not cell:
            return self._otherwise.render(job)
        if problem := self._context.fetcher.problem(cell):
            raise Invalid(f"{problem}. Correct it.", cell=Column.FILE)
        try:
            with self._settings.deadline(self._context.clock) as deadline:
                progress = deadline.watching(job.progress)
                return Output(self._context.fetcher.fetch(cell, job.output.parent, progress=progress))
        except Invalid as error:
            raise Invalid(f"gives no video that can be used. {error}", cell=Column.FILE) from error
