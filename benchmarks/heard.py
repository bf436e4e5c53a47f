"""What whisper hears of Piper: how it says prices, years and the like, and whether captions keep time with it.

It needs the `piper` extra, `transformers` and `torch`, and downloads the models.
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from statistics import median

import numpy
from transformers import Pipeline, pipeline

from benchmarks.table import HEADER, Line, Target
from creator.renderers.narrated.assemble import assemble
from creator.renderers.narrated.captions import LETTERS_AT_ONCE
from creator.renderers.narrated.english import ENGLISH_RULES
from creator.renderers.narrated.filters import resampled
from creator.renderers.narrated.look import Look
from creator.renderers.narrated.notation import read_scenes
from creator.renderers.narrated.phrases import phrases
from creator.renderers.narrated.piper import Piper
from creator.renderers.narrated.settings import VoiceSettings
from creator.renderers.narrated.spoken import as_spoken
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

# Each written sentence, with a pattern for the words that a person would say. The patterns are model-written.
FORMS = {
    "It costs $5.99 today.": "five dollars (and )?ninety nine",
    "Each one is £0.50 now.": "fifty pence",
    "They raised $2M last year.": "two million dollars",
    "The plan is $10/month for you.": "ten dollars (per|a) month",
    "It was built in 1847.": "eighteen forty seven",
    "She was born in 1905.": "nineteen (oh|o) five",
    "The war of 1939-1945 changed it.": "nineteen thirty nine to nineteen forty five",
    "It was big in the 1990s.": "nineteen nineties",
    "Wait 10-15 days for it.": "ten to fifteen days",
    "It began in World War II.": "world war two",
    "It was made for Henry VIII.": "henry the eighth",
    "We walked 12 km that day.": "twelve kilomet(er|re)s",
    "It can reach 60 mph on land.": "sixty miles (per|an) hour",
    "Keep it at 20°C all day.": "twenty degrees celsius",
    "The bag holds 5 kg of rice.": "five kilo(gram)?s",
    "Add 1/2 tsp of salt.": "half a teaspoon",
    "We met St. Peter there.": "saint peter",
    "He lives on Baker St. now.": "baker street",
    "It is cats vs. dogs again.": "cats versus dogs",
    "We open on Sept. 3 this year.": "september third",
    "This is the #1 mistake.": "number one",
    "Go to https://www.garden.com/deals now.": "go to garden( dot)? com slash deals",
}


def _plain(word: str) -> str:
    return re.sub(r"\W", "", word).casefold()


def _sound_of(file: Path) -> numpy.ndarray:
    return numpy.concatenate([frame.to_ndarray()[0] for frame in resampled(file, "flt", 16000, "mono")])


def _heard_in_words(judge: Pipeline, file: Path) -> str:
    """Transcribe without digits or signs, since whisper would write $5.99 however that was said."""
    vocabulary = judge.tokenizer.get_vocab()
    special = set(judge.tokenizer.all_special_ids) | set(judge.tokenizer.get_added_vocab().values())
    signs = [
        number for token, number in vocabulary.items() if re.search(r"[\d$£%°#/]", token) and number not in special
    ]
    text = judge(_sound_of(file), generate_kwargs={"language": "en", "suppress_tokens": signs, "max_new_tokens": 40})[
        "text"
    ]
    return " ".join(re.findall("[a-z]+", text.lower()))


def spoken_forms(folder: Path) -> Iterator[Line]:
    judge = pipeline("automatic-speech-recognition", "openai/whisper-base")
    voice = Piper(VoiceSettings(kind="piper", voice=VOICE), folder)
    for way, rules in (("as written", []), ("in their spoken forms", ENGLISH_RULES)):
        right = 0
        for written, wanted in FORMS.items():
            heard = _heard_in_words(judge, voice.speak(as_spoken(written, rules).for_the_voice, VOICE, folder).file)
            if re.search(wanted, heard):
                right += 1
            else:
                print(f"{way}: {written} was heard as: {heard}", file=sys.stderr)
        yield Line(f"of {len(FORMS)} sentences given to Piper {way}: heard as a person says them", "", right)


def _transcribe(video: Path, shots: list[Shot]) -> Iterator[TimedWord]:
    """Transcribe a scene at a time, since the judge hears at most 30 seconds."""
    judge = pipeline("automatic-speech-recognition", "openai/whisper-tiny")
    sound = _sound_of(video)
    start = 0.0
    for shot in shots:
        end = start + shot.frames / FPS
        part = sound[round(start * 16000) : round(end * 16000)]
        for word in judge(part, return_timestamps="word", generate_kwargs={"language": "en"})["chunks"]:
            yield TimedWord(_plain(word["text"]), start + word["timestamp"][0], start + (word["timestamp"][1] or 0))
        start = end


def _judged(way: str, shots: list[Shot], heard_as: dict[int, TimedWord]) -> Iterator[Line]:
    offsets, number = [], 0
    for caption in (run for shot in shots for run in phrases(shot.words, LETTERS_AT_ONCE["portrait"])):
        if number in heard_as:
            offsets.append(1000 * abs(caption[0].start - heard_as[number].start))
        number += len(caption)
    yield Line(f"{len(offsets)} captions, timed by {way}: median offset", "ms", median(offsets))
    yield Line(f"{len(offsets)} captions, timed by {way}: more than 300 ms off", "", sum(ms > 300 for ms in offsets))
    yield Line(f"{len(offsets)} captions, timed by {way}: largest offset", "ms", max(offsets), target=Target(300))


def caption_times(folder: Path) -> Iterator[Line]:
    voice, speeches = Piper(VoiceSettings(kind="piper", voice=VOICE), folder), []
    scenes = read_scenes(SCRIPT)
    for scene in scenes:
        speeches.append(voice.speak(scene.say, VOICE, Path(tempfile.mkdtemp(dir=folder))))
    shots = list(lay_out(scenes, speeches, [None] * len(speeches)))
    font = font_for(SCRIPT, "the script", None, "Black")
    assemble(shots, Look(SIZE, font), None, folder / "video.mp4", lambda done, total: None)
    written, heard = [_plain(word) for word in SCRIPT.split()], list(_transcribe(folder / "video.mp4", shots))
    matcher = SequenceMatcher(None, written, [word.text for word in heard], autojunk=False)
    errors = sum(max(b - a, d - c) for kind, a, b, c, d in matcher.get_opcodes() if kind != "equal")
    yield Line(f"word errors in {len(written)} words", "%", 100 * errors / len(written), target=Target(5))
    heard_as = {a + n: heard[b + n] for a, b, count in matcher.get_matching_blocks() for n in range(count)}
    yield from _judged("phonemes", shots, heard_as)
    untimed = [replace(s, words=by_pauses([word.text for word in s.words], listen(s.file)[1])) for s in speeches]
    yield from _judged("pauses", list(lay_out(scenes, untimed, [None] * len(untimed))), heard_as)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(HEADER, *spoken_forms(Path(scratch)), *caption_times(Path(scratch)), sep="\n")
