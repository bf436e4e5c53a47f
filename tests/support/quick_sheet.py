"""A sheet that is read, compared and judged by the real rules, with plain values in place of a ledger."""

from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from datetime import UTC
from types import SimpleNamespace

from core.model.columns import Column
from core.model.content import MadeFrom, Media, Render
from core.model.lanes import Routing
from core.model.memory import NO, Claimed, words_of
from core.model.posted import cells_of
from core.model.states import OPEN_TOPICS, TopicState
from core.queue import last_meant
from core.queue.facts import Policy
from core.queue.timetable import Timetable
from sheets import notice
from sheets.cells.columns import Headers, ReadingContext, Words, cell_at, patched
from sheets.cells.details import Details
from sheets.cells.rows import Sheet
from sheets.read import QueueReader
from sheets.write import differences, new_ids
from tests.core.queue import cases

OUR_COLUMNS = ("row_id", "status", "url", "note", "sheetcast")
_LANES = {"main": cases.lane(), "copy": cases.lane("copy", "folder:1")}
_HEADERS = Headers({}, (), ReadingContext({"main": "youtube", "copy": "folder"}, ["main"], lambda: cases.NOW))
_TIMETABLES = {name: Timetable((), UTC, lane.catch_up) for name, lane in _LANES.items()}


class _Memory:
    """What `RowMemory` does in SQL."""

    def __init__(self, ledger, original=None):
        self._ledger = ledger
        self._rows, self._versions = (dict(original._rows), list(original._versions)) if original else ({}, [])

    def _with_claim(self, row):
        claimed = self.claimed([row.row_id]).get(row.row_id)
        return row if claimed == row.claimed else replace(row, claimed=claimed)

    def checksums(self):
        return {row.row_id: row.checksum for row in self._rows.values() if row.in_sheet}

    def among(self, row_ids):
        return {row_id: self._with_claim(self._rows[row_id]) for row_id in row_ids if row_id in self._rows}

    def needing_a_note(self):
        return {row.row_id for row in self._rows.values() if row.in_sheet and row.needs_a_note}

    def typed_over(self):
        return [row for row in self._rows.values() if row.needs_a_note and row.is_out and row.meant_topic]

    def namesakes(self, rows):
        words = {row.words for row in rows}
        return [
            [self._with_claim(r) for r in kept if r.words in words] for kept in (self._rows.values(), self._versions)
        ]

    def claimed(self, row_ids):
        topics = self._ledger.topics.among(row_ids)
        return {t.row_id: Claimed(words_of(t.topic), t.state, t.shown_in_sheet, is_taken=True) for t in topics}

    def posted_as(self, remote_ids):
        posted = (intent for intent in self._ledger.sent if intent.remote_id in remote_ids)
        return {intent.remote_id: {words_of(self._ledger.taken[intent.row_id].topic)} for intent in posted}

    def linked_as(self, links):
        return {}

    def out_under(self, links):
        return {link: {row.words for row in self._rows.values() if row.is_out and row.link == link} for link in links}

    def record(self, rows):
        self._rows |= {row.row_id: row for row in rows}

    def record_versions(self, versions):
        for row in versions:
            cells = {cell: value for cell, value in row.meant_cells.items() if value}
            self._versions.append(
                type(row)(row.row_id, row.name, cells, row.fingerprint, in_sheet=False, is_out=row.has_gone_out)
            )

    def record_departures(self, gone, forgotten):
        self.record([replace(self._rows[row_id], in_sheet=False) for row_id in gone])
        for row_id in forgotten:
            del self._rows[row_id]


class _Ledger:
    def __init__(self, original=None):
        self.taken, self.sent = (dict(original.taken), list(original.sent)) if original else ({}, [])
        self.stored = memos = dict(original.stored) if original else {}
        self.memory, self.alerts = _Memory(self, original and original.memory), []
        self.db = SimpleNamespace(clock=SimpleNamespace(now=lambda: cases.NOW))
        self.memos = SimpleNamespace(get=lambda memo: memos.get(memo, memo.default), put=memos.__setitem__, pauses=list)
        self.topics = SimpleNamespace(
            among=lambda ids: [self.taken[row_id] for row_id in ids if row_id in self.taken],
            mark_not_shown=self._mark_not_shown,
            active=lambda: [t for t in self.taken.values() if t.state in OPEN_TOPICS or not t.shown_in_sheet],
        )
        self.intents = SimpleNamespace(
            of=lambda ids: [i for i in self.sent if i.row_id in ids], with_media=lambda _: []
        )
        self.outbox = SimpleNamespace(add=self.alerts.append)
        self.followups = self.releases = self.health = SimpleNamespace(
            waiting=list, open_requests=list, requested_rows=dict, all=list
        )

    def _mark_not_shown(self, row_ids):
        self.taken |= {row_id: replace(self.taken[row_id], shown_in_sheet=False) for row_id in row_ids}

    def transaction(self, **_):
        return nullcontext()


