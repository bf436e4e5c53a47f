"""Where the rows and columns of the saved tab are now, judged without the cells that a write may have hit."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cache
from itertools import takewhile

from core.model.columns import Column
from core.queue.typos import respellings
from sheets.cells.columns import HEADER_WITHIN, Grid, cell_at
from sheets.safe.writes import Write

_NO_COLUMN = sys.maxsize
_MOST_MISSING_TO_COMPARE = 100


def header_row(saved: Write, grid: Grid, written: set[str]) -> int | None:
    """Return the row with most of the saved header's names. A name that was also `written` counts for less."""
    damaged = saved.cells.get(saved.header_row, {})
    names = {name for at, name in enumerate(saved.grid[saved.header_row]) if name and at not in damaged}
    found = (names.intersection(cells) for cells in grid[:HEADER_WITHIN])
    scores = [(len(in_row - written), len(in_row)) for in_row in found]
    best = max(scores, default=(0, 0))
    return scores.index(best) if any(best) else None


def column_moves(saved: Write, grid: Grid, header: list[str], doubtful: set[str]) -> dict[int, int]:
    """Return each saved column's place now. A `doubtful` name may have been put in the header by a write."""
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
        """Score two columns as one: most by the texts kept, then by the name, then by what a write can explain."""
        before, after = texts(was, now=False), texts(now, now=True)
        kept = before & after if was == saved.at.get(Column.WRITE_TOKEN) else (before & after) - doubtful
        name, names = cell_at(header, now), {cell_at(old, was), owed.get(was)}
        if name in names:
            name_score = 8
        elif name in doubtful:
            name_score = 0
        else:
            name_score = -8
        explained = min(2, len(before - after), len(after & doubtful))
        # Of two that fit alike, it is the editors' own that they have deleted.
        ours_score = 3 if was in saved.at.values() else 0
        return 16 * len(kept - names) + name_score + ours_score + explained

    # A column whose header was renamed, hit or never there still lies in the gap after its named neighbour.
    old_width, new_width = max(map(len, saved.grid)), max(map(len, grid))
    named, taken = set(moves), set(moves.values())
    for was, now in [(-1, -1), *moves.items()]:
        nameless = list(takewhile(lambda at: at not in named, range(was + 1, old_width)))
        gap = list(takewhile(lambda at: at not in taken, range(now + 1, new_width)))
        moves |= _paired_in_order(nameless, gap, likeness)
    return moves


def _paired_in_order(old: list[int], new: list[int], likeness: Callable[[int, int], int]) -> dict[int, int]:
    """Return as many pairs as there can be with no two crossing, choosing those that are most alike in sum."""
    # best[n] is the score and the pairs for the old columns so far and the first n new ones.
    best: list[tuple[int, dict[int, int]]] = [(0, {})] * (len(new) + 1)
    for was in old:
        previous, best = best, best[:1]
        for at, now in enumerate(new):
            score, pairs = previous[at]
            with_this_pair = score + likeness(was, now), pairs | {was: now}
            choices = best[-1], previous[at + 1], with_this_pair
            best.append(max(choices, key=lambda choice: (len(choice[1]), choice[0])))
    return best[-1][1]


class RowMoves:
    """Finds which saved row each changed or damaged row is.

    `columns` has each saved column's place now, and `hits` has the columns of each row that a write may have hit.
    """

    def __init__(self, saved: Write, grid: Grid, columns: Mapping[int, int], hits: Mapping[int, Collection[int]]):
        self._saved, self._id, self._topic = saved, saved.at.get(Column.ROW_ID, _NO_COLUMN), saved.at[Column.TOPIC]
        self._with_id, self._with_topic, unchanged = defaultdict(list), defaultdict(list), defaultdict(list)
        for at, cells in enumerate(saved.grid):
            self._with_id[cell_at(cells, self._id)].append(at)
            self._with_topic[cell_at(cells, self._topic)].append(at)
            unchanged[tuple(cell_at(cells, was) for was in columns)].append(at)
        self._unchanged: dict[int, int] = {}
        self._changed: dict[int, dict[int, str]] = {}
        """For each changed row, the cells that can be trusted, by their saved columns."""
        for row, cells in enumerate(grid):
            same = unchanged.get(tuple(cell_at(cells, now) for now in columns.values()))
            if same and row not in hits:
                self._unchanged[row] = same.pop()
            else:
                hit = hits.get(row, ())
                self._changed[row] = {was: cell_at(cells, now) for was, now in columns.items() if now not in hit}
        self._missing = set(range(len(saved.grid))) - {saved.header_row, *self._unchanged.values()}
        """The saved rows that have not been found yet."""

    def originals(self, aimed: Mapping[int, int]) -> dict[int, int]:
        """Return the saved place of each row that has changed or is owed a repair. A new row has none.

        A row is known by its id, else by its topic, else by its other cells, else by its topic with a typo mended.
        Among equal saved rows, it is taken for the one that its write was `aimed` at.
        """
        found = {row: at for row, at in self._unchanged.items() if at in self._saved.cells}
        fullest_first = sorted(self._changed, key=lambda row: -sum(map(bool, self._changed[row].values())))
        for find_candidates in (self._by_id, self._by_topic, self._by_other_cells, self._by_mended_topic):
            for row in fullest_first:
                if row in found:
                    continue
                cells, aimed_at = self._changed[row], aimed.get(row)
                if candidates := find_candidates(cells, aimed_at):
                    found[row] = self._take_likeliest(candidates, cells, aimed_at)
        return found

    def _take_likeliest(self, candidates: list[int], cells: Mapping[int, str], aimed: int | None) -> int:
        likeliest = max(candidates, key=lambda at: (self._likeness(at, cells), at == aimed, -at))
        # Under another topic it may be a copy, and the row itself is still to be found.
        if cells.get(self._topic) in (None, cell_at(self._saved.grid[likeliest], self._topic)):
            self._missing.discard(likeliest)
        return likeliest

    def _by_id(self, cells: Mapping[int, str], _aimed: int | None) -> list[int]:
        row_id = cells.get(self._id)
        return self._with_id.get(row_id, []) if row_id else []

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

    def _by_mended_topic(self, cells: Mapping[int, str], _aimed: int | None) -> list[int]:
        """Find a row whose id a write has covered just as its topic was corrected, and that is otherwise the same."""
        if self._id in cells or not cells.get(self._topic) or len(self._missing) > _MOST_MISSING_TO_COMPARE:
            return []
        alike = (at for at in self._missing if self._likeness(at, cells) == len(cells) - 1)
        return [at for at in alike if respellings([cells[self._topic]], [cell_at(self._saved.grid[at], self._topic)])]

    def _likeness(self, at: int, cells: Mapping[int, str]) -> int:
        return sum(cell_at(self._saved.grid[at], was) == text for was, text in cells.items())
