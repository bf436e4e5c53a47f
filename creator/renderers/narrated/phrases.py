"""Grouping timed words into what is read at once: a caption, or a line of the subtitles."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from creator.renderers.narrated.timeline import Shot, TimedWord
from creator.renderers.text.layout import breadth

_CLOSERS = "\"'”’»)] "
_SENTENCE_ENDS, _CLAUSE_ENDS = tuple(".!?…。！？؟।"), tuple(",;:—–、，；：،")
_ABBREVIATION = re.compile(r"\W*([A-Z]|Mrs?|Ms|Dr|St|Mt|Prof|vs|(\w\.)+\w)\. ")
_SUBTITLE_WIDTH = 42


def phrases(words: Sequence[TimedWord], width: int) -> Iterator[Sequence[TimedWord]]:
    """Runs of at most `width` letters and of about equal length, none of which crosses a comma or a full stop."""
    for clause in _clauses(words):
        count = len(_filled(clause, width))
        yield from next(runs for limit in range(width + 1) if len(runs := _filled(clause, limit)) == count)


def subtitles(shots: Sequence[Shot]) -> str:
    """As SubRip."""
    lines = (line for shot in shots for line in phrases(shot.words, _SUBTITLE_WIDTH))
    return "".join(
        f"{number}\n{_stamp(line[0].start)} --> {_stamp(max(line[-1].end, line[0].start + 0.01))}\n{_plain(line)}\n\n"
        for number, line in enumerate(lines, 1)
    )


def ends_sentence(word: str) -> bool:
    return word.rstrip(_CLOSERS).endswith(_SENTENCE_ENDS) and not _ABBREVIATION.fullmatch(word)


def ends_clause(word: str) -> bool:
    return ends_sentence(word) or word.rstrip(_CLOSERS).endswith(_CLAUSE_ENDS)


def _clauses(words: Sequence[TimedWord]) -> Iterator[Sequence[TimedWord]]:
    ends = [number for number, word in enumerate(words, 1) if ends_clause(word.text) or number == len(words)]
    return (words[start:end] for start, end in pairwise([0, *ends]))


def _filled(words: Sequence[TimedWord], width: int) -> list[list[TimedWord]]:
    runs: list[list[TimedWord]] = []
    for word in words:
        if runs and breadth("".join(each.text for each in (*runs[-1], word)).strip()) <= width:
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _plain(line: Sequence[TimedWord]) -> str:
    # SubRip has no way to escape what players take for markup.
    return "".join(word.text for word in line).strip().translate(str.maketrans("<>{}", "‹›()"))


def _stamp(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{milliseconds:03}"
