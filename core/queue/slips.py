"""The rule for slips in the sheet: what keeps a topic back belongs to the topic, and only typing lifts it.

A read has met a slip if something got looser or was stopped, and the sheet also shows one of four signs of a
mechanical change. With no slip, every change is typing and counts. After a slip none does: each changed row waits
until it is put back or confirmed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from core.model.columns import AT_REST, Column, Status
from core.model.lanes import AUDIENCES
from core.model.memory import (
    DUE,
    FORMULA,
    HOLD_UNDER_UPDATE,
    NO,
    ON_PURPOSE,
    UNKNOWN_PAST,
    YES,
    Cells,
    LastSeen,
    as_kept,
)
from core.model.states import OPEN_TOPICS, TopicState
from core.queue.changed_rows import DECLARATIONS, ChangedRow, Changes, Watched, find_pasts, find_repeats
from core.queue.typos import respellings

_WAITING = ("", Status.UNUSED)
_GOING = (*_WAITING, Status.CLAIMED, Status.FAILED)
_WIDTHS = {audience: width for width, audience in enumerate(AUDIENCES, start=1)}
_DECLARED = {YES: 2, "": 1, NO: 0}


class Edit(NamedTuple):
    """A cell that a person has changed."""

    cell: str
    seen: str
    meant: str
    """This differs from what was last seen only while the cell is in question."""
    new: str


@dataclass(frozen=True, slots=True)
class _Step:
    """One topic, from the last read to this one. A new topic's past is the row itself, outside the sheet."""

    past: LastSeen
    row: ChangedRow
    edits: Sequence[Edit]
    is_repeat: bool
    is_restored: bool = False
    """Whether the row is from an older version of the sheet, whose commands have been carried out long ago."""
    has_anothers_word: bool = False
    """Whether its redo, keep or update was typed for another topic, and has been moved here."""

    @property
    def is_on_purpose(self) -> bool:
        is_just_typed = self.row.status is not self.past.status and not (self.is_restored or self.has_anothers_word)
        return self.row.status in ON_PURPOSE and is_just_typed

    @property
    def is_next_topic(self) -> bool:
        """Say whether the row of a topic that is out has been given other words and set to go, by typing."""
        past, row = self.past, self.row
        has_other_words = past.has_gone_out and row.words != past.words
        is_still_in_question = past.is_in_question and row.words == past.seen_words
        is_set_to_go = row.status not in (*AT_REST, Status.KEEP, Status.UPDATE)
        return has_other_words and is_set_to_go and not (is_still_in_question or self.is_restored)

    @property
    def has_just_got_its_words(self) -> bool:
        """Say whether the row is new or reworded. The own row of a topic that is out is neither."""
        if self.past.has_gone_out:
            return self.row.row_id != self.past.row_id and not self.row.is_reused
        return not self.past.in_sheet or self.row.words != self.past.seen_words


class Comparison(NamedTuple):
    """What to remember of a read, and what to tell."""

    is_slip: bool
    rows: Sequence[LastSeen]
    """What is now remembered of each changed row."""
    replaced: Sequence[LastSeen]
    """The versions that those take the place of, where a row could bring one back."""
    gone: Sequence[str]
    """The ids that have left the sheet."""
    forgotten: Sequence[str]
    """The ids whose topics are now remembered under another."""
    lost: Sequence[str]
    """The topics that were still to go out, and have left the sheet."""
    marked_used: Sequence[str]
    """The topics that were still to go out, and that a person has marked used."""


