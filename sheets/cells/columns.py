"""The grid of a tab: finding its header and our columns by name, and reading its status words."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from core.model.columns import OURS, Column, Names, Status
from core.model.failures import Misconfigured
from core.model.text import letters_only, lookup_key, plain_header, plain_word
from core.wording import cells as wording
from sheets.cells import values

Grid = list[list[str]]
"""The texts of a tab, by row and then column. Both count from 0."""
MAX_CELL = 50_000
"""The most characters in a cell, which is Google's own limit."""
HEADER_WITHIN = 30
"""The number of rows at the top in which the header is looked for first. Title rows and blank rows may precede it."""
TIME_COLUMNS = (Column.PUBLISH_AT, Column.PUBLISH_TIME, Column.TIMEZONE)
"""Together these give the one time at which a row is to go out."""
_KEEP_A_ROW_BACK = (*TIME_COLUMNS, Column.APPROVED, Column.PRIVACY, Column.LANES)
_LONGEST_HEADER = 200
_ASKS_FOR_SOMETHING = (Status.UNUSED, Status.REDO, Status.KEEP, Status.UPDATE)


class Row(NamedTuple):
    """A row of the grid that holds a topic."""

    at: int
    """The row's place in the grid."""
    id: str
    topic: str
    word: Status
    cells: list[str]


