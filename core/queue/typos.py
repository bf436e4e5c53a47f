"""Telling a typo that was mended from a new topic."""

import re
from difflib import SequenceMatcher

_SMALL_WORDS = {"a", "an", "the", "of", "to", "in", "on", "and", "for", "is"}
# Chinese, Japanese and Korean say in one character what takes other languages several letters.
_DENSE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"\d+|[{_DENSE}]|[^\W\d{_DENSE}]+")
_LONGEST_COMPARED = 300


def is_same_topic(one: str, other: str) -> bool:
    """Case, spacing, punctuation, small words and a slip within a word make no other topic. Another number does."""
    if one == other:
        return True
    old, new = (_WORD.findall(text.casefold()) for text in (one, other))
    if not old or not new or "".join(old) == "".join(new):
        return bool(old and new)
    if max(len(old), len(new)) > _LONGEST_COMPARED:
        return False
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return all(kind == "equal" or _is_slip(old[a:b], new[c:d]) for kind, a, b, c, d in changes)


def _is_slip(old: list[str], new: list[str]) -> bool:
    if not old or not new:
        return {*old, *new} <= _SMALL_WORDS
    one, other = "".join(old), "".join(new)
    longest = max(len(one), len(other))
    if longest > _LONGEST_COMPARED or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    if longest <= 3:  # Cat and car, or II and III, are no typos.
        return sorted(one) == sorted(other)
    if len(one) == len(other) < 8 and one[1:] == other[1:]:  # Nor are cats and bats.
        return False
    shared = sum(block.size for block in SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks())
    return longest - shared <= (1 if longest < 8 else 2)
