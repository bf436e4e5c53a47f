"""The way from a row to a video: script, voice, pictures, assembly. Whatever is paid for is a step of the job."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from core.adapters import AdapterContext
from core.model.failures import Invalid, NeedsPerson
from core.remote.deadline import Deadline
from creator.pipeline import Job, Step, StepResult
from creator.renderers.base import Output, RendererCheck
from creator.renderers.narrated.assemble import assemble
from creator.renderers.narrated.captions import draw_thumbnail
from creator.renderers.narrated.folders import choose_music, own_music
from creator.renderers.narrated.pexels import credit_texts
from creator.renderers.narrated.phrases import subtitles
from creator.renderers.narrated.pictures import open_pictures
from creator.renderers.narrated.piper import Piper
from creator.renderers.narrated.script import VideoScript, from_cell, has_words, with_words_that_fit, without_emphasis
from creator.renderers.narrated.service import NarrationService
from creator.renderers.narrated.settings import SCRIPT_HEADER, VOICE_HEADER, VideoSettings, VoiceSettings, cell_under
from creator.renderers.narrated.stages import Stages
from creator.renderers.narrated.timeline import Speech, TimedWord, lay_out
from creator.renderers.narrated.voices import ElevenLabs, NoSuchVoice, OpenAiVoice, Voice
from creator.renderers.narrated.writer import Writer, as_script
from creator.renderers.text.fonts import drawable, font_for


class NarratedRenderer:
    def __init__(self, video: VideoSettings, font: Path | None, context: AdapterContext) -> None:
        self._video = video
        self._font = font
        self._writer = Writer(NarrationService(video.writer, context.clock), video) if video.writer else None
        self._voice = _open_voice(video.voice, context)
        self._pictures = open_pictures(video, context.clock)

    def render(self, job: Job, deadline: Deadline) -> Output:
        video, folder = self._video, job.output.parent
        stages = Stages(job, deadline)
        # What can fail at no cost comes before what is paid for.
        music = choose_music(video.music, job.content.topic) if video.music else None
        script = self._keep_what_can_be_spoken(self._get_script(job, stages))
        font = font_for(" ".join(scene.say for scene in script.scenes), "the script", self._font, "Black")

        speeches = self._speak_scenes(job, script, stages)
        pictures = self._pictures.find(job, script.scenes, speeches, stages)
        shots = list(lay_out(speeches, pictures.files))
        with stages.progress("Assembling") as progress:
            assemble(shots, video.size, font, music, job.output, progress)

        subtitles_file = folder / "subtitles.srt"
        subtitles_file.write_text(subtitles(shots), encoding="utf-8")
        thumbnail = draw_thumbnail(shots[0], video.size, font, folder / "thumbnail.jpg")
        output = Output(job.output, thumbnail=thumbnail, subtitles=subtitles_file)
        credits = credit_texts(pictures.credits)
        return with_words_that_fit(output, script, credits, lambda candidate: _lanes_take(job, candidate))

    def checks(self) -> Iterator[RendererCheck]:
        if self._writer:
            yield "writer", self._writer.check
        else:
            yield "writer", lambda: "not set, so every row needs a script cell"
        yield "voice", self._check_voice
        yield "pictures", self._pictures.check
        if music := self._video.music:
            yield "music", lambda: f"{len(own_music(music)):,} files"

    def _get_script(self, job: Job, stages: Stages) -> VideoScript:
        """Return the row's own script, or else have one written."""
        if typed := cell_under(SCRIPT_HEADER, job.content):
            return from_cell(typed)
        writer = self._writer
        if not writer:
            raise Invalid("The script cell is blank. Type what the video should say: no writer is set up to do it.")
        request = writer.request(job.content.topic, job.content.language, job.feedback, job.previous("script"))

        def write(step: Step) -> StepResult:
            written, used = writer.write(request)
            return StepResult(written, used=used)

        with stages.progress("Writing"):
            return as_script(job.step("script", [request, job.redos], write).data)

    def _keep_what_can_be_spoken(self, script: VideoScript) -> VideoScript:
        """Remove emphasis marks and emoji, and then the scenes that have no words left."""
        scenes = []
        for scene in script.scenes:
            say = " ".join(drawable(without_emphasis(scene.say), self._font).split())
            if has_words(say):
                scenes.append(scene._replace(say=say))
        if not scenes:
            raise Invalid("The script cell has no words to speak. Type some, or clear it.")
        return replace(script, scenes=scenes)

    def _speak_scenes(self, job: Job, script: VideoScript, stages: Stages) -> list[Speech]:
        voice_in_cell = cell_under(VOICE_HEADER, job.content)
        voice = voice_in_cell or self._video.voice.voice
        texts = [scene.say for scene in script.scenes]
        try:
            return stages.each("Voicing", lambda text: self._speak(job, text, voice), texts, self._voice.at_once)
        except NoSuchVoice as why:
            if not voice_in_cell:
                raise self._wrong_voice_in_settings(why) from why
            raise Invalid(f"The voice cell names {voice_in_cell[:60]!r}. Choose another, or clear it. {why}") from why

    def _speak(self, job: Job, text: str, voice: str) -> Speech:
        def speak(step: Step) -> StepResult:
            speech = self._voice.speak(text, voice, step.folder)
            return StepResult([speech.seconds, speech.words], speech.file, used=f"{len(text):,} characters")

        settings = self._video.voice
        spoken = job.step("voice", [settings.address, settings.model, settings.speed, voice, text], speak)
        assert spoken.file
        seconds, words = spoken.data
        return Speech(spoken.file, seconds, [TimedWord(*word) for word in words])

    def _check_voice(self) -> str:
        try:
            return self._voice.check()
        except NoSuchVoice as why:
            raise self._wrong_voice_in_settings(why) from why

    def _wrong_voice_in_settings(self, why: NoSuchVoice) -> NeedsPerson:
        settings = self._video.voice
        return NeedsPerson(f"The voice {settings.voice} can't be used. Correct `voice` in {settings.table}. {why}")


def _open_voice(settings: VoiceSettings, context: AdapterContext) -> Voice:
    if settings.kind == "piper":
        return Piper(settings, context.folder)
    service = NarrationService(settings, context.clock)
    if settings.kind == "elevenlabs":
        return ElevenLabs(settings, service)
    return OpenAiVoice(settings, service)


def _lanes_take(job: Job, output: Output) -> bool:
    """Tell whether every lane of the row would take its cells, with the blank ones filled from `output`."""
    cells = job.content
    # The topic stands in for a blank title cell only until the writer has given a title.
    if cells.title == " ".join(cells.topic.split()):
        cells = replace(cells, title="")
    return job.check(cells.completed(output)) is None
