"""Speaks a script with Piper, assembles the video, and has whisper-tiny listen to the finished file.

It needs the `piper` extra, `transformers` and `torch`, and downloads both models.
"""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from statistics import median

import numpy
from transformers import pipeline

from benchmarks.table import HEADER, Line, Target
from creator.renderers.narrated.assemble import assemble
from creator.renderers.narrated.backgrounds import background
from creator.renderers.narrated.captions import LETTERS_AT_ONCE
from creator.renderers.narrated.filters import resampled
from creator.renderers.narrated.phrases import phrases
from creator.renderers.narrated.piper import Piper
from creator.renderers.narrated.script import from_cell
from creator.renderers.narrated.settings import VoiceSettings
from creator.renderers.narrated.timeline import FPS, Shot, TimedWord, lay_out
from creator.renderers.narrated.timing import by_pauses, listen
from creator.renderers.text.fonts import font_for

VOICE = "en_US-ljspeech-medium"
SIZE = (180, 320)
# Plain words: the judge would write numbers and names in its own way.
SCRIPT = """\
The best room for a plant may be your bathroom. Every shower fills the air with warm, gentle steam. The window lets \
in only soft light, and that feels just like the floor of a forest. Keep the pot away from the door, because cold air \
turns the leaves brown. Water it when the top of the soil feels dry, but never let it stand in a puddle. In spring, \
move it to a larger pot. Then wait a few weeks, and watch the new leaves open slowly toward the morning sun."""


def _plain(word: str) -> str:
    return re.sub(r"\W", "", word).casefold()


def _transcribe(video: Path, shots: list[Shot]) -> Iterator[TimedWord]:
    """A scene at a time, since the judge hears at most 30 seconds."""
    judge = pipeline("automatic-speech-recognition", "openai/whisper-tiny")
    sound = numpy.concatenate([frame.to_ndarray()[0] for frame in resampled(video, "flt", 16000, "mono")])
    start = 0.0
    for shot in shots:
        end = start + shot.frames / FPS
        part = sound[round(start * 16000) : round(end * 16000)]
        for word in judge(part, return_timestamps="word", generate_kwargs={"language": "en"})["chunks"]:
            yield TimedWord(_plain(word["text"]), start + word["timestamp"][0], start + (word["timestamp"][1] or 0))
        start = end


def _judged(way: str, shots: list[Shot], heard_as: dict[int, TimedWord]) -> Iterator[Line]:
    offsets, number = [], 0
    for caption in (run for shot in shots for run in phrases(shot.words, LETTERS_AT_ONCE)):
        if number in heard_as:
            offsets.append(1000 * abs(caption[0].start - heard_as[number].start))
        number += len(caption)
    yield Line(f"{len(offsets)} captions, timed by {way}: median offset", "ms", median(offsets))
    yield Line(f"{len(offsets)} captions, timed by {way}: more than 300 ms off", "", sum(ms > 300 for ms in offsets))
    yield Line(f"{len(offsets)} captions, timed by {way}: largest offset", "ms", max(offsets), target=Target(300))


def main(folder: Path) -> Iterator[Line]:
    voice, speeches = Piper(VoiceSettings(kind="piper", voice=VOICE), folder), []
    for scene in from_cell(SCRIPT).scenes:
        speeches.append(voice.speak(scene.say, VOICE, Path(tempfile.mkdtemp(dir=folder))))
    background(SIZE, "", 0).save(picture := folder / "picture.png")
    shots = list(lay_out(speeches, [picture] * len(speeches)))
    font = font_for(SCRIPT, "the script", None, "Black")
    assemble(shots, SIZE, font, None, folder / "video.mp4", lambda done, total: None)
    written, heard = [_plain(word) for word in SCRIPT.split()], list(_transcribe(folder / "video.mp4", shots))
    matcher = SequenceMatcher(None, written, [word.text for word in heard], autojunk=False)
    errors = sum(max(b - a, d - c) for kind, a, b, c, d in matcher.get_opcodes() if kind != "equal")
    yield Line(f"word errors in {len(written)} words", "%", 100 * errors / len(written), target=Target(5))
    heard_as = {a + n: heard[b + n] for a, b, count in matcher.get_matching_blocks() for n in range(count)}
    yield from _judged("phonemes", shots, heard_as)
    untimed = [replace(s, words=by_pauses([word.text for word in s.words], listen(s.file)[1])) for s in speeches]
    yield from _judged("pauses", list(lay_out(untimed, [picture] * len(untimed))), heard_as)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(HEADER, *main(Path(scratch)), sep="\n")
