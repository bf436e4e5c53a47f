"""What editors are told about a cell, a date or a column.

A text that begins in lower case goes on from "The ... cell", which is put before it with the sheet's own header.
"""

import json
from collections.abc import Sequence

from core.model.columns import COLUMNS, Column, Names, Status

_MOST_QUOTED = 40

# Cells

NO_WORDS = "has no words in it. Type a topic, or delete the row."
PICTURE_WITHOUT_ADDRESS = "shows a picture whose address can't be seen. Put its link there instead."


def unfinished_formula(shown: str) -> str:
    return f"shows {shown}. The row goes ahead once its formula gives a value."


def row_of_totals(topic: str, names: Names) -> str:
    return (
        f"says {_quoted(topic)}, so the row looks like a sum and not a video. "
        f"Type {names[Status.HOLD]} in {names[Column.STATUS]} to leave it alone, or add a word to the topic."
    )


def divider(topic: str, names: Names) -> str:
    return (
        f"says {_quoted(topic)} and the row has nothing else, so it looks like a divider and not a video. "
        f"Type {names[Status.HOLD]} in {names[Column.STATUS]} to leave it alone, or write the topic in plain words."
    )


def not_yes_or_no(text: str) -> str:
    return f"says {_quoted(text)}. Type yes or no."


def unknown_language(text: str) -> str:
    return (
        f"says {_quoted(text)}, which is no language that sheetcast knows. Type a code such as en or pt-BR. "
        "If the column is your own, add it to ignore under [sheet] in the settings."
    )


def unknown_status(text: str, meant: Status, names: Names) -> str:
    return (
        f"says {_quoted(text)}, which sheetcast doesn't know, so the row is left alone. "
        f"Type {names[meant]} if you meant that, or {names[Status.HOLD]} to keep it back."
    )


# Dates, times and time zones

NO_DATE = "is not an unambiguous date. Write it like 2027-04-03 15:00."
TIME_WITHOUT_DATE = "needs a date, since the row has a time. Write it like 2027-04-03."


def unreadable_date(text: str, why: str) -> str:
    return f"({text[:_MOST_QUOTED]}) {why}"


def unreadable_header(header: str, why: str) -> str:
    return f"The header {header} {why}"


def time_disagrees_with_date(names: Names) -> str:
    return f"disagrees with the {names[Column.PUBLISH_AT]} cell. Keep the date there and the time here."


def unknown_place(place: str) -> str:
    return f"names {place[:_MOST_QUOTED]}, which is no time zone. Write it like Europe/Berlin."


def foreign_zone_abbreviation(abbreviation: str, sheet_zone: str) -> str:
    return (
        f"names the time zone {abbreviation}, but the sheet's is {sheet_zone}. "
        "Name it in full, like Asia/Kolkata or UTC+05:30, or give the sheet that time zone."
    )


def no_time_zone(text: str) -> str:
    return f"says {_quoted(text)}, which is no time zone. Write it like Europe/Berlin or UTC+05:30."


# Headers

LANES_HINT = "Choose where this topic goes, or type several with commas between them."
HEADER_NOTES = {
    Column.TOPIC: "What the video is about. It is the only cell that a row needs.",
    Column.ROW_ID: "Filled in by sheetcast; it is how a row is recognised. Clear it in a row that you copy.",
    Column.STATUS: (
        "{unused} or blank: waiting. {claimed}: on its way. {used}: out. {failed}: see the note.\n"
        "Type {hold} to stop a row, {redo} to render it again, {keep} to release the render as it is, "
        "{update} to send your edits to a video that is out."
    ),
    Column.URL: "Where it went out. A row with a link here counts as {used}.",
    Column.NOTE: "Why a row is waiting, and what to do next.",
    Column.APPROVED: "Only ticked rows go out.",
    Column.PUBLISH_AT: "A date and time to go out at, instead of the next slot.",
    Column.WRITE_TOKEN: "sheetcast marks its writes here. Leave it hidden.",
}
"""The notes that pop up on the headers. A status word in braces is replaced by the sheet's own word for it."""


