"""The way from a row to a video: script, voice, pictures, assembly. Whatever is paid for is a step of the job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image

from core.adapters import AdapterContext
from core.model.content import WORD_CELLS
from core.model.failures import Invalid, NeedsCorrection, NeedsPerson
from core.model.records import SCRIPT_STEP
from core.remote.deadline import Deadline
from core.wording import script as wording
from creator.pipeline import Job, Step, StepResult, hash_of
from creator.renderers.base import Output, RendererCheck
from creator.renderers.narrated.assemble import assemble
from creator.renderers.narrated.chapters import chapter_texts
from creator.renderers.narrated.english import ENGLISH_RULES
from creator.renderers.narrated.folders import choose_music, own_music
from creator.renderers.narrated.footage import require_showable
from creator.renderers.narrated.look import Look, open_logo
from creator.renderers.narrated.notation import read_scenes
from creator.renderers.narrated.objections import RowCheck
from creator.renderers.narrated.overlay import draw_thumbnail
from creator.renderers.narrated.pexels import credit_texts
from creator.renderers.narrated.phrases import subtitles
from creator.renderers.narrated.pictures import open_pictures, pictures_for_scenes
from creator.renderers.narrated.piper import Piper
from creator.renderers.narrated.script import Scene, VideoScript, has_words
from creator.renderers.narrated.settings import (
    SCRIPT_HEADER,
    NoSuchVoice,
    OwnWriterSettings,
    VideoSettings,
    VoiceSettings,
    cell_under,
)
from creator.renderers.narrated.spoken import as_spoken, own_rules
from creator.renderers.narrated.stages import Stages
from creator.renderers.narrated.timeline import Speech, TimedWord, lay_out
from creator.renderers.narrated.voices import ElevenLabs, OpenAiVoice, Voice
from creator.renderers.narrated.writer import Writer
from creator.renderers.narrated.written import as_script
from creator.renderers.text.direction import right_to_left
from creator.renderers.text.fonts import can_draw, drawable, font_for
from creator.renderers.text.layout import breadth
from creator.service import ModelService
from creator.writer.chat import ChatModel
from creator.writer.fitting import with_words_that_fit
from creator.writer.words import with_written_words

_LONGEST_TOPIC_SHOWN = 70
"""A longer topic is a prompt for the writer, and no title."""


class NarratedRenderer:
    def __init__(self, video: VideoSettings, font: Path | None, context: AdapterContext) -> None:
        self._video = video
        self._font = font
        self._context = context
        self._writer = Writer(ChatModel(video.writer, context.clock), video) if video.writer else None
        self._pictures = open_pictures(video, context)

    def render(self, job: Job, deadline: Deadline) -> Output:
        video, folder = self._video, job.output.parent
        stages = Stages(job, deadline)
        # What can fail at no cost comes before what is paid for.
        row = self.check_row(job, deadline)
        music = choose_music(video.music, job.content.topic) if video.music else None
        logo = open_logo(video.logo) if video.logo else None
        script = self._get_script(job, row, stages)
        scenes = [self._drawable(scene) for scene in script.scenes]
        look = self._look(job.content.topic, scenes, logo)
        files = self._fetch_files(scenes, row, folder, stages)

        speeches = self._speak_scenes(job, row, scenes, stages)
        pictures = pictures_for_scenes(
            scenes, speeches, files, lambda wanting, seconds: self._pictures.find(job, wanting, seconds, stages)
        )
        shots = list(lay_out(scenes, speeches, pictures.files))
        with stages.progress("Assembling") as progress:
            assemble(shots, look, music, job.output, progress)

        subtitles_file = folder / "subtitles.srt"
        subtitles_file.write_text(subtitles(shots), encoding="utf-8")
        thumbnail = draw_thumbnail(shots, look, folder / "thumbnail.jpg")
        output = Output(
            job.output,
            script.title,
            script.description,
            script.tags,
            thumbnail,
            subtitles_file,
            chapters=tuple(chapter_texts(shots)) if video.shape == "wide" else (),
            script=script.notation,
        )
        return with_words_that_fit(with_written_words(output, job.written), job, credit_texts(pictures.credits))

    def check_row(self, job: Job, deadline: Deadline) -> RowCheck:
        """Raise for whatever is wrong with the row and costs nothing to find. The files that it names stay fetched."""
        row = RowCheck(job.content, self._video, self._context.folder, self._context.fetcher)
        if objection := row.objection():
            raise NeedsCorrection(objection)
        typed = cell_under(SCRIPT_HEADER, job.content)
        scenes = read_scenes(typed) if typed else [Scene(job.content.topic)]
        self._fetch_files(scenes, row, job.output.parent, Stages(job, deadline))
        speaker = _open_voice(self._video.voice, self._context)
        for voice, scene in {row.voice_of(scene): scene for scene in scenes if scene.say}.items():
            if voice != self._video.voice.voice:
                with self._blaming_the_voice_of(scene, row):
                    speaker.look_for(voice)
        return row

    def checks(self) -> Iterator[RendererCheck]:
        if self._writer and isinstance(self._video.writer, OwnWriterSettings):
            yield "writer", self._writer.check
        elif not self._writer:
            yield "writer", lambda: "not set, so every row needs a script cell"
        yield "voice", self._check_voice
        yield "pictures", self._pictures.check
        if music := self._video.music:
            yield "music", lambda: f"{len(own_music(music)):,} files"
        if logo := self._video.logo:
            yield "logo", lambda: "{} by {} pixels".format(*open_logo(logo).size)

    def _get_script(self, job: Job, row: RowCheck, stages: Stages) -> VideoScript:
        """Return the row's own script, or else have one written."""
        if typed := cell_under(SCRIPT_HEADER, job.content):
            return _typed_script(job, typed)
        assert self._writer
        with stages.progress("Writing"):
            script = as_script(_have_written(job, self._writer), job.content.topic)
        if objection := row.objection_to_written(script.scenes):
            raise NeedsCorrection(objection, is_paid_for=True)
        return script

    def _drawable(self, scene: Scene) -> Scene:
        """Return the scene without emoji, which can be neither drawn nor spoken."""
        say, headline = (" ".join(drawable(text, self._font).split()) for text in (scene.say, scene.headline))
        return scene._replace(say=say, headline=headline)

    def _look(self, topic: str, scenes: Sequence[Scene], logo: Image.Image | None) -> Look:
        video = self._video
        words = " ".join(f"{scene.headline} {scene.say}" for scene in scenes)
        font = font_for(words, "the script", self._font, "Black")
        topic = " ".join(drawable(topic, self._font).split())
        return Look(
            video.size,
            font,
            topic,
            heading=topic if breadth(topic) <= _LONGEST_TOPIC_SHOWN and can_draw(topic, font) else "",
            colour=video.colour,
            logo=logo,
            captions=video.captions,
            is_right_to_left=right_to_left(words),
        )

    def _fetch_files(self, scenes: Sequence[Scene], row: RowCheck, folder: Path, stages: Stages) -> dict[str, Path]:
        """Return each file that the script names. They are reached as that of a `file` cell is."""

        def fetch(name: str) -> Path:
            into = folder / f"show-{hash_of(name)[:16]}"
            into.mkdir(exist_ok=True)
            if downloaded := next(into.iterdir(), None):
                return downloaded
            try:
                file = self._context.fetcher.fetch(name, into)
                require_showable(file)
            except Invalid as why:
                raise NeedsCorrection(row.about_script(wording.unfetched_file(name, str(why)))) from why
            return file

        names = list(dict.fromkeys(scene.file for scene in scenes if scene.file))
        return dict(zip(names, stages.each("Fetching", fetch, names), strict=True)) if names else {}

    def _speak_scenes(self, job: Job, row: RowCheck, scenes: Sequence[Scene], stages: Stages) -> list[Speech | None]:
        # The speaker lasts no longer than this, so that Piper's models take no memory while the video is assembled.
        speaker = _open_voice(self._video.voice, self._context)
        if speaker.at_once > 1:
            # A service may tell that it lacks a voice only by refusing to speak, so each is tried before the rest.
            for scene in {scene.voice: scene for scene in scenes if scene.voice and has_words(scene.say)}.values():
                self._speak(job, row, speaker, scene)
        # Piper holds one model at a time, so each voice says all its lines in one go.
        by_voice = sorted(scenes, key=row.voice_of)
        spoken = stages.each("Voicing", lambda scene: self._speak(job, row, speaker, scene), by_voice, speaker.at_once)
        speech_of = dict(zip(by_voice, spoken, strict=True))
        return [speech_of[scene] for scene in scenes]

    def _speak(self, job: Job, row: RowCheck, speaker: Voice, scene: Scene) -> Speech | None:
        """Have the scene spoken, and return its speech with the words as they are written."""
        if not has_words(scene.say):
            return None
        settings, voice = self._video.voice, row.voice_of(scene)
        rules_of_language = ENGLISH_RULES if row.language_of(voice) == "en" else []
        spoken = as_spoken(scene.say, [*own_rules(self._video.say), *rules_of_language])
        text = spoken.for_the_voice

        def speak(step: Step) -> StepResult:
            speech = speaker.speak(text, voice, step.folder)
            return StepResult([speech.seconds, speech.words], speech.file, used=f"{len(text):,} characters")

        with self._blaming_the_voice_of(scene, row):
            result = job.step("voice", [settings.address, settings.model, settings.speed, voice, text], speak)
        assert result.file
        seconds, heard = result.data
        return Speech(result.file, seconds, spoken.time_written_words([TimedWord(*word) for word in heard]))

    @contextmanager
    def _blaming_the_voice_of(self, scene: Scene, row: RowCheck) -> Iterator[None]:
        """Lay a missing voice to the cell that names it, or else to the settings."""
        try:
            yield
        except NoSuchVoice as why:
            if objection := row.about_voice(scene, why):
                raise NeedsCorrection(objection) from why
            raise self._wrong_voice_in_settings(why) from why

    def _check_voice(self) -> str:
        try:
            return _open_voice(self._video.voice, self._context).check()
        except NoSuchVoice as why:
            raise self._wrong_voice_in_settings(why) from why

    def _wrong_voice_in_settings(self, why: NoSuchVoice) -> NeedsPerson:
        settings = self._video.voice
        return NeedsPerson(f"The voice {settings.voice} can't be used. Correct `voice` in {settings.table}. {why}")


