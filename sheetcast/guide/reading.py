"""Agreeing on how the sheet is read: its columns, its status words, and the rows that are no topics."""

import calendar
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC

from core.model.columns import Column, Status
from core.model.failures import NeedsPerson
from core.model.text import plain_header, plain_word
from core.wording import cells as cell_wording
from core.wording.common import count, listed, quoted
from sheetcast.guide.conversation import Conversation
from sheetcast.guide.draft import Draft, Table
from sheets import setup as sheet_setup
from sheets.cells import values
from sheets.cells.columns import HEADER_WITHIN, Grid, Headers, Words, cell_at
from sheets.cells.rows import Row, Sheet
from sheets.recognise.guesses import Guess
from sheets.recognise.header_words import words_of
from sheets.recognise.proposals import Proposal, propose
from sheets.tables.base import Snapshot

_MOST_QUESTIONS_OF_A_KIND = 12
_MOST_KINDS = 6
_LEFT_ALONE = "ignore"
_MEANINGS = {Status.UNUSED.value: "Waiting", Status.USED.value: "Out", Status.HOLD.value: "On hold"}
_WHAT_READING_DOES = {Column.URL: "Use it: a row with a link there is out, and new links go there"}
_HEADERS_OF_KINDS = {"format", "formato", "type", "tipo", "typ", "kind", "art"}
_WORDS_FOR_KINDS = {"short", "shorts", "long", "reel", "reels"}
_MONTHS = {name.casefold() for name in calendar.month_name if name}


@dataclass(frozen=True)
class Reading:
    """What was agreed, beyond the keys of `[sheet]`."""

    kinds: list[str]
    """The sheet's words for its kinds of video, the commonest first. It is empty if no column has any."""
    existing: Status
    """What the rows become if the status column is new."""
    to_hold: set[str]
    """The topics of the waiting rows that are not to go out."""
    has_scripts: bool


def agree_on_reading(talk: Conversation, draft: Draft, snapshot: Snapshot) -> Reading:
    agreement = _Agreement(talk, snapshot)
    agreement.settle_columns()
    kinds = agreement.settle_kinds()
    agreement.settle_words()
    draft.table["sheet"] |= agreement.as_settings()
    with draft.app() as app:
        unfinished = sheet_setup.is_unfinished(app.ledger, snapshot)
        existing = Status.HOLD
        if unfinished or agreement.lacks_statuses:
            question = "No column says which rows are out. What are the rows that have no link to a video?"
            existing = Status(talk.choose("rows", question, _MEANINGS, Status.HOLD.value))
        session = app.sheet.session
        plan = sheet_setup.plan_setup(session, snapshot, existing=existing, approval=False, unfinished=unfinished)
    sheet = plan.sheet
    to_hold = _headings(talk, sheet, plan.waiting) | _held_by_other_statuses(talk, plan, agreement.other_statuses)
    waiting = sum(row.topic not in to_hold for row in plan.waiting)
    out = sum(row.word is Status.USED or bool(sheet.links(row)) for row in sheet.rows)
    if plan.existing is Status.USED:
        out = len(sheet.rows)
    talk.tell(f"Rows: {out:,} out, {waiting:,} waiting, {len(sheet.rows) - out - waiting:,} on hold.")
    has_scripts = "script" in map(plain_header, sheet.layout.header)
    return Reading(kinds, existing, to_hold, has_scripts)


