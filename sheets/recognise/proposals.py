"""What `setup` takes a sheet's own headers and status words to mean. A person confirms every guess."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import tzinfo

from core.model.columns import Column, Status
from core.model.text import lookup_key, plain_header, plain_word
from sheets import vocabulary
from sheets.cells import values
from sheets.cells.columns import HEADER_WITHIN, Grid, Headers, Layout, Words, cell_at
from sheets.recognise.guesses import CellKind, Evidence, Guess, Guesser, is_known_header, names_a_status, rank
from sheets.recognise.switches import Switch, switches

_OFTEN_THEIR_OWN = {Column.CATEGORY: CellKind.CATEGORY, Column.LANGUAGE: CellKind.LANGUAGE}
"""A column with our header may list the team's own subjects, or programming languages."""
_WORDS_QUOTED = 3
_ID_HEADER = "id"
"""Only this very header is proposed for `row_id`. `Video ID` and the like are other things."""


@dataclass
class Proposal:
    """What to add under `[sheet]` in the settings, and what only a person can decide."""

    columns: dict[Column, str] = field(default_factory=dict)
    ignore: list[str] = field(default_factory=list)
    words: dict[Status, list[str]] = field(default_factory=dict)
    unsure_columns: list[Guess] = field(default_factory=list)
    """Columns that hold rows back, and of which only a person can tell whether they are ours."""
    unsure_words: list[str] = field(default_factory=list)
    """Statuses that mean published in some sheets and only rendered in others."""
    switches: list[Switch] = field(default_factory=list)
    other_statuses: dict[str, list[str]] = field(default_factory=dict)
    """Further columns of status words, which hold no row, each with a few of its words."""

    def __bool__(self) -> bool:
        return bool(self.columns or self.ignore or self.words)


