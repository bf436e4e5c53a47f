"""The interface of a table. Rows and columns count from 0."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Protocol

from core.model.failures import Transient
from core.model.records import Binding
from sheets.cells.columns import Grid, Layout, Words
from sheets.cells.details import CellDetails

MAX_ROWS = 200_000
RENDERS_HEADER_ROW = 6
TABS = ("Calendar", "Published")
"""Our tabs other than Renders. Each has its header in its first row."""

CellWrites = dict[int, dict[int, str | bool]]
"""New values, by row and then column. A bool is a checkbox; text stays text."""


class Stale(Transient):
    """The table has changed since it was read."""


@dataclass(frozen=True)
class Snapshot:
    grid: Grid
    identity: str
    binding: Binding | None
    has_renders: bool
    zone: tzinfo | None = None
    tabs: frozenset[str] = frozenset()
    """Those of `TABS` that exist."""


@dataclass
class Change:
    cells: CellWrites = field(default_factory=dict)
    binding: Binding | None = None
    renders: Grid | None = None
    insert_row: int | None = None
    """A blank row for each row of `cells` is inserted here before they are written."""
    tabs: Mapping[str, Grid] = field(default_factory=dict)
    """Any of `TABS`, each to be rewritten whole."""


class Table(Protocol):
    live: bool
    """People edit it while we write, so a write can land on another row; and its cells hold more than text."""

    @property
    def calls(self) -> int:
        """How many it has made that count against a quota."""

    def read(self) -> Snapshot: ...

    def read_details(self, rows: Sequence[int], last_column: int) -> Iterable[list[CellDetails]]:
        """These rows, and maybe their neighbours, as they stand now."""

    def write(self, change: Change, echo: Sequence[int] = ()) -> Mapping[int, list[str]]:
        """All or nothing. A live table returns the `echo` rows as the write left them.

        After `Throttled`, `NeedsPerson` or `Misconfigured` nothing was written. Otherwise it may have been, or yet be.
        """

    def apply_formatting(self, layout: Layout, words: Words, *, checkboxes: bool) -> None:
        """Make it pleasant to work in, keeping what the editors have set. Repeatable.

        `checkboxes` says that the approved column is empty, and so may be given them.
        """