def compare(changes: Changes, watched: Watched, settles_at: datetime) -> Comparison:
    """Compare the changed rows with what is remembered of their topics."""
    pasts = find_pasts(changes, watched)
    repeats = find_repeats(changes, pasts, watched)
    steps = [_step(row, pasts.get(row.row_id), row.row_id in repeats, watched) for row in changes.rows]
    if changes.counter_went_back:
        steps = [replace(step, is_restored=True) for step in steps]

    with_words_moved = _with_words_moved(steps)
    is_slip = _is_slip(with_words_moved, changes, watched)
    if is_slip:
        steps = with_words_moved
    unknown = dict.fromkeys(_rows_of_unknown_past(steps, pasts, changes, is_slip=is_slip), YES)
    if not watched.allow_repeats:
        unknown |= _topics_repeated_in_other_words(steps, changes)
    rows = [_remember(step, watched, settles_at, unknown.get(step.row.row_id, ""), is_slip=is_slip) for step in steps]
    if changes.spans_many_reads:
        rows = list(map(_without_an_approval_of_its_take, rows))
    return _account_for_the_rest(is_slip, steps, rows, changes, watched)


def _with_words_moved(steps: Sequence[_Step]) -> list[_Step]:
    """Suppose that each redo, keep or update that has just left one topic and come to another was moved there."""
    have_left = {step.past.status for step in steps if step.row.status is not step.past.status}
    return [replace(step, has_anothers_word=step.is_on_purpose and step.row.status in have_left) for step in steps]


def _is_slip(steps: Sequence[_Step], changes: Changes, watched: Watched) -> bool:
    steps = [step for step in steps if not (step.is_on_purpose or step.is_next_topic)]
    loosened = [(step, edit) for step in steps for edit in step.edits if _is_looser(edit, step, watched)]
    is_at_stake = bool(loosened) or any(map(_was_stopped, steps))
    if changes.spans_many_reads or not is_at_stake:
        return False
    return (
        _was_emptied(steps, changes)
        or _has_moved(loosened, steps)
        or _has_parted(steps, changes)
        or _was_set_back(steps, changes)
    )


def _rows_of_unknown_past(
    steps: Sequence[_Step], pasts: Mapping[str, LastSeen], changes: Changes, *, is_slip: bool
) -> set[str]:
    """Return the ids of the rows that may be a slip's work. Nothing is known of what they were meant to say."""
    if changes.counter_went_back or changes.still_lacks_a_column or (is_slip and changes.lost_a_column):
        return {step.row.row_id for step in steps if not step.past.in_sheet}
    new = [step.row for step in steps if step.row.row_id not in pasts and not step.is_repeat]
    known_words = _ids_by_words(changes) if is_slip else {}
    vanished = _vanished_topics(changes, pasts)
    displaced = _displaced_values(vanished)
    respelled = _respelled_in_a_file(new, vanished) if changes.is_a_file else set()
    made_by_a_slip = {
        row.row_id
        for row in new
        if row.words in known_words or row.words in respelled or as_kept(row.topic) in displaced
    }
    words_here = {row.words for row in changes.rows}
    return made_by_a_slip | {step.row.row_id for step in steps if _has_left_its_video(step, words_here)}


def _has_left_its_video(step: _Step, words_here: Collection[str]) -> bool:
    """Say whether a row that was reworded after its claim now has another id, which was all that tied it to its video.

    To clear the id is to say that it is a new topic. An id that is written over it says nothing.
    """
    past, row = step.past, step.row
    if past.claimed is None or not past.in_sheet:
        return False
    is_reworded = past.claimed.is_taken and not past.is_taken and past.claimed.words not in words_here
    return is_reworded and row.row_id != past.row_id and Column.ROW_ID in row.cells


def _topics_repeated_in_other_words(steps: Sequence[_Step], changes: Changes) -> dict[str, str]:
    """Return, by row id, the topic that a row may repeat: it has just got the words that were typed over that one.

    They may have mended a typo, unless the old words are back by now, or our cells are cleared in that very row.
    """
    changed = {row.row_id for row in changes.rows}
    typed_over = {past.seen_words: past.name for past in changes.typed_over if past.row_id not in changed}
    for step in steps:
        if step.past.has_gone_out and step.row.words != step.past.words and step.row.status in AT_REST:
            typed_over[step.row.words] = step.past.name
    known_words = _ids_by_words(changes)
    rows = (step.row for step in steps if step.has_just_got_its_words and step.row.words not in known_words)
    return {row.row_id: typed_over[row.words] for row in rows if row.words and row.words in typed_over}