def _typed_script(job: Job, typed: str) -> VideoScript:
    """Read the row's script. If it is the writer's with corrections, the writer's title and other words stay."""
    scenes = read_scenes(typed)
    if earlier := job.previous(SCRIPT_STEP):
        written = as_script(earlier, job.content.topic)
        if written.is_corrected_by(scenes):
            return replace(written, scenes=scenes, notation="")
    return VideoScript(scenes)


def _have_written(job: Job, writer: Writer) -> Any:
    """Return the writer's answer. If that is far too short, ask once more, and take the second whatever its length."""

    def answer_to(request: dict[str, Any]) -> Any:
        def write(step: Step) -> StepResult:
            written, used = writer.write(request)
            return StepResult(written, used=used)

        return job.step(SCRIPT_STEP, [request, job.redos], write).data

    notes = {key: text for key, text in job.written.items() if key not in WORD_CELLS}
    request = writer.request(job.content.topic, job.content.language, job.feedback, job.previous(SCRIPT_STEP), notes)
    written = answer_to(request)
    request_for_more = writer.request_for_more(request, written)
    return answer_to(request_for_more) if request_for_more else written


def _open_voice(settings: VoiceSettings, context: AdapterContext) -> Voice:
    if settings.kind == "piper":
        return Piper(settings, context.folder)
    service = ModelService(settings, context.clock)
    if settings.kind == "elevenlabs":
        return ElevenLabs(settings, service)
    return OpenAiVoice(settings, service)
