"""The sources of pictures, by `kind`. A scene for which a service has nothing gets a drawn background."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from core.clock import Clock
from creator.pipeline import Job, Step, StepResult
from creator.renderers.narrated.backgrounds import background
from creator.renderers.narrated.folders import choose_pictures, own_pictures
from creator.renderers.narrated.painter import Painter
from creator.renderers.narrated.pexels import Credit, Pexels
from creator.renderers.narrated.script import Scene
from creator.renderers.narrated.service import NarrationService
from creator.renderers.narrated.settings import VideoSettings
from creator.renderers.narrated.stages import Stages
from creator.renderers.narrated.timeline import Size, Speech

Found = tuple[list[Path], list[Credit]]


class Pictures(Protocol):
    def find(self, job: Job, scenes: Sequence[Scene], speeches: Sequence[Speech], stages: Stages) -> Found:
        """A picture or a clip for each scene, and those who must be credited."""

    def check(self) -> str:
        """Pays for nothing."""


def open_pictures(video: VideoSettings, clock: Clock) -> Pictures:
    settings = video.pictures
    if settings.path:
        return _Own(settings.path)
    if settings.kind == "plain":
        return _Plain(video.size)
    return (_Stock if settings.kind == "pexels" else _Painted)(NarrationService(settings, clock), video.size)


class _Plain:
    def __init__(self, size: Size) -> None:
        self._size = size

    def find(self, job: Job, scenes: Sequence[Scene], speeches: Sequence[Speech], stages: Stages) -> Found:
        return stages.each("Drawing", lambda number: _drawn(job, number, self._size), range(len(scenes))), []

    def check(self) -> str:
        return "drawn backgrounds"


class _Own:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, job: Job, scenes: Sequence[Scene], speeches: Sequence[Speech], stages: Stages) -> Found:
        return choose_pictures(self._folder, scenes, job.content.topic), []

    def check(self) -> str:
        return f"{len(own_pictures(self._folder)):,} files"


class _Painted:
    def __init__(self, service: NarrationService, size: Size) -> None:
        self._service, self._size, self._painter = service, size, Painter(service, size)

    def find(self, job: Job, scenes: Sequence[Scene], speeches: Sequence[Speech], stages: Stages) -> Found:
        def picture(number: int) -> Path:
            request = self._painter.request(scenes[number], job.content.topic)

            def paint(step: Step) -> StepResult:
                file = self._painter.paint(request, step.folder)
                return StepResult(file=file, used="1 picture" if file else "")

            return job.step("picture", request, paint).file or _drawn(job, number, self._size)

        return stages.each("Painting", picture, range(len(scenes)), at_once=4), []

    def check(self) -> str:
        return self._service.check_model()


class _Stock:
    def __init__(self, service: NarrationService, size: Size) -> None:
        self._size, self._pexels = size, Pexels(service, size)

    def find(self, job: Job, scenes: Sequence[Scene], speeches: Sequence[Speech], stages: Stages) -> Found:
        credits: list[Credit] = []
        asked = Counter[str]()

        def picture(number: int) -> Path:
            queries = list(dict.fromkeys(filter(None, (scenes[number].show, job.content.topic))))
            asked[queries[0]] += 1

            def fetch(step: Step) -> StepResult:
                found = self._pexels.find(queries, speeches[number].seconds, credits, step.folder)
                return StepResult(found[1], found[0], "1 file from Pexels") if found else StepResult()

            kept = job.step("picture", [queries, asked[queries[0]], self._size], fetch)
            credits.extend([Credit(*kept.data)] if kept.data else [])
            return kept.file or _drawn(job, number, self._size)

        # One at a time, so that each scene knows what the earlier ones took.
        return stages.each("Finding pictures", picture, range(len(scenes))), credits

    def check(self) -> str:
        return self._pexels.check()


def _drawn(job: Job, scene: int, size: Size) -> Path:
    file = job.output.parent / f"background-{scene}.png"
    background(size, job.content.topic, scene).save(file, compress_level=1)
    return file