def confirmed(past: LastSeen, watched: Watched) -> LastSeen:
    """Return what is remembered of a row in question, once a person has said that it is right as it reads."""
    is_out = past.status is Status.USED and not past.has_borrowed_link
    # With no checksum the row is read again, which brings the moment of its time up to date.
    now = replace(past, meant={}, meant_topic="", is_out=is_out, checksum=0)
    return _with_approval(now, past, watched, typed=past.meant)


# What has changed


def _step(row: ChangedRow, past: LastSeen | None, is_repeat: bool, watched: Watched) -> _Step:
    if past is None:
        cells = {cell: value for cell, value in row.cells.items() if cell not in (Column.STATUS, Column.ROW_ID)}
        has_old_tick = row.is_reused and cells.get(Column.APPROVED) == YES
        new = LastSeen(row.row_id, row.topic, cells, "", in_sheet=False, approval_lapsed=has_old_tick)
        return _Step(new, row, (), is_repeat)
    if past.is_partial:
        kept = {cell: value for cell, value in row.cells.items() if cell not in (Column.STATUS, Column.ROW_ID)}
        past = replace(past, cells={**kept, **past.cells})
    is_shown_as_used = past.is_published and past.claimed is not None and past.claimed.is_shown
    if is_shown_as_used and past.cells.get(Column.STATUS, "") in _GOING:  # We wrote that after the last read.
        past = replace(past, cells={**past.cells, Column.STATUS: Status.USED})
    return _Step(past, row, list(_edits(past, row, watched)), is_repeat)


def _edits(past: LastSeen, row: ChangedRow, watched: Watched) -> Iterator[Edit]:
    """Yield the changes to the watched cells, less our own writes and whatever has been put back."""
    meant = past.meant_cells
    if past.has_borrowed_link and Column.URL not in past.meant:  # Another topic's link was never this row's cell.
        meant[Column.URL] = ""
    for cell in watched.cells:
        seen, new = past.cells.get(cell, ""), row.cells.get(cell, "")
        if new != seen and FORMULA not in (seen, new):
            edit = Edit(cell, seen, meant.get(cell, ""), new)
            if new != edit.meant and not _is_our_write(edit, past):
                yield edit


def _is_our_write(edit: Edit, past: LastSeen) -> bool:
    """Say whether the ledger accounts for a change. It does so whether our write came at once, late or twice."""
    claimed = past.claimed
    is_open = claimed is not None and claimed.state in OPEN_TOPICS
    if edit.cell == Column.URL:
        return bool(edit.new) and past.is_taken
    if edit.cell != Column.STATUS:
        return False
    if edit.new == Status.HOLD:
        return HOLD_UNDER_UPDATE in past.cells
    if edit.new == Status.USED:
        return past.has_gone_out or (Column.URL in past.cells and not is_open)
    if edit.seen in ON_PURPOSE:
        return True
    if claimed is None or edit.seen not in _GOING:
        return False
    is_claim_undone = is_open and claimed.is_shown and edit.seen == Status.CLAIMED and edit.new in _WAITING
    return not is_claim_undone


def _differs(cell: str, meant: str, new: str, past: LastSeen) -> bool:
    """Say whether a cell is not as it was meant. The words for a row that is going somewhere all mean the same."""
    if cell != Column.STATUS or meant in AT_REST or new in AT_REST:
        return meant != new
    is_anothers_claim = meant == Status.CLAIMED and past.claimed is None
    return is_anothers_claim and new in _WAITING


# What is at stake


