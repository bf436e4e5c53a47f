"""Timed words grouped into what is read at once: a caption, or a line of the subtitles."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from creator.renderers.narrated.timeline import Shot, TimedWord
from creator.renderers.text.layout import breadth

_CLOSING_MARKS = "\"'”’»)] "
_SENTENCE_ENDS = tuple(".!?…。！？؟।")
_CLAUSE_ENDS = tuple(",;:—–、，；：،")
_ABBREVIATION = re.compile(r"\W*([A-Z]|Mrs?|Ms|Dr|St|Mt|Prof|vs|(\w\.)+\w)\. ")
_LETTERS_IN_A_SUBTITLE = 42
# SubRip has no way to escape what players take for markup.
_WITHOUT_MARKUP = str.maketrans("<>{}", "‹›()")


def phrases(words: Sequence[TimedWord], most_letters: int) -> Iterator[Sequence[TimedWord]]:
    """Yield phrases of about equal length and at most so many letters. None crosses a comma or a full stop."""
    for clause in _clauses(words):
        fewest = len(_fill_phrases(clause, most_letters))
        # The lowest limit that needs no more phrases gives the most even ones.
        for limit in range(most_letters + 1):
            filled = _fill_phrases(clause, limit)
            if len(filled) == fewest:
                yield from filled
                break


def subtitles(shots: Sequence[Shot]) -> str:
    """Return the text of a SubRip file."""
    lines = (line for shot in shots for line in phrases(shot.words, _LETTERS_IN_A_SUBTITLE))
    cues = []
    for number, line in enumerate(lines, 1):
        start = line[0].start
        end = max(line[-1].end, start + 0.01)
        text = _text(line).translate(_WITHOUT_MARKUP)
        cues.append(f"{number}\n{_timestamp(start)} --> {_timestamp(end)}\n{text}\n\n")
    return "".join(cues)


def ends_sentence(word: str) -> bool:
    return word.rstrip(_CLOSING_MARKS).endswith(_SENTENCE_ENDS) and not _ABBREVIATION.fullmatch(word)


def ends_clause(word: str) -> bool:
    return ends_sentence(word) or word.rstrip(_CLOSING_MARKS).endswith(_CLAUSE_ENDS)


def _clauses(words: Sequence[TimedWord]) -> Iterator[Sequence[TimedWord]]:
    ends = [number for number, word in enumerate(words, 1) if ends_clause(word.text) or number == len(words)]
    return (words[start:end] for start, end in pairwise([0, *ends]))


def _fill_phrases(words: Sequence[TimedWord], most_letters: int) -> list[list[TimedWord]]:
    """Put as many words in each phrase as it has room for."""
    filled: list[list[TimedWord]] = []
    for word in words:
        if filled and breadth(_text([*filled[-1], word])) <= most_letters:
            filled[-1].append(word)
        else:
            filled.append([word])
    return filled


def _text(words: Sequence[TimedWord]) -> str:
    return "".join(word.text for word in words).strip()


def _timestamp(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{milliseconds:03}"
