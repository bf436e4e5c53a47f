"""Telegram, called plainly. The library's own errors may hold the token, so their text is never passed on whole."""

import asyncio
import logging
import re
import warnings
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import telegram
from telegram import error
from telegram.request import HTTPXRequest

from alerts.buttons import Buttons
from alerts.subjects import MessageId
from alerts.text import MAX_CAPTION, fit
from core.clock import Clock, retry
from core.model.failures import Invalid, NeedsPerson, Throttled, Transient

T = TypeVar("T")
log = logging.getLogger("sheetcast")
SHARED_IDS = frozenset({1087968824, 136817688, 777000})
"""Anonymous admins, people who write as a channel, and a linked channel's posts. Each id is the same in every group."""
_NO_THREAD = re.compile("thread not found|topic_(closed|deleted)", re.IGNORECASE)


@dataclass(frozen=True)
class Incoming:
    """A message to the bot, or a press of one of its buttons."""

    update_id: int
    chat: int = 0
    chat_name: str = ""
    user: int = 0
    """0 for someone who writes anonymously or as a channel, and so can't be an operator."""
    text: str = ""
    """For a press, the button's data."""
    message_id: int = 0
    press_id: str | None = None
    in_our_chat: bool = False
    thread: int | None = None
    reply_to: MessageId | None = None
    is_new_text: bool = False
    """Neither an edit of an earlier message nor the words under a file."""

    @property
    def message(self) -> MessageId:
        return MessageId(self.chat, self.message_id)

    @property
    def is_private(self) -> bool:
        return self.chat == self.user


class _Moved(NeedsPerson):
    def __init__(self, chat: int) -> None:
        super().__init__(f"The group has a new id. Put this under [telegram]: chat = {chat}")
        self.chat = chat


class Telegram:
    """`on_moved` is told the chat's new id when a group becomes a supergroup."""

    def __init__(
        self,
        token: str,
        endpoint: str | None,
        chat: int | str,
        thread: int | None,
        clock: Clock,
        on_moved: Callable[[int], None],
    ) -> None:
        self._token, self.chat, self._thread, self._clock, self._on_moved = token, chat, thread, clock, on_moved
        address = f"{(endpoint or 'https://api.telegram.org').rstrip('/')}/bot"
        client = HTTPXRequest()  # One serves polls and sends alike, since calls never overlap.
        self._bot = telegram.Bot(token, base_url=address, request=client, get_updates_request=client)
        self._runner = asyncio.Runner()
        self.bot_id = token.partition(":")[0]

    def send(
        self,
        text: str,
        buttons: Buttons = (),
        video: Path | None = None,
        *,
        quiet: bool = False,
        chat: int | None = None,
        thread: int | None = None,
    ) -> MessageId:
        keys = [telegram.InlineKeyboardButton(label, callback_data=data) for label, data in buttons]
        rows = [keys] if len(keys) <= 2 else [[key] for key in keys]

        def call() -> Coroutine[Any, Any, telegram.Message]:
            options: dict[str, Any] = {"chat_id": chat or self.chat, "disable_notification": quiet or None}
            options["message_thread_id"] = thread or (self._thread if options["chat_id"] == self.chat else None)
            options["reply_markup"] = telegram.InlineKeyboardMarkup(rows) if keys else None
            if video:
                send = self._bot.send_video if video.suffix == ".mp4" else self._bot.send_document
                upload = telegram.InputFile(video.read_bytes(), filename=f"preview{video.suffix}")
                return send(
                    options.pop("chat_id"),
                    upload,
                    caption=fit(text, MAX_CAPTION),
                    write_timeout=180,
                    read_timeout=60,
                    **options,
                )
            return self._bot.send_message(text=fit(text, 4096), disable_web_page_preview=True, **options)

        try:
            sent = self._call(call)
        except _Moved as moved:
            # Only the alerts' own chat is remembered: an operator may have written from another group.
            if chat in (None, self.chat):
                self._move(moved.chat)
            return self.send(text, buttons, video, quiet=quiet, chat=moved.chat)
        except Invalid as refusal:
            if not ((thread or self._thread) and _NO_THREAD.search(str(refusal))):
                raise
            if thread is None:
                log.warning("The forum topic in [telegram] thread is closed or gone, so messages go to the chat.")
                self._thread = None
            return self.send(text, buttons, video, quiet=quiet, chat=chat)
        return MessageId(sent.chat_id, sent.message_id)

    def poll(self, offset: int | None, seconds: int) -> list[Incoming]:
        """Asking with an offset confirms everything before it."""
        kinds = ["message", "edited_message", "callback_query"]
        updates = self._call(lambda: self._bot.get_updates(offset, timeout=seconds, allowed_updates=kinds))
        return [self._incoming(update) for update in updates]

    def acknowledge(self, press: Incoming, text: str) -> None:
        self._call(lambda: self._bot.answer_callback_query(press.press_id or "", fit(text, 190)))

    def offer(self, commands: Mapping[str, str]) -> None:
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

    def _move(self, chat: int) -> None:
        self.chat = chat
        self._on_moved(chat)

    def _incoming(self, update: telegram.Update) -> Incoming:
        press, chat, user = update.callback_query, update.effective_chat, update.effective_user
        message = press.message if press else update.message or update.edited_message
        if not (message and chat and user):
            return Incoming(update.update_id)
        ours = str(self.chat).casefold() in (str(chat.id), f"@{chat.username}".casefold())
        if ours and (moved := getattr(message, "migrate_to_chat_id", None)):
            self._move(moved)
        replied = update.message and update.message.reply_to_message
        return Incoming(
            update.update_id,
            chat.id,
            chat.effective_name or str(chat.id),
            0 if user.id in SHARED_IDS else user.id,
            (press.data if press else getattr(message, "text", "") or getattr(message, "caption", "")) or "",
            message.message_id,
            press.id if press else None,
            ours,
            getattr(message, "message_thread_id", None) if getattr(message, "is_topic_message", False) else None,
            # In a forum topic, every message that answers no other answers the one that opened it.
            MessageId(chat.id, replied.message_id) if replied and not replied.forum_topic_created else None,
            bool(update.message and update.message.text),
        )

    def _call(self, request: Callable[[], Coroutine[Any, Any, T]]) -> T:
        def once() -> T:
            try:
                return self._runner.run(request())
            except error.TelegramError as failure:
                raise self._classified(failure) from None

        # After any other fault a message may have arrived.
        return retry(once, self._clock, on=Throttled)

    def _classified(self, failure: error.TelegramError) -> Exception:
        said = failure.message.replace(self._token, "***")[:200]
        match failure:
            case error.RetryAfter():
                with warnings.catch_warnings(action="ignore"):  # Its type is changing, and reading it says so.
                    wait = failure.retry_after
                seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
                return Throttled("Telegram asks for fewer messages.", retry_after=seconds)
            case error.ChatMigrated():
                return _Moved(failure.new_chat_id)
            case error.InvalidToken():
                return NeedsPerson("Telegram refused the bot's token. Copy it again from @BotFather.")
            case error.Forbidden():
                return NeedsPerson(f"The bot may not write to the chat ({said}). Add it again, or unblock it.")
            case error.Conflict():
                return NeedsPerson(
                    "Something else reads this bot: a webhook or another program. See `sheetcast doctor`."
                )
            case error.BadRequest():
                return Invalid(f"Telegram refused it ({said}).")
        return Transient(f"Telegram did not answer ({said}).")
