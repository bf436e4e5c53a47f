"""The Telegram bot. An update is confirmed only after it is carried out, and carrying it out twice acts once."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from alerts.telegram import Incoming
from alerts.wording import Button, Buttons, button
from core.ledger.memos import Memo
from core.model.alert import Alert, Kind
from core.model.columns import Word
from core.model.failures import Failure, Invalid, LedgerUnavailable, NeedsPerson, Transient
from core.model.lanes import Request
from core.model.records import Intent
from core.model.states import IntentState
from core.queue.lineup import lineup
from publisher import repair
from sheetcast import controls, status
from sheetcast.wiring import App
from sheets.apply import FOREIGN_CLAIMS
from sheets.read import Reading
from sheets.rows import Row
from sheets.views.renders import outlook

log = logging.getLogger("sheetcast")
COMMANDS = {
    "status": "What is waiting, and what needs a person",
    "next": "The next releases",
    "add": "Add a topic: /add TOPIC",
    "publish": "Release one video now",
    "pause": "Stop rendering and releasing",
    "resume": "Carry on",
}
_LOCK = "bot"
_ANSWERED, _ANSWERS_KEPT = Memo[list[int]]("answered alerts", []), 200
# Telegram keeps an update for a day, and after a quiet week numbers them afresh.
_OFFSET_LIFE = timedelta(days=2)
_QUESTIONS = {
    Button.ASK_RETRY: ("Send {} again? If it did arrive, there will be two.", "Yes, send it again", Button.RETRY),
    Button.ASK_DROP: ("Give {} up? Whatever reached the platform stays there.", "Yes, drop it", Button.DROP),
}


class _ReadTo(NamedTuple):
    offset: int
    at: datetime


_READ_TO = Memo[_ReadTo | None]("bot {}", None)


def is_wanted(app: App) -> bool:
    return bool(app.settings.telegram.chat and app.settings.telegram.operators)


def poll(app: App, seconds: int = 0) -> int | None:
    """Returns how many of the operators' updates it handled, or None if another process is polling."""
    telegram, memos, handled = app.telegram, app.ledger.memos, 0
    with app.ledger.leases.lock(_LOCK) as held:
        if not held:
            return None
        read = memos.get(_READ_TO, telegram.bot_id)
        offset = read.offset if read and abs(app.clock.now() - read.at) < _OFFSET_LIFE else None
        for incoming in telegram.poll(offset, seconds):
            if offset is not None and incoming.update_id < offset:
                continue
            app.ledger.leases.fence(_LOCK)
            if incoming.user in app.settings.telegram.operators:
                _handle(app, incoming)
                handled += 1
            elif incoming.press_id:
                with suppress(Transient, Invalid, NeedsPerson):
                    telegram.acknowledge(incoming, "Only operators can do this.")
            offset = incoming.update_id + 1
            memos.put(_READ_TO, _ReadTo(offset, app.clock.now()), telegram.bot_id)
    return handled


def _handle(app: App, incoming: Incoming) -> None:
    buttons: Buttons = ()
    app.start_afresh()
    try:
        reply, buttons = _press(app, incoming) if incoming.press_id else (_command(app, incoming), ())
    except LedgerUnavailable:
        raise
    except (Failure, OSError) as failure:
        reply = f"That did not go through. {failure}"
    except Exception:
        # Left unconfirmed, it would come back with every poll, ahead of everything else.
        log.exception("The bot could not carry out an update.")
        reply = "That did not go through, for a reason that sheetcast did not foresee. Its log has the details."
    # The work is done: an answer that can't be sent is no reason to do it again.
    with suppress(Transient, Invalid, NeedsPerson):
        if incoming.press_id:
            app.telegram.acknowledge(incoming, reply)
    try:
        if reply:
            app.telegram.send(reply, buttons, chat=incoming.chat)
    except (Transient, Invalid, NeedsPerson) as failure:
        log.warning("The bot's answer was not sent. %s", failure)


def _command(app: App, incoming: Incoming) -> str:
    if not incoming.text.startswith("/"):
        return ""
    first, *rest = incoming.text.split(maxsplit=1)
    (name, _, addressee), argument = first[1:].casefold().partition("@"), "".join(rest).strip()
    if addressee and f"@{addressee}" != app.telegram.name().casefold():
        return ""
    request = f"{app.telegram.bot_id} {incoming.chat} {incoming.message_id}"
    match name:
        case "status":
            return status.as_text(status.overview(app))
        case "next":
            return (
                "\n".join(outlook(app.sheet.peek().queue, app.clock.now()).next_releases)
                or "Nothing is ready to go out."
            )
        case "add":
            return controls.add_topic(app, "tg" + hashlib.sha256(request.encode()).hexdigest()[:10], argument)
        case "publish":
            return _request_release(app, argument, f"bot {request}")
        case "pause" | "resume":
            return (controls.pause if name == "pause" else controls.resume)(app, argument or None)
    return "\n".join(f"/{command}: {meaning}" for command, meaning in COMMANDS.items())


