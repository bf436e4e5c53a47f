"""Breaking text into lines and pages."""

import unicodedata
from collections.abc import Callable, Iterator

Fits = Callable[[str], bool]
_NEVER_FIRST = "、。，．！？）」』ー"


def wrap(paragraph: str, fits: Fits) -> list[str]:
    """Lines break between words, and inside a word only if it is too long for a line of its own."""
    lines = [""]
    for word in paragraph.split():
        if fits(longer := f"{lines[-1]} {word}".lstrip()):
            lines[-1] = longer
        else:
            lines += _pieces(word, fits)
    return [line for line in lines if line]


def paginate(paragraphs: list[list[str]], height: int) -> list[list[str]]:
    """Pages of at most `height` lines. A paragraph that fits on a page is never split."""
    pages: list[list[str]] = []
    for lines in filter(None, paragraphs):
        if pages and len(pages[-1]) + 1 + len(lines) <= height:
            pages[-1] += ["", *lines]
        else:
            # Even shares, so that no page is left with one stray line.
            count = -(-len(lines) // height)
            pages += [lines[n * len(lines) // count : (n + 1) * len(lines) // count] for n in range(count)]
    return pages


def with_ellipsis(line: str, fits: Fits) -> str:
    while line and not fits(f"{line}..."):
        line = line[:-1]
    return f"{line.rstrip(' .,;:')}..."


def right_to_left(text: str) -> bool:
    directions = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return next(directions, "L") != "L"


def breadth(text: str) -> int:
    """In letters. A Chinese, Japanese or Korean character takes the room of two, and says about as much."""
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F") else 1 for character in text)


def _pieces(word: str, fits: Fits) -> Iterator[str]:
    piece = ""
    if len(word) < 100 and fits(word):
        yield word
        return
    for character in word:
        clings = unicodedata.category(character).startswith("M") or character in _NEVER_FIRST
        # One mark may hang in the margin, but not a row of them.
        if piece and not fits(piece if clings else piece + character):
            yield piece
            piece = ""
        piece += character
    yield piece
