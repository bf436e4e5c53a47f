"""What an operator can do to rows. Each is typed into the sheet as an editor would, and asking twice acts once."""

from collections.abc import Callable, Mapping

from core.model.alert import Alert, Kind, Subject
from core.model.columns import Column, Status
from core.model.failures import Invalid
from core.model.states import TopicState
from core.queue import last_meant
from core.wording import steering as wording
from sheetcast.steering.rows import name_of, why
from sheetcast.wiring import App
from sheets.cells.rows import Row, Sheet
from sheets.new_rows import NewRow, add_rows
from sheets.notice import watched_in
from sheets.read import SheetState
from sheets.tables.base import Change


def confirm(app: App, question: int | None = None) -> str:
    """Take the rows that the open question has shown as they read. With `question`, it must still be that alert."""
    shown = _open_question(app)
    if question is not None and (shown is None or shown.id != question):
        return wording.SETTLED
    answered: list[str] = []

    def plan(reading: SheetState) -> None:
        answered[:] = _covered_by(shown, reading) if shown else []
        watched = watched_in(reading.sheet, app.sheet.policy)
        with app.sheet.session.still_exclusive():
            pasts = [past for past in app.ledger.memory.among(answered).values() if past.is_in_question]
            app.ledger.memory.record([last_meant.confirmed(past, watched) for past in pasts])

    app.sheet.edit(plan)
    still_open = _open_question(app)
    return wording.confirmed(len(answered), still_open.facts["reason"] if still_open else "")


def _open_question(app: App) -> Alert | None:
    return next(iter(app.ledger.outbox.open_problems([Kind.CONFIRM])), None)


def _covered_by(question: Alert, reading: SheetState) -> list[str]:
    """Return the rows that are as the question showed them. Those that it only counted must be no more."""
    asked = [verdict for verdict in reading.queue.verdicts if verdict.awaits_confirmation]
    listed = [row.row_id for row in asked if question.has_shown(row.row_id, row.change_in_question)]
    counted = reading.queue.unexamined_in_question
    is_as_counted = len(listed) == len(asked) and len(asked) + len(counted) <= question.facts["count"]
    return [*listed, *counted] if is_as_counted else listed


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
    """Approve a row's video. With `take`, approve only the render and the words that the person was shown."""
    requests = (alert for alert in app.ledger.outbox.open_problems([Kind.APPROVAL]) if alert.row_id == row_id)
    shown = next((alert.facts.get("revision", 0) for alert in requests if take is not None), None)
    outcome = wording.NOT_WAITING_FOR_APPROVAL

    def plan(reading: SheetState) -> Change | None:
        nonlocal outcome
        row, verdict = reading.row(row_id), reading.queue.open.get(row_id)
        topic = verdict.topic if verdict and verdict.needs_approval and verdict.is_rendered else None
        if row is None or verdict is None or topic is None or take not in (None, topic.take):
            return None
        if shown not in (None, verdict.revision):
            outcome = wording.CHANGED_SINCE_SHOWN
            return None
        outcome, column = wording.APPROVED, reading.sheet.layout.at.get(Column.APPROVED)
        with app.sheet.session.still_exclusive():
            app.ledger.memory.approve(row_id)
            if column is None:
                app.ledger.topics.approve(row_id, topic.take)
        return None if column is None or reading.sheet.cells.is_approved(row) else Change({row.at: {column: True}})

    app.sheet.edit(plan)
    topic = app.ledger.topics.get(row_id)
    if topic and take not in (None, topic.take):
        return wording.OTHER_TAKE
    return reply_about(app, row_id, outcome)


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