class _Agreement:
    """The keys of `[sheet]` so far. Each answer changes what `setup` would propose, so that is asked for anew."""

    def __init__(self, talk: Conversation, snapshot: Snapshot) -> None:
        self._talk, self._snapshot, self._grid = talk, snapshot, snapshot.grid
        self._columns: dict[Column, str] = {}
        self._ignore: list[str] = []
        self._words: dict[str, list[str]] = {}
        self._is_guessed_well = True
        self.other_statuses: list[str] = []
        """The headers of the columns with status words that sheetcast is not to go by."""

    def as_settings(self) -> Table:
        columns = {column.value: header for column, header in self._columns.items()}
        table = {"columns": columns, "ignore": list(dict.fromkeys(self._ignore)), "words": self._words}
        return {key: value for key, value in table.items() if value}

    @property
    def lacks_statuses(self) -> bool:
        layout = self._headers.layout(self._grid)
        return Column.STATUS not in layout.at and any(map(any, self._grid[layout.header_row + 1 :]))

    def settle_columns(self) -> None:
        proposal = self._proposal()
        if Column.TOPIC not in proposal.columns and self._headers.find_row(self._grid) is None:
            self._columns[Column.TOPIC] = self._ask_for_topics(_first_row_of_several_cells(self._grid))
            proposal = self._proposal()
        self._columns |= proposal.columns
        self._ignore += proposal.ignore
        self._talk.tell(self._description(proposal))
        self._is_guessed_well = self._talk.confirm("columns", "Is that right?", default=True)
        if not self._is_guessed_well:
            self._ask_about_each_column()
        self._settle_other_statuses()

    def settle_kinds(self) -> list[str]:
        """Find the column that tells kinds of video apart, if any does, and settle the remaining doubts."""
        kinds = self._kinds()
        proposal = self._proposal()
        for guess in proposal.unsure_columns:
            self._settle_doubt(guess)
        for switch in proposal.switches:
            question = f"Does {quoted(switch.header)} say whether a row may go out?"
            if not self._talk.confirm(f"switch.{switch.header}", question, default=True):
                self._ignore.append(switch.header)
        return kinds

    def settle_words(self) -> None:
        guessed = {text: word for word, texts in self._proposal().words.items() for text in texts}
        ours = Words({})
        rows_by_word = _rows_by_status(self._cells(self._headers.layout(self._grid).at.get(Column.STATUS)))
        asked = 0
        for text, rows in rows_by_word.items():
            meaning = ours.meaning(text) if ours.is_known(text) else guessed.get(text)
            is_in_doubt = not ours.is_known(text) and (meaning is None or not self._is_guessed_well)
            if is_in_doubt and asked < _MOST_QUESTIONS_OF_A_KIND:
                asked += 1
                question = f"The status {quoted(text)} is on {count(rows, 'row')}. What does it mean?"
                meaning = Status(self._talk.choose(f"status.{text}", question, _MEANINGS, meaning or Status.HOLD))
            elif is_in_doubt:
                meaning = Status.HOLD
                self._talk.tell("The rows with rarer statuses stay on hold.")
            if meaning in (Status.UNUSED, Status.USED):
                self._words.setdefault(str(meaning), []).append(text)
        # The first spelling is the one that sheetcast writes, so ours is listed too where the sheet uses it.
        self._words = {word: texts for word, texts in self._words.items() if not all(map(ours.is_known, texts))}

    @property
    def _headers(self) -> Headers:
        return Headers(self._columns, self._ignore)

    def _proposal(self) -> Proposal:
        return propose(self._grid, self._headers, Words({}), self._snapshot.zone or UTC)

    def _cells(self, at: int | None) -> list[str]:
        below = self._grid[self._headers.layout(self._grid).header_row + 1 :]
        return [text for cells in below if (text := cell_at(cells, at).strip())]

    def _in_use(self) -> dict[Column, str]:
        """Return the headers of the columns that are read as ours, less those that only sheetcast fills."""
        layout = self._headers.layout(self._grid)
        added = (Column.ROW_ID, Column.NOTE, Column.WRITE_TOKEN)
        return {column: layout.name(column) for column in layout.at if column not in added or column in self._columns}

    def _description(self, proposal: Proposal) -> str:
        lines = ["This is how it reads the tab:"]
        lines += [f"  {quoted(header):<24} is read as {column}" for column, header in self._in_use().items()]
        for word, texts in proposal.words.items():
            lines += [f"  {quoted(text):<24} means {_MEANINGS[word].lower()}" for text in texts]
        in_doubt = dict.fromkeys([*(guess.header for guess in proposal.unsure_columns), *proposal.other_statuses])
        if in_doubt:
            lines.append(
                f"It is not sure of {listed([quoted(header) for header in in_doubt])}, and asks about that next."
            )
        return "\n".join(lines)

    def _ask_for_topics(self, headers: Iterable[str]) -> str:
        choices = {header.strip(): header.strip() for header in headers if header.strip()}
        if not choices:
            raise NeedsPerson("That tab is empty. Type topic in A1, and a few topics below it.")
        none = "(none)"
        choices[none] = "None: the tab has no headers"
        header = self._talk.choose("topics", "Which column has the topics?", choices)
        if header == none:
            self._talk.forget("topics")
            raise NeedsPerson("Insert a row at the top of the tab, and type topic above your topics.")
        return header

    def _ask_about_each_column(self) -> None:
        in_use, header_row = self._in_use(), self._grid[self._headers.layout(self._grid).header_row]
        topics = self._ask_for_topics([in_use.pop(Column.TOPIC), *header_row])
        self._columns = {Column.TOPIC: topics}
        for guessed, header in in_use.items():
            is_added_by_setup = self._snapshot.binding and self._talk.recall(f"column.{header}") is None
            if header == topics or (is_added_by_setup and header == guessed):
                continue
            free = [column for column in Column if column not in (*self._columns, Column.WRITE_TOKEN)]
            choices = {_LEFT_ALONE: "Nothing: leave it alone"} | {column.value: column.value for column in free}
            default = guessed.value if guessed in free else _LEFT_ALONE
            answer = self._talk.choose(f"column.{header}", f"What is {quoted(header)}?", choices, default)
            if answer == _LEFT_ALONE:
                self._leave_alone(header)
            else:
                self._columns[Column(answer)] = header

    def _leave_alone(self, header: str) -> None:
        """Stop reading a column. If it has the header of one that sheetcast needs, that one gets another."""
        self._columns = {column: theirs for column, theirs in self._columns.items() if theirs != header}
        if plain_header(header) in (Column.STATUS, Column.URL):
            self._columns.setdefault(Column(plain_header(header)), f"sheetcast {plain_header(header)}")
        self._ignore.append(header)

    def _settle_other_statuses(self) -> None:
        proposal, current = self._proposal(), self._in_use().get(Column.STATUS)
        unsure = [guess.header for guess in proposal.unsure_columns if guess.column is Column.STATUS]
        others = [*unsure, *proposal.other_statuses]
        if not others:
            return
        layout = self._headers.layout(self._grid)
        places = {text.strip(): at for at, text in enumerate(layout.header)}
        headers = [current, *others] if current else others
        choices = {header: f"{header}: {_commonest(self._cells(places[header]))}" for header in headers}
        if not current:
            choices[_LEFT_ALONE] = "None of them"
        chosen = self._talk.choose("status-column", "Which column says whether a row is out?", choices)
        if chosen in others:
            self._columns[Column.STATUS] = chosen
        self.other_statuses = [header for header in headers if header != chosen]
        for header in self.other_statuses:
            self._leave_alone(header)

    def _kinds(self) -> list[str]:
        layout = self._headers.layout(self._grid)
        seem_to = [guess.at for guess in self._proposal().unsure_columns if guess.column is Column.LANES]
        places = [layout.at[Column.LANES]] if Column.LANES in layout.at else layout.unknown
        for at in places:
            header = layout.header[at].strip()
            kinds = _words_by_frequency(self._cells(at))
            is_named_so = at in seem_to or at not in layout.unknown or _HEADERS_OF_KINDS.intersection(words_of(header))
            is_likely = is_named_so or _WORDS_FOR_KINDS.intersection(map(str.casefold, kinds))
            if not (is_likely and 0 < len(kinds) <= _MOST_KINDS):
                continue
            question = f"{quoted(header)} says {listed(kinds)}. Does that decide where and when a video goes out?"
            if self._talk.confirm(f"kinds.{header}", question, default=True):
                self._columns[Column.LANES] = header
                return kinds
            self._leave_alone(header)
        return []

    def _settle_doubt(self, guess: Guess) -> None:
        choices = {"hold": "Decide later: the rows that it may concern wait", _LEFT_ALONE: "Leave it alone"}
        can_be_read = guess.meaning.proposed and not guess.may_name_a_place and guess.column is not Column.LANES
        if can_be_read and self._headers.layout(self._grid).at.get(guess.column) is None:
            choices[guess.column.value] = _WHAT_READING_DOES.get(guess.column, f"Read it as {guess.column}")
        seems = cell_wording.what_a_column_seems(guess.header, guess.column).partition(", but")[0]
        answer = self._talk.choose(f"doubt.{guess.header}", f"{seems}. What should sheetcast do?", choices)
        if answer == _LEFT_ALONE:
            self._ignore.append(guess.header)
        elif answer == guess.column:
            self._columns[guess.column] = guess.header