def _is_looser(edit: Edit, step: _Step, watched: Watched) -> bool:
    """Say whether the edit lets a topic go out sooner, more widely, again, or as something else."""
    cell, _, old, new = edit
    past = step.past
    if past.has_gone_out:
        return _is_looser_once_out(edit, past, watched)
    match cell:
        case Column.STATUS:
            return new not in AT_REST and _differs(cell, old, new, past)
        case Column.URL:
            return not new and not past.is_taken
        case Column.APPROVED:
            return old == NO
        case Column.PRIVACY:
            return _is_wider(old, new, watched)
        case Column.PUBLISH_AT:
            was_due, is_due = past.cells.get(DUE), step.row.cells.get(DUE)
            return bool(old) and not (was_due and is_due and is_due >= was_due)
        case Column.LANES:
            return not watched.marks.lanes_of(new) <= watched.marks.lanes_of(old)
        case Column.SERIES:
            return bool(old)
        case _ if cell in DECLARATIONS:
            return _DECLARED.get(new, 1) < _DECLARED.get(old, 1)
    return True


def _is_looser_once_out(edit: Edit, past: LastSeen, watched: Watched) -> bool:
    """Say whether the edit lets a topic go out again, or would let the next `update` show it more widely."""
    if edit.cell == Column.PRIVACY:
        return past.is_published and _is_wider(edit.meant, edit.new, watched)
    return edit.cell == Column.TOPIC or (edit.cell == Column.STATUS and edit.new not in AT_REST)


def _is_wider(old: str, new: str, watched: Watched) -> bool:
    blanks = watched.default_privacies
    return any(_WIDTHS.get(new or blank, 0) > _WIDTHS.get(old or blank, 0) for blank in blanks)


def _was_stopped(step: _Step) -> bool:
    """Say whether a waiting topic has been marked used or put on hold, as any stray text in its status does."""
    return not step.past.has_gone_out and any(edit.cell == Column.STATUS and edit.new in AT_REST for edit in step.edits)


# The four signs of a mechanical change


def _was_emptied(steps: Sequence[_Step], changes: Changes) -> bool:
    """Say whether two cells were emptied, or a column went."""
    emptied = sum(not edit.new for step in steps for edit in step.edits)
    return emptied >= 2 or changes.lost_a_column or changes.still_lacks_a_column


def _has_moved(loosened: Sequence[tuple[_Step, Edit]], steps: Sequence[_Step]) -> bool:
    """Say whether a looser value has left another row, or a value that was cleared has gone to another."""
    left, arrived = defaultdict[tuple[str, str], int](int), defaultdict[tuple[str, str], int](int)
    for edit in (edit for step in steps for edit in step.edits):
        left[edit.cell, edit.seen] += 1
        arrived[edit.cell, edit.new] += 1

    def has_moved(step: _Step, edit: Edit) -> bool:
        # That a redo has left a row shows nothing, since we take it away ourselves.
        was_cleared = not edit.new or (edit.cell == Column.STATUS and step.has_anothers_word)
        return bool(arrived[edit.cell, edit.seen] if was_cleared else left[edit.cell, edit.new])

    return any(has_moved(step, edit) for step, edit in loosened)


def _has_parted(steps: Sequence[_Step], changes: Changes) -> bool:
    """Say whether a topic has left its id, or a repeat or a row without a topic has appeared."""
    known_words = _ids_by_words(changes)

    def has_parted(step: _Step) -> bool:
        past, row = step.past, step.row
        has_left_its_id = Column.ROW_ID in past.cells and past.row_id != row.row_id
        is_reworded = row.words not in (past.words, past.seen_words)
        has_anothers_words = is_reworded and any(other != row.row_id for other in known_words.get(row.words, ()))
        has_lost_its_words = bool(past.seen_words) and not row.words
        return has_left_its_id or has_anothers_words or has_lost_its_words or (step.is_repeat and not past.is_repeat)

    return changes.has_stray_cells or any(map(has_parted, steps))


