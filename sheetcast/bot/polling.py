"""Reading updates, one process at a time, and answering each."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from alerts import subjects
from alerts.telegram import Incoming
from alerts.text import parts
from core.ledger.memos import Memo
from core.model.failures import Failure, Invalid, LedgerUnavailable, NeedsPerson, Transient
from core.model.health import BOT
from sheetcast.bot import buttons, commands
from sheetcast.bot.answer import Answer, NotUnderstood
from sheetcast.steering.find import NoSingleRow
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")
_LOCK = "bot"
# Telegram keeps an update for a day, and after a quiet week numbers them afresh.
_OFFSET_LIFE = timedelta(days=2)
_MOST_PARTS = 3


class _ReadTo(NamedTuple):
    offset: int
    at: datetime


_READ_TO = Memo[_ReadTo | None]("bot {}", None)


def is_wanted(app: App) -> bool:
    return bool(app.settings.telegram.chat and app.settings.telegram.operators)


def poll(app: App, seconds: int = 0) -> int | None:
    """Returns how many of the operators' updates it answered, or None if another process is polling."""
    telegram, memos, handled = app.telegram, app.ledger.memos, 0
    with app.ledger.leases.lock(_LOCK) as held:
        if not held:
            return None
        read = memos.get(_READ_TO, telegram.bot_id)
        offset = read.offset if read and abs(app.clock.now() - read.at) < _OFFSET_LIFE else None
        for incoming in _updates(app, offset, seconds):
            if offset is not None and incoming.update_id < offset:
                continue
            app.ledger.leases.fence(_LOCK)
            is_operator = incoming.user in app.settings.telegram.operators
            if incoming.press_id and not is_operator:
                _acknowledge(app, incoming, "Only operators can do this.")
            elif is_operator or incoming.in_our_chat:
                reply = _carry_out(app, incoming, is_operator=is_operator)
                _answer(app, incoming, reply)
                handled += bool(is_operator and reply.text)
            offset = incoming.update_id + 1
            memos.put(_READ_TO, _ReadTo(offset, app.clock.now()), telegram.bot_id)
    return handled


def _updates(app: App, offset: int | None, seconds: int) -> list[Incoming]:
    """A bot that can't be read can often still write, and whoever sends /pause must learn that nobody heard."""
    try:
        updates = app.telegram.poll(offset, seconds)
    except NeedsPerson as failure:
        app.ledger.health.record_stop(BOT, str(failure))
        raise
    app.ledger.health.record_working(BOT)
    return updates


def _carry_out(app: App, incoming: Incoming, *, is_operator: bool) -> Answer:
    app.start_afresh()
    try:
        return buttons.press(app, incoming) if incoming.press_id else commands.obey(app, incoming, is_operator)
    except (NotUnderstood, NoSingleRow, Invalid) as refusal:
        return Answer(f"Nothing was changed. {refusal}")
    except LedgerUnavailable:
        raise
    except (Failure, OSError) as failure:
        return Answer(f"That did not go through. {failure}")
    except Exception:
        # Left unconfirmed, it would come back with every poll, ahead of everything else.
        log.exception("The bot could not carry out an update.")
        return Answer("That did not go through, for a reason that sheetcast did not foresee. Its log has the details.")


def _answer(app: App, incoming: Incoming, reply: Answer) -> None:
    """The work is done: an answer that can't be sent is no reason to do it again."""
    if incoming.press_id:
        _acknowledge(app, incoming, reply.text.partition("\n")[0])
    texts = parts(reply.text)
    if len(texts) > _MOST_PARTS:
        texts[_MOST_PARTS:] = ["The rest is too long for a chat. It is in the sheet."]
    try:
        for text in texts:
            sent = app.telegram.send(text, reply.buttons, chat=incoming.chat, thread=incoming.thread)
            if reply.about:
                subjects.remember(app.ledger, sent, reply.about)
    except (Transient, Invalid, NeedsPerson) as failure:
        log.warning("The bot's answer was not sent. %s", failure)


def _acknowledge(app: App, press: Incoming, text: str) -> None:
    with suppress(Transient, Invalid, NeedsPerson):
        app.telegram.acknowledge(press, text)
