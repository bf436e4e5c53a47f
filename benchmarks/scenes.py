"""The scenes of the video benchmark. As a program, it assembles them as the narrated renderer does."""

import json
import math
import random
import sys
import wave
from array import array
from pathlib import Path

from PIL import Image

from creator.renderers.narrated.assemble import AUDIO_BIT_RATE, X264, assemble
from creator.renderers.narrated.captions import LETTERS_AT_ONCE, caption_band
from creator.renderers.narrated.phrases import phrases
from creator.renderers.narrated.timeline import FPS, Shot, TimedWord
from creator.renderers.narrated.timing import spread, written_words
from creator.renderers.text.fonts import font_for

SIZE = (1080, 1920)
SCENE_SECONDS = 5
_PICTURES = 6
_SAID = "Moss has no roots, so every tiny leaf drinks the rain itself."


def prepare(folder: Path, seconds: int) -> None:
    """Writes the files that both sides use, and `scenes.json`, which tells the baseline what to make of them."""
    for number in range(_PICTURES):
        _photo(random.Random(number)).save(folder / f"{number}.jpg", quality=88)
    _tone(folder / "speech.wav", 220, SCENE_SECONDS - 0.2)
    _tone(folder / "music.wav", 330, 20)
    shots, band = _shots(seconds), caption_band(SIZE)
    runs = [run for shot in shots for run in phrases(shot.words, LETTERS_AT_ONCE)]
    plan = {
        "size": SIZE,
        "fps": FPS,
        "x264": X264,
        "audio_bit_rate": AUDIO_BIT_RATE,
        "font": str(_font()),
        "band": vars(band),
        "scenes": [(str(shot.picture), str(shot.speech), shot.frames / FPS) for shot in shots],
        "captions": [("".join(word.text for word in run).strip(), run[0].start, run[-1].end) for run in runs],
    }
    (folder / "scenes.json").write_text(json.dumps(plan))


def _shots(seconds: int) -> list[Shot]:
    def timed(start: int) -> list[TimedWord]:
        words = written_words(_SAID)
        return spread(words, [len(word) for word in words], [(start, start + SCENE_SECONDS - 0.2)])

    return [
        Shot(Path(f"{number % _PICTURES}.jpg"), Path("speech.wav"), SCENE_SECONDS * FPS, timed(start))
        for number, start in enumerate(range(0, seconds, SCENE_SECONDS))
    ]


def _font() -> Path:
    return font_for(_SAID, "the script", None, "Black")


def _photo(chance: random.Random) -> Image.Image:
    """Detail at every scale, so that the encoder has as much to do as with a photograph."""
    picture = Image.new("RGB", (1600, 2400))
    for across, share in ((4, 1), (16, 0.35), (64, 0.2), (256, 0.12), (800, 0.06)):
        noise = Image.frombytes("RGB", (across, across * 3 // 2), chance.randbytes(across * across * 9 // 2))
        picture = Image.blend(picture, noise.resize(picture.size), share)
    return picture


def _tone(path: Path, hertz: int, seconds: float) -> None:
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 24_000, 0, "NONE", ""))
        samples = (round(8000 * math.sin(math.tau * hertz * n / 24_000)) for n in range(round(seconds * 24_000)))
        sound.writeframes(array("h", samples))


if __name__ == "__main__":
    assemble(_shots(int(sys.argv[1])), SIZE, _font(), Path("music.wav"), Path("video.mp4"), lambda done, total: None)