def _was_set_back(steps: Sequence[_Step], changes: Changes) -> bool:
    """Say whether `used`, our `claimed`, a link or the counter was set back, or `claimed` was copied."""

    def is_set_back(edit: Edit, step: _Step) -> bool:
        past = step.past
        if edit.cell == Column.URL:
            return past.has_gone_out and not edit.new
        if edit.cell != Column.STATUS:
            return False
        if past.has_gone_out:
            return edit.new in _GOING
        if edit.new == Status.CLAIMED:
            return step.row.claimed is None
        return edit.seen == Status.CLAIMED and edit.new in _WAITING and past.claimed is not None

    return changes.counter_went_back or any(is_set_back(edit, step) for step in steps for edit in step.edits)


def _ids_by_words(changes: Changes) -> dict[str, set[str]]:
    """Return the ids under which each topic has been seen."""
    ids = defaultdict(set)
    for past in (*changes.before.values(), *changes.namesakes):
        ids[past.words].add(past.row_id)
    return ids


def _vanished_topics(changes: Changes, pasts: Mapping[str, LastSeen]) -> list[LastSeen]:
    """Return the topics that were in the sheet at the last read, and that no row is now."""
    followed = {past.row_id for past in pasts.values()}
    return [past for row_id, past in changes.before.items() if past.in_sheet and row_id not in followed]


def _displaced_values(vanished: Sequence[LastSeen]) -> set[str]:
    """Return the cells of those topics. After a shift sideways, one of them poses as a topic."""
    return {value for past in vanished for cell, value in past.cells.items() if cell != Column.TOPIC}


def _respelled_in_a_file(new: Sequence[ChangedRow], vanished: Sequence[LastSeen]) -> set[str]:
    """Return the new words that may be a sent topic's. A file that was kept open is saved without its newest ids."""
    sent = (past.words for past in vanished if past.is_taken or past.has_gone_out)
    return respellings((row.words for row in new), sent)


# What is remembered


def _remember(step: _Step, watched: Watched, settles_at: datetime, unknown_past: str, *, is_slip: bool) -> LastSeen:
    past, row = step.past, step.row
    is_still_out = _is_still_out(step, is_slip=is_slip)
    if is_still_out:
        meant = _still_meant_once_out(step, watched, is_slip=is_slip)
    else:
        meant = _still_meant(step, watched, unknown_past, is_slip=is_slip)

    is_kept_as_used = row.status is Status.KEEP and past.status is Status.USED and past.has_borrowed_link
    has_borrowed_link = not (is_still_out or is_kept_as_used) and _has_borrowed_link(step)
    is_marked_used = row.status is Status.USED and Column.STATUS not in meant and not has_borrowed_link
    now = replace(
        past,
        row_id=row.row_id,
        topic=row.topic,
        cells=_with_due(_with_hold(row, past), past, is_in_question=Column.PUBLISH_AT in meant),
        fingerprint=row.fingerprint,
        claimed=row.claimed,
        is_partial=False,
        checksum=row.checksum,
        settles_at=_settled_since(step) or settles_at,
        in_sheet=True,
        meant=meant,
        meant_topic=past.name if Column.TOPIC in meant else "",
        is_out=is_still_out or is_marked_used or is_kept_as_used,
        is_repeat=step.is_repeat,
        link=row.link,
        has_borrowed_link=has_borrowed_link,
    )
    typed = {*past.meant, *(edit.cell for edit in step.edits)} - meant.keys()
    return _with_approval(now, past, watched, typed)


def _settled_since(step: _Step) -> datetime | None:
    """Return when the row could first be claimed, if nobody has typed in it since that was worked out."""
    past, row = step.past, step.row
    stands = past.fingerprint == row.fingerprint or (row.is_recomputed and past.in_sheet and past.topic == row.topic)
    return past.settles_at if stands else None


