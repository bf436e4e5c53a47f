"""Presses of the buttons under alerts. A button in an old message must not act on what has happened since."""

from datetime import datetime

from alerts.buttons import Action, read_press
from alerts.kinds import PHRASES
from alerts.subjects import subject_now
from alerts.telegram import Incoming
from core.ledger.memos import Memo
from core.model.alert import Alert, Kind
from core.model.columns import Word
from core.model.records import Intent
from core.model.states import IntentState
from publisher import repair
from sheetcast.bot.answer import Answer
from sheetcast.running.delivery import wording
from sheetcast.steering import controls
from sheetcast.wiring import App
from sheets.apply import FOREIGN_CLAIMS
from sheets.cells.rows import Row
from sheets.read import Reading

_ANSWERED, _ANSWERS_KEPT = Memo[list[int]]("answered alerts", []), 200
_QUESTIONS = {
    Action.ASK_RETRY: ("Send {} again? If it did arrive, there will be two.", "Yes, send it again", Action.RETRY),
    Action.ASK_DROP: ("Give {} up? Whatever reached the platform stays there.", "Yes, drop it", Action.DROP),
}
_NOT_OURS = "That button did nothing: it belongs to another project, or is from before an upgrade or a rebuild."


def press(app: App, incoming: Incoming) -> Answer:
    pressed = read_press(incoming.text)
    alert = app.ledger.outbox.get(pressed.alert_id) if pressed else None
    if pressed is None or pressed.ledger != app.ledger.memos.ledger_id():
        if (
            incoming.in_our_chat
            and alert
            and alert.kind in PHRASES
            and PHRASES[alert.kind].buttons
            and _is_open(app, alert)
        ):
            app.ledger.outbox.ask_again(alert)
            return Answer(f"{_NOT_OURS} A request that is still open here follows, with new buttons.")
        return Answer(f"{_NOT_OURS} /status says what needs a person now.")
    if alert is None:
        return Answer(controls.SETTLED)
    if pressed.action in _QUESTIONS:
        app.sheet.fresh()
        (question, yes, confirmed), words = _QUESTIONS[pressed.action], wording(app)
        return Answer(question.format(words.row(alert)), [words.button(yes, confirmed, alert)])
    about = subject_now(alert.row_id, app.ledger.topics.get(alert.row_id)) if alert.row_id else None
    return Answer(_act(app, pressed.action, alert), about=about)


def _act(app: App, action: Action, alert: Alert) -> str:
    if action is Action.CONFIRM:
        return controls.confirm(app, alert.id)
    if action is Action.APPROVE:
        return controls.approve(app, alert.row_id, alert.facts["take"])
    if action in (Action.RETRY, Action.DROP):
        return _resolve(app, action, alert)

    def is_as_told(reading: Reading, row: Row) -> bool:
        verdict = reading.queue.verdict_on(row.id)
        return _is_open(app, alert) and (action is not Action.UNCLAIM or bool(verdict and verdict.is_foreign_claim))

    reply = controls.type_status(
        app, alert.row_id, Word.UNUSED if action is Action.UNCLAIM else Word(action), is_as_told
    )
    app.ledger.memos.put(_ANSWERED, [*app.ledger.memos.get(_ANSWERED)[-_ANSWERS_KEPT:], alert.id])
    return reply


def _resolve(app: App, action: Action, alert: Alert) -> str:
    intent = _intent(app, alert)
    lane = next((lane for lane in app.lanes.values() if intent and lane.destination == intent.destination), None)
    if lane is None:
        return controls.SETTLED
    binding = app.sheet.sync().binding
    if action is Action.RETRY:
        reply = repair.resolve_by_retry(app.publisher, lane, binding, alert.row_id)
    else:
        reply = repair.drop_unless_queued(app.publisher, lane, binding, alert.row_id)
    app.sheet.sync()
    return f"{wording(app).row(alert)}\n{reply}"


def _is_open(app: App, alert: Alert) -> bool:
    """Whether what it asked about is still as it said."""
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
    return next((i for i in app.ledger.intents.of([alert.row_id]) if i.id == alert.facts.get("intent")), None)
