"""The interface of a table. Rows and columns count from 0."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Protocol

from core.model.failures import Transient
from core.model.records import Binding
from sheets.cells.columns import Grid, Layout, Words
from sheets.cells.details import CellDetails

MAX_ROWS = 200_000
RENDERS = "Renders"
TABS = ("Calendar", "Published")
"""Our tabs other than Renders."""

TabCell = str | int | datetime
"""A cell of one of our tabs. A time is shown as the clock of its own zone has it."""
TabGrid = Sequence[Sequence[TabCell]]
"""The whole of one of our tabs, with its header in the first row."""

CellWrites = dict[int, dict[int, str | bool]]
"""New values, by row and then column. A bool is a checkbox; text stays text."""


class Stale(Transient):
    """The table has changed since it was read."""


@dataclass(frozen=True)
class Snapshot:
    """One read of the Topics tab, with what is known of the tabs beside it."""

    grid: Grid
    identity: str
    """The spreadsheet and the tab, or the file's name."""
    binding: Binding | None
    has_renders: bool
    zone: tzinfo | None = None
    tabs: frozenset[str] = frozenset()
    """The names in `TABS` of the tabs that exist."""


@dataclass
class Change:
    """Everything that one write changes."""

    cells: CellWrites = field(default_factory=dict)
    binding: Binding | None = None
    renders: TabGrid | None = None
    """The whole of the Renders tab, if it is to be rewritten."""
    insert_row: int | None = None
    """The place where a blank row is inserted for each row of `cells`, before they are written."""
    tabs: Mapping[str, TabGrid] = field(default_factory=dict)
    """The tabs among `TABS` that are to be rewritten, each with its whole grid."""


class Table(Protocol):
    live: bool
    """Whether people edit the table while we write, so that a write can miss its row, and cells hold more than text."""

    @property
    def calls(self) -> int:
        """The number of calls made so far that count against a quota."""

    def read(self) -> Snapshot: ...

    def read_details(self, rows: Sequence[int], last_column: int) -> Iterable[list[CellDetails]]:
        """Return these rows, and maybe their neighbours, as they stand now."""

    def write(self, change: Change, echo: Sequence[int] = ()) -> Mapping[int, list[str]]:
        """Make the whole change or none of it. A live table returns the `echo` rows as the write left them.

        After `Throttled`, `NeedsPerson` or `Misconfigured` nothing was written. Otherwise it may have been, or yet be.
        """

    def apply_formatting(self, layout: Layout, words: Words, *, checkboxes: bool) -> None:
        """Make the tab pleasant to work in, keeping what the editors have set. This is safe to repeat.

        `checkboxes` says that the approved column is empty, and so may be given them.
        """