def _still_meant(step: _Step, watched: Watched, unknown_past: str, *, is_slip: bool) -> dict[str, str]:
    """Return what was meant, of the cells that a slip has changed and that nobody has typed in or put back since."""
    past, row = step.past, step.row
    if step.is_on_purpose and row.status is not Status.REDO:
        # Whoever keeps a video or mends its title has not said that it is to be shown more widely.
        is_retyped = any(edit.cell == Column.PRIVACY for edit in step.edits)
        return {} if is_retyped else _if_privacy_is_wider(past.meant, row, watched)
    if step.is_on_purpose:
        return {}
    if step.is_next_topic and not is_slip:
        return {UNKNOWN_PAST: unknown_past} if unknown_past else {}
    meant = dict(past.meant)
    for edit in step.edits:
        if is_slip:
            meant[edit.cell] = edit.meant
        else:
            meant.pop(edit.cell, None)
    if is_slip and _lifts_a_hold_in_question(step):
        # A hold that is itself in question may have been typed on purpose, so a second slip must not lift it.
        meant[Column.STATUS] = Status.HOLD
    if unknown_past:
        meant[UNKNOWN_PAST] = unknown_past
    elif row.was_asked_about and not (meant or step.is_repeat):
        meant[UNKNOWN_PAST] = YES
    return {cell: old for cell, old in meant.items() if _differs(cell, old, row.cells.get(cell, ""), past)}


def _lifts_a_hold_in_question(step: _Step) -> bool:
    is_in_question = step.past.status is Status.HOLD and step.past.meant.get(Column.STATUS) in _GOING
    return is_in_question and step.row.status not in AT_REST


def _still_meant_once_out(step: _Step, watched: Watched, *, is_slip: bool) -> dict[str, str]:
    """Return what was meant of a topic that stays out. Only `keep` lets it have other words.

    Of its other cells, two can still do harm: a wider privacy, and a command that has come back with an old version.
    """
    past, row = step.past, step.row
    if row.words != past.words and row.status is not Status.KEEP:
        return {Column.TOPIC: past.words}
    changed, meant = _still_meant(step, watched, "", is_slip=is_slip), dict[str, str]()
    if Column.STATUS in changed and row.status in ON_PURPOSE:
        meant[Column.STATUS] = changed[Column.STATUS]
    return meant | _if_privacy_is_wider(changed, row, watched) if past.is_published else meant


def _if_privacy_is_wider(meant: Cells, row: ChangedRow, watched: Watched) -> dict[str, str]:
    """Return the privacy that was meant, if the row now has a wider one."""
    privacy = meant.get(Column.PRIVACY)
    if privacy is None or not _is_wider(privacy, row.cells.get(Column.PRIVACY, ""), watched):
        return {}
    return {Column.PRIVACY: privacy}


def _is_still_out(step: _Step, *, is_slip: bool) -> bool:
    past, status = step.past, step.row.status
    if not past.has_gone_out or (step.is_on_purpose and status is Status.REDO):
        return False
    if step.is_on_purpose and status is Status.KEEP:
        # A render that was marked used before it went out is released by `keep`.
        return past.is_typed_over or past.claimed is None or past.claimed.state is not TopicState.CLOSED
    return is_slip or not step.is_next_topic


def _has_borrowed_link(step: _Step) -> bool:
    past, row = step.past, step.row
    if row.link and (past.link, past.words) == (row.link, row.words):
        return past.has_borrowed_link
    return bool(row.link_owners) and row.words not in row.link_owners


def _with_hold(row: ChangedRow, past: LastSeen) -> Cells:
    """Return the row's cells, and keep in mind a hold that `update` has been typed over."""
    return {**row.cells, HOLD_UNDER_UPDATE: YES} if row.status is Status.UPDATE and past.is_on_hold else row.cells


def _with_due(cells: Cells, past: LastSeen, *, is_in_question: bool) -> Cells:
    """Keep the moment that was last meant. A date cell can be read only while its row is near the front."""
    is_unread = DUE not in cells and cells.get(Column.PUBLISH_AT) == past.cells.get(Column.PUBLISH_AT)
    if DUE in past.cells and (is_in_question or is_unread):
        return {**cells, DUE: past.cells[DUE]}
    return cells


