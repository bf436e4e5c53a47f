"""Reading Telegram's updates, one process at a time, and answering each."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from alerts import subjects
from alerts.telegram import MOST_UPDATES, Incoming
from alerts.text import parts
from core.ledger.memos import Memo, Moment
from core.model.failures import Failure, Invalid, LedgerUnavailable, NeedsPerson, Transient
from core.model.health import BOT
from core.wording import bot as wording
from sheetcast.bot import buttons, commands
from sheetcast.bot.answer import LAPSES_AFTER, Answer, NotCarriedOut
from sheetcast.running.delivery import update_cards
from sheetcast.steering.rows import NoSingleRow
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
_CAUGHT_UP = Moment("caught up with bot {}", None)
"""Every update from before this time has been carried out."""


def poll(app: App, seconds: int = 0) -> int | None:
    """Wait up to `seconds` for updates, and carry them out.

    Returns how many of the operators' updates were answered, or None if another process is polling.
    """
    bot_id, memos, answered = app.telegram.bot_id, app.ledger.memos, 0
    with app.ledger.leases.lock(_LOCK) as held:
        if not held:
            return None
        began, read_to = app.clock.now(), memos.get(_READ_TO, bot_id)
        offset = read_to.offset if read_to and abs(began - read_to.at) < _OFFSET_LIFE else None
        is_first_poll = memos.get(_CAUGHT_UP, bot_id) is None
        updates = _fetch_updates(app, offset, seconds)
        for incoming in updates:
            if offset is not None and incoming.update_id < offset:
                continue
            app.ledger.leases.fence(_LOCK)
            # Setting up has every editor send /start, only so that their ids can be read.
            is_from_setting_up = is_first_poll and incoming.message_date <= began and commands.is_start(incoming)
            if not is_from_setting_up and _handle(app, incoming):
                answered += 1
            offset = incoming.update_id + 1
            memos.put(_READ_TO, _ReadTo(offset, app.clock.now()), bot_id)
        if len(updates) < MOST_UPDATES:
            memos.put(_CAUGHT_UP, began, bot_id)
        if updates and not seconds:  # A poll that waits is followed by another at once, which confirms them.
            _confirm_updates(app, offset)
    return answered


def _confirm_updates(app: App, offset: int | None) -> None:
    """Tell Telegram what has been carried out. The next poll may be long in coming, or have another ledger."""
    with suppress(Transient, Invalid, NeedsPerson):  # This ledger knows the offset anyway.
        app.telegram.poll(offset, 0)


def _fetch_updates(app: App, offset: int | None, seconds: int) -> list[Incoming]:
    """Ask Telegram for updates, and raise an alert if it refuses: whoever sends /pause must learn that nobody heard."""
    try:
        updates = app.telegram.poll(offset, seconds)
    except NeedsPerson as failure:
        app.ledger.health.record_stop(BOT, str(failure))
        raise
    app.ledger.health.record_working(BOT)
    return updates


def _handle(app: App, incoming: Incoming) -> bool:
    """Carry out one update and answer it. Returns whether an operator got an answer."""
    is_operator = incoming.user in app.settings.telegram.operators
    if incoming.press_id and not is_operator:
        _acknowledge(app, incoming, wording.BUTTON_IS_FOR_OPERATORS)
        return False
    if not (is_operator or incoming.in_our_chat):
        return False
    answer = _carry_out(app, incoming, is_operator=is_operator)
    _send_answer(app, incoming, answer)
    if answer.changes_a_card:
        _update_cards(app)
    return is_operator and bool(answer.text or answer.toast)


def _update_cards(app: App) -> None:
    try:
        update_cards(app)
    except LedgerUnavailable:
        raise
    except Exception:  # The update has been carried out, and must be confirmed.
        log.exception("The cards are left for the next pass.")


def _carry_out(app: App, incoming: Incoming, *, is_operator: bool) -> Answer:
    app.start_afresh()
    try:
        if incoming.press_id:
            has_lapsed = buttons.lapses(incoming) and not _is_recent_press(app, incoming)
            return buttons.press(app, incoming, has_lapsed=has_lapsed)
        return commands.run_command(app, incoming, is_operator)
    except (NotCarriedOut, NoSingleRow, Invalid) as refusal:
        return Answer(wording.nothing_was_changed(refusal))
    except LedgerUnavailable:
        raise  # The update stays unconfirmed, and is carried out when the ledger is back.
    except (Failure, OSError) as failure:
        return Answer(wording.did_not_go_through(failure))
    except Exception:
        # Left unconfirmed, it would come back with every poll, ahead of everything else.
        log.exception("The bot could not carry out an update.")
        return Answer(wording.FAILED_UNFORESEEN)


def _is_recent_press(app: App, press: Incoming) -> bool:
    """Say whether a press is surely too young to have lapsed. Telegram does not say when it was made."""
    # It came after its button was sent, and after the last poll that left nothing unread.
    caught_up = app.ledger.memos.past(_CAUGHT_UP, app.telegram.bot_id)
    earliest = max(press.message_date, caught_up or press.message_date)
    if app.clock.now() - earliest <= LAPSES_AFTER:
        return True
    # Telegram accepts the acknowledgement of a press only for a short while.
    return _acknowledge(app, press, "")


def _send_answer(app: App, incoming: Incoming, answer: Answer) -> None:
    """Send the answer if Telegram will take it. The work is done, and a lost answer is no reason to do it again."""
    if incoming.press_id:
        _acknowledge(app, incoming, answer.toast or answer.text.partition("\n")[0])
    texts = parts(answer.text)
    if len(texts) > _MOST_PARTS:
        texts[_MOST_PARTS:] = [wording.REST_IS_TOO_LONG]
    try:
        for text in texts:
            sent = app.telegram.send(text, answer.buttons, chat=incoming.chat, thread=incoming.thread)
            if answer.about:
                subjects.remember(app.ledger, sent, answer.about)
    except (Transient, Invalid, NeedsPerson) as failure:
        log.warning("The bot's answer was not sent. %s", failure)


def _acknowledge(app: App, press: Incoming, text: str) -> bool:
    """Stop the button's spinner, and show the text above the chat. Returns whether Telegram accepted that."""
    with suppress(Transient, Invalid, NeedsPerson):
        app.telegram.acknowledge(press, text)
        return True
    return False
