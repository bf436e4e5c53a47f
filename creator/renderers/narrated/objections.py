"""What is wrong with a row's script or voice, as far as can be told before anything is paid."""

from collections.abc import Sequence
from pathlib import Path

from core.media.fetch import Fetcher
from core.model.content import Content
from core.wording import script as wording
from creator.renderers.narrated.languages import (
    evident_other_language,
    is_same_language,
    language_name,
    unreadable_words,
)
from creator.renderers.narrated.notation import ScriptMistake, read_scenes
from creator.renderers.narrated.piper_models import language_of_voice, locate_model
from creator.renderers.narrated.script import Scene
from creator.renderers.narrated.settings import (
    SCRIPT_HEADER,
    VOICE_HEADER,
    NoSuchVoice,
    VideoSettings,
    cell_under,
    header_as_typed,
)
from creator.renderers.narrated.spoken import as_spoken, own_rules


class RowCheck:
    """The checks of one row. They use no network, and each returns whole sentences for an editor, or a blank."""

    def __init__(self, content: Content, video: VideoSettings, folder: Path, fetcher: Fetcher) -> None:
        self._content = content
        self._video = video
        self._folder = folder
        self._fetcher = fetcher
        self._voice_in_cell = cell_under(VOICE_HEADER, content)

    def voice_of(self, scene: Scene) -> str:
        return scene.voice or self._voice_in_cell or self._video.voice.voice

    def language_of(self, voice: str) -> str:
        return language_of_voice(self._video.voice, self._folder, voice)

    def objection(self) -> str:
        typed = cell_under(SCRIPT_HEADER, self._content)
        if not typed:
            return self._before_writing() if self._video.writer else self.about_script(wording.BLANK)
        try:
            scenes = read_scenes(typed)
        except ScriptMistake as mistake:
            return self.about_script(str(mistake))
        if objection := self._unusable_file(scenes) or self._unknown_voice(scenes):
            return objection
        if unreadable := self._unreadable(scenes):
            return self.about_script(wording.unreadable_words(*unreadable))
        if unexpected := self._unexpected_language(scenes):
            return self.about_script(unexpected)
        return self._other_language(scenes)

    def objection_to_written(self, scenes: Sequence[Scene]) -> str:
        if unreadable := self._unreadable(scenes):
            return wording.unreadable_written_script(*unreadable)
        unexpected = self._unexpected_language(scenes)
        return wording.about_written_script(unexpected) if unexpected else ""

    def about_script(self, text: str) -> str:
        return wording.about_cell(header_as_typed(SCRIPT_HEADER, self._content), text)

    def about_voice(self, scene: Scene, why: NoSuchVoice) -> str:
        """Say that the scene's voice can't be used. A voice from the settings is no fault of the row's."""
        if scene.voice:
            return self.about_script(wording.unknown_voice_in_script(scene.voice, str(why)))
        if self._voice_in_cell:
            header = header_as_typed(VOICE_HEADER, self._content)
            return wording.about_cell(header, wording.unknown_voice_in_cell(self._voice_in_cell, str(why)))
        return ""

    def _before_writing(self) -> str:
        """Judge by the language that the writer will use: that of the cell, else the brief's, else the topic's."""
        topic = [Scene(self._content.topic)]
        if objection := self._unknown_voice(topic) or self._other_language(topic):
            return objection
        letters = [letter for letter in self._content.topic if letter.isalpha()]
        is_mostly_ascii = 2 * sum(letter.isascii() for letter in letters) > len(letters)
        unreadable = None if self._content.language or is_mostly_ascii else self._unreadable(topic)
        if not unreadable:
            return ""
        _, voice, language = unreadable
        brief = self._video.brief.casefold()
        may_brief_name_it = language.casefold() in brief or not brief.isascii()
        return "" if may_brief_name_it else wording.unreadable_topic(voice, language)

    def _unusable_file(self, scenes: Sequence[Scene]) -> str:
        for file in dict.fromkeys(scene.file for scene in scenes if scene.file):
            if why := self._fetcher.problem(file):
                return self.about_script(wording.unusable_file(file, why))
        return ""

    def _unknown_voice(self, scenes: Sequence[Scene]) -> str:
        """Check the names of Piper's voices. Only a service can tell which voices it has."""
        if self._video.voice.kind != "piper":
            return ""
        for voice, scene in {self.voice_of(scene): scene for scene in scenes if scene.say}.items():
            try:
                locate_model(self._video.voice, self._folder, voice)
            except NoSuchVoice as why:
                return self.about_voice(scene, why)
        return ""

    def _unreadable(self, scenes: Sequence[Scene]) -> tuple[str, str, str] | None:
        """Return the first words that their voice can't read, with that voice and the name of its language."""
        for scene in scenes:
            voice = self.voice_of(scene)
            if scene.say.isascii() or not (language := self.language_of(voice)):
                continue
            if words := unreadable_words(as_spoken(scene.say, own_rules(self._video.say)).for_the_voice, language):
                return words, voice, language_name(language)
        return None

    def _unexpected_language(self, scenes: Sequence[Scene]) -> str:
        """Object if all that a voice says is plainly in another language than its own, unless the row names one."""
        if self._content.language:
            return ""
        for voice in dict.fromkeys(self.voice_of(scene) for scene in scenes if scene.say):
            text = " ".join(scene.say for scene in scenes if self.voice_of(scene) == voice)
            language = self.language_of(voice)
            if other := evident_other_language(text, language):
                return wording.unexpected_language(language_name(other), voice, language_name(language))
        return ""

    def _other_language(self, scenes: Sequence[Scene]) -> str:
        """Object if the row names a language that none of its voices speaks."""
        wanted = self._content.language
        spoken = {voice: self.language_of(voice) for voice in {self.voice_of(scene) for scene in scenes if scene.say}}
        if not wanted or any(not language or is_same_language(wanted, language) for language in spoken.values()):
            return ""
        voice = min(spoken)
        return wording.other_language(language_name(wanted), voice, language_name(spoken[voice]))
