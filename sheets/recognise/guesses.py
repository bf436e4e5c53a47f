"""Which of the editors' own columns seem to be one of ours, going by their headers and their cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from enum import IntEnum
from functools import cache, lru_cache
from itertools import islice

from core.model.columns import Column, Word
from core.model.text import key, keys, unaccented, visible
from sheets import vocabulary
from sheets.cells import dates, values
from sheets.cells.columns import Layout, cell_at
from sheets.vocabulary import MEANINGS, Holds, Meaning

_SAMPLE = 30
_TIMING = (Column.PUBLISH_AT, Column.PUBLISH_TIME, Column.TIMEZONE)
_WEB = r"(?:https?://)?(?:[\w-]+\.)*"
_SHAPES = {
    Holds.VIDEO_LINK: _WEB + r"(?:youtu\.be/|youtube\.com/(?:watch\?\S*v=|shorts/|live/|embed/|video/))\S+",
    Holds.PLAYLIST_LINK: _WEB + r"youtube\.com/playlist\?\S+",
    Holds.DRIVE_LINK: _WEB + r"(?:drive\.(?:usercontent\.)?google|dropbox)\.com/(?!\S*folders/)\S+",
    Holds.VIDEO_NAME: r".+\.(?:mp4|mov|m4v|mkv|webm|avi)\"?(?:\?\S*)?",
    Holds.PICTURE: r".+\.(?:jpe?g|png|webp|gif|bmp|avif|heic)\"?(?:\?\S*)?|=IMAGE\(.*",
    Holds.SUBTITLES: r".+\.(?:srt|vtt|sbv)\"?(?:\?\S*)?",
    Holds.FILE: r"https?://(?!\S*(?:youtu\.?be|/folders/|docs\.google))\S+|.+\.(?:mp4|mov|m4v|mkv|webm|avi|mp3|m4a)\"?",
}


class Sign(IntEnum):
    """What points to a meaning, the strongest first."""

    NAME = 0
    HINT = 1
    AMONG_OTHER_WORDS = 2
    CELLS = 3


@dataclass(frozen=True)
class Guess:
    at: int
    header: str
    meaning: Meaning
    sign: Sign
    whole: bool = True
    """False if the column seems to be something else, and only a cell that fits says otherwise."""

    @property
    def may_name_a_place(self) -> bool:
        """As `Time (Lagos)` does, whose times are not in the sheet's zone."""
        return self.meaning.column in _TIMING and self.sign is Sign.AMONG_OTHER_WORDS


class Guesser:
    """`rows` are those whose cells are sampled, the ones that matter most first."""

    def __init__(self, layout: Layout, rows: Sequence[Sequence[str]], zone: tzinfo) -> None:
        self._layout, self._rows, self._zone = layout, rows, zone

    def guesses(self) -> list[Guess]:
        found = [guess for at in self._layout.unknown for guess in self._guesses_at(at)]
        dated = Column.PUBLISH_AT in {*self._layout.at, *(guess.meaning.column for guess in found if guess.whole)}
        return [guess for guess in found if dated or not _needs_a_date(guess)]

    def sample(self, at: int | None) -> list[str]:
        texts = (visible(text) for cells in self._rows if (text := cell_at(cells, at)))
        return list(islice((text for text in texts if not values.is_nothing(text)), _SAMPLE))

    def fits(self, meaning: Meaning, text: str) -> bool:
        return any(self.holds(kind, text) for kind in meaning.fits)

    def holds(self, kind: Holds, text: str) -> bool:
        platforms = self._layout.context.platforms
        match kind:
            case Holds.ANYTHING:
                return True
            case Holds.APPROVAL:
                return key(text).strip("✅❌") in keys(vocabulary.APPROVED) | keys(vocabulary.NOT_APPROVED)
            case Holds.CATEGORY:
                return bool(re.match(r"\d\d?\b", text)) or key(text.replace(" and ", "")) in keys(vocabulary.CATEGORIES)
            case Holds.CLOCK:
                return dates.looks_like_clock(text)
            case Holds.DATE:
                return dates.looks_like_date(text)
            case Holds.DATE_TO_COME:
                return dates.is_to_come(text, self._layout.context.now().astimezone(self._zone))
            case Holds.LANE:
                names = dict.fromkeys([*platforms, *self._layout.context.lane_words], "")
                return len(platforms) > 1 and {*values.lanes(text, names)} <= names.keys()
            case Holds.PLATFORM:
                known = keys(vocabulary.PLATFORMS) | set(map(key, platforms))
                return not known.isdisjoint(map(key, re.findall(r"\w+", text[:200])))
            case Holds.LANGUAGE:
                return values.language(text) is not None
            case Holds.PRIVACY:
                return values.privacy(text) is not None
            case Holds.STATUS:
                return values.status(text) is not None or key(text) in keys(vocabulary.PUBLISHED_OR_RENDERED)
            case Holds.TICK:
                return values.answer(text) is not None
            case Holds.VIDEO_ID:
                return values.is_video_id(text)
        return len(text) < 2000 and bool(re.fullmatch(_SHAPES[kind], text, re.IGNORECASE))

    def _guesses_at(self, at: int) -> list[Guess]:
        header = self._layout.header[at].strip()
        signs = _signs(header, ",".join(self._layout.context.platforms.values()))
        by_header = [Guess(at, header, meaning, sign) for meaning, sign in signs]
        prose = [guess for guess in by_header if guess.meaning.fits == (Holds.ANYTHING,)]
        testable = [guess for guess in by_header if guess not in prose]
        sample = self.sample(at)
        best = (
            next((guess for guess in testable if self._bears_out(guess.meaning, sample)), None)
            or next((guess for guess in by_header if guess.sign is Sign.NAME), None)
            or next((Guess(at, header, meaning, Sign.CELLS) for meaning in self._told_by(header, sample)), None)
            or next((guess for guess in prose if guess.meaning.column not in self._layout.at), None)
        )
        others = [Guess(at, header, g.meaning, g.sign, whole=False) for g in testable if g is not best]
        return [best, *others] if best else others

    def _bears_out(self, meaning: Meaning, sample: list[str]) -> bool:
        fitting = sum(self.fits(meaning, text) for text in sample)
        # Most dates of a calendar may be past.
        return fitting > (0 if Holds.DATE_TO_COME in meaning.fits else len(sample) / 2)

    def _told_by(self, header: str, sample: list[str]) -> Iterator[Meaning]:
        if not sample or not _word_set(vocabulary.ABOUT_SOMETHING_ELSE).isdisjoint(_words(header)):
            return
        for meaning in MEANINGS:
            if not (meaning.telling and all(self.holds(meaning.telling, text) for text in sample)):
                continue
            # No two rows have one video, and a column that never says "published" may track anything.
            shared = meaning.column in (Column.URL, Column.FILE) and len(set(sample)) < len(sample)
            if not (shared or (meaning.column is Column.STATUS and Word.USED not in map(values.status, sample))):
                yield meaning


