"""The commands about rows. A row is named by words from it, or by the message that the command replies to."""

import hashlib
import re
from collections.abc import Callable
from functools import partial

from alerts import subjects
from alerts.telegram import Incoming
from alerts.text import bulleted
from core.model.alert import ButtonAction, Subject
from core.model.text import visible
from core.wording import bot as wording
from core.wording.notes import worded
from core.wording.steering import ROW_IS_GONE
from sheetcast.bot import cards
from sheetcast.bot.answer import Answer, NotCarriedOut
from sheetcast.bot.lanes import occasion_of, publish_next
from sheetcast.steering import controls
from sheetcast.steering import rows as steering_rows
from sheetcast.steering.requests import ask_for_row
from sheetcast.steering.rows import NoSingleRow, find_row, name_of
from sheetcast.wiring import App
from sheets.cells.rows import Row
from sheets.read import SheetState

MAX_TOPIC = 2000
_MOST_ROWS_LISTED = 30
_BULLET = re.compile(r"^\s*[-*•–]\s+")


def why(app: App, incoming: Incoming, words: str) -> Answer:
    reading = app.sheet.peek()
    try:
        row = _row_meant(app, reading, incoming, words)
    except (NoSingleRow, NotCarriedOut) as unclear:
        return Answer(str(unclear))
    has_own_id = reading.row(row.id) is row
    about = subjects.subject_now(row.id, app.ledger.topics.get(row.id)) if has_own_id else None
    return Answer(f"{name_of(reading, row)}\n{steering_rows.why(app, reading, row)}", about=about)


def hold(app: App, incoming: Incoming, words: str) -> Answer:
    about = _subject_of_command(app, incoming, words)
    return _for_the_sender(app, incoming, about, ButtonAction.HOLD, lambda: controls.hold(app, about.row_id))


def unhold(app: App, incoming: Incoming, words: str) -> Answer:
    about = _subject_of_command(app, incoming, words)
    text = controls.unhold(app, about.row_id)
    cards.record_unhold_under_the_card(app, incoming, about)
    return Answer(text, about=about)


def approve(app: App, incoming: Incoming, words: str) -> Answer:
    """Approve a take, unless no card showed it as it is now when the command was written."""
    about = _subject_of_command(app, incoming, words)
    request = cards.open_request(app, about)
    if request and not (request.reminder and subjects.was_shown(app.ledger, about, incoming.message)):
        if app.ledger.messages.first_preview(about) is None:
            app.ledger.outbox.ask_again(request)
        raise NotCarriedOut(wording.TAKE_NOT_YET_SHOWN)
    approve_it = partial(controls.approve, app, about.row_id, about.take)
    return _for_the_sender(app, incoming, about, ButtonAction.APPROVE, approve_it)


def redo(app: App, incoming: Incoming, words: str) -> Answer:
    """Have a row rendered again. In a reply the words say what to change, and otherwise they name the row."""
    row_words, feedback = ("", words.strip()) if incoming.reply_to else (words, "")
    try:
        about = _subject_of_command(app, incoming, row_words)
    except NoSingleRow as unclear:
        raise NotCarriedOut(wording.feedback_needs_a_reply(unclear)) from None
    return _for_the_sender(app, incoming, about, ButtonAction.REDO, lambda: controls.redo(app, about, feedback))


def _for_the_sender(
    app: App, incoming: Incoming, about: Subject, action: ButtonAction, act: Callable[[], str]
) -> Answer:
    """Act as the button of the row's card would, and answer in words too, since that card may be far up the chat."""
    text, is_on_the_card = cards.choose(app, incoming, about, action, act)
    return Answer(text, about=about, changes_a_card=is_on_the_card)


def publish(app: App, incoming: Incoming, words: str) -> Answer:
    """Release the row that is named or replied to, or else the next in line. A lane's word wins over a row's."""
    lanes = app.lanes_meant(words)
    row_words = "" if lanes else words.strip()
    if not row_words and subjects.recall(app.ledger, incoming.reply_to) is None:
        return publish_next(app, incoming, words)
    about = _subject_of_command(app, incoming, row_words)
    return Answer(ask_for_row(app, about.row_id, occasion_of(app, incoming), lanes).answer, about=about)


