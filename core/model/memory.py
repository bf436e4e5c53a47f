"""What the ledger remembers of every row that it has seen, claimed or not."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from core.model.columns import AT_REST, Column, Status
from core.model.states import OPEN_TOPICS, TopicState
from core.model.text import plain_word

Cells = Mapping[str, str]
"""The filled cells of a row. Ours go by their column's name, and the editors' own by `OWN_COLUMN` and their header."""
OWN_COLUMN = "column "
FORMULA = "="
"""The value of a cell that a formula fills. It changes with nobody typing, so it is never compared."""
DUE = "due"
"""The key under which a row's time is kept as a moment in UTC, beside the text that was typed."""
HOLD_UNDER_UPDATE = "hold under update"
"""The key that marks a row whose `update` was typed over a hold, until the hold is written back."""
UNKNOWN_PAST = "past"
"""The key that stands for all the cells of a row, when it can't be told what they were meant to say.

Its value is the topic that the row may repeat in other words, if there is one, and otherwise `YES`.
"""
YES, NO = "yes", "no"
ON_PURPOSE = (Status.REDO, Status.KEEP, Status.UPDATE)
"""Nobody types these words by accident."""
_HASHED = "…"
_LONGEST_KEPT = 40


def as_kept(text: str) -> str:
    """Return a cell's text as it is remembered. Of a long one, a hash is enough."""
    if len(text) <= _LONGEST_KEPT and text.isprintable():
        return text
    return _HASHED + hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def is_readable(kept: str) -> bool:
    """Say whether a remembered value is the cell's own text."""
    return not kept.startswith(_HASHED)


def words_of(topic: str) -> str:
    """Return what a topic is known by: its words, with case, spacing and a full stop aside."""
    words = plain_word(topic)
    return as_kept(words.rstrip(".。 ") or words)


def is_same_topic(one: str, other: str) -> bool:
    return one == other or words_of(one) == words_of(other)


@dataclass(frozen=True)
class Marks:
    """What tells apart two topics with the same words: the date, and what their videos are made from."""

    cells: Sequence[str] = ()
    video_kinds: Mapping[str, str] = field(default_factory=dict)
    """The kind of video that each lane wants, by its name in lower case, if they don't all want the same."""
    default_lanes: Collection[str] = ()

    def of(self, cells: Cells) -> dict[str, str]:
        """Return the marks that are filled in."""
        marks = {cell: cells[cell] for cell in self.cells if cells.get(cell)}
        if self.video_kinds:
            kinds = {self.video_kinds.get(lane, "") for lane in self.lanes_of(cells.get(Column.LANES, ""))}
            marks[Column.LANES] = f"video {sorted(kinds)}"
        return marks

    def lanes_of(self, cell: str) -> set[str]:
        return set(cell.split(", ") if cell else self.default_lanes)


class Claimed(NamedTuple):
    """The topic that the ledger has claimed under a row's id."""

    words: str
    state: TopicState
    is_shown: bool
    """Whether the sheet has shown this state, so that another word there now is an editor's."""
    is_taken: bool
    """Whether it is on its way out, or has reached any lane."""


@dataclass(frozen=True, slots=True)
class RowVersion:
    """What a row said at one time."""

    row_id: str
    topic: str
    cells: Cells
    fingerprint: str
    claimed: Claimed | None = field(default=None, kw_only=True)
    """This is looked up with the row, and not stored."""
    is_partial: bool = field(default=False, kw_only=True)
    """Whether it comes from version 0.2.0, which kept only the topic, the status and the fingerprint."""

    @property
    def words(self) -> str:
        return self.cells.get(Column.TOPIC, "")

    @property
    def status(self) -> Status:
        return Status(self.cells.get(Column.STATUS, Status.UNUSED))


