"""The Topics tab as rows: what each one says, and which of them a pass must look at."""

import hashlib
import json
import re
import secrets
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from datetime import tzinfo
from functools import cached_property
from typing import NamedTuple

from core.model.content import Content, split_list
from core.model.failures import Invalid
from sheets.columns import OURS, Column, Grid, Layout, Word, Words, cell_at, letter, plain_word
from sheets.dates import read_moment
from sheets.tables.base import MAX_CELL, CellDetails

LOOK_AHEAD = 500
"""Waiting rows examined for each choice of lanes. The rest have their turn as the queue moves."""
LINKED = (Column.FILE, Column.THUMBNAIL, Column.SUBTITLES, Column.PLAYLIST, Column.URL)
NOTE_MARK = "[sheetcast] "
"""Our part of a note begins here; what an editor wrote before it stays."""
_LINK = re.compile(r"(?:https?://|www\.|youtu\.be/|youtube\.com/)\S+")
_UNFINISHED_FORMULA = re.compile(
    r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|ERROR!|SPILL!|CALC!)|Loading(\.\.\.|…)", re.IGNORECASE
)
_YES = {"true", "yes", "y", "x", "1", "ok", "approved", "ja", "oui", "si", "sí", "wahr", "vrai", "✓", "✔", "✔️", "✅"}

DetailsKey = tuple[str, Column, str]
"""A row's id, a column and the text shown there."""


class Row(NamedTuple):
    at: int
    id: str
    topic: str
    word: Word
    cells: list[str]


def new_row_id() -> str:
    # A letter first and no vowels: a spreadsheet takes it for neither a number nor a date.
    return "r" + "".join(secrets.choice("bcdfghjkmnpqrstvwxz23456789") for _ in range(9))


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", text)


