"""One read of the sheet against the last: what to remember of it, which rows to ask about, and what to tell."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from core.model.columns import AT_REST, Column, Status
from core.model.memory import YES, LastSeen, as_kept
from core.queue.changed_rows import ChangedRow, Changes, Watched, find_pasts, find_repeats
from core.queue.edits import Step, step_of, with_words_moved
from core.queue.last_meant import remember, without_an_approval_of_its_take
from core.queue.slips import has_met_a_slip
from core.queue.typos import respellings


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
    stopped: Sequence[str]
    """The ids of the rows that are used or on hold, and whose status or link a person has just changed."""


def compare(changes: Changes, watched: Watched, settles_at: datetime) -> Comparison:
    """Compare the changed rows with what is remembered of their topics."""
    pasts = find_pasts(changes, watched)
    repeats = find_repeats(changes, pasts, watched)
    steps = [step_of(row, pasts.get(row.row_id), row.row_id in repeats, watched) for row in changes.rows]
    if changes.counter_went_back:
        steps = [replace(step, is_restored=True) for step in steps]

    # A redo counts as typed, unless it is as part of a slip that it came here from another row.
    supposed = with_words_moved(steps)
    is_slip = has_met_a_slip(supposed, changes, watched)
    if is_slip:
        steps = supposed
    unknown = {} if watched.allow_repeats else _topics_repeated_in_other_words(steps, changes)
    unknown |= dict.fromkeys(_rows_of_unknown_past(steps, pasts, changes, is_slip=is_slip), YES)
    rows = [remember(step, watched, settles_at, unknown.get(step.row.row_id, ""), is_slip=is_slip) for step in steps]
    if changes.spans_many_reads:
        rows = list(map(without_an_approval_of_its_take, rows))
    return _account_for_the_rest(is_slip, steps, rows, changes, watched)


# Rows whose past is unknown


def _rows_of_unknown_past(
    steps: Sequence[Step], pasts: Mapping[str, LastSeen], changes: Changes, *, is_slip: bool
) -> set[str]:
    """Return the ids of the rows that may be a slip's work. Nothing is known of what they were meant to say."""
    if changes.counter_went_back or changes.still_lacks_a_column or (is_slip and changes.lost_a_column):
        return {step.row.row_id for step in steps if not step.past.in_sheet}
    new = [step.row for step in steps if step.row.row_id not in pasts and not step.is_repeat]
    known_words = changes.ids_by_words if is_slip else {}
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


def _has_left_its_video(step: Step, words_here: Collection[str]) -> bool:
    """Say whether a row that was reworded after its claim now has another id, which was all that tied it to its video.

    To clear the id is to say that it is a new topic. An id that is written over it says nothing.
    """
    past, row = step.past, step.row
    if past.claimed is None or not past.in_sheet:
        return False
    is_reworded = past.claimed.is_taken and not past.is_taken and past.claimed.words not in words_here
    return is_reworded and row.row_id != past.row_id and Column.ROW_ID in row.cells


def _topics_repeated_in_other_words(steps: Sequence[Step], changes: Changes) -> dict[str, str]:
    """Return, by row id, the topic that a row may repeat: it has been given the words that were typed over that one.

    They may have mended a typo, unless the old words are back by now, or our cells are cleared in that very row.
    """
    changed = {row.row_id for row in changes.rows}
    typed_over = {past.seen_words: past.name for past in changes.typed_over if past.row_id not in changed}
    for step in steps:
        if step.past.has_gone_out and step.row.words != step.past.words and step.row.status in AT_REST:
            typed_over[step.row.words] = step.past.name
    changed_with = Counter(row.words for row in changes.rows)

    def repeated_by(step: Step) -> str:
        past, words = step.past, step.row.words
        if past.may_repeat and words == past.seen_words:
            # The other row may since have been kept under these words, or set to go under them.
            has_a_namesake = changed_with[words] > 1 or bool(changes.ids_by_words.get(words, set()) - {past.row_id})
            return typed_over.get(words) or (past.may_repeat if has_a_namesake else "")
        is_new_here = step.has_just_got_its_words and words not in changes.ids_by_words
        return typed_over.get(words, "") if words and is_new_here else ""

    return {step.row.row_id: topic for step in steps if (topic := repeated_by(step))}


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


# Topics that have moved or left


def _account_for_the_rest(
    is_slip: bool, steps: Sequence[Step], rows: Sequence[LastSeen], changes: Changes, watched: Watched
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
        elif is_followed and not (past.is_taken or past.is_typed_over):
            forgotten.append(row_id)
        else:
            gone.append(row_id)
        has_left = past.in_sheet and not is_followed and past.words not in changes.words_without_an_id
        if has_left and _is_missed(past, is_slip=is_slip):
            lost.append(past.name)
    marked_used = [row.name for step, row in zip(steps, rows, strict=True) if _is_ended_by_a_person(step, row)]
    if changes.spans_many_reads:  # Another ledger may have published these topics, and has named any that it did not.
        lost, marked_used = [], []
    stopped = [step.row.row_id for step in steps if _is_stopped_for_a_new_reason(step)]
    return Comparison(is_slip, rows, replaced, gone, forgotten, lost, marked_used, stopped)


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


def _is_ended_by_a_person(step: Step, now: LastSeen) -> bool:
    has_typed_used = any(edit.cell == Column.STATUS and edit.new == Status.USED for edit in step.edits)
    gave_its_link = bool(now.link) and now.link != step.past.link and not step.past.is_taken
    return has_typed_used and now.is_out and not step.past.has_gone_out and not gave_its_link


def _is_stopped_for_a_new_reason(step: Step) -> bool:
    """Leave out a row that we have published. What its note says of the video holds whatever its status is."""
    past, row = step.past, step.row
    has_another_status = any(edit.cell == Column.STATUS for edit in step.edits)
    has_another_url = past.cells.get(Column.URL) != row.cells.get(Column.URL)
    return row.status in AT_REST and not past.is_published and (has_another_status or has_another_url)
