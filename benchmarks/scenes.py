"""The scenes of the video benchmark, with every effect. As a program, it assembles them as the renderer does."""

import json
import math
import random
import sys
import wave
from array import array
from pathlib import Path

import av
from PIL import Image, ImageDraw

from creator.renderers.narrated.assemble import AUDIO_BIT_RATE, X264, assemble
from creator.renderers.narrated.captions import moments
from creator.renderers.narrated.look import Look, open_logo
from creator.renderers.narrated.timeline import FPS, Shot, TimedWord
from creator.renderers.narrated.timing import spread
from creator.renderers.text.fonts import font_for
from creator.renderers.text.words import written_words

SIZE = (1080, 1920)
SCENE_SECONDS = 5
_COLOUR = "#e4572e"
_PHOTOS = {
    "tall-1.jpg": (1600, 2400),
    "wide-1.jpg": (2400, 1600),
    "tall-2.jpg": (1600, 2400),
    "wide-2.jpg": (2400, 1600),
}
_PICTURES = ("tall-1.jpg", "wide-1.jpg", "wide.mp4", "tall-2.jpg", "wide-2.jpg", "drawing.png")
_SAID = "Moss has no roots, so every tiny leaf drinks the rain itself."


def prepare(folder: Path, seconds: int) -> None:
    """Write the files that both sides use, and `scenes.json`, which tells the baseline what to make of them."""
    for name, size in _PHOTOS.items():
        _photo(random.Random(name), size).save(folder / name, quality=88)
    _clip(folder / "wide.mp4")
    for name, side in (("drawing.png", 800), ("logo.png", 108)):
        drawing = Image.new("RGBA", (side, side))
        ImageDraw.Draw(drawing).ellipse((0, 0, side - 1, side - 1), outline="navy", width=side // 6)
        drawing.save(folder / name)
    _tone(folder / "speech.wav", 220, SCENE_SECONDS - 0.2)
    _tone(folder / "music.wav", 330, 20)
    shots, look = _shots(seconds), _look(folder)
    captions, start = [], 0
    for moment in moments(shots, look):
        words = moment.caption.words
        if words:
            captions.append((words, moment.marked, moment.caption.is_hook, start / FPS, (start + moment.frames) / FPS))
        start += moment.frames
    plan = {
        "size": SIZE,
        "fps": FPS,
        "x264": X264,
        "audio_bit_rate": AUDIO_BIT_RATE,
        "font": str(look.font),
        "colour": _COLOUR,
        "safe_area": look.safe_area,
        "scenes": [(str(shot.picture), shot.headline, shot.frames / FPS) for shot in shots],
        "captions": captions,
    }
    (folder / "scenes.json").write_text(json.dumps(plan))


def _shots(seconds: int) -> list[Shot]:
    def timed(start: int) -> list[TimedWord]:
        words = written_words(_SAID)
        return spread(words, [len(word) for word in words], [(start, start + SCENE_SECONDS - 0.2)])

    shots = []
    for number, start in enumerate(range(0, seconds, SCENE_SECONDS)):
        picture = Path(_PICTURES[number % len(_PICTURES)])
        headline = f"{number}. Why moss has no roots" if number else ""
        shots.append(Shot(picture, Path("speech.wav"), SCENE_SECONDS * FPS, timed(start), headline))
    return shots


def _look(folder: Path) -> Look:
    font = font_for(_SAID, "the script", None, "Black")
    return Look(SIZE, font, colour=_COLOUR, logo=open_logo(folder / "logo.png"), captions="boxed")


def _photo(chance: random.Random, size: tuple[int, int]) -> Image.Image:
    """Return noise with detail at every scale, so that the encoder has as much to do as with a photograph."""
    picture = Image.new("RGB", size)
    for grain, share in ((400, 1), (100, 0.35), (25, 0.2), (6, 0.12), (2, 0.06)):
        across, down = size[0] // grain, size[1] // grain
        noise = Image.frombytes("RGB", (across, down), chance.randbytes(3 * across * down))
        picture = Image.blend(picture, noise.resize(size), share)
    return picture


def _clip(path: Path) -> None:
    """Write a pan of 1280 by 720 that lasts one scene."""
    view = _photo(random.Random(path.name), (2000, 720))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=FPS, options={"preset": "veryfast"})
        stream.width, stream.height = 1280, 720
        for frame in range(SCENE_SECONDS * FPS):
            window = view.crop((3 * frame, 0, 3 * frame + 1280, 720))
            container.mux(stream.encode(av.VideoFrame.from_image(window)))
        container.mux(stream.encode(None))


def _tone(path: Path, hertz: int, seconds: float) -> None:
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 24_000, 0, "NONE", ""))
        samples = (round(8000 * math.sin(math.tau * hertz * n / 24_000)) for n in range(round(seconds * 24_000)))
        sound.writeframes(array("h", samples))


if __name__ == "__main__":
    assemble(_shots(int(sys.argv[1])), _look(Path()), Path("music.wav"), Path("video.mp4"), lambda done, total: None)
