"""What the editors' cells of a row mean."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo

from core.model.columns import COLUMNS, OURS, Column, Status
from core.model.content import Content, LaneCaption
from core.model.failures import Invalid
from core.model.objection import Objection
from core.model.text import plain_header, visible
from core.wording import cells as wording
from sheets.cells import dates, values
from sheets.cells.columns import LaneUrl, Layout, Row, Words, cell_at
from sheets.cells.details import CellDetails, Details

RowCheck = Callable[[Row], None]
"""A function that raises `Invalid` for a row that must wait."""

_UNFINISHED_FORMULA = re.compile(
    r"#(N/[AD]|NV|[¡¿]?(REF|VALUE|VALOR|VALEUR|WERT|BEZUG|NAME|NOM|NOME|NOMBRE|DIV/0|NUM|NULL|ERROR|SPILL|CALC)[!?])"
    r"|(Loading|Cargando|Carregando|Chargement|Wird geladen) ?(\.\.\.|…)",
    re.IGNORECASE,
)
_PICTURE_FORMULA = re.compile(r"=.*\bIMAGE\s*\(", re.IGNORECASE | re.DOTALL)


class CellReader:
    """Reads the rows of one sheet. `check_row` may hold a row for what stands in columns that we don't read."""

    def __init__(self, layout: Layout, words: Words, zone: tzinfo, details: Details, check_row: RowCheck) -> None:
        self._layout, self._words, self._zone = layout, words, zone
        self._details, self._check_row = details, check_row
        self.names = layout.names(words)
        self.editors_columns = layout.editors_columns()
        self._url_holds_ids = plain_header(layout.name(Column.URL)).endswith("id")
        self._with_hidden_details: list[Column | LaneUrl] = [
            *(column for column in layout.at if COLUMNS[column].type.hides_details),
            *layout.lane_urls,
        ]

    def content(self, row: Row) -> Content:
        """Return what the row says. Raise `Invalid`, naming the cell or the column, if the row must wait."""
        self._require_finished_cells(row)
        fields = self.fields(row)
        if row.word is Status.UNUSED and values.is_row_of_totals(row.topic, fields.values()):
            raise Invalid(wording.row_of_totals(row.topic, self.names), cell=Column.TOPIC)
        if row.word is Status.UNUSED and values.is_divider(row.topic) and not self._has_more_than_a_topic(row, fields):
            raise Invalid(wording.divider(row.topic, self.names), cell=Column.TOPIC)
        self._check_row(row)
        publish_at, publish_on = self.moment_or_day(row)
        filled = {
            spec.fills: spec.type.read(self._cell(row, column))
            for column, spec in COLUMNS.items()
            if spec.fills and column in self._layout.at
        }
        filled.setdefault("description", filled.get("caption", ""))
        filled["lane_captions"] = self.lane_captions(row)
        return Content(row.topic, publish_at=publish_at, publish_on=publish_on, fields=fields, **filled)

    def lane_captions(self, row: Row) -> dict[str, LaneCaption]:
        """Return the row's filled `LANE_caption` cells, by lane."""
        places = self._layout.lane_captions.items()
        cells = {lane: (self._layout.header[at].strip(), visible(cell_at(row.cells, at))) for lane, at in places}
        return {lane: LaneCaption(header, text) for lane, (header, text) in cells.items() if text}

    def fields(self, row: Row) -> dict[str, str]:
        """Return the text of every cell that sheetcast doesn't write, by its header."""
        return {name: cell_at(row.cells, index).strip() for name, index in self.editors_columns.items()}

    def status_problem(self, row: Row) -> Objection | None:
        """Return an objection if the status holds the row, though it may have been meant as one of our words."""
        if row.word is not Status.HOLD:
            return None
        text = self._layout.text(row, Column.STATUS)
        meant = self._words.probably_meant(text)
        if meant is None:
            return None
        return Objection(Column.STATUS, wording.unknown_status(visible(text), meant, self.names))

    def lanes(self, row: Row) -> tuple[str, ...]:
        return self._cell(row, Column.LANES).as_lanes()

    def lanes_by_word(self, row: Row) -> dict[str, Sequence[str]]:
        return self._layout.context.lanes_by_word(self._cell(row, Column.LANES).text())

    def link(self, row: Row, column: Column | LaneUrl) -> str:
        """Return the address behind a chip, a label or a formula, or else the cell's text."""
        details = self.details(row, column)
        text = visible(self._layout.text(row, column))
        if column is Column.URL and self._url_holds_ids and values.is_video_id(text):
            return f"https://youtu.be/{text}"
        return _link_or_text(text, details)

    def is_approved(self, row: Row) -> bool:
        ticked = self.details(row, Column.APPROVED).ticked
        return values.is_approval(self._layout.text(row, Column.APPROVED)) if ticked is None else ticked

    def details(self, row: Row, column: Column | LaneUrl) -> CellDetails:
        """Return a cell's details, or only its text if they have not been read."""
        text = self._layout.text(row, column)
        return self._details.of(row.id, column, text) or CellDetails(text)

    def has_details(self, row: Row, column: Column | LaneUrl) -> bool:
        return self._details.of(row.id, column, self._layout.text(row, column)) is not None

    def needs_details(self, row: Row) -> bool:
        """Return whether a decision on this row could turn on something that its text doesn't show."""
        if not row.id:
            return False
        unclear = [column for column in self._with_hidden_details if not self._text_says_all(row, column)]
        return not all(self.has_details(row, column) for column in (Column.ROW_ID, *unclear))

    def _has_more_than_a_topic(self, row: Row, fields: Mapping[str, str]) -> bool:
        """Return whether anyone filled another cell. Formulas, empty checkboxes and more of a divider don't count."""
        left_out = {self._layout.name(Column.TOPIC), *self._details.formulas(row.id)}
        typed = (text for header, text in fields.items() if header not in left_out)
        return any(not values.is_divider(text) and values.answer(text) is not False for text in typed)

    def _text_says_all(self, row: Row, column: Column | LaneUrl) -> bool:
        text = self._layout.text(row, column)
        if not text:
            return column is not Column.THUMBNAIL  # A picture that a formula shows has no text.
        return "://" in text or text in ("TRUE", "FALSE")

    def _cell(self, row: Row, column: Column) -> "_Cell":
        return _Cell(column, self._layout.text(row, column), self.details(row, column), self._layout)

    def _require_finished_cells(self, row: Row) -> None:
        texts = {column: visible(self._layout.text(row, column)) for column in self._layout.at if column not in OURS}
        # A fence or a rule comes along with a list that was pasted from a chat.
        if not texts[Column.TOPIC].strip("`-=_*~| "):
            raise Invalid(wording.NO_WORDS, cell=Column.TOPIC)
        for column, text in texts.items():
            if _UNFINISHED_FORMULA.fullmatch(text):
                raise Invalid(wording.unfinished_formula(text), cell=column)
        for header, text in self.lane_captions(row).values():
            if _UNFINISHED_FORMULA.fullmatch(text):
                raise Invalid(f"The {header} cell {wording.unfinished_formula(text)}")

    def moment_or_day(self, row: Row) -> tuple[datetime | None, date | None]:
        """Return the moment at which the row is to go out, or else the day, from its date and time cells together."""
        in_date_cell = self._read_when(row, Column.PUBLISH_AT)
        in_time_cell = self._read_when(row, Column.PUBLISH_TIME)
        if in_time_cell.clock is not None and in_date_cell.clock == time():
            in_date_cell = in_date_cell._replace(clock=None)  # A date that is shown with 00:00 has no time of its own.
        days = {when.day for when in (in_date_cell, in_time_cell) if when.day is not None}
        clocks = {when.clock for when in (in_date_cell, in_time_cell) if when.clock is not None}
        if len(days) > 1 or len(clocks) > 1:
            raise Invalid(wording.time_disagrees_with_date(self.names), cell=Column.PUBLISH_TIME)
        if not clocks:
            return None, next(iter(days), None)
        if not days:
            cell = Column.PUBLISH_AT if Column.PUBLISH_AT in self._layout.at else Column.PUBLISH_TIME
            raise Invalid(wording.TIME_WITHOUT_DATE, cell=cell)
        zone = in_time_cell.zone or in_date_cell.zone or self._zone_of_row(row)
        return datetime.combine(days.pop(), clocks.pop(), zone).astimezone(UTC), None

    def _read_when(self, row: Row, column: Column) -> dates.When:
        if column not in self._layout.at:
            return dates.When()
        text = visible(self._layout.text(row, column))
        if not text.strip("-–—"):
            return dates.When()
        try:
            return dates.read_when(text, self.details(row, column).number, self._zone)
        except dates.Unreadable as why:
            raise Invalid(wording.unreadable_date(text, str(why)), cell=column) from None

    def _zone_of_row(self, row: Row) -> tzinfo:
        """Return the zone in the row's `timezone` cell, else the one that a header names, else the sheet's."""
        cell = self._cell(row, Column.TIMEZONE)
        if not cell.is_nothing():
            try:
                return dates.read_zone(cell.text(), self._zone)
            except dates.Unreadable as why:
                raise Invalid(str(why), cell=Column.TIMEZONE) from None
        for header in map(self._layout.name, (Column.PUBLISH_TIME, Column.PUBLISH_AT)):
            try:
                _, zone = dates.split_zone(header, self._zone)
            except dates.Unreadable as why:
                raise Invalid(wording.unreadable_header(header, str(why))) from None
            if zone:
                return zone
        return self._zone


