"""Finding the row that a person means, and giving its account."""

import re
from dataclasses import replace

from core.model.columns import AT_REST, Column, Status
from core.model.failures import Misconfigured
from core.model.text import unaccented
from core.queue.account import account, prospects
from core.queue.problems import Problem
from core.queue.row_lanes import named_lanes
from core.queue.verdict import Verdict
from core.wording import rows as wording
from core.wording import steering
from core.wording.common import row_name
from sheetcast.wiring import App
from sheets.cells.rows import Row, Sheet
from sheets.read import SheetState

_MOST_WORDS = 30
_LISTED = 10


class NoSingleRow(Misconfigured):
    """The words fit no row, or several. Its text says what was found, and how to name one row."""


def find_row(reading: SheetState, words: str) -> Row:
    """Find a row by its id, as `row 12`, or by the beginnings of words in its topic or title."""
    sheet, asked = reading.sheet, words.strip()
    if row := reading.row(asked) or reading.row(asked.removeprefix("id ")):
        return row
    if number := re.fullmatch(r"row (\d{1,7})", asked, re.IGNORECASE):
        found = [row for row in sheet.rows if row.at + 1 == int(number[1])]
    else:
        found = sheet.repeats.get(asked) or _rows_with_words(sheet, asked)
    if len(found) == 1:
        return found[0]
    if not found:
        raise NoSingleRow(steering.no_row_fits(asked))
    first = sorted(found, key=lambda row: row.word is Status.USED)[:_LISTED]
    named = [(name_of(reading, row), sheet.text(row, Column.STATUS) or sheet.names[row.word]) for row in first]
    raise NoSingleRow(steering.several_rows_fit(asked, named, len(found), example=first[0].at + 1))


def _rows_with_words(sheet: Sheet, words: str) -> list[Row]:
    wanted = [word.strip("\"'“”„‘’«».,:;!?") for word in unaccented(words).split()[:_MOST_WORDS]]
    # "ant" must not find "plants", nor "part 1" find "part 12".
    patterns = [re.compile(rf"(?<![a-z\d]){re.escape(word)}(?!(?<=\d)\d)") for word in wanted if word]

    def fits(row: Row) -> bool:
        text = f"{row.topic} {sheet.text(row, Column.TITLE)}"
        text = text.lower() if text.isascii() else unaccented(text)
        return all(pattern.search(text) for pattern in patterns)

    return list(filter(fits, sheet.rows)) if patterns else []


def name_of(reading: SheetState, row: Row) -> str:
    words = row.topic or reading.sheet.text(row, Column.TITLE) or reading.sheet.text(row, Column.FILE)
    return row_name(words[:100], row.at + 1, row.id)


def why(app: App, reading: SheetState, row: Row) -> str:
    """Say when the row goes out, or what it waits for and what to do."""
    queue, verdict = reading.queue, reading.verdict_of(row)
    if verdict is None and row.word not in AT_REST:
        return _why_unexamined(app, reading, row)
    if verdict is None:
        verdict = Verdict(app.sheet.facts_of(reading, row), intents=app.ledger.intents.of([row.id]))
    ahead = prospects(queue, verdict, app.clock.now())
    return wording.why(account(verdict), ahead, queue.names, app.today(), name_lanes=len(queue.lanes) > 1)


def _why_unexamined(app: App, reading: SheetState, row: Row) -> str:
    sheet, queue, facts = reading.sheet, reading.queue, app.sheet.facts_of(reading, row)
    lanes = named_lanes(facts.lanes, queue.policy.routing)
    problem = facts.problem or (lanes if isinstance(lanes, Problem) else None)
    return wording.why_unexamined(
        replace(account(Verdict(facts, problem=problem)), needs_approval=facts.approved is False),
        queue.names,
        rows_above=sum(other.word is Status.UNUSED for other in sheet.rows if other.at < row.at),
        is_in_question=row.id in queue.unexamined_in_question,
        has_link=bool(sheet.links(row)),
    )