class Sheet:
    def __init__(
        self, grid: Grid, layout: Layout, words: Words, zone: tzinfo, details: Mapping[DetailsKey, CellDetails]
    ) -> None:
        self.grid, self.layout, self.words, self.zone, self._details = grid, layout, words, zone, details
        self._url = layout.at.get(Column.URL)
        self.rows = list(self._read_rows())
        self.by_id: dict[str, Row] = {}
        self.repeats: dict[str, list[Row]] = {}
        for row in self.rows:
            if row.id and (first := self.by_id.setdefault(row.id, row)) is not row:
                self.repeats.setdefault(row.id, [first]).append(row)

    def _read_rows(self) -> Iterator[Row]:
        at, meaning = self.layout.at, self.words.meaning
        row_id, topic, status, title, file = map(
            at.get, (Column.ROW_ID, Column.TOPIC, Column.STATUS, Column.TITLE, Column.FILE)
        )
        header = self.layout.header
        for number in range(self.layout.header_row + 1, len(self.grid)):
            cells = self.grid[number]
            text = cell_at(cells, topic).strip()
            # A row with only a checkbox or a status is empty; a header repeated lower down is no topic.
            if (text or cell_at(cells, title).strip() or cell_at(cells, file).strip()) and not (
                text == cell_at(header, topic).strip()
                and all(c in ("", h) for c, h in zip(cells, header, strict=False))
            ):
                yield Row(number, cell_at(cells, row_id).strip(), text, meaning(cell_at(cells, status)), cells)

    def text(self, row: Row, column: Column) -> str:
        return cell_at(row.cells, self.layout.at.get(column)).strip()

    def details(self, row: Row, column: Column) -> CellDetails:
        text = self.text(row, column)
        return self._details.get((row.id, column, text)) or CellDetails(text)

    def link(self, row: Row, column: Column) -> str:
        """A chip's or label's target, else the text."""
        text, link = self.text(row, column), self.details(row, column).link
        # Sheets takes a bare name like intro.mov for a web address.
        return text if not link or "://" in text or link.rstrip("/") == f"http://{text}" else link

    def links(self, row: Row) -> list[str]:
        """Those in the `url` cell."""
        return _LINK.findall(self.link(row, Column.URL)) if cell_at(row.cells, self._url) else []

    def is_approved(self, row: Row) -> bool:
        ticked = self.details(row, Column.APPROVED).ticked
        return plain_word(self.text(row, Column.APPROVED)) in _YES if ticked is None else ticked

    def approval(self, row: Row, approved: bool) -> str | bool:
        """The value that gives or clears approval, leaving a checkbox a checkbox."""
        text = self.text(row, Column.APPROVED)
        is_box = self.details(row, Column.APPROVED).ticked is not None or text in ("TRUE", "FALSE")
        return approved if approved or is_box else ""

    def note(self, row: Row, ours: str) -> str:
        """The whole cell, with our part replaced."""
        current = cell_at(row.cells, self.layout.at.get(Column.NOTE))
        theirs, mark, _ = current.partition(NOTE_MARK)
        if not ours:
            return theirs.rstrip() if mark else current
        # A renderer's error may hold anything, and one such cell would have every later write or read refused.
        return f"{theirs.rstrip()} {NOTE_MARK}{printable(ours)}".lstrip()[:MAX_CELL].rstrip()

    @cached_property
    def _theirs(self) -> dict[str, int]:
        """The editors' columns by header. A repeated header gets its column letter."""
        ours, theirs = {self.layout.at.get(column) for column in OURS}, dict[str, int]()
        for index, text in enumerate(self.layout.header):
            if (name := text.strip()) and index not in ours:
                theirs[f"{name} ({letter(index)})" if name in theirs else name] = index
        return theirs

    def fields(self, row: Row) -> dict[str, str]:
        return {name: cell_at(row.cells, index).strip() for name, index in self._theirs.items()}

    def fingerprint(self, row: Row) -> str:
        approved = self.layout.name(Column.APPROVED)
        filled = sorted((name.casefold(), text) for name, text in self.fields(row).items() if text and name != approved)
        return hashlib.sha256(json.dumps(filled).encode()).hexdigest()[:32]

    def content(self, row: Row) -> Content:
        """Raises `Invalid` for a date that can't be read."""
        when = self.details(row, Column.PUBLISH_AT)
        return Content(
            topic=row.topic,
            title=" ".join(self.text(row, Column.TITLE).split()),
            description=self.text(row, Column.DESCRIPTION).replace("\r\n", "\n"),
            tags=split_list(self.text(row, Column.TAGS)),
            file=self.link(row, Column.FILE),
            thumbnail=self.link(row, Column.THUMBNAIL),
            subtitles=self.link(row, Column.SUBTITLES),
            playlist=self.link(row, Column.PLAYLIST),
            privacy=self.text(row, Column.PRIVACY).casefold(),
            publish_at=read_moment(when.text.strip(), when.number, self.zone) if when.text.strip() else None,
            lanes=split_list(self.text(row, Column.LANES)),
            fields=self.fields(row),
        )

    def checked_content(self, row: Row) -> Content:
        """Raises `Invalid`, naming the cell, for a row that is not ready."""
        # A fence or a rule comes along with a list that was pasted from a chat.
        if not row.topic.strip("`-=_*~| "):
            raise Invalid("The topic cell has no words in it. Type a topic, or delete the row.")
        for column in (Column.TOPIC, Column.TITLE, Column.DESCRIPTION, Column.TAGS, Column.FILE):
            if _UNFINISHED_FORMULA.fullmatch(text := self.text(row, column)):
                raise Invalid(f"The {column} cell shows {text}. The row goes ahead once its formula gives a value.")
        return self.content(row)

    def focus(self, active: Collection[str], ahead: int = LOOK_AHEAD) -> list[Row]:
        """The rows that a pass examines, so that its cost follows the work and not the archive."""
        lanes, dated, note = map(self.layout.at.get, (Column.LANES, Column.PUBLISH_AT, Column.NOTE))
        rows, seen, archived = [], Counter[str](), 0
        for row in self.rows:
            if row.id in active or row.id in self.repeats:
                rows.append(row)
            elif row.word is Word.UNUSED and self.links(row):
                # An archive is marked a part at a time, and keeps no topic below it waiting.
                archived += 1
                if archived <= 4 * LOOK_AHEAD:
                    rows.append(row)
            elif row.word is Word.UNUSED:
                choice = cell_at(row.cells, lanes)
                if cell_at(row.cells, dated) or NOTE_MARK in cell_at(row.cells, note):
                    rows.append(row)
                elif seen[choice] < ahead:
                    seen[choice] += 1
                    rows.append(row)
            elif row.word is not Word.USED and row.word is not Word.HOLD:
                rows.append(row)
        return rows

    def needs_details(self, row: Row) -> bool:
        """Whether a decision on this row could turn on something that its text doesn't show."""
        return bool(row.id) and any((row.id, c, text) not in self._details for c, text in self._unsure(row))

    def _unsure(self, row: Row) -> Iterator[tuple[Column, str]]:
        yield Column.ROW_ID, row.id
        for column in (*LINKED, Column.PUBLISH_AT, Column.APPROVED):
            text = self.text(row, column) if column in self.layout.at else ""
            if text and "://" not in text and text not in ("TRUE", "FALSE"):
                yield column, text
