"""What the ledger remembers of every row that it has seen, claimed or not."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from core.model.columns import Status


class Doubt(StrEnum):
    """Why a row may not mean what it says."""

    WAS_USED = "was_used"
    BLANKED = "blanked"
    """Its status was cleared along with many others."""
    FILLED_DOWN = "filled_down"
    """It was taken off hold just as several used rows were set back."""
    MOVED = "moved"
    """Its topic has left its own hold or cells, and stands beside another row's."""
    RESTORED = "restored"
    TYPED_OVER = "typed_over"
    """It says used, of a topic that it no longer has."""
    BORROWED_LINK = "borrowed_link"
    COLUMN_LOST = "column_lost"
    """It was last seen with a column that said whether, when, where or to whom it goes out."""


@dataclass(frozen=True, slots=True)
class Remembered:
    row_id: str
    topic: str
    """For a row that has been used: the topic that was."""
    word: Status
    fingerprint: str
    checksum: int
    """Of the whole row, to tell at a glance that it is as it was."""
    settles_at: datetime
    used: bool = False
    doubt: Doubt | None = None
    confirmed: str = ""
    """The fingerprint with which a person said that it is to go out after all."""
    kept: str = ""
    """The time for which a person confirmed that it goes out as private."""
    in_sheet: bool = True


class Saying(NamedTuple):
    """A row once had some fingerprint."""

    row_id: str
    used: bool
    """It was marked used at the time."""
    taken_as: str | None
    """The ledger's topic for that id, if it is on its way out or has reached any lane."""
