"""Holding the rows that a column would change, until someone says whether it is one of ours."""

from collections.abc import Sequence
from datetime import tzinfo
from functools import cached_property
from itertools import islice

from core.model.cell_types import LaneNames, Privacy, Tick
from core.model.columns import AT_REST, COLUMNS, Column, Status
from core.model.failures import Invalid
from core.model.text import lookup_key, visible
from core.wording import cells as wording
from sheets.cells import values
from sheets.cells.columns import Layout, Row, Words, cell_at
from sheets.recognise.guesses import Guess, Guesser
from sheets.recognise.switches import Switch, switches

_ROWS_SAMPLED = 1000
_LONGEST_COMPARED = 200
"""A lookup key is made of no more characters than this, so longer texts with one key may still differ."""


class UnmappedColumnCheck:
    """A check of single rows against the columns that seem to be ours, and that the settings don't mention."""

    def __init__(self, rows: Sequence[Row], layout: Layout, words: Words, zone: tzinfo) -> None:
        self._rows, self._layout, self._words, self._zone = rows, layout, words, zone

    def __call__(self, row: Row) -> None:
        """Raise `Invalid` if the row would go out differently, were one of those columns read as ours."""
        for guess in self._guesses:
            text = visible(cell_at(row.cells, guess.at))
            if self._guesser.holds_for(guess, text) and self._would_change(row, guess, text):
                for_this_row = wording.how_to_settle_a_row(guess.column, self._layout.names(self._words))
                raise Invalid(f"{what_it_seems(guess)}. {for_this_row} {ways_out(guess)}")
        if row.word in (Status.USED, Status.UPDATE):
            return
        for switch in self._switches:
            text, lanes = visible(cell_at(row.cells, switch.at)), self._lanes_of(row)
            if switch.disagrees(text, lanes):
                if switch.lanes:
                    names = self._layout.names(self._words)
                    raise Invalid(wording.switch_disagrees_with_lanes(switch.header, text, lanes, names))
                raise Invalid(wording.switch_says_stop(switch.header, text, stops_at=switch.stops_at))

    @cached_property
    def _guesser(self) -> Guesser:
        waiting = islice((row.cells for row in self._rows if row.word not in AT_REST), _ROWS_SAMPLED)
        others = (row.cells for row in self._rows[:_ROWS_SAMPLED] if row.word in AT_REST)
        return Guesser(self._layout, [*waiting, *others], self._zone)

    @cached_property
    def _guesses(self) -> list[Guess]:
        if not self._layout.unknown:
            return []
        return [guess for guess in self._guesser.guesses() if guess.column is not Column.TOPIC]

    @cached_property
    def _switches(self) -> list[Switch]:
        return list(switches(self._layout, self._guesser, self._guesses)) if self._layout.unknown else []

    def _lanes_of(self, row: Row) -> Sequence[str]:
        context = self._layout.context
        named = context.lanes(visible(self._layout.text(row, Column.LANES)))
        return context.with_followers(named or context.default_lanes)

    def _would_change(self, row: Row, guess: Guess, text: str) -> bool:
        is_out = row.word in (Status.USED, Status.UPDATE)
        if guess.column is Column.APPROVED:
            return not (is_out or values.is_approval(text))
        in_our_column = self._layout.text(row, guess.column)
        if values.is_nothing(text) or text == in_our_column:
            return False
        if guess.column in (Column.STATUS, Column.URL):
            return not (is_out or self._says_not_yet_out(text))
        return self._says_otherwise(guess, text, in_our_column)

    def _says_not_yet_out(self, text: str) -> bool:
        return Status.UNUSED in (values.status(text), self._words.meaning(text)) or values.answer(text) is False

    def _says_otherwise(self, guess: Guess, text: str, in_our_column: str) -> bool:
        match COLUMNS[guess.column].type:
            case Tick():
                answer = values.answer(text)
                # Only a no, or a yes that our column gives too, is sure to change nothing.
                return not (answer is False or (answer and values.answer(in_our_column)))
            case Privacy():
                return values.privacy_under(guess.header, text) not in ("", values.privacy(in_our_column))
            case LaneNames():
                context = self._layout.context
                chosen = context.lanes(visible(in_our_column)) or context.default_lanes
                return set(context.with_followers(context.lanes(text))) != set(context.with_followers(chosen))
        return lookup_key(text) != lookup_key(in_our_column) or len(text) > _LONGEST_COMPARED


def what_it_seems(guess: Guess) -> str:
    return wording.what_a_column_seems(guess.header, guess.column)


def ways_out(guess: Guess) -> str:
    return wording.how_to_settle_a_column(
        guess.header, guess.column, can_be_mapped=guess.meaning.proposed, may_name_a_place=guess.may_name_a_place
    )