def _first_row_of_several_cells(grid: Grid) -> list[str]:
    """Return the likeliest header. A title above it has only one cell."""
    filled = [cells for cells in grid[:HEADER_WITHIN] if any(cells)]
    return next((cells for cells in filled[:3] if sum(map(bool, cells)) > 1), filled[0] if filled else [])


def _rows_by_status(cells: Iterable[str]) -> Counter[str]:
    """Count the rows that have each status, under its commonest spelling."""
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for text, rows in Counter(cells).most_common():
        counts[spellings.setdefault(plain_word(text), text)] += rows
    return counts


def _commonest(cells: Iterable[str]) -> str:
    return ", ".join(text[:30] for text, _ in _rows_by_status(cells).most_common(3))


def _words_by_frequency(cells: Iterable[str]) -> list[str]:
    """Return the words of these cells as a `lanes` cell is split, each in its first spelling."""
    spellings: dict[str, str] = {}
    words: Counter[str] = Counter()
    for text, rows in Counter(cells).items():
        for word in values.lanes(text, {}):
            words[spellings.setdefault(word.casefold(), word)] += rows
    return [word for word, _ in words.most_common()]


def _headings(talk: Conversation, sheet: Sheet, waiting: list[Row]) -> set[str]:
    """Ask about the waiting rows that may be headings, and return the topics of those that are."""

    def is_bare(row: Row) -> bool:
        others = (text for header, text in sheet.fields(row).items() if header != sheet.layout.name(Column.TOPIC))
        return not any(text and values.answer(text) is not False for text in others)

    bare = [row for row in waiting if is_bare(row)]
    is_unusual = len(bare) <= _MOST_QUESTIONS_OF_A_KIND and 2 * sum(map(is_bare, sheet.rows)) < len(sheet.rows)
    alike = [row for row in bare if _reads_like_a_heading(row.topic)]
    if len(alike) == len(sheet.rows):  # A team that types all its topics in capitals.
        alike = []
    doubted = bare if is_unusual else alike
    singly, rest = doubted[:_MOST_QUESTIONS_OF_A_KIND], doubted[_MOST_QUESTIONS_OF_A_KIND:]
    headings = set()
    for row in singly:
        question = f"Row {row.at + 1}, {quoted(row.topic)}, has no other cell. Is it a topic?"
        if not talk.confirm(f"topic.{row.topic}", question, default=row not in alike):
            headings.add(row.topic)
    if rest:
        question = f"More rows are like that ({len(rest):,}), such as {quoted(rest[0].topic)}. Are they topics?"
        if not talk.confirm("more-topics", question, default=False):
            headings.update(row.topic for row in rest)
    return headings


def _reads_like_a_heading(topic: str) -> bool:
    words = [word for word in topic.casefold().split() if not word.isdecimal()]
    return topic.isupper() or topic.endswith(":") or values.is_divider(topic) or _MONTHS.issuperset(words)


def _held_by_other_statuses(talk: Conversation, plan: sheet_setup.SetupPlan, headers: list[str]) -> set[str]:
    """Ask about the waiting rows of which a second status column says something else. Return those to hold."""
    held = set()
    for header in headers:
        at = plan.sheet.their_headers.get(header)
        topics_by_word: dict[str, list[str]] = {}
        for row in plan.waiting:
            text = cell_at(row.cells, at).strip()
            if text and values.status(text) is not Status.UNUSED:
                topics_by_word.setdefault(text, []).append(row.topic)
        for number, (text, topics) in enumerate(topics_by_word.items()):
            question = f"{quoted(header)} says {quoted(text)} on {count(len(topics), 'waiting row')}. Publish those?"
            is_asked = number < _MOST_QUESTIONS_OF_A_KIND
            if not (is_asked and talk.confirm(f"publish.{header}.{text}", question, default=False)):
                held.update(topics)
    return held
