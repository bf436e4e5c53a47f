"""Presses of the buttons under alerts. A button in an old message must not act on what has happened since."""

from datetime import datetime

from alerts.delivery import ABOUT_A_CARD
from alerts.subjects import read_press, recall, subject_now
from alerts.telegram import Incoming
from core.ledger.memos import Memo
from core.model.alert import Alert, ButtonAction, Kind
from core.model.columns import Status
from core.model.records import Intent
from core.model.states import IntentState
from core.wording import bot as wording
from core.wording.alerts import PHRASES
from core.wording.card import DONE, SAMPLE_PRESS, SAMPLE_WAS_PRESSED
from core.wording.steering import SETTLED
from publisher import repair
from sheetcast.bot import cards
from sheetcast.bot.answer import LAPSE_HOURS, Answer, NotCarriedOut
from sheetcast.running.delivery import wording as alert_wording
from sheetcast.steering import controls
from sheetcast.wiring import App
from sheets.apply import FOREIGN_CLAIMS
from sheets.cells.rows import Row
from sheets.read import SheetState

_ANSWERED = Memo[list[int]]("answered alerts", [])
_ANSWERS_KEPT = 200
# These let a video out. Redo and Drop keep one back, so they count however old they are.
_LAPSING = {
    ButtonAction.APPROVE,
    ButtonAction.CONFIRM,
    ButtonAction.KEEP,
    ButtonAction.RETRY,
    ButtonAction.UNCLAIM,
    ButtonAction.UNHOLD,
}


def lapses(incoming: Incoming) -> bool:
    """Say whether this press counts only while it is recent."""
    pressed = read_press(incoming.text)
    return pressed is not None and pressed.action in _LAPSING


def press(app: App, incoming: Incoming, *, has_lapsed: bool) -> Answer:
    """Carry out an operator's press of a button."""
    if incoming.text == SAMPLE_PRESS:
        return Answer(toast=SAMPLE_WAS_PRESSED)
    pressed = read_press(incoming.text)
    alert = app.ledger.outbox.get(pressed.alert_id) if pressed else None
    if pressed is None or pressed.ledger != app.ledger.memos.ledger_id():
        return _refuse_foreign_button(app, incoming, alert)
    if alert is None:
        return _answer_too_late(app, incoming, pressed.action)
    if has_lapsed:
        raise NotCarriedOut(wording.press_has_lapsed(alert_wording(app).row(alert), LAPSE_HOURS))
    if alert.kind in ABOUT_A_CARD:
        return cards.press(app, incoming, pressed.action, alert)
    if pressed.action in (ButtonAction.ASK_RETRY, ButtonAction.ASK_DROP):
        return _ask_to_confirm(app, pressed.action, alert)
    about = subject_now(alert.row_id, app.ledger.topics.get(alert.row_id)) if alert.row_id else None
    return Answer(_act(app, pressed.action, alert), about=about)


def _answer_too_late(app: App, incoming: Incoming, action: ButtonAction) -> Answer:
    """Answer a press whose matter has ended. A second tap on what has just been done is not worth a message."""
    about = recall(app.ledger, incoming.message)
    card = app.ledger.cards.get(about.row_id, about.take) if about else None
    if about and card and card.who_chose(action) and not cards.open_request(app, about):
        return Answer(toast=DONE[action], changes_a_card=True)
    return Answer(SETTLED)


def _refuse_foreign_button(app: App, incoming: Incoming, alert: Alert | None) -> Answer:
    """Answer a button from another ledger. Our alert with its number may be the one meant, so that is sent again."""
    if alert is None or not incoming.in_our_chat:
        return Answer(wording.FOREIGN_BUTTON)
    has_buttons = alert.kind is Kind.APPROVAL or (alert.kind in PHRASES and PHRASES[alert.kind].buttons)
    if not (has_buttons and _is_open(app, alert)):
        return Answer(wording.FOREIGN_BUTTON)
    app.ledger.outbox.ask_again(alert)
    return Answer(wording.FOREIGN_BUTTON_AND_NEW_REQUEST)


