"""What the editors' cells of a row mean."""

import re
from typing import TYPE_CHECKING

from core.model.columns import Column
from core.model.content import Content, split_list
from core.model.failures import Invalid
from core.model.problem import Problem
from sheets.columns import plain_word
from sheets.dates import read_moment

if TYPE_CHECKING:
    from sheets.rows import Row, Sheet

LINKED = (Column.FILE, Column.THUMBNAIL, Column.SUBTITLES, Column.PLAYLIST, Column.URL)
_UNFINISHED_FORMULA = re.compile(
    r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|ERROR!|SPILL!|CALC!)|Loading(\.\.\.|…)", re.IGNORECASE
)
_YES = {"true", "yes", "y", "x", "1", "ok", "approved", "ja", "oui", "si", "sí", "wahr", "vrai", "✓", "✔", "✔️", "✅"}


class CellReader:
    def __init__(self, sheet: "Sheet") -> None:
        self._sheet = sheet

    def content(self, row: "Row") -> Content:
        """Raises `Invalid`, naming the cell, for a row that is not ready."""
        sheet = self._sheet
        # A fence or a rule comes along with a list that was pasted from a chat.
        if not row.topic.strip("`-=_*~| "):
            raise Invalid("has no words in it. Type a topic, or delete the row.", cell=Column.TOPIC)
        for column in (Column.TOPIC, Column.TITLE, Column.DESCRIPTION, Column.TAGS, Column.FILE):
            if _UNFINISHED_FORMULA.fullmatch(text := sheet.text(row, column)):
                raise Invalid(f"shows {text}. The row goes ahead once its formula gives a value.", cell=column)
        when = sheet.details(row, Column.PUBLISH_AT)
        return Content(
            topic=row.topic,
            title=" ".join(sheet.text(row, Column.TITLE).split()),
            description=sheet.text(row, Column.DESCRIPTION).replace("\r\n", "\n"),
            caption=sheet.text(row, Column.CAPTION).replace("\r\n", "\n"),
            tags=split_list(sheet.text(row, Column.TAGS)),
            file=self.link(row, Column.FILE),
            thumbnail=self.link(row, Column.THUMBNAIL),
            subtitles=self.link(row, Column.SUBTITLES),
            playlists=split_list(self.link(row, Column.PLAYLIST)),
            privacy=sheet.text(row, Column.PRIVACY).casefold(),
            publish_at=read_moment(when.text.strip(), when.number, sheet.zone) if when.text.strip() else None,
            series=sheet.text(row, Column.SERIES),
            lanes=split_list(sheet.text(row, Column.LANES)),
            fields=sheet.fields(row),
        )

    def status_problem(self, row: "Row") -> Problem | None:
        """For a status that holds the row, though it may have been meant as one of our words."""
        return None

    def link(self, row: "Row", column: Column) -> str:
        """A chip's or label's target, else the text."""
        text, link = self._sheet.text(row, column), self._sheet.details(row, column).link
        # Sheets takes a bare name like intro.mov for a web address.
        return text if not link or "://" in text or link.rstrip("/") == f"http://{text}" else link

    def is_approved(self, row: "Row") -> bool:
        ticked = self._sheet.details(row, Column.APPROVED).ticked
        return plain_word(self._sheet.text(row, Column.APPROVED)) in _YES if ticked is None else ticked

    def needs_details(self, row: "Row") -> bool:
        """Whether a decision on this row could turn on something that its text doesn't show."""
        sheet = self._sheet
        texts = ((column, sheet.text(row, column)) for column in (*LINKED, Column.PUBLISH_AT, Column.APPROVED))
        unsure = [column for column, text in texts if text and "://" not in text and text not in ("TRUE", "FALSE")]
        return bool(row.id) and not all(sheet.has_details(row, column) for column in (Column.ROW_ID, *unsure))