@dataclass(frozen=True, slots=True)
class LastSeen(RowVersion):
    """A topic as it was last seen and as it was last meant, under the id of the row where it stood."""

    checksum: int = 0
    """A checksum of the whole row, to tell at a glance that it is as it was."""
    settles_at: datetime | None = None
    in_sheet: bool = True
    meant: Cells = field(default_factory=dict)
    """What the cells said before, of those whose change doesn't count."""
    meant_topic: str = ""
    """The topic as it was typed, if the topic cell is one of those."""
    is_out: bool = False
    """Whether the row has said used. `has_gone_out` also knows of a release that the sheet has yet to show."""
    is_repeat: bool = False
    """Whether another row was already this topic when this one came to be it."""
    link: str = ""
    """The first link in `url`."""
    has_borrowed_link: bool = False
    """Whether that link belongs to another topic."""
    approval_lapsed: bool = False
    """Whether any approval that it has was given for another take, or for other words, privacy or lanes."""
    revision: int = 0
    """How often the cells that an approval is for have changed."""
    private_at: str = ""
    """The time for which a person has said that it goes out as private."""

    @property
    def words(self) -> str:
        return self.meant.get(Column.TOPIC, self.seen_words)

    @property
    def seen_words(self) -> str:
        return self.cells.get(Column.TOPIC, "")

    @property
    def name(self) -> str:
        return self.meant_topic or self.topic

    @property
    def meant_cells(self) -> dict[str, str]:
        cells = {**self.cells, **self.meant}
        if self.approval_lapsed and cells.get(Column.APPROVED) == YES:
            cells[Column.APPROVED] = NO
        return cells

    @property
    def is_taken(self) -> bool:
        """Say whether sheetcast has this topic on its way out under this id, or has sent it."""
        claimed = self.claimed
        return claimed is not None and claimed.is_taken and (self.is_out or claimed.words == self.words)

    @property
    def is_published(self) -> bool:
        return self.claimed is not None and self.claimed.state is TopicState.DONE and self.is_taken

    @property
    def has_gone_out(self) -> bool:
        """Say whether it is out. One that the ledger is still sending, or is sending to a further lane, is not."""
        claimed = self.claimed
        is_under_way = claimed is not None and claimed.state in OPEN_TOPICS and claimed.words == self.words
        return self.is_published or (self.is_out and not is_under_way)

    @property
    def is_on_hold(self) -> bool:
        """Say whether it is meant to be on hold. An `update` is about what is out, and lifts no hold."""
        return self.meant_cells.get(Column.STATUS) == Status.HOLD or HOLD_UNDER_UPDATE in self.cells

    @property
    def has_a_lapsed_tick(self) -> bool:
        """Say whether a row that is still to go out shows a tick that was given for something else."""
        return self.approval_lapsed and self.cells.get(Column.APPROVED) == YES and not self.has_gone_out

    @property
    def is_typed_over(self) -> bool:
        """Say whether other words stand in the row of a topic that is out."""
        return self.has_gone_out and self.words != self.seen_words

    @property
    def may_repeat(self) -> str:
        """Return the topic that is out and was typed over with this row's words, if that is why it is asked about."""
        unknown_past = self.meant.get(UNKNOWN_PAST, YES)
        return "" if unknown_past == YES else unknown_past

    @property
    def is_in_question(self) -> bool:
        """Say whether the row waits until it is put back or confirmed."""
        if self.has_gone_out:
            if self.status in AT_REST:
                return self.is_published and Column.PRIVACY in self.meant
            if self.status in ON_PURPOSE:
                return Column.STATUS in self.meant or Column.PRIVACY in self.meant
            # A row that we have published is returned to used, and nobody need be asked.
            return self.is_typed_over or not self.is_published
        if self.status in AT_REST:
            return any(cell != UNKNOWN_PAST for cell in self.meant)
        return bool(self.meant)

    @property
    def needs_a_note(self) -> bool:
        only_reads_used = self.status is Status.USED and (self.is_typed_over or self.has_borrowed_link)
        return only_reads_used or self.is_in_question
