"""Drawn pictures that need no account: a sky, a sun, and hills that fade into the distance."""

import math
import random

from PIL import Image, ImageColor, ImageDraw, ImageOps

from creator.renderers.narrated.timeline import Size

# The top of the sky, the horizon, the sun, the farthest hill and the nearest.
_PALETTES = (
    ("#2b2d6e", "#ff9a76", "#ffe9b8", "#b8588a", "#1c1440"),
    ("#0f5e6e", "#c8f0c8", "#fffbe0", "#4fae94", "#06292e"),
    ("#0b1747", "#5f8fe0", "#eef4ff", "#3f5fb8", "#080f30"),
    ("#c2453f", "#ffd489", "#fff6dc", "#e07b4f", "#3a1228"),
    ("#2f7fd0", "#d6f1ff", "#ffffff", "#6fb0cf", "#0c2f4a"),
    ("#3d1a66", "#f29ac2", "#fff0f0", "#9a58b5", "#1a0c38"),
)
_HILLS = 5
_SMOOTHING = 2
"""Shapes are drawn this much larger, because Pillow's have jagged edges."""


def background(size: Size, topic: str, scene: int) -> Image.Image:
    """Draw a scene's picture. The same arguments give the same one, and no two scenes in a row share their colours."""
    width, height = size
    first_palette = random.Random(topic).randrange(len(_PALETTES))
    top, horizon, sun, far, near = _PALETTES[(first_palette + scene) % len(_PALETTES)]
    chance = random.Random(f"{topic} {scene}")

    picture = Image.new("RGB", size, horizon)
    sky = ImageOps.colorize(Image.linear_gradient("L"), top, horizon)
    picture.paste(sky.resize((width, round(0.53 * height))))
    sun_centre = width * chance.uniform(0.3, 0.7), height * chance.uniform(0.25, 0.34)
    sun_radius = min(size) * chance.uniform(0.09, 0.13)
    picture.paste(sun, mask=_sun_mask(size, sun_centre, sun_radius))
    for number in range(_HILLS):
        nearness = number / (_HILLS - 1)
        hill = _hill_mask(size, 0.45 + 0.39 * nearness**1.25, chance)
        picture.paste(_colour_between(far, near, nearness**0.8), mask=hill)
    return picture


def _sun_mask(size: Size, centre: tuple[float, float], radius: float) -> Image.Image:
    """Return a disc with three ever fainter rings around it."""
    width, height = (_SMOOTHING * side for side in size)
    large_centre = [_SMOOTHING * coordinate for coordinate in centre]
    mask = Image.new("L", (width, height))
    for spread, strength in ((3.6, 9), (2.6, 20), (1.7, 40), (1, 255)):
        ImageDraw.Draw(mask).circle(large_centre, _SMOOTHING * radius * spread, strength)
    return mask.reduce(_SMOOTHING)


def _hill_mask(size: Size, level: float, chance: random.Random) -> Image.Image:
    """Return all that is below a crest of three waves. `level` is its place from the top, as a share of the height."""
    width, height = (_SMOOTHING * side for side in size)
    unit = min(width, height)
    waves = []
    for harmonic in (1, 2, 4):
        rise = unit * 0.05 / harmonic**1.4
        rate = harmonic * chance.uniform(3.5, 5.5) / unit
        waves.append((rise, rate, chance.uniform(0, math.tau)))
    crest = [
        (x, level * height + sum(rise * math.sin(rate * x + phase) for rise, rate, phase in waves))
        for x in range(0, width + 8, 8)
    ]
    mask = Image.new("L", (width, height))
    ImageDraw.Draw(mask).polygon([*crest, (width, height), (0, height)], 255)
    return mask.reduce(_SMOOTHING)


def _colour_between(one: str, other: str, share: float) -> tuple[int, ...]:
    pairs = zip(ImageColor.getrgb(one), ImageColor.getrgb(other), strict=True)
    return tuple(round(start + (end - start) * share) for start, end in pairs)
