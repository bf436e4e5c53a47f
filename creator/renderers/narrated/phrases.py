"""Timed words grouped into what is read at once: a caption, or a line of the subtitles."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from creator.renderers.narrated.timeline import Shot, TimedWord
from creator.renderers.text.direction import right_to_left
from creator.renderers.text.layout import breadth, even_runs

_CLOSING_MARKS = "\"'”’»)] "
_SENTENCE_ENDS = tuple(".!?…。！？؟।")
_CLAUSE_ENDS = tuple(",;:—–、，；：،")
_ABBREVIATION = re.compile(
    r"\W*([A-Z]|Mrs?|Ms|Dr|St|Mt|Prof|Capt|Gen|Sgt|Lt|Rev|Sen|Gov|vs|approx|ca?|[Vv]ol|Fig|pp?|"
    r"Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|(\w\.)+\w)\. "
)
# A caption ends after neither a title nor a number whose unit or scale follows.
_BELONG_TOGETHER = re.compile(
    r"(?:Mrs?|Ms|Dr|St|Mt|Prof)\.? \S+|\S*\d (?:[kcm]?[mgl]|mph|km/h|lbs?|oz|ft|[KMGT]B|%|°[CF]|[mb]illion|[ap]\.?m)\W*"
)
_RIGHT_TO_LEFT_MARK = "\u200f"
_NUMBER_OF_AN_ITEM = re.compile(r"\d+\.")
_MOST_LETTERS_IN_A_SENTENCE = 200
_LETTERS_IN_A_SUBTITLE = 42
# SubRip has no way to escape what players take for markup.
_WITHOUT_MARKUP = str.maketrans("<>{}", "‹›()")


def phrases(
    words: Sequence[TimedWord], most_letters: int, *, across_commas: bool = False
) -> Iterator[Sequence[TimedWord]]:
    """Yield phrases of about equal length and at most so many letters. They end at full stops and commas."""
    ends_part = ends_sentence if across_commas else ends_clause
    ends = [number for number, word in enumerate(words, 1) if ends_part(word.text) or number == len(words)]
    for start, end in pairwise([0, *ends]):
        yield from _even_phrases(words[start:end], most_letters)


def subtitles(shots: Sequence[Shot]) -> str:
    """Return the text of a SubRip file."""
    lines = (line for shot in shots for line in phrases(shot.words, _LETTERS_IN_A_SUBTITLE))
    cues = []
    for number, line in enumerate(lines, 1):
        start = line[0].start
        end = max(line[-1].end, start + 0.01)
        text = _text(line).translate(_WITHOUT_MARKUP)
        if right_to_left(text) and not right_to_left(text[0]):
            text = _RIGHT_TO_LEFT_MARK + text  # A player takes a line's direction from its first letter.
        cues.append(f"{number}\n{_timestamp(start)} --> {_timestamp(end)}\n{text}\n\n")
    return "".join(cues)


def first_sentence(shots: Sequence[Shot]) -> list[TimedWord]:
    """Return the first sentence that is spoken. A scene's end is also its end, unless a comma leads on."""
    words: list[TimedWord] = []
    for shot in shots:
        for word in shot.words:
            words.append(word)
            if ends_sentence(word.text) and not _NUMBER_OF_AN_ITEM.fullmatch(_text(words)):
                return words
        if words and (not ends_clause(words[-1].text) or breadth(_text(words)) > _MOST_LETTERS_IN_A_SENTENCE):
            break
    return words


def ends_sentence(word: str) -> bool:
    return word.rstrip(_CLOSING_MARKS).endswith(_SENTENCE_ENDS) and not _ABBREVIATION.fullmatch(word)


def ends_clause(word: str) -> bool:
    return ends_sentence(word) or word.rstrip(_CLOSING_MARKS).endswith(_CLAUSE_ENDS)


def _even_phrases(words: Sequence[TimedWord], most_letters: int) -> Iterator[list[TimedWord]]:
    groups = _inseparable_groups(words)
    texts = ["".join(word.text for word in group) for group in groups]
    for run in even_runs(texts, lambda start, end: breadth("".join(texts[start:end]).strip()), most_letters):
        yield [word for number in run for word in groups[number]]


def _inseparable_groups(words: Sequence[TimedWord]) -> list[list[TimedWord]]:
    groups: list[list[TimedWord]] = []
    for word in words:
        if groups and _BELONG_TOGETHER.fullmatch(groups[-1][-1].text + word.text):
            groups[-1].append(word)
        else:
            groups.append([word])
    return groups


def _text(words: Sequence[TimedWord]) -> str:
    return "".join(word.text for word in words).strip()


def _timestamp(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{milliseconds:03}"
