"""Large outlined words, which can be read over any picture."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from creator.renderers.narrated.timeline import Size
from creator.renderers.text.layout import right_to_left

_INK, _MARKED, _OUTLINE = "#ffffff", "#ffd83d", "#101018"
_LEADING = 1.14
_OUTLINE_EMS, _MARGIN_EMS = 0.075, 0.25


class Lettering:
    """Words centred in a box, at `size` or at the largest size below it that fits."""

    def __init__(self, words: Sequence[str], font: Path, size: int, box: Size) -> None:
        self._font, lines = _fitted(words, font, size, box)
        self._words, self._places = words, _places(lines, self._font, box)
        outline = Image.new("L", box)
        for word, place in zip(words, self._places, strict=True):
            stroke = max(1, round(self._font.size * _OUTLINE_EMS))
            ImageDraw.Draw(outline).text(place, word.strip(), 255, self._font, "ls", stroke_width=stroke)
        self._behind = Image.new("RGBA", box, _OUTLINE)
        self._behind.putalpha(_with_shadow(outline, self._font.size))
        for number in range(len(words)):
            self._write(self._behind, number, _INK)

    def picture(self, marked: int | None = None) -> Image.Image:
        """With the word of that number in colour."""
        picture = self._behind.copy()
        if marked is not None:
            self._write(picture, marked, _MARKED)
        return picture

    def _write(self, picture: Image.Image, number: int, colour: str) -> None:
        ImageDraw.Draw(picture).text(self._places[number], self._words[number].strip(), colour, self._font, "ls")


def _fitted(words: Sequence[str], path: Path, size: int, box: Size) -> tuple[ImageFont.FreeTypeFont, list[list[str]]]:
    while True:
        font, margins = ImageFont.truetype(path, size), 2 * _MARGIN_EMS * size
        room = box[0] - margins
        lines = _lines(words, font, room)
        wide = any(_width(line, font) > room for line in lines)
        if size <= 4 or (not wide and len(lines) * _LEADING * size + margins <= box[1]):
            break
        size = int(size * 0.92)
    # Lines of about equal length.
    while len(lines) > 1 and room > size and len(narrower := _lines(words, font, room := room - size)) == len(lines):
        lines = narrower
    return font, lines


def _lines(words: Sequence[str], font: ImageFont.FreeTypeFont, room: float) -> list[list[str]]:
    lines: list[list[str]] = []
    for word in words:
        if lines and _width([*lines[-1], word], font) <= room:
            lines[-1].append(word)
        else:
            lines.append([word])
    return lines


def _places(lines: list[list[str]], font: ImageFont.FreeTypeFont, box: Size) -> list[tuple[int, int]]:
    """The left end of each word's baseline."""
    places = []
    mirrored = right_to_left("".join(word for line in lines for word in line))
    for number, line in enumerate(lines):
        baseline = box[1] / 2 + (number - (len(lines) - 1) / 2) * _LEADING * font.size + 0.3 * font.size
        left = (box[0] - _width(line, font)) / 2
        for word, x in zip(line, accumulate((_advance(word, font) for word in line), initial=left), strict=False):
            places.append((round(box[0] - x - font.getlength(word.strip()) if mirrored else x), round(baseline)))
    return places


def _width(line: Sequence[str], font: ImageFont.FreeTypeFont) -> float:
    return sum(_advance(word, font) for word in line[:-1]) + font.getlength(line[-1].strip())


def _advance(word: str, font: ImageFont.FreeTypeFont) -> float:
    # The outline takes up some of a space.
    return font.getlength(word) + word.endswith(" ") * _OUTLINE_EMS * font.size


def _with_shadow(outline: Image.Image, size: float) -> Image.Image:
    # Blurred at a quarter of the size, which looks the same and takes a sixteenth of the time.
    blurred = outline.reduce(4).filter(ImageFilter.GaussianBlur(size / 64)).point(lambda value: value * 0.55)
    shadow = Image.new("L", outline.size)
    shadow.paste(blurred.resize(outline.size, Image.Resampling.BILINEAR), (0, round(size / 20)))
    shadow.paste(255, mask=outline)
    return shadow
