"""Which of the editors' own columns seem to be one of ours, going by their headers and their cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from enum import IntEnum, StrEnum, auto
from functools import cache, cached_property, lru_cache
from itertools import islice

from core.model.columns import Column, Status
from core.model.text import lookup_key, visible
from sheets import vocabulary
from sheets.cells import dates, days_to_come, values
from sheets.cells.columns import TIME_COLUMNS, Layout, cell_at
from sheets.recognise.header_words import (
    Phrases,
    is_one_of,
    split_phrases,
    without_instructions,
    without_remarks,
    word_set,
    words_of,
)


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
    VIDEO_FILE = auto()
    """A video file's name or link, or a link to a stored file that does not show its type."""
    VIDEO_ID = auto()
    VIDEO_LINK = auto()
    VIDEO_NAME = auto()


_CELLS_SAMPLED = 30
LONGEST_GUESSED_HEADER = 100
_LONGEST_LINK = 2000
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
    sign: CellKind | None
    unless: Phrases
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
    SIGN = 4
    """Single cells, such as a day still to come. The guess holds only for the rows that have one."""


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
        return self.column in TIME_COLUMNS and self.evidence is Evidence.AMONG_OTHER_WORDS


class Guesser:
    """Guesses at the unknown columns of a sheet. `rows` are sampled in order, so those that matter most come first."""

    def __init__(self, layout: Layout, rows: Sequence[Sequence[str]], zone: tzinfo) -> None:
        self._layout, self._rows, self._zone = layout, rows, zone
        self._samples: dict[int | None, list[str]] = {}

    def guesses(self) -> list[Guess]:
        found = [guess for at in self._layout.unknown for guess in self._guesses_at(at)]
        columns = {*self._layout.at, *(guess.column for guess in found if guess.is_whole_column)}
        if Column.PUBLISH_AT in columns:
            return found
        return [guess for guess in found if not _needs_a_date(guess)]

    def sample(self, at: int | None) -> list[str]:
        """Return the first cells of a column that say something."""
        if at not in self._samples:
            texts = map(visible, filter(None, (cell_at(cells, at) for cells in self._rows)))
            self._samples[at] = list(islice((text for text in texts if not values.is_nothing(text)), _CELLS_SAMPLED))
        return self._samples[at]

    def fits(self, meaning: Meaning, text: str) -> bool:
        """Return whether a column with this meaning could have this text in a cell."""
        return any(self.is_of_kind(text, kind) for kind in meaning.fits)

    def holds_for(self, guess: Guess, text: str) -> bool:
        """Return whether a guess at a column holds for the cell of it that has this text."""
        if guess.evidence is Evidence.SIGN:
            return self._is_sign(guess.meaning, text, guess.at)
        return guess.is_whole_column or self.fits(guess.meaning, text)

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
                return days_to_come.is_to_come(text, self._layout.context.now().astimezone(self._zone), self._order)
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
            case CellKind.VIDEO_FILE:
                return self._begins_with_a_video_file(text)
            case CellKind.VIDEO_ID:
                return values.is_video_id(text)
        return len(text) < _LONGEST_LINK and bool(re.fullmatch(_PATTERNS[kind], text, re.IGNORECASE))

    @cached_property
    def _order(self) -> days_to_come.Order | None:
        return days_to_come.order_in(text for at in self._layout.unknown for text in self.sample(at))

    def _begins_with_a_video_file(self, text: str) -> bool:
        first = re.split(r"[,;\s]+(?=https?://)", text[:_LONGEST_LINK])[0] if text.startswith("http") else text
        if self.is_of_kind(first, CellKind.VIDEO_NAME):
            return "://" not in first or first.startswith("http")  # A sentence may end in a link.
        shows_its_type = re.search(r"/[^/?]+\.\w{3,4}(?:\?\S*)?$", first)
        return self.is_of_kind(first, CellKind.DRIVE_LINK) and not shows_its_type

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
        if best:
            return [best, *for_single_cells]
        return [*for_single_cells, *self._signs_at(at, header)]

    def _signs_at(self, at: int, header: str) -> Iterator[Guess]:
        """Yield a guess for each sign that a cell of the column could show, whatever language its header is in."""
        sample = self.sample(at)
        for meaning in _meanings():
            if meaning.sign and not self._is_explained_away(header, meaning):
                signs = sum(self._is_sign(meaning, text, at) for text in sample)
                is_whole_column = signs > 0 and self._is_confirmed(meaning, sample)
                yield Guess(at, header, meaning, Evidence.SIGN, is_whole_column)

    def _is_explained_away(self, header: str, meaning: Meaning) -> bool:
        """Return whether the header says that cells which look like this meaning are something else."""
        words = set(words_of(without_instructions(header[:LONGEST_GUESSED_HEADER])))
        if meaning.column in TIME_COLUMNS:  # `TikTok date` matters if a lane goes there.
            words -= word_set(tuple(self._layout.context.platforms.values()))
        return not words.isdisjoint(word_set(meaning.unless))

    def _is_sign(self, meaning: Meaning, text: str, at: int) -> bool:
        if not (text and meaning.sign and self.is_of_kind(text, meaning.sign)):
            return False
        # A video that several rows name, such as an intro, is no row's own.
        return meaning.column in TIME_COLUMNS or self.sample(at).count(text) < 2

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
        if not sample:
            return
        for meaning in _meanings():
            if not meaning.telling or not all(self.is_of_kind(text, meaning.telling) for text in sample):
                continue
            if self._is_explained_away(header, meaning):
                continue
            if meaning.column is Column.STATUS and Status.USED not in map(values.status, sample):
                continue  # A column that never says "published" may track anything.
            yield meaning


