"""Which words are on the screen when: the hook, then captions that follow the voice."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from creator.renderers.narrated.look import Look
from creator.renderers.narrated.phrases import first_sentence, phrases
from creator.renderers.narrated.timeline import FPS, Shot, TimedWord, orientation

LETTERS_AT_ONCE = {"portrait": 20, "square": 20, "landscape": 32}
_LETTERS_WITHOUT_A_PICTURE = 52
_LINGER_SECONDS = 0.6
"""How long a caption stays over a picture after its last word, unless the next one comes sooner."""


class Caption(NamedTuple):
    words: tuple[str, ...] = ()
    is_hook: bool = False
    """Whether this is the video's first sentence, shown whole from the first frame."""


class CaptionMoment(NamedTuple):
    """A stretch of frames in which nothing that is written changes."""

    shot: Shot
    caption: Caption
    marked: int | None
    """The number of the word that is being spoken."""
    frames: int


def spoken_hook(shots: Sequence[Shot]) -> list[TimedWord]:
    """Return the first sentence, or nothing if the video opens with a headline."""
    return first_sentence(list(takewhile(lambda shot: not shot.headline, shots)))


def moments(shots: Sequence[Shot], look: Look) -> Iterator[CaptionMoment]:
    """Yield the moments in order. Together they last as long as the shots."""
    changes = _changes(shots, look)
    frame = shot_end = position = 0
    for shot in shots:
        shot_end += shot.frames
        while frame < shot_end:
            while position + 1 < len(changes) and changes[position + 1][0] <= frame:
                position += 1
            _, caption, marked = changes[position]
            until = min(shot_end, changes[position + 1][0]) if position + 1 < len(changes) else shot_end
            yield CaptionMoment(shot, caption, marked, until - frame)
            frame = until


_Change = tuple[int, Caption, int | None]
"""The frame from which a caption is shown with a word marked. A later change at the same frame or before it wins."""


def _changes(shots: Sequence[Shot], look: Look) -> list[_Change]:
    with_captions = look.captions != "none"
    hook = spoken_hook(shots)
    changes: list[_Change] = [(0, Caption(tuple(word.text for word in hook), is_hook=bool(hook)), None)]
    if with_captions:
        changes += [(_frame(word.start), changes[0][1], number) for number, word in enumerate(hook)]
    words_of_hook_left, start = len(hook), 0
    for before, shot in zip([shots[0], *shots], shots, strict=False):
        words = shot.words[words_of_hook_left:]
        is_in_hook = words_of_hook_left > 0
        words_of_hook_left = max(0, words_of_hook_left - len(shot.words))
        if not is_in_hook:
            changes.append(_at_start_of(shot, before, start, changes[-1][1]))
        if words and with_captions:
            changes += _captions_of(shot, words, _frame(words[0].start) if is_in_hook else start, look)
        elif words and is_in_hook:
            changes.append((_frame(words[0].start), Caption(), None))
        start += shot.frames
    return _in_order(changes)


def _at_start_of(shot: Shot, before: Shot, frame: int, last: Caption) -> _Change:
    """Clear the words, unless a pause with no picture would then be empty: a quiz's question stays up."""
    stays = not (shot.words or shot.picture or before.picture) and shot.headline == before.headline
    return frame, last if stays else Caption(), None


def _captions_of(shot: Shot, words: Sequence[TimedWord], start: int, look: Look) -> Iterator[_Change]:
    if shot.picture:
        parts = phrases(words, LETTERS_AT_ONCE[orientation(look.size)])
    else:
        parts = phrases(words, _LETTERS_WITHOUT_A_PICTURE, across_commas=True)
    for number, phrase in enumerate(parts):
        caption = Caption(tuple(word.text for word in phrase))
        for marked, word in enumerate(phrase):
            yield start if number == marked == 0 else _frame(word.start), caption, marked
        if shot.picture:
            yield _frame(phrase[-1].end + _LINGER_SECONDS), Caption(), None


def _in_order(changes: list[_Change]) -> list[_Change]:
    """Drop each change that a later one overtakes."""
    kept: list[_Change] = []
    for change in changes:
        while kept and kept[-1][0] >= change[0]:
            kept.pop()
        kept.append(change)
    return kept


def _frame(seconds: float) -> int:
    return round(seconds * FPS)
