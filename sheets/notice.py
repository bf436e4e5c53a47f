"""Noticing what has changed in the sheet since it was last seen, and having the ledger remember it.

This gathers the facts and stores the outcome. `core/queue/comparison.py` applies the rules.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.alert import Alert, Kind
from core.model.columns import AT_REST, Column, Status
from core.model.memory import OWN_COLUMN, YES, Claimed, LastSeen, as_kept, words_of
from core.model.states import IntentState, TopicState
from core.model.text import plain_header
from core.queue.changed_rows import STEERING, WORDS, ChangedRow, Changes, Watched
from core.queue.comparison import Comparison, compare
from core.queue.facts import MAX_ROW_ID, Policy
from core.queue.identity import Twin, original_among
from core.queue.released import links_elsewhere
from core.wording import problems as wording
from core.wording.notes import rests_on_memory
from sheets.cells.columns import TIME_COLUMNS, cell_at
from sheets.cells.note_cell import has_our_part
from sheets.cells.remembered import CellsToRemember, caption_columns, links_of, own_columns
from sheets.cells.rows import Row, Sheet
from sheets.examined import EDITED, MOST_QUESTIONS, NOTED, keep_examining

_OUR_WATCHED_COLUMNS = (*STEERING, *WORDS, *TIME_COLUMNS)


@dataclass(frozen=True)
class SheetMemory:
    """What the ledger remembers of the sheet as a whole."""

    first_names: dict[str, str] = field(default_factory=dict)
    """What each of the editors' headers was called when it was first seen."""
    formula_columns: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    """The watched columns that it has."""
    missing_columns: list[str] = field(default_factory=list)
    """The watched columns that a slip has taken, for as long as the question is open."""
    stray_rows: int | None = None
    """How many rows have cells and no topic."""
    above_header: list[str] | None = None
    is_rebuilt: bool = False
    """Whether the ledger has been rebuilt since the last read, so that only the notes know of an open question."""
    is_out_of_date: bool = False
    """Whether it was then behind the sheet, as a backup is. Days of typing, seen at once, would look like a slip."""


SHEET_MEMORY = Memo[SheetMemory]("sheet", SheetMemory())


@dataclass(frozen=True)
class Noticed:
    """One read of the sheet, against what was remembered."""

    changes: Changes
    comparison: Comparison
    before: SheetMemory
    after: SheetMemory

    def by_id(self) -> dict[str, LastSeen]:
        return {row.row_id: row for row in self.comparison.rows}


def watched_in(sheet: Sheet, policy: Policy, lost_columns: Collection[str] = ()) -> Watched:
    """Return what matters in this sheet. A column that has gone is still watched, and reads as blanks."""
    read = {*map(plain_header, policy.rendered_headers)}
    named, others = [], [key for key in lost_columns if key.startswith(OWN_COLUMN)]
    reads_all = any(made_from.headers is None for made_from in policy.renderers)
    for header, key in own_columns(sheet).items():
        if not read.isdisjoint(map(plain_header, (header, key.removeprefix(OWN_COLUMN)))):
            named.append(key)
        elif reads_all:
            others.append(key)
    return Watched.of(policy, named=named, unnamed=others, captions=list(caption_columns(sheet)))