def _with_approval(now: LastSeen, past: LastSeen, watched: Watched, typed: Collection[str]) -> LastSeen:
    """Let an approval lapse if what it was for has changed. A tick that has just been typed is for the row as it is."""
    before, after = past.meant_cells, {**now.cells, **now.meant}
    pairs = ((before.get(cell), after.get(cell)) for cell in watched.approved)
    is_revised = any((old or "") != (new or "") and FORMULA not in (old, new) for old, new in pairs)
    tick = after.get(Column.APPROVED)
    is_ticked_anew = tick == YES and Column.APPROVED in typed and before.get(Column.APPROVED) != YES
    has_lapsed = (past.approval_lapsed or (is_revised and tick != NO)) and not is_ticked_anew
    is_for_the_last_take = now.status is Status.REDO and now.cells.get(Column.APPROVED) == YES
    return replace(now, approval_lapsed=has_lapsed or is_for_the_last_take, revision=past.revision + is_revised)


def _without_an_approval_of_its_take(row: LastSeen) -> LastSeen:
    """Have a rendered topic approved again. Since this ledger was backed up, it may have had another take."""
    is_rendered = row.claimed is not None and row.claimed.state is TopicState.RENDERED
    return replace(row, approval_lapsed=True) if is_rendered else row


def _account_for_the_rest(
    is_slip: bool, steps: Sequence[_Step], rows: Sequence[LastSeen], changes: Changes, watched: Watched
) -> Comparison:
    """Work out what has become of all that was remembered under the ids that have changed or gone."""
    now = {row.row_id: row for row in rows}
    followed = {(step.past.row_id, step.past.words) for step in steps if step.past.fingerprint}
    replaced, gone, forgotten, lost = [], [], [], []
    for row_id, past in changes.before.items():
        is_followed = (row_id, past.words) in followed
        if row_id in now:
            if _could_come_back(past, now[row_id], watched, is_followed=is_followed):
                replaced.append(past)
        elif is_followed and not past.is_taken:
            forgotten.append(row_id)
        else:
            gone.append(row_id)
        has_left = past.in_sheet and not is_followed and past.words not in changes.words_without_an_id
        if has_left and _is_missed(past, is_slip=is_slip):
            lost.append(past.name)
    marked_used = [row.name for step, row in zip(steps, rows, strict=True) if _is_ended_by_a_person(step, row)]
    if changes.spans_many_reads:  # Another ledger may have published these topics, and has named any that it did not.
        lost, marked_used = [], []
    return Comparison(is_slip, rows, replaced, gone, forgotten, lost, marked_used)


def _is_missed(past: LastSeen, *, is_slip: bool) -> bool:
    """Say whether to tell that a topic has left the sheet. Deleting a row on hold is how an idea is turned down."""
    is_turned_down = past.is_on_hold and not is_slip
    return Column.ROW_ID in past.cells and bool(past.words) and not past.has_gone_out and not is_turned_down


def _could_come_back(past: LastSeen, now: LastSeen, watched: Watched, *, is_followed: bool) -> bool:
    """Say whether to keep a version: it has been written over, or it is an earlier wording of what has been taken."""
    if not is_followed:
        return True
    has_other_marks = not past.is_partial and watched.marks.of(past.meant_cells) != watched.marks.of(now.meant_cells)
    return (past.is_taken or past.has_gone_out) and (past.words != now.words or has_other_marks)


def _is_ended_by_a_person(step: _Step, now: LastSeen) -> bool:
    has_typed_used = any(edit.cell == Column.STATUS and edit.new == Status.USED for edit in step.edits)
    gave_its_link = bool(now.link) and now.link != step.past.link and not step.past.is_taken
    return has_typed_used and now.is_out and not step.past.has_gone_out and not gave_its_link
