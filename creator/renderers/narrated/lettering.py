"""Large words, set to fit a box, of which one may be marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, NamedTuple

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from creator.renderers.narrated.timeline import Size
from creator.renderers.text.backdrop import NEAR_BLACK, WHITE, ink_on
from creator.renderers.text.direction import from_the_left, has_right_to_left
from creator.renderers.text.layout import even_runs
from creator.renderers.text.words import is_unspaced

# These are in ems, that is, as shares of the font's size.
_LINE_HEIGHT = 1.14
_LINE_HEIGHT_OF_TALL_SCRIPTS = 1.3
_BASELINE_BELOW_MIDDLE = 0.3
_OUTLINE_WIDTH = 0.075
_EXTRA_WEIGHT = 0.018
_EXTRA_SPACE = 0.07
_MARGIN_AT_SIDES = 0.3
_MARGIN_ABOVE_AND_BELOW = 0.22
_BOX_AROUND_WORD = 0.15
_CORNER_RADIUS = 0.2
_SMALLEST_SIZE = 3
_STEP_DOWN = 0.94
_LEFT_BASELINE = "ls"

Alignment = Literal["left", "centre", "right"]
Lines = list[list[str]]
Font = ImageFont.FreeTypeFont


@dataclass(frozen=True)
class Style:
    size: float
    """The size of the type, unless the words need a smaller one to fit."""
    ink: str = WHITE
    is_outlined: bool = False
    """An outline and a shadow let the words be read over any picture."""
    plate: str | None = None
    """The colour of a rounded plate behind all the words."""
    mark: str = WHITE
    is_mark_a_box: bool = False
    """Whether the marked word stands on a box of the colour `mark`, or is written in it."""
    align: Alignment = "centre"
    margin: int | None = None
    """The pixels at each side, where words of several sizes must start in line. Otherwise the size decides."""


class _Placed(NamedTuple):
    text: str
    left: int
    baseline: int
    direction: str | None


class Lettering:
    """Words in lines of about equal length. Its pictures are no larger than the words need, and fit in `room`."""

    def __init__(self, words: Sequence[str], font: Path, style: Style, room: Size, is_right_to_left: bool) -> None:
        self._style = style
        text = "".join(words)
        has_tall_letters = is_unspaced(text) or has_right_to_left(text)
        self._leading = _LINE_HEIGHT_OF_TALL_SCRIPTS if has_tall_letters else _LINE_HEIGHT
        self._font, lines = self._fit(words, font, room)
        em = self._font.size
        # Many fonts for Chinese and Japanese come in one thin weight.
        is_thin = is_unspaced(text) and self._font.getname()[1] in ("Regular", "Book", "Light")
        self._extra_weight = _EXTRA_WEIGHT * em if is_thin else 0
        width = max(_line_width(line, self._font) for line in lines) + 2 * self._margin(em)
        self.size = round(width), round(self._height(len(lines), em))
        self._words = self._place(lines, is_right_to_left and has_right_to_left(text))
        self._unmarked = self._ground()
        for word in self._words:
            self._write(self._unmarked, word, style.ink)

    def picture(self, marked: int | None = None) -> Image.Image:
        """Return the words on a clear ground, with the word of that number marked."""
        if marked is None:
            return self._unmarked
        picture, word, colour = self._unmarked.copy(), self._words[marked], self._style.mark
        if self._style.is_mark_a_box:
            em = self._font.size
            middle, half = word.baseline - _BASELINE_BELOW_MIDDLE * em, self._leading * em / 2
            right = word.left + self._font.getlength(word.text)
            around = _BOX_AROUND_WORD * em if not is_unspaced(word.text) else 0
            box = _rounded((round(right - word.left + 2 * around), round(2 * half)), colour, em)
            picture.alpha_composite(box, (round(word.left - around), round(middle - half + 0.04 * em)))
            colour = ink_on(colour)
        self._write(picture, word, colour)
        return picture

    def _margin(self, em: float) -> float:
        return _MARGIN_AT_SIDES * em if self._style.margin is None else self._style.margin

    def _height(self, lines: int, em: float) -> float:
        return (lines * self._leading + 2 * _MARGIN_ABOVE_AND_BELOW) * em

    def _fit(self, words: Sequence[str], path: Path, room: Size) -> tuple[Font, Lines]:
        """Return the font at the largest size that fits, and the words in lines. A little smaller may save a line."""

        def set_at(size: float) -> tuple[Font, Lines, bool]:
            font = ImageFont.truetype(path, max(_SMALLEST_SIZE, int(size)))
            width = max(1, room[0] - 2 * self._margin(font.size))
            lines = _break_into_lines(words, font, width)
            fits_across = all(_line_width(line, font) <= width for line in lines)
            return font, lines, fits_across and self._height(len(lines), font.size) <= room[1]

        font, lines, fits = set_at(self._style.size)
        while not fits and font.size > _SMALLEST_SIZE:
            font, lines, fits = set_at(font.size * _STEP_DOWN)
        if len(lines) > 1:
            smaller_font, fewer_lines, _ = set_at(font.size * _STEP_DOWN**2)
            if len(fewer_lines) < len(lines):
                return smaller_font, fewer_lines
        return font, lines

    def _place(self, lines: Lines, is_right_to_left: bool) -> list[_Placed]:
        """Return where each word goes, in the order in which they are spoken."""
        font, em = self._font, self._font.size
        placed = []
        for number, line in enumerate(lines):
            middle = (_MARGIN_ABOVE_AND_BELOW + (number + 0.5) * self._leading) * em
            baseline = round(middle + _BASELINE_BELOW_MIDDLE * em)
            spare = self.size[0] - 2 * self._margin(em) - _line_width(line, font)
            left = self._margin(em) + spare * {"left": 0, "centre": 0.5, "right": 1}[self._style.align]
            of_line = {}
            order = from_the_left(line, is_right_to_left)
            for (index, backwards), (next_index, _) in zip(order, [*order[1:], order[-1]], strict=True):
                text = line[index].strip()
                # Pillow takes a direction only with FriBiDi, which other text must not need.
                needs_direction = is_right_to_left or has_right_to_left(text)
                direction = ("rtl" if backwards else "ltr") if needs_direction else None
                of_line[index] = _Placed(text, round(left), baseline, direction)
                left += font.getlength(text) + _space_after(line[min(index, next_index)], font)
            placed += [of_line[index] for index in range(len(line))]
        return placed

    def _ground(self) -> Image.Image:
        style, em = self._style, self._font.size
        if style.plate:
            return _rounded(self.size, style.plate, em)
        if not style.is_outlined:
            # The clear pixels have the ink's colour, or the edges of the letters would be dark.
            ground = Image.new("RGBA", self.size, style.ink)
            ground.putalpha(0)
            return ground
        outline = Image.new("L", self.size)
        for word in self._words:
            self._write(outline, word, 255, max(1, round(em * _OUTLINE_WIDTH)))
        ground = Image.new("RGBA", self.size, NEAR_BLACK)
        ground.putalpha(_with_shadow(outline, em))
        return ground

    def _write(self, picture: Image.Image, word: _Placed, ink: Any, stroke: int = 0) -> None:
        ImageDraw.Draw(picture).text(
            (word.left, word.baseline),
            word.text,
            ink,
            self._font,
            _LEFT_BASELINE,
            direction=word.direction,
            stroke_width=stroke + self._extra_weight,
        )


def _break_into_lines(words: Sequence[str], font: Font, room: float) -> Lines:
    spaces = [_space_after(word, font) for word in words]
    advances = (font.getlength(word.strip()) + space for word, space in zip(words, spaces, strict=True))
    starts = list(accumulate(advances, initial=0.0))
    runs = even_runs(words, lambda start, end: starts[end] - starts[start] - spaces[end - 1], room)
    return [list(words[run.start : run.stop]) for run in runs]


def _line_width(line: Sequence[str], font: Font) -> float:
    return sum(font.getlength(word.strip()) for word in line) + sum(_space_after(word, font) for word in line[:-1])


def _space_after(word: str, font: Font) -> float:
    """Return the gap between this word and the next. An outline or a box takes up some of it, so it is widened."""
    return font.getlength(" ") + _EXTRA_SPACE * font.size if word.endswith(" ") else 0


def _rounded(size: Size, colour: str, em: float) -> Image.Image:
    """Return a plate with round corners. It is drawn at twice the size, because Pillow's corners are jagged."""
    width, height = (2 * max(1, side) for side in size)
    mask = Image.new("L", (width, height))
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, width - 1, height - 1), 2 * _CORNER_RADIUS * em, fill=255)
    plate = Image.new("RGBA", (width // 2, height // 2), colour)
    plate.putalpha(mask.reduce(2))
    return plate


def _with_shadow(outline: Image.Image, font_size: float) -> Image.Image:
    """Return the outline's mask with a soft shadow below it."""
    # Blurring at a quarter of the size looks the same, and takes a sixteenth of the time.
    blurred = outline.reduce(4).filter(ImageFilter.GaussianBlur(font_size / 64)).point(lambda value: value * 0.55)
    shadow = Image.new("L", outline.size)
    shadow.paste(blurred.resize(outline.size, Image.Resampling.BILINEAR), (0, round(font_size / 20)))
    shadow.paste(255, mask=outline)
    return shadow