def letter(index: int) -> str:
    """Return a column's letters as a spreadsheet shows them: A for 0, and AA for 26."""
    last = chr(ord("A") + index % 26)
    return last if index < 26 else letter(index // 26 - 1) + last


def cell_at(cells: Sequence[str], index: int | None) -> str:
    """Return one cell of a row. Rows differ in length, and what lies past the end is empty."""
    return cells[index] if index is not None and index < len(cells) else ""


def as_shown(value: str | bool) -> str:
    """Return the text that a cell shows once this value is written to it. A bool is a checkbox."""
    return str(value).upper() if isinstance(value, bool) else value


def patched(grid: Grid, cells: Mapping[int, Mapping[int, str | bool]]) -> Grid:
    """Return a copy of the grid as it reads once these values, given by row and then column, are written."""
    grid = list(grid)
    for row, written in cells.items():
        width = max(len(grid[row]), max(written) + 1)
        grid[row] = [as_shown(written.get(at, cell_at(grid[row], at))) for at in range(width)]
    return grid


class Words:
    """The status words of one sheet. `theirs` has the editors' own spellings for any of ours."""

    def __init__(self, theirs: Mapping[Any, Sequence[str]]) -> None:
        self._written = {word: theirs.get(word, [word.value])[0] for word in Status}
        self._meanings = {"": Status.UNUSED} | {word.value: word for word in Status}
        self._meanings |= {plain_word(text): Status(ours) for ours, texts in theirs.items() for text in texts}
        # A sheet has few different statuses and many rows, so each answer is kept.
        self._read: dict[str, Status] = {}
        self._meant: dict[str, Status | None] = {}

    def meaning(self, text: str) -> Status:
        """Return what a status cell means. A word that we don't know holds its row."""
        if text not in self._read:
            self._read[text] = self._meanings.get(plain_word(text)) or self._meaning_without_punctuation(text)
        return self._read[text]

    def is_known(self, text: str) -> bool:
        """Say whether a status is one of our words, in our spelling or the editors'."""
        if self.meaning(text) is not Status.HOLD:
            return True
        holds = (spelling for spelling, word in self._meanings.items() if word is Status.HOLD)
        return lookup_key(text) in map(lookup_key, holds)

    def probably_meant(self, text: str) -> Status | None:
        """Return the request that an unknown word may stand for. Other words would leave a row alone anyway."""
        if text not in self._meant:
            self._meant[text] = self._nearest_request(text)
        return self._meant[text]

    def spelling(self, word: Status) -> str:
        """Return the text that sheetcast writes for a word."""
        return self._written[word]

    def _meaning_without_punctuation(self, text: str) -> Status:
        typed = lookup_key(text)
        alike = {word for spelling, word in self._meanings.items() if typed and lookup_key(spelling) == typed}
        return alike.pop() if len(alike) == 1 else Status.HOLD

    def _nearest_request(self, text: str) -> Status | None:
        typed = letters_only(text)
        if not 2 < len(typed) < 30:
            return None
        if common_meaning := values.status(text):
            return common_meaning if common_meaning in _ASKS_FOR_SOMETHING else None
        for spelling, word in self._meanings.items():
            if word in _ASKS_FOR_SOMETHING and _is_typo(typed, letters_only(spelling)):
                return word
        return None


def _is_typo(typed: str, meant: str) -> bool:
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
    leaders: Mapping[str, str] = field(default_factory=dict)
    """The lane that each follower follows."""

    def with_followers(self, lanes: Sequence[str]) -> list[str]:
        followers = (follower for follower, leader in self.leaders.items() if leader in lanes)
        return list(dict.fromkeys([*lanes, *followers]))

    def lanes(self, text: str) -> tuple[str, ...]:
        """Return the lanes that a `lanes` cell names."""
        return tuple(dict.fromkeys(lane for lanes in self.lanes_by_word(text).values() for lane in lanes))

    def lanes_by_word(self, text: str) -> dict[str, Sequence[str]]:
        """Return each word of a `lanes` cell, in the settings' spelling, with the lanes that it stands for."""
        named = values.lanes(text, {**self.platforms, **dict.fromkeys(self.lane_words, "")})
        return {word: self.lane_words.get(word, [word]) for word in named}


class LaneUrl(NamedTuple):
    """The column `LANE_url`, or `LANE_link`."""

    lane: str


@dataclass(frozen=True)
class Layout:
    """Where the header and each column are, in one read of the sheet."""

    header_row: int
    header: Sequence[str]
    at: Mapping[Column, int]
    """The place of each of our columns that the sheet has."""
    unknown: Sequence[int] = ()
    """The places of the named columns that the settings neither map nor ignore."""
    context: ReadingContext = field(default_factory=ReadingContext)
    lane_urls: Mapping[LaneUrl, int] = field(default_factory=dict)
    lane_captions: Mapping[str, int] = field(default_factory=dict)
    """The place of each `LANE_caption` column, by lane."""

    def place(self, column: Column | LaneUrl) -> int | None:
        return self.lane_urls.get(column) if isinstance(column, LaneUrl) else self.at.get(column)

    def find(self, column: Column | str) -> int | None:
        """Return the place of one of our columns, or of the editors' own column with this header."""
        if isinstance(column, Column):
            return self.at.get(column)
        named = (at for at, text in enumerate(self.header) if plain_header(text) == column)
        return next((at for at in named if at not in self.at.values()), None)

    def text(self, row: Row, column: Column | LaneUrl) -> str:
        """Return a cell's text, trimmed. It is empty if the sheet has no such column."""
        return cell_at(row.cells, self.place(column)).strip()

    def name(self, column: Column) -> str:
        """Return the header by which the editors know a column."""
        return self.header[self.at[column]].strip() if column in self.at else column.value

    def names(self, words: Words) -> Names:
        return Names({column: self.name(column) for column in self.at}, {word: words.spelling(word) for word in Status})

    def editors_columns(self) -> dict[str, int]:
        """Return the places of the columns that we don't write, by header. A repeated header gets its letter."""
        ours = {*map(self.place, OURS), *self.lane_urls.values()}
        places: dict[str, int] = {}
        for index, text in enumerate(self.header):
            name = text.strip()
            if name and index not in ours:
                places[f"{name} ({letter(index)})" if name in places else name] = index
        return places


class Headers:
    """What each column is called in this sheet. `theirs` has the editors' own header for any of our columns."""

    def __init__(
        self, theirs: Mapping[Column, str], ignore: Iterable[str] = (), context: ReadingContext | None = None
    ) -> None:
        self.names = {column: theirs.get(column, column.value) for column in Column}
        self.context = context or ReadingContext()
        ignored = set(map(plain_header, ignore))
        self._columns = {column.value: column for column in Column if column not in theirs and column not in ignored}
        self._columns |= {plain_header(name): column for column, name in theirs.items()}
        # Whoever gave our column another header has decided about the one with our own. But one that would keep a row
        # back may have been added since, by an editor who follows the manual.
        self._settled = ignored | set(theirs).difference(_KEEP_A_ROW_BACK)
        lane_urls = _lane_url_headers(self.context.platforms)
        self._lane_urls = {header: column for header, column in lane_urls.items() if header not in ignored}
        lane_captions = {plain_header(f"{lane} caption"): lane for lane in self.context.platforms}
        self._lane_captions = {header: lane for header, lane in lane_captions.items() if header not in ignored}

    def __contains__(self, header: str) -> bool:
        return plain_header(header[:_LONGEST_HEADER]) in self._columns

    def name_of(self, column: Column | str) -> str:
        return self.names[column] if isinstance(column, Column) else column

    def can_be_added(self, column: Column | str) -> bool:
        """Say whether a new column with this header would be read as meant. The settings may give it another use."""
        meant = column if isinstance(column, Column) else None
        return self._columns.get(plain_header(self.name_of(column))) is meant

    def score(self, cells: Sequence[str]) -> int:
        """Return how many of our columns this row names, or 0 if the topic is not among them."""
        named = {self._columns.get(plain_header(cell)) for cell in cells if len(cell) < _LONGEST_HEADER} - {None}
        return len(named) if Column.TOPIC in named else 0

    def find_row(self, grid: Iterable[Sequence[str]]) -> int | None:
        """Return the header's row. It is near the top, unless a sort has taken it along with the other rows."""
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
        """Find the header and the columns, or raise `Misconfigured`."""
        row = self.find_row(grid)
        if row is None:
            raise Misconfigured(wording.no_topic_column(self.names[Column.TOPIC]))
        return self.layout_at(grid, row)

    def layout_at(self, grid: Grid, row: int) -> Layout:
        """Find the columns, taking this row for the header."""
        at: dict[Column, int] = {}
        lane_urls: dict[LaneUrl, int] = {}
        lane_captions: dict[str, int] = {}
        unknown = []
        for index, text in enumerate(grid[row]):
            header = plain_header(text)
            if column := self._columns.get(header):
                if column in at:
                    raise Misconfigured(wording.repeated_header(text.strip(), letter(at[column]), letter(index)))
                at[column] = index
            elif header in self._lane_urls:
                lane_urls.setdefault(self._lane_urls[header], index)
            elif header in self._lane_captions:
                first = lane_captions.setdefault(self._lane_captions[header], index)
                if first != index:
                    raise Misconfigured(wording.repeated_header(text.strip(), letter(first), letter(index)))
            elif header and header not in self._settled:
                unknown.append(index)
        return Layout(row, grid[row], at, unknown, self.context, lane_urls, lane_captions)


def _lane_url_headers(platforms: Mapping[str, str]) -> dict[str, LaneUrl]:
    headers = {}
    for lane, platform in platforms.items():
        headers[plain_header(f"{lane} url")] = LaneUrl(lane)
        # "YouTube Link" is left to be `url`, which `adopt` reads.
        if platform != "youtube":
            headers[plain_header(f"{lane} link")] = LaneUrl(lane)
    return headers
