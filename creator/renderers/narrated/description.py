"""The words that go out with the video: the writer's, the chapters and the credits, cut to what the lanes take."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from creator.renderers.base import Output
from creator.renderers.narrated.phrases import first_sentence
from creator.renderers.narrated.script import VideoScript
from creator.renderers.narrated.timeline import FPS, Shot

# YouTube shows chapters only if there are this many, the first at 0:00, and none is shorter than this.
_FEWEST_CHAPTERS = 3
_SHORTEST_CHAPTER_SECONDS = 10
_LONGEST_NAMES = (100, 40, 20)
_WITHOUT_ANGLE_BRACKETS = str.maketrans("<>", "‹›")
_BETWEEN_PARTS_OF_TITLE = r"[.:;!?]\s|\s[-–—|]\s"
_BETWEEN_WORDS = r"\s"
_BETWEEN_SENTENCES = r"(?<=[.!?])\s"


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
            chapters.append(_Chapter(start, name.translate(_WITHOUT_ANGLE_BRACKETS)))
    return chapters


def _clock_time(seconds: int) -> str:
    minutes, second = divmod(seconds, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def _shortened(name: str, longest: int) -> str:
    return textwrap.shorten(name, longest, placeholder="") or name[:longest]


def with_words_that_fit(
    output: Output,
    script: VideoScript,
    credits: Sequence[str],
    chapters: Sequence[str],
    lanes_take: Callable[[Output], bool],
) -> Output:
    """Add the writer's title, description and tags, cut down to what the row's lanes take so that no editor has to.

    `credits` and `chapters` have the forms that each may go out in, the fullest first. Credits get their room before
    the description, and chapters after it.
    """
    plain_tags = tuple(tag.translate(_WITHOUT_ANGLE_BRACKETS) for tag in script.tags)
    ever_fewer_tags = [plain_tags[:count] for count in range(len(plain_tags), -1, -1)]
    choices: dict[str, list[Any]] = {
        "title": [*_ever_shorter(script.title, _BETWEEN_PARTS_OF_TITLE, _BETWEEN_WORDS), ""],
        "credits": list(credits) or [""],
        "description": [*_ever_shorter(script.description, _BETWEEN_SENTENCES), ""],
        "chapters": [tuple(chapters[fullest:]) for fullest in range(len(chapters) + 1)],
        "tags": [script.tags, *ever_fewer_tags],
    }
    for name, values in choices.items():
        candidates = [replace(output, **{name: value}) for value in values]
        # If none is taken, one of the row's own cells is at fault, and its note will say which.
        output = next(filter(lanes_take, candidates), candidates[0])
    return output


def _ever_shorter(text: str, *break_patterns: str) -> Iterator[str]:
    """Yield the text, then the same without angle brackets, then ever less of that for each kind of break in turn."""
    yield text
    plain = text.translate(_WITHOUT_ANGLE_BRACKETS)
    yield plain
    for pattern in break_patterns:
        for found in reversed(list(re.finditer(pattern, plain))):
            yield plain[: found.start()].rstrip(" ,")
