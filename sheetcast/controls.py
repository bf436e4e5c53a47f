"""What an operator can ask for. The bot and the command line both come here, and asking twice acts once."""

from collections.abc import Callable

from core.model.columns import Column, Word
from core.model.failures import Invalid
from core.model.states import TopicState
from sheetcast.wiring import App
from sheets.board import Board
from sheets.rows import Row
from sheets.tables.base import Change

MAX_TOPIC = 2000
SETTLED = "That is already settled."


def set_paused(app: App, paused: bool) -> str:
    app.ledger.memos.set_paused(paused)
    return "Paused: nothing new is rendered or released until you resume." if paused else "Resumed."


def add_topic(app: App, row_id: str, topic: str) -> str:
    """The caller derives `row_id` from the request, so a request that comes twice finds its row."""
    if not 0 < len(topic) <= MAX_TOPIC:
        raise Invalid(f"Say /add and then the topic, in at most {MAX_TOPIC:,} characters.")

    def plan(board: Board) -> Change | None:
        sheet = board.sheet
        if row_id in sheet.by_id:
            return None
        # Inserted, so it can overwrite nothing; under the last topic, not under the last checkbox.
        at, columns = (sheet.rows[-1].at if sheet.rows else sheet.layout.header_row) + 1, sheet.layout.at
        cells = {Column.ROW_ID: row_id, Column.TOPIC: topic, Column.STATUS: sheet.words.spelling(Word.UNUSED)}
        return Change({at: {columns[column]: text for column, text in cells.items()}}, insert_row=at)

    app.sheet.edit(plan)
    return f"Added as {row_id}: {topic}"


def approve(app: App, row_id: str, take: int | None = None) -> str:
    """With `take`, only the render that the person was shown."""

    def is_current(board: Board, row: Row) -> bool:
        entry = board.open.get(row_id)
        topic = entry.topic if entry and entry.unapproved else None
        return bool(topic and topic.state is TopicState.RENDERED and take in (None, topic.take))

    acted = False

    def plan(board: Board) -> Change | None:
        nonlocal acted
        row = board.row(row_id)
        if row is None or not is_current(board, row):
            return None
        acted = True
        if Column.APPROVED in board.sheet.layout.at:
            return Change({row.at: {board.sheet.layout.at[Column.APPROVED]: True}})
        topic = board.open[row_id].topic
        app.ledger.topics.approve(row_id, topic.take if topic else 0)
        return None

    app.sheet.edit(plan)
    return (
        f"{row_id} is approved, and goes out in its turn." if acted else f"{row_id} is not waiting for that approval."
    )


def type_status(app: App, row_id: str, word: Word, still_wanted: Callable[[Board, Row], bool]) -> str:
    """Type the word as an editor would, so that it takes the same path."""
    typed = False

    def plan(board: Board) -> Change | None:
        nonlocal typed
        row = board.row(row_id)
        if row is None or row.word in (word, Word.USED) or not still_wanted(board, row):
            return None
        typed = True
        return Change({row.at: {board.sheet.layout.at[Column.STATUS]: board.sheet.words.spelling(word)}})

    app.sheet.edit(plan)
    return f"{row_id} is set to {word}." if typed else SETTLED
