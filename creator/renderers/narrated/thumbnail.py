"""The title over the first scene's picture."""

from contextlib import suppress
from pathlib import Path

from core.model.failures import Invalid
from creator.renderers.narrated.footage import first_picture
from creator.renderers.narrated.lettering import Lettering
from creator.renderers.narrated.timeline import Size
from creator.renderers.narrated.timing import written_words
from creator.renderers.text.fonts import drawable, font_for

_LONGEST_TITLE = 150
_LONGER_SIDE = 1280
"""What YouTube asks for, and far below its 2 MB as a JPEG."""


def draw_thumbnail(title: str, picture: Path, size: Size, font: Path | None, output: Path) -> Path:
    width, height = (2 * round(side * _LONGER_SIDE / max(size) / 2) for side in size)
    thumbnail = first_picture(picture, (width, height))
    box = round(0.86 * width), round(0.66 * min(width, height))
    title = drawable(title[:_LONGEST_TITLE], font)
    with suppress(Invalid):  # With letters that no font here has, the picture goes alone.
        face = font_for(title, "the title", font, "Black")
        words = Lettering(written_words(title), face, min(width, height) // 5, box).picture()
        thumbnail.paste(words, ((width - box[0]) // 2, round(0.6 * height - box[1] / 2)), words)
    thumbnail.save(output, "JPEG", quality=90)
    return output