def names_a_status(header: str) -> bool:
    """Return whether a header names a status of any kind, as `Production status` does, but not one platform's."""
    words = set(words_of(header))
    names = tuple(name for meaning in _meanings() if meaning.column is Column.STATUS for name in meaning.names)
    return bool(words & word_set(names)) and words.isdisjoint(word_set(vocabulary.words("platforms")))


def is_known_header(header: str) -> bool:
    return bool(_suggested_by(header, ()))


def rank(guess: Guess) -> tuple[int, int]:
    """Return a key by which, of several columns with one meaning, the likeliest sorts first."""
    words, hints = set(words_of(guess.header)), split_phrases(guess.meaning.hints)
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
            sign=CellKind(entry["sign"]) if "sign" in entry else None,
            unless=entry["unless"] or vocabulary.words("about_something_else"),
            proposed=entry.get("proposed", True),
        )
        for entry in vocabulary.header_entries()
    ]


def _needs_a_date(guess: Guess) -> bool:
    """Return whether the guess makes sense only beside a date. Without one, a bare `Time` is a video's length."""
    if guess.column is Column.PUBLISH_TIME:
        before_brackets = guess.header.partition("(")[0]
        return len(words_of(before_brackets)) == 1
    return guess.column is Column.TIMEZONE


@lru_cache(maxsize=1000)
def _suggested_by(header: str, platforms: Phrases) -> tuple[tuple[Meaning, Evidence], ...]:
    """Return the meanings that a header suggests. `platforms` are those that a lane goes to."""
    if len(header) > LONGEST_GUESSED_HEADER:
        return ()
    found = ((meaning, _evidence_in(header, meaning, platforms)) for meaning in _meanings())
    return tuple((meaning, evidence) for meaning, evidence in found if evidence is not None)


def _evidence_in(header: str, meaning: Meaning, platforms: Phrases) -> Evidence | None:
    padding = word_set(vocabulary.words("header_padding")) | word_set(meaning.padding)
    if meaning.column in (Column.CAPTION, Column.PRIVACY):
        padding |= word_set(platforms)  # `TikTok caption` is ours only if there is a lane for it.
    words = words_of(header)
    unexplained = set(words) - padding - word_set(meaning.names) - word_set(meaning.hints)
    # Whatever it is that someone must approve, the video waits for it.
    if _is_about_something_else(unexplained) and meaning.column is not Column.APPROVED:
        return None
    # A remark in brackets, as in "Title (max 100)", says nothing new. Beside a date it may name a place.
    bare = words_of(without_remarks(header))
    essential = words_of(dates.without_zone(header)) if meaning.column in TIME_COLUMNS else bare
    if is_one_of(essential, meaning.names, padding):
        return Evidence.NAME
    if is_one_of(essential, meaning.hints, padding):
        return Evidence.HINT
    if meaning.is_prose:
        return None
    if is_one_of(words, meaning.names, frozenset(words)) or is_one_of(bare, meaning.hints, padding):
        return Evidence.AMONG_OTHER_WORDS
    return None


def _is_about_something_else(words: set[str]) -> bool:
    return not words.isdisjoint(word_set(vocabulary.words("about_something_else")))
