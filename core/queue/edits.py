"""What a person has changed in a topic's row since the last read, with our own writes left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from core.model.columns import AT_REST, Column, Status
from core.model.lanes import AUDIENCES
from core.model.memory import FORMULA, HOLD_UNDER_UPDATE, ON_PURPOSE, YES, LastSeen
from core.model.states import OPEN_TOPICS
from core.queue.changed_rows import ChangedRow, Watched

WAITING_WORDS = ("", Status.UNUSED)
GOING_WORDS = (*WAITING_WORDS, Status.CLAIMED, Status.FAILED)
_WIDTHS = {audience: width for width, audience in enumerate(AUDIENCES, start=1)}


class Edit(NamedTuple):
    """A cell that a person has changed."""

    cell: str
    seen: str
    meant: str
    """This differs from what was last seen only while the cell is in question."""
    new: str


@dataclass(frozen=True, slots=True)
class Step:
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


def step_of(row: ChangedRow, past: LastSeen | None, is_repeat: bool, watched: Watched) -> Step:
    """Return the row with its topic's past, and the edits that lie between them."""
    if past is None:
        cells = {cell: value for cell, value in row.cells.items() if cell not in (Column.STATUS, Column.ROW_ID)}
        has_old_tick = row.is_reused and cells.get(Column.APPROVED) == YES
        new = LastSeen(row.row_id, row.topic, cells, "", in_sheet=False, approval_lapsed=has_old_tick)
        return Step(new, row, (), is_repeat)
    if past.is_partial:
        kept = {cell: value for cell, value in row.cells.items() if cell not in (Column.STATUS, Column.ROW_ID)}
        past = replace(past, cells={**kept, **past.cells})
    is_shown_as_used = past.is_published and past.claimed is not None and past.claimed.is_shown
    if is_shown_as_used and past.cells.get(Column.STATUS, "") in GOING_WORDS:  # We wrote that after the last read.
        past = replace(past, cells={**past.cells, Column.STATUS: Status.USED})
    return Step(past, row, list(_edits(past, row, watched)), is_repeat)


def with_words_moved(steps: Sequence[Step]) -> list[Step]:
    """Suppose that each redo, keep or update that has just left one topic and come to another was moved there."""
    have_left = {step.past.status for step in steps if step.row.status is not step.past.status}
    return [
        replace(step, has_anothers_word=True) if step.is_on_purpose and step.row.status in have_left else step
        for step in steps
    ]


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
    if claimed is None or edit.seen not in GOING_WORDS:
        return False
    is_claim_undone = is_open and claimed.is_shown and edit.seen == Status.CLAIMED and edit.new in WAITING_WORDS
    return not is_claim_undone


def differs(cell: str, meant: str, new: str, past: LastSeen) -> bool:
    """Say whether a cell is not as it was meant. The words for a row that is going somewhere all mean the same."""
    if cell != Column.STATUS or meant in AT_REST or new in AT_REST:
        return meant != new
    is_anothers_claim = meant == Status.CLAIMED and past.claimed is None
    return is_anothers_claim and new in WAITING_WORDS


def is_wider(old: str, new: str, watched: Watched) -> bool:
    """Say whether a privacy shows the video to more people than another, on any lane whose setting fills a blank."""
    blanks = watched.default_privacies
    return any(_WIDTHS.get(new or blank, 0) > _WIDTHS.get(old or blank, 0) for blank in blanks)
