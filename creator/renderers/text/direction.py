"""The order of words in text that runs from right to left, or that mixes both directions."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

_SHARE_THAT_DECIDES = 0.4
"""Arabic and Hebrew texts borrow names in Latin letters far more often than the other way round."""


def right_to_left(text: str) -> bool:
    """Tell whether the text as a whole runs from right to left, whatever its first word is."""
    directions = [letters[0] for letters in map(_directions_of_letters, text.split()) if letters]
    return sum(directions) > _SHARE_THAT_DECIDES * len(directions)


def has_right_to_left(text: str) -> bool:
    return any(_directions_of_letters(text))


def from_the_left(line: Sequence[str], is_right_to_left: bool) -> list[tuple[int, bool]]:
    """Return the number of each word as the line is seen from the left, and whether to set it from right to left.

    This is Unicode's bidirectional algorithm, for whole words: a run of words against the line's direction keeps its
    own order.
    """
    against = _against_the_line(line, is_right_to_left)
    seen = []
    for is_against, run in groupby(range(len(line)), key=against.__getitem__):
        numbers = list(run)
        if is_against:
            # The punctuation after a run belongs to the line, so its last word is set in the line's direction.
            seen.append((numbers[-1], is_right_to_left))
            seen += [(number, not is_right_to_left) for number in reversed(numbers[:-1])]
        else:
            seen += [(number, is_right_to_left) for number in numbers]
    return seen[::-1] if is_right_to_left else seen


def _against_the_line(line: Sequence[str], is_right_to_left: bool) -> list[bool]:
    """Tell for each word whether it runs against the line. A number goes with the letters before it."""
    against: list[bool] = []
    signs_before = 0
    last_was_against = False
    for word in line:
        letters = _directions_of_letters(word)
        if not letters and not any(character.isdigit() for character in word):
            against.append(False)
            signs_before += 1
            continue
        is_against = letters[-1] != is_right_to_left if letters else last_was_against
        # A sign such as & joins a run only if the run goes on after it.
        if is_against and last_was_against and signs_before:
            against[-signs_before:] = [True] * signs_before
        against.append(is_against)
        last_was_against, signs_before = is_against, 0
    return against


def _directions_of_letters(text: str) -> list[bool]:
    """Tell for each letter whether it is written from right to left."""
    kinds = map(unicodedata.bidirectional, text)
    return [kind != "L" for kind in kinds if kind in ("L", "R", "AL")]
