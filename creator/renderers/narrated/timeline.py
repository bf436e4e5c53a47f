"""What is heard and seen when. Scenes last whole frames, so sound and picture never drift apart."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

FPS = 30
SAMPLE_RATE = 48_000
SAMPLES_PER_FRAME = SAMPLE_RATE // FPS
_PAUSE_SECONDS, _CLOSING_SECONDS = 0.2, 0.7

Size = tuple[int, int]


class TimedWord(NamedTuple):
    text: str
    """With the space that follows it, if there is one."""
    start: float
    end: float


@dataclass(frozen=True)
class Speech:
    file: Path
    seconds: float
    words: list[TimedWord]


@dataclass(frozen=True)
class Shot:
    """One scene, in its place in the video."""

    picture: Path
    speech: Path
    frames: int
    words: list[TimedWord]
    """Timed from the start of the video."""


def lay_out(speeches: Sequence[Speech], pictures: Sequence[Path]) -> Iterator[Shot]:
    start = 0
    for number, (speech, picture) in enumerate(zip(speeches, pictures, strict=True), 1):
        rest = _CLOSING_SECONDS if number == len(speeches) else _PAUSE_SECONDS
        frames, offset = math.ceil((speech.seconds + rest) * FPS), start / FPS
        words = [TimedWord(word.text, word.start + offset, word.end + offset) for word in speech.words]
        yield Shot(picture, speech.file, frames, words)
        start += frames
