"""Cuts the writer's words down to what the row's lanes take, so that no editor has to."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from creator.renderers.base import Output
from creator.renderers.narrated.script import VideoScript

_WITHOUT_MARKUP = str.maketrans("<>", "‹›")


def with_words(output: Output, script: VideoScript, credits: Sequence[str], takes: Callable[[Output], bool]) -> Output:
    """`credits` has the forms that they may go out in, the fullest first. They come before the description."""
    tags = tuple(tag.translate(_WITHOUT_MARKUP) for tag in script.tags)
    choices: dict[str, list[Any]] = {
        "title": [*_shorter(script.title, r"[.:;!?]\s|\s[-–—|]\s", r"\s"), ""],
        "credits": [*credits] or [""],
        "description": [*_shorter(script.description, r"(?<=[.!?])\s"), ""],
        "tags": [script.tags, *(tags[:count] for count in range(len(tags), -1, -1))],
    }
    for name, values in choices.items():
        candidates = [replace(output, **{name: value}) for value in values]
        # If none is taken, one of the row's own cells is at fault, and its note will say which.
        output = next(filter(takes, candidates), candidates[0])
    return output


def _shorter(text: str, *breaks: str) -> Iterator[str]:
    """The text, and then ever less of it, cut at the first kind of break if that will do."""
    yield text
    yield (text := text.translate(_WITHOUT_MARKUP))
    for pattern in breaks:
        yield from (text[: found.start()].rstrip(" ,") for found in reversed(list(re.finditer(pattern, text))))
