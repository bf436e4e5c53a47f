"""Telegram, behind plain blocking calls. The library's errors may hold the token, so their text is masked."""

import asyncio
import logging
import re
import warnings
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

import telegram
from telegram import error
from telegram.request import HTTPXRequest

from alerts.channel import CannotEdit, Text, plain
from alerts.subjects import Buttons
from alerts.text import MAX_CAPTION, fit, units
from core.clock import Clock, retry
from core.model.alert import MessageId
from core.model.failures import Invalid, NeedsPerson, Throttled, Transient

T = TypeVar("T")
log = logging.getLogger("sheetcast")
SHARED_IDS = frozenset({1087968824, 136817688, 777000})
"""Anonymous admins, people who write as a channel, and a linked channel's posts. Each id is the same in every group."""
MOST_UPDATES = 100
"""One poll returns no more than this."""
_MAX_MESSAGE = 4096
_MAX_ACKNOWLEDGEMENT = 190
_LOWEST_BASIC_GROUP_ID = -999_999_999_999
_LONG_AGO = datetime.fromtimestamp(0, UTC)
_THREAD_IS_GONE = re.compile("thread not found|topic_(closed|deleted)", re.IGNORECASE)
_LINK_IS_REFUSED = re.compile("entit|url", re.IGNORECASE)
_OTHER_KIND_OF_MESSAGE = re.compile("there is no (text|caption) in the message", re.IGNORECASE)
_LONGEST_NAME = 40
# Three short labels fit side by side on a phone.
_CHARACTERS_IN_A_ROW = 30


@dataclass(frozen=True)
class Incoming:
    """A message to the bot, or a press of one of its buttons."""

    update_id: int
    chat: int = 0
    chat_name: str = ""
    user: int = 0
    """The sender's id, or 0 for someone who writes anonymously or as a channel, and so can't be an operator."""
    user_name: str = ""
    text: str = ""
    """The message's words, or for a press the button's data."""
    message_id: int = 0
    message_date: datetime = _LONG_AGO
    """The time at which the message was sent. For a press, that is the message which carries the button."""
    press_id: str | None = None
    in_our_chat: bool = False
    thread: int | None = None
    reply_to: MessageId | None = None
    replied_text: str = ""
    is_new_text: bool = False
    """The text is neither an edit of an earlier message nor the words under a file."""

    @property
    def message(self) -> MessageId:
        return MessageId(self.chat, self.message_id)

    @property
    def is_private(self) -> bool:
        return self.chat == self.user


class _ChatMoved(NeedsPerson):
    """The group has become a supergroup, which has another id."""

    def __init__(self, chat: int) -> None:
        super().__init__(f"The group has a new id. Put this under [telegram]: chat = {chat}")
        self.chat = chat


