"""The sources of pictures, by `kind`. A scene for which there is none is designed from its words."""

import base64
import logging
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from core.adapters import AdapterContext
from core.model.failures import Invalid, Transient
from core.remote.deadline import Deadline
from creator.pipeline import Job, Step, StepResult
from creator.renderers.http.job import RemoteJob, connect
from creator.renderers.http.templates import row_value
from creator.renderers.narrated.folders import choose_pictures, own_pictures
from creator.renderers.narrated.footage import require_showable
from creator.renderers.narrated.pexels import Credit, Pexels
from creator.renderers.narrated.script import Scene
from creator.renderers.narrated.settings import GeneratedPicturesSettings, PicturesSettings, VideoSettings
from creator.renderers.narrated.stages import Stages
from creator.renderers.narrated.timeline import Size, Speech, orientation
from creator.service import ModelService, RefusedByService

log = logging.getLogger("sheetcast")
_PAINTED_SIZES = {"square": "1024x1024", "portrait": "1024x1536", "landscape": "1536x1024"}


class ScenePictures(NamedTuple):
    """A picture, a clip or nothing for each scene, and the people who must be credited for them."""

    files: Sequence[Path | None]
    credits: Sequence[Credit] = ()


class PictureSource(Protocol):
    def find(self, job: Job, scenes: Sequence[Scene], seconds: Sequence[float], stages: Stages) -> ScenePictures:
        """Find a picture for each of the scenes that need one. `seconds` has how long each picture will stay."""

    def check(self) -> str:
        """Say what was found, for `doctor`, and pay for nothing."""


def open_pictures(video: VideoSettings, context: AdapterContext) -> PictureSource:
    settings, clock = video.pictures, context.clock
    if isinstance(settings, GeneratedPicturesSettings):
        return _GeneratedPictures(settings, context)
    if settings.path:
        return _OwnPictures(settings.path)
    if settings.kind == "pexels":
        return _StockPictures(ModelService(settings, clock), video.size)
    if settings.kind == "openai":
        return _PaintedPictures(ModelService(settings, clock), video.size, settings.style)
    return _NoPictures()


def pictures_for_scenes(
    scenes: Sequence[Scene],
    speeches: Sequence[Speech | None],
    files: Mapping[str, Path],
    find: Callable[[Sequence[Scene], Sequence[float]], ScenePictures],
) -> ScenePictures:
    """Give every scene its picture: that of the scene before, the file that it names, or one from the source."""
    runs: list[list[tuple[Scene, float]]] = []
    for scene, speech in zip(scenes, speeches, strict=True):
        if not scene.keeps_picture:
            runs.append([])
        runs[-1].append((scene, speech.seconds if speech else scene.silence))
    # A run may begin with a pause, which says nothing of what to show.
    leads = [max((scene for scene, _ in run), key=lambda scene: bool(scene.say)) for run in runs]
    wanting = [number for number, lead in enumerate(leads) if not lead.file]
    found = find([leads[number] for number in wanting], [sum(time for _, time in runs[number]) for number in wanting])
    found_files = iter(found.files)
    of_scenes: list[Path | None] = []
    for lead, run in zip(leads, runs, strict=True):
        of_scenes += [files[lead.file] if lead.file else next(found_files)] * len(run)
    return ScenePictures(of_scenes, found.credits)


class _NoPictures:
    def find(self, job: Job, scenes: Sequence[Scene], seconds: Sequence[float], stages: Stages) -> ScenePictures:
        return ScenePictures([None] * len(scenes))

    def check(self) -> str:
        return "none: the words make the design"


class _OwnPictures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, job: Job, scenes: Sequence[Scene], seconds: Sequence[float], stages: Stages) -> ScenePictures:
        return ScenePictures(choose_pictures(self._folder, scenes, job.content.topic) if scenes else [])

    def check(self) -> str:
        return f"{len(own_pictures(self._folder)):,} files"


def _prompt_for(scene: Scene, topic: str, style: str) -> str:
    subject = scene.show or f"{topic}: {scene.say}"
    return f"{subject}\n\n{style}" if style else subject


