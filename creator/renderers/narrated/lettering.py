"""Large outlined words, which can be read over any picture."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from creator.renderers.narrated.timeline import Size
from creator.renderers.text.layout import right_to_left

_INK = "#ffffff"
_MARKED_INK = "#ffd83d"
_OUTLINE = "#101018"
# These three are in ems, that is, as shares of the font's size.
_LINE_HEIGHT = 1.14
_OUTLINE_WIDTH = 0.075
_MARGIN = 0.25
_SMALLEST_SIZE = 4
_LEFT_BASELINE = "ls"

Lines = list[list[str]]


class Lettering:
    """Words centred in a box, at `size` or at the largest size below it that fits."""

    def __init__(self, words: Sequence[str], font: Path, size: int, box: Size) -> None:
        self._words = words
        self._font, lines = _fit(words, font, size, box)
        self._places = _place_words(lines, self._font, box)
        outline = Image.new("L", box)
        stroke = max(1, round(self._font.size * _OUTLINE_WIDTH))
        for word, place in zip(words, self._places, strict=True):
            ImageDraw.Draw(outline).text(place, word.strip(), 255, self._font, _LEFT_BASELINE, stroke_width=stroke)
        self._unmarked = Image.new("RGBA", box, _OUTLINE)
        self._unmarked.putalpha(_with_shadow(outline, self._font.size))
        for number in range(len(words)):
            self._write_word(self._unmarked, number, _INK)

    def picture(self, marked: int | None = None) -> Image.Image:
        """Return the words on a clear ground, with the word of that number in colour."""
        picture = self._unmarked.copy()
        if marked is not None:
            self._write_word(picture, marked, _MARKED_INK)
        return picture

    def _write_word(self, picture: Image.Image, number: int, colour: str) -> None:
        word = self._words[number].strip()
        ImageDraw.Draw(picture).text(self._places[number], word, colour, self._font, _LEFT_BASELINE)


def _fit(words: Sequence[str], path: Path, size: int, box: Size) -> tuple[ImageFont.FreeTypeFont, Lines]:
    """Return the font at the largest size that fits the box, and the words in lines of about equal length."""
    box_width, box_height = box
    while True:
        font = ImageFont.truetype(path, size)
        margins = 2 * _MARGIN * size
        room = box_width - margins
        lines = _break_into_lines(words, font, room)
        fits_across = all(_line_width(line, font) <= room for line in lines)
        fits_down = len(lines) * _LINE_HEIGHT * size + margins <= box_height
        if (fits_across and fits_down) or size <= _SMALLEST_SIZE:
            break
        size = int(size * 0.92)
    # Narrowing the lines for as long as none is added evens them out.
    while len(lines) > 1 and room > size:
        room -= size
        narrower = _break_into_lines(words, font, room)
        if len(narrower) != len(lines):
            break
        lines = narrower
    return font, lines


def _break_into_lines(words: Sequence[str], font: ImageFont.FreeTypeFont, room: float) -> Lines:
    lines: Lines = []
    for word in words:
        if lines and _line_width([*lines[-1], word], font) <= room:
            lines[-1].append(word)
        else:
            lines.append([word])
    return lines


def _place_words(lines: Lines, font: ImageFont.FreeTypeFont, box: Size) -> list[tuple[int, int]]:
    """Return the left end of each word's baseline."""
    box_width, box_height = box
    is_right_to_left = right_to_left("".join(word for line in lines for word in line))
    places = []
    for number, line in enumerate(lines):
        lines_below_middle = number - (len(lines) - 1) / 2
        baseline = box_height / 2 + lines_below_middle * _LINE_HEIGHT * font.size + 0.3 * font.size
        offset = (box_width - _line_width(line, font)) / 2
        for word in line:
            left = box_width - offset - font.getlength(word.strip()) if is_right_to_left else offset
            places.append((round(left), round(baseline)))
            offset += _advance(word, font)
    return places


def _line_width(line: Sequence[str], font: ImageFont.FreeTypeFont) -> float:
    return sum(_advance(word, font) for word in line[:-1]) + font.getlength(line[-1].strip())


def _advance(word: str, font: ImageFont.FreeTypeFont) -> float:
    """Return the distance from the start of this word to that of the next."""
    if word.endswith(" "):
        # The outline takes up some of a space, so the space is widened.
        return font.getlength(word) + _OUTLINE_WIDTH * font.size
    return font.getlength(word)


def _with_shadow(outline: Image.Image, font_size: float) -> Image.Image:
    """Return the outline's mask with a soft shadow below it."""
    # Blurring at a quarter of the size looks the same, and takes a sixteenth of the time.
    blurred = outline.reduce(4).filter(ImageFilter.GaussianBlur(font_size / 64)).point(lambda value: value * 0.55)
    shadow = Image.new("L", outline.size)
    shadow.paste(blurred.resize(outline.size, Image.Resampling.BILINEAR), (0, round(font_size / 20)))
    shadow.paste(255, mask=outline)
    return shadow