def no_topic_column(header: str) -> str:
    return (
        f"The sheet has no column headed {header!r}. "
        "Put the header back, or run `sheetcast setup` to say which column holds the topics."
    )


def lost_column(header: str) -> str:
    return (
        f"The sheet no longer has a column headed {header!r}. "
        "Put the header back (File > Version history has it), or name the new one under [sheet] columns."
    )


def repeated_header(header: str, first_letter: str, second_letter: str) -> str:
    return (
        f"Columns {first_letter} and {second_letter} are both headed {header!r}. "
        "Rename one; nothing is written until then."
    )


# Columns that seem to be one of ours, but that the settings neither map nor ignore


def what_a_column_seems(header: str, column: Column) -> str:
    says = COLUMNS[column].says or f"a video's {column}"
    return f"The {header} column seems to say {says}, but sheetcast is not set to read it"


def how_to_settle_a_row(column: Column, names: Names) -> str:
    """Say what an editor can do in the sheet about one row that such a column holds."""
    if column in (Column.STATUS, Column.URL):
        return f"If this one is out, type {names[Status.USED]} in {names[Column.STATUS]}; if not, clear that cell."
    if column is Column.APPROVED:
        return "The row goes ahead once that cell says yes."
    if column in names.headers:
        return f"If it does, move what it says to the {names[column]} cell."
    return f"If it does, change its header to {column}."


def how_to_settle_a_column(header: str, column: Column, *, can_be_mapped: bool, may_name_a_place: bool) -> str:
    """Say what to put in the settings so that such a column holds no more rows."""
    in_toml = json.dumps(header, ensure_ascii=False)
    choices = f"{in_toml} to ignore"
    if can_be_mapped:
        choices = f"{column} = {in_toml} to columns, or {choices}"
    advice = f"To settle it for all rows, under [sheet] in the settings add {choices}."
    if may_name_a_place:
        advice += " Times count as the sheet's, unless the header names a zone like Asia/Kolkata."
    return advice


def switch_says_stop(header: str, text: str, *, stops_at: bool) -> str:
    return (
        f"The {header} cell {_says(text)}, so the row waits. It goes ahead once that cell says "
        f"{'no' if stops_at else 'yes'}. {_if_it_is_something_else(header)}"
    )


def switch_disagrees_with_lanes(header: str, text: str, lanes: Sequence[str], names: Names) -> str:
    where = f"the {names[Column.LANES]} cell" if Column.LANES in names.headers else "a column headed lanes"
    return (
        f"The {header} cell {_says(text)}, but the row would go to {', '.join(lanes) or 'no lane'}. "
        f"Change that cell, say in {where} where the row goes, or type {names[Status.HOLD]} in "
        f"{names[Column.STATUS]}. {_if_it_is_something_else(header)}"
    )


def what_a_switch_does(header: str, lanes: Sequence[str]) -> str:
    """Tell whoever runs `setup` about a yes/no column that will hold rows."""
    if lanes:
        does = f"whether a row goes to {' or '.join(lanes)}. A row whose lanes disagree with it is held"
    else:
        does = "whether a row may go out. The rows that it stops are held"
    return f"The {header} column seems to say {does}. {_if_it_is_something_else(header)}"


def second_status_column(header: str, words: Sequence[str], status_header: str) -> str:
    in_toml = json.dumps(header, ensure_ascii=False)
    return (
        f"Does the {header} column say whether a video has gone out? It holds status words "
        f"({', '.join(map(_quoted, words))}), but sheetcast goes by the {status_header} column alone. "
        f"If it does, under [sheet] in the settings add status = {in_toml} to columns. If not, add {in_toml} to ignore."
    )


def _if_it_is_something_else(header: str) -> str:
    in_toml = json.dumps(header, ensure_ascii=False)
    return f"If the column means something else, add {in_toml} to ignore under [sheet] in the settings."


def _says(text: str) -> str:
    return f"says {_quoted(text)}" if text else "is blank"


def _quoted(text: str) -> str:
    return repr(text[:_MOST_QUOTED])
