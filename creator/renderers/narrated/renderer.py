"""From a row to a video: script, voice, pictures, assembly. Whatever is paid for is a step of the job."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from core.adapters import AdapterContext
from core.model.failures import Invalid, NeedsPerson
from core.remote.deadline import Deadline
from creator.pipeline import Job, Step, StepResult
from creator.renderers.base import Output
from creator.renderers.narrated.assemble import assemble
from creator.renderers.narrated.folders import choose_music, own_music
from creator.renderers.narrated.pexels import credit_texts
from creator.renderers.narrated.phrases import subtitles
from creator.renderers.narrated.pictures import open_pictures
from creator.renderers.narrated.piper import Piper
from creator.renderers.narrated.repair import with_words
from creator.renderers.narrated.script import VideoScript, from_cell, has_words, without_emphasis
from creator.renderers.narrated.service import NarrationService
from creator.renderers.narrated.settings import SCRIPT_HEADER, VOICE_HEADER, VideoSettings, VoiceSettings, cell_under
from creator.renderers.narrated.stages import Stages
from creator.renderers.narrated.thumbnail import draw_thumbnail
from creator.renderers.narrated.timeline import Speech, TimedWord, lay_out
from creator.renderers.narrated.voices import ElevenLabs, NoSuchVoice, OpenAiVoice, Voice
from creator.renderers.narrated.writer import Writer, as_script
from creator.renderers.text.fonts import drawable, font_for


class NarratedRenderer:
    def __init__(self, video: VideoSettings, font: Path | None, context: AdapterContext) -> None:
        self._video, self._font = video, font
        self._writer = self._video.writer and Writer(NarrationService(self._video.writer, context.clock), self._video)
        self._voice = _open_voice(video.voice, context)
        self._pictures = open_pictures(self._video, context.clock)

    def render(self, job: Job, deadline: Deadline) -> Output:
        video, topic, folder = self._video, job.content.topic, job.output.parent
        stages = Stages(job, deadline)
        # What can fail for nothing comes before what is paid for.
        music = video.music and choose_music(video.music, topic)
        script = self._speakable(self._script(job, stages))
        font = font_for(" ".join(scene.say for scene in script.scenes), "the script", self._font, "Black")
        speeches = self._speeches(job, script, stages)
        pictures, credits = self._pictures.find(job, script.scenes, speeches, stages)
        shots = list(lay_out(speeches, pictures))
        with stages.progress("Assembling") as progress:
            assemble(shots, video.size, font, music, job.output, progress)
        (folder / "subtitles.srt").write_text(subtitles(shots), encoding="utf-8")
        # The topic stands in for a blank title cell only until the writer has given a title.
        cells = replace(job.content, title="") if job.content.title == " ".join(topic.split()) else job.content
        thumbnail = draw_thumbnail(shots[0], video.size, font, folder / "thumbnail.jpg")
        output = Output(job.output, thumbnail=thumbnail, subtitles=folder / "subtitles.srt")
        return with_words(output, script, credit_texts(credits), lambda words: not job.check(cells.completed(words)))

    def checks(self) -> Iterator[tuple[str, Callable[[], str]]]:
        yield "writer", self._writer.check if self._writer else lambda: "not set, so every row needs a script cell"
        yield "voice", self._check_voice
        yield "pictures", self._pictures.check
        if music := self._video.music:
            yield "music", lambda: f"{len(own_music(music)):,} files"

    def _script(self, job: Job, stages: Stages) -> VideoScript:
        if typed := cell_under(SCRIPT_HEADER, job.content):
            return from_cell(typed)
        if not (writer := self._writer):
            raise Invalid("The script cell is blank. Type what the video should say: no writer is set up to do it.")
        request = writer.request(job.content.topic, job.content.language, job.feedback, job.previous("script"))

        def write(step: Step) -> StepResult:
            written, used = writer.write(request)
            return StepResult(written, used=used)

        with stages.progress("Writing"):
            return as_script(job.step("script", [request, job.redos], write).data)

    def _speakable(self, script: VideoScript) -> VideoScript:
        said = (drawable(without_emphasis(scene.say), self._font).split() for scene in script.scenes)
        scenes = (scene._replace(say=" ".join(words)) for scene, words in zip(script.scenes, said, strict=True))
        if not (spoken := [scene for scene in scenes if has_words(scene.say)]):
            raise Invalid("The script cell has no words to speak. Type some, or clear it.")
        return replace(script, scenes=spoken)

    def _speeches(self, job: Job, script: VideoScript, stages: Stages) -> list[Speech]:
        settings, chosen = self._video.voice, cell_under(VOICE_HEADER, job.content)
        voice = chosen or settings.voice

        def speech(text: str) -> Speech:
            def speak(step: Step) -> StepResult:
                spoken = self._voice.speak(text, voice, step.folder)
                return StepResult([spoken.seconds, spoken.words], spoken.file, f"{len(text):,} characters")

            kept = job.step("voice", [settings.address, settings.model, settings.speed, voice, text], speak)
            assert kept.file
            return Speech(kept.file, kept.data[0], [TimedWord(*word) for word in kept.data[1]])

        try:
            return stages.each("Voicing", speech, [scene.say for scene in script.scenes], self._voice.at_once)
        except NoSuchVoice as why:
            if chosen:
                raise Invalid(f"The voice cell names {chosen[:60]!r}. Choose another, or clear it. {why}") from why
            raise self._wrong_voice(why) from why

    def _check_voice(self) -> str:
        try:
            return self._voice.check()
        except NoSuchVoice as why:
            raise self._wrong_voice(why) from why

    def _wrong_voice(self, why: NoSuchVoice) -> NeedsPerson:
        settings = self._video.voice
        return NeedsPerson(f"The voice {settings.voice} can't be used. Correct `voice` in {settings.table}. {why}")


def _open_voice(voice: VoiceSettings, context: AdapterContext) -> Voice:
    if voice.kind == "piper":
        return Piper(voice, context.folder)
    return (ElevenLabs if voice.kind == "elevenlabs" else OpenAiVoice)(voice, NarrationService(voice, context.clock))
