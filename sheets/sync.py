"""One round between sheet and ledger: read, carry out what the rows ask for, and write back what has happened."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice, zip_longest
from typing import NamedTuple

from core.clock import Clock
from core.ledger import Ledger
from core.ledger.memos import AGENDA, Moment
from core.model.columns import AT_REST, Column, Status
from core.model.failures import Misconfigured, NeedsPerson, Transient
from core.model.health import SHEET
from core.model.memory import LastSeen
from core.model.records import Binding, Topic
from core.queue.facts import Policy, RowFacts
from core.queue.plan import agenda
from core.wording.overview import last_pass
from sheets.apply import apply_row_actions, record_foreign_claims, remember_rows_to_examine
from sheets.cells.columns import Grid, patched
from sheets.cells.rows import Row, Sheet
from sheets.examined import EDITED, LOOK_AHEAD, kinds_of
from sheets.notice import Noticed, notice, record, record_edits
from sheets.read import QueueReader, SheetState
from sheets.safe import binding as guard
from sheets.safe.session import KEEPS_MOVING, SheetSession
from sheets.setup import adopt_ready_file, restore_columns
from sheets.tables.base import MAX_ROWS, RENDERS, TABS, CellWrites, Change, Snapshot, Stale
from sheets.views.renders import with_last_pass
from sheets.views.tabs import SHOWN, our_tabs
from sheets.write import differences, new_ids

FRESH = timedelta(seconds=5)
"""A release may rely on a read this old."""
ROWS_PER_WRITE = 2000  # Keeps a request under the 2 MB that Google advises.
SHOWN_ALIVE_HOURS = 6
LAST_WRITE = Moment("last write", None)
_ROUNDS = 6
_ROUNDS_FOR_NEW_ROWS = 2  # An editor who keeps adding rows must not keep a pass from its work.
_MOST_CHAINED_ACTIONS = 3  # One action can uncover another: a used row set to redo is first reopened.


class _LastWrite(NamedTuple):
    """The sheet as this process last wrote it, with the reading of its last whole sync."""

    reading: SheetState
    grid: Grid
    binding: Binding | None


class SheetSync:
    """The sheet as a pass uses it. It keeps the last read, so that a question need not cost a call.

    `sync` reads and writes. `peek` only reads, and `fresh` reads if the last read is over five seconds old. `last` is
    the last read other than a peek, and `latest` syncs if there is none. `judge_again` makes no call after that.
    """

    def __init__(self, session: SheetSession, ledger: Ledger, clock: Clock, reader: QueueReader) -> None:
        self.session = session
        self._ledger, self._clock, self._reader = ledger, clock, reader
        self._last: SheetState | None = None
        self._written: CellWrites = {}
        self._unsaved: dict[str, LastSeen] = {}
        self._last_write: _LastWrite | None = None

    def sync(self, *, always_write: bool = False) -> SheetState:
        """Make the sheet show the ledger. With `always_write`, raise its counter even if nothing else has changed."""
        self._last = None
        self._last = self._exclusively(lambda: self._rounds(always_write))
        return self._last

    def raise_counter(self, row_id: str) -> SheetState:
        """Write a higher counter into the sheet before this row is sent, so that an older ledger is refused.

        In a quick batch that nobody edits, nothing else is written.
        """
        self._write_counter_or_sync(claimed=(), sending=row_id)
        return self.latest()

    def show_claims(self, claimed: Sequence[Topic]) -> bool:
        """Write `claimed` into these rows, and return whether that was all. Otherwise it was a whole `sync`."""
        return self._write_counter_or_sync(claimed, sending=None)

    def is_plan_current(self) -> bool:
        """Say whether the last whole sync is fresh, and no other process has written or paused anything since."""
        last_write, memos = self._last_write, self._ledger.memos
        if last_write is None or not timedelta(0) <= self._clock.now() - last_write.reading.read_at <= FRESH:
            return False
        with self._ledger.transaction(writing=False):
            return memos.binding() == last_write.binding and memos.pauses() == list(last_write.reading.queue.pauses)

    def _write_counter_or_sync(self, claimed: Sequence[Topic], sending: str | None) -> bool:
        """Write only the counter and these claims if the tab is as we left it, and return whether it was.

        Judging every row again for each video of a batch would make its time grow with the square of its size.
        """
        last_for_first_try, self._last, was_brief = self._last, None, False

        def work() -> SheetState:
            nonlocal last_for_first_try, was_brief
            # A try that broke off may have written from a newer read, which the last one doesn't match.
            last, last_for_first_try = last_for_first_try, None
            last_write = self._last_write if self.is_plan_current() else None
            self._last_write = None
            if last_write is None or last is None or any(topic.row_id in last.sheet.repeats for topic in claimed):
                return self._rounds(always_write=True)
            read_at, snapshot = self._read_tab()
            if not _is_as_last_written(snapshot, last_write, sending):
                return self._rounds(always_write=True, already_read=(read_at, snapshot))
            was_brief = self._write_claims_and_counter(last_write, snapshot, claimed)
            return last if was_brief else self._rounds(always_write=True)

        self._last = self._exclusively(work)
        return was_brief

    def _write_claims_and_counter(self, last_write: _LastWrite, snapshot: Snapshot, claimed: Sequence[Topic]) -> bool:
        assert snapshot.binding
        ledger, sheet = self._ledger, last_write.reading.sheet
        status, word = sheet.layout.at[Column.STATUS], sheet.words.spelling(Status.CLAIMED)
        cells: CellWrites = {sheet.by_id[topic.row_id].at: {status: word} for topic in claimed}
        binding = replace(guard.raise_counter(ledger, []), under_way=snapshot.binding.under_way)
        if not self.session.write(snapshot.grid, sheet.layout, Change(cells, binding)):
            return False
        with self.session.still_exclusive():
            guard.note_counter(ledger, binding)
            ledger.topics.mark_shown(claimed)
            self._last_write = _LastWrite(last_write.reading, patched(snapshot.grid, cells), ledger.memos.binding())
        for place, written in cells.items():
            self._written[place] = self._written.get(place, {}) | written
        return True

    def peek(self) -> SheetState:
        """Read the sheet to answer a question. Nothing is written anywhere, and nobody is waited for."""
        return self.session.with_retries(lambda: self._look(foresee=True)[0])

    def fresh(self) -> SheetState:
        """Return a read that a release may rely on. Nothing is written to the sheet."""
        if not self.is_fresh():
            self._last = None
            self.session.forget_details()
            self._last = self._exclusively(self._look_and_remember)
        return self.latest()

    def facts_of(self, reading: SheetState, row: Row) -> RowFacts:
        """Read a row that was not examined, since somebody asks about it. It costs no call."""
        return self._reader.facts_of(reading.sheet, row)

    def is_fresh(self) -> bool:
        return self._last is not None and timedelta(0) <= self._clock.now() - self._last.read_at <= FRESH

    @property
    def policy(self) -> Policy:
        return self._reader.policy

    @property
    def last(self) -> SheetState | None:
        return self._last

    def latest(self) -> SheetState:
        return self._last or self.sync()

    def judge_again(self) -> SheetState:
        """Judge the last read, with what we have written since, against the ledger as it is now. It costs no call."""
        last = self.latest()
        sheet = last.sheet.with_cells(self._written) if self._written else last.sheet
        self._last, self._written = self._reader.read(sheet, last.binding, last.read_at, self._unsaved), {}
        return self._last

    def edit(self, plan: Callable[[SheetState], Change | None]) -> SheetState:
        """Type into the sheet for a person. `plan` is asked again whenever the write may have missed."""

        def work() -> None:
            for _ in range(_ROUNDS):
                reading, _, _ = self._read()
                change = plan(reading)
                if change is None or self.session.write(reading.sheet.grid, reading.sheet.layout, change):
                    return
            raise Stale(KEEPS_MOVING)

        self.session.exclusively(work)
        return self.sync()

    def type_status(self, row_id: str, word: Status, still_wanted: Callable[[SheetState, Row], bool]) -> bool:
        """Type the word as an editor would, so that it takes the same path, and say whether it was typed."""
        typed = False

        def plan(reading: SheetState) -> Change | None:
            nonlocal typed
            row = reading.row(row_id)
            if row is None or row.word in (word, Status.USED) or not still_wanted(reading, row):
                return None
            typed = True
            return Change({row.at: {reading.sheet.layout.at[Column.STATUS]: reading.sheet.words.spelling(word)}})

        self.edit(plan)
        return typed

    def _exclusively(self, work: Callable[[], SheetState]) -> SheetState:
        try:
            return self.session.exclusively(work)
        except (Transient, NeedsPerson, Misconfigured) as failure:
            self._ledger.health.record_stop(SHEET, str(failure))
            raise

    def _rounds(self, always_write: bool, already_read: tuple[datetime, Snapshot] | None = None) -> SheetState:
        ledger, self._last_write = self._ledger, None
        for number in range(_ROUNDS):
            reading, snapshot, ids = self._read(already_read if number == 0 else None)
            for _ in range(_MOST_CHAINED_ACTIONS):
                if not apply_row_actions(reading.queue, ledger, self.session):
                    break
                reading = self._reader.read(reading.sheet, reading.binding, reading.read_at)
            cells, shown, whole = differences(reading, self._row_limit)
            cells |= {at: {reading.sheet.layout.at[Column.ROW_ID]: row_id} for at, row_id in ids.items()}
            if not self._write(reading, snapshot, cells, always_write):
                continue
            # A worker that froze has a stale reading, and its late write has set the counter back. It starts again.
            with self.session.still_exclusive():
                ledger.topics.mark_shown(shown)
                if cleared := _cleared_ticks(reading, cells):
                    ledger.memory.note_cleared_ticks(cleared)
                remember_rows_to_examine(reading.queue, ledger)
                record_foreign_claims(reading.queue, ledger)
                ledger.health.record_working(SHEET)
                ledger.refresh_problems(reading.queue)
                ledger.memos.update(AGENDA, agenda(reading.queue, self._clock.now()))
                self._last_write = _LastWrite(reading, patched(reading.sheet.grid, cells), ledger.memos.binding())
            self._written, self._unsaved = cells, {}
            needs_another_round = not whole or (number < _ROUNDS_FOR_NEW_ROWS and _brings_rows_to_claim(reading, ids))
            if not needs_another_round or number == _ROUNDS - 1:
                return reading
        raise Stale(KEEPS_MOVING)

    @property
    def _row_limit(self) -> int:
        return ROWS_PER_WRITE if self.session.table.live else MAX_ROWS

    def _read_tab(self) -> tuple[datetime, Snapshot]:
        return self._clock.now(), self.session.read(lambda read: guard.check(self._ledger, read))

    def _read(
        self, already_read: tuple[datetime, Snapshot] | None = None
    ) -> tuple[SheetState, Snapshot, dict[int, str]]:
        """Read and judge the sheet. Also return ids for the rows that lack one, by their place."""
        session, ledger = self.session, self._ledger
        read_at, snapshot = already_read or self._read_tab()
        if snapshot.binding is None and adopt_ready_file(session, ledger, snapshot):
            return self._read()
        binding, sheet = guard.require(ledger, snapshot), session.sheet(snapshot)
        if missing := [column for column in session.our_columns if column not in sheet.layout.at]:
            restore_columns(session, sheet, missing)
            raise Stale("One of sheetcast's columns keeps being removed.")
        ids = new_ids(sheet, self._row_limit)
        noticed = self._notice(sheet, snapshot, ids)
        with session.still_exclusive():
            record(ledger, sheet, noticed)
            guard.note_counter(ledger, snapshot.binding)
            any_edited = record_edits(ledger, sheet, noticed)
        if any_edited and session.table.live:
            self._with_details(sheet)
        return self._reader.read(sheet, binding, read_at), snapshot, ids

    def _look_and_remember(self) -> SheetState:
        reading, self._unsaved = self._look()
        self._written = {}
        return reading

    def _look(self, *, foresee: bool = False) -> tuple[SheetState, dict[str, LastSeen]]:
        """Read and judge, and record nothing. Also return what was noticed of the changed rows, by id.

        With `foresee`, rows with no id yet get a stand-in.
        """
        read_at, snapshot = self._clock.now(), self.session.read(lambda _: None, repair=False)
        binding = guard.check(self._ledger, snapshot) or Binding("", snapshot.identity, "", 0, "")
        sheet = self.session.sheet(snapshot)
        # A row that has lost its id is compared too, since it may be what shows a slip.
        ids = {at: f"new-{at + 1}" for at in new_ids(sheet, self._row_limit)}
        unsaved = self._notice(sheet, snapshot, ids).by_id()
        column = sheet.layout.at.get(Column.ROW_ID) if foresee else None
        foreseen = {} if column is None else {at: {column: ids[at]} for at in islice(ids, LOOK_AHEAD)}
        named = sheet.with_cells(foreseen) if foreseen else sheet
        return replace(self._reader.read(named, binding, read_at, unsaved), sheet=sheet), unsaved

    def _notice(self, sheet: Sheet, snapshot: Snapshot, ids: dict[int, str]) -> Noticed:
        live = self.session.table.live
        detailed = self._with_details(sheet) if live else []
        went_back = guard.went_back(self._ledger, snapshot.binding)
        return notice(self._ledger, sheet, self.policy, ids, detailed, counter_went_back=went_back, is_live=live)

    def _with_details(self, sheet: Sheet) -> list[Row]:
        """Learn the links, dates and formulas of the rows that may be claimed or released, and return those rows."""
        active = {topic.row_id for topic in self._ledger.topics.active()}
        active.update(self._ledger.releases.requested_rows())
        in_question = self._ledger.memory.needing_a_note()
        edited = set(self._ledger.memos.get(EDITED))

        def undecided(ahead: int) -> list[Row]:
            rows = kinds_of(sheet).examined(active | edited, in_question, ahead)
            return [row for row in rows if row.word not in AT_REST or row.id in edited]

        if any(map(sheet.cells.needs_details, rows := undecided(LOOK_AHEAD))):
            # Twice as far as is needed now, so that a moving queue doesn't cost a call with every claim.
            self.session.read_details(sheet, list(filter(sheet.cells.needs_details, undecided(2 * LOOK_AHEAD))))
            if any(map(sheet.cells.needs_details, rows)):
                raise Stale("The sheet's rows keep moving while sheetcast reads.")
        return rows

    def _write(self, reading: SheetState, snapshot: Snapshot, cells: CellWrites, always: bool) -> bool:
        ledger, now = self._ledger, self._clock.now()
        tabs = our_tabs(ledger, reading.queue, snapshot, now, self.session.zone)
        is_behind = not (snapshot.binding and snapshot.binding.counter == reading.binding.counter)
        if not (cells or always or tabs.outdated or is_behind):
            return True
        renders = with_last_pass(tabs.grids[RENDERS], last_pass(now, self.session.zone, SHOWN_ALIVE_HOURS))
        others = {name: tabs.grids[name] for name in TABS if is_behind or name in tabs.outdated}
        # Raised with every write, so that as few backups as possible can pass for the current ledger.
        binding = guard.raise_counter(
            ledger, [verdict.row_id for verdict in reading.queue.open.values() if verdict.intents]
        )
        landed = self.session.write(
            reading.sheet.grid, reading.sheet.layout, Change(cells, binding, renders, tabs=others)
        )
        with ledger.transaction():
            ledger.memos.put(SHOWN, tabs.digests)
            ledger.memos.put(LAST_WRITE, now)
            guard.note_counter(ledger, binding if landed else None)
        return landed


def _is_as_last_written(snapshot: Snapshot, last_write: _LastWrite, sending: str | None) -> bool:
    """Say whether nobody has changed the sheet, and it already lists the row that is to be sent as under way."""
    theirs, ours = snapshot.binding, last_write.binding
    if theirs is None or ours is None or theirs.counter != ours.counter or len(snapshot.grid) != len(last_write.grid):
        return False
    if sending and ours.marker(sending) not in theirs.under_way:
        return False
    # A read leaves out the blank cells at the end of a row, which a write may have made.
    differing = (pair for pair in zip(snapshot.grid, last_write.grid, strict=True) if pair[0] != pair[1])
    return all(now == then for pair in differing for now, then in zip_longest(*pair, fillvalue=""))


def _cleared_ticks(reading: SheetState, cells: CellWrites) -> list[str]:
    """Return the ids of the rows in which these writes clear the tick."""
    column = reading.sheet.layout.at.get(Column.APPROVED)
    return [reading.sheet.row_at(place).id for place, written in cells.items() if column in written]


def _brings_rows_to_claim(reading: SheetState, ids: dict[int, str]) -> bool:
    """Rows are taken in sheet order, so those that lack only an id or a reset get it before any is claimed."""
    new = map(reading.sheet.row_at, ids)
    # A new part of a series holds back the later ones, whatever its status.
    if any(row.word is Status.UNUSED or reading.sheet.text(row, Column.SERIES) for row in new):
        return True
    reset = (verdict.row for verdict in reading.queue.verdicts if verdict.status_to_write is Status.UNUSED)
    return any(row and row.word in (Status.REDO, Status.KEEP, Status.UPDATE) for row in reset)
