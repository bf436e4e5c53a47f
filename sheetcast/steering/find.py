"""Finding the row that a person means."""

import re

from alerts.text import bulleted
from core.model.columns import Column, Word
from core.model.failures import Misconfigured
from core.model.text import unaccented
from sheetcast.steering.explain import name_of
from sheets.cells.rows import Row, Sheet
from sheets.read import Reading

_LISTED = 10
_MOST_WORDS = 30


class NoSingleRow(Misconfigured):
    """Its text says what was found, and how to name one row."""


def find_row(reading: Reading, words: str) -> Row:
    """By its id, as `row 12`, or by the beginnings of words in its topic or title."""
    sheet, asked = reading.sheet, words.strip()
    if row := reading.row(asked) or reading.row(asked.removeprefix("id ")):
        return row
    if number := re.fullmatch(r"row (\d{1,7})", asked, re.IGNORECASE):
        found = [row for row in sheet.rows if row.at + 1 == int(number[1])]
    else:
        found = sheet.repeats.get(asked) or _with_words(sheet, asked)
    if len(found) == 1:
        return found[0]
    if not found:
        raise NoSingleRow(f'No row fits "{asked[:60]}". Give words from its topic, its id, or "row" and its number.')
    found = sorted(found, key=lambda row: row.word is Word.USED)
    named = [
        f"{name_of(reading, row)}: {sheet.text(row, Column.STATUS) or sheet.names[row.word]}" for row in found[:_LISTED]
    ]
    lines = bulleted(named, _LISTED, of=len(found))
    advice = f'Say which, with more words or like this: "row {found[0].at + 1}".'
    raise NoSingleRow("\n".join([f'{len(found):,} rows fit "{asked[:60]}":', *lines, advice]))


def _with_words(sheet: Sheet, words: str) -> list[Row]:
    wanted = [word.strip("\"'“”„‘’«».,:;!?") for word in unaccented(words).split()[:_MOST_WORDS]]
    # "ant" must not find "plants", nor "part 1" find "part 12".
    patterns = [re.compile(rf"(?<![a-z\d]){re.escape(word)}(?!(?<=\d)\d)") for word in wanted if word]

    def fits(row: Row) -> bool:
        text = f"{row.topic} {sheet.text(row, Column.TITLE)}"
        text = text.lower() if text.isascii() else unaccented(text)
        return all(pattern.search(text) for pattern in patterns)

    return list(filter(fits, sheet.rows)) if patterns else []