def notice(
    ledger: Ledger,
    sheet: Sheet,
    policy: Policy,
    new_ids: Mapping[int, str],
    detailed: Sequence[Row],
    *,
    counter_went_back: bool,
    is_live: bool,
) -> Noticed:
    """Compare the sheet with the ledger's memory, and write nothing.

    `new_ids` are about to be written, by place, so a row is remembered under its id from the start. `detailed` are the
    rows whose formulas have been read. The sheet is told here which of its columns were renamed, or hold formulas.
    """
    memory = ledger.memos.get(SHEET_MEMORY)
    sheet.first_names = _first_names(memory.first_names, sheet)
    sheet.formula_columns = _formula_columns(memory, sheet, detailed, policy)
    lost, missing = _gone_from(sheet, memory.columns), _gone_from(sheet, memory.missing_columns)
    watched = watched_in(sheet, policy, [*lost, *missing])
    if memory.first_names:  # A column that has only just been added tells no row from what it was before.
        added = {OWN_COLUMN + name for name in {*sheet.first_names.values()} - {*memory.first_names.values()}}
        marks = replace(watched.marks, cells=[cell for cell in watched.marks.cells if cell not in added])
        watched = replace(watched, marks=marks)
    stray_rows = _count_stray_rows(sheet)

    changes = _changed_rows(ledger, sheet, new_ids, is_live=is_live, is_rebuilt=memory.is_rebuilt)
    changes = replace(
        changes,
        counter_went_back=counter_went_back or (not is_live and bool(changes.rows) and _has_old_claims(ledger, sheet)),
        is_a_file=not is_live,
        spans_many_reads=memory.is_out_of_date,
        lost_a_column=bool(lost),
        still_lacks_a_column=bool(missing),
        has_stray_cells=memory.stray_rows is not None and stray_rows > memory.stray_rows,
    )
    comparison = compare(changes, watched, ledger.db.clock.now() + policy.settle)
    ours = [column.value for column in _OUR_WATCHED_COLUMNS if column in sheet.layout.at]
    after = SheetMemory(
        dict(sheet.first_names),
        sorted(sheet.formula_columns),
        columns=sorted({*ours, *caption_columns(sheet), *set(own_columns(sheet).values()).intersection(watched.cells)}),
        missing_columns=sorted({*missing, *(lost if comparison.is_slip else ())}),
        stray_rows=stray_rows,
        above_header=sheet.unread_above_header,
    )
    return Noticed(changes, comparison, memory, after)


def record(ledger: Ledger, sheet: Sheet, noticed: Noticed) -> None:
    """Store what was noticed, and what is to be told of it, in the caller's transaction."""
    comparison, after = noticed.comparison, noticed.after
    if noticed.changes.rows or noticed.changes.before:
        ledger.memory.record_versions(comparison.replaced)
        ledger.memory.record(comparison.rows)
        ledger.memory.record_departures(comparison.gone, comparison.forgotten)
    if any(past.is_typed_over for past in noticed.changes.before.values()):
        _have_possible_repeats_compared_again(ledger)
    if after.missing_columns and not _has_an_open_question(ledger):
        after = replace(after, missing_columns=[])
    _have_notes_written_anew(ledger, sheet, comparison.stopped)
    if after != noticed.before:
        ledger.memos.put(SHEET_MEMORY, after)

    ended = wording.topics_that_have_ended(comparison.lost, comparison.marked_used, sheet.names)
    if noticed.changes.counter_went_back:
        ledger.outbox.add(Alert(Kind.SHEET_RESTORED, {"reason": ended}))
        # A row on hold is otherwise left alone, and nothing would show that its topic has gone out since.
        ledger.topics.mark_not_shown([row.row_id for row in comparison.rows if row.is_published and row.is_on_hold])
    elif ended:
        ledger.outbox.add(Alert(Kind.TOPICS_ENDED, {"reason": ended}))
    # What stood there from the start is the sheet's title. What arrives later may be topics that a sort took there.
    told = noticed.before.above_header
    if told is not None and (new := [topic for topic in sheet.unread_above_header if topic not in told]):
        ledger.outbox.add(Alert(Kind.ABOVE_HEADER, {"reason": wording.above_header(new, sheet.layout.header_row + 1)}))


def _have_possible_repeats_compared_again(ledger: Ledger) -> None:
    """Forget the checksums of the rows that have words which were typed over another, since that may have ended."""
    in_question = ledger.memory.among(list(ledger.memory.needing_a_note())).values()
    ledger.memory.record([replace(row, checksum=0) for row in in_question if row.may_repeat])


def _have_notes_written_anew(ledger: Ledger, sheet: Sheet, row_ids: Sequence[str]) -> None:
    """Have those of these rows examined that have a note. A row at rest is otherwise left alone, note and all."""
    rows = filter(None, map(sheet.by_id.get, row_ids))
    if noted := [row.id for row in rows if has_our_part(sheet.text(row, Column.NOTE))]:
        ledger.memos.put(NOTED, list(dict.fromkeys([*ledger.memos.get(NOTED), *noted])))