class Telegram:
    """The bot, and the project's chat.

    A group that becomes a supergroup gets a new id. Any process may be the first to learn of it, so they share it
    through `save_new_id` and `load_new_id`.
    """

    def __init__(
        self,
        token: str,
        endpoint: str | None,
        chat: int | str,
        thread: int | None,
        clock: Clock,
        *,
        load_new_id: Callable[[], int | None] = lambda: None,
        save_new_id: Callable[[int], None] = lambda chat: None,
    ) -> None:
        self._token, self._thread, self._clock = token, thread, clock
        self._load_new_id, self._save_new_id = load_new_id, save_new_id
        self._chat_in_settings = chat
        self.chat = load_new_id() or chat
        self.bot_id = token.partition(":")[0]
        address = f"{(endpoint or 'https://api.telegram.org').rstrip('/')}/bot"
        client = HTTPXRequest()  # One serves polls and sends alike, since calls never overlap.
        self._bot = telegram.Bot(token, base_url=address, request=client, get_updates_request=client)
        self._runner = asyncio.Runner()

    def send(
        self,
        text: Text,
        buttons: Buttons = (),
        video: Path | None = None,
        *,
        quiet: bool = False,
        reply_to: MessageId | None = None,
        chat: int | None = None,
        thread: int | None = None,
    ) -> MessageId:
        """Send a message to the project's chat, or to `chat`. With a video, the text is its caption."""
        target = chat or self.chat
        options = {
            "message_thread_id": thread or (self._thread if target == self.chat else None),
            "disable_notification": quiet or None,
            "reply_markup": _keyboard(buttons),
            "reply_parameters": _as_a_reply(reply_to, target),
        }
        try:
            sent = self._call_with_text(text, lambda shown: self._send_request(target, shown, video, options))
        except _ChatMoved as moved:
            # An operator may have written from another group, whose move must not take the alerts there.
            if target == self.chat:
                self._follow_move(moved.chat)
            return self.send(text, buttons, video, quiet=quiet, chat=moved.chat)
        except Invalid as refusal:
            if not (options["message_thread_id"] and _THREAD_IS_GONE.search(str(refusal))):
                raise
            if thread is None:
                log.warning("The forum topic in [telegram] thread is closed or gone, so messages go to the chat.")
                self._thread = None
            return self.send(text, buttons, video, quiet=quiet, chat=chat)
        return MessageId(sent.chat_id, sent.message_id)

    def edit(self, message: MessageId, text: Text, buttons: Buttons = (), *, is_caption: bool = False) -> None:
        """Make a message read so, or raise `CannotEdit`. An edit that changes nothing succeeds."""
        if isinstance(self.chat, int) and message.chat != self.chat:
            raise CannotEdit
        try:
            self._edit(message, text, buttons, is_caption=is_caption)
        except _ChatMoved as moved:
            self._follow_move(moved.chat)
            raise CannotEdit from None
        except NeedsPerson:
            if isinstance(self.chat, int):
                raise
            raise CannotEdit from None  # A chat that is set by its name may no longer be the message's.
        except Invalid as refusal:
            if not _OTHER_KIND_OF_MESSAGE.search(str(refusal)):
                raise CannotEdit from None
            try:  # Version 0.2.0 did not record whether a request had its video.
                self._edit(message, text, buttons, is_caption=not is_caption)
            except Invalid:
                raise CannotEdit from None

    def remove_buttons(self, message: MessageId) -> None:
        with suppress(Transient, Invalid, NeedsPerson):
            self._call(lambda: self._bot.edit_message_reply_markup(message.chat, message.number))

    def poll(self, offset: int | None, seconds: int) -> list[Incoming]:
        """Return the updates from `offset` on, waiting up to `seconds` for one. That confirms all those before it."""
        kinds = ["message", "edited_message", "callback_query"]
        updates = self._call(lambda: self._bot.get_updates(offset, MOST_UPDATES, seconds, allowed_updates=kinds))
        chats = [update.effective_chat for update in updates if update.effective_chat]
        if any(chat.type == chat.SUPERGROUP and not self._is_ours(chat) for chat in chats):
            self._look_for_move()
        return [self._read_update(update) for update in updates]

    def acknowledge(self, press: Incoming, text: str) -> None:
        self._call(lambda: self._bot.answer_callback_query(press.press_id or "", fit(text, _MAX_ACKNOWLEDGEMENT)))

    def set_menu(self, commands: Mapping[str, str]) -> None:
        self._call(lambda: self._bot.set_my_commands(list(commands.items())))

    def name(self) -> str:
        return self._call(self._bot.get_me).name

    def has_webhook(self) -> bool:
        return bool(self._call(self._bot.get_webhook_info).url)

    def chat_name(self) -> str:
        return self._call(lambda: self._bot.get_chat(self.chat)).effective_name or str(self.chat)

    def close(self) -> None:
        self._runner.run(self._bot.request.shutdown())
        self._runner.close()

    def _send_request(
        self, chat: int | str, text: Text, video: Path | None, options: Mapping[str, Any]
    ) -> Coroutine[Any, Any, telegram.Message]:
        if video is None:
            words = fit(plain(text), _MAX_MESSAGE)
            return self._bot.send_message(
                chat, words, entities=_entities(text), disable_web_page_preview=True, **options
            )
        send_file = self._bot.send_video if video.suffix == ".mp4" else self._bot.send_document
        upload = telegram.InputFile(video.read_bytes(), filename=f"preview{video.suffix}")
        return send_file(chat, upload, write_timeout=180, read_timeout=60, **_caption(text), **options)

    def _edit(self, message: MessageId, text: Text, buttons: Buttons, *, is_caption: bool) -> None:
        def request(shown: Text) -> Coroutine[Any, Any, object]:
            where: dict[str, Any] = {"chat_id": message.chat, "message_id": message.number}
            if is_caption:
                return self._bot.edit_message_caption(**where, **_caption(shown), reply_markup=_keyboard(buttons))
            return self._bot.edit_message_text(
                fit(plain(shown), _MAX_MESSAGE),
                **where,
                entities=_entities(shown),
                disable_web_page_preview=True,
                reply_markup=_keyboard(buttons),
            )

        try:
            self._call_with_text(text, request)
        except Invalid as refusal:
            # That is what the repeat of an edit is told, when the answer to the first was lost.
            if "message is not modified" not in str(refusal).casefold():
                raise

    def _call_with_text(self, text: Text, request: Callable[[Text], Coroutine[Any, Any, T]]) -> T:
        """Make the call. A platform's link that Telegram takes for no address must not cost the whole message."""
        try:
            return self._call(lambda: request(text))
        except Invalid as refusal:
            if isinstance(text, str) or not _LINK_IS_REFUSED.search(str(refusal)):
                raise
        return self._call(lambda: request(plain(text)))

    def _is_ours(self, chat: telegram.Chat) -> bool:
        """Say whether this is the project's chat. What was written there before it moved still counts."""
        ours = {str(self.chat).casefold(), str(self._chat_in_settings).casefold()}
        return str(chat.id) in ours or f"@{chat.username}".casefold() in ours

    def _look_for_move(self) -> None:
        """Find out whether our group has become a supergroup. Telegram's notice of that lasts only a day."""
        self.chat = self._load_new_id() or self.chat
        is_basic_group = isinstance(self.chat, int) and _LOWEST_BASIC_GROUP_ID <= self.chat < 0
        if not is_basic_group or self.chat != self._chat_in_settings:
            return
        with suppress(Invalid, NeedsPerson):
            try:
                # A write to the old id is refused with the new one, and this write leaves nothing in the chat.
                self._call(lambda: self._bot.send_chat_action(self.chat, "typing"))
            except _ChatMoved as moved:
                self._follow_move(moved.chat)

    def _follow_move(self, new_id: int) -> None:
        self._save_new_id(new_id)
        self.chat = new_id

    def _read_update(self, update: telegram.Update) -> Incoming:
        press, chat, user = update.callback_query, update.effective_chat, update.effective_user
        message = press.message if press else update.message or update.edited_message
        if not (message and chat and user):
            return Incoming(update.update_id)
        in_our_chat = self._is_ours(chat)
        if in_our_chat and update.message and update.message.migrate_to_chat_id:
            self._follow_move(update.message.migrate_to_chat_id)
        return Incoming(
            update.update_id,
            chat=chat.id,
            chat_name=chat.effective_name or str(chat.id),
            user=0 if user.id in SHARED_IDS else user.id,
            user_name=" ".join(user.full_name.split())[:_LONGEST_NAME],
            text=_text_of(update),
            message_id=message.message_id,
            message_date=message.date,
            press_id=press.id if press else None,
            in_our_chat=in_our_chat,
            thread=_forum_topic_of(message),
            reply_to=_message_replied_to(update),
            replied_text=_text_replied_to(update),
            is_new_text=bool(update.message and update.message.text),
        )

    def _call(self, request: Callable[[], Coroutine[Any, Any, T]]) -> T:
        def call_once() -> T:
            try:
                return self._runner.run(request())
            except error.TelegramError as failure:
                raise self._classify(failure) from None

        # Only a throttled call is repeated. After any other fault a message may have arrived.
        return retry(call_once, self._clock, on=Throttled)

    def _classify(self, failure: error.TelegramError) -> Exception:
        reason = failure.message.replace(self._token, "***")[:200]
        match failure:
            case error.RetryAfter():
                with warnings.catch_warnings(action="ignore"):  # Its type is changing, and reading it says so.
                    wait = failure.retry_after
                seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
                return Throttled("Telegram asks for fewer messages.", retry_after=seconds)
            case error.ChatMigrated():
                return _ChatMoved(failure.new_chat_id)
            case error.InvalidToken():
                return NeedsPerson("Telegram refused the bot's token. Copy it again from @BotFather.")
            case error.Forbidden():
                return NeedsPerson(f"The bot may not write to the chat ({reason}). Add it again, or unblock it.")
            case error.Conflict():
                return NeedsPerson(
                    "Something else reads this bot: a webhook or another program. See `sheetcast doctor`."
                )
            case error.BadRequest():
                return Invalid(f"Telegram refused it ({reason}).")
        return Transient(f"Telegram did not answer ({reason}).")


