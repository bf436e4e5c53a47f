"""Finding what unconfirmed writes did to the wrong cells, because an editor moved things under them.

The tab is compared with one saved read of it, which comes with the repairs that were still owed then. A row that holds
a write token was hit since. In such a row, a cell that shows a written text gets its own text back.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from core.model.columns import Column
from sheets.cells.columns import Grid, cell_at
from sheets.safe import moves
from sheets.safe.writes import Texts, Write


@dataclass
class Damage:
    repairs: Texts = field(default_factory=dict)
    landed: set[str] = field(default_factory=set)
    """The tokens of the writes that were found."""


class _Landing(NamedTuple):
    """One row of a write, and the cell that holds its write token now."""

    write: Write
    aimed: int
    row: int
    column: int

    @property
    def cells(self) -> Mapping[int, str]:
        return self.write.cells[self.aimed]

    @property
    def is_certain(self) -> bool:
        """In the header, the write token is the column's name, which doesn't say which write put it there."""
        return self.aimed != self.write.header_row


def find_damage(saved: Write, writes: Sequence[Write], grid: Grid) -> Damage:
    texts = {text for write in writes for cells in write.cells.values() for text in cells.values()}
    header_row = moves.header_row(saved, grid, texts)
    return Damage() if header_row is None else _Comparison(saved, writes, grid, header_row, texts).damage()


class _Comparison:
    def __init__(self, saved: Write, writes: Sequence[Write], grid: Grid, header_row: int, texts: set[str]) -> None:
        self._saved, self._grid, self._header_row = saved, grid, header_row
        self._landings: dict[int, list[_Landing]] = defaultdict(list)
        for landing in _landings(writes, grid):
            self._landings[landing.row].append(landing)
        self._written = {write.token: _rows_by_cell(write) for write in writes}
        doubtful = texts if header_row in self._landings else set()
        self._columns = moves.column_moves(saved, grid, grid[header_row], doubtful)
        self._token_column = self._columns.get(saved.at.get(Column.WRITE_TOKEN, -1))
        self._drift = self._furthest_column_move(writes)

    def damage(self) -> Damage:
        hits = {row: self._hits(row) for row in self._landings}
        aimed = {row: landings[0].aimed for row, landings in self._landings.items() if row != self._header_row}
        originals = moves.RowMoves(self._saved, self._grid, self._columns, hits).originals(aimed)
        originals[self._header_row] = self._saved.header_row
        landings = [landing for in_row in self._landings.values() for landing in in_row]
        # A write lands once, so where it is in place, any other row with that write token is an editor's copy.
        in_place = {(at.write.token, at.aimed) for at in landings if self._is_in_place(at, originals.get(at.row))}
        for landing in landings:
            if (landing.write.token, landing.aimed) in in_place:
                cells = self._grid[landing.row]
                hits[landing.row] -= {now for now, text in landing.cells.items() if cell_at(cells, now) == text}
        rows = sorted(hits.keys() | originals.keys())
        return Damage(
            {row: repairs for row in rows if (repairs := self._repairs(row, hits.get(row, ()), originals.get(row)))},
            {landing.write.token for landing in landings if landing.is_certain},
        )

    def _repairs(self, row: int, hits: Collection[int], original: int | None) -> dict[int, str]:
        cells, before = self._grid[row], self._saved.before(original)
        owed = {} if original is None else self._saved.cells.get(original, {})
        own = {
            now: owed.get(was, cell_at(before, was))
            for was, now in self._columns.items()
            if now in hits or (was in owed and cell_at(cells, now) == cell_at(before, was))
        }
        own = dict.fromkeys(hits, "") | own
        # A write token in its own column does no harm, on any row.
        if row != self._header_row and cell_at(cells, self._token_column) != Column.WRITE_TOKEN:
            own = {now: text for now, text in own.items() if now != self._token_column}
        return {now: text for now, text in own.items() if text != cell_at(cells, now)}

    def _furthest_column_move(self, writes: Sequence[Write]) -> int:
        """How far a written text can be from the column that it was written to. Nearly always 0."""
        pairs = list(self._columns.items())
        for write in writes:
            pairs += [(was, self._columns.get(self._saved.at.get(name, -1), was)) for name, was in write.at.items()]
        pairs += [(at.write.at[Column.WRITE_TOKEN], at.column) for row in self._landings.values() for at in row]
        return max(abs(now - was) for was, now in pairs)

    def _hits(self, row: int) -> set[int]:
        """The columns of this row whose text a write may have put there."""
        cells, landings = self._grid[row], self._landings[row]
        hits = {now for landing in landings for now, text in self._places(landing) if cell_at(cells, now) == text}
        # These may have covered the write token of another write. Its other cells then show it, if all of them do.
        on_top = {landing.write.token for landing in landings if landing.is_certain}
        others = [self._written[token] for token in self._written.keys() - on_top]
        beneath = {
            now: rows
            for now in set(range(len(cells))) - hits
            if (rows := [row for w in others for at in self._near(now) for row in w.get((at, cells[now]), ())])
        }
        ours = hits | beneath.keys()
        return hits | {now for now, rows in beneath.items() if self._drift or any(each <= ours for each in rows)}

    def _places(self, landing: _Landing) -> Iterator[tuple[int, str]]:
        """Where each written text can be. Left of the write token, it has moved no further than that has."""
        token_column = landing.write.at[Column.WRITE_TOKEN]
        none_deleted = len(self._columns) >= len(self._saved.before(self._saved.header_row))
        for column, text in landing.cells.items():
            first, last = sorted((column, column + landing.column - token_column))
            is_sure = column <= token_column and none_deleted
            yield from ((now, text) for now in (range(max(0, first), last + 1) if is_sure else self._near(column)))

    def _near(self, column: int) -> range:
        return range(max(0, column - self._drift), column + self._drift + 1)

    def _is_in_place(self, landing: _Landing, original: int | None) -> bool:
        write = landing.write
        if write.overdue or original != landing.aimed or write.before(original) != self._saved.before(original):
            return False
        return landing.column == self._token_column and all(self._columns.get(was) == was for was in landing.cells)


def _landings(writes: Sequence[Write], grid: Grid) -> Iterator[_Landing]:
    tokens = defaultdict(list)
    for write in writes:
        for aimed, cells in write.cells.items():
            tokens[cells[write.at[Column.WRITE_TOKEN]]].append((write, aimed))
    for row, texts in enumerate(grid):
        if not tokens.keys().isdisjoint(texts):
            for column, text in enumerate(texts):
                yield from (_Landing(write, aimed, row, column) for write, aimed in tokens.get(text, ()))


def _rows_by_cell(write: Write) -> dict[tuple[int, str], set[frozenset[int]]]:
    """For each column and text, the columns that were written along with it."""
    rows = defaultdict(set)
    for cells in write.cells.values():
        for cell in cells.items():
            rows[cell].add(frozenset(cells))
    return rows
