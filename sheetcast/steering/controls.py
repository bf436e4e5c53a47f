"""What an operator can do to rows. Each is typed into the sheet as an editor would, and asking twice acts once."""

from collections.abc import Callable, Mapping

from core.model.alert import Subject
from core.model.columns import Column, Status
from core.model.failures import Invalid
from core.model.states import TopicState
from core.wording import steering as wording
from sheetcast.steering.rows import name_of, why
from sheetcast.wiring import App
from sheets.cells.rows import Row, Sheet
from sheets.column_memory import LOST_COLUMNS
from sheets.new_rows import NewRow, add_rows
from sheets.read import SheetState
from sheets.tables.base import Change


def confirm(app: App, question: int | None = None) -> str:
    """Let the rows that look like an accident go out. With `question`, only while that alert is still the one open."""
    reading = app.sheet.sync()
    asked = [verdict.row_id for verdict in reading.queue.verdicts if verdict.awaits_confirmation]
    if not asked or (question is not None and app.ledger.outbox.get(question) is None):
        return wording.NOTHING_TO_CONFIRM
    with app.ledger.transaction():
        app.ledger.memory.confirm([*asked, *reading.queue.unexamined_in_doubt])
        app.ledger.memos.forget(LOST_COLUMNS)
    app.sheet.sync()
    return wording.confirmed(len(asked) + len(reading.queue.unexamined_in_doubt))


def add_topics(app: App, topics: Mapping[str, str], lane: str | None = None) -> SheetState:
    """Add topics under these ids. They derive from the request, so one that comes twice finds its rows."""

    def rows_for(sheet: Sheet) -> list[NewRow]:
        cells = {}
        if lane and Column.LANES in sheet.layout.at:
            cells[sheet.layout.at[Column.LANES]] = lane
        elif lane and set(app.lanes_meant(lane)) != set(app.routing.default):
            raise Invalid(wording.NO_COLUMN_FOR_LANES)
        return [NewRow(row_id, topic, Status.UNUSED, cells) for row_id, topic in topics.items()]

    return add_rows(app.sheet, app.ledger, rows_for)


def approve(app: App, row_id: str, take: int | None = None) -> str:
    """Approve a row's video. With `take`, approve only the render that the person was shown."""
    acted = False

    def plan(reading: SheetState) -> Change | None:
        nonlocal acted
        row, verdict = reading.row(row_id), reading.queue.open.get(row_id)
        topic = verdict.topic if verdict and verdict.needs_approval and verdict.is_rendered else None
        if row is None or topic is None or take not in (None, topic.take):
            return None
        acted = True
        if Column.APPROVED in reading.sheet.layout.at:
            return Change({row.at: {reading.sheet.layout.at[Column.APPROVED]: True}})
        app.ledger.topics.approve(row_id, topic.take)
        return None

    app.sheet.edit(plan)
    topic = app.ledger.topics.get(row_id)
    if topic and take not in (None, topic.take):
        return wording.OTHER_TAKE
    return reply_about(app, row_id, wording.APPROVED if acted else wording.NOT_WAITING_FOR_APPROVAL)


def redo(app: App, shown: Subject, feedback: str = "") -> str:
    """Have the take that was shown rendered again. The feedback waits in the ledger for the word that is typed."""
    seen = shown.take, shown.redos

    def is_as_shown(reading: SheetState, row: Row) -> bool:
        verdict = reading.queue.verdict_on(row.id)
        topic = verdict.topic if verdict else None
        if verdict is None or row.word is Status.HOLD or (topic and (topic.take, topic.redos) != seen):
            return False
        if topic is None or topic.state not in (TopicState.RENDERED, TopicState.FAILED):
            return verdict.awaits_confirmation and not feedback
        content = verdict.row and verdict.row.content
        creator = app.settings.creator_for(next(iter(topic.lanes.values()), ""))
        if feedback and content and not creator.is_changed_by_feedback(content):
            raise Invalid(wording.feedback_changes_nothing(name_of(reading, row)))
        app.ledger.topics.give_feedback(topic, feedback)
        return True

    if app.sheet.type_status(shown.row_id, Status.REDO, is_as_shown):
        return reply_about(
            app, shown.row_id, wording.RENDERED_AGAIN_WITH_FEEDBACK if feedback else wording.RENDERED_AGAIN
        )
    topic = app.ledger.topics.get(shown.row_id)
    if topic and (topic.redos, topic.feedback) == (shown.redos + 1, feedback):
        return wording.SETTLED
    if topic and (topic.take, topic.redos) != seen:
        return wording.OTHER_TAKE
    return reply_about(app, shown.row_id, wording.NOT_RENDERED_AGAIN)


def hold(app: App, row_id: str) -> str:
    app.sheet.type_status(row_id, Status.HOLD, lambda reading, row: True)
    row = app.sheet.latest().row(row_id)
    return reply_about(app, row_id, wording.HELD if row and row.word is Status.HOLD else wording.TOO_LATE_TO_HOLD)


def unhold(app: App, row_id: str) -> str:
    typed = app.sheet.type_status(row_id, Status.UNUSED, lambda reading, row: row.word is Status.HOLD)
    return reply_about(app, row_id, wording.NO_LONGER_ON_HOLD if typed else wording.NOT_ON_HOLD)


def type_status(app: App, row_id: str, word: Status, still_wanted: Callable[[SheetState, Row], bool]) -> str:
    if not app.sheet.type_status(row_id, word, still_wanted):
        return wording.SETTLED
    return reply_about(app, row_id, wording.set_to(app.sheet.latest().queue.names[word]))


def reply_about(app: App, row_id: str, what: str) -> str:
    """Say what was done, and how the row stands now."""
    reading = app.sheet.judge_again()
    if (row := reading.row(row_id)) is None:
        return wording.ROW_IS_GONE
    return f"{what}: {name_of(reading, row)}\n{why(app, reading, row)}"