def _keyboard(buttons: Buttons) -> telegram.InlineKeyboardMarkup | None:
    """Put the buttons side by side if they are few or short, and otherwise under each other."""
    keys = [telegram.InlineKeyboardButton(label, callback_data=data) for label, data in buttons]
    if not keys:
        return None
    fit_in_a_row = len(keys) <= 2 or sum(len(label) + 3 for label, _ in buttons) <= _CHARACTERS_IN_A_ROW
    return telegram.InlineKeyboardMarkup([keys] if fit_in_a_row else [[key] for key in keys])


def _entities(text: Text) -> list[telegram.MessageEntity] | None:
    """Return the places of the bold words and the links. The text itself is sent plain, so it can't be misread."""
    if isinstance(text, str):
        return None
    entities, offset = [], 0
    for span in text:
        length = units(span.text)
        if span.link:
            entities.append(telegram.MessageEntity("text_link", offset, length, url=span.link))
        elif span.is_bold and length:
            entities.append(telegram.MessageEntity("bold", offset, length))
        offset += length
    return entities or None


def _caption(text: Text) -> dict[str, Any]:
    return {"caption": fit(plain(text), MAX_CAPTION), "caption_entities": _entities(text)}


def _as_a_reply(message: MessageId | None, chat: int | str) -> telegram.ReplyParameters | None:
    if message is None or (isinstance(chat, int) and message.chat != chat):
        return None
    return telegram.ReplyParameters(message.number, allow_sending_without_reply=True)


def _text_of(update: telegram.Update) -> str:
    if update.callback_query:
        return update.callback_query.data or ""
    message = update.effective_message
    return (message.text or message.caption or "") if message else ""


def _forum_topic_of(message: telegram.MaybeInaccessibleMessage) -> int | None:
    if isinstance(message, telegram.Message) and message.is_topic_message:
        return message.message_thread_id
    return None


def _message_replied_to(update: telegram.Update) -> MessageId | None:
    replied = _replied(update)
    # In a forum topic, every message that answers no other answers the one that opened the topic.
    if replied is None or replied.forum_topic_created:
        return None
    return MessageId(replied.chat_id, replied.message_id)


def _text_replied_to(update: telegram.Update) -> str:
    replied = _replied(update)
    return (replied.text or "") if replied and replied.from_user and replied.from_user.is_bot else ""


def _replied(update: telegram.Update) -> telegram.Message | None:
    message = update.message or update.edited_message
    return message.reply_to_message if message else None
