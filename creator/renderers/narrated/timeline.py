"""What is heard and seen when. Scenes last whole frames, so sound and picture never drift apart."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from creator.renderers.narrated.script import Scene

FPS = 30
SAMPLE_RATE = 48_000
SAMPLES_PER_FRAME = SAMPLE_RATE // FPS
_SECONDS_BETWEEN_SCENES = 0.2
_SECONDS_AFTER_LAST_SCENE = 0.7

Size = tuple[int, int]
"""A width and a height in pixels."""


class TimedWord(NamedTuple):
    """A word of the script, with the seconds at which it starts and ends."""

    text: str
    """The word, with the space that follows it if there is one."""
    start: float
    end: float


@dataclass(frozen=True)
class Speech:
    """One scene as the voice spoke it."""

    file: Path
    seconds: float
    words: list[TimedWord]
    """The words, timed from the start of the file."""


@dataclass(frozen=True)
class Shot:
    """One scene, in its place in the video."""

    picture: Path | None
    """The picture or clip. A scene without one is designed from its words."""
    speech: Path | None
    """The spoken words. A pause has none."""
    frames: int
    words: list[TimedWord]
    """The words, timed from the start of the video."""
    headline: str = ""


def lay_out(
    scenes: Sequence[Scene], speeches: Sequence[Speech | None], pictures: Sequence[Path | None]
) -> Iterator[Shot]:
    """Put the scenes one after another, each with a short rest after its speech."""
    first_frame = 0
    for number, (scene, speech, picture) in enumerate(zip(scenes, speeches, pictures, strict=True), 1):
        if speech:
            rest = _SECONDS_AFTER_LAST_SCENE if number == len(scenes) else _SECONDS_BETWEEN_SCENES
            offset = first_frame / FPS
            words = [TimedWord(word.text, word.start + offset, word.end + offset) for word in speech.words]
            shot = Shot(picture, speech.file, math.ceil((speech.seconds + rest) * FPS), words, scene.headline)
        else:
            shot = Shot(picture, None, math.ceil(scene.silence * FPS), [], scene.headline)
        yield shot
        first_frame += shot.frames


def orientation(size: Size) -> Literal["square", "portrait", "landscape"]:
    width, height = size
    if width == height:
        return "square"
    return "portrait" if width < height else "landscape"
