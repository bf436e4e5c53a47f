"""The script's words on the picture: captions that mark the spoken word, and the thumbnail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from creator.renderers.narrated.footage import first_picture
from creator.renderers.narrated.lettering import Lettering
from creator.renderers.narrated.phrases import ends_sentence, phrases
from creator.renderers.narrated.timeline import FPS, Shot, Size
from creator.renderers.text.layout import breadth

LETTERS_AT_ONCE = 20
_LINGER_SECONDS = 0.6
"""How long a caption stays after its last word, unless the next one comes sooner."""
_MOST_THUMBNAIL_LETTERS = 70
_THUMBNAIL_LONGER_SIDE = 1280
"""YouTube asks for this many pixels. As a JPEG that is far below its limit on size."""


@dataclass(frozen=True)
class CaptionBand:
    """The part of the frame that captions keep to. Every measure is even, as 4:2:0 needs."""

    left: int
    top: int
    size: Size
    font_size: int


def caption_band(size: Size) -> CaptionBand:
    width, height = size
    if height > width:
        # The apps' own buttons and text cover the lowest quarter of a tall frame, and 15% at its right.
        margin, bottom, font_size = 0.15 * width, 0.75 * height, 0.11 * width
        band_height = _even(2.9 * font_size)
    else:
        margin, bottom, font_size = 0.08 * width, 0.9 * height, 0.098 * height
        band_height = _even(1.75 * font_size)
    left = _even(margin + 2)
    return CaptionBand(left, _even(bottom) - band_height, (width - 2 * left, band_height), round(font_size))


def captions(shots: Sequence[Shot], band: CaptionBand, font: Path) -> Iterator[tuple[Image.Image, int]]:
    """Yield each picture of the band, and for how many frames it stays. Together they last as long as the shots."""
    blank = Image.new("RGBA", band.size)
    frames_done = shot_end = 0
    for shot in shots:
        shot_end += shot.frames
        for picture, until in _pictures_of_shot(shot, shot_end, band, font):
            if until > frames_done:
                yield picture or blank, until - frames_done
                frames_done = until


def _pictures_of_shot(
    shot: Shot, shot_end: int, band: CaptionBand, font: Path
) -> Iterator[tuple[Image.Image | None, int]]:
    """Yield each picture of the band, or None for no caption, with the number of the frame at which it ends."""
    shot_phrases = list(phrases(shot.words, LETTERS_AT_ONCE))
    next_starts = [min(shot_end, round(phrase[0].start * FPS)) for phrase in shot_phrases[1:]]
    for phrase, next_start in zip(shot_phrases, [*next_starts, shot_end], strict=False):
        lettering = Lettering([word.text for word in phrase], font, band.font_size, band.size)
        phrase_end = min(next_start, round((phrase[-1].end + _LINGER_SECONDS) * FPS))
        # A word stays marked until the next one starts.
        mark_ends = [min(phrase_end, round(word.start * FPS)) for word in phrase[1:]]
        for marked, mark_end in enumerate([*mark_ends, phrase_end]):
            yield lettering.picture(marked), mark_end
        yield None, next_start
    yield None, shot_end


def draw_thumbnail(first: Shot, size: Size, font: Path, output: Path) -> Path:
    """Draw the opening sentence over the first picture. The title is left out, since editors may still change it."""
    width, height = (2 * round(side * _THUMBNAIL_LONGER_SIDE / max(size) / 2) for side in size)
    thumbnail = first_picture(first.picture, (width, height))
    box_width, box_height = round(0.86 * width), round(0.66 * min(width, height))
    words = Lettering(_opening_words(first), font, min(width, height) // 5, (box_width, box_height)).picture()
    corner = (width - box_width) // 2, round(0.6 * height - box_height / 2)
    thumbnail.paste(words, corner, mask=words)
    thumbnail.save(output, "JPEG", quality=90)
    return output


def _opening_words(shot: Shot) -> list[str]:
    """Return the first sentence, cut short with an ellipsis if it is too long for a thumbnail."""
    words: list[str] = []
    for word in shot.words:
        if breadth("".join(words)) > _MOST_THUMBNAIL_LETTERS:
            return [*words[:-1], f"{words[-1].rstrip(' ,;:')}..."]
        words.append(word.text)
        if ends_sentence(word.text):
            break
    return words


def _even(measure: float) -> int:
    return 2 * int(measure / 2)
