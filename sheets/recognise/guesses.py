"""Which of the editors' own columns seem to be one of ours, going by their headers and their cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from enum import IntEnum, StrEnum, auto
from functools import cache, lru_cache
from itertools import islice

from core.model.columns import Column, Status
from core.model.text import lookup_key, unaccented, visible
from sheets import vocabulary
from sheets.cells import dates, values
from sheets.cells.columns import Layout, cell_at

Phrases = tuple[str, ...]


class CellKind(StrEnum):
    """What a cell can be seen to hold."""

    ANYTHING = auto()
    """Words, of which nothing can be told."""
    APPROVAL = auto()
    CATEGORY = auto()
    CLOCK = auto()
    DATE = auto()
    DATE_TO_COME = auto()
    DRIVE_LINK = auto()
    FILE = auto()
    """A media file's name, or any link that could be to one."""
    LANE = auto()
    LANGUAGE = auto()
    PICTURE = auto()
    PLATFORM = auto()
    PLAYLIST_LINK = auto()
    PRIVACY = auto()
    STATUS = auto()
    SUBTITLES = auto()
    TICK = auto()
    VIDEO_ID = auto()
    VIDEO_LINK = auto()
    VIDEO_NAME = auto()


_CELLS_SAMPLED = 30
_LONGEST_HEADER = 100
_LONGEST_LINK = 2000
_TIMING = (Column.PUBLISH_AT, Column.PUBLISH_TIME, Column.TIMEZONE)
_WEB = r"(?:https?://)?(?:[\w-]+\.)*"
_PATTERNS = {
    CellKind.VIDEO_LINK: _WEB + r"(?:youtu\.be/|youtube\.com/(?:watch\?\S*v=|shorts/|live/|embed/|video/))\S+",
    CellKind.PLAYLIST_LINK: _WEB + r"youtube\.com/playlist\?\S+",
    CellKind.DRIVE_LINK: _WEB + r"(?:drive\.(?:usercontent\.)?google|dropbox)\.com/(?!\S*folders/)\S+",
    CellKind.VIDEO_NAME: r".+\.(?:mp4|mov|m4v|mkv|webm|avi)\"?(?:\?\S*)?",
    CellKind.PICTURE: r".+\.(?:jpe?g|png|webp|gif|bmp|avif|heic)\"?(?:\?\S*)?|=IMAGE\(.*",
    CellKind.SUBTITLES: r".+\.(?:srt|vtt|sbv)\"?(?:\?\S*)?",
    CellKind.FILE: (
        r"https?://(?!\S*(?:youtu\.?be|/folders/|docs\.google))\S+|.+\.(?:mp4|mov|m4v|mkv|webm|avi|mp3|m4a)\"?"
    ),
}


@dataclass(frozen=True)
class Meaning:
    """One way in which a column shows that it is one of ours. vocabulary.toml lists them, and explains each field."""

    column: Column
    names: Phrases
    hints: Phrases
    padding: Phrases
    fits: tuple[CellKind, ...]
    telling: CellKind | None
    proposed: bool

    @property
    def is_prose(self) -> bool:
        """Whether any text fits, so that the cells can't confirm what the header suggests."""
        return CellKind.ANYTHING in self.fits


class Evidence(IntEnum):
    """What points to a meaning, the strongest first."""

    NAME = 0
    HINT = 1
    AMONG_OTHER_WORDS = 2
    CELLS = 3


@dataclass(frozen=True)
class Guess:
    """A column of the editors' with what it seems to mean."""

    at: int
    header: str
    meaning: Meaning
    evidence: Evidence
    is_whole_column: bool = True
    """False if the column seems to be something else, so that the guess holds only for a cell that fits."""

    @property
    def column(self) -> Column:
        return self.meaning.column

    @property
    def may_name_a_place(self) -> bool:
        """Whether the header is like `Time (Lagos)`, whose times are not in the sheet's zone."""
        return self.column in _TIMING and self.evidence is Evidence.AMONG_OTHER_WORDS


