"""When each written word is spoken. Captions come from the script, so they never misspell a name."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise, product
from pathlib import Path

from core.model.failures import Invalid
from creator.renderers.narrated.filters import filtered, resampled
from creator.renderers.narrated.phrases import ends_clause
from creator.renderers.narrated.timeline import TimedWord
from creator.renderers.text.layout import breadth, wrap

Span = tuple[float, float]

_RATE, _WINDOW_SECONDS = 24_000, 0.01
"""At a lower rate, an s would pass for a pause."""
_SHORTEST_PAUSE_SECONDS = 0.12
_QUIET = 1 / 30
"""Of the loudest moment."""
_SILENT = 30
"""Of 32,767."""
_PULL = 1
"""How much a second of pause at a comma or a full stop outweighs an uneven pace."""
_FARTHEST_SECONDS = 2
"""How far from where an even pace would put it a pause is looked for."""
_CLEAR_PAUSE_SECONDS = 0.2
"""Longer than any silence within a word."""
_LONGEST_WORD, _UNSPACED_WORD = 24, 3


def written_words(text: str) -> list[str]:
    """Each with the space after it. Text that has no spaces is cut into short pieces."""
    words = []
    for word in text.split():
        *pieces, last = wrap(word, _is_one_word)
        words += [*pieces, f"{last} "]
    return words


def spread(words: Sequence[str], weights: Sequence[float], spans: Sequence[Span]) -> list[TimedWord]:
    """Shares the spans out among the words by weight. The time between two spans belongs to no word's share."""
    elapsed = list(accumulate((end - start for start, end in spans), initial=0.0))
    scale = elapsed[-1] / (sum(weights) or 1)

    def moment(share: float, number: int) -> float:
        number = min(max(number, 1), len(spans)) - 1
        return spans[number][0] + share - elapsed[number]

    shares = pairwise(accumulate((weight * scale for weight in weights), initial=0.0))
    timed = []
    for word, (first, last) in zip(words, shares, strict=True):
        # Rounding must not put a word's start before the pause that it follows, nor its end after the next.
        start = moment(first, bisect_right(elapsed, first + 1e-6))
        timed.append(TimedWord(word, start, max(start, moment(last, bisect_left(elapsed, last - 1e-6)))))
    return timed


def by_units(
    words: Sequence[str], weights: Sequence[int], units: Sequence[Span], spans: Sequence[Span]
) -> list[TimedWord]:
    """For a voice that tells when each letter or phoneme is spoken. A word's weight is how many it should have."""
    scale, timed = len(units) / (sum(weights) or 1), list[TimedWord]()
    edges = (round(count * scale) for count in accumulate(weights, initial=0))
    pauses = [(one[1], other[0]) for one, other in pairwise(spans) if other[0] - one[1] >= _CLEAR_PAUSE_SECONDS]
    for word, (first, last) in zip(words, pairwise(edges), strict=True):
        start = units[first][0] if first < len(units) else units[-1][1]
        end = units[last - 1][1] if last > first else start
        if timed and ends_clause(timed[-1].text):
            # A voice may count a comma's pause as part of the next word.
            start = next(
                (until for since, until in pauses if since - _CLEAR_PAUSE_SECONDS < start < until < end), start
            )
        timed.append(TimedWord(word, start, end))
    return timed


def by_pauses(words: Sequence[str], spans: Sequence[Span]) -> list[TimedWord]:
    """For a voice that tells nothing: pauses are matched with punctuation, and between them words go by length."""
    weights = [_length_aloud(word) for word in words]
    timed: list[TimedWord] = []
    for (first, first_span), (last, last_span) in pairwise(_matched(words, weights, spans)):
        timed += spread(words[first:last], weights[first:last], spans[first_span:last_span])
    return timed


def _matched(words: Sequence[str], weights: Sequence[float], spans: Sequence[Span]) -> list[tuple[int, int]]:
    """Pairs of a word and a span that start together: those with the longest pauses and the most even pace."""
    said = list(accumulate(weights, initial=0.0))
    heard = list(accumulate((end - start for start, end in spans), initial=0.0))
    pace = heard[-1] / said[-1]
    breaks = [number for number in range(1, len(words)) if ends_clause(words[number - 1])]
    every = product(breaks, range(1, len(spans)))
    pairs = [(word, span) for word, span in every if abs(pace * said[word] - heard[span]) < _FARTHEST_SECONDS]
    pairs.append((len(words), len(spans)))
    best = {(0, 0): (0.0, [(0, 0)])}
    for word, span in pairs:
        pause = spans[span][0] - spans[span - 1][1] if span < len(spans) else 0
        ways = []
        for (earlier_word, earlier_span), (cost, path) in best.items():
            if earlier_word < word and earlier_span < span:
                expected, taken = pace * (said[word] - said[earlier_word]), heard[span] - heard[earlier_span]
                ways.append((cost + (taken - expected) ** 2 / (taken + expected) - _PULL * pause, path))
        cost, path = min(ways)
        best[word, span] = cost, [*path, (word, span)]
    return best[pairs[-1]][1]


def listen(path: Path) -> tuple[float, list[Span]]:
    """How long the sound lasts, which its header may misstate, and the stretches between its pauses."""
    windows = filtered([f"asetnsamples={round(_RATE * _WINDOW_SECONDS)}"], resampled(path, "s16", _RATE, "mono"))
    levels = [max(map(abs, array("h", bytes(window.planes[0])[: 2 * window.samples]))) for window in windows]
    if (loudest := max(levels, default=0)) < _SILENT:
        raise Invalid(f"{path.name} is silent.")
    spans: list[Span] = []
    for start in (number * _WINDOW_SECONDS for number, level in enumerate(levels) if level > loudest * _QUIET):
        goes_on = spans and start - spans[-1][1] < _SHORTEST_PAUSE_SECONDS
        spans.append((spans.pop()[0] if goes_on else start, start + _WINDOW_SECONDS))
    return len(levels) * _WINDOW_SECONDS, spans


def _is_one_word(text: str) -> bool:
    return len(text) <= (_UNSPACED_WORD if breadth(text) > len(text) else _LONGEST_WORD)


def _length_aloud(word: str) -> int:
    return 1 + sum(5 if character.isdigit() else character.isalpha() for character in word)
