"""What a source holds, and what has become of each of its items."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

SOURCE_HEADER = "source"
"""The header of the column that gets a feed entry's link and summary. To sheetcast it is one of the editors' own."""
LONGEST_TOPIC = 300


@dataclass(frozen=True)
class SourceItem:
    """A video in a folder, an entry of a feed, or an idea."""

    key: str
    """What the item is known by, however it is renamed or reworded."""
    topic: str
    file: str = ""
    source_text: str = ""
    """The text for the `source` column."""
    is_usable: bool = True
    """False for an item that can't be a row yet, such as an empty file."""
    version: str = ""
    """For a file that may still be growing, a text that changes as it does."""


@dataclass(frozen=True)
class Listing:
    """One reading of a source, with its oldest item first."""

    items: Sequence[SourceItem]
    fault: str = ""
    """Why some items may be missing from the list. Those that are in it can still be used."""


class ItemState(StrEnum):
    PASSED_OVER = "passed over"
    """The item was there at the source's first reading, and gets no row."""
    ARRIVING = "arriving"
    DUE = "due"
    ADDED = "added"


@dataclass(frozen=True)
class KnownItem:
    """The ledger's record of an item."""

    row_id: str
    """The id of the item's row, which is derived from the item's key."""
    source: str
    state: ItemState
    topic: str
    file: str
    source_text: str
    version: str
    words_hash: str
    """A hash of all that the item says."""
    found_at: datetime
    """When the item was first seen with this version."""
    position: int
    """The item's place in the listing in which it was found."""

    @property
    def is_settled(self) -> bool:
        return self.state in (ItemState.PASSED_OVER, ItemState.ADDED)
