"""What is said and shown, scene by scene, and the words that go out with the video."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from core.model.failures import Invalid
from creator.renderers.base import Output
from creator.renderers.narrated.phrases import ends_clause, ends_sentence
from creator.renderers.narrated.timing import written_words
from creator.renderers.text.layout import breadth

LONGEST_SCRIPT = 20_000
"""This many characters are over twenty minutes of speech."""
# How many letters a scene must have before it ends at each kind of place. A voice speaks about 15 a second.
_LETTERS_TO_END_AT_SENTENCE = 40
_LETTERS_TO_END_AT_CLAUSE = 140
_LETTERS_TO_END_ANYWHERE = 300
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?=\w)([^*\n]+)\1")
_WITHOUT_ANGLE_BRACKETS = str.maketrans("<>", "‹›")
_BETWEEN_PARTS_OF_TITLE = r"[.:;!?]\s|\s[-–—|]\s"
_BETWEEN_WORDS = r"\s"
_BETWEEN_SENTENCES = r"(?<=[.!?])\s"


class Scene(NamedTuple):
    say: str
    show: str = ""
    """What the picture should show. It is blank in a row's own script."""


@dataclass(frozen=True)
class VideoScript:
    scenes: list[Scene]
    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()


def from_cell(text: str) -> VideoScript:
    """Cut a `script` cell into scenes. One ends with its line, or with a sentence once it is long enough."""
    if len(text) > LONGEST_SCRIPT:
        raise Invalid(f"The script cell has {len(text):,} characters. Shorten it to {LONGEST_SCRIPT:,}.")
    return VideoScript([Scene(say) for line in text.splitlines() for say in _cut_into_scenes(line)])


def without_emphasis(text: str) -> str:
    """Remove the asterisks of *emphasis*, which a voice would read aloud."""
    return _EMPHASIS.sub(r"\2", text)


def has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _cut_into_scenes(line: str) -> Iterator[str]:
    scene = ""
    for word in written_words(line):
        scene += word
        if breadth(scene) >= _letters_to_end_at(word):
            yield scene.strip()
            scene = ""
    if scene:
        yield scene.strip()


def _letters_to_end_at(word: str) -> int:
    if ends_sentence(word):
        return _LETTERS_TO_END_AT_SENTENCE
    if ends_clause(word):
        return _LETTERS_TO_END_AT_CLAUSE
    return _LETTERS_TO_END_ANYWHERE


def with_words_that_fit(
    output: Output, script: VideoScript, credits: Sequence[str], lanes_take: Callable[[Output], bool]
) -> Output:
    """Add the writer's title, description and tags, cut down to what the row's lanes take so that no editor has to.

    `credits` has the forms that they may go out in, the fullest first. They get their room before the description.
    """
    plain_tags = tuple(tag.translate(_WITHOUT_ANGLE_BRACKETS) for tag in script.tags)
    ever_fewer_tags = [plain_tags[:count] for count in range(len(plain_tags), -1, -1)]
    choices: dict[str, list[Any]] = {
        "title": [*_ever_shorter(script.title, _BETWEEN_PARTS_OF_TITLE, _BETWEEN_WORDS), ""],
        "credits": list(credits) or [""],
        "description": [*_ever_shorter(script.description, _BETWEEN_SENTENCES), ""],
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