def _has_an_open_question(ledger: Ledger) -> bool:
    noted = sorted(ledger.memory.needing_a_note())[:MOST_QUESTIONS]
    return any(row.is_in_question for row in ledger.memory.among(noted).values())


def note_rebuild(ledger: Ledger, *, was_behind: bool) -> None:
    """Have the next read take a row whose note asks about a slip as still in question."""
    memory = ledger.memos.get(SHEET_MEMORY)
    ledger.memos.put(SHEET_MEMORY, replace(memory, is_rebuilt=True, is_out_of_date=memory.is_out_of_date or was_behind))


def record_edits(ledger: Ledger, sheet: Sheet, noticed: Noticed) -> bool:
    """Have the rows examined that an edit may have left something to do for, and say whether any is new.

    Those are the released rows whose cells were edited or whose link was replaced, and the rows with a tick to clear.
    """
    changes = noticed.changes
    resting = {row.row_id: row for row in changes.rows if row.status in AT_REST and row.claimed}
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
    ids += [row.row_id for row in noticed.comparison.rows if row.has_a_lapsed_tick]
    return keep_examining(ledger, [*ids, *_ids_of_rows_with_a_note(ledger, changes)])


def _ids_of_rows_with_a_note(ledger: Ledger, changes: Changes) -> list[str]:
    """Return the ids of the changed rows whose note may be out of date.

    They were examined, or have taken a question along to another id, or have one from a ledger that was lost.
    """
    examined = set(ledger.memos.get(EDITED)) if changes.rows else ()
    noted = {old.topic for old in changes.before.values() if old.row_id in examined}
    asked_under = {old.topic: old.row_id for old in changes.before.values() if old.needs_a_note}
    return [
        row.row_id
        for row in changes.rows
        if row.topic in noted or row.was_asked_about or asked_under.get(row.topic, row.row_id) != row.row_id
    ]


# The rows


def _changed_rows(
    ledger: Ledger, sheet: Sheet, new_ids: Mapping[int, str], *, is_live: bool, is_rebuilt: bool
) -> Changes:
    """Return the rows whose checksums have changed, with all that is remembered of their ids and their words."""
    changed, gone, without_an_id = _by_checksum(ledger, sheet, new_ids)
    if not (changed or gone):
        return Changes((), {})

    before, claimed = ledger.memory.among([*changed, *gone]), ledger.memory.claimed(list(changed))
    owners = _link_owners(ledger, sheet, {row_id: row for row_id, (row, _) in changed.items()}, claimed)
    asked = _asked_about_in_notes(sheet) if is_rebuilt else ()
    # A file has no write tokens, so there a tick that has lost its topic must show that a row is reused.
    has_a_spare_tick = not is_live and any(before[row_id].cells.get(Column.APPROVED) == YES for row_id in gone)
    reader = CellsToRemember(sheet)
    rows = [
        ChangedRow(
            row_id,
            row.topic,
            reader.of(row),
            sheet.fingerprint(row),
            checksum,
            claimed=claimed.get(row_id),
            link=as_kept(next(iter(links_of(sheet, row)), "")),
            link_owners=owners.get(row_id, ()),
            is_recomputed=sheet.is_recomputed(row),
            is_reused=row_id in before if row.id else has_a_spare_tick or _has_been_written(sheet, row),
            was_asked_about=row.at in asked,
        )
        for row_id, (row, checksum) in changed.items()
    ]
    # A row that is at rest under another's id may get no note, so its topic is named as one that has left.
    awaited = (row for row in without_an_id if not row.id or row.word not in AT_REST)
    words_without_an_id = {words_of(row.topic) for row in awaited} if gone else set()
    namesakes, typed_over = _namesakes(ledger, rows, before), _typed_over(ledger, rows, before)
    return Changes(rows, before, namesakes, words_without_an_id, typed_over)