class _GeneratedPictures:
    """Clips or stills from a render service, with one job for each scene."""

    def __init__(self, settings: GeneratedPicturesSettings, context: AdapterContext) -> None:
        self._settings = settings
        self._context = context

    def find(self, job: Job, scenes: Sequence[Scene], seconds: Sequence[float], stages: Stages) -> ScenePictures:
        picture = partial(self._generate, job, stages.deadline)
        return ScenePictures(stages.each("Generating pictures", picture, scenes, at_once=4))

    def check(self) -> str:
        return self._settings.check()

    def _generate(self, job: Job, deadline: Deadline, scene: Scene) -> Path | None:
        settings, context = self._settings, self._context
        show = _prompt_for(scene, job.content.topic, settings.style)
        request = settings.request(lambda name: show if name == "show" else row_value(job, name))

        def run(step: Step) -> StepResult:
            with connect(settings, PicturesSettings.table, context) as service:
                remote = RemoteJob(service, job, step, deadline, lambda: request)
                return StepResult(file=remote.file(context.max_bytes, require_showable), used=remote.used)

        return job.step("picture", [settings.url, *request], run).file


class _PaintedPictures:
    """Pictures from a server that is compatible with OpenAI's images."""

    def __init__(self, service: ModelService, size: Size, style: str) -> None:
        self._service = service
        self._style = style
        self._size = size

    def find(self, job: Job, scenes: Sequence[Scene], seconds: Sequence[float], stages: Stages) -> ScenePictures:
        def picture(number: int) -> Path | None:
            request = self._request(scenes[number], job.content.topic)
            painted = job.step("picture", request, lambda step: self._paint(request, step.folder))
            return painted.file

        return ScenePictures(stages.each("Painting", picture, range(len(scenes)), at_once=4))

    def check(self) -> str:
        return self._service.check_model()

    def _request(self, scene: Scene, topic: str) -> dict[str, str]:
        subject = _prompt_for(scene, topic, self._style)
        return {
            "model": self._service.settings.model or "",
            "prompt": f"{subject}\n\nOne striking picture of this, with its subject in the middle and no lettering.",
            "size": _PAINTED_SIZES[orientation(self._size)],
        }

    def _paint(self, request: dict[str, str], folder: Path) -> StepResult:
        """Have one picture painted. The result has no file if the service won't paint this subject."""
        try:
            reply = self._service.post("/images/generations", request)
        except RefusedByService as refused:
            if not re.search("moderation|safety|content_policy", refused.raw):
                raise
            log.warning("A scene gets no picture. %s", refused)
            return StepResult()
        try:
            painted = reply["data"][0]
            if painted.get("b64_json"):
                file = folder / "picture.png"
                file.write_bytes(base64.b64decode(painted["b64_json"]))
            else:
                file = self._service.download(painted["url"], folder)
            require_showable(file)
        except (LookupError, TypeError, AttributeError, ValueError, Invalid) as error:
            raise Transient(f"The answer of {self._service.host} holds no picture that can be used.") from error
        return StepResult(file=file, used="1 picture")


class _StockPictures:
    def __init__(self, service: ModelService, size: Size) -> None:
        self._size = size
        self._pexels = Pexels(service, size)

    def find(self, job: Job, scenes: Sequence[Scene], seconds: Sequence[float], stages: Stages) -> ScenePictures:
        credits: list[Credit] = []
        # Scenes with the same query get different pictures, so they must be different steps.
        times_asked = Counter[str]()

        def picture(number: int) -> Path | None:
            queries = [query for query in dict.fromkeys([scenes[number].show, job.content.topic]) if query]
            times_asked[queries[0]] += 1

            def fetch(step: Step) -> StepResult:
                found = self._pexels.find(queries, seconds[number], credits, step.folder)
                if not found:
                    return StepResult()
                file, credit = found
                return StepResult(credit, file, used="1 file from Pexels")

            fetched = job.step("picture", [queries, times_asked[queries[0]], self._size], fetch)
            if fetched.data:
                credits.append(Credit(*fetched.data))
            return fetched.file

        # They are fetched one at a time, so that each scene knows what the earlier ones took.
        files = stages.each("Finding pictures", picture, range(len(scenes)))
        return ScenePictures(files, credits)

    def check(self) -> str:
        return self._pexels.check()
