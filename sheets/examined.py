"""Which rows a pass examines, so that its cost follows the work and not the archive."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain, islice
from weakref import WeakKeyDictionary

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.columns import Column, Status
from sheets.cells.columns import cell_at
from sheets.cells.note_cell import has_our_part
from sheets.cells.rows import Row, Sheet

LOOK_AHEAD = 500
"""This many rows of each kind that waits are examined. The rest have their turn as the queue moves."""
EDITED = Memo[list[str]]("edited", [])
"""The ids of the rows that are examined for an edit: they may differ from what went out, or have a tick to clear."""
NOTED = Memo[list[str]]("noted rows", [])
"""The ids of the rows whose note asks for something. They are examined whatever their status, to keep it true."""
HELD_UP = Memo[list[int]]("held up", [])
"""The ids of the intents that have had to wait for a follower that was paused or down."""
_ARCHIVE_PART = 4
MOST_QUESTIONS = _ARCHIVE_PART * LOOK_AHEAD
"""Of the rows that a slip has changed, this many are examined and get a note. The rest wait all the same."""


def keep_examining(ledger: Ledger, row_ids: Iterable[str]) -> bool:
    """Add these rows to those examined, in the caller's transaction, and say whether any is new."""
    known = ledger.memos.get(EDITED)
    if new := [row_id for row_id in dict.fromkeys(row_ids) if row_id not in known]:
        ledger.memos.put(EDITED, [*known, *new][-LOOK_AHEAD:])
    return bool(new)


class RowKinds:
    """One read's rows by kind, so that many of one kind keep no row of another waiting."""

    def __init__(self, sheet: Sheet) -> None:
        self._by_id, self._repeats = sheet.by_id, sheet.repeats
        self._always: list[Row] = []
        self._linked: list[Row] = []
        self._kinds: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        at = sheet.layout.at
        telling = [at[column] for column in (Column.LANES, Column.APPROVED, Column.SERIES) if column in at]
        series, dated, note, url = map(at.get, (Column.SERIES, Column.PUBLISH_AT, Column.NOTE, Column.URL))
        # Looking one of these up costs as much as the rest of a row.
        used, hold, unused = Status.USED, Status.HOLD, Status.UNUSED
        for row in sheet.rows:
            if (word := row.word) is used:
                continue
            cells = row.cells
            if word is hold:
                if cell_at(cells, series) or sheet.cells.status_problem(row):
                    self._kinds[hold, cell_at(cells, series)].append(row)
            elif word is unused and cell_at(cells, url) and sheet.links(row):
                self._linked.append(row)
            elif word is unused and not (cell_at(cells, dated) or has_our_part(cell_at(cells, note))):
                self._kinds[unused, *[cell_at(cells, column) for column in telling]].append(row)
            else:
                self._always.append(row)

    def examined(self, named: Collection[str], in_question: Collection[str], ahead: int = LOOK_AHEAD) -> list[Row]:
        """Return the named rows and the first of each kind, in sheet order. An archive is taken a part at a time."""

        def first(rows: Iterable[Row], most: int) -> Iterable[Row]:
            return islice((row for row in rows if row.id not in named and row.id not in in_question), most)

        asked = sorted(filter(None, map(self._by_id.get, in_question)))
        chosen = chain(
            filter(None, map(self._by_id.get, named)),
            *self._repeats.values(),
            (row for row in self._always if row.word is not Status.UNUSED or row.id not in in_question),
            islice((row for row in asked if row.word is not Status.UNUSED), _ARCHIVE_PART * ahead),
            islice((row for row in asked if row.word is Status.UNUSED), _ARCHIVE_PART * ahead),
            first(self._linked, _ARCHIVE_PART * ahead),
            *(first(rows, ahead) for rows in self._kinds.values()),
        )
        return sorted({row.at: row for row in chosen}.values())

    def left_waiting(self, examined: Iterable[Row], in_question: Collection[str]) -> tuple[int, list[str]]:
        """Return how many of the other rows are waiting for their turn, and the ids of those in question."""
        places = {row.at for row in examined}
        waiting = chain(self._always, *self._kinds.values())
        left = sum(row.word is Status.UNUSED and row.at not in places and row.id not in in_question for row in waiting)
        return left, [row.id for row in filter(None, map(self._by_id.get, in_question)) if row.at not in places]


_KINDS = WeakKeyDictionary[Sheet, RowKinds]()


def kinds_of(sheet: Sheet) -> RowKinds:
    """Return the sheet's rows by kind. They are sorted once for each read, since that visits every row."""
    if sheet not in _KINDS:
        _KINDS[sheet] = RowKinds(sheet)
    return _KINDS[sheet]
