"""Cutting written words down to what a row's lanes take, so that no editor has to."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from core.model.content import WORD_CELLS, Content
from creator.pipeline import Job
from creator.renderers.base import Output

WITHOUT_ANGLE_BRACKETS = str.maketrans("<>", "‹›")
_BETWEEN_PARTS_OF_TITLE = r"[.:;!?]\s|\s[-–—|]\s|[。：！？]"
_BETWEEN_SENTENCES = r"(?<=[.!?])\s|(?<=[。！？])|\n"
_BETWEEN_SENTENCES_OR_HASHTAGS = rf"{_BETWEEN_SENTENCES}|\s(?=#)"
_BETWEEN_WORDS = r"\s"
_BETWEEN_LETTERS = r"(?<=\w)(?=\w)"
"""Some languages put no spaces between their words."""
_LONGEST_CUT = 5000
"""A text that must be cut is cut to this at most, which bounds the number of places to try."""
_NOTHING: dict[str, Any] = {"title": "", "description": "", "caption": "", "tags": ()}


def with_words_that_fit(output: Output, job: Job, credits: Sequence[str] = ()) -> Output:
    """Return the output with as much of each of its words as every lane of the row takes.

    `credits` has the forms that the credits may go out in, the fullest first. Words get their room in the order below.
    """
    credits = credits or [output.credits]
    plain_tags = tuple(tag.translate(WITHOUT_ANGLE_BRACKETS) for tag in output.tags)
    choices: dict[str, Iterable[Any]] = {
        # The topic, which a blank stands for, makes a better title than part of a word.
        "title": chain(
            _ever_shorter(output.title, _BETWEEN_PARTS_OF_TITLE, _BETWEEN_WORDS),
            _ever_shorter(output.title, _BETWEEN_LETTERS),
        ),
        "caption": _ever_shorter(output.caption, _BETWEEN_SENTENCES_OR_HASHTAGS, _BETWEEN_WORDS, _BETWEEN_LETTERS),
        "credits": credits,
        "description": _ever_shorter(output.description, _BETWEEN_SENTENCES),
        "chapters": [output.chapters[fullest:] for fullest in range(len(output.chapters) + 1)],
        "tags": [output.tags, *(plain_tags[:count] for count in range(len(plain_tags), -1, -1))],
    }
    # A caption is a lane's whole text, so a trace of it must stand from the start.
    fitted = replace(
        output, title="", description="", tags=(), chapters=(), caption=output.caption[:1], credits=credits[-1]
    )
    cells = _cells_to_fit_around(job, fitted)
    for name, values in choices.items():
        # Words are fitted behind a filled cell too, since an editor may clear it.
        around = replace(cells, **{name: _NOTHING[name]}) if name in WORD_CELLS else cells
        candidates = (replace(fitted, **{name: value}) for value in values)
        fullest = next(candidates)
        taken = (each for each in chain([fullest], candidates) if job.check(around.completed(each)) is None)
        fitted = next(taken, fullest)
    return fitted


def _cells_to_fit_around(job: Job, least: Output) -> Content:
    """Return the row's cells, less any that a lane refuses. Those get a note, and the words must fit once it is met."""
    cells = replace(job.cells, privacy="", category="", language="", made_for_kids=False, synthetic_media=False)
    if job.check(cells.as_if_written(["title"]).completed(least)) is None:
        return cells
    return Content(cells.topic, made_for_kids=False, synthetic_media=False)


def _ever_shorter(text: str, *break_patterns: str) -> Iterator[str]:
    """Yield the text, then the same without angle brackets, then ever less of that for each kind of break in turn."""
    yield text
    plain = text.translate(WITHOUT_ANGLE_BRACKETS)
    yield plain
    for pattern in break_patterns:
        for found in reversed(list(re.finditer(pattern, plain[:_LONGEST_CUT]))):
            if start := plain[: found.start()].rstrip(" ,\n"):
                yield start
    yield ""