class Guesser:
    """Guesses at the unknown columns of a sheet. `rows` are sampled in order, so those that matter most come first."""

    def __init__(self, layout: Layout, rows: Sequence[Sequence[str]], zone: tzinfo) -> None:
        self._layout, self._rows, self._zone = layout, rows, zone

    def guesses(self) -> list[Guess]:
        found = [guess for at in self._layout.unknown for guess in self._guesses_at(at)]
        columns = {*self._layout.at, *(guess.column for guess in found if guess.is_whole_column)}
        if Column.PUBLISH_AT in columns:
            return found
        return [guess for guess in found if not _needs_a_date(guess)]

    def sample(self, at: int | None) -> list[str]:
        """Return the first cells of a column that say something."""
        texts = map(visible, filter(None, (cell_at(cells, at) for cells in self._rows)))
        return list(islice((text for text in texts if not values.is_nothing(text)), _CELLS_SAMPLED))

    def fits(self, meaning: Meaning, text: str) -> bool:
        """Return whether a column with this meaning could have this text in a cell."""
        return any(self.is_of_kind(text, kind) for kind in meaning.fits)

    def is_of_kind(self, text: str, kind: CellKind) -> bool:
        match kind:
            case CellKind.ANYTHING:
                return True
            case CellKind.APPROVAL:
                return lookup_key(text).strip("✅❌") in vocabulary.keys("approved") | vocabulary.keys("not_approved")
            case CellKind.CATEGORY:
                is_number = bool(re.match(r"\d\d?\b", text))
                return is_number or lookup_key(text.replace(" and ", "")) in vocabulary.keys("categories")
            case CellKind.CLOCK:
                return dates.looks_like_clock(text)
            case CellKind.DATE:
                return dates.looks_like_date(text)
            case CellKind.DATE_TO_COME:
                return dates.is_to_come(text, self._layout.context.now().astimezone(self._zone))
            case CellKind.LANE:
                return self._names_only_lanes(text)
            case CellKind.PLATFORM:
                return self._names_a_platform(text)
            case CellKind.LANGUAGE:
                return values.language(text) is not None
            case CellKind.PRIVACY:
                return values.privacy(text) is not None
            case CellKind.STATUS:
                return values.status(text) is not None or lookup_key(text) in vocabulary.keys("published_or_rendered")
            case CellKind.TICK:
                return values.answer(text) is not None
            case CellKind.VIDEO_ID:
                return values.is_video_id(text)
        return len(text) < _LONGEST_LINK and bool(re.fullmatch(_PATTERNS[kind], text, re.IGNORECASE))

    def _names_only_lanes(self, text: str) -> bool:
        context = self._layout.context
        names = dict.fromkeys([*context.platforms, *context.lane_words], "")
        return len(context.platforms) > 1 and set(values.lanes(text, names)) <= names.keys()

    def _names_a_platform(self, text: str) -> bool:
        known = vocabulary.keys("platforms") | set(map(lookup_key, self._layout.context.platforms))
        return not known.isdisjoint(map(lookup_key, re.findall(r"\w+", text[:200])))

    def _guesses_at(self, at: int) -> list[Guess]:
        """Return the best guess at a whole column, and then the guesses that single cells of it could confirm."""
        header = self._layout.header[at].strip()
        suggested = _suggested_by(header, tuple(self._layout.context.platforms.values()))
        by_header = [Guess(at, header, meaning, evidence) for meaning, evidence in suggested]
        best = next(self._likeliest_first(at, header, by_header), None)
        others = [guess for guess in by_header if guess is not best and not guess.meaning.is_prose]
        for_single_cells = [replace(guess, is_whole_column=False) for guess in others]
        return [best, *for_single_cells] if best else for_single_cells

    def _likeliest_first(self, at: int, header: str, by_header: list[Guess]) -> Iterator[Guess]:
        sample = self.sample(at)
        yield from (guess for guess in by_header if self._is_confirmed(guess.meaning, sample))
        yield from (guess for guess in by_header if guess.evidence is Evidence.NAME)
        yield from (Guess(at, header, meaning, Evidence.CELLS) for meaning in self._shown_by_cells(header, sample))
        yield from (guess for guess in by_header if guess.meaning.is_prose and guess.column not in self._layout.at)

    def _is_confirmed(self, meaning: Meaning, sample: list[str]) -> bool:
        if meaning.is_prose:
            return False
        fitting = sum(self.fits(meaning, text) for text in sample)
        if CellKind.DATE_TO_COME in meaning.fits:
            return fitting > 0  # Most dates of a calendar may be past.
        return fitting > len(sample) / 2

    def _shown_by_cells(self, header: str, sample: list[str]) -> Iterator[Meaning]:
        """Yield the meanings that the cells show by themselves, unless the header is about something else."""
        if not sample or _is_about_something_else(set(_words(header))):
            return
        for meaning in _meanings():
            if not meaning.telling or not all(self.is_of_kind(text, meaning.telling) for text in sample):
                continue
            if meaning.column in (Column.URL, Column.FILE) and len(set(sample)) < len(sample):
                continue  # No two rows have one video.
            if meaning.column is Column.STATUS and Status.USED not in map(values.status, sample):
                continue  # A column that never says "published" may track anything.
            yield meaning


