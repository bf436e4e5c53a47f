"""The commands, and who may send each."""

from collections.abc import Callable
from typing import NamedTuple

from alerts import subjects
from alerts.telegram import Incoming
from sheetcast.bot import adding, lanes, rows
from sheetcast.bot.answer import Answer, NotUnderstood
from sheetcast.steering import status
from sheetcast.wiring import App
from sheets.views.calendar import calendar_text
from sheets.views.renders import outlook


class _Command(NamedTuple):
    meaning: str
    run: Callable[[App, Incoming, str], Answer]
    for_anyone: bool = False


def _status(app: App, incoming: Incoming, words: str) -> Answer:
    return rows.why(app, incoming, words) if words else Answer(status.as_text(status.overview(app)))


def _next(app: App, incoming: Incoming, words: str) -> Answer:
    if words:
        raise NotUnderstood("Send /next alone. For one row, send /why and words from its topic.")
    coming = outlook(app.sheet.peek().queue, app.clock.now()).next_releases
    return Answer("\n".join(coming) or "Nothing is ready to go out. /status says what is waiting.")


def _calendar(app: App, incoming: Incoming, words: str) -> Answer:
    lane = lanes.named(app, words, "/calendar")
    return Answer(calendar_text(app.sheet.peek().queue, app.clock.now(), app.settings.timezone, lane))


_COMMANDS = {
    "why": _Command("When a row goes out, or what it waits for: /why WORDS", rows.why, for_anyone=True),
    "next": _Command("The next releases", _next, for_anyone=True),
    "calendar": _Command("The next two weeks", _calendar, for_anyone=True),
    "status": _Command("What is waiting, and what needs a person", _status, for_anyone=True),
    "add": _Command("Add topics, one a line", adding.add),
    "hold": _Command("Stop a row: /hold WORDS", rows.hold),
    "unhold": _Command("Let it go ahead: /unhold WORDS", rows.unhold),
    "approve": _Command("Approve a video: /approve WORDS", rows.approve),
    "redo": _Command("Render again. In reply to a preview, add what to change", rows.redo),
    "publish": _Command("Release one video now", lanes.publish),
    "pause": _Command("Stop everything or a lane: /pause [LANE] [until DATE]", lanes.pause),
    "resume": _Command("Carry on: /resume [LANE]", lanes.resume),
}
MENU = {name: command.meaning for name, command in _COMMANDS.items()}


def obey(app: App, incoming: Incoming, is_operator: bool) -> Answer:
    """For a message from an operator, or from anyone in our chat."""
    if not incoming.text.startswith("/"):
        return _hint(app, incoming) if is_operator and incoming.is_new_text else Answer()
    first = incoming.text.split(maxsplit=1)[0]
    name, _, addressee = first[1:].casefold().partition("@")
    if addressee and f"@{addressee}" != app.telegram.name().casefold():
        return Answer()
    if not (incoming.in_our_chat or incoming.is_private):
        return Answer("Others here would read the answer. Send that in the project's chat, or to me alone.")
    if not incoming.is_new_text:
        raise NotUnderstood("I act on no edit, and take no file. Send the command as a new message.")
    if (command := _COMMANDS.get(name)) is None:
        unknown = [f"There is no command /{name[:30]}."] * (name not in ("start", "help"))
        mine = (f"/{key}: {each.meaning}" for key, each in _COMMANDS.items() if is_operator or each.for_anyone)
        return Answer(
            "\n".join([*unknown, *mine, "WORDS come from a row's topic. Or reply to a message about the row."])
        )
    if is_operator or command.for_anyone:
        # A line break after the command tells /add that no lane is named.
        return command.run(app, incoming, incoming.text[len(first) :].lstrip(" ").rstrip())
    if not incoming.user:
        raise NotUnderstood(
            f"Only operators can use /{name}, and you write as the group or a channel, so I can't tell who you are. "
            "Turn off Remain anonymous in your admin rights, or send it as yourself."
        )
    raise NotUnderstood(f"Only operators can use /{name}. Ask one of them, or make the change in the sheet.")


def _hint(app: App, incoming: Incoming) -> Answer:
    """Someone who writes under a preview, or to the bot alone, may think that the bot acts on it."""
    about = subjects.recall(app.ledger, incoming.reply_to)
    topic = app.ledger.topics.get(about.row_id) if about and about.is_preview else None
    if not (about and topic and topic.render and topic.take == about.take):
        return Answer("I act only on commands, which /help lists." if incoming.is_private else "")
    return Answer("If that was meant for me, reply with /approve, or with /redo and what to change.", about=about)
