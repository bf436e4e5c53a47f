"""Undoing a write that landed on the wrong row or column because an editor moved things under it.

Before a write, the whole tab goes into a journal. The write stamps each row with a token that says which row it
was meant for. Wherever a token is later found on another row, the journal has that row's own values.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from core.model.columns import Column
from sheets.columns import Grid, Layout, cell_at
from sheets.tables.base import Cells

Repairs = dict[int, dict[int, str]]


def shown(value: str | bool) -> str:
    return str(value).upper() if isinstance(value, bool) else value


@dataclass(frozen=True)
class Write:
    token: str
    grid: Grid
    """As it was read just before."""
    header_row: int
    at: Mapping[str, int]
    cells: Repairs
    """What was written, the stamps included."""
    overdue: bool = False
    """It has been done again since, so no place is the right one for it."""

    @classmethod
    def stamped(cls, token: str, grid: Grid, layout: Layout, cells: Cells) -> "Write":
        """Adds the stamps to `cells`."""
        for row, values in cells.items():
            stamp = layout.at[Column.WRITE_TOKEN]
            # The column's own header must stay, and shows as well as a token where the write went.
            values[stamp] = layout.header[stamp] if row == layout.header_row else f"{token}.{row}"
        written = {row: {column: shown(value) for column, value in values.items()} for row, values in cells.items()}
        return cls(token, grid, layout.header_row, {c.value: at for c, at in layout.at.items()}, written)

    def pack(self) -> bytes:
        cells = [[row, list(values.items())] for row, values in self.cells.items()]
        return zlib.compress(json.dumps([self.grid, self.header_row, self.at, cells, self.overdue]).encode(), 1)

    @classmethod
    def unpack(cls, token: str, body: bytes) -> "Write":
        grid, header_row, at, cells, overdue = json.loads(zlib.decompress(body))
        return cls(token, grid, header_row, at, {row: dict(values) for row, values in cells}, overdue)

    def against(self, seen: "Write") -> "Write":
        """As if it had been sent just after `seen` was read."""
        at = {**self.at, **seen.at, Column.WRITE_TOKEN: self.at[Column.WRITE_TOKEN]}
        return replace(self, grid=seen.grid, header_row=seen.header_row, at=at)

    def landed_well(self, echo: Mapping[int, list[str]]) -> bool:
        """Whether the header and each written row came back as they were read, plus our cells."""
        for row in (self.header_row, *self.cells):
            before, after, ours = self.before(row), echo.get(row, []), self.cells.get(row, {})
            for column in range(max(len(before), len(after), max(ours, default=0) + 1)):
                if cell_at(after, column) != ours.get(column, cell_at(before, column)):
                    return False
        return True

    def before(self, row: int | None) -> list[str]:
        return self.grid[row] if row is not None and row < len(self.grid) else []


class Aftermath:
    """What one write did to the tab as it stands now."""

    def __init__(self, write: Write, grid: Grid, header_row: int | None, beneath: Collection[tuple[int, str]]) -> None:
        """`beneath` is the columns and texts of other writes, whose stamps this one may have covered."""
        self._write, self._grid, self._header_row = write, grid, header_row
        self._beneath = beneath
        written = {text for values in write.cells.values() for text in values.values()}
        old = write.grid[write.header_row]
        new = old if header_row is None else grid[header_row]
        # Where this write mended the header, and it has been mended, the damaged names would mislead.
        mended = [write.cells.get(write.header_row, {}).get(at, name) for at, name in enumerate(old)]
        names = iter(new)
        self._moved = _column_moves(mended if all(name in names for name in mended if name) else old, new, written)
        self._came_from = {now: was for was, now in self._moved.items()}
        self._id, self._topic = write.at[Column.ROW_ID], write.at[Column.TOPIC]
        self._recognised: set[int] = set()
        self.lost_ids: list[int] = []
        """Rows that may have lost their id to the write, and have been edited past recognition since."""

    @cached_property
    def landings(self) -> dict[int, list[tuple[int, int]]]:
        """For each row aimed at, the cells that hold its stamp now."""
        stamp = self._write.at[Column.WRITE_TOKEN]
        aimed = {values[stamp]: row for row, values in self._write.cells.items()}
        found = defaultdict(list)
        for column in _between(self._moved.get(stamp, stamp), stamp):
            for row, cells in enumerate(self._grid):
                text = cell_at(cells, column)
                # The column's header in its own place shows nothing: any repair may have put it there.
                is_header = row == self._header_row and column == self._moved.get(stamp) and text == Column.WRITE_TOKEN
                if text in aimed and not is_header:
                    found[aimed[text]].append((row, column))
        return found

    def repairs(self) -> Repairs:
        repairs: Repairs = {}
        # Every row is recognised before any is restored, so that it is known whose ids are unaccounted for.
        for aimed, row, hits, original in list(self._strays()):
            if restored := self._restored(aimed, row, hits, original):
                repairs.setdefault(row, {}).update(restored)
        return repairs

    def _strays(self) -> Iterator[tuple[int, int, dict[int, int], int | None]]:
        for aimed, places in self.landings.items():
            strays = []
            for row, stamp_column in places:
                hits = dict(self._hits(aimed, row, stamp_column))
                original = self._original(aimed, row, hits)
                in_place = original == aimed and all(self._came_from.get(now) == was for now, was in hits.items())
                if in_place and not self._write.overdue:
                    break  # A write lands once, so any other row with this stamp is an editor's copy.
                strays.append((aimed, row, hits, original))
            else:
                yield from strays

    def _hits(self, aimed: int, row: int, stamp_column: int) -> Iterator[tuple[int, int]]:
        """Each column of this row that still holds what we wrote, with the column that it was meant for."""
        stamp = self._write.at[Column.WRITE_TOKEN]
        # The stamp has been carried along only by the columns that came or went after the write.
        carried = stamp_column - stamp
        for column, text in self._write.cells[aimed].items():
            furthest = self._moved.get(column, column) if stamp_column == self._moved.get(stamp) else column + carried
            for now in _between(max(furthest, 0), column):
                if cell_at(self._grid[row], now) == text:
                    yield now, column
                    break
        for was, now in self._moved.items() if self._beneath else ():
            if (was, cell_at(self._grid[row], now)) in self._beneath:
                yield now, was

    def _original(self, aimed: int, row: int, hits: Mapping[int, int]) -> int | None:
        """Which journalled row this is: by its id or, where that was overwritten, by its content."""
        cells, before = self._grid[row], self._write.before
        intact = {was: now for was, now in self._moved.items() if now not in hits}
        row_id = cell_at(cells, intact.get(self._id))
        pool = self._index(self._id).get(row_id) if row_id else None
        if not pool:
            alike = (
                self._index(self._topic).get(cell_at(cells, intact[self._topic]), [])
                if self._topic in intact
                else [aimed]
            )
            pool = [at for at in alike if at not in self._recognised and self._place_now(at) in (None, row)]

        def likeness(at: int) -> tuple[int, bool, bool]:
            same = sum(cell_at(before(at), was) == cell_at(cells, now) for was, now in intact.items())
            return same, bool(cell_at(before(at), self._id)), at == aimed

        original = max(pool, key=likeness, default=None)
        if original is not None:
            self._recognised.add(original)
        return original

    def _restored(self, aimed: int, row: int, hits: Mapping[int, int], original: int | None) -> dict[int, str]:
        if original is None and hits.get(self._moved.get(self._id, -1)) == self._id:
            missed = cell_at(self._write.before(aimed), self._topic) in self._topics_now
            if cell_at(self._grid[row], self._moved.get(self._topic)):
                if not missed:
                    # The row that it was meant for has been reworded, so the id is its own.
                    kept = {self._moved.get(was): was for was in (self._id, self._write.at[Column.WRITE_TOKEN])}
                    return {now: "" for now, was in hits.items() if kept.get(now) != was}
                if self._ids_are_missing:
                    self.lost_ids.append(row)
        return {now: cell_at(self._write.before(original), self._came_from.get(now)) for now in hits}

    def _place_now(self, at: int) -> int | None:
        """Where a journalled row stands with its id and topic intact."""
        before = self._write.before(at)
        row_id = cell_at(before, self._id)
        return self._places.get((row_id, cell_at(before, self._topic))) if row_id else None

    @cached_property
    def _places(self) -> dict[tuple[str, str], int]:
        row_id, topic = self._moved.get(self._id), self._moved.get(self._topic)
        return {(cell_at(cells, row_id), cell_at(cells, topic)): row for row, cells in enumerate(self._grid)}

    @cached_property
    def _topics_now(self) -> set[str]:
        return {topic for _, topic in self._places}

    @cached_property
    def _ids_are_missing(self) -> bool:
        found = {row_id for row_id, _ in self._places}
        found |= {cell_at(self._write.before(at), self._id) for at in self._recognised}
        return bool(self._index(self._id).keys() - found - {""})

    @cached_property
    def _indexes(self) -> dict[int, dict[str, list[int]]]:
        return {}

    def _index(self, column: int) -> dict[str, list[int]]:
        if column not in self._indexes:
            index = self._indexes[column] = {}
            for row, cells in enumerate(self._write.grid):
                index.setdefault(cell_at(cells, column), []).append(row)
        return self._indexes[column]


def _between(first: int, last: int) -> range:
    return range(first, last + 1) if first <= last else range(first, last - 1, -1)


def _column_moves(old: list[str], new: list[str], written: Collection[str]) -> dict[int, int]:
    """Where each column is now, by its header and, among equal headers, its turn."""
    places = defaultdict(list)
    for index, name in enumerate(new):
        places[name].append(index)
    moves = {index: places[name].pop(0) for index, name in enumerate(old) if places[name]}
    # A header that was renamed, or that a stray write hit, still follows its neighbour.
    for index in range(len(old)):
        if index not in moves and (index == 0 or index - 1 in moves):
            gap = list(takewhile(lambda at: at not in moves.values(), range(moves.get(index - 1, -1) + 1, len(new))))
            if gap:
                moves[index] = next((at for at in gap if new[at] in written), gap[0])
    return moves
