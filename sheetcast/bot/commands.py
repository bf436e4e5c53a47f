"""The bot's commands: which there are, who may send each, and which of them lapse."""

from collections.abc import Callable
from typing import NamedTuple

from alerts import subjects
from alerts.telegram import Incoming
from core.wording import bot as wording
from core.wording.overview import outlook
from core.wording.sources import ASKING_FOR_IDEAS, IDEAS_TAKES_NO_WORDS, NO_SOURCE_OF_IDEAS
from sheetcast.bot import cards, lanes, rows
from sheetcast.bot.answer import LAPSE_HOURS, LAPSES_AFTER, Answer, NotCarriedOut
from sheetcast.steering import status
from sheetcast.wiring import App
from sheets.views.calendar import calendar_text


class _BotCommand(NamedTuple):
    run: Callable[[App, Incoming, str], Answer]
    """The function is given the words that follow the command."""
    for_anyone: bool = False
    lapses: bool = False


def _status(app: App, incoming: Incoming, words: str) -> Answer:
    if words:
        return rows.why(app, incoming, words)
    return Answer(status.as_text(status.overview(app)))


def _next(app: App, incoming: Incoming, words: str) -> Answer:
    if words:
        raise NotCarriedOut(wording.NEXT_TAKES_NO_WORDS)
    coming = outlook(app.sheet.peek().queue, app.clock.now()).next_releases
    return Answer("\n".join(coming) or wording.NOTHING_IS_READY)


def _calendar(app: App, incoming: Incoming, words: str) -> Answer:
    chosen = [lane.name for lane in app.chosen_lanes(lanes.optional_lanes(app, words, "calendar"))]
    return Answer(calendar_text(app.sheet.peek().queue, app.clock.now(), app.settings.timezone, chosen))


def _ideas(app: App, incoming: Incoming, words: str) -> Answer:
    """Leave the asking to the Creator's next pass, since a slow writer would keep a /pause waiting."""
    from creator.intake.ideas import request_ideas

    if words:
        raise NotCarriedOut(IDEAS_TAKES_NO_WORDS)
    if not request_ideas(app.ledger, app.settings.sources, f"{incoming.chat} {incoming.message_id}"):
        raise NotCarriedOut(NO_SOURCE_OF_IDEAS)
    return Answer(ASKING_FOR_IDEAS)


_COMMANDS = {
    "why": _BotCommand(rows.why, for_anyone=True),
    "next": _BotCommand(_next, for_anyone=True),
    "calendar": _BotCommand(_calendar, for_anyone=True),
    "status": _BotCommand(_status, for_anyone=True),
    # An old /add counts: its rows only join the end of the queue, and their words would otherwise be lost.
    "add": _BotCommand(rows.add),
    "ideas": _BotCommand(_ideas),
    "hold": _BotCommand(rows.hold),
    "unhold": _BotCommand(rows.unhold, lapses=True),
    "approve": _BotCommand(rows.approve, lapses=True),
    # An old /redo counts: it keeps back a video that somebody did not want.
    "redo": _BotCommand(rows.redo),
    "publish": _BotCommand(rows.publish, lapses=True),
    "pause": _BotCommand(lanes.pause),
    "resume": _BotCommand(lanes.resume, lapses=True),
}


def menu(app: App) -> dict[str, str]:
    """Return what each command does, less one that these settings could only refuse."""
    return {name: wording.COMMANDS[name] for name in _COMMANDS if name != "ideas" or app.settings.has_ideas}


def is_start(incoming: Incoming) -> bool:
    return incoming.text.partition("@")[0].strip().casefold() == "/start"


def run_command(app: App, incoming: Incoming, is_operator: bool) -> Answer:
    """Carry out a message from an operator, or from anyone in the project's chat."""
    if not incoming.text.startswith("/"):
        if cards.is_feedback(app, incoming):
            return cards.take_feedback(app, incoming, is_operator=is_operator)
        return _answer_plain_text(app, incoming) if is_operator and incoming.is_new_text else Answer()
    first_word = incoming.text.split(maxsplit=1)[0]
    name, _, addressee = first_word[1:].casefold().partition("@")
    if addressee and f"@{addressee}" != app.telegram.name().casefold():
        return Answer()
    if not (incoming.in_our_chat or incoming.is_private):
        return Answer(wording.NOT_IN_THIS_CHAT)
    if not incoming.is_new_text:
        raise NotCarriedOut(wording.NOT_A_NEW_MESSAGE)
    if name not in _COMMANDS:
        return _help(app, name, is_operator)
    _check_that_it_counts(app, incoming, name, is_operator)
    # A line break after the command is kept, since it tells /add that no lane is named.
    words = incoming.text[len(first_word) :].lstrip(" ").rstrip()
    return _COMMANDS[name].run(app, incoming, words)


def _check_that_it_counts(app: App, incoming: Incoming, name: str, is_operator: bool) -> None:
    """Refuse a command that the sender may not use, or that has lapsed."""
    command = _COMMANDS[name]
    if not (is_operator or command.for_anyone):
        raise NotCarriedOut(wording.only_for_operators(name) if incoming.user else wording.sender_is_anonymous(name))
    if command.lapses and app.clock.now() - incoming.message_date > LAPSES_AFTER:
        raise NotCarriedOut(wording.command_has_lapsed(name, LAPSE_HOURS))


def _help(app: App, sent: str, is_operator: bool) -> Answer:
    offered = menu(app)
    allowed = {name: meaning for name, meaning in offered.items() if is_operator or _COMMANDS[name].for_anyone}
    if sent in ("start", "help"):
        return Answer(wording.list_of_commands(allowed))
    return Answer(wording.no_such_command(sent, [*offered, "help"]))


def _answer_plain_text(app: App, incoming: Incoming) -> Answer:
    """Give a hint to someone who writes under a preview, or to the bot alone, and may think that it acts on that."""
    about = subjects.recall(app.ledger, incoming.reply_to)
    if about and about.is_preview:
        topic = app.ledger.topics.get(about.row_id)
        if topic and topic.render and topic.take == about.take:
            return Answer(wording.HINT_UNDER_A_PREVIEW, about=about)
    return Answer(wording.ONLY_COMMANDS) if incoming.is_private else Answer()
