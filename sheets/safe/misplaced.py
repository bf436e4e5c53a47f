"""Finding what unconfirmed writes did to the wrong cells, because an editor moved things under them.

The tab is compared with one saved read of it, which comes with the repairs that were still owed then. A row that holds
a write token was hit since. In such a row, a cell that shows a written text gets its own text back.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from core.model.columns import Column
from sheets.cells.columns import Grid, cell_at
from sheets.safe import moves
from sheets.safe.writes import Texts, Write


@dataclass
class Damage:
    """What the writes in doubt have done to the tab."""

    repairs: Texts = field(default_factory=dict)
    """The cells to put right, each with its own text."""
    landed: set[str] = field(default_factory=set)
    """The tokens of the writes that were found."""


class _Landing(NamedTuple):
    """One row of a write, and the cell that holds its write token now."""

    write: Write
    aimed: int
    """The row that it was meant for."""
    row: int
    column: int

    @property
    def cells(self) -> Mapping[int, str]:
        return self.write.cells[self.aimed]

    @property
    def is_certain(self) -> bool:
        """Whether the token shows which write this is. In the header it doesn't, being only the column's name."""
        return self.aimed != self.write.header_row


def find_damage(saved: Write, writes: Sequence[Write], grid: Grid) -> Damage:
    """Compare the tab as it is now with the saved one, and find what these writes have hit since."""
    written = {text for write in writes for cells in write.cells.values() for text in cells.values()}
    header_row = moves.header_row(saved, grid, written)
    if header_row is None:
        return Damage()
    return _DamageFinder(saved, writes, grid, header_row, written).damage()


class _DamageFinder:
    """One such comparison. Throughout, `was` is a column's place in the saved tab, and `now` is its place in `grid`."""

    def __init__(self, saved: Write, writes: Sequence[Write], grid: Grid, header_row: int, written: set[str]) -> None:
        self._saved, self._grid, self._header_row = saved, grid, header_row
        self._landings: dict[int, list[_Landing]] = defaultdict(list)
        for landing in _landings(writes, grid):
            self._landings[landing.row].append(landing)
        self._written_with = {write.token: _columns_written_with(write) for write in writes}
        doubtful_headers = written if header_row in self._landings else set()
        self._columns = moves.column_moves(saved, grid, grid[header_row], doubtful_headers)
        self._token_column = self._columns.get(saved.at.get(Column.WRITE_TOKEN, -1))
        self._drift = self._furthest_column_move(writes)

    def damage(self) -> Damage:
        hits = {row: self._hits(row) for row in self._landings}
        originals = self._originals(hits)
        landings = [landing for in_row in self._landings.values() for landing in in_row]
        self._clear_rightful_hits(hits, landings, originals)
        repairs = {}
        for row in sorted(hits.keys() | originals.keys()):
            if in_row := self._repairs(row, hits.get(row, ()), originals.get(row)):
                repairs[row] = in_row
        return Damage(repairs, {landing.write.token for landing in landings if landing.is_certain})

    def _originals(self, hits: Mapping[int, set[int]]) -> dict[int, int]:
        """Return the place in the saved tab of each row that may need a repair."""
        aimed = {row: landings[0].aimed for row, landings in self._landings.items() if row != self._header_row}
        originals = moves.RowMoves(self._saved, self._grid, self._columns, hits).originals(aimed)
        originals[self._header_row] = self._saved.header_row
        return originals

    def _clear_rightful_hits(
        self, hits: dict[int, set[int]], landings: Sequence[_Landing], originals: Mapping[int, int]
    ) -> None:
        """Take out of `hits` the cells of each write that landed where it was aimed.

        A write lands once, so any other row with the same write token is an editor's copy, and is left alone too.
        """
        in_place = {
            (landing.write.token, landing.aimed)
            for landing in landings
            if self._is_in_place(landing, originals.get(landing.row))
        }
        for landing in landings:
            if (landing.write.token, landing.aimed) in in_place:
                cells = self._grid[landing.row]
                hits[landing.row] -= {now for now, text in landing.cells.items() if cell_at(cells, now) == text}

    def _repairs(self, row: int, hits: Collection[int], original: int | None) -> dict[int, str]:
        """Return the texts that this row must get back, by column. `original` is its place in the saved tab."""
        cells, before = self._grid[row], self._saved.before(original)
        owed = {} if original is None else self._saved.cells.get(original, {})
        own_texts = dict.fromkeys(hits, "")
        for was, now in self._columns.items():
            is_still_owed = was in owed and cell_at(cells, now) == cell_at(before, was)
            if now in hits or is_still_owed:
                own_texts[now] = owed.get(was, cell_at(before, was))
        # A write token in its own column does no harm, on any row.
        if row != self._header_row and cell_at(cells, self._token_column) != Column.WRITE_TOKEN:
            own_texts = {now: text for now, text in own_texts.items() if now != self._token_column}
        return {now: text for now, text in own_texts.items() if text != cell_at(cells, now)}

    def _furthest_column_move(self, writes: Sequence[Write]) -> int:
        """Return how far a written text can be from the column that it was written to. It is nearly always 0."""
        pairs = list(self._columns.items())
        for write in writes:
            for name, written_to in write.at.items():
                was = self._saved.at.get(name, -1)
                pairs.append((written_to, self._columns.get(was, written_to)))
        for in_row in self._landings.values():
            pairs += [(landing.write.at[Column.WRITE_TOKEN], landing.column) for landing in in_row]
        return max(abs(end - start) for start, end in pairs)

    def _hits(self, row: int) -> set[int]:
        """Return the columns of this row whose text a write may have put there."""
        cells, landings = self._grid[row], self._landings[row]
        hits = {now for landing in landings for now, text in self._places(landing) if cell_at(cells, now) == text}
        return hits | self._covered_hits(row, hits)

    def _covered_hits(self, row: int, hits: set[int]) -> set[int]:
        """Return the columns that were hit by an earlier write, whose token a later write has covered.

        The earlier write then shows by its other cells, if all of them are accounted for.
        """
        cells = self._grid[row]
        on_top = {landing.write.token for landing in self._landings[row] if landing.is_certain}
        others = [self._written_with[token] for token in self._written_with.keys() - on_top]
        suspects: dict[int, list[frozenset[int]]] = defaultdict(list)
        for now in set(range(len(cells))) - hits:
            for written_with, column in product(others, self._near(now)):
                for columns in written_with.get((column, cells[now]), ()):
                    suspects[now].append(columns)
        if self._drift:
            return set(suspects)  # Once columns have moved, the places of the other cells prove nothing.
        accounted_for = hits | suspects.keys()
        return {now for now, sets in suspects.items() if any(columns <= accounted_for for columns in sets)}

    def _places(self, landing: _Landing) -> Iterator[tuple[int, str]]:
        """Yield each written text with each column that it can be in now."""
        token_column = landing.write.at[Column.WRITE_TOKEN]
        none_deleted = len(self._columns) >= len(self._saved.before(self._saved.header_row))
        for column, text in landing.cells.items():
            if column <= token_column and none_deleted:
                # A cell to the left of the write token has moved no further than the token has.
                first, last = sorted((column, column + landing.column - token_column))
                places = range(max(0, first), last + 1)
            else:
                places = self._near(column)
            yield from ((now, text) for now in places)

    def _near(self, column: int) -> range:
        return range(max(0, column - self._drift), column + self._drift + 1)

    def _is_in_place(self, landing: _Landing, original: int | None) -> bool:
        """Return whether the write came in time, and hit the row and the columns that it was meant for."""
        write = landing.write
        if write.overdue or original != landing.aimed or write.before(original) != self._saved.before(original):
            return False
        return landing.column == self._token_column and all(self._columns.get(was) == was for was in landing.cells)


def _landings(writes: Sequence[Write], grid: Grid) -> Iterator[_Landing]:
    """Yield every cell of the grid that holds a token of one of these writes."""
    tokens = defaultdict(list)
    for write in writes:
        for aimed, cells in write.cells.items():
            tokens[cells[write.at[Column.WRITE_TOKEN]]].append((write, aimed))
    for row, texts in enumerate(grid):
        if not tokens.keys().isdisjoint(texts):
            for column, text in enumerate(texts):
                yield from (_Landing(write, aimed, row, column) for write, aimed in tokens.get(text, ()))


def _columns_written_with(write: Write) -> dict[tuple[int, str], set[frozenset[int]]]:
    """Return, for each column and text, the sets of columns that were written in one row with it."""
    rows = defaultdict(set)
    for cells in write.cells.values():
        for cell in cells.items():
            rows[cell].add(frozenset(cells))
    return rows
