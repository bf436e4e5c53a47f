"""All that is drawn over the footage: the logo, the headline, the hook and the captions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from creator.renderers.narrated.captions import CaptionMoment, moments, spoken_hook
from creator.renderers.narrated.footage import first_picture
from creator.renderers.narrated.framing import even
from creator.renderers.narrated.lettering import Alignment, Lettering, Style
from creator.renderers.narrated.look import Box, Look
from creator.renderers.narrated.timeline import Shot
from creator.renderers.text.backdrop import ink_on, light_enough
from creator.renderers.text.direction import right_to_left
from creator.renderers.text.words import written_words

# These are shares of the frame's shorter side.
_LOGO_HEIGHT = 0.1
_LOGO_WIDTH = 0.3
_GAP = 0.025
_HEADLINE_SIZE = 0.078
_CAPTION_SIZE = 0.096
_HOOK_SIZE = 0.105
_DISPLAY_SIZE = 0.15
_HEADING_SIZE = 0.05

_THUMBNAIL_LONGER_SIDE = 1280
"""YouTube asks for this many pixels. As a JPEG that is far below its limit on size."""


class _Slot(NamedTuple):
    """Where and how some words are set. `across` and `down` run from 0 to 1, and place them within the box."""

    box: Box
    style: Style
    across: float = 0.5
    down: float = 0.5


class Layer(NamedTuple):
    """Pictures of one size that follow each other at one place in the frame, each for so many frames."""

    left: int
    top: int
    pictures: Iterable[tuple[Image.Image, int]]


class Passage(NamedTuple):
    """A stretch of the video with one layout. Laying a layer on costs time by its area, so each is kept small."""

    frames: int
    layers: list[Layer]


def passages(shots: Sequence[Shot], look: Look) -> Iterator[Passage]:
    """Yield the passages in order. Together they last as long as the shots."""
    painter, safe_area = _Painter(look), look.safe_area

    def layout(moment: CaptionMoment) -> tuple[str, bool, bool]:
        return moment.shot.headline, moment.shot.picture is not None, moment.caption.is_hook

    for (headline, has_picture, is_hook), group in groupby(moments(shots, look), key=layout):
        of_passage = list(group)
        frames = sum(moment.frames for moment in of_passage)
        ground, slot = painter.ground(headline, has_picture, is_hook)
        layers = []
        if drawn := ground.getchannel("A").getbbox():
            left, top, right, bottom = _widened_to_even(drawn)
            pictures = [(ground.crop((left, top, right, bottom)), frames)]
            layers.append(Layer(safe_area.left + left, safe_area.top + top, pictures))
        if any(moment.caption.words for moment in of_passage):
            words = painter.spoken_words(of_passage, slot)
            layers.append(Layer(safe_area.left + slot.box.left, safe_area.top + slot.box.top, words))
        yield Passage(frames, layers)


def _widened_to_even(edges: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
    left, top, right, bottom = edges
    return left - left % 2, top - top % 2, right + right % 2, bottom + bottom % 2


def draw_thumbnail(shots: Sequence[Shot], look: Look, output: Path) -> Path:
    """Draw the hook over the first picture. The title is left out, since editors may still change it."""
    width, height = (even(side * _THUMBNAIL_LONGER_SIDE / max(look.size)) for side in look.size)
    look = replace(look, size=(width, height))
    picture, painter = shots[0].picture, _Painter(look)
    headline = next((shot.headline for shot in shots if shot.headline), "")
    hook = [word.text for word in spoken_hook(shots)] or written_words(headline)
    thumbnail = first_picture(picture, look.size) if picture else look.backdrop(look.size, 0)
    layer = painter.poster(hook, has_picture=picture is not None)
    thumbnail.paste(layer, look.safe_area[:2], mask=layer)
    thumbnail.save(output, "JPEG", quality=90)
    return output


class _Painter:
    """The layout of one video. Its boxes are measured within the safe area, and no two in use at once overlap."""

    def __init__(self, look: Look) -> None:
        self._look = look
        width, height = look.safe_area.size
        self._with_logo = Image.new("RGBA", (width, height))
        self._whole = self._beside_logo = self._below_logo = Box(0, 0, width, height)
        # In a wide frame headlines keep to the side where reading starts, and the logo takes the other.
        self._start = 0.5 if look.is_tall else float(look.is_right_to_left)
        if look.logo:
            self._place_logo(look.logo)

    def ground(self, headline: str, has_picture: bool, is_hook: bool) -> tuple[Image.Image, _Slot]:
        """Return the logo and any headline on a clear ground, and the slot that is left for the spoken words."""
        picture = self._with_logo.copy()
        if has_picture:
            return picture, self._lay_out_over_picture(picture, headline, is_hook)
        return picture, self._lay_out_without_picture(picture, headline, is_hook)

    def poster(self, hook: Sequence[str], *, has_picture: bool) -> Image.Image:
        """Return the logo and the hook, large enough to be read in a list of thumbnails."""
        picture, look = self._with_logo.copy(), self._look
        if has_picture:
            colour = look.colour_over_pictures
            style = Style(_DISPLAY_SIZE * look.unit, ink_on(colour), plate=colour, align=self._alignment)
            self._write(picture, hook, _Slot(self._below_logo.rows(0.56, 1), style, self._start, down=1))
        else:
            self._write(picture, hook, self._lay_out_without_picture(picture, "", is_hook=True))
        return picture

    def spoken_words(self, of_passage: Sequence[CaptionMoment], slot: _Slot) -> Iterator[tuple[Image.Image, int]]:
        """Yield a picture of the slot for each moment, and for how many frames it stays."""
        within_itself = slot._replace(box=Box(0, 0, *slot.box.size))
        for caption, of_caption in groupby(of_passage, key=lambda moment: moment.caption):
            lettering = self._letter(caption.words, slot) if caption.words else None
            for moment in of_caption:
                picture = Image.new("RGBA", slot.box.size)
                if lettering:
                    _put(picture, lettering.picture(moment.marked), within_itself)
                yield picture, moment.frames

    def _letter(self, words: Sequence[str], slot: _Slot) -> Lettering:
        is_right_to_left = self._look.is_right_to_left or right_to_left("".join(words))
        return Lettering(words, self._look.font, slot.style, slot.box.size, is_right_to_left)

    def _place_logo(self, logo: Image.Image) -> None:
        unit, (width, height) = self._look.unit, self._whole.size
        scale = min(_LOGO_WIDTH * unit / logo.width, _LOGO_HEIGHT * unit / logo.height)
        logo = logo.resize((even(scale * logo.width), even(scale * logo.height)), reducing_gap=2)
        _put(self._with_logo, logo, _Slot(self._whole, Style(0), across=1 - self._start, down=0))
        taken_down, taken_across = logo.height + even(_GAP * unit), logo.width + even(_GAP * unit)
        self._below_logo = self._beside_logo = Box(0, taken_down, width, height - taken_down)
        if not self._look.is_tall:
            self._beside_logo = Box(taken_across if self._start else 0, 0, width - taken_across, height)

    def _lay_out_over_picture(self, picture: Image.Image, headline: str, is_hook: bool) -> _Slot:
        look, colour = self._look, self._look.colour_over_pictures
        is_boxed = look.captions == "boxed"
        spoken = Style(
            _CAPTION_SIZE * look.unit,
            is_outlined=True,
            mark=colour if is_boxed else light_enough(colour),
            is_mark_a_box=is_boxed,
        )
        if is_hook:
            style = replace(spoken, size=_HOOK_SIZE * look.unit)
            if look.is_tall:
                return _Slot(self._below_logo.rows(0, 0.66), style, down=0)
            return _Slot(self._whole.rows(0.55, 1), style, down=1)
        style = Style(_HEADLINE_SIZE * look.unit, ink_on(colour), plate=colour, align=self._alignment)
        box = self._beside_logo.rows(0, 0.29 if look.is_tall else 0.25)
        self._write(picture, written_words(headline), _Slot(box, style, self._start, down=0))
        return _Slot(self._whole.rows(0.75 if look.is_tall else 0.82, 1), spoken, down=1)

    def _lay_out_without_picture(self, picture: Image.Image, headline: str, is_hook: bool) -> _Slot:
        """Let large type take the place of a picture. It keeps to the side where reading starts."""
        look, accent, area = self._look, self._look.palette.accent, self._below_logo
        side = float(look.is_right_to_left)
        align: Alignment = "right" if look.is_right_to_left else "left"
        is_boxed, margin = look.captions == "boxed", round(_GAP * look.unit)
        display = Style(_DISPLAY_SIZE * look.unit, mark=accent, is_mark_a_box=is_boxed, align=align, margin=margin)
        if look.captions == "none" and not is_hook:
            self._write_with_bar(
                picture, headline or look.heading, _Slot(area, replace(display, size=1.2 * display.size), side)
            )
            return _Slot(area, display)
        if headline:
            self._write_with_bar(picture, headline, _Slot(area.rows(0, 0.52), replace(display, ink=accent), side, 1))
            return _Slot(area.rows(0.55, 1), replace(display, size=_CAPTION_SIZE * look.unit), side, down=0)
        if not is_hook:
            small = replace(display, size=_HEADING_SIZE * look.unit, ink=accent)
            self._write_with_bar(picture, look.heading, _Slot(area.rows(0, 0.24), small, side, down=1))
            return _Slot(area.rows(0.26, 1), replace(display, size=0.88 * display.size), side, down=0.25)
        return _Slot(area, display, side)

    @property
    def _alignment(self) -> Alignment:
        if self._look.is_tall:
            return "centre"
        return "right" if self._look.is_right_to_left else "left"

    def _write(self, picture: Image.Image, words: Sequence[str], slot: _Slot) -> None:
        if words:
            _put(picture, self._letter(words, slot).picture(), slot)

    def _write_with_bar(self, picture: Image.Image, text: str, slot: _Slot) -> None:
        """Write the words under a short bar, as on a title card."""
        if not text:
            return
        thickness = max(1, round(0.012 * self._look.unit))
        left, top, width, height = slot.box
        slot = slot._replace(box=Box(left, top + 2 * thickness, width, height - 2 * thickness))
        lettering = self._letter(written_words(text), slot)
        _, words_top = _put(picture, lettering.picture(), slot)
        bar = Image.new("RGBA", (9 * thickness, thickness), self._look.palette.accent)
        margin = slot.style.margin or 0
        _put(
            picture,
            bar,
            slot._replace(box=Box(left + margin, words_top - 2 * thickness, width - 2 * margin, thickness)),
        )


def _put(picture: Image.Image, part: Image.Image, slot: _Slot) -> tuple[int, int]:
    """Copy the part to its place in the slot, and return its top left corner."""
    left, top, width, height = slot.box
    corner = left + round(slot.across * (width - part.width)), top + round(slot.down * (height - part.height))
    picture.paste(part, corner)
    return corner
