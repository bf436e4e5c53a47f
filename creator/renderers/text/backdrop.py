"""The colours and the ground that words are set on where there is no picture."""

import colorsys
import math
import zlib
from collections.abc import Callable
from typing import NamedTuple

from PIL import Image, ImageColor, ImageDraw, ImageOps

WHITE = "#ffffff"
NEAR_BLACK = "#101018"
_LIGHT_COLOUR = 0.3
"""Above this luminance, white words on a colour have less than the contrast of 3 to 1 that large type needs."""
_SMOOTHING = 2
"""Shapes are drawn this much larger, because Pillow's have jagged edges."""
_Point = tuple[float, float]


class Palette(NamedTuple):
    dark: str
    light: str
    """The lighter end of the ground, on which white words can still be read."""
    accent: str


_PALETTES = (
    Palette("#07211f", "#14665a", "#ffd27a"),
    Palette("#0b1533", "#27499c", "#7fe3ff"),
    Palette("#1d0f33", "#69309a", "#ffb3d1"),
    Palette("#290d1b", "#9c3042", "#ffcf9e"),
    Palette("#0a1c2b", "#12607f", "#a8f0c6"),
    Palette("#2b0f08", "#b0471c", "#ffe08a"),
    Palette("#0d1f0c", "#35702a", "#e8f58c"),
    Palette("#230a24", "#a02470", "#ffd9a0"),
    Palette("#11123a", "#4b3fc4", "#9ff5dc"),
)


def palette_for(title: str) -> Palette:
    """Choose colours by the title, so that the same row always looks the same."""
    return _PALETTES[zlib.crc32(title.encode()) % len(_PALETTES)]


def palette_around(colour: str) -> Palette:
    """Return shades of a deep colour. A light one would turn muddy, so it is the accent on charcoal."""
    if luminance(colour) > _LIGHT_COLOUR:
        return Palette("#0e0f14", "#2b2e3a", colour)
    _, lightness, _ = _as_hls(colour)
    return Palette(_with_lightness(colour, 0.3 * lightness), _with_lightness(colour, min(lightness, 0.46)), "#ffdf78")


def ink_on(colour: str) -> str:
    """Return the colour of words that can be read on this one."""
    return NEAR_BLACK if luminance(colour) > _LIGHT_COLOUR else WHITE


def light_enough(colour: str) -> str:
    """Return the colour, made lighter if it could not be read inside a black outline."""
    _, lightness, _ = _as_hls(colour)
    while luminance(colour) < _LIGHT_COLOUR:
        lightness += 0.03
        colour = _with_lightness(colour, lightness)
    return colour


def luminance(colour: str) -> float:
    red, green, blue = ((channel / 255) ** 2.2 for channel in ImageColor.getrgb(colour)[:3])
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def draw_backdrop(size: tuple[int, int], palette: Palette, motif: int = 0, corner: int = 0) -> Image.Image:
    """Draw a glow and faint shapes that spread from a corner. Any numbers will do; 0 is rings at the lower right."""
    width, height = size
    glow = Image.new("L", (48, 48))
    distances = (math.hypot((x - 47) * width, (y - 49) * height) / 48 for y in range(48) for x in range(48))
    glow.putdata([round(255 * max(0, 1 - distance / (1.15 * math.hypot(*size))) ** 1.1) for distance in distances])
    picture = ImageOps.colorize(glow.resize(size, Image.Resampling.BICUBIC), palette.dark, palette.light)
    shapes = Image.new("L", (_SMOOTHING * width, _SMOOTHING * height))
    unit = _SMOOTHING * math.sqrt(width * height)
    centre = shapes.width - 0.06 * unit, shapes.height - 0.02 * unit
    _MOTIFS[motif % len(_MOTIFS)](ImageDraw.Draw(shapes), centre, unit)
    picture.paste(palette.accent, mask=shapes.reduce(_SMOOTHING))
    if corner % 2:
        picture = ImageOps.mirror(picture)
    return ImageOps.flip(picture) if corner % 4 >= 2 else picture


def _draw_rings(draw: ImageDraw.ImageDraw, centre: _Point, unit: float) -> None:
    for step, radius in enumerate((0.52, 0.4, 0.28, 0.18, 0.09)):
        draw.circle(centre, radius * unit, fill=2 + step * step * 2, outline=18 + step * 14, width=round(unit / 600))


def _draw_bands(draw: ImageDraw.ImageDraw, centre: _Point, unit: float) -> None:
    for step, radius in enumerate((0.74, 0.58, 0.43, 0.29, 0.15)):
        draw.regular_polygon((*centre, radius * unit), 4, rotation=45, fill=5 + step * step * 2)


def _draw_dots(draw: ImageDraw.ImageDraw, centre: _Point, unit: float) -> None:
    gap = 0.045 * unit
    for row in range(-1, 16):
        for column in range(-2, 16):
            across = column + row % 2 / 2
            if (nearness := 1 - math.hypot(across, row) / 15) > 0.08:
                draw.circle((centre[0] - across * gap, centre[1] - row * gap), 0.36 * gap * nearness, fill=34)


def _draw_rays(draw: ImageDraw.ImageDraw, centre: _Point, unit: float) -> None:
    x, y = centre
    for step, radius in enumerate((2, 0.5, 0.25)):
        reach = radius * unit
        for angle in range(0, 360, 18):
            draw.pieslice((x - reach, y - reach, x + reach, y + reach), angle, angle + 9, fill=7 + step * 9)


_MOTIFS: tuple[Callable[[ImageDraw.ImageDraw, _Point, float], None], ...] = (
    _draw_rings,
    _draw_bands,
    _draw_dots,
    _draw_rays,
)


def _as_hls(colour: str) -> tuple[float, float, float]:
    red, green, blue = ImageColor.getrgb(colour)[:3]
    return colorsys.rgb_to_hls(red / 255, green / 255, blue / 255)


def _with_lightness(colour: str, lightness: float) -> str:
    hue, _, saturation = _as_hls(colour)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in colorsys.hls_to_rgb(hue, lightness, saturation))
