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

Span = tuple[float, float]
"""The seconds at which a stretch of sound starts and ends."""
_Anchor = tuple[int, int]
"""The numbers of a word and of a span that start together."""

_LISTENING_RATE = 24_000
"""At a lower sample rate, an s would pass for a pause."""
_WINDOW_SECONDS = 0.01
_SHORTEST_SPEECH_SECONDS = 0.05
_SHORTEST_PAUSE_SECONDS = 0.12
_CLEAR_PAUSE_SECONDS = 0.2
"""No silence within a word lasts this long."""
_QUIET_SHARE = 1 / 30
"""A moment is quiet if it is below this share of the loudest one."""
_SILENT_LEVEL = 30
"""A file is silent if no sample reaches this, out of 32,767."""
_WEIGHT_OF_PAUSE = 1
"""How much a second of pause at a comma or a full stop outweighs an uneven pace."""
_FARTHEST_SECONDS = 2
"""How far from where an even pace would put it a pause is looked for."""
_LETTERS_IN_A_SPOKEN_DIGIT = 5
_ROUNDING = 1e-6


def listen(path: Path) -> tuple[float, list[Span]]:
    """Return how long the sound lasts, which its header may misstate, and the stretches between its pauses."""
    samples_in_window = round(_LISTENING_RATE * _WINDOW_SECONDS)
    levels = []
    for window in filtered([f"asetnsamples={samples_in_window}"], resampled(path, "s16", _LISTENING_RATE, "mono")):
        samples = array("h", bytes(window.planes[0])[: 2 * window.samples])
        levels.append(max(map(abs, samples)))
    seconds, loudest = len(levels) * _WINDOW_SECONDS, max(levels, default=0)
    if loudest < _SILENT_LEVEL or seconds < _SHORTEST_SPEECH_SECONDS:
        raise Invalid(f"{path.name} is silent, or too short to be speech.")
    spans: list[Span] = []
    for number, level in enumerate(levels):
        if level <= loudest * _QUIET_SHARE:
            continue
        start = number * _WINDOW_SECONDS
        end = start + _WINDOW_SECONDS
        if spans and start - spans[-1][1] < _SHORTEST_PAUSE_SECONDS:
            start, _ = spans.pop()
        spans.append((start, end))
    return seconds, spans


def by_units(
    words: Sequence[str], units_in_words: Sequence[int], units: Sequence[Span], spans: Sequence[Span]
) -> list[TimedWord]:
    """Time the words for a voice that tells when each unit, a letter or a phoneme, is spoken.

    `units_in_words` has how many each word should have. If they don't add up, the units are shared out in proportion.
    """
    scale = len(units) / (sum(units_in_words) or 1)
    edges = (round(count * scale) for count in accumulate(units_in_words, initial=0))
    gaps = ((end, next_start) for (_, end), (next_start, _) in pairwise(spans))
    pauses = [(since, until) for since, until in gaps if until - since >= _CLEAR_PAUSE_SECONDS]
    timed: list[TimedWord] = []
    for word, (first, after_last) in zip(words, pairwise(edges), strict=True):
        start = units[first][0] if first < len(units) else units[-1][1]
        end = units[after_last - 1][1] if after_last > first else start
        if timed and ends_clause(timed[-1].text):
            start = _start_after_pause(start, end, pauses)
        timed.append(TimedWord(word, start, end))
    return timed


def _start_after_pause(start: float, end: float, pauses: Sequence[Span]) -> float:
    """Return when a word is first heard. A voice may count a comma's pause as part of the word after it."""
    for since, until in pauses:
        if since - _CLEAR_PAUSE_SECONDS < start < until < end:
            return until
    return start


def by_pauses(words: Sequence[str], spans: Sequence[Span]) -> list[TimedWord]:
    """Time the words for a voice that tells nothing: match pauses with punctuation, and between them go by length."""
    weights = [_length_aloud(word) for word in words]
    timed: list[TimedWord] = []
    for (word, span), (next_word, next_span) in pairwise(_best_anchors(words, weights, spans)):
        timed += spread(words[word:next_word], weights[word:next_word], spans[span:next_span])
    return timed


def spread(words: Sequence[str], weights: Sequence[float], spans: Sequence[Span]) -> list[TimedWord]:
    """Share the spans out among the words by weight. The time between two spans belongs to no word's share."""
    heard_before = _seconds_heard_before(spans)
    scale = heard_before[-1] / (sum(weights) or 1)

    def moment(heard: float, spans_begun: int) -> float:
        """Turn seconds of sound into seconds of the file, pauses included."""
        span = min(max(spans_begun, 1), len(spans)) - 1
        return spans[span][0] + heard - heard_before[span]

    shares = pairwise(accumulate((weight * scale for weight in weights), initial=0.0))
    timed = []
    for word, (since, until) in zip(words, shares, strict=True):
        # Rounding must not put a word's start before the pause that it follows, nor its end after the next.
        start = moment(since, bisect_right(heard_before, since + _ROUNDING))
        end = moment(until, bisect_left(heard_before, until - _ROUNDING))
        timed.append(TimedWord(word, start, max(start, end)))
    return timed


def _best_anchors(words: Sequence[str], weights: Sequence[float], spans: Sequence[Span]) -> list[_Anchor]:
    """Choose which clauses start after which pauses, from the start of the speech to its end.

    This is a shortest path through the possible anchors. An uneven pace adds to its cost, and a long pause lowers it.
    """
    said_before = list(accumulate(weights, initial=0.0))
    heard_before = _seconds_heard_before(spans)
    pace = heard_before[-1] / said_before[-1]
    clause_starts = [number for number in range(1, len(words)) if ends_clause(words[number - 1])]
    end = len(words), len(spans)
    possible = [
        (word, span)
        for word, span in product(clause_starts, range(1, len(spans)))
        if abs(pace * said_before[word] - heard_before[span]) < _FARTHEST_SECONDS
    ]
    cheapest_to = {(0, 0): (0.0, [(0, 0)])}
    for word, span in [*possible, end]:
        pause = spans[span][0] - spans[span - 1][1] if span < len(spans) else 0
        ways = []
        for (earlier_word, earlier_span), (cost, path) in cheapest_to.items():
            if earlier_word < word and earlier_span < span:
                expected = pace * (said_before[word] - said_before[earlier_word])
                taken = heard_before[span] - heard_before[earlier_span]
                unevenness = (taken - expected) ** 2 / (taken + expected)
                ways.append((cost + unevenness - _WEIGHT_OF_PAUSE * pause, path))
        cost, path = min(ways)
        cheapest_to[word, span] = cost, [*path, (word, span)]
    _, path = cheapest_to[end]
    return path


def _seconds_heard_before(spans: Sequence[Span]) -> list[float]:
    """Return the seconds of sound before each span, and lastly those of all the spans."""
    return list(accumulate((end - start for start, end in spans), initial=0.0))


def _length_aloud(word: str) -> int:
    """Estimate how long a word takes to say, in letters."""
    letters = sum(character.isalpha() for character in word)
    digits = sum(character.isdigit() for character in word)
    return 1 + letters + _LETTERS_IN_A_SPOKEN_DIGIT * digits
