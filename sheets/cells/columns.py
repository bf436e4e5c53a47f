"""Finding the header and our columns by name, and reading status words."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from core.model.columns import Column, Word
from core.model.failures import Misconfigured
from core.model.text import key, letters, plain_header, plain_word
from sheets.cells import values

Grid = list[list[str]]
HEADER_WITHIN = 30
"""Title rows and blank rows may stand above the header."""
_LONGEST_HEADER = 200
_ASKS_FOR_SOMETHING = (Word.UNUSED, Word.REDO, Word.KEEP, Word.UPDATE)


def letter(index: int) -> str:
    return (letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def cell_at(cells: Sequence[str], index: int | None) -> str:
    """Rows are ragged: what lies past the end is empty."""
    return cells[index] if index is not None and index < len(cells) else ""


class Words:
    def __init__(self, theirs: Mapping[Any, Sequence[str]]) -> None:
        self._written = {word: theirs.get(word, [word.value])[0] for word in Word}
        self._meanings = {"": Word.UNUSED} | {word.value: word for word in Word}
        self._meanings |= {plain_word(text): Word(ours) for ours, texts in theirs.items() for text in texts}
        self._seen: dict[str, Word] = {}
        self._near: dict[str, Word | None] = {}

    def meaning(self, text: str) -> Word:
        if text not in self._seen:
            self._seen[text] = self._meanings.get(plain_word(text)) or self._but_for_punctuation(text)
        return self._seen[text]

    def near(self, text: str) -> Word | None:
        """For a word that we don't know: the request that it may stand for. Other words leave a row alone anyway."""
        if text not in self._near:
            self._near[text] = self._nearest(text)
        return self._near[text]

    def spelling(self, word: Word) -> str:
        return self._written[word]

    def _but_for_punctuation(self, text: str) -> Word:
        plain = key(text)
        alike = {word for spelling, word in self._meanings.items() if plain and key(spelling) == plain}
        return alike.pop() if len(alike) == 1 else Word.HOLD

    def _nearest(self, text: str) -> Word | None:
        if not 2 < len(typed := letters(text)) < 30:
            return None
        if common := values.status(text):
            return common if common in _ASKS_FOR_SOMETHING else None
        asking = ((letters(known), word) for known, word in self._meanings.items() if word in _ASKS_FOR_SOMETHING)
        return next((word for known, word in asking if _is_slip(typed, known)), None)


def _is_slip(typed: str, meant: str) -> bool:
    return sorted(typed) == sorted(meant) or SequenceMatcher(None, typed, meant).ratio() >= 0.8


@dataclass(frozen=True)
class ReadingContext:
    """What it takes, beyond the sheet, to read a `lanes` cell or to tell what a column is."""

    platforms: Mapping[str, str] = field(default_factory=dict)
    """Where each lane goes, by its name."""
    default_lanes: Sequence[str] = ()
    now: Callable[[], datetime] = field(default=partial(datetime.now, UTC))
    lane_words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The editors' own words in a `lanes` cell, each with the lanes that it stands for."""

    def lanes(self, text: str) -> tuple[str, ...]:
        named = values.lanes(text, {**self.platforms, **dict.fromkeys(self.lane_words, "")})
        return tuple(dict.fromkeys(lane for name in named for lane in self.lane_words.get(name, [name])))


class LaneUrl(NamedTuple):
    """The column `LANE_url`, or `LANE_link`."""

    lane: str


@dataclass(frozen=True)
class Layout:
    header_row: int
    header: Sequence[str]
    at: Mapping[Column, int]
    unknown: Sequence[int] = ()
    """The named columns that the settings neither map nor ignore."""
    context: ReadingContext = field(default_factory=ReadingContext)
    lane_urls: Mapping[LaneUrl, int] = field(default_factory=dict)

    def place(self, column: Column | LaneUrl) -> int | None:
        return self.lane_urls.get(column) if isinstance(column, LaneUrl) else self.at.get(column)

    def name(self, column: Column) -> str:
        """As the editors know it."""
        return self.header[self.at[column]].strip() if column in self.at else column.value


class Headers:
    """What each column is called in this sheet."""

    def __init__(self, theirs: Mapping[Column, str], ignore: Iterable[str] = (), context: ReadingContext | None = None):
        self.names = {column: theirs.get(column, column.value) for column in Column}
        self.context = context or ReadingContext()
        ignored = set(map(plain_header, ignore))
        self._columns = {column.value: column for column in Column if column not in theirs and column not in ignored}
        self._columns |= {plain_header(name): column for column, name in theirs.items()}
        # Whoever gave our column another header has decided about the one with our own.
        self._settled = ignored | set(theirs)
        platforms = self.context.platforms
        by_header = {plain_header(f"{lane} url"): LaneUrl(lane) for lane in platforms}
        # "YouTube Link" is left to be `url`, which `adopt` reads.
        by_header |= {plain_header(f"{lane} link"): LaneUrl(lane) for lane in platforms if platforms[lane] != "youtube"}
        self._lane_urls = {header: column for header, column in by_header.items() if header not in ignored}

    def __contains__(self, header: str) -> bool:
        return plain_header(header[:_LONGEST_HEADER]) in self._columns

    def score(self, cells: Sequence[str]) -> int:
        """How many columns this row names, or 0 if the topic is not among them."""
        named = {self._columns.get(plain_header(cell)) for cell in cells if len(cell) < _LONGEST_HEADER} - {None}
        return len(named) if Column.TOPIC in named else 0

    def find_row(self, grid: Iterable[Sequence[str]]) -> int | None:
        """Near the top, unless a sort has taken the header along with the rows."""
        rows = iter(grid)
        top = list(islice(rows, HEADER_WITHIN))
        scores = [self.score(cells) for cells in top]
        if max(scores, default=0) < 2:
            # Further down, a lone cell that says "topic" is no header. The first test is only there for speed.
            word = re.split(r"[\s_\-]", self.names[Column.TOPIC].strip().casefold())[0]
            for number, cells in enumerate(rows, len(top)):
                if word in "".join(cells).casefold() and self.score(cells) > 1:
                    return number
        return scores.index(max(scores)) if any(scores) else None

    def layout(self, grid: Grid) -> Layout:
        row = self.find_row(grid)
        if row is None:
            raise Misconfigured(
                f"The sheet has no column headed {self.names[Column.TOPIC]!r}. "
                "Put the header back, or run `sheetcast setup` to say which column holds the topics."
            )
        return self.layout_at(grid, row)

    def layout_at(self, grid: Grid, row: int) -> Layout:
        at: dict[Column, int] = {}
        lane_urls: dict[LaneUrl, int] = {}
        unknown = []
        for index, text in enumerate(grid[row]):
            if not (column := self._columns.get(plain := plain_header(text))):
                if plain in self._lane_urls:
                    lane_urls.setdefault(self._lane_urls[plain], index)
                elif plain and plain not in self._settled:
                    unknown.append(index)
            elif at.setdefault(column, index) != index:
                raise Misconfigured(
                    f"Columns {letter(at[column])} and {letter(index)} are both headed {text.strip()!r}. "
                    "Rename one; nothing is written until then."
                )
        return Layout(row, grid[row], at, unknown, self.context, lane_urls)
