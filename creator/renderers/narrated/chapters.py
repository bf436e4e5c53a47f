"""The chapters that follow a wide video's description."""

import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from creator.renderers.narrated.phrases import first_sentence
from creator.renderers.narrated.timeline import FPS, Shot
from creator.writer.fitting import WITHOUT_ANGLE_BRACKETS

# YouTube shows chapters only if there are this many, the first at 0:00, and none is shorter than this.
_FEWEST_CHAPTERS = 3
_SHORTEST_CHAPTER_SECONDS = 10
_LONGEST_NAMES = (100, 40, 20)


class _Chapter(NamedTuple):
    second: int
    name: str


def chapter_texts(shots: Sequence[Shot]) -> list[str]:
    """Return the forms that the chapters may go out in, the fullest first, or none if YouTube would show none."""
    chapters = _chapters(shots)
    if len(chapters) < _FEWEST_CHAPTERS:
        return []
    return [
        "\n".join(f"{_clock_time(second)} {_shortened(name, longest)}" for second, name in chapters)
        for longest in _LONGEST_NAMES
    ]


def _chapters(shots: Sequence[Shot]) -> list[_Chapter]:
    """Return a chapter for each headline. One that is too short joins the chapter before, or else the next."""
    chapters: list[_Chapter] = []
    frames_before = 0
    for headline, group in groupby(shots, key=lambda shot: shot.headline):
        part = list(group)
        start = frames_before // FPS if chapters else 0
        frames_before += sum(shot.frames for shot in part)
        name = headline if headline or chapters else "".join(word.text for word in first_sentence(part)).strip()
        if name and frames_before // FPS - start >= _SHORTEST_CHAPTER_SECONDS:
            chapters.append(_Chapter(start, name.translate(WITHOUT_ANGLE_BRACKETS)))
    return chapters


def _clock_time(seconds: int) -> str:
    minutes, second = divmod(seconds, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def _shortened(name: str, longest: int) -> str:
    return textwrap.shorten(name, longest, placeholder="") or name[:longest]
