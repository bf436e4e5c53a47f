"""What the cards look like: a title card, then the description a page at a time."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from core.model.columns import Column
from core.model.failures import Invalid
from creator.renderers.text.backdrop import draw_backdrop, palette_for
from creator.renderers.text.direction import has_right_to_left, right_to_left
from creator.renderers.text.fonts import drawable, font_for
from creator.renderers.text.layout import Fits, breadth, paginate, with_ellipsis, wrap
from creator.renderers.text.words import written_words

WIDTH, HEIGHT = 1280, 720
MAX_PAGES = 8
_MARGIN = 112
_TEXT_WIDTH = WIDTH - 2 * _MARGIN
_TITLE_SIZES = (116, 100, 88, 76, 66, 56)
_TITLE_HEIGHT = 400
_BODY_SIZE = 48
_BODY_LEADING = 64
_BODY_LINES = 6
# These are more than the cards can show. What lies beyond them is never measured.
_TITLE_CHARACTERS = 400
_BODY_CHARACTERS = 4000
_LETTERS_READ_PER_SECOND = 17
_INK = "#fbfaf7"


@dataclass(frozen=True)
class Slide:
    picture: Image.Image
    seconds: float


@dataclass(frozen=True)
class Deck:
    """The cards in order, and the empty backdrop through which one fades into the next."""

    backdrop: Image.Image
    cards: list[Slide]


def design(title: str, description: str, font: Path | None) -> Deck:
    """Draw the cards. The title chooses their colours, so the same row always looks the same."""
    title = " ".join(drawable(title[:_TITLE_CHARACTERS], font).split())
    if not title:
        raise Invalid("has nothing that a card can show, since emoji are left out. Add some words.", cell=Column.TITLE)
    body = drawable(description[:_BODY_CHARACTERS], font)
    title_font = font_for(title, "the title", font, "Bold")
    body_font = ImageFont.truetype(font_for(body, "the description", font, "Regular"), _BODY_SIZE)
    palette = palette_for(title)
    backdrop, accent = draw_backdrop((WIDTH, HEIGHT), palette), palette.accent
    cards = [Slide(_title_card(backdrop, title, title_font, accent), _reading_time(title))]
    pages = _pages(body, body_font)
    for number, lines in enumerate(pages):
        picture = _page_frame(backdrop, title, title_font, accent, number, len(pages))
        top = (HEIGHT - len(lines) * _BODY_LEADING) // 2 + 12
        _write_lines(picture, lines, body_font, top, _BODY_LEADING, _INK)
        cards.append(Slide(picture, _reading_time(" ".join(lines))))
    return Deck(backdrop, cards)


def _reading_time(text: str) -> float:
    return max(4.0, 1.5 + breadth(text) / _LETTERS_READ_PER_SECOND)


def _title_card(backdrop: Image.Image, title: str, path: Path, accent: str) -> Image.Image:
    font, lines = _title_lines(title, path)
    leading = _leading(font)
    top = (HEIGHT - len(lines) * leading) // 2 + 8
    picture = backdrop.copy()
    bar_left = WIDTH - _MARGIN - 96 if right_to_left(title) else _MARGIN
    _draw_bar(picture, bar_left, top - 40, width=96, height=10, colour=accent)
    _write_lines(picture, lines, font, top, leading, _INK)
    return picture


def _title_lines(title: str, path: Path) -> tuple[ImageFont.FreeTypeFont, list[str]]:
    """Return the largest font at which the title fits with its words whole, and its lines of about equal length."""
    for size in _TITLE_SIZES:
        font = ImageFont.truetype(path, size)
        fits = _within(font, _TEXT_WIDTH)
        most_lines = _TITLE_HEIGHT // _leading(font)
        lines = wrap(title, fits)
        words_are_whole = all(fits(word.rstrip()) for word in written_words(title))
        if len(lines) <= most_lines and words_are_whole:
            break
    if len(lines) > most_lines:
        return font, [*lines[: most_lines - 1], with_ellipsis(lines[most_lines - 1], fits)]
    # Narrowing the lines for as long as none is added evens them out.
    for width in range(_TEXT_WIDTH - 60, _TEXT_WIDTH // 2, -60):
        narrower = wrap(title, _within(font, width))
        if len(narrower) > len(lines) or " ".join(narrower) != title:
            break
        lines = narrower
    return font, lines


def _pages(body: str, font: ImageFont.FreeTypeFont) -> list[list[str]]:
    fits = _within(font, _TEXT_WIDTH)
    paragraphs = []
    for paragraph in body.split("\n\n"):
        paragraphs.append([line for typed_line in paragraph.split("\n") for line in wrap(typed_line, fits)])
    pages = paginate(paragraphs, _BODY_LINES)
    if len(pages) > MAX_PAGES:
        pages = pages[:MAX_PAGES]
        pages[-1][-1] = with_ellipsis(pages[-1][-1], fits)
    return pages


def _page_frame(backdrop: Image.Image, title: str, path: Path, accent: str, number: int, count: int) -> Image.Image:
    """Draw the title as a running head, and a mark for each page with that of page `number` lit."""
    picture = backdrop.copy()
    font = ImageFont.truetype(path, 34)
    fits = _within(font, _TEXT_WIDTH)
    head = title if fits(title) else with_ellipsis(title[:120], fits)
    _write_lines(picture, [head], font, top=84, leading=44, colour=accent)
    if count > 1:
        for page in range(count):
            strength = 255 if page == number else 64
            _draw_bar(picture, _MARGIN + page * 48, HEIGHT - 92, width=36, height=6, colour=accent, strength=strength)
    return picture


def _draw_bar(picture: Image.Image, x: int, y: int, width: int, height: int, colour: str, strength: int = 255) -> None:
    mask = Image.new("L", (4 * width, 4 * height))
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, 4 * width - 1, 4 * height - 1), 2 * height, fill=strength)
    picture.paste(colour, (x, y), mask.reduce(4))


def _write_lines(
    picture: Image.Image, lines: list[str], font: ImageFont.FreeTypeFont, top: int, leading: int, colour: str
) -> None:
    draw = ImageDraw.Draw(picture)
    x, anchor, direction = (WIDTH - _MARGIN, "rm", "rtl") if right_to_left(" ".join(lines)) else (_MARGIN, "lm", "ltr")
    for number, line in enumerate(lines):
        place = x, top + (number + 0.5) * leading
        # Pillow takes a direction only with FriBiDi, which other text must not need.
        draw.text(place, line, colour, font, anchor, direction=direction if has_right_to_left(line) else None)


def _leading(font: ImageFont.FreeTypeFont) -> int:
    """Return the distance from one line of the title to the next."""
    return round(font.size * 1.12)


def _within(font: ImageFont.FreeTypeFont, width: int) -> Fits:
    return lambda text: font.getlength(text) <= width
