"""What `setup` takes a sheet's own headers and status words to mean. A person confirms every guess."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import tzinfo

from core.model.columns import Column, Word
from core.model.text import key, keys, plain_header, plain_word
from sheets import vocabulary
from sheets.cells import values
from sheets.cells.columns import HEADER_WITHIN, Grid, Headers, Layout, Words, cell_at
from sheets.recognise.guesses import Guess, Guesser, Sign, is_known_header, names_a_status, rank
from sheets.vocabulary import Holds

_OFTEN_THEIR_OWN = {Column.CATEGORY: Holds.CATEGORY, Column.LANGUAGE: Holds.LANGUAGE}
"""A column with our header may list the team's own subjects, or programming languages."""


@dataclass
class Proposal:
    columns: dict[Column, str] = field(default_factory=dict)
    ignore: list[str] = field(default_factory=list)
    words: dict[Word, list[str]] = field(default_factory=dict)
    unsure_columns: list[Guess] = field(default_factory=list)
    """They hold rows, and only a person can tell whether they are ours."""
    unsure_words: list[str] = field(default_factory=list)
    """They mean published in some sheets and only rendered in others."""

    def __bool__(self) -> bool:
        return bool(self.columns or self.ignore or self.words)


def propose(grid: Grid, headers: Headers, words: Words, zone: tzinfo) -> Proposal:
    """What to add to the settings, which `headers` and `words` stand for."""
    header_row = headers.find_row(grid)
    if header_row is None:
        scores = [sum(text in headers or is_known_header(text) for text in cells) for cells in grid[:HEADER_WITHIN]]
        if not any(scores):
            return Proposal()
        header_row = scores.index(max(scores))
    return _Proposer(headers.layout_at(grid, header_row), grid[header_row + 1 :], words, zone).propose()


class _Proposer:
    def __init__(self, layout: Layout, rows: Grid, words: Words, zone: tzinfo) -> None:
        self._layout, self._rows, self._words = layout, rows, words
        self._guesser = Guesser(layout, rows, zone)
        self._at = dict(layout.at)

    def propose(self) -> Proposal:
        layout, proposal = self._layout, Proposal()
        # The status first: it tells whether the rows with a link are out.
        guesses = sorted(self._guesser.guesses(), key=lambda g: (g.meaning.column is not Column.STATUS, rank(g)))
        whole = [guess for guess in guesses if guess.whole]
        if not any(guess.meaning.column is Column.STATUS and self._can_serve(guess) for guess in whole):
            self._take_any_status()
        for guess in whole:
            column = guess.meaning.column
            if column not in self._at and self._can_serve(guess):
                self._at[column] = guess.at
            elif column is not Column.TOPIC:
                proposal.unsure_columns.append(guess)
        # With a lane called youtube, "YouTube URL" is that lane's own column. But a channel's past is read from `url`.
        for at in layout.lane_urls.values():
            if any(self._guesser.holds(Holds.VIDEO_LINK, text) for text in self._guesser.sample(at)):
                self._at.setdefault(Column.URL, at)
        if Column.TOPIC not in self._at and Column.TITLE in self._at:
            self._at[Column.TOPIC] = self._at.pop(Column.TITLE)
        for at in layout.unknown:
            ids = self._filled(at) if plain_header(layout.header[at]) == vocabulary.ROW_ID else None
            if ids is not None and len(set(ids)) == len(ids) and at not in self._at.values():
                self._at.setdefault(Column.ROW_ID, at)
        new = (column for column in Column if self._at.get(column) not in (None, layout.at.get(column)))
        proposal.columns = {column: layout.header[self._at[column]].strip() for column in new}
        for column, kind in _OFTEN_THEIR_OWN.items():
            sample = self._guesser.sample(layout.at.get(column))
            unmapped = plain_header(layout.name(column)) == column
            if sample and unmapped and not any(self._guesser.holds(kind, text) for text in sample):
                proposal.ignore.append(layout.name(column))
        self._add_words(proposal)
        return proposal

    def _take_any_status(self) -> None:
        """For want of a better one, a `Production status` that says "Posted" is the sheet's status."""
        for at in self._layout.unknown:
            if names_a_status(self._layout.header[at]) and Word.USED in map(values.status, set(self._filled(at))):
                self._at.setdefault(Column.STATUS, at)

    def _can_serve(self, guess: Guess) -> bool:
        meaning, sample = guess.meaning, self._guesser.sample(guess.at)
        if guess.may_name_a_place or (meaning.column is Column.URL and not self._lists_what_is_out(guess)):
            return False
        if meaning.column is Column.LANES:
            context = self._layout.context
            return not sample or any(name in context.platforms for text in sample for name in context.lanes(text))
        fitting = not sample or meaning.column is Column.STATUS or any(self._guesser.fits(meaning, t) for t in sample)
        return meaning.proposed and fitting

    def _lists_what_is_out(self, guess: Guess) -> bool:
        """Links on rows that say they are waiting, or on every row, are more likely the topics' sources."""
        rows = [cells for cells in self._rows if any(text.strip() for text in cells)]
        linked = [cells for cells in rows if self._guesser.fits(guess.meaning, cell_at(cells, guess.at).strip())]
        statuses = [self._meaning(cell_at(cells, self._at.get(Column.STATUS))) for cells in linked]
        if statuses.count(Word.UNUSED) > statuses.count(Word.USED):
            return False
        return guess.sign is Sign.NAME or len(linked) < len(rows) or None not in statuses

    def _meaning(self, status: str) -> Word | None:
        known = self._words.meaning(status)
        return ((values.status(status) or known) if known is Word.HOLD else known) if status.strip() else None

    def _add_words(self, proposal: Proposal) -> None:
        seen = set()
        for text, _ in Counter(self._filled(self._at.get(Column.STATUS))).most_common():
            if self._words.meaning(text) is Word.HOLD and (plain := plain_word(text)) not in seen:
                seen.add(plain)
                if key(text) in keys(vocabulary.PUBLISHED_OR_RENDERED):
                    proposal.unsure_words.append(text)
                elif (word := values.status(text)) in (Word.UNUSED, Word.USED):
                    assert word
                    proposal.words.setdefault(word, []).append(text)

    def _filled(self, at: int | None) -> list[str]:
        return [text for cells in self._rows if (text := cell_at(cells, at).strip())]
