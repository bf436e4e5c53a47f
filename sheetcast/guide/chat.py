"""The Telegram bot: its token, its chat, and who may command it."""

import json
from contextlib import closing

from alerts.telegram import MOST_UPDATES, Incoming, Telegram
from core.model.failures import Misconfigured, NeedsPerson
from core.wording.common import listed, quoted
from sheetcast.commands.doctor import WRITE_AS_YOURSELF, require_no_webhook
from sheetcast.guide.conversation import Conversation
from sheetcast.guide.draft import Draft, Table
from sheetcast.settings import TOKEN, TOKEN_VARIABLE

_MOST_POLLS = 20


def ask_for_chat(talk: Conversation, draft: Draft) -> Table | None:
    """Return the table `telegram`, or None if the person wants no bot."""

    def check_token() -> None:
        with draft.app() as app:
            token = app.settings.telegram_token()
            if token and not TOKEN.fullmatch(token):
                raise Misconfigured("A bot's token is digits, a colon, then letters. Copy it from @BotFather.")
            if token:
                with closing(app.open_telegram()) as telegram:
                    telegram.name()

    talk.tell("Videos are approved, and problems told, in Telegram. For a new bot, send /newbot to @BotFather.")
    talk.secret(TOKEN_VARIABLE, "Your bot's token, or Enter for no bot:", check_token, optional=True)
    with draft.app() as app:
        if not app.settings.telegram_token():
            talk.tell("With no bot, alerts go to the log of `sheetcast run`.")
            return None
        with closing(app.open_telegram()) as telegram:
            require_no_webhook(telegram)
            label = "The chat, and who may command the bot"
            found = talk.once(f"chat.{telegram.bot_id}", label, lambda: json.dumps(_find_chat(talk, telegram)))
    table: Table = json.loads(found)
    talk.tell(f"The bot writes to {quoted(table.pop('title'))}, and obeys {listed(table.pop('names'))}.")
    return table | {"announce": True}


def _find_chat(talk: Conversation, telegram: Telegram) -> Table:
    bot = telegram.name()
    talk.warn(f"Add {bot} to your team's group, and have each editor send this there:\n  /start{bot}")
    talk.warn("If you work alone, send /start to the bot itself.")
    messages = _messages(telegram)
    while True:
        in_chat = _in_one_chat(talk, messages) if messages else []
        people = {str(message.user): message.user_name for message in in_chat if message.user}
        if operators := _choose_operators(talk, in_chat, people):
            break
        talk.line("Press Enter when they have.")
        messages += _messages(telegram)
        if not messages:
            talk.warn(f"{bot} has heard from nobody yet.")
    last = in_chat[-1]
    table = {"chat": last.chat, "operators": list(map(int, operators))} | (
        {"thread": last.thread} if last.thread else {}
    )
    return table | {"title": last.chat_name, "names": [people[user] for user in operators]}


def _choose_operators(talk: Conversation, in_chat: list[Incoming], people: dict[str, str]) -> list[str]:
    """Return the ids of those who may command the bot, or none if more are to be waited for."""
    if not all(message.user for message in in_chat):
        talk.warn(f"Someone wrote anonymously, and so can't command the bot. {WRITE_AS_YOURSELF}")
    if not people:
        return []
    talk.warn(f"Found in {quoted(in_chat[-1].chat_name)}: {listed(list(people.values()))}.")
    choices = {"all": "All of them", "some": "Only some of them", "more": "Wait for more"}
    answer = talk.pick("Who may approve videos and command the bot?", choices)
    if answer == "some":
        return talk.tick("Which of them?", people)
    return list(people) if answer == "all" else []


def _messages(telegram: Telegram) -> list[Incoming]:
    """Return what the bot has lately been sent. The last of it stays unconfirmed, and is still there after a kill."""
    updates: list[Incoming] = []
    for _ in range(_MOST_POLLS):
        page = telegram.poll(updates[-1].update_id + 1 if updates else None, 0)
        updates += page
        if len(page) < MOST_UPDATES:
            return [update for update in updates if update.chat and update.text]
    raise NeedsPerson("This bot gets too many messages to find yours among them. Make a new one.")


def _in_one_chat(talk: Conversation, messages: list[Incoming]) -> list[Incoming]:
    groups_first = sorted(messages, key=lambda message: (message.is_private, -message.update_id))
    chats = {str(message.chat): message.chat_name for message in groups_first}
    chosen = talk.pick("Which chat should the bot write to?", chats) if len(chats) > 1 else next(iter(chats))
    return [message for message in messages if str(message.chat) == chosen]
