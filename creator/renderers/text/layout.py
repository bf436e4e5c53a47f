"""The breaking of text into lines and pages."""

import math
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise

Fits = Callable[[str], bool]
"""A function that tells whether a text fits on one line."""
_NEVER_FIRST_ON_A_LINE = "、。，．！？）」』ー"


def wrap(paragraph: str, fits: Fits) -> list[str]:
    """Break a paragraph between words, and inside a word only if it is too long for a line of its own."""
    lines = [""]
    for word in paragraph.split():
        longer = f"{lines[-1]} {word}".lstrip()
        if fits(longer):
            lines[-1] = longer
        else:
            lines += _cut_word(word, fits)
    return [line for line in lines if line]


def paginate(paragraphs: list[list[str]], height: int) -> list[list[str]]:
    """Return pages of at most `height` lines. A paragraph that fits on a page is never split."""
    pages: list[list[str]] = []
    for lines in filter(None, paragraphs):
        if pages and len(pages[-1]) + 1 + len(lines) <= height:
            pages[-1] += ["", *lines]
        else:
            # The lines are shared out evenly, so that no page is left with one stray line.
            count = math.ceil(len(lines) / height)
            edges = [page * len(lines) // count for page in range(count + 1)]
            pages += [lines[start:end] for start, end in pairwise(edges)]
    return pages


def with_ellipsis(line: str, fits: Fits) -> str:
    """End the line with "...", cutting off as much as that needs."""
    while line and not fits(f"{line}..."):
        line = line[:-1]
    return f"{line.rstrip(' .,;:')}..."


def right_to_left(text: str) -> bool:
    """Tell whether the text's first letter is of a script that is written from right to left."""
    directions = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return next(directions, "L") != "L"


def breadth(text: str) -> int:
    """Count the letters. A Chinese, Japanese or Korean character takes the room of two, and says about as much."""
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F") else 1 for character in text)


def _cut_word(word: str, fits: Fits) -> Iterator[str]:
    """Yield the word whole if it fits on a line, and else in pieces that do."""
    # Measuring a very long word whole would be slow.
    if len(word) < 100 and fits(word):
        yield word
        return
    piece = ""
    for character in word:
        must_follow = unicodedata.category(character).startswith("M") or character in _NEVER_FIRST_ON_A_LINE
        # One mark may hang in the margin, but not a row of them.
        if piece and not fits(piece if must_follow else piece + character):
            yield piece
            piece = ""
        piece += character
    yield piece