def _by_checksum(
    ledger: Ledger, sheet: Sheet, new_ids: Mapping[int, str]
) -> tuple[dict[str, tuple[Row, int]], list[str], list[Row]]:
    """Return the changed rows with their checksums, the ids that have gone, and the rows with no id of their own."""
    unseen, changed = ledger.memory.checksums(), {}
    originals, without_an_id = _originals(ledger, sheet), []
    for row, checksum in _checksums(sheet):
        row_id = row.id or new_ids.get(row.at, "")
        if not 0 < len(row_id) <= MAX_ROW_ID or originals.get(row_id, row) is not row:
            without_an_id.append(row)
        elif unseen.pop(row_id, None) != checksum:
            changed[row_id] = row, checksum
    return changed, [row_id for row_id in unseen if row_id not in sheet.repeats], without_an_id


def _has_been_written(sheet: Sheet, row: Row) -> bool:
    return bool(sheet.text(row, Column.WRITE_TOKEN)) or has_our_part(sheet.text(row, Column.NOTE))


def _checksums(sheet: Sheet) -> Iterator[tuple[Row, int]]:
    layout = sheet.layout
    left_out = {sheet.own_headers[header] for header in sheet.formula_columns}
    seed = zlib.crc32(ascii([layout.header, sorted(layout.at.items()), sorted(left_out)]).encode())
    for row in sheet.rows:
        cells = [text for at, text in enumerate(row.cells) if at not in left_out] if left_out else row.cells
        yield row, zlib.crc32((row.word + "\x1f".join(cells)).encode(errors="replace"), seed)


def _originals(ledger: Ledger, sheet: Sheet) -> dict[str, Row | None]:
    """Return, for each id that several rows have, the one that the others were copied from, if that is certain."""
    pasts, originals = ledger.memory.among(list(sheet.repeats)), dict[str, Row | None]()
    for row_id, rows in sheet.repeats.items():
        twins = [Twin(row.topic, sheet.fingerprint(row), row.word, sheet.cells.is_approved(row)) for row in rows]
        past = pasts.get(row_id)
        place = original_among(twins, past.topic, past.fingerprint) if past else None
        originals[row_id] = None if place is None else rows[place]
    return originals


def _namesakes(ledger: Ledger, rows: Sequence[ChangedRow], before: Mapping[str, LastSeen]) -> list[LastSeen]:
    """Return what else has these rows' words. A row in which only our own cells have changed needs no search."""

    def is_as_it_was(row: ChangedRow) -> bool:
        past = before.get(row.row_id)
        if past is None or past.is_repeat or past.may_repeat:
            return False
        return past.in_sheet and past.fingerprint == row.fingerprint

    others, versions = ledger.memory.namesakes([row for row in rows if not is_as_it_was(row)])
    # What has left the sheet may come back under any id, its own included.
    return [*(other for other in others if other.row_id not in before or not other.in_sheet), *versions]


def _typed_over(ledger: Ledger, rows: Sequence[ChangedRow], before: Mapping[str, LastSeen]) -> list[LastSeen]:
    """Return the topics that are out and have been typed over, if one of these rows could be a repeat of any."""
    has_new_words = any(row.row_id not in before or row.words != before[row.row_id].seen_words for row in rows)
    has_a_possible_repeat = any(past.may_repeat for past in before.values())
    return ledger.memory.typed_over() if has_new_words or has_a_possible_repeat else []


def _link_owners(
    ledger: Ledger, sheet: Sheet, changed: Mapping[str, Row], claimed: Mapping[str, Claimed | None]
) -> dict[str, set[str]]:
    """Return, by row id, the words of the topics that are known to be out under the links in that row's `url`."""
    links = {row_id: found for row_id, row in changed.items() if (found := links_of(sheet, row))}
    if not links:
        return {}
    owners = _posted_under(ledger, {link for found in links.values() for link in found})
    unclaimed = {link for row_id, found in links.items() if row_id not in claimed for link in found}
    owners |= ledger.memory.linked_as(list(unclaimed - owners.keys()))
    owners |= _marked_used_under(ledger, {link for found in links.values() for link in found} - owners.keys())
    return {row_id: {owner for link in found for owner in owners.get(link, ())} for row_id, found in links.items()}


