"""Splitting a header into words, and finding the vocabulary's phrases among them."""

import re
from functools import cache, lru_cache

from core.model.text import unaccented

Phrases = tuple[str, ...]


def without_instructions(header: str) -> str:
    """Return a header without a remark of three words or more, as in `Media - separated by commas`."""
    return re.sub(r"\((?:[^\s)]+\s+){2}[^)]*\)|\s[-–—]\s+\S+\s+\S+\s.*", " ", header)


def without_remarks(header: str) -> str:
    """Return a header without anything that only explains it, as in `Title (max 100)`."""
    return re.sub(r"\(.*?\)|\[.*?\]", " ", without_instructions(header))


def is_one_of(words: tuple[str, ...], phrases: Phrases, padding: frozenset[str]) -> bool:
    """Return whether the words are one of the phrases: in any order with only padding beside it, or run together."""
    if len(words) != 1 and word_set(phrases).isdisjoint(words):
        return False
    present = set(words)
    for phrase in split_phrases(phrases):
        if present.issuperset(phrase) and padding.issuperset(present.difference(phrase)):
            return True
        if words == ("".join(phrase),):
            return True
    return False


@lru_cache(maxsize=100)
def words_of(header: str) -> tuple[str, ...]:
    """Split a header into plain words in the singular. `FinalApproved`, `video_urls` and `Videotitel` have two each."""
    brands_and_video = r"youtube|tiktok|linkedin|instagram|facebook|v[ií]deos?(?![a-z]\b)"
    spaced = re.sub(brands_and_video, lambda found: f" {found[0].lower()} ", header, flags=re.IGNORECASE)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", spaced)
    words = re.findall(r"[^\W_]+", unaccented(spaced))
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words)


@cache
def split_phrases(phrases: Phrases) -> tuple[tuple[str, ...], ...]:
    return tuple(filter(None, map(words_of, phrases)))


@cache
def word_set(phrases: Phrases) -> frozenset[str]:
    return frozenset(words_of(",".join(phrases)))
