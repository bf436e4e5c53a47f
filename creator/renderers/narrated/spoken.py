"""What the voice is given in place of what is written, and the way back to the written words for the captions."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from creator.renderers.narrated.timeline import TimedWord
from creator.renderers.text.words import is_unspaced, written_words

Rule = tuple[re.Pattern[str], Callable[[re.Match[str]], str | None]]
"""A pattern, and a function that gives the spoken form of a match, or None to leave it to later rules."""
# Chinese and Japanese letters are left out, since a word may stand right beside them.
_PART_OF_A_WORD = r"[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"


@dataclass(frozen=True)
class SpokenText:
    pieces: list[tuple[str, str]]
    """The text from start to end, each piece as it is written and as it is spoken."""

    @property
    def for_the_voice(self) -> str:
        return " ".join("".join(spoken for _, spoken in self.pieces).split())

    def time_written_words(self, heard: Sequence[TimedWord]) -> list[TimedWord]:
        """Return the written words, each timed as its spoken form is among the words `heard`."""
        words = written_words("".join(written for written, _ in self.pieces))
        # Places are counted in characters other than spaces, so it doesn't matter how either text was cut into words.
        written_edges = _edges(written for written, _ in self.pieces)
        spoken_edges = _edges(spoken for _, spoken in self.pieces)
        spoken_spans = list(pairwise(spoken_edges))
        heard_edges = _edges(word.text for word in heard)
        heard_spans = [(word.start, word.end) for word in heard]

        def moment(place: float, *, is_end: bool) -> float:
            spoken_place = _carry_over(place, written_edges, spoken_spans, is_end=is_end)
            return _carry_over(spoken_place, heard_edges, heard_spans, is_end=is_end)

        timed = []
        for word, (first, last) in zip(words, pairwise(_edges(words)), strict=True):
            start = moment(first, is_end=False)
            timed.append(TimedWord(word, start, max(start, moment(last, is_end=True))))
        return timed


def as_spoken(text: str, rules: Iterable[Rule]) -> SpokenText:
    """Apply the rules to the text. Where two would change the same words, the earlier rule wins."""
    changes: list[tuple[int, int, str]] = []
    for pattern, spoken_form in rules:
        for found in pattern.finditer(text):
            is_free = all(found.end() <= start or end <= found.start() for start, end, _ in changes)
            if is_free and (spoken := spoken_form(found)) is not None:
                changes.append((*found.span(), spoken))
    pieces, position = [], 0
    for start, end, spoken in sorted(changes):
        pieces += [(text[position:start], text[position:start]), (text[start:end], spoken)]
        position = end
    return SpokenText([*pieces, (text[position:], text[position:])])


def own_rules(say: Mapping[str, str]) -> Iterator[Rule]:
    """Yield a rule for each entry of the setting `say`, the longest first.

    An entry in lower case is found in any case. One with capitals is found as it is or all in capitals, so that
    `US` leaves "us" alone.
    """
    for written in sorted(say, key=len, reverse=True):
        words = " ".join(written.split())
        forms = f"(?i:{re.escape(words)})" if words.islower() else f"{re.escape(words)}|{re.escape(words.upper())}"
        if not is_unspaced(words):
            forms = f"(?<!{_PART_OF_A_WORD})(?:{forms})(?!{_PART_OF_A_WORD}|['’]t\\b|[.,]\\d)"
        yield re.compile(forms), always(say[written])


def always(spoken: str) -> Callable[[re.Match[str]], str]:
    return lambda found: spoken


def _edges(texts: Iterable[str]) -> list[int]:
    """Return how many characters other than spaces come before each text, and lastly how many there are in all."""
    return list(accumulate((len("".join(text.split())) for text in texts), initial=0))


def _carry_over(place: float, edges: Sequence[int], spans: Sequence[tuple[float, float]], *, is_end: bool) -> float:
    """Turn a place between two edges into the same share of that piece's span. An end belongs to the piece before."""
    after = bisect_left(edges, place) if is_end else bisect_right(edges, place)
    piece = min(max(after, 1), len(spans)) - 1
    start, end = spans[piece]
    share = (place - edges[piece]) / (edges[piece + 1] - edges[piece] or 1)
    return start + min(share, 1) * (end - start)
