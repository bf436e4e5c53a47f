"""The rule for slips in the sheet: what keeps a topic back belongs to the topic, and only typing lifts it.

A read has met a slip if something got looser or was stopped, and the sheet also shows one of four signs of a
mechanical change. With no slip, every change is typing and counts. After a slip none does: each changed row waits
until it is put back or confirmed.
"""

from collections import defaultdict
from collections.abc import Sequence

from core.model.columns import AT_REST, Column, Status
from core.model.memory import DUE, NO, YES, LastSeen
from core.queue.changed_rows import DECLARATIONS, Changes, Watched
from core.queue.edits import GOING_WORDS, WAITING_WORDS, Edit, Step, differs, is_wider

_DECLARED = {YES: 2, "": 1, NO: 0}


def has_met_a_slip(steps: Sequence[Step], changes: Changes, watched: Watched) -> bool:
    """Say whether the changes of one read are a slip, and not typing."""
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


# What is at stake


def _is_looser(edit: Edit, step: Step, watched: Watched) -> bool:
    """Say whether the edit lets a topic go out sooner, more widely, again, or as something else."""
    cell, _, old, new = edit
    past = step.past
    if past.has_gone_out:
        return _is_looser_once_out(edit, past, watched)
    match cell:
        case Column.STATUS:
            return new not in AT_REST and differs(cell, old, new, past)
        case Column.URL:
            return not new and not past.is_taken
        case Column.APPROVED:
            return old == NO
        case Column.PRIVACY:
            return is_wider(old, new, watched)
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
        return past.is_published and is_wider(edit.meant, edit.new, watched)
    return edit.cell == Column.TOPIC or (edit.cell == Column.STATUS and edit.new not in AT_REST)


def _was_stopped(step: Step) -> bool:
    """Say whether a waiting topic has been marked used or put on hold, as any stray text in its status does."""
    return not step.past.has_gone_out and any(edit.cell == Column.STATUS and edit.new in AT_REST for edit in step.edits)


# The four signs of a mechanical change


def _was_emptied(steps: Sequence[Step], changes: Changes) -> bool:
    """Say whether two cells were emptied, or a column went."""
    emptied = sum(not edit.new for step in steps for edit in step.edits)
    return emptied >= 2 or changes.lost_a_column or changes.still_lacks_a_column


def _has_moved(loosened: Sequence[tuple[Step, Edit]], steps: Sequence[Step]) -> bool:
    """Say whether a looser value has left another row, or a value that was cleared has gone to another."""
    left, arrived = defaultdict[tuple[str, str], int](int), defaultdict[tuple[str, str], int](int)
    for edit in (edit for step in steps for edit in step.edits):
        left[edit.cell, edit.seen] += 1
        arrived[edit.cell, edit.new] += 1

    def has_moved(step: Step, edit: Edit) -> bool:
        # That a redo has left a row shows nothing, since we take it away ourselves.
        was_cleared = not edit.new or (edit.cell == Column.STATUS and step.has_anothers_word)
        return bool(arrived[edit.cell, edit.seen] if was_cleared else left[edit.cell, edit.new])

    return any(has_moved(step, edit) for step, edit in loosened)


def _has_parted(steps: Sequence[Step], changes: Changes) -> bool:
    """Say whether a topic has left its id, or a repeat or a row without a topic has appeared."""
    known_words = changes.ids_by_words

    def has_parted(step: Step) -> bool:
        past, row = step.past, step.row
        has_left_its_id = Column.ROW_ID in past.cells and past.row_id != row.row_id
        is_reworded = row.words not in (past.words, past.seen_words)
        has_anothers_words = is_reworded and any(other != row.row_id for other in known_words.get(row.words, ()))
        has_lost_its_words = bool(past.seen_words) and not row.words
        return has_left_its_id or has_anothers_words or has_lost_its_words or (step.is_repeat and not past.is_repeat)

    return changes.has_stray_cells or any(map(has_parted, steps))


def _was_set_back(steps: Sequence[Step], changes: Changes) -> bool:
    """Say whether `used`, our `claimed`, a link or the counter was set back, or `claimed` was copied."""

    def is_set_back(edit: Edit, step: Step) -> bool:
        past = step.past
        if edit.cell == Column.URL:
            return past.has_gone_out and not edit.new
        if edit.cell != Column.STATUS:
            return False
        if past.has_gone_out or past.is_out:  # A row can be marked used while its upload is still being settled.
            return edit.new in GOING_WORDS
        if edit.new == Status.CLAIMED:
            return step.row.claimed is None
        return edit.seen == Status.CLAIMED and edit.new in WAITING_WORDS and past.claimed is not None

    return changes.counter_went_back or any(is_set_back(edit, step) for step in steps for edit in step.edits)