def propose(grid: Grid, headers: Headers, words: Words, zone: tzinfo) -> Proposal:
    """Return what to add to the settings. `headers` and `words` stand for what the settings say already."""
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
        """The places of our columns: those that the settings give, and those proposed so far."""

    def propose(self) -> Proposal:
        unsure_columns = self._take_guesses()
        self._take_lane_links_as_url()
        if Column.TOPIC not in self._at and Column.TITLE in self._at:
            self._at[Column.TOPIC] = self._at.pop(Column.TITLE)
        self._take_ids()
        words, unsure_words = self._status_words()
        return Proposal(
            self._new_columns(),
            self._columns_to_ignore(),
            words,
            unsure_columns,
            unsure_words,
            switches=list(switches(self._layout, self._guesser, self._guesser.guesses())),
            other_statuses=self._other_statuses(unsure_columns),
        )

    def _other_statuses(self, unsure_columns: list[Guess]) -> dict[str, list[str]]:
        spoken_for = {*self._at.values(), *(guess.at for guess in unsure_columns)}
        found = {}
        for at in self._layout.unknown:
            sample = self._guesser.sample(at)
            statuses = [text for text in sample if self._guesser.is_of_kind(text, CellKind.STATUS)]
            if at not in spoken_for and statuses and len(statuses) >= len(sample) / 2:
                found[self._layout.header[at].strip()] = list(dict.fromkeys(statuses))[:_WORDS_QUOTED]
        return found

    def _take_guesses(self) -> list[Guess]:
        """Give each of our columns the likeliest of theirs that can serve as it. Return the guesses left over."""
        guesses = [guess for guess in self._guesser.guesses() if guess.is_whole_column]
        # The status comes first, since it tells whether the rows with a link are out.
        guesses.sort(key=lambda guess: (guess.column is not Column.STATUS, rank(guess)))
        if not any(guess.column is Column.STATUS and self._can_serve(guess) for guess in guesses):
            self._take_any_status()
        left_over = []
        for guess in guesses:
            if guess.column not in self._at and self._can_serve(guess):
                self._at[guess.column] = guess.at
            elif guess.column is not Column.TOPIC:
                left_over.append(guess)
        return left_over

    def _take_any_status(self) -> None:
        """Take a column such as `Production status` for the sheet's status, if some cell of it says "Posted"."""
        for at in self._layout.unknown:
            if names_a_status(self._layout.header[at]) and Status.USED in map(values.status, set(self._filled(at))):
                self._at.setdefault(Column.STATUS, at)

    def _take_lane_links_as_url(self) -> None:
        # With a lane called youtube, "YouTube URL" is that lane's own column. But a channel's past is read from `url`.
        for at in self._layout.lane_urls.values():
            if self._has_any(CellKind.VIDEO_LINK, self._guesser.sample(at)):
                self._at.setdefault(Column.URL, at)

    def _take_ids(self) -> None:
        for at in self._layout.unknown:
            if plain_header(self._layout.header[at]) == _ID_HEADER and at not in self._at.values():
                ids = self._filled(at)
                if len(set(ids)) == len(ids):
                    self._at.setdefault(Column.ROW_ID, at)

    def _new_columns(self) -> dict[Column, str]:
        layout = self._layout
        new = [column for column in Column if column in self._at and self._at[column] != layout.at.get(column)]
        return {column: layout.header[self._at[column]].strip() for column in new}

    def _columns_to_ignore(self) -> list[str]:
        """Return the headers that are ours by name, but under which the team keeps something else."""
        headers = []
        for column, kind in _OFTEN_THEIR_OWN.items():
            header, sample = self._layout.name(column), self._guesser.sample(self._layout.at.get(column))
            if sample and plain_header(header) == column and not self._has_any(kind, sample):
                headers.append(header)
        return headers

    def _status_words(self) -> tuple[dict[Status, list[str]], list[str]]:
        """Return the unknown statuses whose meaning is clear, the commonest first, and those whose meaning is not."""
        clear: dict[Status, list[str]] = {}
        unclear, seen = [], set()
        for text, _ in Counter(self._filled(self._at.get(Column.STATUS))).most_common():
            if self._words.meaning(text) is not Status.HOLD or plain_word(text) in seen:
                continue
            seen.add(plain_word(text))
            word = values.status(text)
            if lookup_key(text) in vocabulary.keys("published_or_rendered"):
                unclear.append(text)
            elif word is Status.UNUSED or word is Status.USED:
                clear.setdefault(word, []).append(text)
        return clear, unclear

    def _can_serve(self, guess: Guess) -> bool:
        """Return whether it is safe to propose that a column be read as the one of ours that it seems to be."""
        if guess.may_name_a_place or not guess.meaning.proposed:
            return False
        if guess.column is Column.URL and not self._lists_what_is_out(guess):
            return False
        sample = self._guesser.sample(guess.at)
        if not sample or guess.column is Column.STATUS:
            return True
        if guess.column is Column.LANES:
            context = self._layout.context
            return any(name in context.platforms for text in sample for name in context.lanes(text))
        return any(self._guesser.fits(guess.meaning, text) for text in sample)

    def _lists_what_is_out(self, guess: Guess) -> bool:
        """Return whether a column of links is of videos that are out.

        Links on rows that say they are waiting, or on every row, are more likely the topics' sources.
        """
        rows = [cells for cells in self._rows if any(text.strip() for text in cells)]
        linked = [cells for cells in rows if self._guesser.fits(guess.meaning, cell_at(cells, guess.at).strip())]
        statuses = [self._likely_status(cell_at(cells, self._at.get(Column.STATUS))) for cells in linked]
        if statuses.count(Status.UNUSED) > statuses.count(Status.USED):
            return False
        return guess.evidence is Evidence.NAME or len(linked) < len(rows) or None not in statuses

    def _likely_status(self, text: str) -> Status | None:
        """Return what a status means by the settings, or else commonly. A blank cell gives None."""
        if not text.strip():
            return None
        word = self._words.meaning(text)
        if word is Status.HOLD:
            return values.status(text) or word
        return word

    def _has_any(self, kind: CellKind, texts: list[str]) -> bool:
        return any(self._guesser.is_of_kind(text, kind) for text in texts)

    def _filled(self, at: int | None) -> list[str]:
        texts = (cell_at(cells, at).strip() for cells in self._rows)
        return [text for text in texts if text]
