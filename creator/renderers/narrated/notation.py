"""The notation of a `script` cell: headlines, directions in square brackets, and the words to speak."""

import re
from collections.abc import Iterator, Sequence

from core.model.text import visible
from core.wording import script as wording
from creator.renderers.narrated.markup import (
    LABEL,
    STAGE_WORDS,
    possible_speaker,
    possible_starred_direction,
    without_emphasis,
)
from creator.renderers.narrated.phrases import ends_clause, ends_sentence
from creator.renderers.narrated.script import LONGEST_HEADLINE, LONGEST_SAY, LONGEST_SCRIPT, Scene, has_words
from creator.renderers.text.layout import breadth
from creator.renderers.text.words import written_words

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".mp4", ".mov", ".m4v", ".mkv", ".webm")
_OTHER_SUFFIXES = (".gif", ".bmp", ".avif", ".avi", ".mpg", ".mpeg")
_UNSHOWABLE_SUFFIXES = (".heic", ".heif", ".svg", ".tif", ".tiff", ".wmv")
_LINK = re.compile(r"://|^\W*(?:[\w-]+\.)+[a-z]{2,}/")
_LONGEST_PAUSE_SECONDS = 30
_MOST_MINUTES_OF_PAUSES = 20
_SECONDS_WITHOUT_WORDS = 2
"""How long a headline or a picture is shown if no words or pause follow it."""
# How many letters a scene must have before it ends at each kind of place. A voice speaks about 15 a second.
_LETTERS_TO_END_AT_SENTENCE = 40
_LETTERS_TO_END_AT_CLAUSE = 140
_LETTERS_TO_END_ANYWHERE = 300

# A spreadsheet puts quotes round a cell of several lines that is pasted into a cell's text.
_COPIED_CELL = re.compile(r'"([#\[].*)"', re.DOTALL)
HEADLINE = re.compile(r"[#＃]{1,6}(?:\s+(.*)|$)")
ONLY_HASHTAGS = re.compile(r"(?:#[^\W\d]\w*\s*)+")
# A file's name may have brackets of its own, and a closing bracket may have been forgotten.
BRACKETS = re.compile(r"[\[［【]((?:[^\[\]［］【】]|\[[^\[\]]*\])*)([\]］】]|$)|\(([^()]*)\)")
_DIRECTION = re.compile(r"\s*(?:(show|voice)\s*(?:[:：]|$)|(pause)(?![a-z])\s*[:：]?)\s*(.*?)\s*", re.IGNORECASE)
FOREIGN_DIRECTION = re.compile(r"<break\b[^<>]*>|^\{[^{}]*\}$", re.IGNORECASE)
"""A direction as other tools take it, such as the `<break time="1s"/>` of ElevenLabs."""
_DURATION = re.compile(r"(?:for )?(\d*[.,]?\d+)\s*(ms|s|secs?|seconds?|m|mins?|minutes?|)", re.IGNORECASE)
_EXAMPLES = {"show": "[show: a red door]", "voice": "[voice: NAME]", "pause": "[pause 3s]"}


class ScriptMistake(Exception):
    """Something that an editor must correct. The text goes on from "The script cell"."""


def read_scenes(text: str) -> list[Scene]:
    """Return the scenes of a script, or raise `ScriptMistake` for the first thing that can't be followed."""
    if len(text) > LONGEST_SCRIPT:
        raise ScriptMistake(wording.too_long(len(text), LONGEST_SCRIPT))
    if copied := _COPIED_CELL.fullmatch(text):
        text = copied[1].replace('""', '"')
    reader = _Reader()
    for line in text.splitlines():
        reader.read_line(line)
    return reader.finish()


def write_scenes(scenes: Sequence[Scene]) -> str:
    """Return a writer's scenes in the notation, so that `read_scenes` gives the same words, pictures and headlines."""
    lines = []
    headline = ""
    for scene in scenes:
        if scene.headline != headline:
            headline = scene.headline
            lines.append(f"# {headline}".strip())
        if not scene.keeps_picture:
            lines.append(f"[show: {scene.show}]")
        lines.append(scene.say)
    return "\n".join(lines)


