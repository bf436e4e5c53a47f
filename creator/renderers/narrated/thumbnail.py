"""The opening sentence over the first picture. The title is left out, since editors may still change it."""

from pathlib import Path

from creator.renderers.narrated.footage import first_picture
from creator.renderers.narrated.lettering import Lettering
from creator.renderers.narrated.phrases import ends_sentence
from creator.renderers.narrated.timeline import Shot, Size
from creator.renderers.text.layout import breadth

_MOST_LETTERS = 70
_LONGER_SIDE = 1280
"""What YouTube asks for, and far below its 2 MB as a JPEG."""


def draw_thumbnail(first: Shot, size: Size, font: Path, output: Path) -> Path:
    width, height = (2 * round(side * _LONGER_SIDE / max(size) / 2) for side in size)
    thumbnail = first_picture(first.picture, (width, height))
    box = round(0.86 * width), round(0.66 * min(width, height))
    words = Lettering(_opening(first), font, min(width, height) // 5, box).picture()
    thumbnail.paste(words, ((width - box[0]) // 2, round(0.6 * height - box[1] / 2)), words)
    thumbnail.save(output, "JPEG", quality=90)
    return output


def _opening(shot: Shot) -> list[str]:
    words: list[str] = []
    for word in shot.words:
        if breadth("".join(words)) > _MOST_LETTERS:
            return [*words[:-1], f"{words[-1].rstrip(' ,;:')}..."]
        words.append(word.text)
        if ends_sentence(word.text):
            break
    return words
