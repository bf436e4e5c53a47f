"""From verdicts to cells: what must change for the Topics tab to show them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.model.columns import Column, Status
from core.model.records import Intent, Topic
from core.model.states import TopicState
from core.queue.account import account
from core.queue.links import with_our_links
from core.queue.problems import Code
from core.queue.verdict import Verdict
from core.wording import rows as wording
from sheets.cells.columns import LaneUrl, cell_at
from sheets.cells.note_cell import with_our_part
from sheets.cells.rows import Row, Sheet, new_row_id
from sheets.read import SheetState
from sheets.tables.base import CellWrites


class Differences(NamedTuple):
    cells: CellWrites
    shown: list[Topic]
    """The topics whose state the sheet shows once the cells are written."""
    whole: bool
    """Whether these are all the differences, with none cut off by the limit."""


def new_ids(sheet: Sheet, limit: int) -> dict[int, str]:
    """Return ids for the rows that lack one, by their place. Waiting rows come first."""
    blank = sorted(
        (row for row in sheet.rows if not row.id), key=lambda r: r.word is not Status.UNUSED or bool(sheet.links(r))
    )
    return {row.at: new_row_id() for row in blank[:limit]}


def differences(reading: SheetState, limit: int) -> Differences:
    """Return the cells that must change, for at most `limit` rows and with claims first."""
    sheet, names = reading.sheet, reading.queue.names
    cells: CellWrites = {}
    shown: list[Topic] = []
    for verdict in sorted(reading.queue.verdicts, key=lambda verdict: verdict.status_to_write is not Status.CLAIMED):
        if verdict.row is None:
            continue
        row = sheet.row_at(verdict.row.number - 1)
        has_say = _has_say_on_note(verdict, was_noted=row.id in reading.noted)
        note = wording.note(account(verdict), names) if has_say else None
        if differing := dict(_cells(sheet, row, verdict, note)):
            if len(cells) == limit:
                return Differences(cells, shown, False)
            cells[row.at] = differing
        if verdict.topic and not verdict.topic.shown_in_sheet:
            shown.append(verdict.topic)
    return Differences(cells, shown, True)


def _has_say_on_note(verdict: Verdict, *, was_noted: bool) -> bool:
    """A row that is left alone keeps the note that it has, unless that was a remark that no longer holds."""
    assert verdict.row
    if was_noted or (verdict.topic and not verdict.topic.shown_in_sheet):
        return True
    if verdict.problem:
        return verdict.problem.is_noted
    return verdict.row.word not in (Status.USED, Status.HOLD)


def _cells(sheet: Sheet, row: Row, verdict: Verdict, note: str | None) -> Iterator[tuple[int, str | bool]]:
    at = sheet.layout.at
    if verdict.status_to_write and verdict.status_to_write is not row.word:
        yield at[Column.STATUS], sheet.words.spelling(verdict.status_to_write)
    if _shows_links(verdict):
        yield from _links(sheet, row, Column.URL, at[Column.URL], verdict.intents)
        for column, place in sheet.layout.lane_urls.items():
            yield from _links(sheet, row, column, place, [i for i in verdict.intents if i.lane == column.lane])
    if note is not None and not sheet.details(row, Column.NOTE).computed:
        current = cell_at(row.cells, at[Column.NOTE])
        if (text := with_our_part(current, note)) != current:
            yield at[Column.NOTE], text
    if verdict.clear_approval and not sheet.details(row, Column.APPROVED).computed:
        yield at[Column.APPROVED], sheet.approval(row, False)


def _links(
    sheet: Sheet, row: Row, column: Column | LaneUrl, place: int, intents: Sequence[Intent]
) -> Iterator[tuple[int, str]]:
    """An editor's formula stays. The link is on the Renders tab all the same."""
    label, link = sheet.text(row, column), sheet.cells.link(row, column)
    if not sheet.details(row, column).computed and (url := with_our_links(link, intents)) != link:
        yield place, url if label in url or label == link else f"{label} {url}"


def _shows_links(verdict: Verdict) -> bool:
    """Only a row that is taken for the topic gets the topic's links."""
    if verdict.topic is None or verdict.row is None:
        return False
    if verdict.problem and verdict.problem.code is Code.UPDATE_OF_ANOTHER_LINK:
        return False
    if verdict.topic.state is TopicState.DONE:
        return verdict.status_to_write is Status.USED
    return verdict.row.topic == verdict.topic.topic