def _ask_to_confirm(app: App, action: ButtonAction, alert: Alert) -> Answer:
    app.sheet.fresh()  # The question gives the row's number as it is now.
    words = alert_wording(app)
    if action is ButtonAction.ASK_RETRY:
        yes = words.button(wording.YES_SEND_AGAIN, ButtonAction.RETRY, alert)
        return Answer(wording.ask_whether_to_send_again(words.row(alert)), [yes])
    yes = words.button(wording.YES_DROP, ButtonAction.DROP, alert)
    return Answer(wording.ask_whether_to_drop(words.row(alert)), [yes])


def _act(app: App, action: ButtonAction, alert: Alert) -> str:
    if action is ButtonAction.CONFIRM:
        return controls.confirm(app, alert.id)
    if action in (ButtonAction.RETRY, ButtonAction.DROP):
        return _resolve(app, action, alert)
    return _type_status(app, action, alert)


def _type_status(app: App, action: ButtonAction, alert: Alert) -> str:
    """Type the button's word into the row's status, if the row is still as the alert described it."""

    def is_unchanged(reading: SheetState, row: Row) -> bool:
        if action is ButtonAction.UNHOLD:
            is_as_added = row.word is Status.HOLD and app.ledger.topics.get(row.id) is None
            return is_as_added and alert.id not in app.ledger.memos.get(_ANSWERED)
        if action is ButtonAction.UNCLAIM:
            verdict = reading.queue.verdict_on(row.id)
            if not (verdict and verdict.is_foreign_claim):
                return False
        return _is_open(app, alert)

    word = Status.UNUSED if action in (ButtonAction.UNCLAIM, ButtonAction.UNHOLD) else Status(action)
    outcome = controls.type_status(app, alert.row_id, word, is_unchanged)
    app.ledger.memos.put(_ANSWERED, [*app.ledger.memos.get(_ANSWERED)[-_ANSWERS_KEPT:], alert.id])
    return outcome


def _resolve(app: App, action: ButtonAction, alert: Alert) -> str:
    intent = _intent(app, alert)
    lane = next((lane for lane in app.lanes.values() if intent and lane.destination == intent.destination), None)
    if lane is None:
        return SETTLED
    binding = app.sheet.sync().binding
    if action is ButtonAction.RETRY:
        outcome = repair.resolve_by_retry(app.publisher, lane, binding, alert.row_id)
    else:
        outcome = repair.drop_unless_queued(app.publisher, lane, binding, alert.row_id)
    app.sheet.sync()
    return wording.with_the_rows_name(outcome, alert.row_id, alert_wording(app).row(alert))


def _is_open(app: App, alert: Alert) -> bool:
    """Say whether what the alert asked about is still as the alert described it."""
    topic = app.ledger.topics.get(alert.row_id)
    match alert.kind:
        case Kind.STUCK_CLAIM:
            since = datetime.fromisoformat(alert.facts["since"])
            return app.ledger.memos.get(FOREIGN_CLAIMS).get(alert.row_id) == since
        case Kind.APPROVAL:
            return bool(topic and topic.render and topic.take == alert.facts["take"])
        case Kind.TOPIC_FAILED:
            return bool(topic and topic.version == alert.facts["version"])
        case Kind.REFUSED:
            # A second refusal leaves the intent just as the first did, so only the earlier press tells them apart.
            intent, answered = _intent(app, alert), alert.id in app.ledger.memos.get(_ANSWERED)
            return intent is not None and intent.state is IntentState.FAILED and not answered
    return alert.about is not None


def _intent(app: App, alert: Alert) -> Intent | None:
    intents = app.ledger.intents.of([alert.row_id])
    return next((intent for intent in intents if intent.id == alert.facts.get("intent")), None)