def names_a_file(show: str) -> bool:
    """Tell a file or a link from search words."""
    name = show.lower().strip("\"'`<>‘’“”«» \u200e\u200f\u202c")
    return bool(_LINK.search(name)) or name.endswith(PICTURE_SUFFIXES + _OTHER_SUFFIXES + _UNSHOWABLE_SUFFIXES)


def is_stage_direction(brackets: re.Match[str]) -> bool:
    """Tell whether a match of `BRACKETS` is a direction, and not an aside within a sentence."""
    before, after = brackets.string[: brackets.start()], brackets.string[brackets.end() :]
    last_word = before.split()[-1] if has_words(before) else ""
    starts_sentence = not last_word or ends_sentence(f"{last_word} ") or last_word.endswith("]")
    if (aside := brackets[3]) is None:
        return starts_sentence or not after.strip()
    stands_alone = not has_words(before + after) and not ends_sentence(aside)
    return stands_alone or (starts_sentence and bool(STAGE_WORDS.match(aside)))


class _Reader:
    """The scenes so far, and the directions that hold for the next one."""

    def __init__(self) -> None:
        self._scenes: list[Scene] = []
        self._next = Scene("")
        self._is_new_headline = False
        self._is_new_picture = False
        self._seconds_of_this_silence = 0.0
        self._possible_speakers: set[str] = set()

    def read_line(self, line: str) -> None:
        line = " ".join(visible(line).split())
        if not line.startswith(("#", "[")) and (foreign := FOREIGN_DIRECTION.search(line)):
            raise ScriptMistake(wording.unknown_direction(foreign[0]))
        starred = possible_starred_direction(line)
        line = without_emphasis(line).strip()
        if headline := HEADLINE.fullmatch(line):
            self._read_headline(headline[1] or "")
            return
        if starred:
            raise ScriptMistake(wording.possible_direction(starred))
        if ONLY_HASHTAGS.fullmatch(line):
            raise ScriptMistake(wording.only_hashtags(line))
        start = 0
        for brackets in BRACKETS.finditer(line):
            direction = _DIRECTION.fullmatch(brackets[1] or "")
            if direction:
                self._read_words(line[start : brackets.start()])
                self._follow(brackets, (direction[1] or direction[2]).lower(), direction[3])
                start = brackets.end()
            elif is_stage_direction(brackets):
                _refuse_label(line[start:].strip())
                raise ScriptMistake(wording.unknown_direction(brackets[0]))
        self._read_words(line[start:])

    def finish(self) -> list[Scene]:
        if not any(scene.say for scene in self._scenes):
            raise ScriptMistake(wording.NO_WORDS)
        if self._is_new_headline or self._is_new_picture:
            self._add(silence=_SECONDS_WITHOUT_WORDS)
        if sum(scene.silence for scene in self._scenes) > 60 * _MOST_MINUTES_OF_PAUSES:
            raise ScriptMistake(wording.too_much_silence(_MOST_MINUTES_OF_PAUSES))
        self._dress_opening_pause()
        return self._scenes

    def _dress_opening_pause(self) -> None:
        """Give a pause at the very start the headline and the picture that follow, so that the first frame has them."""
        scenes = self._scenes
        first_spoken = next(number for number, scene in enumerate(scenes) if scene.say)
        for number in reversed(range(first_spoken)):
            pause, following = scenes[number], scenes[number + 1]
            scenes[number] = pause = pause._replace(headline=pause.headline or following.headline)
            if not (pause.show or pause.file):
                scenes[number] = pause._replace(show=following.show, file=following.file)
                scenes[number + 1] = following._replace(keeps_picture=True)

    def _read_headline(self, text: str) -> None:
        """Take a headline, and then any directions that were typed on its line."""
        directions = [found[0] for found in BRACKETS.finditer(text) if _DIRECTION.fullmatch(found[1] or "")]
        for direction in directions:
            text = text.replace(direction, " ")
        text = " ".join(text.split())
        if len(text) > LONGEST_HEADLINE:
            raise ScriptMistake(wording.long_headline(text, LONGEST_HEADLINE))
        if self._is_new_headline:
            self._add(silence=_SECONDS_WITHOUT_WORDS)
        self._next = self._next._replace(headline=text)
        self._is_new_headline = bool(text)
        self.read_line(" ".join(directions))

    def _read_words(self, text: str) -> None:
        text = " ".join(text.split())
        _refuse_label(text)
        self._refuse_dialogue(text)
        # Scenes are cut so that the picture changes. Under one that stays, a writer's line must remain one paid step.
        has_picture = bool(self._next.show or self._next.file)
        for say in [text] if has_picture and len(text) <= LONGEST_SAY else _cut_into_scenes(text):
            if has_words(say):
                self._add(say)
                self._seconds_of_this_silence = 0

    def _refuse_dialogue(self, text: str) -> None:
        """Ask about a name and a colon once they begin a second line. On one line alone they are words to speak."""
        if name := possible_speaker(text):
            if name.casefold() in self._possible_speakers:
                raise ScriptMistake(wording.possible_speaker(f"{name}:"))
            self._possible_speakers.add(name.casefold())

    def _follow(self, brackets: re.Match[str], name: str, value: str) -> None:
        is_whole = bool(brackets[2] and value)
        duration = _DURATION.fullmatch(value)
        if not is_whole or (name == "pause" and not duration):
            raise ScriptMistake(wording.unfinished_direction(brackets[0], _EXAMPLES[name]))
        if name == "show":
            self._show(value)
        elif name == "voice":
            self._next = self._next._replace(voice=value)
        elif duration:
            self._pause(brackets[0], _seconds(duration))

    def _show(self, what: str) -> None:
        if what.lower().endswith(_UNSHOWABLE_SUFFIXES):
            raise ScriptMistake(wording.unshowable_kind_of_file(what))
        if self._is_new_picture:
            self._add(silence=_SECONDS_WITHOUT_WORDS)
        show, file = ("", what) if names_a_file(what) else (" ".join(what.split()), "")
        self._next = self._next._replace(show=show, file=file)
        self._is_new_picture = True

    def _pause(self, typed: str, seconds: float) -> None:
        self._seconds_of_this_silence += seconds
        if self._seconds_of_this_silence > _LONGEST_PAUSE_SECONDS:
            raise ScriptMistake(wording.long_pause(typed, _LONGEST_PAUSE_SECONDS))
        if seconds:
            self._add(silence=seconds)

    def _add(self, say: str = "", silence: float = 0) -> None:
        """Add a scene. With no `show`, words get a new picture, unless only silence has had the present one."""
        is_directed = bool(self._next.show or self._next.file)
        needs_own_picture = bool(say) and not is_directed and any(scene.say for scene in self._scenes)
        keeps_picture = bool(self._scenes) and not (self._is_new_picture or needs_own_picture)
        self._scenes.append(self._next._replace(say=say, silence=silence, keeps_picture=keeps_picture))
        self._is_new_headline = self._is_new_picture = False


def _refuse_label(text: str) -> None:
    if label := LABEL.match(text):
        raise ScriptMistake(wording.label(label[0].strip()))


def _seconds(duration: re.Match[str]) -> float:
    number, unit = float(duration[1].replace(",", ".")), duration[2].lower()
    if unit == "ms":
        return number / 1000
    return number * 60 if unit.startswith("m") else number


def _cut_into_scenes(line: str) -> Iterator[str]:
    """Yield the line in parts, each of which ends with a sentence once it is long enough."""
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
