"""One round between sheet and ledger: read, take the editors' orders, and write back what has happened."""

import hashlib
import json
import textwrap
from collections.abc import Callable, Sequence
from datetime import timedelta

from core.clock import Clock
from core.ledger import Ledger
from core.model.alert import Alert, Kind
from core.model.columns import OURS, Column, Word
from core.model.failures import Misconfigured, NeedsPerson, Transient
from core.model.records import Binding, Topic
from core.model.states import TopicState
from sheets import binding as guard
from sheets.board import Board
from sheets.changes import differing_cells, new_ids
from sheets.identity import Known
from sheets.orders import obey
from sheets.renders import LAST_PASS_ROW, MAX_RECENT, Outlook, renders_grid, when
from sheets.rows import LOOK_AHEAD, Row, Sheet
from sheets.safe.session import SheetSession
from sheets.setup import adopt_ready_file, restore_columns
from sheets.survey import Policy, Survey
from sheets.tables.base import MAX_ROWS, Cells, Change, Snapshot, Stale

FRESH = timedelta(seconds=5)
"""A release may rely on a read this old."""
ROWS_PER_WRITE = 2000  # Keeps a request under the 2 MB that Google advises.
SHOWN_ALIVE_HOURS = 6
LAST_WRITE = "last write"
_ROUNDS = 6
_NEEDS_A_PERSON = (Kind.ROW_HELD, Kind.APPROVAL, Kind.UNCERTAIN, Kind.STALLED, Kind.LANE_STOPPED, Kind.RENDER_OUTAGE)

Act = Callable[[Board], bool]
"""Runs between the read and the write, under the mirror lease. Returns whether it changed the ledger."""


