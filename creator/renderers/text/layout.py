"""The breaking of text into lines and pages."""

import math
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from creator.renderers.text.words import written_words

Fits = Callable[[str], bool]
"""A function that tells whether a text fits on one line."""
_Way = tuple[int, float, list[range]]
"""A way to share out words: its count of runs, its cost, and the runs."""
_NEVER_FIRST_ON_A_LINE = "、。，．！？）」』ー"


def wrap(paragraph: str, fits: Fits) -> list[str]:
    """Break a paragraph between words, and inside a word only if it is too long for a line of its own."""
    lines = [""]
    for word in written_words(paragraph):
        if fits(lines[-1] + word.rstrip()):
            lines[-1] += word
        else:
            lines += _cut_word(word.rstrip(), fits)
            lines[-1] += word[len(word.rstrip()) :]
    return [line.rstrip() for line in lines if line]


def even_runs(words: Sequence[str], length: Callable[[int, int], float], most: float) -> list[range]:
    """Share the words out among the fewest runs that are no longer than `most`, and return each run's numbers.

    `length` measures the words from one number up to another. The runs are of about equal length, and end where a
    reader would pause. A word that is longer than `most` has a run of its own.
    """
    # This has the best way to set each number of words from the start.
    best: list[_Way] = [(0, 0, [])]
    for end in range(1, len(words) + 1):
        cost_of_break = _cost_of_break(words[end - 1], words[end]) if end < len(words) else 0
        ways: list[_Way] = []
        for start in reversed(range(end)):
            share = length(start, end) / most
            if share > 1 and ways:
                break
            count, cost, runs = best[start]
            ways.append((count + 1, cost + share**2 + cost_of_break, [*runs, range(start, end)]))
        best.append(min(ways, key=lambda way: way[:2]))
    return best[-1][2]


def _cost_of_break(word: str, next_word: str) -> float:
    """Favour punctuation. Avoid the middle of a name, and a short word, which is mostly an article or a preposition."""
    word = word.rstrip()
    if unicodedata.category(word[-1]).startswith("P"):
        return -0.25
    if word[0].isupper() and next_word[0].isupper():
        return 0.3
    return 0.08 if word.islower() and len(word) <= 3 else 0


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


def breadth(text: str) -> int:
    """Count the letters. A Chinese, Japanese or Korean character takes the room of two, and says about as much."""
    if text.isascii():
        return len(text)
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