def _posted_under(ledger: Ledger, links: Collection[str]) -> dict[str, set[str]]:
    """Find our own releases. However a link is spelled, the platform's id is one of its last few words."""
    ids_in = {link: re.findall(r"[\w-]{6,}", link)[-8:] for link in links}
    posted = ledger.memory.posted_as(list({word for words in ids_in.values() for word in words}))
    return {link: posted[word] for link, words in ids_in.items() for word in words if word in posted}


def _marked_used_under(ledger: Ledger, links: Collection[str]) -> dict[str, set[str]]:
    """Find the used rows. In an archive several topics may share one video, and then the link is none of theirs."""
    kept = {as_kept(link): link for link in links}
    return {kept[link]: owners for link, owners in ledger.memory.out_under(list(kept)).items() if len(owners) == 1}


def _asked_about_in_notes(sheet: Sheet) -> set[int]:
    """Return the places of the rows that were in question. With more than get a note, any waiting row may have been."""
    asked = {row.at for row in sheet.rows if rests_on_memory(sheet.text(row, Column.NOTE))}
    if len(asked) >= MOST_QUESTIONS:
        asked.update(row.at for row in sheet.rows if row.word is Status.UNUSED)
    return asked


def _has_old_claims(ledger: Ledger, sheet: Sheet) -> bool:
    """Say whether a row says claimed again after we wrote used. An old copy of a file brings no counter with it."""
    topics = ledger.topics.among([row.id for row in sheet.rows if row.word is Status.CLAIMED])
    return any(topic.state is TopicState.DONE and topic.shown_in_sheet for topic in topics)


def _count_stray_rows(sheet: Sheet) -> int:
    """Count the rows under the header that have an id, a status or a watched cell, and no topic."""
    at, first = sheet.layout.at, sheet.layout.header_row + 1
    places = [at[column] for column in (Column.ROW_ID, Column.STATUS, *_OUR_WATCHED_COLUMNS) if column in at]
    topic_at = at[Column.TOPIC]
    without_a_topic = (cells for cells in sheet.grid[first:] if len(cells) <= topic_at or not cells[topic_at])
    return sum(any(cell_at(cells, place) not in ("", "FALSE") for place in places) for cells in without_a_topic)


# The columns


def _gone_from(sheet: Sheet, columns: Sequence[str]) -> list[str]:
    """Return those that the sheet no longer has. One of the editors' that has become one of ours is still there."""
    present = {*sheet.layout.at, *(OWN_COLUMN + name for name in sheet.first_names.values())}
    return [column for column in columns if column not in present]


def _formula_columns(memory: SheetMemory, sheet: Sheet, rows: Sequence[Row], policy: Policy) -> frozenset[str]:
    """Return the editors' columns that hold only formulas. They change by themselves, so they don't identify a row."""
    computed, typed = set(memory.formula_columns), set[str]()
    if any(map(sheet.formulas, rows)) or computed:
        for row in (row for row in rows if sheet.has_details(row, Column.ROW_ID)):
            computed |= sheet.formulas(row)
            typed |= {header for header, text in sheet.own_cells(row).items() if text}
    named = {*map(plain_header, policy.rendered_headers)}
    only_computed = computed.intersection(sheet.own_headers) - typed
    return frozenset(header for header in only_computed if plain_header(header) not in named)


def _first_names(before: Mapping[str, str], sheet: Sheet) -> dict[str, str]:
    """A renamed header must not make every row a new one. As many gone as have come are taken for renamed."""
    headers = sheet.their_headers
    gone, come = [first for old, first in before.items() if old not in headers], [h for h in headers if h not in before]
    known = {**before, **dict(zip(come, gone, strict=True))} if len(come) == len(gone) else before
    return {header: known.get(header, header) for header in headers}
