"""What the editors mean, kept apart from the sheet: an accident changes the sheet, and not this."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

OURS = ("row_id", "status", "url", "note", "sheetcast")
NOTE_MARK = "[sheetcast]"


class Wish(Enum):
    GO = auto()
    HOLD = auto()
    BY_HAND = auto()
    """It went out some other way."""
    WITHDRAWN = auto()


class Pasted(str):
    """The topic cell of a row that repeats another by accident."""


@dataclass(eq=False)
class Topic:
    """One video, however its row is worded, copied or numbered."""

    name: str
    wish: Wish = Wish.GO
    row_id: str = ""
    """The id that it was last rendered under, or that it had before an accident."""
    cuts: list = field(default_factory=list)
    redos: int = 0
    kept: bool = False
    done: bool = False
    """It has been out on all of its lanes, so a lane that is added since is too late."""
    earlier: list = field(default_factory=list)
    """The parts of its series that have always stood above it."""
    causes: set = field(default_factory=set)
    """What has happened to it that may need a person."""
    may_be_approved: bool = False
    """Somebody has asked the bot to."""
    cards_deleted: int = 0
    was_uploaded_by_hand: bool = False
    updated_title: str = ""
    lanes_named: set = field(default_factory=set)
    had_a_time: bool = False
    is_too_small: bool = False
    """Its latest cut is one that a relay doesn't take."""

    def __repr__(self):
        return self.name


class Cut(NamedTuple):
    """One render or file, and the cells that it was made from."""

    topic: Topic
    made_from: tuple
    number: int


class Said(NamedTuple):
    """A row at one moment."""

    wish: Wish
    cells: dict

    def __getitem__(self, column):
        return self.cells.get(column, "")

    @property
    def made_from(self):
        return (self["file"],) if self["file"] else (self["topic"], self["script"])

    def lanes(self, default):
        return [name.strip() for name in self["lanes"].split(",")] if self["lanes"] else list(default)

    def date(self, zone):
        """With no time in the cell, the start of the day."""
        return datetime.fromisoformat(self["publish_at"]).replace(tzinfo=zone) if self["publish_at"] else None

    @property
    def has_time(self):
        return ":" in self["publish_at"]

    @property
    def approved(self):
        return self.cells.get("approved", "TRUE") == "TRUE"


class Row:
    def __init__(self, sheet, cells):
        self._sheet, self.cells = sheet, cells

    def __getitem__(self, column):
        at = self._sheet.columns.get(column, len(self.cells))
        value = self.cells[at] if at < len(self.cells) else ""
        return str(value).upper() if isinstance(value, bool) else value or ""

    def __setitem__(self, column, value):
        at = self._sheet.columns[column]
        self.cells += [""] * (at + 1 - len(self.cells))
        self.cells[at] = value

    def __repr__(self):
        return str({column: self[column] for column in self._sheet.columns if self[column] and column != "sheetcast"})

    @property
    def topic(self):
        return self._sheet.by_words[self["topic"]]

    @property
    def is_pasted(self):
        return isinstance(self["topic"], Pasted)

    @property
    def note(self):
        return self["note"].partition(NOTE_MARK)[2].strip()

    @property
    def is_in_question(self):
        return "looks like a slip" in self.note

    def said(self):
        return Said(self.topic.wish, {column: self[column] for column in self._sheet.columns})

    def their_cells(self):
        return {name: self.cells[at] for name, at in self._sheet.columns.items() if name not in OURS and self[name]}


class Sheet:
    """The tab as the editors see it. They know their topics by any words that they have ever used for them."""

    def __init__(self, tab):
        self.tab, self.topics, self.by_words = tab, [], {}
        self.find_columns()

    def find_columns(self):
        header = next(cells for cells in self.tab.grid if "topic" in cells)
        self.columns = {name: at for at, name in enumerate(header)}

    def rows(self):
        rows = (Row(self, cells) for cells in self.tab.grid)
        return [row for row in rows if row["topic"] in self.by_words]

    def row_of(self, topic):
        return next((row for row in self.rows() if row.topic is topic and not row.is_pasted), None)

    def new_topic(self, name, wish=Wish.GO):
        self.topics.append(topic := self.by_words.setdefault(name, Topic(name, wish)))
        return topic

    def add(self, cells, before=None):
        row = Row(self, [])
        for column, value in cells.items():
            row[column] = value
        self.tab.grid.insert(self.place(before) if before else self.place(None), row.cells)
        return row

    def delete(self, row):
        del self.tab.grid[self.place(row)]

    def place(self, row):
        """For None, the place under the last topic."""
        if row is None:
            words = (Row(self, cells)["topic"] for cells in self.tab.grid)
            return 1 + max(at for at, text in enumerate(words) if text)
        return next(at for at, cells in enumerate(self.tab.grid) if cells is row.cells)

    def note_order(self):
        """Call it after any move. Parts of a series that have changed places can go out either way round."""
        order = {row.topic: at for at, row in enumerate(self.rows()) if not row.is_pasted}
        for topic in self.topics:
            topic.earlier = [other for other in topic.earlier if order.get(other, len(order)) < order.get(topic, -1)]

    def said(self):
        said = {}
        for row in self.rows():
            said.setdefault(row.topic, []).append(row.said())
        return said
