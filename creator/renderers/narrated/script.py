"""What is said and shown, scene by scene."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from creator.renderers.text.words import written_words

LONGEST_SCRIPT = 20_000
"""This many characters are over twenty minutes of speech."""
LONGEST_SAY = 400
"""The most characters in a scene of a writer's, and so in a line that is kept as one scene."""
LONGEST_HEADLINE = 120
_SHARE_LEFT_BY_CORRECTIONS = 0.4


class Scene(NamedTuple):
    """Words that are spoken in one go, or else a silence, with the directions that hold for it."""

    say: str
    show: str = ""
    """Search words or a prompt for the picture."""
    file: str = ""
    """A file in the inbox or a link, to be shown in place of any search."""
    headline: str = ""
    voice: str = ""
    """The voice's name, which is blank for the row's own voice."""
    silence: float = 0
    """How many seconds a scene without words lasts."""
    keeps_picture: bool = False
    """Whether the picture of the scene before stays."""


@dataclass(frozen=True)
class VideoScript:
    """The scenes, and the words that a writer gave to go out with them."""

    scenes: list[Scene]
    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    notation: str = ""
    """A writer's scenes as an editor would type them. It is blank for a row's own script."""

    def is_corrected_by(self, scenes: list[Scene]) -> bool:
        """Tell whether the scenes are this script with corrections, and not another one."""
        if {scene.show for scene in self.scenes} & {scene.show for scene in scenes if scene.show}:
            return True
        before, after = (written_words(" ".join(scene.say for scene in each)) for each in (self.scenes, scenes))
        return SequenceMatcher(None, before, after).ratio() >= _SHARE_LEFT_BY_CORRECTIONS


def has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)
