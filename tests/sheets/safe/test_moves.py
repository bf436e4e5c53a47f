"""The journal alone, against an editor who moves rows and columns around every write. Thousands of cases a minute."""

import os
import random
from contextlib import nullcontext, suppress
from datetime import UTC
from itertools import count
from types import SimpleNamespace

import pytest

from core.ledger.memos import JournalEntry
from core.model.columns import Column
from core.model.failures import Transient
from sheets.cells.columns import Headers, Words, cell_at
from sheets.safe.session import SheetSession
from sheets.tables.base import Change, Snapshot
from tests.support.clock import FakeClock

HEADER = ["topic", "mine", "row_id", "status", "url", "note", "sheetcast"]
ROWS = [
    ["Moss", "m", "t1", "unused"],
    ["Held", "h", "t2", "hold", "", "ask first"],
    ["Ferns", "f"],
    [],
    ["Archive", "a", "t3", "used", "https://youtu.be/old"],
    ["Ivy", "", "t4", "", "", "autumn"],
    ["Draft", "d", "", "draft"],
]
ROW_MOVES = ("none", "sort", "insert", "gap", "delete", "title")
ALL_MOVES = (*ROW_MOVES, "column", "column", "drop column")
FATES = ("lands", "lands", "reply lost", "late", "late")


class Journals:
    def __init__(self, clock):
        self._clock, self._entries = clock, {}

    def add(self, token, body):
        self._entries[token] = JournalEntry(token, self._clock.now(), body)

    def newest_first(self):
        return list(reversed(self._entries.values()))

    def discard(self, token):
        self._entries.pop(token, None)


class BusyTable:
    """Each row and column knows what the editor typed in it, so nothing has to be recognised to be judged."""

    live, calls = True, 0

    def __init__(self, rng, moves, most_turns):
        self._rng, self._moves, self._serial = rng, moves, count()
        self.turns, self.late, self.story = rng.randint(1, most_turns), [], []
        self.columns = list(HEADER)
        self.rows = [self._row(dict(zip(HEADER, cells, strict=False))) for cells in (HEADER, *ROWS)]
        self.header = self.rows[0]

    def _row(self, typed):
        return SimpleNamespace(typed=typed, cells=dict(typed), unseen=set(typed))

    def read(self):
        self._meddle()
        for row in self.rows:
            row.unseen = set()
        return Snapshot(self.grid(), "", None, True)

    def grid(self):
        return [[row.cells.get(column, "") for column in self.columns] for row in self.rows]

    def write(self, change, echo=()):
        fate = self._rng.choice(FATES) if self.turns > 0 else "lands"
        self._meddle()
        self.turns -= 1
        self.story.append((fate, change.cells))
        if fate == "late":
            self.late.append(change.cells)
        else:
            self.land(change.cells)
        if fate != "lands":
            raise Transient("No answer.")
        return dict(enumerate(self.grid()))

    def land(self, cells):
        for at, values in cells.items():
            self.rows += [self._row({}) for _ in range(at + 1 - len(self.rows))]
            self.columns += [f"spare {next(self._serial)}" for _ in range(max(values) + 1 - len(self.columns))]
            for column, text in values.items():
                row, name = self.rows[at], self.columns[column]
                row.cells[name] = text
                if name in row.unseen:  # No read ever saw it, so nothing can bring it back.
                    row.typed[name] = ""

    def _meddle(self):
        while self.turns > 0 and self._rng.random() < 0.5:
            if self.late and self._rng.random() < 0.4:
                self.story.append(cells := self.late.pop(self._rng.randrange(len(self.late))))
                self.land(cells)
            else:
                self._move(self._rng.choice(self._moves))

    def _move(self, kind):
        rng, rows, name = self._rng, self.rows, f"extra {next(self._serial)}"
        first = next(at for at, row in enumerate(rows) if row is self.header) + 1
        at = rng.randrange(first, len(rows))
        if kind == "sort":
            rows[first:] = rng.sample(rows[first:], len(rows) - first)
        elif kind in ("insert", "gap"):
            rows.insert(at, self._row({"topic": name} if kind == "insert" else {}))
        elif kind == "delete" and len(rows) > first + 2:
            del rows[at]
        elif kind == "title":
            rows.insert(0, self._row({"topic": "Spring plan"}))
        elif kind == "column":
            self.columns.insert(at := rng.randint(0, len(self.columns)), name)
            self.header.typed[name] = self.header.cells[name] = name
            self.header.unseen.add(name)
        elif kind == "drop column":
            # One that a write has just hit may hold its write token, the only trace of it.
            empty = [c for c in self.columns if not any(row.cells.get(c) for row in rows if row is not self.header)]
            if spare := [c for c in empty if self.header.cells.get(c) == c and c not in HEADER]:
                self.columns.remove(at := rng.choice(spare))
        self.story.append((kind, at))


