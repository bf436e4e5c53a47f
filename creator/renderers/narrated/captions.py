"""Where captions stand in the frame, and which word is marked in each frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from PIL import Image

from creator.renderers.narrated.lettering import Lettering
from creator.renderers.narrated.phrases import phrases
from creator.renderers.narrated.timeline import FPS, Shot, Size

LETTERS_AT_ONCE = 20
_LINGER_SECONDS = 0.6


@dataclass(frozen=True)
class Band:
    """The part of the frame that captions keep to. Every measure is even, as 4:2:0 needs."""

    left: int
    top: int
    size: Size
    font_size: int


def caption_band(size: Size) -> Band:
    width, height = size
    # The apps' own buttons and text cover the lowest quarter of a tall frame, and 15% at its right.
    side, bottom, font_size = (0.15, 0.75, 0.11 * width) if height > width else (0.08, 0.9, 0.098 * height)
    left, tall = _even(side * width + 2), _even((2.9 if height > width else 1.75) * font_size)
    return Band(left, _even(bottom * height) - tall, (width - 2 * left, tall), round(font_size))


def captions(shots: Sequence[Shot], band: Band, font: Path) -> Iterator[tuple[Image.Image, int]]:
    """Each picture of the band, and for how many frames it stays. Together they last as long as the shots."""
    blank, at, end = Image.new("RGBA", band.size), 0, 0
    for shot in shots:
        end += shot.frames
        runs = list(phrases(shot.words, LETTERS_AT_ONCE))
        starts = [round(run[0].start * FPS) for run in runs]
        for run, following in zip(runs, [*starts[1:], end], strict=False):
            lettering = Lettering([word.text for word in run], font, band.font_size, band.size)
            gone = min(following, end, round((run[-1].end + _LINGER_SECONDS) * FPS))
            changes = [at, *(min(gone, round(word.start * FPS)) for word in run[1:]), gone]
            for marked, (_, until) in enumerate(pairwise(changes)):
                if until > at:
                    yield lettering.picture(marked), until - at
                    at = until
            if (until := min(following, end)) > at:
                yield blank, until - at
                at = until
        if end > at:
            yield blank, end - at
            at = end


def _even(measure: float) -> int:
    return 2 * int(measure / 2)
