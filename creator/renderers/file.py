"""A row whose `file` cell names finished media needs no render."""

from typing import Literal

from core.model.failures import Invalid
from creator.renderers.base import CreatorSettings, Job, Output, Renderer
from creator.renderers.tools import Deadline, Tools


class FileSettings(CreatorSettings):
    renderer: Literal["file"]


class FileRenderer:
    """Fetches the `file` cell. Rows without one go to `otherwise`."""

    def __init__(self, settings: CreatorSettings, tools: Tools, otherwise: Renderer | None) -> None:
        self._settings, self._tools, self._otherwise = settings, tools, otherwise

    def render(self, job: Job) -> Output:
        cell = job.content.file.strip()
        if not cell:
            if self._otherwise is None:
                raise Invalid("`file` is empty. Fill in a file from the inbox, a Drive link or an https:// link.")
            return self._otherwise.render(job)
        if problem := self._tools.fetcher.problem(cell):
            raise Invalid(f"`file` {problem}.")
        progress = Deadline(self._tools.clock, self._settings.timeout).watching(job.progress)
        try:
            return Output(self._tools.fetcher.fetch(cell, job.output.parent, progress=progress))
        except Invalid as error:
            raise Invalid(f"`file` can't be used. {error}") from error
