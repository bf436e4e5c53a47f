"""A writer's answer as a script. Whatever it wrote is only ever words: to speak, to search for, or to show."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from core.model.content import split_list
from core.model.text import visible
from creator.renderers.narrated.markup import LABEL, STAGE_WORDS, without_emphasis
from creator.renderers.narrated.notation import (
    BRACKETS,
    FOREIGN_DIRECTION,
    HEADLINE,
    ONLY_HASHTAGS,
    is_stage_direction,
    names_a_file,
    write_scenes,
)
from creator.renderers.narrated.script import LONGEST_HEADLINE, Scene, VideoScript, has_words

_SQUARE_BRACKETS = re.compile(r"[\[\]［］【】]")
_STARRED = re.compile(r"(?:^|(?<=[.!?] ))\*([A-Za-z][a-z ]*)\*(?= [A-Z*]|$)")
"""Words between sentences such as *sighs*, which may be a direction."""


def as_script(written: dict[str, Any], topic: str) -> VideoScript:
    """Tidy what `Writer.write` returned, or a stored copy of it, so that its notation reads back as the same scenes.

    A possible speaker's name stays, since it may as well be a word that the sense depends on, as in `Mercury: The
    smallest`. An editor who pastes a script in which one such name begins several lines is asked which it is.
    """
    scenes: list[Scene] = []
    for scene in written["scenes"]:
        if not has_words(say := words_to_say(scene["say"])):
            continue
        before = scenes[-1] if scenes else Scene("", _search_words(topic) or "a video")
        show = _search_words(scene["show"])
        headline = _headline(scene) or before.headline
        scenes.append(Scene(say, show or before.show, headline=headline, keeps_picture=bool(scenes) and not show))
    tags = split_list(",".join(tag.strip().lstrip("#") for tag in written["tags"]))
    title = " ".join(without_emphasis(written["title"]).split())
    return VideoScript(scenes, title, written["description"].strip(), tags, write_scenes(scenes))


def words_to_say(say: str) -> str:
    """Return a scene's words on one line, without labels, directions, headlines or emphasis."""
    # Taking one thing away can bring another to the start of the line.
    while (tidied := " ".join(" ".join(_spoken_lines(say)).split())) != say:
        say = tidied
    return say


def _spoken_lines(say: str) -> Iterator[str]:
    say = FOREIGN_DIRECTION.sub(" ", say)
    lines = [without_emphasis(_STARRED.sub(_unless_stage_word, visible(line))).strip() for line in say.splitlines()]
    for line in lines:
        if headline := HEADLINE.fullmatch(line):
            # A scene that has nothing else was meant to be spoken.
            yield (headline[1] or "") if len(lines) == 1 else ""
        elif not ONLY_HASHTAGS.fullmatch(line):
            words = _SQUARE_BRACKETS.sub(" ", BRACKETS.sub(_unless_direction, " ".join(_without_labels(line))))
            yield re.sub(r"\s+(?=[.,](?:\s|$))", "", words)


def _without_labels(line: str) -> Iterator[str]:
    """Yield the sentences less their labels. What follows a label such as `Visual:` is left out, up to the next one."""
    is_speech = True
    for sentence in re.split(r"(?<=[.!?])\s+", line):
        if label := LABEL.match(sentence):
            is_speech = not label["not_said"]
        if is_speech:
            yield sentence[label.end() :] if label else sentence


def _unless_direction(brackets: re.Match[str]) -> str:
    """Keep an aside in round brackets. A writer has no use for square ones but to direct."""
    aside = brackets[3]
    is_direction = aside is None or is_stage_direction(brackets) or STAGE_WORDS.fullmatch(aside)
    return "" if is_direction else brackets[0]


def _unless_stage_word(starred: re.Match[str]) -> str:
    """Leave out a direction. Words with a capital may be a sentence, so they must be nothing but stage words."""
    words = starred[1]
    is_direction = STAGE_WORDS.match(words) if words.islower() else STAGE_WORDS.fullmatch(words)
    return "" if is_direction else starred[0]


def _headline(scene: dict[str, Any]) -> str:
    """Return the scene's headline, which a model that ignores the schema may have put among its words."""
    lines = [without_emphasis(line).strip() for line in scene["say"].splitlines()]
    among_words = (found[1] or "" for found in map(HEADLINE.fullmatch, lines) if found and len(lines) > 1)
    headline = re.sub(r"^#+\s", "", without_emphasis(scene.get("headline") or next(among_words, "")).strip())
    return textwrap.shorten(visible(_SQUARE_BRACKETS.sub(" ", headline)), LONGEST_HEADLINE, placeholder="...")


def _search_words(show: str) -> str:
    """Return the words in a form that can't be taken for a file or a link, even once they are pasted into a cell."""
    show = " ".join(_SQUARE_BRACKETS.sub(" ", re.sub(r"[*`]|__+", " ", visible(show))).split())
    if names_a_file(show):
        show = " ".join(re.sub(r"[./\\:]", " ", show).split())
    return show