def names_a_status(header: str) -> bool:
    """Return whether a header names a status of any kind, as `Production status` does, but not one platform's."""
    words = set(_words(header))
    names = tuple(name for meaning in _meanings() if meaning.column is Column.STATUS for name in meaning.names)
    return bool(words & _word_set(names)) and words.isdisjoint(_word_set(vocabulary.words("platforms")))


def is_known_header(header: str) -> bool:
    return bool(_suggested_by(header, ()))


def rank(guess: Guess) -> tuple[int, int]:
    """Return a key by which, of several columns with one meaning, the likeliest sorts first."""
    words, hints = set(_words(guess.header)), _split_phrases(guess.meaning.hints)
    return guess.evidence, next((at for at, hint in enumerate(hints) if words.issuperset(hint)), 0)


@cache
def _meanings() -> list[Meaning]:
    return [
        Meaning(
            Column(entry["column"]),
            entry["names"],
            entry["hints"],
            entry["padding"],
            fits=tuple(map(CellKind, entry.get("fits", ["anything"]))),
            telling=CellKind(entry["telling"]) if "telling" in entry else None,
            proposed=entry.get("proposed", True),
        )
        for entry in vocabulary.header_entries()
    ]


def _needs_a_date(guess: Guess) -> bool:
    """Return whether the guess makes sense only beside a date. Without one, a bare `Time` is a video's length."""
    if guess.column is Column.PUBLISH_TIME:
        before_brackets = guess.header.partition("(")[0]
        return len(_words(before_brackets)) == 1
    return guess.column is Column.TIMEZONE


@lru_cache(maxsize=1000)
def _suggested_by(header: str, platforms: Phrases) -> tuple[tuple[Meaning, Evidence], ...]:
    """Return the meanings that a header suggests. `platforms` are those that a lane goes to."""
    if len(header) > _LONGEST_HEADER:
        return ()
    found = ((meaning, _evidence_in(header, meaning, platforms)) for meaning in _meanings())
    return tuple((meaning, evidence) for meaning, evidence in found if evidence is not None)


def _evidence_in(header: str, meaning: Meaning, platforms: Phrases) -> Evidence | None:
    padding = _word_set(vocabulary.words("header_padding")) | _word_set(meaning.padding)
    if meaning.column in (Column.CAPTION, Column.PRIVACY):
        padding |= _word_set(platforms)  # `TikTok caption` is ours only if there is a lane for it.
    words = _words(header)
    unexplained = set(words) - padding - _word_set(meaning.names) - _word_set(meaning.hints)
    # Whatever it is that someone must approve, the video waits for it.
    if _is_about_something_else(unexplained) and meaning.column is not Column.APPROVED:
        return None
    # A remark in brackets, as in "Title (max 100)", says nothing new. Beside a date it may name a place.
    without_remarks = _words(re.sub(r"\(.*?\)|\[.*?\]", " ", header))
    essential = _words(dates.without_zone(header)) if meaning.column in _TIMING else without_remarks
    if _is_one_of(essential, meaning.names, padding):
        return Evidence.NAME
    if _is_one_of(essential, meaning.hints, padding):
        return Evidence.HINT
    if meaning.is_prose:
        return None
    if _is_one_of(words, meaning.names, frozenset(words)) or _is_one_of(without_remarks, meaning.hints, padding):
        return Evidence.AMONG_OTHER_WORDS
    return None


def _is_about_something_else(words: set[str]) -> bool:
    return not words.isdisjoint(_word_set(vocabulary.words("about_something_else")))


def _is_one_of(words: tuple[str, ...], phrases: Phrases, padding: frozenset[str]) -> bool:
    """Return whether the words are one of the phrases: in any order with only padding beside it, or run together."""
    if len(words) != 1 and _word_set(phrases).isdisjoint(words):
        return False
    present = set(words)
    for phrase in _split_phrases(phrases):
        if present.issuperset(phrase) and padding.issuperset(present.difference(phrase)):
            return True
        if words == ("".join(phrase),):
            return True
    return False


@lru_cache(maxsize=100)
def _words(header: str) -> tuple[str, ...]:
    """Split a header into plain words in the singular. `FinalApproved`, `video_urls` and `Videotitel` have two each."""
    brands_and_video = r"youtube|tiktok|linkedin|v[ií]deos?(?![a-z]\b)"
    spaced = re.sub(brands_and_video, lambda found: f" {found[0].lower()} ", header, flags=re.IGNORECASE)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", spaced)
    words = re.findall(r"[^\W_]+", unaccented(spaced))
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words)


@cache
def _split_phrases(phrases: Phrases) -> tuple[tuple[str, ...], ...]:
    return tuple(filter(None, map(_words, phrases)))


@cache
def _word_set(phrases: Phrases) -> frozenset[str]:
    return frozenset(_words(",".join(phrases)))