@dataclass(slots=True)
class _Cell:
    """One cell of one row. It is the `TypedCell` that a column's type reads its value from."""

    column: Column
    typed: str
    details: CellDetails
    layout: Layout

    def text(self) -> str:
        return visible(self.typed) if self.typed else ""

    def is_nothing(self) -> bool:
        return not self.text() or values.is_nothing(self.typed)

    def as_answer(self) -> bool:
        if self.details.ticked is not None:
            return self.details.ticked
        answer = values.answer(self.text())
        if answer is None:
            raise Invalid(wording.not_yes_or_no(self.text()), cell=self.column)
        return answer

    def as_lanes(self) -> tuple[str, ...]:
        return self.layout.context.lanes(self.text())

    def as_language(self) -> str:
        code = values.language(self.text())
        if code is None:
            raise Invalid(wording.unknown_language(self.text()), cell=self.column)
        return code

    def as_media(self, *, may_say_nothing: bool) -> str:
        link = _link_or_text(self.text(), self.details)
        if not link and _PICTURE_FORMULA.match(self.details.formula):
            raise Invalid(wording.PICTURE_WITHOUT_ADDRESS, cell=self.column)
        return "" if may_say_nothing and values.is_nothing(link) else link

    def as_playlists(self) -> tuple[str, ...]:
        text = self.text()
        typed, linked = values.playlists(text), values.playlists(_link_or_text(text, self.details))
        # Where only some of the names are links, the names say more.
        return linked if len(linked) >= len(typed) or values.formula_link(text) else typed

    def as_privacy(self) -> str:
        return values.privacy_under(self.layout.name(self.column), self.text())

    def as_tags(self) -> tuple[str, ...]:
        return values.tags(self.text())


def _link_or_text(text: str, details: CellDetails) -> str:
    link = details.link or values.formula_link(details.formula)
    # Sheets takes a bare name like intro.mov for a web address.
    if not link or "://" in text or link.rstrip("/") == f"http://{text}":
        return values.formula_link(text) or text
    return link