class QuickSheet:
    """It has the lanes `main`, which is the default, and `copy`. The renderer reads `Script`, unless `reads` says."""

    def __init__(self, rows, *, reads=("Script",), allow_repeats=False):
        header = [*rows[0], *(column for column in OUR_COLUMNS if column not in rows[0])]
        self.grid = [header, *([*row, *[""] * (len(header) - len(row))] for row in rows[1:])]
        self._ledger = _Ledger()
        self._policy = Policy(Routing(_LANES, ["main"]), _TIMETABLES, MadeFrom(headers=reads), 99, allow_repeats)
        self._reader = QueueReader(self._ledger, self._policy, lambda content: None, lambda media: True)
        self.look()

    def __deepcopy__(self, memo):
        """Return a sheet with the same past, which has told nobody anything yet."""
        twin = copy(self)
        twin.grid, twin._ledger = [list(cells) for cells in self.grid], _Ledger(self._ledger)
        twin._reader = QueueReader(twin._ledger, self._policy, lambda content: None, lambda media: True)
        return twin

    def look(self, *, counter_went_back=False):
        """Read the sheet and write it, as a sync does. What a row asks of the ledger is not carried out."""
        ledger, layout = self._ledger, _HEADERS.layout(self.grid)
        for column in OUR_COLUMNS:
            if column not in layout.at:
                self.grid[0] = [*self.grid[0], *[""] * (max(map(len, self.grid)) - len(self.grid[0])), column]
                layout = _HEADERS.layout(self.grid)
        self._sheet = sheet = Sheet(self.grid, layout, Words({}), UTC, Details(), lambda *_: lambda row: None)
        ids = new_ids(sheet, 2000)
        noticed = notice.notice(ledger, sheet, self._policy, ids, [], counter_went_back=counter_went_back, is_live=True)
        notice.record(ledger, sheet, noticed)
        reading = self._reader.read(sheet, None, cases.NOW)
        self.queue = reading.queue
        cells, shown, _ = differences(reading, 2000)
        for at, written in cells.items():
            if layout.at.get(Column.APPROVED) in written:
                (seen,) = ledger.memory.among([sheet.row_at(at).id]).values()
                ledger.memory.record([replace(seen, cells={**seen.cells, Column.APPROVED: NO}, checksum=0)])
        cells |= {at: {layout.at[Column.ROW_ID]: row_id} for at, row_id in ids.items()}
        self.grid[:] = patched(
            self.grid, {at: {**row, layout.at[Column.WRITE_TOKEN]: "w"} for at, row in cells.items()}
        )
        ledger.taken |= {topic.row_id: replace(topic, shown_in_sheet=True) for topic in shown}
        return self.look() if ids else self

    def create(self, limit=None):
        """Render the waiting rows, from the top."""
        for verdict in self.look().queue.waiting[:limit]:
            claim = verdict.claim
            render = Render(Media("a.mp4", claim.row_id, 1, "video"), made_from=claim.made_from)
            fields = {"id": claim.row_id, "file": claim.file, "lanes": claim.lanes, "shown_in_sheet": False}
            self._ledger.taken[claim.row_id] = cases.topic("rendered", claim.topic, render=render, **fields)
            for destination, lane in claim.lanes.items():
                self._ledger.sent.append(
                    cases.intent("pending", row_id=claim.row_id, destination=destination, lane=lane)
                )
        return self.look().look()  # A Creator writes its claims, and reads the sheet again after the renders.

    def cycle(self):
        """Render and release all that has no date. As after a pass, `used` is written and has not yet been read."""
        ledger = self._ledger
        for verdict in self.create().going():
            if verdict.is_rendered and not verdict.is_dated:
                row_id, video = verdict.row_id, f"video{len(ledger.sent):06}"
                sent = {"remote_id": video, "url": f"https://youtu.be/{video}"}
                sent["cells_sent"] = cells_of(verdict.content, verdict.topic.render)
                ledger.sent = [replace(i, row_id="") if i.row_id == row_id else i for i in ledger.sent]
                ledger.sent.append(cases.intent("released", row_id=row_id, **sent))
                ledger.taken[row_id] = replace(verdict.topic, state=TopicState.DONE, shown_in_sheet=False)
        return self.look()

    def confirm(self):
        memory, watched = self._ledger.memory, notice.watched_in(self._sheet, self._policy)
        asked = memory.among([verdict.row_id for verdict in self.queue.verdicts if verdict.awaits_confirmation])
        memory.record([last_meant.confirmed(past, watched) for past in asked.values()])
        return self.look()

    def going(self):
        """Return the verdicts on the rows that nothing keeps from going out in their turn."""
        return [verdict for verdict in self.queue.verdicts if any(map(verdict.may_go, verdict.lanes))]

    def told(self):
        return "\n".join(alert.facts["reason"] for alert in self._ledger.alerts)

    def place(self, topic):
        column = self.grid[0].index("topic")
        return next(at for at, cells in enumerate(self.grid) if cell_at(cells, column) == topic)

    def cell(self, topic, column):
        return cell_at(self.grid[self.place(topic)], self.grid[0].index(column))

    def type(self, row, **cells):
        """Type into the row with this topic."""
        self.grid[:] = patched(self.grid, {self.place(row): {self.grid[0].index(c): text for c, text in cells.items()}})
        return self

    def fill(self, column, *values):
        """Overwrite a column from row 2 down, as a paste, a drag or the Delete key does."""
        missing = len(values) + 1 - len(self.grid)
        cells = {at: {self.grid[0].index(column): value} for at, value in enumerate(values, 1)}
        self.grid[:] = patched(self.grid + [[]] * missing, cells)
        return self

    def add(self, **cells):
        self.grid.append([cells.get(column, "") for column in self.grid[0]])
        return self

    def delete(self, topic):
        del self.grid[self.place(topic)]
        return self

    def delete_column(self, column):
        at = self.grid[0].index(column)
        self.grid[:] = [cells[:at] + cells[at + 1 :] for cells in self.grid]
        return self

    def add_column(self, *cells):
        self.grid[:] = [[cell_at(cells, at), *row] for at, row in enumerate(self.grid)]
        return self
