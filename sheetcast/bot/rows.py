"""The commands about one row, which is named by words or by the message that they answer."""

from collections.abc import Callable

from alerts import subjects
from alerts.subjects import Subject
from alerts.telegram import Incoming
from core.model.alert import Kind
from sheetcast.bot.answer import Answer, NotUnderstood
from sheetcast.steering import controls, explain
from sheetcast.steering.find import NoSingleRow, find_row
from sheetcast.wiring import App
from sheets.cells.rows import Row
from sheets.read import Reading


def why(app: App, incoming: Incoming, words: str) -> Answer:
    reading = app.sheet.peek()
    try:
        row = _row_meant(app, reading, incoming, words)
    except (NoSingleRow, NotUnderstood) as unclear:
        return Answer(str(unclear))
    about = subjects.subject_now(row.id, app.ledger.topics.get(row.id)) if reading.row(row.id) is row else None
    return Answer(f"{explain.name_of(reading, row)}\n{explain.why(app, reading, row)}", about=about)


def hold(app: App, incoming: Incoming, words: str) -> Answer:
    return _on_row(app, incoming, words, lambda about: controls.hold(app, about.row_id))


def unhold(app: App, incoming: Incoming, words: str) -> Answer:
    return _on_row(app, incoming, words, lambda about: controls.unhold(app, about.row_id))


def approve(app: App, incoming: Incoming, words: str) -> Answer:
    def act(about: Subject) -> str:
        asked = app.ledger.outbox.open_problems([Kind.APPROVAL])
        alert = next((a for a in asked if (a.row_id, a.facts["take"]) == (about.row_id, about.take)), None)
        if alert and not subjects.was_shown(app.ledger, about, incoming.message):
            app.ledger.outbox.ask_again(alert)
            raise NotUnderstood("Its latest take had not been shown here. Its preview follows; approve it there.")
        return controls.approve(app, about.row_id, about.take)

    return _on_row(app, incoming, words, act)


def redo(app: App, incoming: Incoming, words: str) -> Answer:
    """In a reply, the words say what to change."""
    naming, feedback = ("", words.strip()) if incoming.reply_to else (words, "")
    try:
        return _on_row(app, incoming, naming, lambda about: controls.redo(app, about, feedback))
    except NoSingleRow as unclear:
        raise NotUnderstood(f"{unclear}\nTo say what to change, send it as a reply to the preview.") from None


def _on_row(app: App, incoming: Incoming, words: str, act: Callable[[Subject], str]) -> Answer:
    """What a command is about is recorded first, so that if it comes again it can't reach a later take."""
    if (about := subjects.recall(app.ledger, incoming.message)) is None:
        app.sheet.sync()
        reading = app.sheet.judge_again()
        row = _row_meant(app, reading, incoming, words)
        if reading.row(row.id) is not row:
            raise NotUnderstood(
                f"{explain.name_of(reading, row)} shares its id with another row. Change it in the sheet."
            )
        about = subjects.recall(app.ledger, incoming.reply_to)
        about = about or subjects.subject_now(row.id, app.ledger.topics.get(row.id))
        if about.row_id != row.id:  # "/approve great" under one preview must not approve "Great Lakes".
            raise NotUnderstood(
                f"Your words fit {explain.name_of(reading, row)}, and you replied to a message about another row. "
                "Reply with the command alone, or send it as a new message."
            )
        subjects.remember(app.ledger, incoming.message, about := about._replace(is_preview=False))
    return Answer(act(about), about=about)


def _row_meant(app: App, reading: Reading, incoming: Incoming, words: str) -> Row:
    if words.strip():
        return find_row(reading, words)
    if (about := subjects.recall(app.ledger, incoming.reply_to)) is None:
        unknown = "I can't tell which row that message is about. " * bool(incoming.reply_to)
        raise NotUnderstood(f"{unknown}Add words from the row's topic, or reply to a message of mine about that row.")
    if (row := reading.row(about.row_id)) is None:
        raise NotUnderstood("The row that the message is about has been deleted, or shares its id with another.")
    return row
