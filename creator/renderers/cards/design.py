"""What the cards look like: a title card, then the description a page at a time."""

import unicodedata
import zlib
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from core.model.columns import Column
from core.model.failures import Invalid
from creator.renderers.text.fonts import drawable, font_for
from creator.renderers.text.layout import Fits, breadth, paginate, right_to_left, with_ellipsis, wrap

WIDTH, HEIGHT = 1280, 720
MAX_PAGES = 8
_MARGIN = 112
_TEXT_WIDTH = WIDTH - 2 * _MARGIN
_TITLE_SIZES = (116, 100, 88, 76, 66, 56)
_TITLE_HEIGHT = 400
_BODY_SIZE, _BODY_LEADING, _BODY_LINES = 48, 64, 6
# More than the cards can show; what lies beyond is never measured.
_TITLE_CHARACTERS, _BODY_CHARACTERS = 400, 4000
_READ_PER_SECOND = 17
_INK = "#fbfaf7"
# The dark corner, the light corner, and the accent.
_PALETTES = (
    ("#07211f", "#14665a", "#ffd27a"),
    ("#0b1533", "#27499c", "#7fe3ff"),
    ("#1d0f33", "#69309a", "#ffb3d1"),
    ("#290d1b", "#9c3042", "#ffcf9e"),
    ("#0a1c2b", "#12607f", "#a8f0c6"),
)


@dataclass(frozen=True)
class Card:
    picture: Image.Image
    seconds: float


@dataclass(frozen=True)
class Deck:
    backdrop: Image.Image
    cards: list[Card]


def design(title: str, description: str, font: Path | None) -> Deck:
    title = " ".join(drawable(title[:_TITLE_CHARACTERS], font).split())
    if not title:
        raise Invalid("has nothing that a card can show, since emoji are left out. Add some words.", cell=Column.TITLE)
    body = drawable(description[:_BODY_CHARACTERS], font)
    title_font = font_for(title, "the title", font, "Bold")
    body_font = ImageFont.truetype(font_for(body, "the description", font, "Regular"), _BODY_SIZE)
    dark, light, accent = _PALETTES[zlib.crc32(title.encode()) % len(_PALETTES)]
    backdrop = _backdrop(dark, light, accent)
    cards = [Card(_title_card(backdrop, title, title_font, accent), _reading_time(title))]
    pages = _pages(body, body_font)
    for number, lines in enumerate(pages):
        picture = _page_frame(backdrop, title, title_font, accent, number, len(pages))
        top = (HEIGHT - len(lines) * _BODY_LEADING) // 2 + 12
        _write(picture, lines, body_font, top, _BODY_LEADING, _INK)
        cards.append(Card(picture, _reading_time(" ".join(lines))))
    return Deck(backdrop, cards)


def _reading_time(text: str) -> float:
    return max(4.0, 1.5 + breadth(text) / _READ_PER_SECOND)


def _backdrop(dark: str, light: str, accent: str) -> Image.Image:
    """A glow and rings that spread from the lower right corner."""
    small = Image.new("L", (64, 36))
    distances = (((x - 62) ** 2 + (y - 38) ** 2) ** 0.5 for y in range(36) for x in range(64))
    small.putdata([round(255 * max(0, 1 - distance / 76) ** 1.3) for distance in distances])
    picture = ImageOps.colorize(small.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC), dark, light)
    # Drawn at twice the size, because Pillow's circles have jagged edges.
    rings = Image.new("L", (2 * WIDTH, 2 * HEIGHT))
    draw = ImageDraw.Draw(rings)
    for step, radius in enumerate((1000, 760, 540, 340, 170)):
        draw.circle(
            (2 * WIDTH - 110, 2 * HEIGHT - 40), radius, fill=2 + step * step * 2, outline=18 + step * 14, width=3
        )
    picture.paste(accent, mask=rings.reduce(2))
    return picture


def _title_card(backdrop: Image.Image, title: str, path: Path, accent: str) -> Image.Image:
    font, lines = _title_lines(title, path)
    leading = _leading(font)
    top = (HEIGHT - len(lines) * leading) // 2 + 8
    picture = backdrop.copy()
    _bar(picture, WIDTH - _MARGIN - 96 if right_to_left(title) else _MARGIN, top - 40, 96, 10, accent)
    _write(picture, lines, font, top, leading, _INK)
    return picture


def _title_lines(title: str, path: Path) -> tuple[ImageFont.FreeTypeFont, list[str]]:
    """The largest size at which the title fits with its words whole, in lines of about equal length."""
    for size in _TITLE_SIZES:
        font = ImageFont.truetype(path, size)
        fits, room = _within(font, _TEXT_WIDTH), _TITLE_HEIGHT // _leading(font)
        lines = wrap(title, fits)
        whole = all(fits(word) or unicodedata.east_asian_width(word[-1]) in "WF" for word in title.split())
        if len(lines) <= room and whole:
            break
    if len(lines) > room:
        return font, [*lines[: room - 1], with_ellipsis(lines[room - 1], fits)]
    for width in range(_TEXT_WIDTH - 60, _TEXT_WIDTH // 2, -60):
        narrower = wrap(title, _within(font, width))
        if len(narrower) > len(lines) or " ".join(narrower) != title:
            break
        lines = narrower
    return font, lines


def _pages(body: str, font: ImageFont.FreeTypeFont) -> list[list[str]]:
    fits = _within(font, _TEXT_WIDTH)
    paragraphs = [[line for typed in part.split("\n") for line in wrap(typed, fits)] for part in body.split("\n\n")]
    pages = paginate(paragraphs, _BODY_LINES)
    if len(pages) > MAX_PAGES:
        pages = pages[:MAX_PAGES]
        pages[-1][-1] = with_ellipsis(pages[-1][-1], fits)
    return pages


def _page_frame(backdrop: Image.Image, title: str, path: Path, accent: str, number: int, count: int) -> Image.Image:
    """The title as a running head, and a mark for each page."""
    picture, font = backdrop.copy(), ImageFont.truetype(path, 34)
    fits = _within(font, _TEXT_WIDTH)
    _write(picture, [title if fits(title) else with_ellipsis(title[:120], fits)], font, 84, 44, accent)
    for page in range(count if count > 1 else 0):
        _bar(picture, _MARGIN + page * 48, HEIGHT - 92, 36, 6, accent, strength=255 if page == number else 64)
    return picture


def _bar(picture: Image.Image, x: int, y: int, width: int, height: int, colour: str, strength: int = 255) -> None:
    mask = Image.new("L", (4 * width, 4 * height))
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, 4 * width - 1, 4 * height - 1), 2 * height, fill=strength)
    picture.paste(colour, (x, y), mask.reduce(4))


def _write(
    picture: Image.Image, lines: list[str], font: ImageFont.FreeTypeFont, top: int, leading: int, colour: str
) -> None:
    draw = ImageDraw.Draw(picture)
    x, anchor = (WIDTH - _MARGIN, "rm") if right_to_left(" ".join(lines)) else (_MARGIN, "lm")
    for number, line in enumerate(lines):
        draw.text((x, top + (number + 0.5) * leading), line, fill=colour, font=font, anchor=anchor)


def _leading(font: ImageFont.FreeTypeFont) -> int:
    return round(font.size * 1.12)


def _within(font: ImageFont.FreeTypeFont, width: int) -> Fits:
    return lambda text: font.getlength(text) <= width
