"""Finding known topics with a typo mended, to ask about a row or give it back its id. It never lets one go out."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher

# The bound keeps the time linear when one long list is saved over another.
_MOST_COMPARED = 50
_SHORTEST_WITH_A_TYPO, _LONGEST_WITH_A_TYPO = 4, 40


def respellings(topics: Iterable[str], known: Iterable[str]) -> set[str]:
    """Return the topics that differ from a known one, and by at most one letter in each word."""
    by_outline = defaultdict(list)
    for other in known:
        by_outline[_outline(other)].append(other)
    if not by_outline:
        return set()
    return {
        topic
        for topic in topics
        for other in by_outline.get(_outline(topic), [])[:_MOST_COMPARED]
        if topic != other and all(map(_is_one_letter_off, topic.split(), other.split()))
    }


def _outline(topic: str) -> tuple[str, ...]:
    """Return what a typo leaves alone. Another first letter, short word or number makes another topic."""
    return tuple(word[0] if _could_have_a_typo(word) else word for word in topic.split())


def _could_have_a_typo(word: str) -> bool:
    return _SHORTEST_WITH_A_TYPO <= len(word) <= _LONGEST_WITH_A_TYPO and not any(map(str.isdigit, word))


def _is_one_letter_off(one: str, other: str) -> bool:
    if one == other:
        return True
    shared = sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())
    return max(len(one), len(other)) - shared <= 1
