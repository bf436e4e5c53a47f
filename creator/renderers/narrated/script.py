"""What is said and shown, scene by scene, and the words that go out with the video."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from core.model.failures import Invalid
from creator.renderers.narrated.phrases import ends_clause, ends_sentence
from creator.renderers.narrated.timing import written_words
from creator.renderers.text.layout import breadth

LONGEST_SCRIPT = 20_000
"""Characters: over twenty minutes of speech."""
# In letters, at about 15 a second.
_SHORT_SCENE, _LONG_SCENE, _LONGEST_SCENE = 40, 140, 300
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?=\w)([^*\n]+)\1")


class Scene(NamedTuple):
    say: str
    show: str = ""
    """Blank in a row's own script."""


@dataclass(frozen=True)
class VideoScript:
    scenes: list[Scene]
    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()


def from_cell(text: str) -> VideoScript:
    """A scene ends with its line, or with a sentence once it is long enough for a picture."""
    if len(text) > LONGEST_SCRIPT:
        raise Invalid(f"The script cell has {len(text):,} characters. Shorten it to {LONGEST_SCRIPT:,}.")
    return VideoScript([Scene(say) for line in text.splitlines() for say in _scenes(line)])


def without_emphasis(text: str) -> str:
    """A voice would read the asterisks aloud."""
    return _EMPHASIS.sub(r"\2", text)


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _scenes(line: str) -> Iterator[str]:
    scene = ""
    for word in written_words(line):
        scene += word
        limit = _SHORT_SCENE if ends_sentence(word) else _LONG_SCENE if ends_clause(word) else _LONGEST_SCENE
        if breadth(scene) >= limit:
            yield scene.strip()
            scene = ""
    if scene:
        yield scene.strip()
