"""What the editors' cells of a row mean."""

import re
from datetime import UTC, date, datetime, time, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING

from core.model.columns import OURS, Column, Word
from core.model.content import Content
from core.model.failures import Invalid
from core.model.problem import Problem
from core.model.text import plain_header, visible
from sheets.cells import dates, values
from sheets.cells.columns import LaneUrl

if TYPE_CHECKING:
    from sheets.cells.rows import Row, Sheet
    from sheets.recognise.unmapped import Unmapped

LINKED = (Column.FILE, Column.THUMBNAIL, Column.SUBTITLES, Column.PLAYLIST, Column.URL)
_TICKED = (Column.APPROVED, Column.MADE_FOR_KIDS, Column.SYNTHETIC_MEDIA)
_UNFINISHED_FORMULA = re.compile(
    r"#(N/[AD]|NV|[¡¿]?(REF|VALUE|VALOR|VALEUR|WERT|BEZUG|NAME|NOM|NOME|NOMBRE|DIV/0|NUM|NULL|ERROR|SPILL|CALC)[!?])"
    r"|(Loading|Cargando|Carregando|Chargement|Wird geladen) ?(\.\.\.|…)",
    re.IGNORECASE,
)


class CellReader:
    def __init__(self, sheet: "Sheet") -> None:
        self._sheet = sheet

    def content(self, row: "Row") -> Content:
        """Raises `Invalid`, naming the cell or column, for a row that must wait."""
        at = self._sheet.layout.at
        texts = {column: visible(self._sheet.text(row, column)) for column in at if column not in OURS}
        # A fence or a rule comes along with a list that was pasted from a chat.
        if not texts[Column.TOPIC].strip("`-=_*~| "):
            raise Invalid("has no words in it. Type a topic, or delete the row.", cell=Column.TOPIC)
        for column, shown in texts.items():
            if _UNFINISHED_FORMULA.fullmatch(shown):
                raise Invalid(f"shows {shown}. The row goes ahead once its formula gives a value.", cell=column)
        if self._sheet.layout.unknown:
            self._unmapped.require_no_doubt(row)

        def text(column: Column) -> str:
            return texts.get(column, "")

        publish_at, publish_on = self._when(row)
        return Content(
            topic=row.topic,
            title=" ".join(text(Column.TITLE).split()),
            description=text(Column.DESCRIPTION if Column.DESCRIPTION in at else Column.CAPTION),
            caption=text(Column.CAPTION),
            tags=values.tags(text(Column.TAGS)),
            file=self._media(row, Column.FILE),
            thumbnail=self._media(row, Column.THUMBNAIL),
            subtitles=self._media(row, Column.SUBTITLES),
            playlists=self._playlists(row),
            privacy=values.privacy_under(self._sheet.layout.name(Column.PRIVACY), self._value(row, Column.PRIVACY)),
            category=self._value(row, Column.CATEGORY),
            language=self._language(row),
            made_for_kids=self._answer(row, Column.MADE_FOR_KIDS),
            synthetic_media=self._answer(row, Column.SYNTHETIC_MEDIA),
            publish_at=publish_at,
            publish_on=publish_on,
            series=" ".join(self._value(row, Column.SERIES).split()),
            lanes=self.lanes(row),
            fields=self._sheet.fields(row),
        )

    def status_problem(self, row: "Row") -> Problem | None:
        """For a status that holds the row, though it may have been meant as one of our words."""
        text, names = self._sheet.text(row, Column.STATUS), self._sheet.names
        if row.word is not Word.HOLD or not (meant := self._sheet.words.near(text)):
            return None
        return Problem(
            Column.STATUS,
            f"says {visible(text)[:40]!r}, which sheetcast doesn't know, so the row is left alone. "
            f"Type {names[meant]} if you meant that, or {names[Word.HOLD]} to keep it back.",
        )

    def lanes(self, row: "Row") -> tuple[str, ...]:
        return self._sheet.layout.context.lanes(visible(self._sheet.text(row, Column.LANES)))

    def link(self, row: "Row", column: Column | LaneUrl) -> str:
        """The target of a chip, a label or a formula, else the text."""
        text, details = visible(self._sheet.text(row, column)), self._sheet.details(row, column)
        link = details.link or values.formula_link(details.formula)
        if column is Column.URL and self._url_holds_ids and values.is_video_id(text):
            return f"https://youtu.be/{text}"
        # Sheets takes a bare name like intro.mov for a web address.
        if not link or "://" in text or link.rstrip("/") == f"http://{text}":
            return values.formula_link(text) or text
        return link

    def is_approved(self, row: "Row") -> bool:
        ticked = self._sheet.details(row, Column.APPROVED).ticked
        return values.is_approval(self._sheet.text(row, Column.APPROVED)) if ticked is None else ticked

    def needs_details(self, row: "Row") -> bool:
        """Whether a decision on this row could turn on something that its text doesn't show."""
        sheet = self._sheet
        texts = ((column, sheet.text(row, column)) for column in self._may_hide_something)
        unsure = [
            column
            for column, text in texts
            # A picture that a formula shows has no text.
            if (text or column is Column.THUMBNAIL) and "://" not in text and text not in ("TRUE", "FALSE")
        ]
        return bool(row.id) and not all(sheet.has_details(row, column) for column in (Column.ROW_ID, *unsure))

    @cached_property
    def _may_hide_something(self) -> list[Column | LaneUrl]:
        columns = (*LINKED, *_TICKED, Column.PUBLISH_AT, Column.PUBLISH_TIME)
        return [*(column for column in columns if column in self._sheet.layout.at), *self._sheet.layout.lane_urls]

    @cached_property
    def _url_holds_ids(self) -> bool:
        return plain_header(self._sheet.layout.name(Column.URL)).endswith("id")

    @cached_property
    def _unmapped(self) -> "Unmapped":
        from sheets.recognise.unmapped import Unmapped

        return Unmapped(self._sheet)

    def _value(self, row: "Row", column: Column) -> str:
        """Of a cell in which a dash or `n/a` can only mean nothing."""
        text = self._sheet.text(row, column)
        return "" if not text or values.is_nothing(text) else visible(text)

    def _media(self, row: "Row", column: Column) -> str:
        if column not in self._sheet.layout.at:
            return ""
        link = self.link(row, column)
        if not link and re.match(r"=.*\bIMAGE\s*\(", self._sheet.details(row, column).formula, re.I | re.S):
            raise Invalid("shows a picture whose address can't be seen. Put its link there instead.", cell=column)
        # A row with no file gets a render, which someone who typed "tbd" is not asking for.
        return "" if column is not Column.FILE and values.is_nothing(link) else link

    def _playlists(self, row: "Row") -> tuple[str, ...]:
        if not (text := self._value(row, Column.PLAYLIST)):
            return ()
        typed, linked = values.playlists(text), values.playlists(self.link(row, Column.PLAYLIST))
        # Where only some of the names are links, the names say more.
        return linked if len(linked) >= len(typed) or values.formula_link(text) else typed

    def _language(self, row: "Row") -> str:
        if not (text := self._value(row, Column.LANGUAGE)):
            return ""
        if code := values.language(text):
            return code
        raise Invalid(
            f"says {text[:40]!r}, which is no language that sheetcast knows. Type a code such as en or pt-BR. "
            "If the column is your own, add it to ignore under [sheet] in the settings.",
            cell=Column.LANGUAGE,
        )

    def _answer(self, row: "Row", column: Column) -> bool | None:
        if not (text := self._value(row, column)):
            return None
        ticked = self._sheet.details(row, column).ticked
        if (answer := values.answer(text) if ticked is None else ticked) is None:
            raise Invalid(f"says {text[:40]!r}. Type yes or no.", cell=column)
        return answer

    def _when(self, row: "Row") -> tuple[datetime | None, date | None]:
        """The moment, or else the day."""
        first, second = (self._timing(row, column) for column in (Column.PUBLISH_AT, Column.PUBLISH_TIME))
        if not any((*first, *second)):
            return None, None
        # A date that is shown with 00:00 has no time of its own.
        clocks = {second.clock, None if second.clock and first.clock == time() else first.clock} - {None}
        days = {first.day, second.day} - {None}
        if len(days) > 1 or len(clocks) > 1:
            other = self._sheet.names[Column.PUBLISH_AT]
            raise Invalid(
                f"disagrees with the {other} cell. Keep the date there and the time here.", cell=Column.PUBLISH_TIME
            )
        day, clock = next(iter(days), None), next(iter(clocks), None)
        if day is None:
            cell = Column.PUBLISH_AT if Column.PUBLISH_AT in self._sheet.layout.at else Column.PUBLISH_TIME
            raise Invalid("needs a date, since the row has a time. Write it like 2027-04-03.", cell=cell)
        if clock is None:
            return None, day
        zone = second.zone or first.zone or self._zone_of_row(row)
        return datetime.combine(day, clock, zone).astimezone(UTC), None

    def _timing(self, row: "Row", column: Column) -> dates.When:
        if not (text := self._sheet.text(row, column)) or not (text := visible(text)).strip("-–—"):
            return dates.When()
        try:
            return dates.read_when(text, self._sheet.details(row, column).number, self._sheet.zone)
        except dates.Unreadable as why:
            raise Invalid(f"({text[:40]}) {why}", cell=column) from None

    def _zone_of_row(self, row: "Row") -> tzinfo:
        """Its `timezone` cell's, else the one that a header names, else the sheet's."""
        sheet = self._sheet
        if text := self._value(row, Column.TIMEZONE):
            try:
                return dates.read_zone(text, sheet.zone)
            except dates.Unreadable as why:
                raise Invalid(str(why), cell=Column.TIMEZONE) from None
        for header in map(sheet.layout.name, (Column.PUBLISH_TIME, Column.PUBLISH_AT)):
            try:
                if zone := dates.split_zone(header, sheet.zone)[1]:
                    return zone
            except dates.Unreadable as why:
                raise Invalid(f"The header {header} {why}") from None
        return sheet.zone
