"""Where the rows and columns of the saved tab are now, judged without the cells that a write may have hit."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cache
from itertools import takewhile

from core.model.columns import Column
from sheets.cells.columns import HEADER_WITHIN, Grid, cell_at
from sheets.safe.writes import Write

_NO_COLUMN = sys.maxsize


def header_row(saved: Write, grid: Grid, written: set[str]) -> int | None:
    """The row that has most of the saved header's names. One that a write may have put there counts for less."""
    damaged = saved.cells.get(saved.header_row, {})
    names = {name for at, name in enumerate(saved.grid[saved.header_row]) if name and at not in damaged}
    found = (names.intersection(cells) for cells in grid[:HEADER_WITHIN])
    shared = [(len(each - written), len(each)) for each in found]
    return shared.index(best) if any(best := max(shared, default=(0, 0))) else None


def column_moves(saved: Write, grid: Grid, header: list[str], doubtful: set[str]) -> dict[int, int]:
    """Each saved column's place now. A `doubtful` name may have been put in the header by a write."""
    old, owed = saved.grid[saved.header_row], saved.cells.get(saved.header_row, {})
    doubtful = doubtful | {cell_at(old, was) for was in owed}
    places = defaultdict(list)
    for now, name in enumerate(header):
        if name and name not in doubtful:
            places[name].append(now)
    moves = {was: places[name].pop(0) for was, name in enumerate(old) if places[name]}

    @cache
    def texts(column: int, *, now: bool) -> set[str]:
        return {cell_at(cells, column) for cells in (grid if now else saved.grid)} - {""}

    def likeness(was: int, now: int) -> int:
        """Texts that it has kept count most. Then its name, and how much of what is gone a write can explain."""
        before, after = texts(was, now=False), texts(now, now=True)
        kept = before & after if was == saved.at.get(Column.WRITE_TOKEN) else (before & after) - doubtful
        name, names = cell_at(header, now), {cell_at(old, was), owed.get(was)}
        fit = 1 if name in names else 0 if name in doubtful else -1
        explained = min(2, len(before - after), len(after & doubtful))
        # Of two that fit alike, it is the editors' own that they have deleted.
        return 16 * len(kept - names) + 8 * fit + 3 * (was in saved.at.values()) + explained

    # A column whose header was renamed, hit or never there still lies in the gap after its named neighbour.
    old_width, new_width = max(map(len, saved.grid)), max(map(len, grid))
    named, taken = set(moves), set(moves.values())
    for was, now in [(-1, -1), *moves.items()]:
        nameless = list(takewhile(lambda at: at not in named, range(was + 1, old_width)))
        gap = list(takewhile(lambda at: at not in taken, range(now + 1, new_width)))
        moves |= _paired_in_order(nameless, gap, likeness)
    return moves


def _paired_in_order(old: list[int], new: list[int], likeness: Callable[[int, int], int]) -> dict[int, int]:
    """As many pairs as there can be, no two crossing, and of those the most alike in sum."""
    best: list[tuple[int, dict[int, int]]] = [(0, {})] * (len(new) + 1)
    for was in old:
        before, best = best, best[:1]
        for at, now in enumerate(new):
            paired = before[at][0] + likeness(was, now), before[at][1] | {was: now}
            best.append(max(best[-1], before[at + 1], paired, key=lambda pairs: (len(pairs[1]), pairs[0])))
    return best[-1][1]


class RowMoves:
    """Which saved row each changed or damaged row is. `hits` has the columns that a new write may have hit."""

    def __init__(self, saved: Write, grid: Grid, columns: Mapping[int, int], hits: Mapping[int, Collection[int]]):
        self._saved, self._id, self._topic = saved, saved.at.get(Column.ROW_ID, _NO_COLUMN), saved.at[Column.TOPIC]
        self._with_id, self._with_topic, unchanged = defaultdict(list), defaultdict(list), defaultdict(list)
        for at, cells in enumerate(saved.grid):
            self._with_id[cell_at(cells, self._id)].append(at)
            self._with_topic[cell_at(cells, self._topic)].append(at)
            unchanged[tuple(cell_at(cells, was) for was in columns)].append(at)
        self._unchanged: dict[int, int] = {}
        self._changed: dict[int, dict[int, str]] = {}
        """The cells that can be trusted, by their saved columns."""
        for row, cells in enumerate(grid):
            if row not in hits and (same := unchanged.get(tuple(cell_at(cells, now) for now in columns.values()))):
                self._unchanged[row] = same.pop()
            else:
                hit = hits.get(row, ())
                self._changed[row] = {was: cell_at(cells, now) for was, now in columns.items() if now not in hit}
        self._missing = set(range(len(saved.grid))) - {saved.header_row, *self._unchanged.values()}

    def originals(self, aimed: Mapping[int, int]) -> dict[int, int]:
        """By id, else by topic, else by the other cells. Of equal rows, the one `aimed` at. A new row has none."""
        found = {row: at for row, at in self._unchanged.items() if at in self._saved.cells}
        fullest_first = sorted(self._changed, key=lambda row: -sum(map(bool, self._changed[row].values())))
        for pool in (self._by_id, self._by_topic, self._by_other_cells):
            for row in (row for row in fullest_first if row not in found):
                cells, meant = self._changed[row], aimed.get(row)
                ranked = ((self._likeness(at, cells), at == meant, -at) for at in pool(cells, meant))
                if best := max(ranked, default=None):
                    at = found[row] = -best[-1]
                    # Under another topic it may be a copy, and the row itself is still to be found.
                    if cells.get(self._topic) in (None, cell_at(self._saved.grid[at], self._topic)):
                        self._missing.discard(at)
        return found

    def _by_id(self, cells: Mapping[int, str], _aimed: int | None) -> list[int]:
        return self._with_id.get(row_id, []) if (row_id := cells.get(self._id)) else []

    def _by_topic(self, cells: Mapping[int, str], _aimed: int | None) -> list[int]:
        topic = cells.get(self._topic)
        return [at for at in self._with_topic.get(topic, []) if at in self._missing] if topic else []

    def _by_other_cells(self, cells: Mapping[int, str], aimed: int | None) -> list[int]:
        if cells.get(self._topic) or aimed is None:
            return []
        for pool in ([aimed], self._missing):
            if same := [at for at in pool if at in self._missing and self._likeness(at, cells) == len(cells)]:
                return same
        return []

    def _likeness(self, at: int, cells: Mapping[int, str]) -> int:
        return sum(cell_at(self._saved.grid[at], was) == text for was, text in cells.items())
