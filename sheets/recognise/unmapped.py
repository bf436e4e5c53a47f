"""Holding the rows that a column would change, until someone says whether it is one of ours."""

import json
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from core.model.columns import Column, Word
from core.model.failures import Invalid
from core.model.text import key, visible
from sheets.cells import values
from sheets.cells.columns import cell_at
from sheets.recognise.guesses import Guess, Guesser

if TYPE_CHECKING:
    from sheets.cells.rows import Row, Sheet

_ROWS_SAMPLED = 1000
_SAYS = {
    Column.URL: "where a video has already gone out",
    Column.STATUS: "whether a row is still to go out",
    Column.APPROVED: "whether a row is approved",
    Column.PRIVACY: "who may see a video",
    Column.FILE: "which file goes out",
    Column.LANES: "where a video goes",
    Column.PUBLISH_AT: "when a video goes out",
    Column.PUBLISH_TIME: "at what time a video goes out",
    Column.MADE_FOR_KIDS: "whether a video is made for kids",
    Column.SYNTHETIC_MEDIA: "whether a video needs the AI label",
}


class Unmapped:
    def __init__(self, sheet: "Sheet") -> None:
        self._sheet = sheet

    def require_no_doubt(self, row: "Row") -> None:
        for guess in self._guesses:
            text = visible(cell_at(row.cells, guess.at))
            if (guess.whole or self._guesser.fits(guess.meaning, text)) and self._would_change(row, guess, text):
                raise Invalid(f"{what_it_seems(guess)}. {self._for_editors(guess)}{ways_out(guess)}")

    @cached_property
    def _guesser(self) -> Guesser:
        rows, left_alone = self._sheet.rows, (Word.USED, Word.HOLD)
        waiting = islice((row.cells for row in rows if row.word not in left_alone), _ROWS_SAMPLED)
        others = (row.cells for row in rows[:_ROWS_SAMPLED] if row.word in left_alone)
        return Guesser(self._sheet.layout, [*waiting, *others], self._sheet.zone)

    @cached_property
    def _guesses(self) -> list[Guess]:
        found = self._guesser.guesses() if self._sheet.layout.unknown else []
        return [guess for guess in found if guess.meaning.column is not Column.TOPIC]

    def _would_change(self, row: "Row", guess: Guess, text: str) -> bool:
        sheet, column = self._sheet, guess.meaning.column
        ours, is_out = sheet.text(row, column), row.word in (Word.USED, Word.UPDATE)
        if column is Column.APPROVED:
            return not (is_out or values.is_approval(text))
        if values.is_nothing(text) or text == ours:
            return False
        match column:
            case Column.STATUS | Column.URL:
                waits = values.status(text) is Word.UNUSED or sheet.words.meaning(text) is Word.UNUSED
                return not (is_out or waits or values.answer(text) is False)
            case Column.MADE_FOR_KIDS | Column.SYNTHETIC_MEDIA:
                return values.answer(text) not in (False, values.answer(ours) or False)
            case Column.PRIVACY:
                return values.privacy_under(guess.header, text) not in ("", values.privacy(ours))
            case Column.LANES:
                context = sheet.layout.context
                chosen = sheet.cells.lanes(row) or context.default_lanes
                return set(context.lanes(text)) != set(chosen)
        return key(text) != key(ours) or len(text) > 200

    def _for_editors(self, guess: Guess) -> str:
        column, names = guess.meaning.column, self._sheet.names
        if column in (Column.STATUS, Column.URL):
            return f"If this one is out, type {names[Word.USED]} in {names[Column.STATUS]}; if not, clear that cell. "
        if column is Column.APPROVED:
            return "The row goes ahead once that cell says yes. "
        if column in self._sheet.layout.at:
            return f"If it does, move what it says to the {names[column]} cell. "
        return f"If it does, change its header to {column}. "


def what_it_seems(guess: Guess) -> str:
    column = guess.meaning.column
    says = _SAYS.get(column) or f"a video's {column}"
    return f"The {guess.header} column seems to say {says}, but sheetcast is not set to read it"


def ways_out(guess: Guess) -> str:
    header = json.dumps(guess.header, ensure_ascii=False)
    mapping = f"{guess.meaning.column} = {header} to columns, or " * guess.meaning.proposed
    zone = " Times count as the sheet's, unless the header names a zone like Asia/Kolkata." * guess.may_name_a_place
    return f"To settle it for all rows, under [sheet] in the settings add {mapping}{header} to ignore.{zone}"