def _request_release(app: App, lane: str, key: str) -> str:
    if not lane and len(app.lanes) > 1:
        return f"Say which lane: {', '.join(f'/publish {name}' for name in app.lanes)}"
    chosen, now = app.lane(lane or None), app.clock.now()
    if app.ledger.releases.is_met(key):
        return controls.SETTLED
    queue = app.sheet.peek().queue
    state, request = queue.lanes[chosen.name], Request(key, chosen.destination, chosen.name, None)
    if state.is_paused(now):
        return f"{chosen.name} is paused. Send /resume first."
    if not app.ledger.releases.is_free(chosen.destination, state.slot(key, now)):
        return f"{chosen.name} has had its releases for today (max_per_day)."
    requests = state.requests if any(other.key == key for other in state.requests) else [*state.requests, request]
    turns = takewhile(
        lambda turn: turn.slot, lineup(replace(state, requests=requests), queue.verdicts, now, queue.stalled)
    )
    if not (verdict := next((turn.verdict for turn in turns if turn.slot and turn.slot.key == key), None)):
        return f"Nothing {'else ' * bool(state.requests)}is ready to go out. /status says what is waiting."
    app.ledger.releases.request(request._replace(row_id=verdict.row_id))
    return f"Releasing on {chosen.name}: {verdict.name[:200]}"


def _press(app: App, press: Incoming) -> tuple[str, Buttons]:
    name, _, number = press.text.partition(":")
    alert = app.ledger.outbox.get(int(number)) if number.isdecimal() and len(number) < 10 else None
    if alert is None or name not in list(Button):
        return controls.SETTLED, ()
    if (action := Button(name)) in _QUESTIONS:
        question, yes, confirmed = _QUESTIONS[action]
        return question.format(f"{alert.facts['topic']} ({alert.row_id})"), [button(yes, confirmed, alert)]
    return _act(app, action, alert), ()


def _act(app: App, action: Button, alert: Alert) -> str:
    if action is Button.CONFIRM:
        return controls.confirm(app, alert.id)
    if action is Button.APPROVE:
        return controls.approve(app, alert.row_id, alert.facts["take"])
    if action is Button.UNCLAIM:

        def same_claim(reading: Reading, row: Row) -> bool:
            verdict, since = reading.queue.verdict_on(row.id), datetime.fromisoformat(alert.facts["since"])
            return bool(
                verdict and verdict.is_foreign_claim and app.ledger.memos.get(FOREIGN_CLAIMS).get(row.id) == since
            )

        return controls.type_status(app, alert.row_id, Word.UNUSED, same_claim)
    if action in (Button.REDO, Button.KEEP):

        def unchanged(reading: Reading, row: Row) -> bool:
            return _is_as_told(app, alert)

        reply = controls.type_status(app, alert.row_id, Word(action), unchanged)
        app.ledger.memos.put(_ANSWERED, [*app.ledger.memos.get(_ANSWERED)[-_ANSWERS_KEPT:], alert.id])
        return reply
    intent = _intent(app, alert)
    route = next((route for route in app.lanes.values() if intent and route.destination == intent.destination), None)
    if intent is None or route is None:
        return controls.SETTLED
    binding = app.sheet.sync().binding
    if action is Button.RETRY:
        reply = repair.resolve_by_retry(app.publisher, route, binding, alert.row_id)
    else:
        reply = repair.resolve_by_drop(app.ledger, route.destination, alert.row_id)
    app.sheet.sync()
    return reply


def _is_as_told(app: App, alert: Alert) -> bool:
    """A button in an old message must not act on what has happened since."""
    topic = app.ledger.topics.get(alert.row_id)
    if topic is None:
        return False
    if alert.kind is Kind.APPROVAL:
        return bool(topic.render and topic.take == alert.facts["take"])
    if alert.kind is Kind.TOPIC_FAILED:
        return bool(topic.version == alert.facts["version"])
    # A second refusal leaves the intent just as the first did, so only the earlier press tells them apart.
    intent, answered = _intent(app, alert), alert.id in app.ledger.memos.get(_ANSWERED)
    return intent is not None and intent.state is IntentState.FAILED and not answered


def _intent(app: App, alert: Alert) -> Intent | None:
    return next((i for i in app.ledger.intents.of([alert.row_id]) if i.id == alert.facts.get("intent")), None)
