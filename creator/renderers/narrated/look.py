"""The channel's look, and where in the frame each thing goes."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from core.model.failures import Invalid, NeedsPerson
from creator.renderers.narrated.framing import even
from creator.renderers.narrated.settings import CaptionStyle
from creator.renderers.narrated.stills import open_still
from creator.renderers.narrated.timeline import Size
from creator.renderers.text.backdrop import Palette, draw_backdrop, palette_around, palette_for

_COLOUR_OVER_PICTURES = "#ffd83d"
# The apps' own buttons and text cover these shares of a tall frame. Its left side mirrors its right.
_COVERED_TOP, _COVERED_BOTTOM, _COVERED_RIGHT = 0.15, 0.25, 0.15
_MARGIN = 0.06
"""Other frames keep this share of their shorter side clear."""


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def size(self) -> Size:
        return self.width, self.height

    def rows(self, start: float, end: float) -> "Box":
        """Return the part between two shares of the height. Even measures stay even."""
        top, bottom = 2 * round(start * self.height / 2), 2 * round(end * self.height / 2)
        return Box(self.left, self.top + top, self.width, bottom - top)


@dataclass(frozen=True)
class Look:
    """All that decides how one video is drawn."""

    size: Size
    font: Path
    topic: str = ""
    """The topic chooses the backdrop's shapes, and its colours unless the channel has one."""
    heading: str = ""
    """What heads a scene that has neither a picture nor a headline."""
    colour: str | None = None
    logo: Image.Image | None = None
    captions: CaptionStyle = "plain"
    is_right_to_left: bool = False

    @property
    def is_tall(self) -> bool:
        return self.size[1] > self.size[0]

    @property
    def unit(self) -> int:
        """The shorter side, of which the sizes of type are shares."""
        return min(self.size)

    @property
    def palette(self) -> Palette:
        return palette_around(self.colour) if self.colour else palette_for(self.topic)

    @property
    def colour_over_pictures(self) -> str:
        return self.colour or _COLOUR_OVER_PICTURES

    @property
    def safe_area(self) -> Box:
        """The part of the frame that words and the logo keep to. Every measure is even, as 4:2:0 needs."""
        width, height = self.size
        if self.is_tall:
            left, top = even(_COVERED_RIGHT * width + 2), even(_COVERED_TOP * height + 2)
            return Box(left, top, width - 2 * left, even((1 - _COVERED_BOTTOM) * height) - top)
        margin = even(_MARGIN * self.unit)
        return Box(margin, margin, width - 2 * margin, height - 2 * margin)

    def backdrop(self, size: Size, part: int) -> Image.Image:
        """Draw the ground for a part of the video that has no picture. Each part has its glow in another corner."""
        motif = zlib.crc32(self.topic.encode()) >> 8
        return draw_backdrop(size, self.palette, motif, corner=(0, 3, 1, 2)[part % 4])


def open_logo(path: Path) -> Image.Image:
    """Return the logo without any clear margin around it."""
    try:
        logo = open_still(path, (1024, 1024))
    except Invalid:
        logo = None
    if logo is None:
        raise NeedsPerson(f"`logo` in [creator.narrated] should be a PNG, JPEG or WebP picture: {path} is not one.")
    logo = logo.convert("RGBA")
    return logo.crop(logo.getchannel("A").getbbox())