class SheetSync:
    def __init__(
        self, session: SheetSession, ledger: Ledger, clock: Clock, policy: Policy, outlook: Callable[[Board], Outlook]
    ):
        self.session = session
        self._ledger, self._clock, self._policy, self._outlook = ledger, clock, policy, outlook
        self._last: Board | None = None

    def sync(self, act: Act | None = None, *, always_write: bool = False) -> Board:
        """When this returns, the sheet shows the ledger. With `always_write`, its counter has been raised too."""
        self._last = None
        try:
            self._last = self.session.exclusively(lambda: self._rounds(act, always_write))
        except (Transient, NeedsPerson, Misconfigured) as failure:
            self._ledger.outbox.add(Alert(Kind.SHEET_TROUBLE, {"reason": str(failure)}, about="sheet"))
            raise
        return self._last

    def fresh(self) -> Board:
        """A board that a release may rely on."""
        if self._last and timedelta(0) <= self._clock.now() - self._last.read_at <= FRESH:
            return self._last
        self.session.forget_details()
        return self.sync()

    def latest(self) -> Board:
        return self._last or self.sync()

    def peek(self) -> Board:
        """The board, with nothing written anywhere."""

        def read() -> Board:
            snapshot = self.session.read(lambda _: None, repair=False)
            bound = guard.check(self._ledger, snapshot) or Binding("", snapshot.identity, "", 0, "")
            return self._survey(self.session.sheet(snapshot), bound)

        return self.session.patiently(read)

    def edit(self, plan: Callable[[Board], Change | None]) -> Board:
        """Type into the sheet for a person. `plan` is asked again whenever the write may have missed."""

        def work() -> None:
            for _ in range(_ROUNDS):
                board, _ = self._read()
                change = plan(board)
                if change is None or self.session.write(board.sheet.grid, board.sheet.layout, change):
                    return
            raise Stale("The sheet's rows keep moving while sheetcast writes.")

        self.session.exclusively(work)
        return self.sync()

    def _rounds(self, act: Act | None, always_write: bool) -> Board:
        limit = ROWS_PER_WRITE if self.session.table.live else MAX_ROWS
        for number in range(_ROUNDS):
            board, snapshot = self._read()
            for _ in range(2):  # One order can uncover another: a used row set to redo is first reopened.
                if obey(board, self._ledger, self._policy.routing):
                    board = self._resurvey(board)
            ids = self._new_ids(board.sheet, limit)
            # Rows are taken in sheet order, so those that lack only an id or a reset get it before any claim.
            preparing = number < 2 and (
                any(row.word is Word.UNUSED and row.at in ids for row in board.sheet.rows)
                or any(entry.clear_approval for entry in board.entries)
            )
            if act and not preparing and act(board):
                board = self._resurvey(board)
            self._tell(board)
            cells, shown, whole = differing_cells(board, limit)
            if self._write(board, snapshot, ids | cells, always_write):
                with self._ledger.transaction():
                    self._ledger.topics.mark_mirrored(shown)
                    self._ledger.outbox.clear([Kind.SHEET_TROUBLE], "sheet")
                if not preparing and (whole or number == _ROUNDS - 1):
                    return board
        raise Stale("The sheet's rows keep moving while sheetcast writes.")

    def _read(self) -> tuple[Board, Snapshot]:
        read_at = self._clock.now()
        snapshot = self.session.read(lambda read: guard.check(self._ledger, read))
        if snapshot.binding is None and adopt_ready_file(self.session, self._ledger, snapshot):
            return self._read()
        bound = guard.require(self._ledger, snapshot)
        sheet = self.session.sheet(snapshot)
        if missing := [
            c for c in OURS if c not in sheet.layout.at and (c is not Column.WRITE_TOKEN or self.session.table.live)
        ]:
            restore_columns(self.session, sheet, missing)
            raise Stale("One of sheetcast's columns keeps being removed.")
        board = self._survey(sheet, bound)
        board.read_at = read_at
        return board, snapshot

    def _resurvey(self, board: Board) -> Board:
        again = self._survey(board.sheet, board.binding)
        again.read_at = board.read_at
        return again

    def _survey(self, sheet: Sheet, bound: Binding) -> Board:
        ledger = self._ledger
        topics = {topic.row_id: topic for topic in ledger.topics.active()}
        focus = sheet.focus(topics)
        self._read_details(sheet, focus, topics)
        fingerprints = {row.at: sheet.fingerprint(row) for row in focus}
        with ledger.transaction(writing=False):
            topics |= {t.row_id: t for t in ledger.topics.among([row.id for row in focus if row.id not in topics])}
            taken = ledger.topics.taken_with([fingerprints[row.at] for row in focus if row.word is Word.UNUSED])
            known = Known(topics, ledger.intents.of(list(topics)), fingerprints, taken)
        now = self._clock.now()
        return Survey(Board(sheet, bound, now), focus, known, self._policy, now).fill()

    def _read_details(self, sheet: Sheet, focus: Sequence[Row], active: dict[str, Topic]) -> None:
        def unseen(rows: Sequence[Row]) -> list[Row]:
            ours = (row for row in rows if row.word is not Word.USED and row.word is not Word.HOLD)
            return [row for row in ours if sheet.cells.needs_details(row)]

        if self.session.table.live and unseen(focus):
            # Twice as far as is needed now, so that a moving queue doesn't cost a call with every claim.
            self.session.read_details(sheet, unseen(sheet.focus(active, 2 * LOOK_AHEAD)))
            if unseen(focus):
                raise Stale("The sheet's rows keep moving while sheetcast reads.")

    def _new_ids(self, sheet: Sheet, limit: int) -> Cells:
        return {at: {sheet.layout.at[Column.ROW_ID]: row_id} for at, row_id in new_ids(sheet, limit).items()}

    def _write(self, board: Board, snapshot: Snapshot, cells: Cells, always: bool) -> bool:
        ledger, now = self._ledger, self._clock.now()
        with ledger.transaction(writing=False):
            topics = ledger.topics.recently_changed(MAX_RECENT)
            intents = ledger.intents.of([topic.row_id for topic in topics])
            needs = [_need(alert) for alert in ledger.outbox.open_problems(_NEEDS_A_PERSON)]
            paused, last_digest = ledger.memos.is_paused(), ledger.memos.get("renders")
        needs += [f"{entry.name[:40]}: failed" for entry in board.entries if entry.status is Word.FAILED]
        recent = [(topic, [intent for intent in intents if intent.row_id == topic.row_id]) for topic in topics]
        renders = renders_grid(board, recent, self._outlook(board), needs, paused, self.session.zone)
        digest = hashlib.sha256(json.dumps(renders).encode()).hexdigest()
        if not (cells or always or digest != last_digest or not snapshot.has_renders):
            return True
        renders[LAST_PASS_ROW][1] = (
            f"{when(now, self.session.zone)} (when nothing changes, renewed every {SHOWN_ALIVE_HOURS} hours)"
        )
        # Raised with every write, so that as few backups as possible can pass for the current ledger.
        rendered = [entry.row_id for entry in board.open.values() if entry.intents]
        change = Change(cells, guard.raised(ledger, rendered), renders)
        landed = self.session.write(board.sheet.grid, board.sheet.layout, change)
        with ledger.transaction():
            ledger.memos.put("renders", digest)
            ledger.memos.put_moment(LAST_WRITE, now)
        return landed

    def _tell(self, board: Board) -> None:
        alerts = []
        for entry in board.entries:
            facts = {"topic": entry.name[:200]}
            if entry.problem:
                about = f"{entry.row_id[:100]} {entry.name[:100]}"
                alerts.append(Alert(Kind.ROW_HELD, facts | {"reason": entry.problem}, entry.row_id[:100], about))
            elif entry.unapproved and entry.topic and entry.topic.state is TopicState.RENDERED:
                take = entry.topic.take
                alerts.append(Alert(Kind.APPROVAL, {**facts, "take": take}, entry.row_id, f"{entry.row_id} {take}"))
        self._ledger.outbox.replace_problems([Kind.ROW_HELD, Kind.APPROVAL], alerts)
        # A claim set by hand or by another tool is as old as our first sight of it.
        seen, now = self._ledger.memos.get("sightings", {}), self._clock.now().isoformat()
        if (sightings := {row.id: seen.get(row.id, now) for row in board.foreign}) != seen:
            self._ledger.memos.put("sightings", sightings)


def _need(alert: Alert) -> str:
    subject = alert.facts.get("topic") or alert.facts.get("lane") or "Renders"
    what = "approve or redo" if alert.kind is Kind.APPROVAL else alert.facts.get("reason", "")
    return f"{subject[:40]}: {textwrap.shorten(what, 160, placeholder='...')}"