def names_a_status(header: str) -> bool:
    """Of whatever: `Production status` does, and `TikTok status` is only about one place."""
    words = set(_words(header))
    names = (meaning.names for meaning in MEANINGS if meaning.column is Column.STATUS)
    return bool(words & _word_set(",".join(names))) and words.isdisjoint(_word_set(vocabulary.PLATFORMS))


def is_known_header(header: str) -> bool:
    return bool(_signs(header, ""))


def rank(guess: Guess) -> tuple[int, int]:
    """Of several columns with one meaning, the lowest is the likeliest."""
    words, hints = set(_words(guess.header)), _phrases(guess.meaning.hints)
    return guess.sign, next((at for at, hint in enumerate(hints) if words.issuperset(hint)), 0)


def _needs_a_date(guess: Guess) -> bool:
    """With no date beside it, a bare `Time` is a video's length."""
    column = guess.meaning.column
    return column is Column.TIMEZONE or (
        column is Column.PUBLISH_TIME and len(_words(guess.header.partition("(")[0])) == 1
    )


@lru_cache(maxsize=1000)
def _signs(header: str, platforms: str) -> tuple[tuple[Meaning, Sign], ...]:
    """`platforms` are those that lanes go to: `TikTok caption` is ours only if there is a lane for it."""
    if len(header) > 100:
        return ()
    words = _words(header)
    # A remark in brackets, as in "Title (max 100)", says nothing new. Beside a date it may name a place.
    unremarked, unzoned = _words(re.sub(r"\(.*?\)|\[.*?\]", " ", header)), _words(dates.without_zone(header))
    found = []
    for meaning in MEANINGS:
        lanes = platforms if meaning.column in (Column.CAPTION, Column.PRIVACY) else ""
        padding = _word_set(f"{vocabulary.PADDING},{meaning.padding},{lanes}")
        foreign = set(words) - padding - _word_set(f"{meaning.names},{meaning.hints}")
        # Whatever it is that someone must approve, the video waits for it.
        if foreign & _word_set(vocabulary.ABOUT_SOMETHING_ELSE) and meaning.column is not Column.APPROVED:
            continue
        own = unzoned if meaning.column in _TIMING else unremarked
        if _says(own, meaning.names, padding):
            found.append((meaning, Sign.NAME))
        elif _says(own, meaning.hints, padding):
            found.append((meaning, Sign.HINT))
        elif Holds.ANYTHING not in meaning.fits and (
            _says(words, meaning.names, frozenset(words)) or _says(unremarked, meaning.hints, padding)
        ):
            found.append((meaning, Sign.AMONG_OTHER_WORDS))
    return tuple(found)


def _says(words: tuple[str, ...], phrases: str, padding: frozenset[str]) -> bool:
    if not (_word_set(phrases).intersection(words) or len(words) == 1):
        return False
    return any(
        (set(words).issuperset(phrase) and padding.issuperset(set(words).difference(phrase)))
        or words == ("".join(phrase),)
        for phrase in _phrases(phrases)
    )


def _words(header: str) -> tuple[str, ...]:
    """`FinalApproved`, `video_urls` and `Videotitel` have two each."""
    spaced = re.sub(r"youtube|tiktok|linkedin|v[ií]deos?(?![a-z]\b)", lambda m: f" {m[0].lower()} ", header, flags=re.I)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", spaced)
    return tuple(word.removesuffix("s") if word[3:] else word for word in re.findall(r"[^\W_]+", unaccented(spaced)))


@cache
def _phrases(items: str) -> tuple[tuple[str, ...], ...]:
    return tuple(filter(None, map(_words, items.split(","))))


@cache
def _word_set(items: str) -> frozenset[str]:
    return frozenset(_words(items))
