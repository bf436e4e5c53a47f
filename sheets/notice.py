"""Noticing what has changed in the sheet since it was last seen, for the ledger to remember."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.alert import Alert, Kind
from core.model.columns import AT_REST, Column, Status
from core.model.memory import Remembered
from core.model.states import IntentState, TopicState
from core.queue.facts import MAX_ROW_ID
from core.queue.links import posts_in
from core.queue.memory import Changes, ColumnChanges, Sighting, marked_used, remember
from core.queue.released import links_elsewhere
from core.wording.common import abridged
from sheets.borrowed_links import with_borrowed_links
from sheets.cells.rows import Row, Sheet
from sheets.column_memory import record_columns
from sheets.examined import EDITED, UNAPPROVED, keep_examining

_ABOVE_HEADER = Memo[list[str] | None]("above the header", None)
_LISTED = 15


@dataclass(frozen=True)
class Noticed:
    changes: Changes
    remembered: Sequence[Remembered]

    def by_id(self) -> dict[str, Remembered]:
        return {row.row_id: row for row in self.remembered}


def notice(
    ledger: Ledger,
    sheet: Sheet,
    new_ids: Mapping[int, str],
    columns: ColumnChanges,
    *,
    restored: bool | None,
    settles_at: datetime,
) -> Noticed:
    """`new_ids` are about to be written, by place. A row is remembered under its id from the start."""
    unseen, changed = ledger.memory.checksums(), dict[str, tuple[Row, int]]()
    for row, checksum in _checksums(sheet):
        row_id = row.id or new_ids.get(row.at, "")
        if unseen.pop(row_id, None) != checksum and 0 < len(row_id) <= MAX_ROW_ID and row_id not in sheet.repeats:
            changed[row_id] = row, checksum
    claimed = ledger.memory.claimed([*changed, *unseen])
    borrowed = with_borrowed_links(ledger, sheet, {row_id: row for row_id, (row, _) in changed.items()}, claimed)
    restored = True if restored is None and changed and _has_old_claims(ledger, sheet) else restored
    sightings = [
        Sighting(
            row_id,
            row.topic,
            row.word,
            sheet.fingerprint(row),
            checksum,
            blank=not sheet.text(row, Column.STATUS),
            borrowed_link=row_id in borrowed,
            linked=any(map(posts_in, sheet.links(row))),
            recomputed=sheet.is_recomputed(row),
            approved=Column.APPROVED in sheet.layout.at and sheet.cells.is_approved(row),
        )
        for row_id, (row, checksum) in changed.items()
    ]
    before, gone = ledger.memory.among(list(changed)), list(ledger.memory.among(list(unseen)).values())
    said = ledger.memory.said([row.fingerprint for row in sightings if row.blank and row.row_id not in before])
    earlier = ledger.memory.among([saying.row_id for sayings in said.values() for saying in sayings])
    changes = Changes(
        sightings,
        before,
        gone,
        claimed | ledger.memory.claimed(list(earlier)),
        restored,
        back=[old for old in earlier.values() if not old.in_sheet],
        columns=columns,
        unapproved=set(ledger.memos.get(UNAPPROVED)) if restored else (),
    )
    return Noticed(changes, remember(changes, settles_at))


def record(ledger: Ledger, sheet: Sheet, noticed: Noticed) -> None:
    """In a transaction."""
    changes = noticed.changes
    said = [
        (new.row_id, new.fingerprint, new.used and row.word is Status.USED and not new.doubt)
        for row, new in zip(changes.sightings, noticed.remembered, strict=True)
        if new.topic == row.topic
    ]
    ledger.memory.record(noticed.remembered, said, [old.row_id for old in changes.gone])
    record_columns(ledger, sheet, changes)
    if changes.restored:
        still_there = {row.topic for row in changes.sightings}
        lost = [old.topic for old in changes.gone if not old.used and old.topic not in still_there]
        reason = f"These topics are no longer in it, and will not go out: {_listed(lost)}." if lost else ""
        ledger.outbox.add(Alert(Kind.SHEET_RESTORED, {"reason": reason}))
    elif ended := marked_used(changes):
        ledger.outbox.add(Alert(Kind.MARKED_USED, {"reason": f"These will not go out: {_listed(ended)}."}))
    # What stood there from the start is the sheet's title. What arrives later may be topics that a sort took there.
    told, above = ledger.memos.get(_ABOVE_HEADER), sheet.unread_above_header
    if told is not None and (new := [topic for topic in above if topic not in told]):
        reason = f"These stand above the header (row {sheet.layout.header_row + 1}): {_listed(new)}."
        ledger.outbox.add(Alert(Kind.ABOVE_HEADER, {"reason": reason}))
    ledger.memos.update(_ABOVE_HEADER, above)


def record_edits(ledger: Ledger, sheet: Sheet, changes: Changes) -> bool:
    """Have the released rows examined whose cells were edited or whose link was replaced. Say whether any is new."""
    resting = {row.row_id: row for row in changes.sightings if row.word in AT_REST and row.row_id in changes.claimed}
    released = defaultdict(list)
    for intent in ledger.intents.of([row_id for row_id in resting if row_id in changes.before]):
        if intent.state is IntentState.RELEASED:
            released[intent.row_id].append(intent)
    ids = [
        row_id
        for row_id, intents in released.items()
        if changes.before[row_id].fingerprint != resting[row_id].fingerprint
        or links_elsewhere(sheet.cells.link(sheet.by_id[row_id], Column.URL), intents)
    ]
    # A row that is examined has a note, which it takes along to another id.
    examined = set(ledger.memos.get(EDITED)) if changes.sightings else ()
    noted = {old.topic for old in (*changes.gone, *changes.before.values()) if old.row_id in examined}
    return keep_examining(ledger, [*ids, *(row.row_id for row in changes.sightings if row.topic in noted)])


def _has_old_claims(ledger: Ledger, sheet: Sheet) -> bool:
    """A row says claimed again after we wrote used, as in an old copy of a file that is saved over it."""
    topics = ledger.topics.among([row.id for row in sheet.rows if row.word is Status.CLAIMED])
    return any(topic.state is TopicState.DONE and topic.shown_in_sheet for topic in topics)


def _listed(topics: Sequence[str]) -> str:
    return "; ".join(topic[:60] for topic in abridged(topics, _LISTED))


def _checksums(sheet: Sheet) -> Iterator[tuple[Row, int]]:
    layout = sheet.layout
    left_out = {sheet.own_headers[header] for header in sheet.formula_columns}
    seed = zlib.crc32(ascii([layout.header, sorted(layout.at.items()), sorted(left_out)]).encode())
    for row in sheet.rows:
        cells = [text for at, text in enumerate(row.cells) if at not in left_out] if left_out else row.cells
        yield row, zlib.crc32((row.word + "\x1f".join(cells)).encode(errors="replace"), seed)