def _subject_of_command(app: App, incoming: Incoming, words: str) -> Subject:
    """Find the row and take that a command is about, and record them: if it comes again it can't reach a later take."""
    if recorded := subjects.recall(app.ledger, incoming.message):
        return recorded
    app.sheet.sync()
    reading = app.sheet.judge_again()
    row = _row_meant(app, reading, incoming, words)
    if reading.row(row.id) is not row:
        raise NotCarriedOut(wording.row_shares_its_id(name_of(reading, row)))
    about = subjects.recall(app.ledger, incoming.reply_to)
    if about is None:
        about = subjects.subject_now(row.id, app.ledger.topics.get(row.id))
    elif about.row_id != row.id:  # "/approve great" under one preview must not approve "Great Lakes".
        raise NotCarriedOut(wording.words_fit_another_row(name_of(reading, row)))
    about = about._replace(is_preview=False, asks_for_feedback=False)
    subjects.remember(app.ledger, incoming.message, about)
    return about


def _row_meant(app: App, reading: SheetState, incoming: Incoming, words: str) -> Row:
    if words.strip():
        return find_row(reading, words)
    about = subjects.recall(app.ledger, incoming.reply_to)
    if about is None:
        raise NotCarriedOut(wording.REPLY_NAMES_NO_ROW if incoming.reply_to else wording.NO_ROW_NAMED)
    row = reading.row(about.row_id)
    if row is None:
        raise NotCarriedOut(ROW_IS_GONE)
    return row


def add(app: App, incoming: Incoming, words: str) -> Answer:
    """Add a row for each line of the message."""
    lane, text = _split_off_lane(app, words)
    lines = (visible(_BULLET.sub("", line)) for line in text.splitlines())
    topics = [line for line in lines if line]
    if not topics or max(map(len, topics)) > MAX_TOPIC:
        raise NotCarriedOut(wording.how_to_add(MAX_TOPIC))
    by_id = {_id_of_new_row(app, incoming, position): topic for position, topic in enumerate(topics)}
    reading = controls.add_topics(app, by_id, lane)
    if len(by_id) == 1:
        (row_id,) = by_id
        return Answer(controls.reply_about(app, row_id, wording.added(lane)), about=Subject(row_id))
    added = [_describe_new_row(reading, row) for row in map(reading.row, by_id) if row]
    return Answer("\n".join([f"{wording.added(lane)} ({len(by_id)}):", *bulleted(added, _MOST_ROWS_LISTED)]))


def _split_off_lane(app: App, words: str) -> tuple[str | None, str]:
    """Return the lane and the topics. A word for lanes stands beside /add, alone or before a colon."""
    first_line, _, below = words.partition("\n")
    name, _, beside = first_line.partition(":")
    if app.lanes_meant(name):
        return _as_spelled_in_the_settings(app, name), f"{beside}\n{below}"
    first_word = first_line.partition(" ")[0]
    if len(app.lanes) > 1 and first_word.casefold() in map(str.casefold, app.lanes):
        raise NotCarriedOut(wording.lane_or_topic(_as_spelled_in_the_settings(app, first_word)))
    return None, words


def _as_spelled_in_the_settings(app: App, lane_words: str) -> str:
    return ", ".join(app.headers.context.lanes_by_word(lane_words.strip()))


def _id_of_new_row(app: App, incoming: Incoming, position: int) -> str:
    """Derive the id from the message, so that a message which comes twice finds the rows that it made."""
    source = f"{app.telegram.bot_id} {incoming.chat} {incoming.message_id}"
    if position:
        source += f" {position}"
    return "tg" + hashlib.sha256(source.encode()).hexdigest()[:10]


def _describe_new_row(reading: SheetState, row: Row) -> str:
    name, verdict = name_of(reading, row), reading.verdict_of(row)
    if verdict and verdict.to_mend:
        return wording.added_but_held(name, worded(verdict.to_mend, reading.queue.names))
    return name