def mark_rows(session, ids):
    """One step for each row: an id, then claimed, then used. Returns whether nothing was left to do."""
    grid = session.read(lambda _: None).grid
    layout, cells = session.headers.layout(grid), {}
    at = layout.at
    for number, row in list(enumerate(grid))[layout.header_row + 1 :]:
        topic, row_id, status = (cell_at(row, at[c]) for c in (Column.TOPIC, Column.ROW_ID, Column.STATUS))
        if topic and not row_id:
            cells[number] = {at[Column.ROW_ID]: f"r{next(ids)} {topic}"}
        elif topic and status in ("", "unused"):
            cells[number] = {at[Column.STATUS]: "claimed", at[Column.URL]: ""}
        elif topic and status == "claimed":
            cells[number] = {at[Column.STATUS]: "used", at[Column.URL]: f"link to {topic}"}
    if cells:
        session.write(grid, layout, Change(cells))
    return not cells


def play(seed, moves, most_turns):
    clock, table, ids = FakeClock(), BusyTable(random.Random(seed), moves, most_turns), count()
    leases = SimpleNamespace(fence=lambda _: None)
    ledger = SimpleNamespace(journals=Journals(clock), leases=leases, transaction=nullcontext)

    def settle():
        for _ in range(30):
            with suppress(Transient):
                if mark_rows(SheetSession(table, ledger, clock, Headers({}), Words({}), UTC), ids):
                    return
        raise AssertionError("it never settles")

    settle()
    table.turns = 0
    for cells in table.late:
        table.land(cells)
    settle()
    return table


def wrong_cells(table):
    """By the header as it ends. A new column's name may have been overwritten before any read saw it."""
    names = [table.header.cells.get(column, "") for column in table.columns]
    if sorted(filter(None, names)) != sorted(filter(None, map(table.header.typed.get, table.columns))):
        yield names
    for row, cells in zip(table.rows, table.grid(), strict=True):
        wanted, topic = dict(row.typed), row.typed.get("topic")
        if topic and topic != "Spring plan":
            wanted["row_id"] = wanted.get("row_id") or next((text for text in cells if text.endswith(f" {topic}")), "")
            if wanted.get("status", "") in ("", "unused"):
                wanted |= {"status": "used", "url": f"link to {topic}"}
        for name, text in zip(names, cells, strict=True):
            if row is not table.header and name != "sheetcast" and text != wanted.get(name, ""):
                yield topic, name, text


# Columns that move under write after write can leave two readings of the header. docs/guarantees.md has the rate.
@pytest.mark.parametrize(("moves", "most_turns"), [(ROW_MOVES, 8), (ALL_MOVES, 2)], ids=["rows", "columns"])
def test_every_cell_ends_as_typed_or_as_meant_for_its_row(moves, most_turns):
    for seed in range(int(os.environ.get("MOVE_SEEDS", "250"))):
        table = play(seed, moves, most_turns)
        assert list(wrong_cells(table)) == [], (seed, table.story)
